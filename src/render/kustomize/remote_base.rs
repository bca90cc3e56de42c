//! The addresses by which a kustomization names a folder of another repository.

use crate::store::Remote;

/// Gives the repository and the folder in it. It is `None` for a file that is served over HTTP,
/// which git cannot fetch.
pub fn parse(reference: &str) -> Option<(Remote, String)> {
    let (address, query) = reference
        .trim_start_matches("git::")
        .split_once('?')
        .unwrap_or((reference.trim_start_matches("git::"), ""));
    let revision = query
        .split('&')
        .find_map(|pair| pair.strip_prefix("ref=").or(pair.strip_prefix("version=")))
        .unwrap_or_default();

    let (scheme, rest) = match address.split_once("://") {
        Some((scheme, rest)) => (format!("{scheme}://"), rest),
        None if address.contains('@') => (String::new(), address),
        None => ("https://".into(), address),
    };

    // Where nothing marks the end of the repository's own path, that has two parts.
    let is_scp = scheme.is_empty();
    let end = rest
        .find("/_git/")
        .map(|at| at + 6 + rest[at + 6..].find('/').unwrap_or(rest.len() - at - 6))
        .or(rest.find("//"))
        .or(rest.find(".git/").map(|at| at + 4))
        .or(rest.ends_with(".git").then_some(rest.len()));
    let is_file = [".yaml", ".yml", ".json"]
        .iter()
        .any(|ending| rest.ends_with(ending));
    if end.is_none() && is_file {
        return None;
    }
    let end = end
        .or(rest
            .match_indices('/')
            .nth(if is_scp { 1 } else { 2 })
            .map(|(at, _)| at))
        .unwrap_or(rest.len());

    Some((
        Remote::git(&format!("{scheme}{}", &rest[..end]), revision),
        rest[end..].trim_matches('/').into(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_address_gives_its_repository_and_folder() {
        for (reference, url, revision, inside) in [
            (
                "https://git.example/a/b/c//d/e?ref=v1&timeout=9",
                "https://git.example/a/b/c",
                "v1",
                "d/e",
            ),
            (
                "github.com/a/b/c?version=v1",
                "https://github.com/a/b",
                "v1",
                "c",
            ),
            ("git@git.example:a/b/c", "git@git.example:a/b", "", "c"),
            (
                "ssh://git@git.example/a/b/c.git/d",
                "ssh://git@git.example/a/b/c.git",
                "",
                "d",
            ),
            (
                "git::https://git.example/a/b/_git/c/d",
                "https://git.example/a/b/_git/c",
                "",
                "d",
            ),
            ("https://git.example/a/b", "https://git.example/a/b", "", ""),
        ] {
            assert_eq!(
                parse(reference),
                Some((Remote::git(url, revision), inside.into())),
                "{reference}"
            );
        }
        assert_eq!(
            parse("https://git.example/a/b/releases/download/v1/all.yaml"),
            None
        );
    }
}
