//! One file for each format of report.

mod changes;
mod content;
mod format;
mod gaps;
mod github;
mod gitlab;
mod groups;
mod human;
mod json;
mod junit;
mod markdown;
mod next_steps;
mod obstacle;
mod patch;
mod sarif;
mod short;
pub mod simulation;
pub mod size;
mod snippet;
mod style;
mod summary;
mod table;
pub mod text;
mod units;
mod upgrade;
pub mod verdicts;

pub use content::Report;
pub use format::ReportFormat;
pub use gaps::Listing;
pub use human::problem;
pub use next_steps::next_steps;
pub use obstacle::obstacle;
pub use patch::patch;
pub use style::Colour;
pub use units::renderer_kind;
