//! Cuts what kustomize says of a failed build down to its cause.

use std::sync::LazyLock;

use regex::Regex;

/// kustomize tries each entry as a file and then as a folder, and tells of both tries at every level
/// on the way to the fault. It matches the end of one such level, with the folder that it entered.
static LEVEL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?:recursed accumulation of path|couldn't make target for path) '([^']*)': ").ok()
});

static ABSENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?:lstat|open) (\S+): no such file or directory").ok());

pub(super) fn cause(complaint: &str) -> String {
    let (lead, rest) = complaint.split_once(": ").unwrap_or(("", complaint));
    let lines = rest.lines().filter(|line| !line.starts_with("# Warning"));
    let text = Vec::from_iter(lines).join("\n");
    let text = text.trim().trim_start_matches("Error: ");

    let level = LEVEL
        .as_ref()
        .and_then(|level| level.captures_iter(text).last());
    let innermost = level
        .as_ref()
        .map_or(text, |level| &text[level.get_match().end()..]);

    match (
        ABSENT
            .as_ref()
            .and_then(|absent| absent.captures(innermost)),
        level,
    ) {
        (Some(absent), _) => format!(
            "{lead}: {} does not exist",
            absent[1].trim_start_matches("./")
        ),
        (None, Some(level)) => format!(
            "{lead} in {}: {innermost}",
            level[1].trim_start_matches("./")
        ),
        (None, None) => format!("{lead}: {innermost}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warnings_and_the_way_down_are_left_out() {
        for (complaint, expected) in [
            (
                "# Warning: 'bases' is deprecated.\nError: no matches for Id web",
                "kustomize failed: no matches for Id web",
            ),
            (
                "Error: accumulating resources: accumulation err='from 'a.yaml': evalsymlink \
                 failure on './k8s/a.yaml' : lstat ./k8s/a.yaml: no such file or directory': must \
                 build at directory",
                "kustomize failed: k8s/a.yaml does not exist",
            ),
            (
                "Error: accumulating resources: accumulation err='read ./base: is a directory': \
                 recursed accumulation of path './base': may not add resource twice",
                "kustomize failed in base: may not add resource twice",
            ),
        ] {
            assert_eq!(cause(&format!("kustomize failed: {complaint}")), expected);
        }
    }
}
