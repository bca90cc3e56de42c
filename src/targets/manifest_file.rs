//! The documents of one file or rendering that hold Kubernetes objects.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::classify::{self, DocumentClass};
use super::contents::Contents;
use super::templating;
use crate::applier::Applier;
use crate::doubt::Doubt;
use crate::files::Files;
use crate::gap::{Gap, GapCause, GapKind, TemplateForm};
use crate::ids::serial_id;
use crate::model::{Header, Manifest};
use crate::problem::{Omissions, Problem, SkipReason};
use crate::render::{Provenance, Rendering};
use crate::yaml::{self, Document, Excerpt, Source};
use crate::{guesses, snapshot};

/// How a file came to be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reached {
    /// The user named it, so any broken YAML in it is an error.
    ByName,
    InFolder,
}

serial_id! {
    /// Tells one use of a file from every other: two Applications may deploy the same one.
    ManifestFileId
}

#[derive(Clone)]
pub struct ManifestFile {
    pub id: ManifestFileId,
    pub source: Arc<Source>,
    pub documents: Vec<Document>,
    pub(super) contents: Contents,
    /// It is `None` for a file that was read as it is.
    pub provenance: Option<Arc<dyn Provenance>>,
    /// The objects that have a tool deploy it, and those that give it values.
    pub declared_by: Vec<Excerpt>,
    /// It is `None` unless a deploying tool was followed to it.
    pub applier: Option<Arc<Applier>>,
    /// The file of the repository that has it deployed. It stands for files that are only copies.
    pub declared_in: Option<PathBuf>,
    /// Each of its objects has this doubt.
    pub doubt: Option<Doubt>,
}

impl ManifestFile {
    pub(super) fn rendered(rendering: Rendering, omissions: &mut Omissions) -> Self {
        omissions.gaps.extend(rendering.gaps);
        omissions.remarks.extend(rendering.remarks);
        if let Some(doubt) = &rendering.doubt {
            let kind = match doubt {
                Doubt::LocalChart { .. } | Doubt::UnknownValue(_) => GapKind::Release,
                _ => GapKind::UnbuiltRoot,
            };
            omissions
                .gaps
                .push(Gap::new(kind, &rendering.manifests.path, doubt.into()));
        }

        Self {
            doubt: rendering.doubt,
            ..Self::parsed(rendering.manifests, &rendering.provenance, omissions)
        }
    }

    pub(super) fn parsed(
        source: Arc<Source>,
        provenance: &Arc<dyn Provenance>,
        omissions: &mut Omissions,
    ) -> Self {
        let mut documents = Vec::new();

        for parsed in yaml::parse(&source) {
            match parsed {
                Ok(document) => documents.push(document),
                Err(error) => {
                    let line = source.line(error.offset);
                    let key = plain_key_of(&source.text[source.line_range(line)]);
                    let at_key = key.map(|key| format!(", at `{key}`")).unwrap_or_default();

                    let message = format!(
                        "line {line} of the rendered output{at_key}: {}",
                        error.message
                    );
                    omissions.problems.push(Problem::new(&source.path, message));
                }
            }
        }

        Self {
            id: ManifestFileId::next(),
            source,
            contents: Contents::of(&documents),
            documents,
            provenance: Some(Arc::clone(provenance)),
            declared_by: Vec::new(),
            applier: None,
            declared_in: None,
            doubt: None,
        }
    }

    /// Gives `None` if the source holds no manifest.
    pub(super) fn read(
        source: Arc<Source>,
        reached: Reached,
        files: &Files,
        omissions: &mut Omissions,
    ) -> Option<Arc<Self>> {
        if reached == Reached::InFolder && !classify::may_hold_objects(&source.text) {
            pass_over(&source, omissions);
            files.forget(&source.path);
            return None;
        }

        let mut parsed = files.parse(&source);
        let mut noted = Omissions::default();
        if templating::is_template(&source, &parsed) {
            let plain = templating::plain_documents(&source, parsed);
            let cause = GapCause::Template(TemplateForm::NotYaml);
            if classify::may_bear_on_pods(&templating::text_without(&source, &plain)) {
                noted.skip_as_gap(Gap::new(GapKind::TemplateFile, &source.path, cause));
            } else {
                noted.skip(&source.path, SkipReason::Unplayed(cause));
            }
            parsed = plain.into_iter().map(Ok).collect();
        }

        let mut documents = Vec::with_capacity(parsed.len());
        let now = SystemTime::now();
        for parsed in parsed {
            match parsed {
                Ok(document) if let Some(remarks) = snapshot::remarks(document.root(), now) => {
                    let remarks = noted.unless_failed(remarks);
                    noted.remarks.extend(remarks.into_iter().flatten());
                }
                Ok(document) => match classify::document(&document) {
                    DocumentClass::Manifest => documents.push(document.for_another_use()),
                    DocumentClass::Foreign => {}
                    DocumentClass::Encrypted
                        if classify::may_bear_on_pods(document.root().written()) =>
                    {
                        noted.skip_as_gap(Gap::new(
                            GapKind::EncryptedFile,
                            &source.path,
                            GapCause::Encrypted,
                        ))
                    }
                    DocumentClass::Encrypted => {
                        noted.skip(&source.path, SkipReason::Unplayed(GapCause::Encrypted))
                    }
                    DocumentClass::Patch => noted.skip(&source.path, SkipReason::Patch),
                    DocumentClass::Broken(message) => noted.problems.push(Problem::at(
                        &source,
                        document.root().span().start,
                        message,
                    )),
                },
                Err(error)
                    if reached == Reached::ByName
                        || classify::looks_like_a_manifest(&source.text) =>
                {
                    noted.problems.push(Problem::at(
                        &source,
                        error.offset,
                        format!("broken YAML: {}", error.message),
                    ));
                }
                Err(_) => {}
            }
        }

        if documents.is_empty() && noted.skipped.is_empty() && noted.problems.is_empty() {
            noted.skip(
                &source.path,
                SkipReason::OtherTool(guesses::kind_of_other_file(&source.text)),
            );
        }
        omissions.absorb(noted);

        if documents.is_empty() {
            files.forget(&source.path);
            return None;
        }
        Some(Arc::new(Self {
            id: ManifestFileId::next(),
            source,
            contents: Contents::of(&documents),
            documents,
            provenance: None,
            declared_by: Vec::new(),
            applier: None,
            declared_in: None,
            doubt: None,
        }))
    }

    /// The files that it is made from.
    pub fn inputs(&self) -> &[PathBuf] {
        match &self.provenance {
            Some(provenance) => provenance.inputs(),
            None => std::slice::from_ref(&self.source.path),
        }
    }

    /// The same file, with only some of its documents.
    pub(super) fn with_documents(&self, documents: Vec<Document>) -> Self {
        Self {
            contents: Contents::of(&documents),
            documents,
            ..self.clone()
        }
    }

    pub fn manifests(&self) -> impl Iterator<Item = Manifest<'_>> {
        self.documents.iter().map(|document| Manifest {
            document,
            applier: self.applier.as_deref(),
            doubt: self.doubt.as_ref(),
        })
    }

    pub fn headers(&self) -> impl Iterator<Item = Header<'_>> {
        self.manifests().flat_map(Manifest::headers)
    }

    pub fn has_rollouts(&self) -> bool {
        self.contents.has_rollouts
    }

    /// Whether it may change how the workloads of other files fare.
    pub(super) fn governs_workloads(&self) -> bool {
        self.headers().any(|header| {
            header.kind.ends_with("Policy")
                || matches!(
                    header.kind,
                    "PodDisruptionBudget"
                        | "HorizontalPodAutoscaler"
                        | "LimitRange"
                        | "Namespace"
                        | "ConfigMap"
                        | "Secret"
                )
        })
    }

    pub(super) fn runs_pods(&self) -> bool {
        self.contents.runs_pods
    }
}

pub fn manifests(files: &[Arc<ManifestFile>]) -> Vec<Manifest<'_>> {
    files.iter().flat_map(|file| file.manifests()).collect()
}

/// Of a broken line of rendered output, the key is all that can be searched for in the templates. Its
/// value may be a secret.
fn plain_key_of(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(": ")?;
    let key = key.trim_start_matches([' ', '-']);

    let is_plain = key.chars().all(|letter| letter.is_ascii_alphabetic());
    is_plain.then_some(key)
}

fn pass_over(source: &Source, omissions: &mut Omissions) {
    // This is how `kind` reads in UTF-16 with no byte order mark.
    if source.text.contains("k\0i\0n\0d") {
        omissions.problems.push(Problem::new(
            &source.path,
            "holds zero bytes between its letters; save it as UTF-8",
        ));
    } else {
        omissions.skip(
            &source.path,
            SkipReason::OtherTool(guesses::kind_of_other_file(&source.text)),
        );
    }
}
