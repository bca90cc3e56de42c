//! The words for what was skipped, for input that could not be checked, and for how it was read.

use super::gap_causes;
use crate::paths;
use crate::phrase::count;
use crate::phrase::{list, short_list};
use crate::problem::{Problem, Remark, SkipReason};

pub(super) fn skip_reason(reason: &SkipReason) -> String {
    let words = match reason {
        SkipReason::Unplayed(cause) => return gap_causes::words(cause),
        SkipReason::OtherTool(kind) => kind,
        SkipReason::Patch => "a patch, and not a whole object",
        SkipReason::Pipeline => "a CI file, read only for its deploy commands",
        SkipReason::TestFile => "a test's own file",
        SkipReason::Archived => "in an archive",
        SkipReason::Scaffold => "a starter or a scaffold",
        SkipReason::Vendored => "in a vendored module",
        SkipReason::Unlisted => "beside a kustomization that does not list it",
        SkipReason::UnusedComponent => "a component that no kustomization here includes",
        SkipReason::LibraryChart => "a library chart",
        SkipReason::LargeData => "a large file that does not start as a manifest does",
        SkipReason::FilledInElsewhere => "a template of objects that another file has",
        SkipReason::Snapshot => "a snapshot, which gives facts and is not linted",
        SkipReason::EmptyPlan => "a plan with no Kubernetes objects",
    };
    words.into()
}

pub(super) fn message(problem: &Problem) -> String {
    let message = &problem.message;

    match problem.skipped.as_slice() {
        [] => message.clone(),
        [only] => format!(
            "{message}: {} was skipped ({})",
            paths::text(&only.file),
            skip_reason(&only.reason)
        ),
        several => format!(
            "{message}: {} files were skipped, and --verbose lists them",
            several.len()
        ),
    }
}

pub(super) fn remark(remark: &Remark) -> String {
    match remark {
        Remark::NeedsNoRestrictor { overlay, far_file } => format!(
            "Plain `kustomize build` would refuse {}, since {} is outside the folder that lists \
             it. It needs --load-restrictor LoadRestrictionsNone.",
            paths::text(overlay),
            paths::text(far_file)
        ),
        Remark::StoodForRange { remote, version } => {
            format!("Version {version} stood for {remote}; `rolllint fetch` looks for a newer one.")
        }
        Remark::NotDeployed(problem) => format!(
            "Nothing is seen to deploy {}, which is broken: {}",
            paths::text(&problem.file),
            Vec::from_iter(problem.message.split_whitespace()).join(" ")
        ),
        Remark::ExcludedTarget(name) => format!("The settings leave out the target {name}."),
        Remark::OperatorPods(resource) => {
            format!("The pods of the {resource} were taken to be what its operator usually makes.")
        }
        Remark::SeveralSnapshots { target, files } => {
            let names = Vec::from_iter(files.iter().map(|file| paths::text(file)));
            format!(
                "No snapshot was used for {target}, since {} could each apply. To choose, give \
                 --cluster {first}, or write in rolllint.yaml: cluster: {first}",
                list(&names),
                first = names[0]
            )
        }
        Remark::NotVisible { file, denied } => format!(
            "When {} was taken, {} were not visible.",
            paths::text(file),
            short_list(&Vec::from_iter(denied.iter().map(String::as_str)))
        ),
        Remark::SnapshotAge { file, days: 0 } => {
            format!("The snapshot {} is less than a day old.", paths::text(file))
        }
        Remark::SnapshotAge { file, days } => {
            format!(
                "The snapshot {} is {} old.",
                paths::text(file),
                count(days, "day")
            )
        }
    }
}
