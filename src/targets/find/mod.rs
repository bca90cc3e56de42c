//! Adds a unit for each file, overlay, chart, plan and helmfile under some paths.

mod aside;
mod charts;
mod files;
mod openshift_templates;
mod overlays;
mod parts;
mod programs;
mod search;
mod template_files;
mod terraform;
mod test_fixtures;
mod values_files;
mod walk;

pub(super) use parts::add_parts;
pub(super) use search::graph;
