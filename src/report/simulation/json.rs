//! Steps and quota figures as JSON. Fields may be added, and none may go or change its meaning.

use serde_json::{Value, json};

use super::view::SimulationView;
use crate::check::{RolloutReport, Sizing, Story, StoryStep};
use crate::report::json::{errors, gaps, skipped};
use crate::report::text;

pub(super) fn render(view: &SimulationView) -> String {
    let rollouts: Value = view
        .rollouts
        .iter()
        .map(|(one, story)| rollout(one, story))
        .collect();

    text::json(&json!({
        "version": 1,
        "rollouts": rollouts,
        "quotas": view.sizings.iter().map(quota).collect::<Value>(),
        "gaps": gaps(&view.result.gaps),
        "skipped": skipped(&view.result.skipped),
        "errors": errors(&view.result.problems),
    }))
}

fn rollout(rollout: &RolloutReport, story: &Story) -> Value {
    let mut value = json!(rollout);

    value["strategy"] = json!(story.strategy);
    value["watched"] = json!(story.watched);
    value["cause"] = json!(story.cause);
    value["steps"] = story.steps.iter().map(step).collect();
    value
}

fn step(
    StoryStep {
        pods,
        gauge,
        is_blocked,
    }: &StoryStep,
) -> Value {
    json!({
        "step": pods.number,
        "old": pods.old,
        "new": pods.new,
        "waiting": pods.waiting,
        "serving": pods.serving,
        "nodesAdded": pods.nodes_added,
        "gauge": gauge,
        "blocked": is_blocked,
    })
}

fn quota(sizing: &Sizing) -> Value {
    json!({"target": sizing.target, "namespace": sizing.namespace, "allAtOnce": sizing.all_at_once})
}
