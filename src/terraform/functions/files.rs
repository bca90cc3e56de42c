//! The functions that read files. A path starts at the root module's folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobBuilder;

use crate::paths;
use crate::terraform::fault::{HclFault, HclResult};
use crate::terraform::scope::Scope;
use crate::terraform::value::{HclData, Making, Value};

impl Scope<'_, '_> {
    /// Gives `None` for the name of another function.
    pub(super) fn file_function(&self, name: &str, given: &[Value]) -> Option<HclResult<Value>> {
        if !matches!(
            name,
            "file" | "fileexists" | "fileset" | "templatefile" | "templatestring" | "abspath"
        ) {
            return None;
        }
        Some(self.with_path(name, given))
    }

    fn with_path(&self, name: &str, given: &[Value]) -> HclResult<Value> {
        let unknown = || Ok(Value::derived(name, given));
        let Some(first) = given.first().filter(|first| !first.is_unknown()) else {
            return unknown();
        };
        let path = first.text()?;

        match (name, given.get(1)) {
            ("file", None) => self.file(&path),
            ("templatefile", Some(variables)) => self.fill(&self.file(&path)?, variables),
            ("templatestring", Some(variables)) => self.fill(first, variables),
            ("abspath", None) => {
                let whole = paths::absolute(&paths::join(self.evaluator.folder, &*path));
                Ok(paths::text(&whole).into())
            }
            ("fileexists", None) => match self.readable(&path) {
                Some(path) => Ok(self.evaluator.files.is_file(&path).into()),
                None => unknown(),
            },
            ("fileset", Some(pattern)) if pattern.is_known() && self.readable(&path).is_some() => {
                let names = self.files_below(&path, &pattern.text()?)?;
                Ok(Value::set(names.into_iter().map(Value::from).collect()))
            }
            _ => unknown(),
        }
    }

    /// Gives `None` for a path that leads out of the repository, or to a file that each user writes.
    fn readable(&self, written: &str) -> Option<PathBuf> {
        let evaluator = self.evaluator;
        let files = evaluator.files;
        let mut path = paths::join(evaluator.folder, written);
        if path.is_absolute() && evaluator.folder.is_relative() {
            path = paths::route(&path, Path::new("."));
        }

        let Some(real) = files.canonical(&path) else {
            let is_inside = !written.starts_with('~') && paths::is_within(&path, evaluator.top);
            return (is_inside && !files.is_ignored(&path, evaluator.top)).then_some(path);
        };
        let own_module = &evaluator.instance(self.instance).module.folder;
        let mut allowed = [evaluator.top, own_module]
            .into_iter()
            .flat_map(|top| files.canonical(top));
        allowed.any(|top| real.starts_with(top)).then_some(path)
    }

    pub fn file(&self, written: &str) -> HclResult<Value> {
        let Some(path) = self.readable(written) else {
            return Ok(Value::derived("file", &[written.into()]));
        };

        self.evaluator.files_read.borrow_mut().insert(path.clone());
        let source = self.evaluator.files.read(&path);
        let source = source.map_err(|_| HclFault::NoSuchFile(paths::text(&path)))?;

        let text = source.text.as_str().into();
        let value = Value::from(HclData::Text(text, Some(Arc::new(Making::File(source)))));
        self.evaluator.spend_on(&value)?;
        Ok(value)
    }

    /// The paths that a pattern with its folders in it matches, spelt as the pattern is.
    pub fn files_matching(&self, pattern: &str) -> HclResult<Vec<String>> {
        let literal = &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())];
        let (folder, rest) = pattern.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));

        let names = self.files_below(folder, rest)?.into_iter();
        Ok(names.map(|name| format!("{folder}{name}")).collect())
    }

    fn files_below(&self, folder: &str, pattern: &str) -> HclResult<Vec<String>> {
        let files = self.evaluator.files;
        let Some(folder) = self
            .readable(folder)
            .filter(|folder| files.is_folder(folder))
        else {
            return Ok(Vec::new());
        };
        let glob = GlobBuilder::new(pattern.trim_start_matches("./"))
            .literal_separator(true)
            .build();
        let glob = glob
            .map_err(|_| HclFault::Arguments("fileset"))?
            .compile_matcher();

        let below = files
            .files_below(&folder)
            .map_err(|_| HclFault::Limit("links to folders"))?;
        self.evaluator.spend(below.len())?;

        let mut names: Vec<_> = below
            .iter()
            .filter_map(|path| paths::relative_to(path, &folder))
            .filter(|inside| glob.is_match(inside))
            .map(|inside| paths::text(&inside))
            .collect();
        names.sort();
        Ok(names)
    }
}
