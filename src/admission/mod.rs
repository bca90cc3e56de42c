//! From a pod template to the pod that the API server would create, or to its reason to refuse one.
//!
//! Whether a quota has room for the pod depends on the moment, so that is left to the simulator.

mod chain;
mod defaults;
mod limit_range;
mod platform;
mod pod;
mod pod_security;
mod policies;
mod priority;
mod quota;
mod refusal;
mod request;
mod runtime_class;
mod sidecars;
mod template;
mod validation;
mod vertical;
mod volumes;

pub use chain::{admit, as_deployer, as_running, as_sample, refusal};
pub use limit_range::claim_violation;
pub use platform::{PlatformRisk, platform_risk};
pub use pod::{AdmittedPod, ContainerResources, Mesh, Priority};
pub use pod_security::security_violations;
pub use quota::{Meter, is_in_scope};
pub use refusal::{Bound, LimitRangeViolation, Refusal, SecurityViolation};
pub use request::{AdmissionRequest, Assumptions};
pub use vertical::vertical_autoscaler;
