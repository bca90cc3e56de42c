//! Whether a commit's files have a part in a finding.

use rustc_hash::FxHashSet;

use super::reported::Reported;
use crate::config;
use crate::files::Files;
use crate::finding::{Finding, Reach};
use crate::model::{Body, ClusterObjects, Meta, Object};
use crate::paths::PathSet;
use crate::render::Influence;
use crate::targets::{LoadedTarget, Locator, ManifestFile};
use crate::yaml::{Excerpt, Origin, YamlNode};

pub(super) fn has_marked_file(changed: &PathSet, finding: &Reported) -> bool {
    finding
        .marks
        .iter()
        .any(|mark| changed.contains(&mark.location.file))
}

/// What some changed files define or patch in one target.
pub(super) struct Touched<'c, 'a> {
    changed: &'c PathSet,
    is_everything: bool,
    objects: FxHashSet<YamlNode<'a>>,
    /// The namespaces in which something that takes or grants room is touched. The empty name
    /// stands for all.
    namespaces: FxHashSet<&'a str>,
}

impl<'c, 'a> Touched<'c, 'a> {
    pub fn new(
        changed: &'c PathSet,
        loaded: &LoadedTarget,
        desired: &ClusterObjects<'a>,
        locator: &Locator,
        files: &Files,
    ) -> Self {
        let mut touched = Self {
            changed,
            is_everything: changed.iter().any(|path| path.ends_with(config::FILE_NAME)),
            objects: FxHashSet::default(),
            namespaces: FxHashSet::default(),
        };

        // A file comes after those that declare it, unless they are in another cluster.
        let mut reached = FxHashSet::default();
        for file in loaded
            .upstream
            .iter()
            .rev()
            .chain(&loaded.upstream)
            .chain(&loaded.files)
            .chain(&loaded.cluster)
        {
            let is_declared_anew = file.declared_by.iter().map(Excerpt::value).any(|object| {
                reached.contains(&object)
                    || (object.source().origin == Origin::File
                        && changed.contains(&object.source().path))
            });
            let influences = influences(file, changed, files);

            for header in file.headers() {
                let home = locator
                    .template_of(header.yaml)
                    .filter(|home| *home != file.source.path);
                let is_in_changed_file = changed
                    .contains(home.as_ref().unwrap_or(&file.source.path))
                    && (home.is_some() || file.provenance.is_none());
                if is_declared_anew
                    || is_in_changed_file
                    || influences
                        .iter()
                        .any(|influence| influence.reaches(header.kind, header.name))
                {
                    reached.insert(header.yaml);
                }
            }
        }

        for object in desired
            .objects()
            .filter(|object| reached.contains(&object.meta.yaml))
        {
            touched.add(object);
        }
        touched
    }

    fn add(&mut self, Object { meta, body, .. }: &Object<'a>) {
        self.objects.insert(meta.yaml);

        if meta.kind == "Namespace" {
            self.namespaces.insert(meta.name);
        } else if meta.kind == "PriorityClass" || !matches!(body, Body::Other | Body::Budget(_)) {
            self.namespaces.insert(meta.namespace);
        }
    }

    pub fn has(&self, object: &Meta<'a>) -> bool {
        self.is_everything || self.objects.contains(&object.yaml)
    }

    pub fn has_part_in(&self, finding: &Finding<'a>, reported: &Reported) -> bool {
        let shares_room = match finding.reach {
            Reach::Labelled => false,
            Reach::Namespace => {
                self.namespaces.contains("")
                    || finding
                        .object
                        .is_some_and(|meta| self.namespaces.contains(meta.namespace))
            }
            Reach::Cluster => !self.namespaces.is_empty(),
        };
        let mut values = finding
            .labels
            .iter()
            .map(|label| label.at)
            .chain(finding.object.map(|meta| meta.yaml));

        self.is_everything
            || shares_room
            || has_marked_file(self.changed, reported)
            || values.any(|value| {
                self.objects.contains(&value) || self.objects.contains(&value.document().root())
            })
    }
}

/// What each changed input does to a rendering.
fn influences(file: &ManifestFile, changed: &PathSet, files: &Files) -> Vec<Influence> {
    let Some(provenance) = &file.provenance else {
        return Vec::new();
    };

    provenance
        .inputs()
        .iter()
        .filter(|input| changed.contains(input))
        .map(|input| provenance.influence_of(input, &file.documents, files))
        .collect()
}
