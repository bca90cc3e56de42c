use crate::finding::Findings;
use crate::model::hooks::{Occasion, Turn};
use crate::rules::context::TargetContext;
use crate::rules::waiting::{Hang, WaitGraph, Want};

/// An init container that names a Job is taken to wait for it.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let mut told = Vec::new();

    for occasion in [Occasion::Install, Occasion::Upgrade] {
        let graph = WaitGraph::new(context, occasion, |other| {
            !matches!(other.want, Want::Job | Want::Dependency)
        });
        for &Hang {
            waiter,
            want,
            awaited: job,
            at,
        } in graph.hangs()
        {
            if !matches!(want, Want::Job)
                || !context.target.judges(waiter)
                || told.contains(&(waiter.yaml, job.yaml))
            {
                continue;
            }
            told.push((waiter.yaml, job.yaml));

            findings
                .warning(
                    waiter,
                    format!(
                        "{waiter} waits for the Job {}, which waits for it",
                        job.name
                    ),
                )
                .at(at, "its init container waits for the Job")
                .at(
                    Turn::written(job).unwrap_or(job.at()),
                    "the Job starts only once the pods are Ready",
                )
                .about(job.name)
                .note("Neither can go first, so the deploy hangs until it times out.")
                .help("run the Job as a hook before the rollout, or as an ordinary Job beside it");
        }
    }
}
