//! The secret values that this process has read.
//!
//! There is one record, as there is one standard output: a value that one target holds must not
//! appear in what is said of another, nor in the error that ends the run.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, RwLock, RwLockReadGuard};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::patterns;
use super::survey::Survey;
use super::values::{Passage, STARS, SecretValues};
use crate::limits;
use crate::paths;
use crate::yaml::{self, Document, SourceId};
use crate::yaml::{Source, YamlNode};
use rustc_hash::FxHashMap;
use std::mem::take;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// What stands for a secret in a file that rolllint reads again. It is a placeholder.
pub const OMITTED: &str = "<omitted>";

/// Less text than this is not worth another thread.
const BYTES_PER_THREAD: usize = 64 << 10;

static VALUES: LazyLock<RwLock<SecretValues>> = LazyLock::new(RwLock::default);

/// The texts that have come in. They are surveyed only once some text is to leave, which in a run
/// with nothing to report is never.
static ADMITTED: LazyLock<Mutex<Admitted>> = LazyLock::new(Mutex::default);

/// It is held while a survey runs, so that no text leaves before its secrets are known.
static SURVEYING: Mutex<()> = Mutex::new(());

#[derive(Default)]
struct Admitted {
    /// The hash of each text, since a file may be read many times. A rendering that is handed to a
    /// further tool thus stays a rendering.
    hashes: FxHashSet<u64>,
    unsurveyed: FxHashMap<SourceId, Unsurveyed>,
    new_paths: Vec<PathBuf>,
}

struct Unsurveyed {
    source: Arc<Source>,
    /// They are there if someone has parsed it meanwhile.
    documents: Option<Vec<Document>>,
}

fn admitted() -> MutexGuard<'static, Admitted> {
    ADMITTED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn values() -> RwLockReadGuard<'static, SecretValues> {
    let _surveying = SURVEYING.lock().unwrap_or_else(PoisonError::into_inner);
    let (texts, paths) = {
        let mut admitted = admitted();
        (
            take(&mut admitted.unsurveyed),
            take(&mut admitted.new_paths),
        )
    };

    for path in paths.iter().map(|path| paths::text(path)) {
        record_names(path.split('/').chain([path.as_str()]));
    }
    if !texts.is_empty() {
        add(survey_all(texts.into_values().collect()));
    }
    VALUES.read().unwrap_or_else(PoisonError::into_inner)
}

/// The work has threads of its own. One of the common pool would take up other jobs while it waits,
/// and those may ask for the lock that its caller holds.
fn survey_all(texts: Vec<Unsurveyed>) -> SecretValues {
    let next = AtomicUsize::new(0);
    let survey_some = || {
        let mut survey = Survey::default();
        while let Some(Unsurveyed { source, documents }) =
            texts.get(next.fetch_add(1, Ordering::Relaxed))
        {
            match documents {
                Some(documents) => survey.add_parsed(source, documents),
                None => survey.add_parsed(source, &yaml::parse_in_turn(source)),
            }
        }
        survey.values
    };

    let bytes: usize = texts.iter().map(|text| text.source.text.len()).sum();
    let helpers = (rayon::current_num_threads() - 1).min(bytes / BYTES_PER_THREAD);
    thread::scope(|scope| {
        // A helper that cannot be started leaves its share to the others.
        let start = |_| {
            let helper = thread::Builder::new().stack_size(limits::STACK_BYTES);
            helper.spawn_scoped(scope, survey_some).ok()
        };
        let helpers: Vec<_> = (0..helpers).filter_map(start).collect();
        let mut values = survey_some();
        for helper in helpers {
            values.absorb(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        values
    })
}

fn add(found: SecretValues) {
    let mut values = VALUES.write().unwrap_or_else(PoisonError::into_inner);
    values.absorb(found);
}

/// Records the secrets of a text that has come in.
pub fn record(source: &Arc<Source>) {
    let hash = FxBuildHasher.hash_one(&source.text);
    let mut admitted = admitted();

    admitted.new_paths.push(source.path.clone());
    if admitted.hashes.insert(hash) {
        let source = Arc::clone(source);
        admitted.unsurveyed.insert(
            source.id,
            Unsurveyed {
                source,
                documents: None,
            },
        );
    }
}

/// Spares the survey of a recorded text a second parse.
pub fn note_parse<'d>(source: &Source, documents: impl Iterator<Item = &'d Document>) {
    if let Some(text) = admitted().unsurveyed.get_mut(&source.id) {
        text.documents = Some(documents.cloned().collect());
    }
}

pub fn record_argument(argument: &str) {
    add(Survey::of_argument(argument).values);
}

/// Records a value that a tool says is secret.
pub fn record_value(secret: &str) {
    let mut found = SecretValues::default();
    found.add(secret);
    add(found);
}

/// Records names that reports must show, even if a secret is spelt like one.
pub fn record_names<'n>(names: impl IntoIterator<Item = &'n str>) {
    let mut found = SecretValues::default();
    names.into_iter().for_each(|name| found.add_name(name));
    add(found);
}

/// Gives text that may leave, with stars for each secret.
pub fn hide(text: &str) -> Cow<'_, str> {
    values().hide(text, Passage::Message, STARS)
}

/// As `hide`, for the argument of a `--set` that will be read again.
pub fn omit(assignment: &str) -> String {
    match patterns::assigned_secret(assignment) {
        Some(value) if !patterns::is_no_value(value) => {
            format!("{}{OMITTED}", &assignment[..assignment.len() - value.len()])
        }
        _ => values()
            .hide(assignment, Passage::Message, OMITTED)
            .into_owned(),
    }
}

/// The bytes of a text at which a recorded secret stands.
pub fn find(text: &str, passage: Passage) -> Vec<Range<usize>> {
    values().find(text, passage)
}

/// Whether a message should not repeat a value, which may be too short for `hide` to know it.
pub fn is_secret(value: YamlNode) -> bool {
    // What makes a place secret is at most two levels up, and a document may be large.
    let path = value.path();
    let steps = &path[..path.len().saturating_sub(2)];
    let around = value.document().root().follow_by_position(steps);

    around.is_some_and(|around| Survey::below(around).spans.contains(&value.span()))
        || !find(value.text(), Passage::ToolOutput).is_empty()
}
