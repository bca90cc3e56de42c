//! Values that stand in for those which a chart needs and was not given.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::subcharts::ChartTree;
use super::values::SetValue;
use crate::files::Files;
use crate::paths;

/// Each one costs another run of helm.
pub(super) const MOST_PLACEHOLDERS: usize = 12;

static VALUE_NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\.Values((?:\.\w+)+)").ok());

/// It matches the template and the line that a complaint names.
static PLACE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"[\w.-]+/((?:charts|templates)/[^\s:]+):(\d+):\d+").ok());

/// It matches an image that lacks its name or its tag, or in which Go printed a missing value.
static UNSET_IMAGE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let image = r#"(?:[:/@][^\s"']*|[^\s"']+[:/@]|[^\s"']+/:[^\s"']*|.*(?:<no value>|<nil>|%!).*)"#;
    Regex::new(&format!(r#"(?m)^[ -]+image: +["']?{image}["']? *$"#)).ok()
});

/// Whether a rendering shows that its chart leaves an image for whoever installs it to set.
pub(super) fn has_unset_image(manifests: &str) -> bool {
    UNSET_IMAGE
        .as_ref()
        .is_some_and(|pattern| pattern.is_match(manifests))
}

/// The first values with which chart-testing installs a chart.
pub(super) fn test_values(chart: &Path, files: &Files) -> Option<PathBuf> {
    let all = files.children(&chart.join("ci")).into_iter();
    all.filter(|path| paths::is_yaml(path))
        .map(|path| paths::normalize(&path))
        .min()
}

/// The names of the values that a template failed on, such as `image.tag`. helm names one that it
/// could not reach. For `required` and `fail`, it names only the line.
pub(super) fn lacking(complaint: &str, chart: &ChartTree, files: &Files) -> Option<Vec<String>> {
    let names_in = |text: &str| {
        let found = VALUE_NAME
            .iter()
            .flat_map(|pattern| pattern.captures_iter(text));
        Vec::from_iter(found.map(|name| name[1][1..].to_owned()))
    };

    let place = PLACE.as_ref()?.captures_iter(complaint).last()?;
    if place[1].starts_with("charts/") {
        return None;
    }
    let named = names_in(&complaint[place.get_match().end()..]);
    if !named.is_empty() {
        return Some(named);
    }

    let template = files.read(&chart.file_of(&place[1])).ok()?;
    let line = template
        .text
        .lines()
        .nth(place[2].parse::<usize>().ok()?.checked_sub(1)?)?;
    Some(names_in(line)).filter(|names| !names.is_empty() && line.contains("required"))
}

/// Whether a template has refused to go on, and asks what the cluster serves or holds.
pub(super) fn is_about_the_cluster(complaint: &str, chart: &ChartTree, files: &Files) -> bool {
    let places = PLACE
        .iter()
        .flat_map(|pattern| pattern.captures_iter(complaint));
    let mut templates = places.flat_map(|place| files.read(&chart.file_of(&place[1])));

    complaint.contains("execution error")
        && templates
            .any(|source| source.text.contains("APIVersions") || source.text.contains("lookup "))
}

/// Any text would turn a switch on, and so bring in objects that need more values still.
pub(super) fn placeholder_for(name: &str) -> SetValue {
    if name.ends_with(".enabled") || name.ends_with(".create") {
        SetValue::one("--set", name, "false", None)
    } else {
        SetValue::one("--set-string", name, "<unset>", None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_with_a_part_left_out_is_unset() {
        let is_unset = |image: &str| has_unset_image(&format!("      - image: {image}\n"));

        for image in [
            ":latest",
            "\"web:\"",
            "/web:1",
            "r.example/:1",
            "web:<no value>",
        ] {
            assert!(is_unset(image), "{image}");
        }
        for image in ["web", "'r.example:5000/web:1'", "Web:[[ .Version ]]"] {
            assert!(!is_unset(image), "{image}");
        }
    }
}
