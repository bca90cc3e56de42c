//! The top-level values that a chart knows.

use std::collections::BTreeSet;
use std::path::Path;

use super::dependencies::CHART_FILE;
use crate::files::Files;
use crate::yaml::Lookup;

/// Those of its defaults, those that its templates read, and the names of its dependencies.
pub fn known_keys(chart: &Path, files: &Files) -> BTreeSet<String> {
    let mut keys = BTreeSet::from(["global".to_owned()]);

    if let Some(defaults) = files.first_document(&chart.join("values.yaml")) {
        keys.extend(defaults.root().keys().map(String::from));
    }
    for description in [CHART_FILE, "requirements.yaml"]
        .iter()
        .filter_map(|name| files.first_document(&chart.join(name)))
    {
        let dependencies = description.root().get("dependencies").items();
        keys.extend(dependencies.map(|entry| {
            entry
                .get("alias")
                .or(entry.get("name"))
                .map_or("", |name| name.text())
                .into()
        }));
    }

    let templates = files
        .files_below(&chart.join("templates"))
        .unwrap_or_default();
    for template in templates.iter().flat_map(|path| files.read(path)) {
        for rest in template.text.split(".Values.").skip(1) {
            let name = rest
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .next();
            keys.extend(name.map(String::from));
        }
    }
    keys
}
