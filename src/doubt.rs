//! Why an object may be otherwise on the cluster than it is here.
//!
//! An object gets its doubt when it is read. `Target::doubt_on` is the one function that says
//! whether a stall, a hang or a finding rests on one. Whatever does is no error, and its verdict is
//! `at-risk`.

use std::path::PathBuf;

use crate::applier::ApplierName;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// It was rendered without something that its applier has.
    UnseenInput(ApplierName, UnseenInput),
    /// This object has a part in making it, and sets a field of this name that is not read.
    UnreadField(ApplierName, String),
    /// It has an annotation for its deploying tool that is not read.
    UnreadAnnotation,
    /// It lacks much of what its kind must have, and server-side apply may merge it into an object
    /// that is there.
    PartialObject,
    /// Whether it is made, or a part of it, turns on this value, which Terraform's source leaves open.
    UnknownValue(String),
    /// Terraform merges this file into its module.
    UnreadFile(PathBuf),
    /// These are the nodes of the cluster with this address, which may not be all that the pods may use.
    LikelyCluster(String),
    /// Its overlay was built without this plug-in.
    Plugin(String),
    /// Its chart was rendered without this, which its deploy command is given.
    UnknownArgument(String),
    /// Its chart renders only with more values than it was given, and these stood in for them.
    StandInValues(Vec<String>),
    /// Its chart was rendered without these dependencies.
    UnfetchedDependencies(Vec<String>),
    /// It was built without this file, which each user or each deploy writes.
    IgnoredFile(PathBuf),
    /// Its chart's values file may be deployed together with this one.
    MayBeLayered(PathBuf),
    /// The user named its chart, and not this values file, which was found beside that.
    UnnamedValues(PathBuf),
    /// The repository shows what it deploys, and this is not among that.
    NotDeployed,
    /// It is a part of this overlay, which could not be built and may change it.
    UnbuiltOverlay(PathBuf),
    /// It was rendered from a chart of the repository, which only may be the one that is meant.
    LocalChart {
        path: PathBuf,
        version: String,
        /// The chart that was asked for, with its range.
        stands_for: String,
    },
    /// The working tree stood for this tag or commit, which the clone lacks.
    UnknownRevision(String),
    /// It is what an operator is expected to make of this resource.
    Operator(ApplierName),
    /// A policy that was not evaluated may change its pods.
    UnevaluatedMutation,
    /// Nothing says that these targets reach one cluster.
    GuessedSum(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnseenInput {
    /// A ConfigMap or a Secret of values.
    Object(ApplierName),
    /// A values file at an address, or outside the repository.
    File(String),
    EncryptedFile(String),
}
