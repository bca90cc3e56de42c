//! `rolllint rules` and `rolllint explain`.

use super::arguments::Arguments;
use super::open;
use super::output::{Fatal, print, terminal_width};
use crate::files::Files;
use crate::report::glossary;
use crate::report::text::{plain, plain_in_place};
use crate::rules::{Page, RuleSet};
use crate::workspace::{Inputs, Unconfigured};

const REFERENCE_OPENING: &str = "\
# Rules

`rolllint rules --full` writes this page. An error that holds only under some condition is a \
                                 warning.

| Rule | Severity | What it finds |
| --- | --- | --- |
";

fn rule_set(arguments: &Arguments) -> Result<RuleSet, Fatal> {
    let workspace = arguments.open(
        &open::here(),
        Unconfigured::Counts,
        Inputs::default(),
        &Files::default(),
    )?;
    Ok(workspace.lint.rules)
}

pub(super) fn list(arguments: &Arguments) -> Result<(), Fatal> {
    let pages = rule_set(arguments)?.pages();
    let width = pages.iter().map(|page| page.id.len()).max().unwrap_or(0);

    let lines = pages.iter().map(|page| {
        format!(
            "{:width$}  {:7}  {}\n",
            page.id,
            page.severity.name(),
            plain(page.what.trim())
        )
    });
    print(&lines.collect::<String>())
}

pub(super) fn reference(arguments: &Arguments) -> Result<(), Fatal> {
    let pages = rule_set(arguments)?.pages();
    let mut text = REFERENCE_OPENING.to_owned();

    for Page {
        id, severity, what, ..
    } in &pages
    {
        text += &format!(
            "| [`{id}`](#{id}) | {} | {} |\n",
            severity.name(),
            what.trim()
        );
    }
    for page in &pages {
        text += &format!("\n{}", page.markdown(2));
    }

    print(&plain_in_place(&text))
}

pub(super) fn explain(id: &str, arguments: &Arguments) -> Result<(), Fatal> {
    let rules = rule_set(arguments)?;

    // A custom rule may have the name of a word or a verdict.
    if rules.check_id(id).is_err()
        && let Some(page) = glossary::explain(id, terminal_width())
    {
        return print(&page);
    }
    rules.check_id(id).map_err(|error| {
        Fatal::Usage(format!(
            "{error}\n`rolllint explain words` has the words of the reports."
        ))
    })?;

    let page = rules
        .page(id)
        .map(|page| page.markdown(1))
        .unwrap_or_default();
    print(&plain_in_place(&page))
}
