//! Compares paths by their text, without asking the file system.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashSet;

/// What reports call standard input.
pub const STANDARD_INPUT_NAME: &str = "<stdin>";

pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Takes out each `.`, and each `..` that follows a name.
pub fn normalize(path: &Path) -> PathBuf {
    if is_normal(path) {
        return path.to_owned();
    }

    let mut result = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => {
                result.pop();
            }
            part => result.push(part),
        }
    }

    if result.as_os_str().is_empty() {
        ".".into()
    } else {
        result
    }
}

/// A quick test that most paths pass.
fn is_normal(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    let mut parts = bytes
        .strip_prefix(b"/")
        .unwrap_or(bytes)
        .split(|&byte| byte == b'/');

    cfg!(unix) && parts.all(|part| !matches!(part, b"" | b"." | b".."))
}

pub fn join(folder: &Path, path: impl AsRef<Path>) -> PathBuf {
    let joined = folder.join(path);
    if is_normal(&joined) {
        joined
    } else {
        normalize(&joined)
    }
}

pub fn absolute(path: &Path) -> PathBuf {
    static WORKING_DIRECTORY: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::current_dir().unwrap_or_default());

    join(&WORKING_DIRECTORY, path)
}

/// Whether a path is a folder's own, or lies below it.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    absolute(path).starts_with(absolute(folder))
}

pub fn relative_to(path: &Path, folder: &Path) -> Option<PathBuf> {
    absolute(path)
        .strip_prefix(absolute(folder))
        .ok()
        .map(normalize)
}

/// The way from a folder to any path, with as many `..` as that takes.
pub fn route(path: &Path, folder: &Path) -> PathBuf {
    let mut way_up = PathBuf::new();
    for ancestor in absolute(folder).ancestors() {
        if let Some(way_down) = relative_to(path, ancestor) {
            return join(&way_up, way_down);
        }
        way_up.push("..");
    }

    // It is on another drive.
    absolute(path)
}

pub fn folder_of(path: &Path) -> PathBuf {
    normalize(path.parent().unwrap_or(path))
}

/// The deepest folder that holds all of some paths, or the path itself if there is only one.
pub fn common_folder(paths: &[PathBuf]) -> PathBuf {
    let Some(first) = paths.first() else {
        return ".".into();
    };

    let holds_all = |folder: &PathBuf| paths.iter().all(|path| is_within(path, folder));
    normalize(first)
        .ancestors()
        .map(normalize)
        .find(holds_all)
        .unwrap_or(".".into())
}

/// Writes a path with forward slashes, as reports and targets name it on every system.
pub fn text(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text.into_owned()
    }
}

pub fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| {
        endings
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    })
}

pub fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending == "yaml" || ending == "yml")
}

pub fn is_yaml_or_json(path: &Path) -> bool {
    has_ending(path, &["yaml", "yml", "json"])
}

/// Paths that are found again however they are spelt.
#[derive(Debug, Clone, Default)]
pub struct PathSet {
    /// Text is much quicker to compare than the parts of a path.
    spellings: FxHashSet<OsString>,
    /// It is made when the order is first needed.
    sorted: OnceLock<BTreeSet<PathBuf>>,
}

impl PathSet {
    pub fn insert(&mut self, path: &Path) {
        if self.spellings.insert(absolute(path).into()) {
            self.sorted.take();
        }
    }

    fn sorted(&self) -> &BTreeSet<PathBuf> {
        self.sorted
            .get_or_init(|| self.spellings.iter().map(PathBuf::from).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    pub fn contains(&self, path: &Path) -> bool {
        !self.is_empty() && self.spellings.contains(absolute(path).as_os_str())
    }

    /// Whether one of the paths is a folder's own, or lies below it.
    pub fn has_any_within(&self, folder: &Path) -> bool {
        self.within(absolute(folder)).next().is_some()
    }

    /// Whether a path is one of these, or lies below one.
    pub fn holds(&self, path: &Path) -> bool {
        !self.is_empty()
            && absolute(path)
                .ancestors()
                .any(|folder| self.spellings.contains(folder.as_os_str()))
    }

    /// The paths that are directly in a folder.
    pub fn children_of(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let folder = absolute(folder);
        self.within(folder.clone())
            .filter(move |path| path.parent() == Some(&folder))
    }

    /// Paths sort by their parts, so those below a folder come straight after it.
    fn within(&self, folder: PathBuf) -> impl Iterator<Item = &Path> {
        self.sorted()
            .range(folder.clone()..)
            .map(PathBuf::as_path)
            .take_while(move |path| path.starts_with(&folder))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Path> + Clone {
        self.sorted().iter().map(PathBuf::as_path)
    }
}

impl<P: AsRef<Path>> FromIterator<P> for PathSet {
    fn from_iter<Paths: IntoIterator<Item = P>>(paths: Paths) -> Self {
        let mut set = Self::default();
        for path in paths {
            set.insert(path.as_ref());
        }
        set
    }
}

/// The name and version of a packed chart, from `<name>-<version>.tgz`. Both may hold dashes.
pub fn archive_name(file_name: &str) -> Option<(&str, &str)> {
    let stem = file_name.strip_suffix(".tgz")?;
    let starts_a_version = |text: &str| {
        let major = text
            .trim_start_matches('v')
            .split_once('.')
            .map_or("", |(major, _)| major);
        major.parse::<u64>().is_ok()
    };

    let dash = stem
        .match_indices('-')
        .map(|(at, _)| at)
        .find(|at| starts_a_version(&stem[at + 1..]));
    Some(dash.map_or((stem, ""), |at| (&stem[..at], &stem[at + 1..])))
}

/// An absolute path as one that can be put below another folder.
pub fn without_root(path: &Path) -> PathBuf {
    absolute(path)
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_goes_up_as_far_as_it_must() {
        for (path, folder, expected) in [
            ("a/b", "a", "b"),
            ("a", "./a", "."),
            (".", "a/b", "../.."),
            ("c/d", "a", "../c/d"),
        ] {
            assert_eq!(text(&route(path.as_ref(), folder.as_ref())), expected);
        }
    }

    #[test]
    fn dots_are_resolved_where_the_text_allows() {
        for (path, expected) in [
            ("./a/./b", "a/b"),
            ("a/../b", "b"),
            ("a/..", "."),
            ("../a", "../a"),
            ("a/../../b", "../b"),
        ] {
            assert_eq!(normalize(path.as_ref()), Path::new(expected));
        }
    }

    #[test]
    fn a_set_knows_which_folders_hold_its_paths() {
        let set = PathSet::from_iter(["app-old/a.yaml", "./app/base/b.yaml"]);

        for (folder, expected) in [
            ("app", true),
            ("app/base/b.yaml", true),
            ("ap", false),
            ("app/prod", false),
        ] {
            assert_eq!(set.has_any_within(folder.as_ref()), expected, "{folder}");
        }
    }

    #[test]
    fn an_archive_is_known_by_the_name_before_its_version() {
        assert_eq!(
            archive_name("redis-ha-4.1.0.tgz"),
            Some(("redis-ha", "4.1.0"))
        );
        assert_eq!(
            archive_name("s3-2-proxy-v1.0.0-rc-1.2.tgz"),
            Some(("s3-2-proxy", "v1.0.0-rc-1.2"))
        );
        assert_eq!(archive_name("plain"), None);
    }
}
