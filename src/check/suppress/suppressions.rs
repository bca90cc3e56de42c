//! The suppressions that apply to one target, or to the CI files.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::usage::{Inline, SuppressionUsage};
use super::{comments, entries};
use crate::check::reported::Reported;
use crate::check::settings::LintSettings;
use crate::check::subject::Subject;
use crate::ci::Pipeline;
use crate::files::Files;
use crate::finding::Finding;
use crate::model::{ClusterObjects, Meta, Object};
use crate::rules::RuleInput;
use crate::targets::{LoadedTarget, Location, Locator};
use crate::yaml;
use crate::yaml::{Document, Lookup, Origin, Source, SourceId};

const ANNOTATION: &str = "rolllint/ignore";

/// A file is known by its path, so that its text after a trial edit is still the same file's.
#[derive(PartialEq, Eq, Hash)]
enum TextKey {
    File(PathBuf),
    Rendering(SourceId),
}

impl TextKey {
    fn of(source: &Source) -> Self {
        match source.origin {
            Origin::File => Self::File(source.path.clone()),
            _ => Self::Rendering(source.id),
        }
    }
}

/// An inline suppression, with the bytes of its text that it covers.
struct Scoped {
    scope: Range<usize>,
    inline: Inline,
}

#[derive(Default)]
pub struct Suppressions {
    by_text: FxHashMap<TextKey, Vec<Scoped>>,
    inline_rules: FxHashSet<String>,
    /// The positions of the entries in `rolllint.yaml` that have hidden something.
    used_entries: BTreeSet<usize>,
    /// What the target has that some rules need. CI files are no target.
    given: Option<Vec<RuleInput>>,
}

impl Suppressions {
    pub fn in_pipelines(pipelines: &[Pipeline]) -> Self {
        let mut found = Self::default();
        for pipeline in pipelines {
            found.add_comments(&pipeline.document.source, &[], None);
        }
        found
    }

    pub fn in_target(
        loaded: &LoadedTarget,
        desired: &ClusterObjects,
        locator: &Locator,
        files: &Files,
    ) -> Self {
        let mut found = Self {
            given: Some(RuleInput::in_cluster(desired)),
            ..Self::default()
        };

        // Most targets have no suppression, and this finds that out quickly.
        let marked: Vec<_> = loaded
            .files
            .par_iter()
            .with_min_len(256)
            .filter(|file| memchr::memmem::find(file.source.text.as_bytes(), b"rolllint").is_some())
            .collect();
        for file in &marked {
            found.add_comments(&file.source, &file.documents, Some(locator));
        }

        let inputs = loaded
            .files
            .iter()
            .chain(&loaded.upstream)
            .flat_map(|file| &file.provenance)
            .flat_map(|provenance| provenance.inputs_with_lost_comments());
        let declaring = loaded
            .upstream
            .iter()
            .filter(|file| file.provenance.is_none())
            .map(|file| file.source.path.as_path());
        let inputs: BTreeSet<_> = inputs.chain(declaring).collect();
        for source in inputs
            .into_iter()
            .flat_map(|path| files.read(path))
            .filter(|source| source.text.contains(comments::MARKER))
        {
            found.add_comments(&source, &yaml::parse_valid(&source), None);
        }

        if !marked.is_empty() {
            for object in desired.objects().filter(|object| object.meta.is_linted) {
                found.add_annotations(object, locator);
            }
        }
        found
    }

    fn add_comments(
        &mut self,
        source: &Arc<Source>,
        documents: &[Document],
        locator: Option<&Locator>,
    ) {
        for comment in comments::find(source, documents) {
            let template = comment
                .object
                .zip(locator)
                .and_then(|(object, locator)| locator.template_of(object));
            let location = Location {
                is_rendered: template.is_some(),
                file: template.unwrap_or(source.path.clone()),
                source: Arc::clone(source),
                span: comment.span,
                address: None,
            };

            self.add(comment.rules, source, comment.scope, &location, None);
        }
    }

    fn add_annotations(&mut self, object: &Object, locator: &Locator) {
        let meta = &object.meta;
        let own = meta.annotations().get(ANNOTATION);

        // A bare Pod is its own template.
        let on_template = object
            .workload()
            .and_then(|workload| workload.pod.as_ref()?.annotation(ANNOTATION))
            .filter(|&at| Some(at) != own);
        for at in own.into_iter().chain(on_template) {
            self.add(
                at.text(),
                meta.yaml.source(),
                meta.yaml.span(),
                &locator.locate(at),
                Some(meta),
            );
        }
    }

    fn add(
        &mut self,
        rules: &str,
        source: &Source,
        scope: Range<usize>,
        location: &Location,
        object: Option<&Meta>,
    ) {
        for rule in rules
            .split([',', ' ', '\n'])
            .filter(|rule| !rule.is_empty())
        {
            let inline = Inline {
                rule: rule.into(),
                location: location.clone(),
                object: object.map(Subject::of),
                is_used: false,
                given: self.given.clone().unwrap_or_default(),
            };

            self.inline_rules.insert(rule.into());
            self.by_text
                .entry(TextKey::of(source))
                .or_default()
                .push(Scoped {
                    scope: scope.clone(),
                    inline,
                });
        }
    }

    /// Every suppression that matches counts as used, and not only the first.
    pub fn hide(
        &mut self,
        finding: &Finding,
        reported: &Reported,
        locator: Option<&Locator>,
        settings: &LintSettings,
    ) -> bool {
        let mut is_hidden = false;

        if self.inline_rules.contains(finding.rule) {
            for (text, offset) in places(finding, reported, locator) {
                for Scoped { scope, inline } in self.by_text.get_mut(&text).into_iter().flatten() {
                    if inline.rule == finding.rule && scope.contains(&offset) {
                        inline.is_used = true;
                        is_hidden = true;
                    }
                }
            }
        }

        for (position, entry) in settings.suppress.iter().enumerate() {
            if entries::matches(
                &entry.suppression,
                finding,
                reported,
                &settings.config_folder,
            ) {
                self.used_entries.insert(position);
                is_hidden = true;
            }
        }

        is_hidden
    }

    pub fn into_usage(self) -> SuppressionUsage {
        SuppressionUsage::new(
            self.by_text
                .into_values()
                .flatten()
                .map(|scoped| scoped.inline),
            self.used_entries,
            self.given,
        )
    }
}

/// A suppression on any object that a finding points at hides it, whether it stands in a rendering
/// or in the file behind that.
fn places(
    finding: &Finding,
    reported: &Reported,
    locator: Option<&Locator>,
) -> Vec<(TextKey, usize)> {
    let name = finding.object.map(Meta::at);
    let values = finding
        .labels
        .iter()
        .filter(|label| label.span.is_none())
        .map(|label| label.at)
        .chain(name);
    let mut places: Vec<_> = values
        .map(|value| (TextKey::of(value.source()), value.span().start))
        .collect();

    let traced_name = name
        .zip(locator)
        .map(|(name, locator)| locator.locate(name));
    for location in reported
        .marks
        .iter()
        .map(|mark| &mark.location)
        .chain(&traced_name)
    {
        places.push((TextKey::of(&location.source), location.span.start));
    }

    places
}
