//! The paths that a text may name. It goes by words, since the text may be broken or a template.

/// A path that has a variable or a wildcard is cut there: `apps/{{name}}` gives `apps/`.
pub(super) fn paths_in(text: &str) -> Vec<&str> {
    let is_separator = |letter: char| letter.is_whitespace() || ",[]\"'".contains(letter);
    let words = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(|line| line.split(is_separator))
        .map(|word| word.trim_end_matches(['}', ':']))
        .filter(|word| !word.is_empty());

    let mut paths = Vec::new();
    let mut previous = "";
    for word in words {
        let is_path = matches!(previous.trim_start_matches('{'), "path" | "chart")
            || word.contains('/')
            || word.ends_with(".yaml")
            || word.ends_with(".yml");
        previous = word;

        // Argo CD's `$values/prod.yaml` is a path in the source that has the ref `values`.
        let word = match word.strip_prefix('$') {
            Some(rest) => rest.split_once('/').map_or("", |(_, inside)| inside),
            None => word.trim_start_matches("file://"),
        };
        let stem = word.split(['{', '$', '*', '?']).next().unwrap_or_default();
        let stem = stem.trim_start_matches('/');
        if is_path && !stem.is_empty() && !stem.contains("://") {
            paths.push(stem);
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_found_in_any_style() {
        for (text, paths) in [
            ("source: {path: deploy}", vec!["deploy"]),
            (r#"{"path": "deploy", "name": "web"}"#, vec!["deploy"]),
            ("resources: [../../base\n  broken: ]]", vec!["../../base"]),
            ("path: 'apps/{{name}}'", vec!["apps/"]),
            (
                "valueFiles: [$values/prod.yaml, a.yml]",
                vec!["prod.yaml", "a.yml"],
            ),
            ("repository: file://../lib", vec!["../lib"]),
            ("path: {{ .Values.path }}", vec![]),
            ("path: /\nurl: https://git.example/a\n# path: b", vec![]),
        ] {
            assert_eq!(paths_in(text), paths, "{text}");
        }
    }
}
