//! What `rolllint explain` says of each verdict, and of the other words that reports use.

use super::text;
use crate::sim::Verdict;

/// Each word with its meaning, in the order in which a newcomer meets them.
const WORDS: &[(&str, &str)] = &[
    (
        "rollout",
        "When a workload's pod template changes, its controller replaces the old pods with new \
         ones, a few at a time. `kubectl apply` returns before that has begun, so it succeeds \
         even if the rollout never ends.",
    ),
    (
        "workload",
        "It is an object that runs pods: a Deployment, StatefulSet, DaemonSet, Job, CronJob or \
         Argo Rollout.",
    ),
    (
        "play",
        "To play a rollout is to work out each step that Kubernetes' controllers and scheduler \
         would take, with no cluster. `rolllint simulate` shows the steps.",
    ),
    (
        "surge",
        "A surge pod is a new pod that starts while all the old ones still run, so it needs \
         room of its own. spec.strategy.rollingUpdate.maxSurge says how many there may be, and \
         maxUnavailable how many old pods may go first. Both are 25% by default. maxUnavailable \
         is rounded down, so up to 3 replicas no old pod may go first.",
    ),
    (
        "quota",
        "A ResourceQuota caps what all the pods of a namespace may ask for together. Its caps \
         are in spec.hard. A pod that would exceed one is never created. `kubectl get \
         resourcequota` shows them.",
    ),
    (
        "room",
        "It is what a new pod needs: a share of each quota of its namespace, and a node with \
         enough CPU and memory that no other pod has requested.",
    ),
    (
        "at-rest",
        "A workload is at rest while it is not rolling, with its autoscaler at minReplicas.",
    ),
    (
        "peak",
        "It is the most that a rollout uses of a quota or of the nodes, when it has all its \
         surge pods.",
    ),
    (
        "headroom",
        "It is the share of a quota or a node pool that is still free at the peak. --headroom \
         warns where too little is.",
    ),
    (
        "serving",
        "A pod is serving while it is Ready, since only then a Service sends it traffic.",
    ),
    (
        "target",
        "It is a set of manifests that end up in one cluster together, such as a folder, an \
         overlay, a chart with its values, or a Flux cluster. Each is played by itself. \
         `rolllint targets` shows which were found, and why.",
    ),
    (
        "gap",
        "It is something that makes, sizes or refuses pods and that rolllint could not play, \
         such as a chart that was not fetched. The summary says how to close each. \
         --fail-on-gaps makes them fail the run.",
    ),
    (
        "running-revision",
        "It is the version of your manifests that the cluster has now. Given with --from-ref or \
         --from, it lets rolllint play the change itself, from the old pods to the new. Without \
         it, rolllint plays the next rollout.",
    ),
    (
        "next-rollout",
        "It is the rollout that any later change to the pod template would start, such as a new \
         image tag. A change can go through and still leave no room for the next one.",
    ),
    (
        "snapshot",
        "It is a file with a cluster's quotas, nodes and workloads, and no secrets. `rolllint \
         snapshot` writes it, and you commit it so that each check has those facts.",
    ),
    (
        "budget",
        "A PodDisruptionBudget says how many pods of a workload may be evicted at once. It \
         holds back a drain, and has no effect on a rollout.",
    ),
    (
        "drain",
        "To drain a node is to evict its pods, so that it can be replaced. `rolllint drain` \
         plays that for each node in turn.",
    ),
    (
        "placement",
        "It is one of the ways in which the scheduler could spread the pods over the nodes. An \
         error holds for all of them.",
    ),
    (
        "remedy",
        "It is a change that cures a finding. One for a lack of room has been made in memory \
         and checked again before it is offered.",
    ),
    (
        "baseline",
        "It is a file of the findings that you have accepted for now, so that only new ones \
         fail. --update-baseline writes it.",
    ),
];

/// `topic` is one word or verdict, or `words` or `verdicts` for all of them.
pub fn explain(topic: &str, width: usize) -> Option<String> {
    let topic = topic.to_lowercase().replace(' ', "-");
    let verdicts = Verdict::ALL.map(|verdict| ("verdicts", verdict.name(), meaning(verdict)));
    let words = WORDS
        .iter()
        .map(|&(word, meaning)| ("words", word, meaning));

    let pages: Vec<_> = words
        .chain(verdicts)
        .filter(|(all, name, _)| {
            topic == *all || topic == *name || topic.strip_suffix('s') == Some(name)
        })
        .map(|(_, name, meaning)| {
            format!("# {name}\n\n{}", text::paragraph("", meaning, "", width))
        })
        .collect();

    if pages.is_empty() {
        None
    } else {
        Some(pages.join("\n"))
    }
}

fn meaning(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Completes => {
            "The rollout finishes, and every new pod has its room when the controller asks for \
             it. That covers only the quotas and nodes that were described, which the summary \
             lists."
        }
        Verdict::Slow => {
            "The rollout finishes, but some new pods have to wait for room or for a new node. \
             This is a warning."
        }
        Verdict::AtRisk => {
            "The rollout may not finish. That depends on something which the input leaves open, \
             such as where the pods land or how far an autoscaler has scaled. The finding names \
             it, and is never an error."
        }
        Verdict::Stuck => {
            "The apply succeeds and the rollout can never finish, whatever the scheduler and the \
             autoscalers do. This is an error. `rolllint simulate` shows the step at which it \
             stops."
        }
        Verdict::Rejected => {
            "The API server refuses the workload itself, so the apply fails and nothing rolls. \
             This is an error."
        }
        Verdict::Unknown => {
            "A value that the verdict needs is a placeholder, such as ${REPLICAS}. Fill it in, \
             and pipe the result to `rolllint check -`."
        }
    }
}
