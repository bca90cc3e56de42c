//! What makes a deploying tool refuse a whole unit before it applies any of it.

use crate::applier::ApplierName;
use crate::yaml::Excerpt;

#[derive(Debug, Clone)]
pub struct SyncFault {
    pub applier: ApplierName,
    pub cause: SyncFaultCause,
    /// The value that causes it.
    pub at: Excerpt,
    /// It is false if something that was not seen may get round it.
    pub is_certain: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SyncFaultCause {
    /// Flux's substitution cannot parse this text.
    BadSubstitution(String),
    BadVariableName,
    /// No source of Flux's substitution has the variable of this name, and it has no default.
    UnsetVariable(String),
    /// Flux lists a YAML file that holds something other than objects.
    NoManifest,
    /// A kustomization has `helmCharts`, which Flux does not enable.
    HelmGenerator,
    /// An Application has options for kustomize, and its folder has no kustomization.
    NoKustomization,
    /// A generator of an ApplicationSet lacks this required field.
    MissingField(&'static str),
    /// A template uses this key under `missingkey=error`, and a generator does not give it.
    MissingKey(String),
    NoNamespace,
    RepeatedObject,
    /// A rendered object has this key twice in one mapping.
    RepeatedKey(String),
    RepeatedKeyInFile(String),
    /// The object has this many bytes as JSON.
    TooLarge(usize),
    UnservedKind,
}

/// A `${...}` that Flux's substitution stops at.
#[derive(Debug, Clone)]
pub struct VariableFault {
    pub cause: SyncFaultCause,
    /// The value of a repository's file that holds the variable, if one was found.
    pub written: Option<Excerpt>,
    /// The value that holds it in the build, before the variables are filled in.
    pub built: Excerpt,
    /// The position of that value's document in the build.
    pub position: usize,
}

impl SyncFault {
    pub fn new(applier: ApplierName, cause: SyncFaultCause, at: Excerpt) -> Self {
        Self {
            applier,
            cause,
            at,
            is_certain: true,
        }
    }
}
