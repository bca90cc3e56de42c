//! Says so on each finding that holds only if objects are in the namespace that was inferred for
//! them.

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Reach};
use crate::model::{Meta, Namespace};
use crate::yaml::DocumentId;

pub(super) fn note_on<'a>(findings: &mut [Finding<'a>], namespace: &Namespace<'a>) {
    if findings.is_empty() {
        return;
    }

    let inferred = Inferred::new(namespace);
    for finding in findings {
        if let Some(Meta {
            kind,
            name,
            namespace,
            ..
        }) = inferred.relied_on_by(finding)
        {
            finding.note(format!(
                "{kind} {name} names no namespace, so {namespace} is inferred. If that is wrong, \
                 pass -n NAME."
            ));
        }
    }
}

/// The objects of a namespace that are in it only by inference.
struct Inferred<'a> {
    by_document: FxHashMap<DocumentId, &'a Meta<'a>>,
    first_workload: Option<&'a Meta<'a>>,
}

impl<'a> Inferred<'a> {
    fn new(namespace: &Namespace<'a>) -> Self {
        let objects = namespace
            .objects
            .iter()
            .map(|object| &object.meta)
            .filter(|meta| meta.is_namespace_inferred);

        Self {
            by_document: objects
                .map(|meta| (meta.yaml.document().id, meta))
                .collect(),
            first_workload: namespace
                .workloads
                .iter()
                .map(|workload| workload.meta)
                .find(|meta| meta.is_namespace_inferred),
        }
    }

    fn relied_on_by(&self, finding: &Finding<'a>) -> Option<&'a Meta<'a>> {
        let object = finding.object?;
        let shares_quota = finding.reach == Reach::Namespace;

        // A finding about one object alone holds in any namespace.
        if !shares_quota
            && finding
                .labels
                .iter()
                .all(|label| label.at.is_in(object.yaml.document()))
        {
            return None;
        }
        if object.is_namespace_inferred {
            return Some(object);
        }

        let labelled = finding
            .labels
            .iter()
            .find_map(|label| self.by_document.get(&label.at.document().id).copied());
        if shares_quota {
            labelled.or(self.first_workload)
        } else {
            labelled
        }
    }
}
