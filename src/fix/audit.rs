//! The test that an edit must pass to be counted as fixable, and to be written.
//!
//! Its file must be one that may be written, every user of that file must have been rendered, and
//! no field may move but those that the remedy names.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::fields::{self, FixIndex, NamedFields, Taken};
use super::moved::Move;
use super::project::Project;
use super::rewrite;
use super::trial::Trials;
use super::users::UnseenUsers;
use super::writable::Writable;
use crate::check::{CheckResult, FileSplice, Fix, ObjectField, Obstacle};
use crate::targets::LoadedInput;

/// Gives each remedy that fails the test its obstacle. `result` is that of `input`.
pub fn audit(result: &mut CheckResult, input: &LoadedInput, project: Project) {
    let all_fixes = result.findings.iter().flat_map(|finding| &finding.fixes);
    let fixes: Vec<&Fix> = all_fixes.filter(|fix| !fix.splices.is_empty()).collect();
    if fixes.is_empty() {
        return;
    }

    let whole_project = project.with_every_target();
    let whole_input = project.request.changed.map(|_| whole_project.load());
    let obstacles = obstacles(
        &fixes,
        &FixIndex::of(&result.findings),
        whole_input.as_ref().unwrap_or(input),
        whole_project,
    );

    let all_fixes = result
        .findings
        .iter_mut()
        .flat_map(|finding| &mut finding.fixes);
    for (fix, obstacle) in all_fixes
        .filter(|fix| !fix.splices.is_empty())
        .zip(obstacles)
    {
        fix.obstacle = obstacle;
    }
}

fn obstacles(
    fixes: &[&Fix],
    index: &FixIndex,
    input: &LoadedInput,
    project: Project,
) -> Vec<Option<Obstacle>> {
    let mut obstacles = obstacles_in_files(fixes, input, project);

    let named: Vec<_> = fixes.iter().map(|fix| index.named_by(&[fix])).collect();
    let mut sites: BTreeMap<SiteKey, Site> = BTreeMap::new();
    for (position, fix) in fixes.iter().enumerate() {
        if obstacles[position].is_none() {
            let site = sites.entry(SiteKey::of(fix)).or_insert_with(|| Site {
                splices: &fix.splices,
                named: NamedFields::default(),
                fixes: Vec::new(),
            });
            site.named.extend(&named[position]);
            site.fixes.push(position);
        }
    }
    if sites.is_empty() {
        return obstacles;
    }

    let trials = Trials::new(project, input);
    let mut batches = batches(sites.values(), &trials);
    while let Some(batch) = batches.pop() {
        let tried = try_together(batch, &trials, project);
        batches.extend(tried.undecided);

        for (site, reach) in tried.decided {
            for &position in &site.fixes {
                obstacles[position] = judge(reach.as_deref(), &named[position]);
            }
        }
    }
    obstacles
}

fn obstacles_in_files(
    fixes: &[&Fix],
    input: &LoadedInput,
    project: Project,
) -> Vec<Option<Obstacle>> {
    let writable = Writable::of(project);
    let users = UnseenUsers::find(input, &project.request);

    let mut of_files: FxHashMap<&Path, Option<Obstacle>> = FxHashMap::default();
    let mut obstacles = Vec::new();
    for fix in fixes {
        obstacles.push(fix.splices.iter().find_map(|edit| {
            let of_file = of_files
                .entry(&edit.real_path)
                .or_insert_with(|| writable.obstacle(edit).or_else(|| users.of_file(edit)));
            of_file.clone().or_else(|| users.of_line(edit))
        }));
    }
    obstacles
}

/// `reach` is all that moves with a fix's lines. It is `None` if editing them breaks something.
fn judge(reach: Option<&[ObjectField]>, named: &NamedFields) -> Option<Obstacle> {
    let Some(reach) = reach else {
        return Some(Obstacle::Breaks);
    };

    let mut unnamed = reach.to_vec();
    unnamed.retain(|field| !named.cover(field));
    if !unnamed.is_empty() {
        unnamed.sort();
        Some(Obstacle::Shared(unnamed))
    } else if reach.is_empty() {
        Some(Obstacle::DoesNotHelp)
    } else {
        None
    }
}

/// The fixes that edit the same lines for the same fields, as 30 different raises of one quota do.
/// What moves with one of them moves with each, so one is tried for all.
struct Site<'r> {
    splices: &'r [FileSplice],
    named: NamedFields<'r>,
    /// Their positions.
    fixes: Vec<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SiteKey<'r> {
    places: Vec<(&'r Path, usize, usize)>,
    pointers: BTreeSet<&'r str>,
}

impl<'r> SiteKey<'r> {
    fn of(fix: &'r Fix) -> Self {
        let places = fix.splices.iter().map(|edit| {
            let Range { start, end } = edit.splice.range;
            (edit.real_path.as_path(), start, end)
        });
        Self {
            places: places.collect(),
            pointers: fix.fields.iter().map(|field| &*field.pointer).collect(),
        }
    }
}

type Batch<'s, 'r> = Vec<&'s Site<'r>>;

/// Few batches, in each of which no two sites meet. Plain files are kept apart from the others,
/// since their trial loads nothing.
fn batches<'s, 'r>(
    sites: impl Iterator<Item = &'s Site<'r>>,
    trials: &Trials,
) -> Vec<Batch<'s, 'r>> {
    let is_plain = |site: &&Site| {
        let mut edits = site.splices.iter();
        edits.all(|edit| trials.is_plain(&edit.real_path))
    };
    let (plain, rendered): (Batch, Batch) = sites.partition(is_plain);

    let mut batches = Vec::new();
    for mut left in [plain, rendered] {
        while !left.is_empty() {
            let mut taken = Taken::default();
            let admitted = left.extract_if(.., |site| taken.admit(site.splices, &site.named));
            batches.push(admitted.collect());
        }
    }
    batches
}

#[derive(Default)]
struct Tried<'s, 'r> {
    /// Each with the fields that move with it, or with `None` if it breaks something.
    decided: Vec<(&'s Site<'r>, Option<Vec<ObjectField>>)>,
    /// Smaller batches, which are yet to be tried.
    undecided: Vec<Batch<'s, 'r>>,
}

fn try_together<'s, 'r>(batch: Batch<'s, 'r>, trials: &Trials, project: Project) -> Tried<'s, 'r> {
    let rewrites = rewrite::of(batch.iter().flat_map(|site| site.splices));
    let Some(moves) = rewrites.and_then(|rewrites| trials.run(&rewrites)) else {
        return match batch.as_slice() {
            [only] => Tried {
                decided: vec![(only, None)],
                undecided: Vec::new(),
            },
            _ => halved(batch),
        };
    };

    let mut namers: FxHashMap<&ObjectField, usize> = FxHashMap::default();
    for (position, site) in batch.iter().enumerate() {
        namers.extend(site.named.iter().map(|field| (field, position)));
    }

    let mut reaches = vec![Vec::new(); batch.len()];
    let mut blamed = BTreeSet::new();
    let mut is_any_unexplained = false;
    for moved in moves {
        let namer =
            fields::with_those_above(&moved.field).find_map(|field| namers.get(&field).copied());

        if let Some(position) = namer {
            reaches[position].push(moved.field);
        } else if moved.is_incidental {
            continue;
        } else if let Some(position) = cause_of(&moved, &batch, project) {
            reaches[position].push(moved.field);
            blamed.insert(position);
        } else {
            is_any_unexplained = true;
        }
    }
    if is_any_unexplained && blamed.is_empty() {
        return halved(batch);
    }

    // A site passes only in a trial in which nothing moved but what was named.
    let mut tried = Tried::default();
    let mut others = Vec::new();
    for (position, (site, reach)) in batch.into_iter().zip(reaches).enumerate() {
        if blamed.is_empty() || blamed.contains(&position) {
            tried.decided.push((site, Some(reach)));
        } else {
            others.push(site);
        }
    }
    if !others.is_empty() {
        tried.undecided.push(others);
    }
    tried
}

fn halved<'s, 'r>(mut batch: Batch<'s, 'r>) -> Tried<'s, 'r> {
    let second = batch.split_off(batch.len() / 2);
    Tried {
        decided: Vec::new(),
        undecided: vec![batch, second],
    }
}

/// The site that moved a field which nobody named, if that is plain to see: it is the only one of
/// the batch, or the only one that edits the same field of a namesake, in a file that both use.
fn cause_of(moved: &Move, batch: &[&Site], project: Project) -> Option<usize> {
    if batch.len() == 1 {
        return Some(0);
    }

    let is_alike = |named: &ObjectField| {
        (&named.kind, &named.name) == (&moved.field.kind, &moved.field.name)
            && moved.field.pointer.starts_with(&named.pointer)
    };
    let is_input = |edit: &FileSplice| {
        let mut inputs = moved.home.inputs().iter();
        inputs.any(|input| project.files().canonical(input).as_ref() == Some(&edit.real_path))
    };

    let mut suspects = (0..batch.len()).filter(|&position| {
        let site = batch[position];
        site.named.iter().any(is_alike) && site.splices.iter().any(is_input)
    });
    match (suspects.next(), suspects.next()) {
        (only, None) => only,
        _ => None,
    }
}
