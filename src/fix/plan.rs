//! Works out what `--fix` is to write.

use std::path::PathBuf;

use super::audit::audit;
use super::batch::{self, Candidate, Refused};
use super::fields::FixIndex;
use super::moved;
use super::project::Project;
use super::rewrite::{self, Rewrites};
use crate::check::{CheckResult, Obstacle};
use crate::finding::Safety;
use crate::targets::LoadedInput;

/// Only a round whose edits are kept counts. This stops two fixes that would undo each other.
const MOST_ROUNDS: usize = 200;

#[derive(Default)]
pub struct FixPlan {
    pub rewrites: Rewrites,
    pub made: Vec<MadeFix>,
    /// How many findings the fixes remove. One fix may remove several.
    pub cured: usize,
    refused: Refused,
}

pub struct MadeFix {
    pub file: PathBuf,
    pub description: String,
}

/// The project with some edits made.
struct State {
    input: LoadedInput,
    result: CheckResult,
}

/// One fix may make room for another, so this goes in rounds.
pub fn plan(project: Project, allowed: Safety) -> FixPlan {
    let mut plan = FixPlan::default();

    let input = project.load();
    let mut state = State {
        result: project.check(&input),
        input,
    };
    for _ in 0..MOST_ROUNDS {
        let files = rewrite::laid_over(project.files(), &plan.rewrites);
        let edited = project.on(&files);

        audit(&mut state.result, &state.input, edited);
        match plan.add_a_batch(&state, edited, allowed) {
            Some(after) => state = after,
            None => break,
        }
    }
    plan
}

impl FixPlan {
    /// Says in a later check which fixes were tried in vain.
    pub fn mark_refused(&self, result: &mut CheckResult) {
        for finding in &mut result.findings {
            for fix in finding.fixes.iter_mut().filter(|fix| fix.is_automatic()) {
                let key = (finding.id.clone(), fix.description.clone());
                if self.refused.contains(&key) {
                    fix.obstacle = Some(Obstacle::DoesNotHelp);
                }
            }
        }
    }

    /// Gives the state that the batch leads to, or `None` if no fix is left that helps.
    fn add_a_batch(&mut self, state: &State, project: Project, allowed: Safety) -> Option<State> {
        let index = FixIndex::of(&state.result.findings);
        let mut batch_size = usize::MAX;

        loop {
            let mut batch = batch::choose(&state.result, &index, allowed, &self.refused);
            batch.truncate(batch_size);
            if batch.is_empty() {
                return None;
            }

            let splices = batch.iter().flat_map(|candidate| &candidate.fix.splices);
            if let Some(rewrites) = rewrite::of(splices)
                && let Some(after) = try_out(&batch, &rewrites, &index, state, project)
            {
                self.add(rewrites, &batch);
                self.cured += batch::count_cured(&state.result, &after.result);
                return Some(after);
            }

            // Halving a batch that failed finds the fix that is at fault.
            batch_size = batch.len() / 2;
            if let [only] = batch.as_slice() {
                self.refused.insert(only.key());
                batch_size = usize::MAX;
            }
        }
    }

    fn add(&mut self, rewrites: Rewrites, batch: &[Candidate]) {
        for (path, mut rewrite) in rewrites {
            if let Some(earlier) = self.rewrites.remove(&path) {
                rewrite.original = earlier.original;
            }
            self.rewrites.insert(path, rewrite);
        }

        for Candidate { fix, .. } in batch {
            self.made.push(MadeFix {
                file: fix.splices[0].source.path.clone(),
                description: fix.description.clone(),
            });
        }
    }
}

/// Each fix of a batch has passed the audit alone. This gives the state that they lead to together,
/// if they still do what they say and nothing else.
fn try_out(
    batch: &[Candidate],
    rewrites: &Rewrites,
    index: &FixIndex,
    before: &State,
    project: Project,
) -> Option<State> {
    let files = rewrite::laid_over(project.files(), rewrites);
    let edited = project.on(&files);
    let input = edited.load();

    let named = index.named_by(&Vec::from_iter(batch.iter().map(|candidate| candidate.fix)));
    let moves = moved::between(&before.input, &input)?;
    if !moves
        .iter()
        .all(|moved| moved.is_incidental || named.cover(&moved.field))
    {
        return None;
    }

    let result = edited.check(&input);
    if batch::is_improvement(batch, &before.result, &result) {
        Some(State { input, result })
    } else {
        None
    }
}
