//! Narrow typed views of Kubernetes objects, with API defaults applied and each value's place kept.

pub mod applying;
mod autoscaler;
mod claim;
mod cluster;
pub mod defaults;
mod diff;
mod fields;
mod header;
pub mod hooks;
mod inventory;
pub mod kinds;
mod labels;
mod limit_range;
pub mod live;
mod namespace;
mod node;
mod node_groups;
mod object;
mod owners;
mod pdb;
mod placement;
mod placing;
mod pod;
mod provisioning;
mod quota;
mod reader;
pub mod reading;
mod resources;
mod review;
pub mod schema;
mod strategy;
mod trouble;
mod unplayed;
mod validate;
pub mod versions;
mod workload;
mod workload_spec;

pub use claim::{ClaimTemplate, has_no_provisioner, makes_zonal_volumes};
pub use cluster::{ClusterObjects, Effort, NamespaceId, ReplayScope, Target};
pub use diff::{
    ImmutableChange, default_pull_policy, immutable_change, refused_resize, same_value,
};
pub use fields::Fields;
pub use header::{Header, Manifest, Meta};
pub use inventory::{Duplicate, Inventory};
pub use kinds::WorkloadKind;
pub use labels::{LabelIndex, Labels, Operator, Requirement, Selector};
pub use limit_range::{LimitItem, LimitKind};
pub use namespace::{Namespace, ObjectIndex, WorkloadIndex};
pub use node::{Node, NodeId, Taint};
pub use node_groups::STATED_CLUSTER;
pub use object::{Body, Object};
pub use pdb::{DisruptionBudget, Threshold};
pub use placement::{
    HOSTNAME_LABEL, NODE_NAME_FIELD, NodeRules, PodTerm, Revisions, Spread, VolumeReach,
    allowed_topologies,
};
pub use pod::{Container, ContainerRole, PodSpec, Probe, ProbeKind, is_port_name};
pub use provisioning::{Provisioning, on_demand_sign, provisioning};
pub use quota::{ResourceQuota, Scope};
pub use reader::ValidationError;
pub use resources::{Amount, Amounts, Basis, Side, is_extended, is_huge_pages};
pub use review::{PolicyRefusal, Review, Unevaluated};
pub use strategy::{CanaryStep, IntOrPercent, PodAllowance, Strategy};
pub use trouble::{Dump, Trouble, TroubleKind, TroubledPod};
pub use unplayed::gap_kind;
pub use workload::Workload;
pub use workload_spec::Presence;
