//! Runs `helm template`, as nearly like the deploy as it can be.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::actions::Clock;
use super::capabilities::{Capabilities, DEFAULT_KUBE_VERSION};
use super::subcharts::ChartTree;
use super::values::{SetValue, Values};
use super::varying;
use crate::files::{Scratch, Stage};
use crate::guesses::{self, MISSING_VALUE_SIGNS};
use crate::problem::{Problem, ProblemKind};
use crate::process::{self, ToolError};
use crate::render::RenderContext;
use crate::render::cache::{Invocation, Program};

/// helm has no flag for the revision. All templates share `.Release`, and the deepest is rendered
/// first, so this one can set it.
const REVISION_TEMPLATE: &str = "templates/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/revision.yaml";

const SKIP_SCHEMA: &str = "--skip-schema-validation";

/// One layer of values, as helm is given it.
pub(super) enum ValuesInput {
    AsItIs(Values),
    Json(serde_json::Value),
}

/// All of the command but its values, which differ while they are traced.
pub(super) struct TemplateCommand {
    pub chart: Arc<ChartTree>,
    pub release: String,
    pub namespace: String,
    pub capabilities: Capabilities,
    pub is_upgrade: bool,
    pub has_secret_values: bool,
    pub skips_schema: bool,
    pub drops_defaults: bool,
}

impl TemplateCommand {
    pub fn run(
        &self,
        values: &[ValuesInput],
        set: &[SetValue],
        context: RenderContext,
    ) -> Result<Arc<str>, ToolError> {
        let (stage, mut arguments) = self
            .stage(values, context)
            .map_err(|error| ToolError::Unfinished(error.to_string()))?;
        arguments.splice(
            0..0,
            set.iter()
                .map(|value| format!("{}={}", value.flag, value.assignment)),
        );

        let version = self.capabilities.kube_version.as_deref();
        let mut flags = vec![
            self.capabilities.api_versions_flag(),
            format!("--namespace={}", self.namespace),
        ];
        flags.push(format!(
            "--kube-version={}",
            version.unwrap_or(DEFAULT_KUBE_VERSION)
        ));
        if self.is_upgrade {
            flags.push("--is-upgrade".into());
        }
        if self.skips_schema {
            flags.push(SKIP_SCHEMA.into());
        }

        let whole = [flags.as_slice(), &arguments].concat();
        let invocation = Invocation {
            programs: &[Program::Helm],
            arguments: &whole,
            stage: &stage,
            is_secret: self.has_secret_values,
        };
        context.cache.get(&invocation, context.time_limit, || {
            let write = |clock| {
                let written = varying::with_clock(&stage, clock).write();
                written.map_err(|error| ToolError::Unfinished(error.to_string()))
            };
            let run = |scratch: &Scratch, flags: &[String]| {
                let mut command = process::command("helm");
                command
                    .current_dir(scratch.path())
                    .arg("template")
                    .args(flags)
                    .args(&arguments);
                process::run(command, Vec::new(), context.time_limit)
                    .map(|output| String::from_utf8_lossy(&output).into_owned())
            };

            let scratch = write(Clock::Now)?;
            let first = self.run_until_it_works(&mut flags, |flags| run(&scratch, flags))?;
            if !varying::may_vary(&stage) {
                return Ok(first);
            }

            // A chart may refuse a later date, as for a certificate that has expired by then.
            let second = run(&write(Clock::Later)?, &flags).or_else(|_| run(&scratch, &flags))?;
            Ok(varying::settle(first, second))
        })
    }

    /// Leaves in `flags` those with which it worked. Each change stands for something that only a
    /// cluster could supply.
    fn run_until_it_works(
        &self,
        flags: &mut Vec<String>,
        run: impl Fn(&[String]) -> Result<String, ToolError>,
    ) -> Result<String, ToolError> {
        loop {
            let error = match run(flags) {
                Ok(output) => return Ok(output),
                Err(error) => error,
            };
            let position = |name: &str| flags.iter().position(|flag| flag.starts_with(name));

            match &error {
                // helm fetches a schema's remote `$ref`, which the manifests do not depend on.
                ToolError::NeedsNetwork if position(SKIP_SCHEMA).is_none() => {
                    flags.push(SKIP_SCHEMA.into())
                }
                ToolError::Failed(complaint)
                    if complaint.contains("unknown flag") && position(SKIP_SCHEMA).is_some() =>
                {
                    return Err(ToolError::NeedsNetwork);
                }
                // A chart for newer clusters shows that the assumed version is wrong.
                ToolError::Failed(complaint)
                    if complaint.contains("kubeVersion")
                        && self.capabilities.kube_version.is_none() =>
                {
                    flags.remove(position("--kube-version").ok_or(error)?);
                }
                // An upgrade may `lookup` a password, and fail for want of it.
                ToolError::Failed(_) => _ = flags.remove(position("--is-upgrade").ok_or(error)?),
                _ => return Err(error),
            }
        }
    }

    /// Gives the files, and the arguments that name them.
    fn stage(
        &self,
        values: &[ValuesInput],
        context: RenderContext,
    ) -> io::Result<(Stage, Vec<String>)> {
        let mut stage = Stage::default();
        let chart = self
            .chart
            .stage(Path::new("chart"), &mut stage, context.files)?;

        if self.drops_defaults && !self.chart.is_packed() {
            stage.put(chart.join("values.yaml"), "");
        }
        self.capabilities.hide_removed_versions(&mut stage);

        let uses_revision = stage
            .contents()
            .any(|(_, content)| memchr::memmem::find(content, b".Revision").is_some());
        if uses_revision && self.is_upgrade && !context.is_running && !self.chart.is_packed() {
            stage.put(
                chart.join(REVISION_TEMPLATE),
                r#"{{- $_ := set .Release "Revision" 2 -}}"#,
            );
        }

        let mut arguments = Vec::new();
        for (number, layer) in values.iter().enumerate() {
            let place = format!("values-{number}.yaml");
            match layer {
                ValuesInput::AsItIs(Values::File(path)) => {
                    stage.copy(place.clone().into(), path, context.files)?
                }
                ValuesInput::AsItIs(Values::Written(mapping)) => {
                    stage.put(&place, mapping.value().to_json().to_string())
                }
                ValuesInput::Json(json) => stage.put(&place, json.to_string()),
            }
            arguments.push(format!("--values={place}"));
        }

        arguments.extend([
            "--".into(),
            self.release.clone(),
            format!("./{}", chart.display()),
        ]);
        Ok((stage, arguments))
    }
}

/// `values` are the layers that helm was given, which it knows only by their copies.
pub(super) fn problem(error: ToolError, file: &Path, values: &[Values]) -> Problem {
    match error {
        ToolError::NotInstalled => {
            Problem::new(file, "helm is not on PATH; install it to check this chart")
        }
        ToolError::NeedsNetwork => Problem::needs_network(file, Vec::new()),
        ToolError::Unfinished(message) => Problem::new(file, message),
        ToolError::Failed(mut complaint) => {
            for (number, path) in values
                .iter()
                .enumerate()
                .filter_map(|(number, layer)| Some((number, layer.path()?)))
            {
                complaint =
                    complaint.replace(&format!("values-{number}.yaml"), &path.to_string_lossy());
            }
            Problem::new(file, with_cure(&complaint)).of_kind(ProblemKind::NotRendered)
        }
    }
}

/// Adds the cure to helm's complaint, where it is a common one.
fn with_cure(complaint: &str) -> String {
    // rolllint has no such flag.
    let complaint = complaint.replace("Use --debug flag to render out invalid YAML", "");
    let complaint = complaint.trim_end();

    if complaint.contains("kubeVersion") {
        format!("{complaint}\ngive the cluster's version with --kube-version")
    } else if guesses::contains_any(complaint, MISSING_VALUE_SIGNS) {
        format!(
            "{complaint}\nif it needs a value, give it with -f FILE or --set KEY=VALUE, or under \
             `values` in rolllint.yaml"
        )
    } else {
        complaint.to_owned()
    }
}
