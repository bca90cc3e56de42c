//! Whatever in the input makes, sizes or refuses pods, and was not played.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::applier::ApplierName;
use crate::doubt::Doubt;
use crate::paths::PathSet;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub kind: GapKind,
    pub file: PathBuf,
    pub line: Option<usize>,
    /// The release, Application or other object that was left out, if it has a name.
    pub subject: Option<ApplierName>,
    pub cause: GapCause,
    /// These are the other files whose change it keeps from being checked.
    pub inputs: Vec<PathBuf>,
}

/// The JSON report has these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    Release,
    Application,
    Template,
    UnbuiltRoot,
    TemplateFile,
    Program,
    EncryptedFile,
    AdmissionPolicy,
    CustomResource,
    UnreadField,
    ValuesFile,
    DeployCommand,
    RunningRevision,
}

/// Why something was not played. `report/gap_causes.rs` has the words.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapCause {
    /// rolllint does not play objects of its subject's kind.
    UnplayedKind,
    /// Its subject sets this field, option or annotation.
    UnreadField(String),
    /// It was played, and is in doubt.
    Doubt(Box<Doubt>),
    Suspended,
    /// A policy generates a quota or a limit range that is not written in it.
    CopiedLimit,
    /// A policy may generate one in this namespace, whose Namespace is not in the input.
    LimitForUndeclared(String),
    /// These are a tool's own words, or those for a file that cannot be read.
    Failed(String),

    /// This chart or git source is not in the cache.
    NotFetched(String),
    /// These remote parts of a chart or an overlay are not in the cache.
    NeedsNetwork(Vec<String>),
    /// It is an OCI artifact or a bucket.
    Unfetchable(ApplierName),
    /// The object that a declaration refers to is not among the checked paths.
    ReferenceAbsent(ApplierName),
    Absent(Absence),

    NoSource,
    Plugin,
    Jsonnet(PathBuf),
    /// A values file starts with `$name`, and no source has that `ref`.
    NoSuchRef(String),
    Generator(GeneratorFault),

    /// A file of a helmfile does not parse, or cannot be filled in.
    InFile(PathBuf, Box<GapCause>),
    CircularBases,

    Template(TemplateForm),
    SourceFor(ManifestMaker),
    Encrypted,
    UnusedValues,
    /// Terraform's source leaves the value of this name open.
    UnknownValue(String),

    Unknown(UnknownPart),
    /// A CI file has more commands than are read.
    TooManyCommands,

    Earlier(EarlierFault),
}

/// What of a deploy command is not known until it runs. Each holds the text as it stands.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnknownPart {
    Namespace(String),
    Values(String),
    /// A variable that may hold any flags.
    Arguments(String),
    /// With it comes the folder that the chart is somewhere in.
    Chart(String, PathBuf),
}

/// A path that is not where a declaration says.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Absence {
    FromCheckedRepository(String),
    FromNamedRepository(String),
    FromSource(String),
    File(PathBuf),
    Helmfile(String),
    Chart(String),
}

/// Why an ApplicationSet makes no Applications here.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum GeneratorFault {
    NoTemplate,
    Empty,
    /// The generator of this name needs the network or the cluster.
    NotOffline(String),
    NoClusters,
    MatrixNotOfTwo,
    MergeOfNone,
    TooMany,
    /// Its template uses this key under `missingkey=error`, and no generator gives it.
    MissingKey(String),
    /// It holds helm's words for why the template cannot be filled in.
    Unfilled(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TemplateForm {
    /// It is named like a template, and is no valid manifest as it stands.
    ByName,
    /// It is named like a manifest, and does not parse.
    NotYaml,
    Kustomization,
}

/// A tool whose input is a program. rolllint runs none of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ManifestMaker {
    Terraform,
    Tanka,
    Jsonnet,
    Cue,
    Cdk8s,
    Pulumi,
    Werf,
}

/// Why a running revision is not known in full.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum EarlierFault {
    NoTwin {
        target: String,
        is_played_as_new: bool,
    },
    /// At this git ref, there was this gap.
    Gap(String, Box<Gap>),
    Unreadable {
        reference: String,
        cause: String,
    },
    SubmoduleMissing(String),
    IgnoredByGit,
    /// The chart had these dependencies then, and today's stood in.
    OtherDependencies(Vec<String>),
}

impl Gap {
    pub fn new(kind: GapKind, file: &Path, cause: GapCause) -> Self {
        Self {
            kind,
            file: file.to_owned(),
            line: None,
            subject: None,
            cause,
            inputs: Vec::new(),
        }
    }

    pub fn with_inputs(self, inputs: Vec<PathBuf>) -> Self {
        Self { inputs, ..self }
    }

    pub fn involves(&self, changed: &PathSet) -> bool {
        changed.contains(&self.file) || self.inputs.iter().any(|input| changed.contains(input))
    }
}

impl GapCause {
    /// `name` is `None` for a value that is known, and is not what its place takes.
    pub fn unknown(name: Option<&str>) -> Self {
        match name {
            Some(name) => Self::UnknownValue(name.into()),
            None => Self::Failed("it holds no manifest that can be read".into()),
        }
    }
}

impl From<GeneratorFault> for GapCause {
    fn from(fault: GeneratorFault) -> Self {
        Self::Generator(fault)
    }
}

impl From<&Doubt> for GapCause {
    fn from(doubt: &Doubt) -> Self {
        Self::Doubt(Box::new(doubt.clone()))
    }
}

impl From<Absence> for GapCause {
    fn from(absence: Absence) -> Self {
        Self::Absent(absence)
    }
}

impl GapKind {
    /// Whether a run that has this gap may lack objects that a run without it has.
    pub fn may_hold_objects(self) -> bool {
        match self {
            Self::Release
            | Self::Application
            | Self::Template
            | Self::UnbuiltRoot
            | Self::TemplateFile
            | Self::Program
            | Self::EncryptedFile => true,
            Self::AdmissionPolicy
            | Self::CustomResource
            | Self::UnreadField
            | Self::ValuesFile
            | Self::DeployCommand
            | Self::RunningRevision => false,
        }
    }
}
