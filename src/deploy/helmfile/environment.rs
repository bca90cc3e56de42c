//! From a helmfile, and those that it includes, to the releases of each environment.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::release::Release;
use super::state::{IfMissing, State};
use crate::applier::ApplierName;
use crate::deploy::declaration::DeployContext;
use crate::deploy::deployable::UnreadField;
use crate::deploy::deployable::{Deployed, Unplayed};
use crate::gap::{Absence, GapCause};
use crate::model::reading::HELMFILE;
use crate::paths;
use crate::yaml::{Excerpt, Lookup};

const DEFAULT_ENVIRONMENT: &str = "default";

/// This stops a cycle of helmfiles.
const DEEPEST_HELMFILE: usize = 8;

/// helmfile looks for these by default.
pub fn is_helmfile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".gotmpl");

    let is_in_folder = path
        .parent()
        .is_some_and(|folder| folder.ends_with("helmfile.d"));
    matches!(name, "helmfile.yaml" | "helmfile.yml")
        || (is_in_folder && paths::is_yaml(Path::new(name)))
}

/// `helmfile -f` takes a file of any name. It goes by lines, since a helmfile may be a template.
pub fn looks_like_a_helmfile(text: &str) -> bool {
    let has_top_key = |key: &str| text.lines().any(|line| line.starts_with(key));
    let has_entry = |key: &str| {
        text.lines()
            .any(|line| line.trim_start_matches([' ', '-']).starts_with(key))
    };

    text.contains("releases:")
        && has_top_key("releases:")
        && has_entry("chart:")
        && has_entry("name:")
        && !has_top_key("kind:")
}

pub struct Environment {
    /// It is `None` for the default one.
    pub name: Option<String>,
    pub deployed: Deployed,
    /// The helmfiles, bases and values files that were read.
    pub read: Vec<PathBuf>,
}

pub fn environments(file: &Path, context: DeployContext) -> Vec<Environment> {
    // The default environment may well lack values, but its first parts still name the others.
    let mut probe = State::new(file, DEFAULT_ENVIRONMENT, context.render);
    _ = probe.load(file);
    let mut names = probe.environment_names();
    if names.is_empty() {
        names.insert(DEFAULT_ENVIRONMENT.into());
    }

    let mut all = Vec::new();
    for name in names {
        let mut environment = Environment {
            name: Some(name.clone()).filter(|name| name != DEFAULT_ENVIRONMENT),
            deployed: Deployed::default(),
            read: Vec::new(),
        };
        environment.add_helmfile(
            file,
            State::new(file, &name, context.render),
            &[],
            DEEPEST_HELMFILE,
            context,
        );
        all.push(environment);
    }
    all
}

impl Environment {
    /// `inherited` are the files that the helmfiles above it have read.
    fn add_helmfile(
        &mut self,
        file: &Path,
        mut state: State,
        inherited: &[PathBuf],
        depth: usize,
        context: DeployContext,
    ) {
        if let Err(reason) = state.load(file) {
            self.deployed.unplayed.push(reason.into());
            self.claim_charts_near(file, context);
            self.read.append(&mut state.read);
            return;
        }

        if self.name.is_some() && !state.is_in_its_environment() {
            self.claim_charts_near(file, context);
            self.read.append(&mut state.read);
            return;
        }

        for entry in state.all_of("helmfiles").iter().flat_map(Excerpt::elements) {
            let first_unit = self.deployed.units.len();
            let name = entry.value().get("path").unwrap_or(entry.value()).text();
            let pattern = paths::join(&state.folder, name);
            let inner_files = match context.render.files.matching(&pattern) {
                Ok(found) => found,
                Err(problem) => {
                    let cause =
                        GapCause::InFile(problem.file.clone(), Box::new(problem.as_gap_cause()));
                    self.deployed.unplayed.push(cause.into());
                    continue;
                }
            };
            if inner_files.is_empty() || depth == 0 {
                self.deployed
                    .unplayed
                    .push(GapCause::from(Absence::Helmfile(name.into())).into());
                continue;
            }

            for inner_file in inner_files {
                let mut inner = State::new(&inner_file, state.environment, context.render);
                inner.from_parent = state
                    .mappings(entry.child("values"), None, IfMissing::Skip)
                    .unwrap_or_default();
                let read_above = [inherited, &state.read].concat();
                self.add_helmfile(&inner_file, inner, &read_above, depth - 1, context);
            }

            if entry.value().is_mapping() {
                let row = (HELMFILE, "NestedHelmfile");
                let unread = UnreadField::all_in(Some(entry.value()), row, &ApplierName::Helmfile);
                self.admit(unread, first_unit);
            }
        }

        let read_for_all = [inherited, &state.read].concat();
        let first_own_unit = self.deployed.units.len();
        for written in state.releases() {
            let first_unit = self.deployed.units.len();
            let unseen = state.unseen.clone();
            let read_before = state.read.len();
            let mut release = Release::new(&written, file, &mut state, context);
            let unread = release.unread();
            match release.unit(self.name.as_deref(), &mut self.deployed) {
                Ok(None) => {}
                Ok(Some(mut unit)) => {
                    let read =
                        BTreeSet::from_iter(read_for_all.iter().chain(&state.read[read_before..]));
                    unit.fed_by.extend(
                        read.into_iter()
                            .filter_map(|path| Excerpt::standing_for(path)),
                    );
                    self.deployed.units.push(unit);
                    self.admit(unread, first_unit);
                }
                Err(cause) => self.deployed.unplayed.push(Unplayed {
                    subject: Some(ApplierName::HelmfileRelease(
                        written.value().str("name").into(),
                    )),
                    cause,
                }),
            }
            state.unseen = unseen;
        }
        self.admit(state.unread(), first_own_unit);
        self.read.append(&mut state.read);
    }

    /// Notes some unread fields, and puts the units from a position on in doubt for them.
    fn admit(&mut self, unread: Vec<UnreadField>, first_unit: usize) {
        if let Some(field) = unread.first() {
            for unit in &mut self.deployed.units[first_unit..] {
                unit.doubt.get_or_insert_with(|| field.doubt());
            }
        }
        self.deployed.unread.extend(unread);
    }

    /// The charts that a helmfile names are not deployed on their defaults, even if it cannot be
    /// filled in.
    fn claim_charts_near(&mut self, file: &Path, context: DeployContext) {
        let Ok(source) = context.render.files.read(file) else {
            return;
        };

        for (_, name) in source
            .text
            .lines()
            .filter_map(|line| line.split_once("chart:"))
        {
            let chart = name
                .trim()
                .split([',', '}', ' '])
                .next()
                .unwrap_or_default()
                .trim_matches(['"', '\'']);
            if !chart.is_empty() {
                self.deployed
                    .claims
                    .push(paths::join(&paths::folder_of(file), chart));
            }
        }
    }
}
