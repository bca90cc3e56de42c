//! The reasons for which admission refuses a pod, whatever room there is.

use crate::model::{Amount, LimitKind, PolicyRefusal, ResourceQuota, Side};
use crate::quantity::Quantity;
use crate::yaml::YamlNode;

#[derive(Debug, Clone)]
pub enum Refusal<'a> {
    /// Only defaults can bring this about. In a template as written, it makes the workload invalid.
    AboveLimit {
        subject: &'a str,
        amount: Amount<'a>,
        limit: Amount<'a>,
    },
    /// The workload is accepted, and no pod can be made from it.
    Invalid {
        at: YamlNode<'a>,
        problem: String,
        cure: &'static str,
    },
    LimitRange(LimitRangeViolation<'a>),
    PodSecurity {
        /// The namespace's label that enforces the level.
        level: YamlNode<'a>,
        violations: Vec<SecurityViolation<'a>>,
    },
    Policy(&'a PolicyRefusal<'a>),
    /// A quota needs values that containers lack.
    Unspecified {
        quota: &'a ResourceQuota<'a>,
        missing: Vec<MissingValue<'a>>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Min,
    Max,
    Ratio,
}

#[derive(Debug, Clone)]
pub struct LimitRangeViolation<'a> {
    pub kind: LimitKind,
    /// The container's name, or words for the pod or the claim.
    pub subject: &'a str,
    pub at: YamlNode<'a>,
    pub bound: Bound,
    pub allowed: Amount<'a>,
    /// The side that is at fault.
    pub side: Side,
    /// It is `None` if the bound needs a value on that side and there is none.
    pub amount: Option<Amount<'a>>,
    pub request: Option<Quantity>,
}

#[derive(Debug, Clone, Copy)]
pub struct SecurityViolation<'a> {
    pub at: YamlNode<'a>,
    /// The standard's own name for the check.
    pub control: &'static str,
    /// What the standard wants here instead.
    pub demand: &'static str,
}

#[derive(Debug, Clone, Copy)]
pub struct MissingValue<'a> {
    /// The quota's ceiling that needs the value.
    pub hard: Amount<'a>,
    pub container: &'a str,
}
