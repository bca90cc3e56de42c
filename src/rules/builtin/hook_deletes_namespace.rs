use crate::finding::Findings;
use crate::model::hooks::{Hook, Occasion};
use crate::rules::context::TargetContext;
use crate::yaml::Lookup;

/// Helm and Argo CD delete a hook's earlier object before they make it again, unless told otherwise.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let namespaces = context.target.desired.cluster_scoped.of_kind("Namespace");

    for meta in namespaces
        .map(|object| &object.meta)
        .filter(|meta| context.target.judges(meta) && !meta.is_live)
    {
        let Some(hook) = Hook::of(meta).filter(|hook| hook.phase(Occasion::Upgrade).is_some())
        else {
            continue;
        };
        let annotations = meta.annotations();
        let policy = annotations
            .get("argocd.argoproj.io/hook-delete-policy")
            .or(annotations.get("helm.sh/hook-delete-policy"));
        if policy.is_some_and(|policy| matches!(policy.text(), "hook-failed" | "HookFailed")) {
            continue;
        }

        findings
            .warning(meta, format!("{meta} is a hook, so each upgrade deletes it"))
            .at(hook.at, "a hook is deleted before it is made again")
            .note("Everything in the namespace goes with it, and the upgrade may then fail while it is still terminating.")
            .help("make it an ordinary object, or have the tool create it, as `helm --create-namespace` does");
    }
}
