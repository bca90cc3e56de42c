//! Keeps what helm and kustomize printed, by all that they were given.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::cache_entry::EntryKey;
use super::cache_secrets::GivenInputs;
use crate::files::{self, CacheFolder, Stage};
use crate::limits;
use crate::process::{self, ToolError};
use crate::secrets::{self, Passage, STARS};
use crate::yaml::{Origin, Source};

type Output = Result<Arc<str>, ToolError>;

#[derive(Clone, Copy)]
pub(super) enum Program {
    Helm,
    Kustomize,
}

/// All that decides what a program prints.
pub(super) struct Invocation<'i> {
    pub programs: &'i [Program],
    pub arguments: &'i [String],
    pub stage: &'i Stage,
    /// Whether a Secret's value went into it, and so may be anywhere in what it prints.
    pub is_secret: bool,
}

pub struct RenderCache {
    /// It is `None` under `--no-cache`.
    folder: Option<CacheFolder>,
    /// What has been printed in this run, failures too.
    known: Mutex<FxHashMap<String, Output>>,
    versions: [OnceLock<Option<Vec<u8>>>; 2],
    has_shrunk: AtomicBool,
}

impl RenderCache {
    pub fn new(uses_disk: bool) -> Self {
        Self {
            folder: if uses_disk {
                CacheFolder::named("renders-v3")
            } else {
                None
            },
            known: Mutex::default(),
            versions: Default::default(),
            has_shrunk: AtomicBool::new(false),
        }
    }

    pub(super) fn get(
        &self,
        invocation: &Invocation,
        time_limit: Duration,
        run: impl FnOnce() -> Result<String, ToolError>,
    ) -> Output {
        let arguments = invocation.arguments.iter().map(String::as_bytes);
        let contents = invocation
            .stage
            .contents()
            .flat_map(|(place, content)| [place.as_os_str().as_encoded_bytes(), content]);
        let key = files::digest(arguments.chain(contents));

        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(output) = known().get(&key) {
            return output.clone();
        }

        let origin = if invocation.is_secret {
            Origin::Rendered
        } else {
            Origin::File
        };
        let given = GivenInputs::new(invocation.stage, invocation.arguments, origin);
        given.record();

        let output = match self.read_or_run(&key, invocation, time_limit, run) {
            Ok(text) => {
                let source = Source::new("".as_ref(), text, Origin::Rendered);
                secrets::record(&source);
                Ok(Arc::from(source.text.as_str()))
            }
            // A tool repeats values with no quotes around them.
            Err(ToolError::Failed(complaint)) => {
                let hidden = given.values().hide(&complaint, Passage::ToolOutput, STARS);
                Err(ToolError::Failed(hidden.into_owned()))
            }
            Err(error) => Err(error),
        };
        known().insert(key, output.clone());
        output
    }

    fn read_or_run(
        &self,
        key: &str,
        invocation: &Invocation,
        time_limit: Duration,
        run: impl FnOnce() -> Result<String, ToolError>,
    ) -> Result<String, ToolError> {
        let Some(folder) = &self.folder else {
            return run();
        };
        let versions: Option<Vec<_>> = invocation
            .programs
            .iter()
            .map(|&program| self.version(program, time_limit))
            .collect();
        let Some(versions) = versions else {
            return run();
        };

        let own = [env!("CARGO_PKG_VERSION").as_bytes(), key.as_bytes()];
        let key = EntryKey(files::digest(own.into_iter().chain(versions)));
        let name = key.file_name();
        if let Some(output) = folder.read(&name).and_then(|entry| key.open(&entry)) {
            return output;
        }

        let output = run();
        if let Some(entry) = key.seal(&output) {
            // A cache that cannot be written only costs time.
            _ = folder.write(&name, &entry);
            if !self.has_shrunk.swap(true, Ordering::Relaxed) {
                folder.shrink_to(limits::RENDER_CACHE_BYTES);
            }
        }
        output
    }

    fn version(&self, program: Program, time_limit: Duration) -> Option<&[u8]> {
        let ask = |name: &str, arguments: &[&str]| {
            if let Some(identity) = files::identity_of_program(name) {
                return Some(identity.into_bytes());
            }

            let mut command: Command = process::command(name);
            command.args(arguments);
            process::run(command, Vec::new(), time_limit).ok()
        };

        let version = self.versions[program as usize].get_or_init(|| match program {
            Program::Helm => ask("helm", &["version"]),
            Program::Kustomize => {
                ask("kustomize", &["version"]).or_else(|| ask("kubectl", &["version", "--client"]))
            }
        });
        version.as_deref().filter(|version| !version.is_empty())
    }
}
