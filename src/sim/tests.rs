use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::engine::Trace;
use super::enumeration::TinyCluster;
use super::{RolloutResult, Uncertainty, Verdict, simulate};
use crate::testing::{Example, Manifest, affinity, autoscaler, object, quota};

/// A change of a workload's image and size.
#[derive(Debug, Clone)]
struct Change {
    kind: &'static str,
    replicas: u32,
    strategy: &'static str,
    old_cpu: u32,
    new_cpu: u32,
}

impl Change {
    fn example(&self, quota_millicores: u32) -> Example {
        let old = Manifest {
            kind: self.kind,
            spec: self.strategy,
            ..Manifest::deployment("web", self.replicas, self.old_cpu)
        };
        let new = Manifest {
            cpu: self.new_cpu,
            ..old.with_new_image()
        };

        Example::of(&[&new.text(), &quota(&format!("{quota_millicores}m"))]).from(&[&old.text()])
    }
}

const PLENTY: u32 = 1_000_000;

/// Looks at the result of an example's first workload.
fn first_result<T>(example: &Example, look: impl FnOnce(&RolloutResult) -> T) -> T {
    example.with_target(|target| look(simulate(target).first().unwrap().reported().next().unwrap()))
}

fn verdict(example: &Example) -> Verdict {
    first_result(example, |rollout| rollout.verdict())
}

fn finishes(example: &Example) -> bool {
    first_result(example, |rollout| rollout.trace.finished())
}

fn changes(most_replicas: u32) -> impl Strategy<Value = Change> {
    let strategies = prop::sample::select(vec![
        ("Deployment", ""),
        ("Deployment", "strategy: {type: Recreate},"),
        (
            "Deployment",
            "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},",
        ),
        (
            "Deployment",
            "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 2}},",
        ),
        (
            "Deployment",
            "strategy: {rollingUpdate: {maxSurge: 100%, maxUnavailable: 10%}},",
        ),
        ("StatefulSet", ""),
        ("Rollout", "strategy: {blueGreen: {activeService: web}},"),
        (
            "Rollout",
            "strategy: {canary: {steps: [{setWeight: 20}, {setWeight: 60}]}},",
        ),
    ]);
    (strategies, 1..=most_replicas, [1..=6_u32, 1..=6_u32]).prop_map(
        |((kind, strategy), replicas, sizes)| Change {
            kind,
            replicas,
            strategy,
            old_cpu: sizes[0] * 100,
            new_cpu: sizes[1] * 100,
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn a_larger_quota_never_stalls_a_rollout(
        change in changes(12),
        quota in 1..80_u32,
        more in 1..20_u32,
    ) {
        if finishes(&change.example(quota * 100)) {
            prop_assert!(finishes(&change.example((quota + more) * 100)));
        }
    }

    #[test]
    fn more_or_larger_nodes_never_stall_a_rollout(
        change in changes(4),
        cpu in 6..14_u32,
        spare in 0..2_u32,
    ) {
        let verdict_on = |cpu: u32, count: u32| {
            verdict(&change.example(PLENTY).on(&format!("cpu={}m,count={count}", cpu * 100)))
        };
        let count = change.replicas.div_ceil(cpu * 100 / change.old_cpu) + spare;

        if verdict_on(cpu, count) <= Verdict::Slow {
            prop_assert_ne!(verdict_on(cpu + 1, count), Verdict::Stuck);
            prop_assert_ne!(verdict_on(cpu, count + 1), Verdict::Stuck);
        }
    }

    #[test]
    fn the_required_quota_is_the_least_that_finishes(change in changes(60)) {
        let usage = first_result(&change.example(PLENTY), |rollout| rollout.usage.to_vec());
        let required = usage[0].required.unwrap() as u32;

        prop_assert!(finishes(&change.example(required)));
        prop_assert!(!finishes(&change.example(required - 1)));
    }

    #[test]
    fn skipping_repeated_waves_changes_nothing(change in changes(90), spare in 0..3_u32) {
        let change = Change { old_cpu: 100, new_cpu: 100, ..change };
        let quota = (change.replicas + spare) * 100;
        let summary = |rollout: &RolloutResult| {
            let Trace { waits, peak_pods, fewest_serving, .. } = rollout.trace;
            let waits = [waits.waves, waits.terminations, waits.refusals];
            (rollout.trace.finished(), waits, peak_pods, fewest_serving)
        };

        // On nodes, every wave is played.
        let played = first_result(&change.example(quota).on("cpu=1000,pods=1000"), summary);
        prop_assert_eq!(first_result(&change.example(quota), summary), played);
    }
}

#[test]
fn the_search_agrees_with_a_plain_enumeration() {
    const CLUSTERS: usize = 1000;
    let mut needless_warnings = 0;

    for cluster in TinyCluster::samples(CLUSTERS) {
        let endings = cluster.endings();

        match verdict(&cluster.example()) {
            Verdict::Stuck => assert!(!endings.finishes, "a false error for {cluster:?}"),
            Verdict::Completes | Verdict::Slow => {
                assert!(!endings.stalls, "a missed stall for {cluster:?}")
            }
            Verdict::AtRisk => needless_warnings += usize::from(endings.finishes != endings.stalls),
            other => panic!("{other:?} for {cluster:?}"),
        }
    }

    // Where the likely placement leaves out an old pod, the search allows for that pod being
    // Pending, which the enumeration does not. That errs towards a warning, and must stay rare.
    assert!(
        needless_warnings * 50 < CLUSTERS,
        "{needless_warnings} needless warnings"
    );
}

/// Holds the first workload of an example to being at risk, for the reason that the pattern gives.
macro_rules! assert_uncertain {
    ($example:expr, $reason:pat $(if $guard:expr)?) => {
        first_result(&$example, |rollout| {
            assert_eq!(rollout.verdict(), Verdict::AtRisk);
            assert!(matches!(&rollout.uncertainty, Some($reason) $(if $guard)?));
        })
    };
}

fn job(annotations: &str, cpu: u32) -> String {
    format!(
        "---\napiVersion: batch/v1\nkind: Job\nmetadata: {{name: migrate, annotations: \
         {{{annotations}}}}}\nspec: {{template: {{spec: {{restartPolicy: Never, containers: \
         [{{name: job, image: 'job:1', resources: {{requests: {{cpu: {cpu}m}}}}}}]}}}}}}\n"
    )
}

#[test]
fn a_stall_at_only_some_sizes_names_them() {
    let web = Manifest::deployment("web", 1, 1000).text();
    let example = Example::of(&[&web, &autoscaler("web", 1, 3), &quota("3")]);
    assert_uncertain!(example, Uncertainty::Sizes(sizes) if *sizes == [3..=3]);
}

#[test]
fn a_stall_beside_a_scaled_up_neighbour_names_it() {
    let web = Manifest::deployment("web", 1, 1000).text();
    let worker = Manifest::deployment("worker", 1, 1000).text();
    let example = Example::of(&[&web, &worker, &autoscaler("worker", 1, 2), &quota("3")]);
    assert_uncertain!(example, Uncertainty::Neighbours(crowd) if crowd.busy.len() == 1);
}

#[test]
fn a_stall_in_only_some_placements_is_uncertain() {
    // The surge pod has room unless both small pods are on the node that the old pod is not on.
    let web = Manifest::deployment("web", 1, 2000).text();
    let worker = Manifest::deployment("worker", 2, 1000).text();
    assert_uncertain!(
        Example::of(&[&web, &worker]).on("cpu=3,count=2"),
        Uncertainty::Placement
    );
}

#[test]
fn a_stall_in_only_some_orders_is_uncertain() {
    // Whichever surges first keeps part of the room, and the other then lacks it.
    let old = [
        Manifest::deployment("web", 1, 1000),
        Manifest::deployment("api", 1, 1000),
    ];
    let new = old.map(|old| {
        Manifest {
            cpu: 2000,
            ..old.with_new_image()
        }
        .text()
    });
    let old = old.map(Manifest::text);
    let example =
        Example::of(&[&new[0], &new[1], &quota("4")]).from(&[&old[0], &old[1], &quota("4")]);
    assert_uncertain!(example, Uncertainty::Order);
}

#[test]
fn a_stall_with_too_many_placements_to_try_is_uncertain() {
    // Dealt out evenly, the small pods leave no node with room, but packed they would.
    let web = Manifest::deployment("web", 1, 5000).text();
    let worker = Manifest::deployment("worker", 600, 100).text();
    let example = Example::of(&[&web, &worker]).on("cpu=10,count=10");
    assert_uncertain!(example, Uncertainty::SearchLimit);
}

#[test]
fn affinity_to_pods_outside_the_target_is_uncertain() {
    let rule = affinity("podAffinity", "cache");
    let web = Manifest {
        pod: &rule,
        ..Manifest::deployment("web", 1, 1000)
    }
    .text();
    assert_uncertain!(
        Example::of(&[&web]).on("cpu=4,count=2"),
        Uncertainty::UnknownPods
    );
}

#[test]
fn a_stall_that_needs_an_assumed_proxy_is_uncertain() {
    let web = Manifest::deployment("web", 1, 1000).text();
    let meshed = web.replace(
        "labels: {app: web}",
        "labels: {app: web, sidecar.istio.io/inject: 'true'}",
    );
    assert_uncertain!(
        Example::of(&[&meshed, &quota("2")]),
        Uncertainty::Sidecar(_)
    );
}

#[test]
fn a_stall_under_only_one_of_two_defaults_is_uncertain() {
    let web = Manifest::deployment("web", 1, 0)
        .text()
        .replace("cpu: 0m", "");
    let [small, large] = [("small", 1), ("large", 2)].map(|(name, cpu)| {
        let spec =
            format!("spec: {{limits: [{{type: Container, defaultRequest: {{cpu: {cpu}}}}}]}}");
        object("v1", "LimitRange", name, &spec)
    });
    assert_uncertain!(
        Example::of(&[&web, &small, &large, &quota("3")]),
        Uncertainty::LimitRangeOrder
    );
    assert_uncertain!(
        Example::of(&[&web, &large, &small, &quota("3")]),
        Uncertainty::LimitRangeOrder
    );
}

#[test]
fn a_job_that_fits_only_an_empty_namespace_is_uncertain() {
    let web = Manifest::deployment("web", 1, 1000).text();
    assert_uncertain!(
        Example::of(&[&job("", 2000), &web, &quota("2")]),
        Uncertainty::Timing
    );
}

#[test]
fn a_hook_that_needs_the_raised_quota_is_uncertain() {
    let web = Manifest::deployment("web", 1, 1000).text();
    let hook = job("helm.sh/hook: pre-upgrade", 2000);
    let example = Example::of(&[&hook, &web, &quota("3")]).from(&[&web, &quota("2")]);
    assert_uncertain!(example, Uncertainty::QuotaRaisedLater);
}
