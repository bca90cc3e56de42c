//! Helm charts, rendered with the user's own helm.

mod actions;
mod capabilities;
mod chart;
mod dependencies;
mod experiment;
mod go_template;
mod keys;
mod origin;
mod release;
mod stand_ins;
mod subcharts;
mod template;
mod unset_value;
mod values;
mod varying;

#[cfg(fuzzing)]
pub use actions::{Clock, rewrite};
pub use capabilities::Capabilities;
pub use chart::{LONGEST_RELEASE_NAME, is_library, is_starter};
pub use dependencies::CHART_FILE;
pub use go_template::{GoTemplate, TemplateError, evaluate, fail_on_missing_keys};
pub use keys::known_keys;
pub use release::Chart;
pub use subcharts::stage_chart;
pub use values::{SetValue, Values};
