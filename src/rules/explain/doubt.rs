//! What a doubt is, and how to lift it.

use crate::doubt::{Doubt, UnseenInput};
use crate::paths;
use crate::phrase::{list, short_list};

/// The setting that is shown names at most this many paths.
const MOST_SHOWN: usize = 4;

/// The note on a finding that would be an error without the doubt.
pub fn note(doubt: &Doubt) -> String {
    format!("{}. {}.", cause(doubt), cure(doubt))
}

pub fn cause(doubt: &Doubt) -> String {
    match doubt {
        Doubt::UnseenInput(applier, input) => {
            let need = match input {
                UnseenInput::Object(object) => format!("takes values from the {object}"),
                UnseenInput::File(name) => format!("takes values from {name}"),
                UnseenInput::EncryptedFile(name) => {
                    format!("takes values from the encrypted {name}")
                }
            };
            format!("{applier} {need}, which cannot be read here")
        }
        Doubt::UnreadField(owner, name) => {
            format!("This may depend on `{name}` in {owner}, which rolllint does not read")
        }
        Doubt::UnreadAnnotation => {
            "It has an annotation for its deploying tool that rolllint does not read".into()
        }
        Doubt::PartialObject => {
            "Server-side apply may merge it into an object that is on the cluster".into()
        }
        Doubt::UnknownValue(name) => {
            format!(
                "This depends on {}, which is not known before a plan",
                source_of(name)
            )
        }
        Doubt::UnreadFile(file) => format!("It was evaluated without {}", paths::text(file)),
        Doubt::LikelyCluster(address) => {
            format!("Nothing proves that these pods can use only the nodes of {address}")
        }
        Doubt::Plugin(name) => {
            format!("It was built without the plug-in {name}, which rolllint never runs")
        }
        Doubt::UnknownArgument(text) => {
            format!("The command that deploys this is also given {text}, which cannot be read here")
        }
        Doubt::StandInValues(stand_ins) => format!(
            "Its chart needs more values than it has, so it was rendered with {}",
            short_list(&Vec::from_iter(stand_ins.iter().map(String::as_str)))
        ),
        Doubt::UnfetchedDependencies(charts) => {
            format!("Its chart was rendered without {}", list(charts))
        }
        Doubt::IgnoredFile(file) => {
            format!(
                "It was built without {}, which is not committed",
                paths::text(file)
            )
        }
        Doubt::MayBeLayered(other) => format!(
            "Its values may be deployed together with those of {}",
            paths::text(other)
        ),
        Doubt::UnnamedValues(file) => format!(
            "Nothing shows that the chart is deployed with {}",
            paths::text(file)
        ),
        Doubt::NotDeployed => "The repository is not seen to deploy this".into(),
        Doubt::UnbuiltOverlay(overlay) => format!(
            "This was checked without {}, which could not be built and may change it",
            paths::text(overlay)
        ),
        Doubt::LocalChart {
            path,
            version,
            stands_for,
        } => format!(
            "The local {}, of version {version}, stood for {stands_for}, which may be another chart or a later version",
            paths::text(path)
        ),
        Doubt::UnknownRevision(reference) => {
            format!("The working tree stood for {reference}, which git does not have here")
        }
        Doubt::Operator(resource) => {
            format!("This rests on what an operator is expected to make of the {resource}")
        }
        Doubt::UnevaluatedMutation => {
            "A policy that was not evaluated may change these pods".into()
        }
        Doubt::GuessedSum(names) => {
            format!(
                "This assumes that {} targets are deployed to one cluster",
                names.len()
            )
        }
    }
}

fn cure(doubt: &Doubt) -> String {
    let cure = match doubt {
        Doubt::UnseenInput(..) | Doubt::UnknownArgument(_) => {
            "To be certain, render it with all its values, and pipe that to `rolllint check -`"
        }
        Doubt::StandInValues(_) | Doubt::MayBeLayered(_) | Doubt::UnnamedValues(_) => {
            "To be certain, give its values with -f FILE, or under `targets` in rolllint.yaml"
        }
        Doubt::UnreadField(..) | Doubt::UnreadAnnotation | Doubt::Plugin(_) => {
            "To be certain, render it with its own tool, and pipe that to `rolllint check -`"
        }
        Doubt::UnknownValue(_) | Doubt::UnreadFile(_) => {
            "To be certain, pipe `terraform show -json PLAN` to `rolllint check -`"
        }
        Doubt::LikelyCluster(_) => {
            "To be certain, give that Terraform folder, or a snapshot, with --cluster"
        }
        Doubt::PartialObject => "To be certain, try `kubectl apply --server-side --dry-run=server`",
        Doubt::UnfetchedDependencies(_) => "To be certain, run `rolllint fetch`",
        Doubt::IgnoredFile(_) => "To be certain, write that file first",
        Doubt::NotDeployed => {
            "If it is deployed, name its path on the command line or in rolllint.yaml"
        }
        Doubt::UnbuiltOverlay(_) => {
            "To be certain, run `rolllint fetch` if it needs the network, or else mend it"
        }
        Doubt::LocalChart { .. } => "To be certain, run `rolllint fetch`, or name an exact version",
        Doubt::UnknownRevision(_) => "To be certain, run `git fetch --tags` or `rolllint fetch`",
        Doubt::Operator(_) => "To be certain, give a dump of its pods with --cluster",
        Doubt::UnevaluatedMutation => {
            "To be certain, try a pod with `kubectl create --dry-run=server`"
        }
        Doubt::GuessedSum(names) => {
            let mut shown = names[..names.len().min(MOST_SHOWN)].join(", ");
            if names.len() > MOST_SHOWN {
                shown += ", ...";
            }
            return format!(
                "To state that, write in rolllint.yaml: targets: [{{name: main, path: [{shown}]}}]. \
                 If they do not, give each a target of its own there"
            );
        }
    };
    cure.into()
}

/// An unknown value's name ends in a mark if it is computed from the one that is named.
pub fn source_of(unknown: &str) -> &str {
    unknown.split('~').next().unwrap_or_default()
}
