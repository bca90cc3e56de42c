//! Turns arguments into a workspace.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ColorChoice;

use super::arguments::{Arguments, InputArguments};
use super::output::Fatal;
use crate::config::{Many, Parsed, TargetOptions, TimeSpan};
use crate::files::Files;
use crate::paths;
use crate::report::Colour;
use crate::targets::RunningRevision;
use crate::workspace::{Inputs, Unconfigured, Workspace, find_config};

impl Arguments {
    /// Unless they are named, the settings are looked for upward from `starts`.
    pub(super) fn open(
        &self,
        starts: &[PathBuf],
        unconfigured: Unconfigured,
        inputs: Inputs,
        files: &Files,
    ) -> Result<Workspace, Fatal> {
        let config = self
            .config
            .clone()
            .or_else(|| find_config(starts, unconfigured, files));

        Ok(Workspace::open(
            config.as_deref(),
            &self.custom_rules,
            inputs,
            files,
        )?)
    }

    pub(super) fn colour(&self) -> Colour {
        let is_turned_off = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());

        match self.color {
            ColorChoice::Always => Colour::On,
            ColorChoice::Auto if io::stdout().is_terminal() && !is_turned_off => Colour::On,
            _ => Colour::Off,
        }
    }
}

pub(super) fn here() -> Vec<PathBuf> {
    vec![".".into()]
}

impl InputArguments {
    pub(super) fn paths_or_here(&self) -> Vec<PathBuf> {
        if self.paths.is_empty() {
            here()
        } else {
            self.paths.clone()
        }
    }

    /// `paths` are the ones to check, which for a commit's files are not the ones that were given.
    pub(super) fn to_inputs(&self, paths: Vec<PathBuf>) -> Result<Inputs, Fatal> {
        let streams = paths
            .iter()
            .chain(&self.cluster)
            .chain(&self.from)
            .filter(|path| paths::is_standard_input(path));
        if streams.count() > 1 {
            return Err(Fatal::Usage(
                "standard input (-) can be given only once".into(),
            ));
        }

        Ok(Inputs {
            paths,
            flags: self.target_options(),
            skips_cache: self.no_cache,
            running: self
                .from
                .clone()
                .map(RunningRevision::Path)
                .or(self.from_ref.clone().map(RunningRevision::GitRef)),
            default_running: None,
            time_limit: self.render_timeout.map(|TimeSpan(duration)| duration),
        })
    }

    pub(super) fn target_options(&self) -> TargetOptions {
        TargetOptions {
            namespace: self.namespace.clone(),
            cluster: if_given(&self.cluster).map(Many),
            nodes: if_given(&self.node),
            values: if_given(&self.values).map(Many),
            set: if_given(&self.set).map(Many),
            release: self.release.clone(),
            kube_version: self.kube_version.map(Parsed),
            timeout: self.timeout.map(Parsed),
            image_pull: self.image_pull.map(Parsed),
            start_up: self.start_up.map(Parsed),
            ..TargetOptions::default()
        }
    }
}

/// An empty list would replace the one in the settings.
fn if_given<T: Clone>(values: &[T]) -> Option<Vec<T>> {
    if values.is_empty() {
        None
    } else {
        Some(values.to_vec())
    }
}
