//! Finds the kustomizations that nothing else includes, which are the ones that get deployed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::files::Files;
use crate::gap::{Gap, GapCause, GapKind, TemplateForm};
use crate::paths::{self, PathSet};
use crate::problem::{Omissions, SkipReason};
use crate::render::RenderContext;
use crate::render::kustomize::Overlay;
use crate::targets::request::LoadRequest;
use crate::targets::templating;

/// What belongs to kustomizations, and so is not linted by itself.
#[derive(Default)]
pub(super) struct Ownership {
    inputs: PathSet,
    folders: FxHashSet<PathBuf>,
    /// The canonical folders of what some kustomization includes.
    included: BTreeSet<PathBuf>,
}

impl Ownership {
    pub fn new(overlays: &[Overlay]) -> Self {
        let mut ownership = Self::default();

        for overlay in overlays {
            for input in &overlay.inputs {
                ownership.inputs.insert(input);
            }
            ownership.folders.insert(overlay.folder.clone());
            ownership.included.extend(overlay.included.iter().cloned());
        }

        ownership
    }

    pub fn lists(&self, file: &Path) -> bool {
        self.inputs.contains(file)
    }

    pub fn is_beside_a_kustomization(&self, file: &Path) -> bool {
        !self.folders.is_empty() && self.folders.contains(&paths::folder_of(file))
    }

    pub fn includes(&self, folder: &Path, files: &Files) -> bool {
        files
            .canonical(folder)
            .is_some_and(|folder| self.included.contains(&folder))
    }
}

/// The overlays that get deployed.
pub(super) fn roots(
    overlays: Vec<Overlay>,
    ownership: &Ownership,
    request: &LoadRequest,
    omissions: &mut Omissions,
) -> Vec<Overlay> {
    let mut roots = Vec::new();

    for overlay in overlays
        .into_iter()
        .filter(|overlay| is_root(overlay, ownership, request))
    {
        if overlay.is_component {
            omissions.skip(&overlay.file, SkipReason::UnusedComponent);
            continue;
        }

        if !overlay.remotes.is_empty() {
            let gap = Gap::new(
                GapKind::UnbuiltRoot,
                &overlay.file,
                GapCause::NeedsNetwork(overlay.remotes.clone()),
            );
            omissions.skip_as_gap(gap.with_inputs(overlay.inputs.clone()));
        }
        roots.push(overlay);
    }

    roots
}

pub(super) fn read_all(
    files: &[PathBuf],
    context: RenderContext,
    omissions: &mut Omissions,
) -> Vec<Overlay> {
    let read_one = |file: &PathBuf| {
        let mut own = Omissions::default();
        (read(file, context, &mut own), own)
    };

    let mut overlays = Vec::new();
    for (overlay, own) in files.par_iter().map(read_one).collect::<Vec<_>>() {
        overlays.extend(overlay);
        omissions.absorb(own);
    }
    overlays
}

/// Gives `None` for a kustomization that is itself a template.
pub(super) fn read(
    file: &Path,
    context: RenderContext,
    omissions: &mut Omissions,
) -> Option<Overlay> {
    if let Ok(source) = context.files.read(file)
        && templating::is_template(&source, &context.files.parse(&source))
    {
        omissions.skip_as_gap(Gap::new(
            GapKind::TemplateFile,
            file,
            GapCause::Template(TemplateForm::Kustomization),
        ));
        return None;
    }

    Some(Overlay::read(file, context))
}

fn is_root(overlay: &Overlay, ownership: &Ownership, request: &LoadRequest) -> bool {
    if !request.includes(&overlay.file) {
        return false;
    }

    // Kustomizations that include each other have no root. Building one has the tool name the
    // cycle.
    let is_in_cycle = request
        .files
        .canonical(&overlay.folder)
        .is_some_and(|own| overlay.included.contains(&own));
    let is_asked_for = request.paths.len() > 1
        && request
            .paths
            .iter()
            .any(|given| paths::normalize(given) == overlay.folder);

    is_in_cycle || is_asked_for || !ownership.includes(&overlay.folder, request.files)
}
