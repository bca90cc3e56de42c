//! The cluster's admission policies: Kubernetes' own, Kyverno's and Gatekeeper's. They see each
//! request that a rollout makes, as JSON.

mod cel;
mod defaults;
mod engine;
mod exemptions;
mod gatekeeper;
mod generated;
mod hedged;
#[cfg(feature = "test-tools")]
mod judge;
mod kyverno;
mod limited;
mod matching;
mod native;
mod omitted;
mod patch;
mod pod;
mod policies;
mod reach;
mod request;
mod review;

#[cfg(fuzzing)]
pub use gatekeeper::{hoist, parse_location};
pub use generated::generated_limits;
#[cfg(feature = "test-tools")]
pub use judge::judge_as_written;
pub use omitted::{INCOMPLETE, mentions_omitted_fields};
pub use policies::{inputs, is_policy, is_webhook_of_a_played_engine};
pub use review::Reviews;
