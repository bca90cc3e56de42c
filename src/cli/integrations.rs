//! The pre-commit hook and the GitHub workflow that `rolllint init` offers.

use std::path::Path;

use serde_json::json;

use super::arguments::{InitArguments, UNKNOWN_ACTION};
use super::output::tell;
use crate::files::Files;
use crate::paths;
use crate::problem::Problem;
use crate::report::text;
use crate::store::Worktree;

const HOOK_FILE: &str = ".pre-commit-config.yaml";
const WORKFLOW_FILE: &str = ".github/workflows/rolllint.yml";

const HOOK: &str = "\
repos:
  - repo: local
    hooks:
      - id: rolllint
        name: rolllint
        entry: rolllint check --from-head --changed
        language: system
        require_serial: true
        verbose: true
";

const WORKFLOW: &str = "\
name: rolllint
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - uses: $ACTION
        with:
          path: $PATH
          from-ref: ${{ github.event.pull_request.base.sha }}
          only-new: true
          comment: true
";

/// Writes the files that were asked for, at the top of the repository. It gives the lines to print:
/// an offer of the others, and what is left to do by hand.
pub(super) fn add(command: &InitArguments, files: &Files) -> Result<String, Problem> {
    let top = Worktree::around(std::slice::from_ref(&command.folder), files).top;
    let mut out = String::new();

    if command.hook {
        out += &write_or_show(&paths::join(&top, HOOK_FILE), HOOK, files)?;
        out += "To turn the hook on, run: pre-commit install\n";
    } else {
        out += "To check each commit, run: rolllint init --hook\n";
    }

    let Some(action) = &command.workflow else {
        return Ok(out + "To check each pull request on GitHub, run: rolllint init --workflow\n");
    };

    // JSON is YAML too, and keeps any name a string.
    let inside = paths::relative_to(&command.folder, &top).unwrap_or_default();
    let inside = if inside.as_os_str().is_empty() {
        ".".into()
    } else {
        paths::text(&inside)
    };
    let workflow = WORKFLOW
        .replacen("$PATH", &json!(inside).to_string(), 1)
        .replacen("$ACTION", &json!(action).to_string(), 1);

    out += &write_or_show(&paths::join(&top, WORKFLOW_FILE), &workflow, files)?;
    if action == UNKNOWN_ACTION {
        out += &format!("In the workflow, replace {UNKNOWN_ACTION} with your copy of rolllint.\n");
    }
    Ok(out)
}

/// A file of the user's is never changed.
fn write_or_show(path: &Path, content: &str, files: &Files) -> Result<String, Problem> {
    if files.exists(path) {
        let content = text::plain_in_place(content);
        return Ok(format!(
            "{} is there already, so add this to it:\n\n{content}\n",
            text::path(path)
        ));
    }

    files
        .create_with_folders(path, content)
        .map_err(|error| Problem::new(path, format!("was not written: {error}")))?;
    tell(&format!("Wrote {}.\n", text::path(path)));
    Ok(String::new())
}
