//! Values that stand in for those which a chart needs and was not given.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::dependencies::CHART_FILE;
use super::subcharts::ChartTree;
use super::values::SetValue;
use crate::files::Files;
use crate::guesses;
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

/// It matches a reference whose name is written, and is empty. The `key` of a variable may come first.
static UNSET_REFERENCE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let reference = "(?:secret|configMap)(?:Key)?Ref|secret|configMap|persistentVolumeClaim";
    let name = r#"(?:name|secretName|claimName): *(?:""|'')? *\r?$"#;
    let between = r"(?:\s+(?:key|optional|defaultMode|readOnly): .*)*";
    Regex::new(&format!(r"(?m)^[ -]+(?:{reference}):{between}\s+{name}")).ok()
});

/// What a rendering shows that its chart leaves for whoever installs it to set.
pub(super) fn left_unset(manifests: &str) -> Option<&'static str> {
    if has_unset_image(manifests) {
        Some("an image left unset")
    } else if has_unset_reference(manifests) {
        Some("a Secret, a ConfigMap or a claim left unnamed")
    } else {
        None
    }
}

fn has_unset_reference(manifests: &str) -> bool {
    UNSET_REFERENCE
        .as_ref()
        .is_some_and(|pattern| pattern.is_match(manifests))
}

fn has_unset_image(manifests: &str) -> bool {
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

/// Whether a complaint is of a template's syntax or output, or of something that it names and that is
/// absent, such as `.Values.account`. Any other may be the chart's refusal of a value.
pub(super) fn is_of_the_template(complaint: &str) -> bool {
    let is_of_an_absent_mapping = complaint
        .rsplit_once(" at <")
        .is_some_and(|(_, last)| last.starts_with(".Values.") && last.contains("nil pointer"));

    is_of_an_absent_mapping || guesses::contains_any(complaint, &["parse error", "no template \""])
}

/// Whether helm has refused a `Chart.yaml` that is still to be filled in, as a scaffold's is.
pub(super) fn is_about_unfilled_metadata(complaint: &str, chart: &Path, files: &Files) -> bool {
    let is_unfilled = |line: &str| {
        !line.trim_start().starts_with('#')
            && (guesses::has_placeholder(line) || guesses::has_sed_token(line))
    };

    guesses::contains_any(complaint, &[CHART_FILE, "chart.metadata"])
        && files
            .read(&chart.join(CHART_FILE))
            .is_ok_and(|source| source.text.lines().any(is_unfilled))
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
    fn a_reference_with_an_empty_name_is_unset() {
        for (text, expected) in [
            ("  secretKeyRef:\n    name: \n    key: url\n", true),
            ("  secretKeyRef:\n    key: url\n    name: \"\"\n", true),
            ("  - configMapRef:\r\n      name:\r\n", true),
            ("  persistentVolumeClaim:\n    claimName: ''\n", true),
            ("  secretKeyRef:\n    name: db\n    key: url\n", false),
            ("  secretKeyRef:\n    key: url\n", false),
            ("  secretRef:\n    properties:\n      name:\n", false),
            ("  tls:\n    - secretName:\n", false),
        ] {
            assert_eq!(has_unset_reference(text), expected, "{text}");
        }
    }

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
