//! What Argo's controller refuses in a Rollout, as its `ValidateRollout` has it.

use crate::model::header::Meta;
use crate::model::reader::Reader;
use crate::yaml::{Lookup, YamlNode};

const STEP_KINDS: [&str; 5] = [
    "setWeight",
    "pause",
    "experiment",
    "analysis",
    "setCanaryScale",
];

pub(super) fn check<'a>(meta: &Meta<'a>, reader: &mut Reader<'a>) {
    let strategy = meta.spec().get("strategy");
    if strategy.is_some_and(YamlNode::is_placeholder) {
        return;
    }

    match (strategy.get("canary"), strategy.get("blueGreen")) {
        (Some(block), None) => canary(block, reader),
        (None, Some(block)) => blue_green(block, reader),
        _ => reader.refuse(
            strategy.unwrap_or(meta.at()),
            "a Rollout needs exactly one of canary and blueGreen",
            "give one under spec.strategy; `canary: {}` is a rolling update",
        ),
    }

    for (_, block) in strategy.entries() {
        if let Some(rule) = block
            .get("antiAffinity")
            .filter(|rule| rule.is_mapping() && rule.keys().count() != 1)
        {
            reader.refuse(
                rule,
                "antiAffinity needs exactly one rule",
                "give either the required or the preferred one",
            );
        }
    }
}

fn blue_green<'a>(block: YamlNode<'a>, reader: &mut Reader<'a>) {
    if block.str("activeService").is_empty() && !block.is_placeholder() {
        reader.refuse(
            block,
            "blueGreen needs an activeService",
            "name the Service that gets the traffic",
        );
    }
    distinct_services(block, ["activeService", "previewService"], reader);
}

fn distinct_services<'a>(block: YamlNode<'a>, [one, other]: [&str; 2], reader: &mut Reader<'a>) {
    if let Some(at) = block
        .non_empty(other)
        .filter(|at| at.text() == block.str(one) && !at.is_placeholder())
    {
        reader.refuse(
            at,
            format!("{one} and {other} cannot be one Service"),
            "give each its own",
        );
    }
}

fn canary<'a>(block: YamlNode<'a>, reader: &mut Reader<'a>) {
    distinct_services(block, ["stableService", "canaryService"], reader);

    let routing = block.get("trafficRouting");
    if let Some(routing) = routing {
        // Istio can tell the two sets apart by subsets, and a plug-in in any way that it likes.
        let needs_services = [
            "nginx",
            "alb",
            "smi",
            "apisix",
            "ambassador",
            "appMesh",
            "traefik",
        ]
        .iter()
        .any(|router| routing.has(router))
            || (routing.has("istio") && !routing.get("istio").has("destinationRule"));
        if needs_services
            && !block.has("pingPong")
            && ["stableService", "canaryService"]
                .iter()
                .any(|key| block.str(key).is_empty())
        {
            reader.refuse(
                routing,
                "this traffic routing needs stableService and canaryService",
                "name both Services under canary",
            );
        }
    } else if let Some(at) = block
        .if_true("dynamicStableScale")
        .or(block.get("scaleDownDelaySeconds"))
    {
        reader.refuse(
            at,
            "this works only with trafficRouting",
            "remove it, or add trafficRouting",
        );
    }

    let full_weight = routing.int("maxTrafficWeight").unwrap_or(100);
    for step in block.get("steps").items() {
        if STEP_KINDS.iter().filter(|kind| step.has(kind)).count() > 1 {
            reader.refuse(
                step,
                "a step can do only one thing",
                "start each action with its own `- `",
            );
        }
        if let Some(at) = step.get("setWeight")
            && step.int("setWeight") > Some(full_weight)
        {
            reader.refuse(
                at,
                format!("a weight cannot be above {full_weight}"),
                "lower it",
            );
        }
        if let Some(at) = ["setCanaryScale", "setHeaderRoute", "setMirrorRoute"]
            .iter()
            .find_map(|kind| step.get(kind))
            && routing.is_none()
        {
            reader.refuse(
                at,
                "this step works only with trafficRouting",
                "remove it, or add trafficRouting",
            );
        }
        if let Some(at) = step
            .get("pause")
            .get("duration")
            .filter(|at| !at.is_placeholder() && !is_duration(at.text()))
        {
            reader.refuse(
                at,
                format!("`{}` is not a duration", at.text()),
                "use the units s, m and h",
            );
        }
    }
}

/// Go's durations have no unit above the hour.
fn is_duration(text: &str) -> bool {
    text.split(|letter: char| letter.is_ascii_digit() || letter == '.')
        .all(|unit| matches!(unit, "" | "ns" | "us" | "ms" | "s" | "m" | "h"))
}
