//! What kinds of object a file holds, noted while its tree is still in the processor's cache.
//!
//! Many steps look for something rare in every file. With this they pass over the others without
//! touching their trees, which in a large repository is most of their cost.

use crate::model::{Header, live};
use crate::yaml::Document;

#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    pub runs_pods: bool,
    pub has_rollouts: bool,
    pub has_quotas: bool,
    pub has_nodes: bool,
    /// Whether some object was dumped from a cluster.
    pub has_live_objects: bool,
    /// Whether some object may be of a kind that Kubernetes does not have itself.
    pub may_have_extensions: bool,
}

impl Contents {
    pub fn of(documents: &[Document]) -> Self {
        let mut contents = Self::default();

        for header in documents.iter().flat_map(Header::all_in) {
            contents.runs_pods |= header.workload_kind().is_some();
            contents.has_rollouts |= header.rolls();
            contents.has_quotas |= header.kind == "ResourceQuota";
            contents.has_nodes |= header.kind == "Node";
            contents.has_live_objects |= live::is_live(header.yaml);
            // OpenShift's Templates were once in the core group.
            contents.may_have_extensions |=
                header.api_version.contains('.') || header.kind == "Template";
        }
        contents
    }
}
