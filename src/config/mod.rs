//! `rolllint.yaml`, and the options that mirror it.

mod file;
mod headroom;
mod operators;
mod pool;
mod read;
mod remedy_kind;
mod severity;
mod target;
mod values;

pub use file::{
    ClusterOptions, ConfigFile, FILE_NAME, Sidecar, Suppression, TargetOptions, is_git_address,
};
pub use headroom::Headroom;
pub use operators::OperatorKind;
pub use pool::Pool;
pub use read::{ConfigError, from_yaml};
pub use remedy_kind::RemedyKind;
pub use severity::{FailOn, Severity};
pub use target::TargetSettings;
pub use values::{KubeVersion, Many, Parsed, Pattern, TimeSpan};
