//! The files of one folder, parsed, with what they declare by name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hcl_edit::Span;
use hcl_edit::structure::{Block, Body};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::place::HclPlace;
use crate::files::Files;
use crate::paths;
use crate::problem::Problem;
use crate::yaml::Source;

pub fn is_source_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    paths::has_ending(path, &["tf", "tofu"]) && !name.starts_with(['.', '#'])
}

pub(super) fn parse(source: &Source) -> Result<Body, Problem> {
    hcl_edit::parser::parse_body(&source.text).map_err(|error| {
        let message = format!("broken HCL: {}", error.message());
        Problem::at(source, error.location().offset(), message)
    })
}

pub struct Module {
    pub folder: PathBuf,
    pub sources: Vec<Arc<Source>>,
    pub problems: Vec<Problem>,
    /// The files that Terraform merges into the others, and that are not read.
    pub unread: Vec<PathBuf>,
    blocks: Vec<(Arc<Source>, Block)>,
    /// By an address such as `var.size` or `aws_vpc.main`, the position of the block that has it.
    positions: FxHashMap<String, usize>,
}

/// A block at the top of a file.
#[derive(Clone, Copy)]
pub(super) struct Declaration<'m> {
    pub source: &'m Arc<Source>,
    pub block: &'m Block,
}

impl<'m> Declaration<'m> {
    pub fn label(self, position: usize) -> &'m str {
        self.block
            .labels
            .get(position)
            .map_or("", |label| label.as_str())
    }

    /// An argument that Terraform takes only as a plain string, such as a module's `source`.
    pub fn constant(self, name: &str) -> Option<&'m str> {
        self.block.body.get_attribute(name)?.value.as_str()
    }

    pub fn place(self) -> HclPlace {
        let last_label = self.block.labels.last().and_then(Span::span);
        let span = last_label.or(self.block.ident.span()).unwrap_or_default();
        HclPlace::Expression(Arc::clone(self.source), span)
    }

    /// How its own module refers to it. A block of locals has no address of its own.
    pub fn address(self) -> Option<String> {
        let [first, second] = [0, 1].map(|position| self.label(position));

        match self.block.ident.as_str() {
            "variable" => Some(format!("var.{first}")),
            "resource" => Some(format!("{first}.{second}")),
            word @ ("module" | "output") => Some(format!("{word}.{first}")),
            word @ ("data" | "ephemeral") => Some(format!("{word}.{first}.{second}")),
            _ => None,
        }
    }
}

impl Module {
    fn read(folder: &Path, files: &Files) -> Self {
        let mut module = Self {
            folder: folder.to_owned(),
            sources: Vec::new(),
            problems: Vec::new(),
            unread: Vec::new(),
            blocks: Vec::new(),
            positions: FxHashMap::default(),
        };

        let mut children = files.children(folder);
        children.sort();
        for path in children.iter().map(|path| paths::normalize(path)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_override = name.starts_with("override.") || name.contains("_override.");
            let is_replaced =
                paths::has_ending(&path, &["tf"]) && files.is_file(&path.with_extension("tofu"));

            if name.ends_with(".tf.json") || (is_source_file(&path) && is_override) {
                module.unread.push(path);
            } else if is_source_file(&path)
                && !is_replaced
                && let Err(problem) = module.add_file(&path, files)
            {
                module.problems.push(problem);
            }
        }
        module
    }

    fn add_file(&mut self, path: &Path, files: &Files) -> Result<(), Problem> {
        let source = files.read(path)?;
        self.sources.push(Arc::clone(&source));

        for block in parse(&source)?.into_blocks() {
            let position = self.blocks.len();
            let declaration = Declaration {
                source: &source,
                block: &block,
            };
            if let Some(address) = declaration.address() {
                self.positions.insert(address, position);
            } else if block.has_ident("locals") {
                for local in block.body.attributes() {
                    let address = format!("local.{}", local.key.as_str());
                    self.positions.insert(address, position);
                }
            }
            self.blocks.push((Arc::clone(&source), block));
        }
        Ok(())
    }

    pub(super) fn find(&self, address: &str) -> Option<Declaration<'_>> {
        let (source, block) = &self.blocks[*self.positions.get(address)?];
        Some(Declaration { source, block })
    }

    /// The blocks that start with a word, such as `resource`.
    pub(super) fn declarations(&self, word: &str) -> impl Iterator<Item = Declaration<'_>> {
        self.blocks
            .iter()
            .filter(move |(_, block)| block.has_ident(word))
            .map(|(source, block)| Declaration { source, block })
    }

    /// The folder of a module that a block calls, unless that comes from elsewhere.
    pub(super) fn folder_called_by(&self, call: Declaration) -> Option<PathBuf> {
        let source = call.constant("source")?;
        if source.starts_with("./") || source.starts_with("../") {
            Some(paths::join(&self.folder, source))
        } else {
            None
        }
    }

    pub fn called_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.declarations("module")
            .filter_map(|call| self.folder_called_by(call))
    }

    /// Whether it has what only a root module has: a provider's configuration, or a backend.
    pub fn is_configured(&self) -> bool {
        let has_backend = |settings: Declaration| {
            settings.block.body.has_blocks("backend") || settings.block.body.has_blocks("cloud")
        };
        self.declarations("provider").next().is_some()
            || self.declarations("terraform").any(has_backend)
    }
}

/// Some modules, and all that those call by a path.
pub struct Modules(BTreeMap<PathBuf, Module>);

impl Modules {
    pub fn read(mut folders: Vec<PathBuf>, files: &Files) -> Self {
        let mut modules = BTreeMap::new();

        while !folders.is_empty() {
            folders.sort();
            folders.dedup();
            let read: Vec<_> = folders
                .par_iter()
                .map(|folder| Module::read(folder, files))
                .collect();

            folders = read.iter().flat_map(Module::called_folders).collect();
            for module in read {
                modules.insert(paths::absolute(&module.folder), module);
            }
            folders.retain(|folder| {
                !modules.contains_key(&paths::absolute(folder)) && files.is_folder(folder)
            });
        }
        Self(modules)
    }

    pub fn get(&self, folder: &Path) -> Option<&Module> {
        self.0.get(&paths::absolute(folder))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Module> {
        self.0.values()
    }

    /// A module, and those that it calls at any depth.
    pub fn reached_from<'m>(&'m self, root: &'m Module) -> Vec<&'m Module> {
        let mut seen = paths::PathSet::from_iter([&root.folder]);
        let mut reached = vec![root];

        let mut next = 0;
        while let Some(&module) = reached.get(next) {
            next += 1;
            for folder in module.called_folders() {
                if !seen.contains(&folder) {
                    seen.insert(&folder);
                    reached.extend(self.get(&folder));
                }
            }
        }
        reached
    }
}
