//! What the API server refuses, as `pkg/apis/apps/validation` and `pkg/apis/core/validation` have
//! it.

mod combinations;
mod container;
mod forms;
mod identity;
mod names;
mod pod;
mod quota;
mod rollout;
mod secret;
mod types;
mod workload;

pub(super) use identity::{namespace, unread_kind};
pub(super) use quota::scopes as quota_scopes;
pub(super) use secret::keys as secret_keys;
pub(super) use types::check as types;
pub(super) use workload::check as workload;
