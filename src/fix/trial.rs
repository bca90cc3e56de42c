//! Makes some edits in memory, and finds out what moves.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::moved::{self, Move};
use super::project::Project;
use super::rewrite::{self, Rewrite, Rewrites};
use crate::check::ObjectField;
use crate::deploy;
use crate::model::Header;
use crate::targets::{LoadedInput, LoadedTarget, ManifestFile};
use crate::yaml;

pub(super) struct Trials<'t> {
    project: Project<'t>,
    before: &'t LoadedInput,
    /// Each use of a file that is applied as it is, by its real path.
    plain_uses: FxHashMap<PathBuf, Vec<(&'t LoadedTarget, &'t ManifestFile)>>,
}

impl<'t> Trials<'t> {
    pub fn new(project: Project<'t>, before: &'t LoadedInput) -> Self {
        let mut trials = Self {
            project,
            before,
            plain_uses: FxHashMap::default(),
        };

        let mut rendered_from: FxHashSet<&Path> = FxHashSet::default();
        for target in &before.targets {
            let is_environment = !moved::is_only_shared(target, before);

            for file in moved::files_of(target) {
                let declaring = file.declared_by.iter();
                rendered_from.extend(declaring.map(|object| &*object.value().source().path));

                if let Some(provenance) = &file.provenance {
                    rendered_from.extend(provenance.inputs().iter().map(PathBuf::as_path));
                } else if is_environment
                    && let Some(path) = project.files().canonical(&file.source.path)
                {
                    let uses = trials.plain_uses.entry(path).or_default();
                    uses.push((target, file));
                }
            }
        }

        for path in rendered_from
            .into_iter()
            .filter_map(|path| project.files().canonical(path))
        {
            trials.plain_uses.remove(&path);
        }
        trials
            .plain_uses
            .retain(|_, uses| !deploy::may_declare(uses[0].1.source.text.as_bytes()));
        trials
    }

    /// Whether a file is only ever applied as it is, so that nothing need be loaded again to see
    /// what an edit of it does.
    pub fn is_plain(&self, real_path: &Path) -> bool {
        self.plain_uses.contains_key(real_path)
    }

    /// Gives `None` if the edits break something.
    pub fn run(&self, rewrites: &Rewrites) -> Option<Vec<Move<'t>>> {
        if !rewrites.keys().all(|path| self.is_plain(path)) {
            let files = rewrite::laid_over(self.project.files(), rewrites);
            return moved::between(self.before, &self.project.on(&files).load());
        }

        let mut moves = Vec::new();
        for (path, rewrite) in rewrites {
            moves.extend(self.moves_in_plain_file(path, rewrite)?);
        }
        Some(moves)
    }

    fn moves_in_plain_file(&self, path: &Path, rewrite: &Rewrite) -> Option<Vec<Move<'t>>> {
        let old = self.project.files().documents(&rewrite.original.path);
        let new = yaml::parse_valid(&rewrite.original.with_text(rewrite.text.clone()));
        if old.len() != new.len() {
            return None;
        }

        // An object is known by where it starts in the file.
        let mut pointers = FxHashMap::default();
        for (old, new) in old.iter().zip(&new) {
            if old.root().written() == new.root().written() {
                continue;
            }

            let [old, new] = [old, new].map(Header::all_in);
            if old.len() != new.len() {
                return None;
            }
            for (old, new) in old.iter().zip(new) {
                pointers.insert(old.yaml.span().start, yaml::differences(old.yaml, new.yaml));
            }
        }

        let mut moves = Vec::new();
        for &(target, home) in &self.plain_uses[path] {
            for header in home.headers() {
                for pointer in pointers
                    .get(&header.yaml.span().start)
                    .into_iter()
                    .flatten()
                {
                    moves.push(Move {
                        field: ObjectField::new(
                            &target.name,
                            header.yaml,
                            header.applier,
                            pointer.clone(),
                        ),
                        home,
                        is_incidental: false,
                    });
                }
            }
        }
        Some(moves)
    }
}
