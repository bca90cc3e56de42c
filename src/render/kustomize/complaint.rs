//! Cuts what kustomize says of a failed build down to its cause.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// kustomize tries each entry as a file and then as a folder, and tells of both tries at every level
/// on the way to the fault. It matches the end of one such level, with the folder that it entered.
static LEVEL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?:recursed accumulation of path|couldn't make target for path) '([^']*)': ").ok()
});

static ABSENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?:lstat|open) (\S+): no such file or directory").ok());

/// The usual faults whose messages hold Go's own dumps or both tries, each with plain words for it.
const REWORDINGS: &[(&str, &str)] = &[
    (
        r#"(?s).*merging from generator .*Kind:"(\w+)".*Name:"([^"]*)".*does not exist; cannot merge or replace.*"#,
        "a generator with `behavior: merge` or `replace` needs the $1 $2, and no base has it in the generator's namespace",
    ),
    (
        r"(?s).*cycle detected: candidate root '(?:\./)?([^']*)' contains visited root '(?:\./)?([^']*)'.*",
        "$2 lists $1, a folder that holds it; move the base to a folder of its own",
    ),
    (
        r"(?s).*merging resources from '([^']*)': may not add resource with an already registered id: (\w+)[^/]*/([^']*?)(?:\.[^.']*)'.*",
        "$1 defines the $2 $3, which an earlier resource defines too",
    ),
    (
        r"(?s).*recursed merging from path '(?:\./)?([^']*)': may not add resource with an already registered id: (\w+)[^/]*/(\S*)\.\S*",
        "$1 defines the $2 $3, which an earlier resource defines too",
    ),
    (
        r"(?s).*no (?:matches for Id|resource matches strategic merge patch) \W?(\w+)[^/]*/(\S*)\.[^.\s]*[;:].*",
        "a patch is for the $1 $2, and no base has one of that name in the patch's namespace",
    ),
    // Any other fault of a file is followed by the try to read it as a folder.
    (
        r"(?s).*accumulation err='accumulating resources from '([^']*)': (.*?)': must build at directory: '[^']*': file is not directory",
        "$1 cannot be read: $2",
    ),
    (
        r#"(?s).*namespace transformation produces ID conflict: \[\{"apiVersion":"[^"]*".*?"kind":"(\w+)".*"#,
        "`namespace` gives two objects of the kind $1 the same name and namespace",
    ),
];

static REWORDED: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let compile = |&(pattern, words)| Some((Regex::new(pattern).ok()?, words));
    REWORDINGS.iter().filter_map(compile).collect()
});

fn reworded(text: &str) -> Cow<'_, str> {
    match REWORDED.iter().find(|(pattern, _)| pattern.is_match(text)) {
        Some((pattern, words)) => pattern.replace(text, *words),
        None => text.into(),
    }
}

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
    let innermost = reworded(innermost);

    match (
        ABSENT
            .as_ref()
            .and_then(|absent| absent.captures(&innermost)),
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
            (
                "Error: accumulating resources: accumulation err='accumulating resources from 'db': './apps/db' must resolve to a file': recursed merging from path './apps/db': may not add resource with an already registered id: Namespace.v1.[noGrp]/shop.[noNs]",
                "kustomize failed: apps/db defines the Namespace shop, which an earlier resource defines too",
            ),
            (
                "Error: no matches for Id ConfigMap.v1.[noGrp]/web.shop; failed to find unique target for patch ConfigMap.v1.[noGrp]/web.shop",
                "kustomize failed: a patch is for the ConfigMap web, and no base has one of that name in the patch's namespace",
            ),
            (
                r#"Error: no resource matches strategic merge patch "Deployment.v1.apps/web.[noNs]": no matches for Id Deployment.v1.apps/web.[noNs]; failed to find unique target for patch Deployment.v1.apps/web.[noNs]"#,
                "kustomize failed: a patch is for the Deployment web, and no base has one of that name in the patch's namespace",
            ),
            (
                "Error: accumulating resources: accumulation err='accumulating resources from 'a.yaml': missing Resource metadata': must build at directory: './k8s/a.yaml': file is not directory",
                "kustomize failed: a.yaml cannot be read: missing Resource metadata",
            ),
            (
                r#"Error: namespace transformation produces ID conflict: [{"apiVersion":"v1","kind":"Namespace","metadata":{}}]"#,
                "kustomize failed: `namespace` gives two objects of the kind Namespace the same name and namespace",
            ),
            (
                r#"Error: merging from generator &{0xc0003fba00 <nil>}: id resid.ResId{Gvk:resid.Gvk{Group:"", Version:"v1", Kind:"ConfigMap", isClusterScoped:false}, Name:"web", Namespace:""} does not exist; cannot merge or replace"#,
                "kustomize failed: a generator with `behavior: merge` or `replace` needs the ConfigMap web, and no base has it in the generator's namespace",
            ),
            (
                "Error: accumulating resources: accumulation err='from '../../': './k8s' must resolve to a file': cycle detected: candidate root './k8s' contains visited root './k8s/overlays/prod'",
                "kustomize failed: k8s/overlays/prod lists k8s, a folder that holds it; move the base to a folder of its own",
            ),
            (
                "Error: accumulating resources: accumulation err='merging resources from 'b.yaml': may not add resource with an already registered id: Service.v1.[noGrp]/web.[noNs]': must build at directory",
                "kustomize failed: b.yaml defines the Service web, which an earlier resource defines too",
            ),
        ] {
            assert_eq!(cause(&format!("kustomize failed: {complaint}")), expected);
        }
    }
}
