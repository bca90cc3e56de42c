use crate::finding::Findings;
use crate::model::hooks::{self, Occasion, Turn};
use crate::model::{ContainerRole, PodSpec, Workload, WorkloadKind};
use crate::rules::context::NamespaceContext;
use crate::yaml::{Lookup, YamlNode};

/// An init container that names a Job is taken to wait for it.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    let jobs = context
        .namespace
        .workloads
        .iter()
        .filter(|job| job.kind == WorkloadKind::Job && Turn::written(job.meta).is_some());

    let waiting: Vec<_> = context
        .pods()
        .filter(|(workload, pod)| {
            workload.rolls() && init_words(pod).any(|word| word.text().contains("job"))
        })
        .collect();

    for job in jobs {
        for &(workload, pod) in waiting
            .iter()
            .filter(|(workload, _)| waits_for(context, job, workload))
        {
            let Some(mention) = mention_of(job.meta.name, pod) else {
                continue;
            };

            findings
                .warning(
                    workload.meta,
                    format!(
                        "{} waits for the Job {}, which waits for it",
                        workload.meta, job.meta.name
                    ),
                )
                .at(mention, "its init container waits for the Job")
                .also(
                    Turn::written(job.meta),
                    "the Job starts only once the pods are Ready",
                )
                .about(job.meta.name)
                .note("Neither can go first, so the deploy hangs until it times out.")
                .help("run the Job as a hook before the rollout, or as an ordinary Job beside it");
        }
    }
}

/// Helm runs its later hooks at once, unless it is told to wait.
fn waits_for(context: &NamespaceContext, job: &Workload, workload: &Workload) -> bool {
    let [hook, own] = [job.meta, workload.meta];
    let is_later = [Occasion::Install, Occasion::Upgrade]
        .into_iter()
        .any(|occasion| Turn::of(own, occasion) < Turn::of(hook, occasion));

    let deploy_waits = hooks::is_synced(hook)
        || own.applier.is_some_and(|applier| applier.waits)
        || context
            .watches
            .iter()
            .any(|watch| watch.wait.is_for_all && watch.covers(workload.meta));
    is_later && deploy_waits && hooks::is_same_deploy(hook, own)
}

fn init_words<'a>(pod: &PodSpec<'a>) -> impl Iterator<Item = YamlNode<'a>> {
    let init_containers = pod
        .containers
        .iter()
        .filter(|container| container.role == ContainerRole::Init);
    init_containers.flat_map(|container| {
        container
            .at
            .get("command")
            .items()
            .chain(container.at.get("args").items())
    })
}

fn mention_of<'a>(name: &str, pod: &PodSpec<'a>) -> Option<YamlNode<'a>> {
    let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '-';
    init_words(pod).find(|word| word.text().split(is_separator).any(|part| part == name))
}
