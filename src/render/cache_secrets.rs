//! The secrets among what helm or kustomize is given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use crate::files::Stage;
use crate::paths;
use crate::secrets::{self, SecretValues, Survey};
use crate::yaml::{self, Lookup, Origin, Source};

pub(super) struct GivenInputs<'i> {
    arguments: &'i [String],
    /// The files in which some values may be secret.
    sources: Vec<Arc<Source>>,
    /// The content of the files that a `secretGenerator` reads, all of which is secret.
    secret_files: Vec<&'i str>,
}

impl<'i> GivenInputs<'i> {
    /// `origin` says whether the user wrote the files as they are.
    pub fn new(stage: &'i Stage, arguments: &'i [String], origin: Origin) -> Self {
        let generated_from = generator_files(stage);
        let mut inputs = Self {
            arguments,
            sources: Vec::new(),
            secret_files: Vec::new(),
        };

        for (place, content) in stage.contents() {
            let Ok(text) = str::from_utf8(content) else {
                continue;
            };
            if generated_from.iter().any(|file| file == place) {
                inputs.secret_files.push(text);
            } else if may_hold_values(place, text) {
                inputs.sources.push(Source::new(place, text.into(), origin));
            }
        }
        inputs
    }

    pub fn record(&self) {
        for argument in self.arguments {
            secrets::record_argument(argument);
        }
        for text in &self.secret_files {
            secrets::record_value(text);
        }
        self.sources.iter().for_each(secrets::record);
    }

    /// Unlike the record, these do not depend on what else the run has read so far.
    pub fn values(&self) -> SecretValues {
        let mut values = SecretValues::default();

        for argument in self.arguments {
            values.absorb(Survey::of_argument(argument).values);
        }
        for text in &self.secret_files {
            values.add(text);
        }
        for source in &self.sources {
            values.absorb(Survey::of(source).values);
        }
        values
    }
}

/// What a template holds is in the rendering, which is surveyed too.
fn may_hold_values(place: &Path, text: &str) -> bool {
    let is_template = place.iter().any(|part| part == "templates") && text.contains("{{");
    !is_template && place.extension().is_none_or(|extension| extension != "md")
}

fn generator_files(stage: &Stage) -> Vec<PathBuf> {
    let mut found = Vec::new();

    for (place, content) in stage.contents() {
        if memmem::find(content, b"secretGenerator").is_none() {
            continue;
        }
        let Some(document) = yaml::parse_first(&Source::decode(place, content, Origin::File))
        else {
            continue;
        };

        for generator in document.root().get("secretGenerator").items() {
            let lists = generator
                .get("envs")
                .items()
                .chain(generator.get("files").items());

            // An item of `files` is a path, or `key=path`.
            for item in lists.chain(generator.get("env")) {
                let name = item.text().rsplit('=').next().unwrap_or_default();
                found.push(paths::join(&paths::folder_of(place), name));
            }
        }
    }
    found
}
