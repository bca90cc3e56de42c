use crate::finding::Findings;
use crate::model::Meta;
use crate::readiness::{Need, StartupFailure, config_keys};
use crate::rules::context::NamespaceContext;
use crate::rules::explain::startup;
use crate::spelling::near_miss;
use crate::yaml::Lookup;

/// Each suggestion takes a look at every key, and so many missing keys are no slips of the keyboard.
const MOST_WITH_SUGGESTIONS: usize = 50;

/// The object is in the target, so what it lacks is known.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for (position, (rollout, failure)) in startup::failures(context).into_iter().enumerate() {
        let StartupFailure::MissingKey {
            reference,
            key: at,
            holder,
        } = failure
        else {
            continue;
        };

        let meta = rollout.workload.meta;
        let Meta { kind, name, .. } = holder.meta;
        let key = at.text();
        let finding = findings.error(
            meta,
            format!("{meta} needs the key {key}, which {kind} {name} lacks"),
        );

        let suggestion = if position < MOST_WITH_SUGGESTIONS {
            near_miss(key, config_keys(holder))
        } else {
            None
        };
        match suggestion {
            _ if holder.meta.yaml.get("binaryData").has(key) => finding
                .at(*at, "a variable cannot be read from binaryData")
                .help("move the key to data, or mount it as a file"),
            Some(similar) => finding
                .at(*at, format!("did you mean {similar}?"))
                .help(format!("use the key {similar}, or add {key} to the {kind}")),
            None => finding
                .at(*at, "the container cannot start without it")
                .help(format!(
                    "add the key to the {kind}, or set `optional: true`"
                )),
        };

        let symptom = match reference.need {
            Need::Environment => "CreateContainerConfigError",
            _ => "ContainerCreating, with FailedMount events",
        };
        finding
            .at(holder.meta.at(), "it is not in here")
            .about(format!("{kind} {name} {key}"))
            .note(format!("The new pods stay in {symptom}."))
            .note_if_any(startup::consequence(rollout));
    }
}
