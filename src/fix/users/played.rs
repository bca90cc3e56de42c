//! Which files a run played, and where it had trouble.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::fix::moved;
use crate::gap::GapKind;
use crate::paths::{self, PathSet};
use crate::targets::LoadedInput;

#[derive(Default)]
pub(super) struct Played {
    inputs: PathSet,
    troubled: PathSet,
    /// The file and line of each thing that could not be rendered.
    troubles: Vec<(PathBuf, Option<usize>)>,
}

impl Played {
    pub fn of(input: &LoadedInput) -> Self {
        let mut inputs = PathSet::default();
        for file in input.targets.iter().flat_map(moved::files_of) {
            let declaring = file.declared_by.iter();
            let declaring = declaring.map(|object| &object.value().source().path);
            for path in file.inputs().iter().chain(declaring) {
                inputs.insert(path);
            }
        }

        let gaps = input.omissions.gaps.iter().filter(|gap| {
            matches!(
                gap.kind,
                GapKind::Release | GapKind::Application | GapKind::UnbuiltRoot
            )
        });
        let problems = input.omissions.problems.iter();
        let troubles: Vec<_> = gaps
            .map(|gap| (gap.file.clone(), gap.line))
            .chain(problems.map(|problem| (problem.file.clone(), problem.line)))
            .collect();

        Self {
            inputs,
            troubled: troubles.iter().map(|(file, _)| file).collect(),
            troubles,
        }
    }

    pub fn has(&self, file: &Path) -> bool {
        self.inputs.contains(file)
    }

    pub fn has_any_within(&self, folder: &Path) -> bool {
        self.inputs.has_any_within(folder)
    }

    pub fn has_trouble(&self, file: &Path) -> bool {
        self.troubled.contains(file)
    }

    /// Trouble with no line may be on any.
    pub fn has_trouble_on(&self, file: &Path, lines: &RangeInclusive<usize>) -> bool {
        let file = paths::absolute(file);
        self.troubles.iter().any(|(troubled, line)| {
            line.is_none_or(|line| lines.contains(&line)) && paths::absolute(troubled) == file
        })
    }

    pub fn troubled_files(&self) -> impl Iterator<Item = &Path> {
        self.troubles.iter().map(|(file, _)| file.as_path())
    }
}
