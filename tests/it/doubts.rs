//! Crosses each source of doubt with each command, and with each part that an object can have in
//! a failure.

use crate::support::*;

const CHART: &str = "{apiVersion: v2, name: part, version: 1.2.0}";
const NODES: &str = "--node cpu=4,memory=16Gi,count=3";

#[derive(Debug, Clone, Copy)]
enum Source {
    UnseenValues,
    RemoteValuesFile,
    LocalChartForRange,
    UnknownTag,
    UnbuiltOverlay,
}

impl Source {
    const ALL: [Self; 5] = [
        Self::UnseenValues,
        Self::RemoteValuesFile,
        Self::LocalChartForRange,
        Self::UnknownTag,
        Self::UnbuiltOverlay,
    ];

    /// What a finding says of it.
    fn words(self) -> &'static str {
        match self {
            Self::UnseenValues => "takes values from the Secret absent",
            Self::RemoteValuesFile => "takes values from https://values.example",
            Self::LocalChartForRange => "stood for the chart part 1.x",
            Self::UnknownTag => "The working tree stood for v9.0.0",
            Self::UnbuiltOverlay => "could not be built",
        }
    }

    /// A project in which `objects` come by this way, and `others` are plain. If it is not
    /// `in_doubt`, nothing on that way is unseen.
    fn project(self, in_doubt: bool, objects: &str, others: &str) -> Project {
        let if_in_doubt = |text, otherwise| if in_doubt { text } else { otherwise };
        let release =
            |spec: String| object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "part", &spec);
        let application = |source: &str| {
            let spec = format!(
                "spec: {{destination: {{name: in-cluster}}, source: {{repoURL: \
                 'https://git.example/a/b', path: chart, {source}}}}}"
            );
            object("argoproj.io/v1alpha1", "Application", "part", &spec)
        };

        let declaration = match self {
            Self::UnseenValues => release(format!(
                "spec: {{chart: {{spec: {{chart: chart, sourceRef: {{kind: GitRepository, name: \
                 flux-system}}}}}}, valuesFrom: [{}]}}",
                if_in_doubt("{kind: Secret, name: absent}", "")
            )),
            Self::LocalChartForRange => release(format!(
                "spec: {{chart: {{spec: {{chart: part, version: {}, sourceRef: {{kind: \
                 HelmRepository, name: far}}}}}}}}",
                if_in_doubt("1.x", "1.2.0")
            )),
            Self::RemoteValuesFile => application(if_in_doubt(
                "helm: {valueFiles: ['https://values.example/a']}",
                "",
            )),
            Self::UnknownTag => application(if_in_doubt("targetRevision: v9.0.0", "")),
            Self::UnbuiltOverlay => String::new(),
        };

        let project = Project::new();
        project
            .write(
                "rolllint.yaml",
                "{namespace: shop, targets: [{name: all, path: .}]}",
            )
            .write("cluster/all.yaml", declaration + others);
        if let Self::UnbuiltOverlay = self {
            let remote = if_in_doubt(", 'https://git.example/a/b//c'", "");
            let overlay = format!("{{commonAnnotations: {{a: b}}, resources: [all.yaml{remote}]}}");
            project
                .write("overlay/all.yaml", objects)
                .write("overlay/kustomization.yaml", overlay);
        } else {
            project
                .write("chart/Chart.yaml", CHART)
                .write("chart/templates/all.yaml", objects);
        }
        project
    }
}

/// Runs a command on the certain project and on the doubtful one, for each source.
fn for_each_source(command: &str, objects: &str, others: &str, hold: impl Fn(Source, [Report; 2])) {
    for source in Source::ALL {
        let reports = [false, true].map(|in_doubt| {
            let project = source.project(in_doubt, objects, others);
            project.run(&format!("{command} --format json")).report()
        });
        hold(source, reports);
    }
}

fn verdict_of_web(report: &Report) -> &str {
    let mut rollouts = report.all("rollouts").iter();
    text(&rollouts.find(|rollout| rollout["name"] == "web").unwrap()["verdict"])
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_stall_is_at_risk_if_its_workload_quota_or_needed_neighbour_is_in_doubt() {
    let [web, api] = ["web", "api"].map(|name| deployment(name, 1, "1Gi"));
    let api = api.replace("replicas: 1,", "strategy: {type: Recreate},");
    let room = quota("2Gi");

    for (objects, others) in [
        (&web, [&api, &room]),
        (&room, [&api, &web]),
        (&api, [&web, &room]),
    ] {
        let others = others.map(String::as_str).concat();

        for_each_source("check", objects, &others, |source, [certain, doubtful]| {
            assert_eq!(
                (certain.code, verdict_of_web(&certain)),
                (1, "stuck"),
                "{source:?}"
            );
            assert_eq!(
                (doubtful.code, verdict_of_web(&doubtful)),
                (0, "at-risk"),
                "{source:?}"
            );
            doubtful.assert_says("quota-deadlock", source.words());
            doubtful.assert_says("quota-deadlock", "To be certain");
        });
        for_each_source("simulate", objects, &others, |source, reports| {
            assert_eq!(
                reports.each_ref().map(verdict_of_web),
                ["stuck", "at-risk"],
                "{source:?}"
            );
        });
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_stall_stays_certain_beside_a_neighbour_in_doubt_that_it_does_not_need() {
    let others = deployment("web", 1, "2Gi") + &quota("3Gi");

    for_each_source(
        "check",
        &deployment("api", 1, "1Mi"),
        &others,
        |source, [_, doubtful]| {
            assert_eq!(
                (doubtful.code, verdict_of_web(&doubtful)),
                (1, "stuck"),
                "{source:?}"
            );
        },
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_rejection_is_at_risk_if_its_workload_is_in_doubt() {
    let invalid = workload("web", "replicas: -1,", "", "");

    for_each_source(
        "check",
        &invalid,
        &quota("1Gi"),
        |source, [certain, doubtful]| {
            assert_eq!(
                (certain.code, verdict_of_web(&certain)),
                (1, "rejected"),
                "{source:?}"
            );
            assert_eq!(
                (doubtful.code, verdict_of_web(&doubtful)),
                (0, "at-risk"),
                "{source:?}"
            );
        },
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_hang_is_at_risk_if_its_workload_or_its_budget_is_in_doubt() {
    let web = deployment("web", 1, "1Gi");
    let budget = budget("web", "minAvailable: 1");

    for (objects, others) in [(&web, &budget), (&budget, &web)] {
        for_each_source(
            &format!("drain {NODES}"),
            objects,
            others,
            |source, reports| {
                let endings = reports
                    .each_ref()
                    .map(|report| (report.code, text(&report.all("upgrades")[0]["verdict"])));
                assert_eq!(endings, [(1, "stuck"), (0, "at-risk")], "{source:?}");
                reports[1].assert_says("drain-hangs", source.words());
            },
        );
        for_each_source("check", objects, others, |source, reports| {
            let drains = reports
                .each_ref()
                .map(|report| (report.code, text(&report.rollout()["drain"])));
            assert_eq!(drains, [(1, "blocked"), (0, "at-risk")], "{source:?}");
        });
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_size_that_rests_on_a_doubt_comes_with_a_gap() {
    for_each_source(
        "size",
        &deployment("web", 1, "1Gi"),
        &quota("9Gi"),
        |source, reports| {
            assert_eq!(
                reports.each_ref().map(|report| report.all("gaps").len()),
                [0, 1],
                "{source:?}"
            );
        },
    );
}
