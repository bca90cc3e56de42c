//! The words for units.

use crate::render::RendererKind;

pub fn renderer_kind(kind: RendererKind) -> &'static str {
    match kind {
        RendererKind::Chart => "a chart",
        RendererKind::Overlay => "an overlay",
        RendererKind::Plan => "a Terraform plan",
        RendererKind::ApplicationSet => "an ApplicationSet",
    }
}
