//! Copies of objects with a proposal's edits made. Only the fields that the edits name change,
//! which is all that `--fix` lets change.

use crate::finding::Finding;
use crate::model::{ClusterObjects, Meta, Object};

use crate::yaml::{self, Document, Edit, Lookup};

/// The object that one of a finding's edits is meant for. Aliases may put a value in several, so
/// the finding's own comes first.
pub fn owner_of<'a>(
    edit: &Edit,
    finding: &Finding<'a>,
    cluster: &'a ClusterObjects<'a>,
) -> Option<&'a Meta<'a>> {
    let subject = finding.object?;
    let neighbours = cluster
        .namespace(subject.namespace)
        .into_iter()
        .flat_map(|namespace| namespace.objects.iter())
        .map(|object| &object.meta);

    let shared = cluster.cluster_scoped.iter().map(|object| &object.meta);

    // An object that has a document to itself is found by its name, without a search.
    let root = edit.at.document().root();
    let named = cluster.namespace(subject.namespace).and_then(|namespace| {
        namespace
            .objects
            .find(root.str("kind"), root.get("metadata").str("name"))
    });

    [subject]
        .into_iter()
        .chain(named.map(|object| &object.meta))
        .chain(neighbours)
        .chain(shared)
        .find(|meta| edit.occurrences_in(meta.yaml) > 0)
}

pub(super) struct EditedObjects<'a>(Vec<EditedObject<'a>>);

struct EditedObject<'a> {
    original: &'a Meta<'a>,
    edited: Document,
}

impl<'a> EditedObjects<'a> {
    /// Gives `None` if some edit cannot be made.
    pub fn new(
        edits: &[Edit<'a>],
        finding: &Finding<'a>,
        cluster: &'a ClusterObjects<'a>,
    ) -> Option<Self> {
        let mut objects: Vec<EditedObject> = Vec::new();
        for edit in edits {
            let original = owner_of(edit, finding, cluster)?;
            if objects
                .iter()
                .any(|done| done.original.yaml == original.yaml)
            {
                continue;
            }

            let text = yaml::edited_json(original.yaml, edits)?.to_string();
            let source = original.yaml.source();
            let edited = yaml::parse_first(&source.with_text(text))?;
            objects.push(EditedObject { original, edited });
        }
        Some(Self(objects))
    }

    pub fn originals(&self) -> impl Iterator<Item = &'a Meta<'a>> {
        self.0.iter().map(|object| object.original)
    }

    /// An object as it is after the edits, if they touch it.
    pub fn reread<'e>(&'e self, object: &Object<'e>) -> Option<Object<'e>> {
        let copy = self
            .0
            .iter()
            .find(|copy| copy.original.yaml == object.meta.yaml)?;
        let mut reread = Object::read(Meta {
            yaml: copy.edited.root(),
            ..object.meta
        });

        reread.replaces = object.replaces;
        reread.keep_usage_of(object);
        Some(reread)
    }
}
