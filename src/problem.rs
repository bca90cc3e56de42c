//! Input that could not be checked, and input that was passed over.

use std::path::{Path, PathBuf};

use crate::applier::ApplierName;
use crate::gap::{Gap, GapCause};
use crate::yaml::Source;

/// Something that could not be read or rendered, which makes the exit code 2.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: PathBuf,
    pub line: Option<usize>,
    pub message: String,
    pub kind: ProblemKind,
    /// For a path with no manifests, the files below it that were passed over.
    pub skipped: Vec<Skipped>,
}

/// Only the kinds that are harmless in some situation have a name of their own.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProblemKind {
    /// A path holds no manifests.
    NothingFound,
    /// Helm values were given, and there is no chart.
    NoChart,
    /// A tool would have to fetch something. It holds those things, as far as they are known.
    NeedsNetwork(Vec<String>),
    /// A tool refused what it was to render.
    NotRendered,
    /// A tool refused it, and was given a placeholder that may be the cause.
    LacksValue,
    Other,
}

impl Problem {
    pub fn new(file: &Path, message: impl Into<String>) -> Self {
        Self {
            file: file.to_owned(),
            line: None,
            message: message.into(),
            kind: ProblemKind::Other,
            skipped: Vec::new(),
        }
    }

    pub fn at(source: &Source, offset: usize, message: impl Into<String>) -> Self {
        Self::new(&source.path, message).on_line(Some(source.line(offset)))
    }

    pub fn unreadable(file: &Path, cause: impl std::fmt::Display) -> Self {
        Self::new(file, format!("cannot be read: {cause}"))
    }

    pub fn needs_network(file: &Path, remotes: Vec<String>) -> Self {
        Self::new(file, "needs the network").of_kind(ProblemKind::NeedsNetwork(remotes))
    }

    /// For a problem that is no fault of the input, and so is only a gap.
    pub fn as_gap_cause(&self) -> GapCause {
        match &self.kind {
            ProblemKind::NeedsNetwork(remotes) => GapCause::NeedsNetwork(remotes.clone()),
            _ => GapCause::Failed(self.message.clone()),
        }
    }

    pub fn on_line(self, line: Option<usize>) -> Self {
        Self { line, ..self }
    }

    pub fn of_kind(self, kind: ProblemKind) -> Self {
        Self { kind, ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub file: PathBuf,
    pub reason: SkipReason,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkipReason {
    /// It would be a gap, or is one.
    Unplayed(GapCause),
    /// It holds the name of the tool, as far as that can be told.
    OtherTool(&'static str),
    Patch,
    Pipeline,
    TestFile,
    Archived,
    /// New applications are copied from it.
    Scaffold,
    /// It is in a copy of someone else's module.
    Vendored,
    /// It lies beside a kustomization that does not list it.
    Unlisted,
    UnusedComponent,
    LibraryChart,
    LargeData,
    /// It is a template of objects that another file has.
    FilledInElsewhere,
    EmptyPlan,
    Snapshot,
}

/// Something for the summary, on how the input was read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    /// The overlay lists a file outside its folder, which plain `kustomize build` refuses.
    NeedsNoRestrictor {
        overlay: PathBuf,
        far_file: PathBuf,
    },
    /// The cache had this version of a chart or a repository that is named with a range.
    StoodForRange {
        remote: String,
        version: String,
    },
    /// It is broken, and fails no run, since nothing deploys it.
    NotDeployed(Problem),
    /// The setting `exclude-targets` leaves out the target of this name.
    ExcludedTarget(String),
    OperatorPods(ApplierName),
    /// Each of these snapshots holds something of the target, so none was used.
    SeveralSnapshots {
        target: String,
        files: Vec<PathBuf>,
    },
    /// Whoever took the snapshot was not allowed to list these.
    NotVisible {
        file: PathBuf,
        denied: Vec<String>,
    },
    SnapshotAge {
        file: PathBuf,
        days: u64,
    },
}

/// What was left out while loading.
#[derive(Debug, Clone, Default)]
pub struct Omissions {
    pub skipped: Vec<Skipped>,
    pub gaps: Vec<Gap>,
    pub problems: Vec<Problem>,
    pub remarks: Vec<Remark>,
}

impl Omissions {
    /// Notes a file that has no bearing on a rollout.
    pub fn skip(&mut self, file: &Path, reason: SkipReason) {
        self.skipped.push(Skipped {
            file: file.to_owned(),
            reason,
        });
    }

    /// Notes a file that may bear on a rollout.
    pub fn skip_as_gap(&mut self, gap: Gap) {
        self.skip(&gap.file, SkipReason::Unplayed(gap.cause.clone()));
        self.gaps.push(gap);
    }

    /// Notes the problem of a result that has one.
    pub fn unless_failed<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }

    pub fn forgive(&mut self, kind: ProblemKind) {
        self.problems.retain(|problem| problem.kind != kind);
    }

    pub fn absorb(&mut self, other: Self) {
        self.skipped.extend(other.skipped);
        self.gaps.extend(other.gaps);
        self.remarks.extend(other.remarks);
        self.problems.extend(other.problems);
    }

    /// Puts everything in the order of its place, and says it once.
    pub fn tidy(&mut self) {
        self.skipped.sort();
        self.skipped.dedup();
        self.remarks.sort();
        self.remarks.dedup();
        self.problems.sort();
        self.problems.dedup();
    }
}
