//! The two ways in which an evaluation gives no answer.

/// Why a policy gave no answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    /// The real engine would fail too, so the failure policy decides.
    Error(String),
    /// It holds words that can follow "it needs".
    Unknown(String),
}

impl Fault {
    pub fn needs(what: impl Into<String>) -> Self {
        Self::Unknown(what.into())
    }

    pub fn lacks(what: &str) -> Self {
        Self::Unknown(format!("{what}, which rolllint lacks"))
    }
}

/// Kubernetes may well have an overload that is not here, so this is never taken for its error.
pub(super) fn mismatch(function: &str) -> Fault {
    Fault::lacks(&format!("`{function}` for these values"))
}
