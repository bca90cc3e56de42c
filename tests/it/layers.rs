//! Holds the source to the shape that `docs/architecture.md` gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;

use crate::support::top;

/// The text of each source file without its tests, by its module's path, such as `sim::engine`.
fn modules() -> BTreeMap<String, String> {
    let root = top().join("src");
    let mut modules = BTreeMap::new();

    for entry in walkdir::WalkDir::new(&root)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| {
            entry
                .path()
                .extension()
                .is_some_and(|ending| ending == "rs")
        })
    {
        let path = entry.path().strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> = path
            .iter()
            .map(|part| part.to_str().unwrap())
            .filter(|part| *part != "mod")
            .collect();
        if matches!(
            parts[..],
            ["lib" | "main" | "fuzzing" | "testing"] | [.., "tests" | "enumeration"]
        ) {
            continue;
        }

        let text = fs::read_to_string(entry.path()).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        modules.insert(parts.join("::"), code.to_owned());
    }

    modules
}

/// The whole path of everything in the crate that a module names.
fn imports(module: &str, code: &str) -> Vec<String> {
    let mention =
        Regex::new(r"(?:\buse (\w+)|\b(crate|super))((?:::\w+)+)?(?:::\{([^}]*)\})?").unwrap();
    let code = Regex::new(r"//.*|pub\([^)]*\)")
        .unwrap()
        .replace_all(code, "");
    let parent = module.rsplit_once("::").map_or("", |(parent, _)| parent);

    let mut imports = Vec::new();
    for found in mention.captures_iter(&code) {
        let start = match found.get(1).or(found.get(2)).unwrap().as_str() {
            "crate" => String::new(),
            "super" => parent.to_owned(),
            child if code.contains(&format!("mod {child};")) => format!("{module}::{child}"),
            _ => continue,
        };

        let path = start + found.get(3).map_or("", |rest| rest.as_str());
        for name in found
            .get(4)
            .map_or("self", |names| names.as_str())
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
        {
            imports.push(
                format!("{path}::{name}")
                    .trim_start_matches("::")
                    .trim_end_matches("::self")
                    .to_owned(),
            );
        }
    }

    imports
}

#[test]
fn modules_import_only_from_those_above_them_on_the_architecture_page() {
    let page = fs::read_to_string(top().join("docs/architecture.md")).unwrap();
    let order: Vec<_> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `src/")?.split(['/', '.']).next())
        .collect();
    let rank = |path: &str| {
        let layer = path.split("::").next().unwrap();
        order
            .iter()
            .position(|listed| *listed == layer)
            .unwrap_or_else(|| panic!("the page lacks {layer}"))
    };

    for (module, code) in modules() {
        for import in imports(&module, &code) {
            assert!(rank(&import) <= rank(&module), "{module} imports {import}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = modules();
    let file_of = |import: &str| {
        modules
            .keys()
            .filter(|module| format!("{import}::").starts_with(&format!("{module}::")))
            .max_by_key(|module| module.len())
    };

    let mut needs: BTreeMap<&String, BTreeSet<&String>> = BTreeMap::new();
    for (module, code) in &modules {
        needs.insert(
            module,
            imports(module, code)
                .iter()
                .filter_map(|import| file_of(import))
                .filter(|file| *file != module)
                .collect(),
        );
    }
    assert!(needs[&"sim::engine::waves".to_owned()].contains(&"sim::engine::state".to_owned()));

    // A file that needs none of those left, or that none of them needs, is in no circle.
    while let Some(&outside) = needs.keys().find(|&file| {
        needs[file].iter().all(|needed| !needs.contains_key(needed))
            || needs.values().all(|needed| !needed.contains(file))
    }) {
        needs.remove(outside);
    }
    assert!(needs.is_empty(), "{:?}", needs.keys());
}

#[test]
fn the_simulator_only_passes_places_along() {
    for (module, code) in modules()
        .iter()
        .filter(|(module, _)| module.starts_with("sim"))
    {
        for import in imports(module, code) {
            let reads_input = ["yaml::", "files", "render", "targets", "phrase"]
                .iter()
                .any(|barred| import.starts_with(barred));
            assert!(
                !reads_input || import == "yaml::YamlNode",
                "{module} imports {import}"
            );
        }
    }
}

#[test]
fn no_two_shared_types_have_one_name() {
    let definition = Regex::new(r"(?m)^pub (?:struct|enum|trait|type) (\w+)").unwrap();
    let mut homes = BTreeMap::new();

    for (module, code) in modules() {
        for found in definition.captures_iter(&code) {
            let other = homes.insert(found[1].to_owned(), module.clone());
            assert_eq!(other, None, "{module} defines {} too", &found[1]);
        }
    }
}
