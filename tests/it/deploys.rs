//! Changes, hooks, sidecars, Argo Rollouts and the clock.

use crate::support::*;

fn change(before: &[&str], after: &[&str]) -> Report {
    Project::of(after)
        .write("before.yaml", before.concat())
        .check("--from before.yaml")
}

fn job(kind: &str, annotation: &str, memory: &str) -> String {
    let template = format!(
        "template: {{spec: {{restartPolicy: Never, containers: [{{{} name: a, image: a}}]}}}}",
        requests(memory)
    );
    let spec = if kind == "Job" {
        template
    } else {
        format!("schedule: '@daily', jobTemplate: {{spec: {{{template}}}}}")
    };
    with_metadata(
        &object("batch/v1", kind, "migrate", &format!("spec: {{{spec}}}")),
        &format!("annotations: {{{annotation}}}"),
    )
}

#[test]
fn a_commit_that_grows_the_pods_stalls_part_way() {
    let project = Project::of(&[&quota("6500Mi"), &deployment("web", 4, "1Gi")]);
    project
        .commit()
        .edit("app.yaml", "memory: 1Gi", "memory: 2Gi")
        .commit()
        .write("notes.txt", "untracked");
    let index = std::fs::read(project.path().join(".git/index")).unwrap();
    let report = project.check("--from-ref HEAD~1");
    assert_eq!((report.code, report.verdicts()), (1, vec!["stuck"]));
    report.assert_says(
        "quota-exceeded",
        "stall part-way, with 1 old and 2 new pods serving",
    );
    assert_eq!(
        std::fs::read(project.path().join(".git/index")).unwrap(),
        index
    );
    assert_eq!(project.git("status --short"), "?? notes.txt\n");
}

#[test]
fn a_missing_ref_says_what_to_fetch() {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);
    project
        .check("--from-ref HEAD")
        .assert_refuses("not in a git repository");
    project.commit().write("more.txt", "").commit();
    project
        .check("--from-ref origin/release")
        .assert_refuses("git fetch origin release");
    project
        .check("--from-ref=--help")
        .assert_refuses("git does not know");
    project.git(&format!(
        "clone -q --depth 1 file://{} shallow",
        project.path().display()
    ));
    project
        .check("shallow --from-ref HEAD~1")
        .assert_refuses("git fetch --unshallow");
}

#[test]
fn a_change_that_rolls_but_dooms_the_next_is_an_error() {
    let report = change(
        &[&quota("5Gi"), &deployment("web", 1, "1Gi")],
        &[&quota("5Gi"), &deployment("web", 1, "3Gi")],
    );
    assert_eq!((report.code, report.verdicts()), (1, vec!["completes"]));
    report.assert_says("quota-deadlock", "It is the next rollout that will not");
}

#[test]
fn a_running_revision_that_never_fitted_does_not_hold_back_its_cure() {
    let report = change(
        &[&workload(
            "web",
            "",
            "",
            "resources: {requests: {cpu: 64}},",
        )],
        &[&deployment("web", 1, "1Gi")],
    );
    assert_eq!(report.code, 0);
    assert_eq!(
        change(
            &[&quota("3Gi"), &deployment("web", 1, "4Gi")],
            &[&quota("3Gi"), &deployment("web", 1, "1Gi")]
        )
        .code,
        0
    );
}

#[test]
fn a_removed_workload_that_may_not_be_pruned_is_a_risk() {
    let old = [
        &quota("3Gi")[..],
        &deployment("web", 1, "1Gi"),
        &deployment("gone", 2, "1Gi"),
    ];
    change(&old, &[old[0], &old[1].replace("app:1", "app:2")])
        .assert_says("quota-deadlock", "gone is not pruned");
}

#[test]
fn a_hook_needs_room_in_its_phase() {
    let (small, large) = (
        workload("web", "strategy: {type: Recreate},", "", &requests("1Gi")),
        workload("web", "strategy: {type: Recreate},", "", &requests("3Gi")),
    );
    for (hook, before, after, code) in [
        ("helm.sh/hook: 'pre-install,pre-upgrade'", &large, &small, 1),
        ("argocd.argoproj.io/hook: PreSync", &small, &large, 0),
        ("argocd.argoproj.io/hook: PostSync", &large, &small, 0),
        ("helm.sh/hook: post-upgrade", &small, &large, 1),
        ("helm.sh/hook: pre-install", &large, &large, 0),
        ("helm.sh/hook: test", &large, &large, 0),
    ] {
        assert_eq!(
            change(
                &[&quota("4Gi"), before],
                &[&quota("4Gi"), after, &job("Job", hook, "2Gi")]
            )
            .code,
            code,
            "{hook}"
        );
    }
}

#[test]
fn jobs_pass_admission_and_a_cron_job_is_at_worst_a_risk() {
    let report = Project::of(&[
        &quota("2Gi"),
        &deployment("web", 1, "1Gi"),
        &job("CronJob", "", "1Gi"),
    ])
    .check("");
    assert_eq!((report.code, report.verdicts()), (0, vec!["at-risk"]));
    report.assert_says("quota-deadlock", "CronJob migrate is running");
    let bare = job("Job", "", "1Gi").replace(&requests("1Gi"), "");
    assert_eq!(
        Project::of(&[&quota("2Gi"), &bare]).check("").findings(),
        ["error quota-requires-resources"]
    );
}

#[test]
fn only_what_is_not_recreated_is_immutable() {
    for (annotation, code) in [
        ("", 1),
        ("helm.sh/hook: pre-upgrade", 0),
        (
            "argocd.argoproj.io/sync-options: 'Force=true,Replace=true'",
            0,
        ),
    ] {
        assert_eq!(
            change(
                &[&job("Job", annotation, "1Gi")],
                &[&job("Job", annotation, "2Gi")]
            )
            .code,
            code,
            "{annotation}"
        );
    }
    let config = |level| {
        object(
            "v1",
            "ConfigMap",
            "settings",
            &format!("immutable: true\ndata: {{level: {level}}}"),
        )
    };
    assert_eq!(
        change(&[&config("info")], &[&config("debug")]).findings(),
        ["error immutable-field-changed"]
    );
}

#[test]
fn assumed_sidecars_give_warnings_and_declared_ones_errors() {
    let namespace = with_metadata(
        &object("v1", "Namespace", "shop", ""),
        "labels: {istio-injection: enabled}",
    );
    let project = Project::of(&[&namespace, &quota("2Gi"), &deployment("web", 1, "1Gi")]);
    let assumed = project.check("-n shop");
    assert_eq!(
        (assumed.findings(), assumed.verdicts()),
        (vec!["warning quota-deadlock".into()], vec!["at-risk"])
    );
    assert_eq!(assumed.rollout()["quotas"][0]["steady"], "1152Mi");
    project.write(
        "rolllint.yaml",
        "sidecars: [{name: istio-proxy, requests: {memory: 64Mi}}]",
    );
    assert_eq!(
        project.check("-n shop").findings(),
        ["error quota-deadlock"]
    );
    project.edit(
        "app.yaml",
        "labels: {app: web}",
        "labels: {app: web, sidecar.istio.io/inject: 'false'}",
    );
    assert_eq!(project.check("-n shop").verdicts(), ["completes"]);
}

#[test]
fn linkerd_has_no_default_resources_and_annotations_give_it_some() {
    let with = |annotations: &str| {
        let web = deployment("web", 1, "1Gi").replace(
            "metadata: {labels",
            &format!(
                "metadata: {{annotations: {{linkerd.io/inject: enabled, {annotations}}}, labels"
            ),
        );
        Project::of(&[&quota("4Gi"), &web]).check("")
    };
    assert_eq!(with("").findings(), ["warning quota-requires-resources"]);
    assert_eq!(
        with("config.linkerd.io/proxy-memory-request: 20Mi").rollout()["quotas"][0]["steady"],
        "1044Mi"
    );
}

#[test]
fn limit_ranges_that_disagree_are_no_certain_cause() {
    let range = |name, memory| {
        object(
            "v1",
            "LimitRange",
            name,
            &format!(
                "spec: {{limits: [{{type: Container, defaultRequest: {{memory: {memory}}}}}]}}"
            ),
        )
    };
    for sizes in [["1Gi", "2Gi"], ["2Gi", "1Gi"]] {
        let report = Project::of(&[
            &range("a", sizes[0]),
            &range("b", sizes[1]),
            &quota("3Gi"),
            &workload("web", "", "", ""),
        ])
        .check("");
        assert_eq!((report.code, report.verdicts()), (0, vec!["at-risk"]));
    }
}

#[test]
fn argo_rollouts_need_what_their_strategy_does() {
    for (strategy, peak, required) in [
        (
            "blueGreen: {activeService: web, previewReplicaCount: 1}",
            8,
            "8Gi",
        ),
        ("canary: {steps: [{setWeight: 25}, {pause: {}}]}", 5, "4Gi"),
        ("canary: {steps: [{setWeight: 20}]}", 5, "5Gi"),
        (
            "canary: {stableService: a, canaryService: b, trafficRouting: {nginx: {}}, steps: [{setWeight: 50}]}",
            8,
            "8Gi",
        ),
        (
            "canary: {stableService: a, canaryService: b, trafficRouting: {nginx: {}}, dynamicStableScale: true, steps: [{setWeight: \
             25}, {setWeight: 50}, {setWeight: 75}]}",
            5,
            "5Gi",
        ),
    ] {
        let spec = format!(
            "spec: {{replicas: 4, workloadRef: {{kind: Deployment, name: web}}, strategy: \
             {{{strategy}}}}}"
        );
        let report = Project::of(&[
            &quota("7Gi"),
            &object("argoproj.io/v1alpha1", "Rollout", "web", &spec),
            &deployment("web", 0, "1Gi"),
        ])
        .check("");
        let rollout = report.rollout();
        assert_eq!(
            (
                &rollout["peakPods"],
                text(&rollout["quotas"][0]["required"])
            ),
            (&peak.into(), required),
            "{strategy}"
        );
        assert_eq!(
            rollout["verdict"],
            if peak > 7 { "stuck" } else { "completes" },
            "{strategy}"
        );
    }
}

#[test]
fn the_clock_counts_only_what_is_stated() {
    let probe =
        "readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 20, periodSeconds: 5},";
    let seconds = |spec: &str, flags: &str| {
        let report = Project::of(&[&workload("web", spec, "", probe)]).check(flags);
        ["leastSeconds", "worstSeconds"].map(|key| report.rollout()["time"][key].as_u64().unwrap())
    };
    assert_eq!(
        seconds("replicas: 3, minReadySeconds: 10,", ""),
        [3 * 30, 3 * 35]
    );
    assert_eq!(
        seconds("replicas: 3,", "--image-pull 60s --start-up 40s"),
        [3 * 40, 3 * 105]
    );
    assert_eq!(
        seconds("replicas: 3, strategy: {type: Recreate},", ""),
        [20, 25 + 30]
    );
    assert_eq!(
        seconds(
            "replicas: 100000, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},",
            ""
        ),
        [2_000_000, 2_500_000]
    );
}

#[test]
fn each_neighbour_is_refused_just_where_the_api_server_refused_it() {
    #[derive(serde::Deserialize)]
    struct Row {
        name: String,
        #[serde(default)]
        before: Vec<serde_json::Value>,
        after: Vec<serde_json::Value>,
        refused: bool,
    }
    let table = std::fs::read(top().join("fixtures/neighbours.yaml")).unwrap();
    let web = deployment("web", 1, "1Gi");
    let with_web = |objects: &[serde_json::Value]| {
        let texts = objects.iter().map(|object| format!("---\n{object}\n"));
        web.clone() + &String::from_iter(texts)
    };

    for row in serde_yaml::from_slice::<Vec<Row>>(&table).unwrap() {
        let report = change(&[&with_web(&row.before)], &[&with_web(&row.after)]);

        // A quota that the API server takes may still be too small for the pods.
        let is_refused = report
            .findings()
            .iter()
            .any(|finding| finding.starts_with("error") && !finding.starts_with("error quota-"));
        assert_eq!(is_refused, row.refused, "{}", row.name);
    }
}

#[test]
fn an_application_that_deploys_itself_does_not_wait_for_its_own_declaration() {
    let application = |name: &str| {
        let spec = format!(
            "spec: {{source: {{repoURL: 'https://git.example/shop', path: {name}}}, destination: {{name: in-cluster, namespace: shop}}}}"
        );
        with_metadata(
            &object("argoproj.io/v1alpha1", "Application", name, &spec),
            "namespace: argocd",
        )
    };
    let early = "argocd.argoproj.io/hook: PreSync";
    let hook = job("Job", early, "1Gi").replace(
        "restartPolicy:",
        "serviceAccountName: setup, restartPolicy:",
    );
    let account = object("v1", "ServiceAccount", "setup", "");
    let early_account = with_metadata(&account, &format!("annotations: {{{early}}}"));

    // `root` declares `argo`, which declares `root` again. Or `argo` declares itself.
    for (declared_by_argo, account, expected) in [
        ("argo", &early_account, &[][..]),
        ("root", &early_account, &[]),
        ("argo", &account, &["warning needs-later-object"]),
    ] {
        let project = Project::new();
        project.write(
            "argo/all.yaml",
            hook.clone() + account + &application(declared_by_argo),
        );
        if declared_by_argo == "root" {
            project.write("root/argo.yaml", application("argo"));
        }

        assert_eq!(
            project.commit().check("").findings(),
            expected,
            "{declared_by_argo}"
        );
    }
}

#[test]
fn the_kinds_of_argo_cd_are_there_before_it_upgrades_itself() {
    let path = "spec: {source: {repoURL: 'https://git.example/shop', path: PATH}, destination: {name: in-cluster, namespace: argocd}}";
    let application = |name: &str| {
        object(
            "argoproj.io/v1alpha1",
            "Application",
            name,
            &path.replace("PATH", name),
        )
    };

    for (kind, expected) in [
        ("AppProject", &[][..]),
        ("Workflow", &["warning needs-later-object"]),
    ] {
        let names = format!("spec: {{group: argoproj.io, names: {{kind: {kind}}}}}");
        let definition = object(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "all.argoproj.io",
            &names,
        );
        let user = object("argoproj.io/v1alpha1", kind, "shop", "");

        let project = Project::new();
        project
            .write("root.yaml", application("apps"))
            .write("apps/all.yaml", user + &application("argo"))
            .write("argo/definition.yaml", definition);
        assert_eq!(project.commit().check("").findings(), expected, "{kind}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn an_unlisted_file_is_looked_for_on_the_way_to_the_listed_ones() {
    for (file, expected) in [
        ("parts/account.yaml", 1),
        ("parts/web/account.yaml", 1),
        ("other/account.yaml", 0),
    ] {
        let project = Project::new();
        project
            .write(
                "parts/web/app.yaml",
                workload("web", "", "serviceAccountName: web,", ""),
            )
            .write(file, object("v1", "ServiceAccount", "web", ""))
            .write(
                "kustomization.yaml",
                "namespace: shop\nresources: [parts/web/app.yaml]\n",
            );

        assert_eq!(project.check("").findings().len(), expected, "{file}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn an_unlisted_file_is_no_slip_where_another_file_deploys_its_object() {
    let account = object("v1", "ServiceAccount", "web", "");
    let listing = |file: &str| format!("namespace: shop\nresources: [{file}]\n");
    let project = Project::new();
    project
        .write(
            "web/app.yaml",
            deployment("web", 2, "1Gi")
                .replace("containers:", "serviceAccountName: web, containers:"),
        )
        .write("web/account.yaml", &account)
        .write("web/kustomization.yaml", listing("app.yaml"));
    assert_eq!(project.check("").findings(), ["warning missing-reference"]);

    project
        .write("access/accounts.yaml", &account)
        .write("access/kustomization.yaml", listing("accounts.yaml"));
    assert_eq!(project.check("").findings().len(), 0);
}

#[test]
#[ignore = "needs kustomize"]
fn a_file_that_is_named_after_a_missing_secret_shows_which_was_meant() {
    for (file, expected) in [("broker-login-sealed.yaml", 1), ("sealed.yaml", 0)] {
        let user = workload(
            "web",
            "replicas: 2,",
            "",
            "envFrom: [{secretRef: {name: broker-login}}],",
        );
        let project = Project::of(&[&user]);
        project
            .write(
                file,
                object("v1", "Secret", "queue", "stringData: {user: web}"),
            )
            .write(
                "kustomization.yaml",
                format!("resources: [app.yaml, {file}]\n"),
            );
        assert_eq!(project.check("").findings().len(), expected, "{file}");
    }
}
