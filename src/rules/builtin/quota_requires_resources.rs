use crate::admission::Refusal;
use crate::finding::Findings;
use crate::phrase::list;
use crate::rules::context::NamespaceContext;
use crate::rules::explain::stall;
use crate::rules::explain::stall::Claim;
use crate::yaml::Lookup;

const CLAIM: Claim = Claim {
    certain: "lacks resources that the quota demands",
    uncertain: "may lack resources that the quota demands",
};

/// A quota on cpu or memory cannot charge a container that does not say how much it takes.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for &rollout in &context.rollouts {
        let (Some(pod), Some(Refusal::Unspecified { quota, missing })) =
            (&rollout.pod, rollout.refusal())
        else {
            continue;
        };

        let meta = rollout.meta();
        let finding = stall::open(findings, rollout, CLAIM);
        for container in &pod.containers {
            let name = container.name;
            let lacked = list(
                missing
                    .iter()
                    .filter(|value| value.container == name)
                    .map(|value| value.hard.resource),
            );
            if lacked.is_empty() {
                continue;
            }

            if container.is_injected {
                finding.at(
                    meta.at(),
                    format!("the injected container {name} has no {lacked}"),
                );
            } else {
                finding.at(
                    container.at.get("name").unwrap_or(meta.at()),
                    format!("container {name} has no {lacked}"),
                );
            }
        }
        if let Some(deployer) = rollout.workload.deployer.as_deref()
            && missing
                .iter()
                .all(|value| value.container == deployer.containers[0].name)
        {
            finding.at(
                deployer.template,
                "its deployer pod takes its resources from here, and has none",
            );
        }
        for value in missing {
            finding.at(
                value.hard.at,
                format!("so {} needs it from every container", quota.meta.name),
            );
        }

        finding.help(
            "set these under each container's resources, init containers too, or add a LimitRange \
             with defaults",
        );
        stall::close(finding, rollout);
    }
}
