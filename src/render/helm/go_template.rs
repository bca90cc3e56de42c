//! Evaluates the Go templates of other tools with helm, which has the same language and Sprig's
//! functions.
//!
//! helm has no function that starts a program or reads the environment, so no template can.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::files::Stage;
use crate::process::{self, ToolError};
use crate::render::RenderContext;
use crate::render::cache::{Invocation, Program};

/// Another tool's function of one argument can be called as `include "name"`, also in a pipe.
/// `normalize` is Argo CD's `SanitizeName`.
const HELPERS: &str = r#"{{- define "normalize" -}}
{{- regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." -}}
{{- end -}}"#;

pub struct GoTemplate<'t> {
    pub text: &'t str,
    /// What `.` is in it. It must be an object.
    pub data: &'t Value,
}

/// It holds helm's own words, cut to the cause.
pub struct TemplateError(pub String);

const MISSING_KEY: &str = "there is no value for the key ";

impl TemplateError {
    /// The key that a template of `fail_on_missing_keys` failed on.
    pub fn missing_key(&self) -> Option<&str> {
        self.0.strip_prefix(MISSING_KEY)
    }
}

/// helm has no `missingkey=error`. So each use of a key that the values lack becomes a call that fails
/// if it is reached. `roots` are the ways in which a template starts a path into the values.
pub fn fail_on_missing_keys(template: &str, roots: &[&str], values: &Value) -> String {
    static ACTION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").ok());
    // It matches a string too, so that none is looked into.
    static PATH: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|`[^`]*`|([\s({])\$?((?:\.\w+)+)"#).ok());
    let (Some(action), Some(path)) = (&*ACTION, &*PATH) else {
        return template.into();
    };

    let rewrite_path = |found: &Captures| {
        let written = found.get(2).map_or("", |path| path.as_str());
        let keys = roots.iter().find_map(|root| written.strip_prefix(root));

        let mut inner = values;
        for key in keys.iter().flat_map(|keys| keys.split('.')) {
            match inner.get(key) {
                Some(value) => inner = value,
                None => return format!(r#"{}(fail "{MISSING_KEY}{key}")"#, &found[1]),
            }
        }
        found[0].to_owned()
    };
    let rewrite_action = |found: &Captures| path.replace_all(&found[0], rewrite_path).into_owned();
    action.replace_all(template, rewrite_action).into_owned()
}

/// Gives the result of each template.
pub fn evaluate(
    templates: &[GoTemplate],
    context: RenderContext,
) -> Result<Vec<String>, TemplateError> {
    if templates
        .iter()
        .all(|template| !template.text.contains("{{"))
    {
        return Ok(templates
            .iter()
            .map(|template| template.text.to_owned())
            .collect());
    }

    let mut stage = Stage::default();
    stage.put(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: templates, version: 1.0.0}",
    );
    stage.put("chart/templates/_helpers.tpl", HELPERS);
    stage.put("chart/templates/all.yaml", program(templates));

    let arguments = ["template".to_owned(), "./chart".into()];
    let invocation = Invocation {
        programs: &[Program::Helm],
        arguments: &arguments,
        stage: &stage,
        is_secret: true,
    };
    let output = context.cache.get(&invocation, context.time_limit, || {
        let scratch = stage
            .write()
            .map_err(|error| ToolError::Unfinished(error.to_string()))?;
        let mut command = process::command("helm");
        command.current_dir(scratch.path()).args(&arguments);
        process::run(command, Vec::new(), context.time_limit)
            .map(|output| String::from_utf8_lossy(&output).into_owned())
    });

    match output {
        Ok(output) => {
            let results = output.lines().filter_map(|line| {
                line.split_once(": ")
                    .filter(|(key, _)| key.starts_with("result"))
            });
            results
                .map(|(_, json)| {
                    serde_json::from_str(json).map_err(|error| TemplateError(error.to_string()))
                })
                .collect()
        }
        Err(ToolError::Failed(complaint)) => Err(TemplateError(cause(&complaint))),
        Err(ToolError::Unfinished(message)) => Err(TemplateError(message)),
        Err(ToolError::NotInstalled | ToolError::NeedsNetwork) => {
            Err(TemplateError("helm is not on PATH".into()))
        }
    }
}

fn program(templates: &[GoTemplate]) -> String {
    let mut program = String::new();

    for (number, GoTemplate { text, data }) in templates.iter().enumerate() {
        // Older versions of `tpl` look for `.Template` in the data.
        let data = format!("set {} \"Template\" $.Template", literal(data));
        program += &format!(
            "result{number}: {{{{ tpl {} ({data}) | toJson }}}}\n",
            Value::from(*text)
        );
    }
    program
}

/// Data that went through JSON would have no integers, which `eq` and `printf` tell from other
/// numbers.
fn literal(value: &Value) -> String {
    match value {
        Value::Null => "nil".into(),
        Value::Array(items) => format!(
            "(list {})",
            Vec::from_iter(items.iter().map(literal)).join(" ")
        ),
        Value::Object(entries) => {
            let pairs = entries
                .iter()
                .map(|(key, value)| format!("{} {}", Value::from(key.as_str()), literal(value)));
            format!("(dict {})", Vec::from_iter(pairs).join(" "))
        }
        scalar => scalar.to_string(),
    }
}

/// helm repeats the whole template and its data before it comes to the cause.
fn cause(complaint: &str) -> String {
    let mut lines = complaint
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("Use --debug"));
    let last = lines
        .next_back()
        .unwrap_or_default()
        .rsplit(": ")
        .next()
        .unwrap_or_default();

    last.chars().take(120).collect()
}
