//! Kustomize and Helm. Those that need the real tools run with `cargo test -- --ignored`.

use serde_json::json;

use crate::support::*;

#[test]
fn a_missing_tool_is_exit_2_and_the_rest_is_still_checked() {
    for (fixture, tool) in [
        ("projects/kustomize", "neither kustomize nor kubectl"),
        ("projects/helm", "helm is not on PATH"),
    ] {
        let project = Project::copy(fixture);
        project.write(
            "plain/app.yaml",
            [quota("1Gi"), deployment("web", 1, "1Gi")].concat(),
        );
        let report =
            Run::of(command(project.path(), "check --format json").env("PATH", "")).report();
        report.assert_refuses(tool);
        assert_eq!(report.findings(), ["error quota-deadlock"]);
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_deadlock_in_one_overlay_is_reported_at_its_patch() {
    let report = Project::copy("projects/kustomize").check("");
    let places: Vec<_> = report
        .all("findings")
        .iter()
        .map(|one| json!([one["file"], one["line"], one["targets"]]))
        .collect();
    assert_eq!(
        places,
        [
            json!(["overlays/prod/size.yaml", 12, ["overlays/prod"]]),
            json!([
                "overlays/staging/kustomization.yaml",
                8,
                ["overlays/staging"]
            ])
        ]
    );
    assert_eq!(
        (report.code, report.verdicts()),
        (1, vec!["completes", "stuck", "stuck"])
    );
    assert_has(
        text(&report.all("skipped")[0]["reason"]),
        "needs the network",
    );
}

#[test]
#[ignore = "needs kustomize"]
fn a_finding_in_a_base_is_shown_once_and_can_be_suppressed_there() {
    let project = Project::copy("projects/kustomize");
    project.edit("base/web.yaml", "web:1.0", "'web:'");
    let report = project.check("--select invalid-image");
    assert_eq!(
        (report.findings().len(), report.place("invalid-image")),
        (1, "base/web.yaml:17".into())
    );
    assert_eq!(
        report.finding("invalid-image")["targets"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    project.edit(
        "base/web.yaml",
        "'web:'",
        "'web:' # rolllint: ignore[invalid-image] filled in later",
    );
    assert_eq!(
        project
            .check("--select invalid-image,unused-suppression")
            .findings(),
        [""; 0]
    );
}

#[test]
#[ignore = "needs kustomize"]
fn a_label_that_a_kustomization_adds_is_reported_there() {
    for labels in [
        "commonLabels: {app.kubernetes.io/version: v1.2.3}",
        "labels: [{pairs: {app.kubernetes.io/version: v1.2.3}, includeSelectors: true}]",
    ] {
        let project = Project::of(&[&deployment("web", 1, "1Gi")]);
        project.write(
            "kustomization.yaml",
            format!("resources: [app.yaml]\n{labels}\n"),
        );

        let place = project.check("").place("version-in-selector");
        assert_eq!(place, "kustomization.yaml:2", "{labels}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_reference_that_kustomize_renames_is_reported_where_it_is_written() {
    let volume = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],";
    let claim = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";

    for renaming in ["namePrefix: prod-", "nameSuffix: -prod"] {
        let project = Project::of(&[
            &workload("web", "", volume, ""),
            &object("v1", "PersistentVolumeClaim", "data", claim),
        ]);
        project.write(
            "kustomization.yaml",
            format!("resources: [app.yaml]\n{renaming}\n"),
        );

        let place = project.check("").place("volume-held-by-old-pod");
        assert_eq!(place, "app.yaml:7", "{renaming}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_value_that_cannot_be_traced_gets_no_line() {
    let project = Project::copy("projects/kustomize");
    project.edit(
        "overlays/staging/kustomization.yaml",
        "name: web}",
        "labelSelector: '!tier'}",
    );
    assert_eq!(
        project.check("overlays/staging").place("quota-deadlock"),
        "overlays/staging/kustomization.yaml:null"
    );
    assert_has(&project.run("check overlays/staging").out, "memory: 5Gi");
}

#[test]
#[ignore = "needs kustomize"]
fn a_fix_stays_out_of_a_base_whose_other_users_are_not_checked() {
    let project = Project::copy("projects/kustomize");
    let base = project.read("base/quota.yaml");

    // The overlay's own line could only take a guessed limit, which is never written.
    assert_eq!(
        project.run("check overlays/prod --fix --unsafe-fixes").code,
        1
    );
    assert_eq!(project.read("base/quota.yaml"), base);
    assert_has(&project.read("overlays/prod/size.yaml"), "memory: 4Gi");

    // With all of them in view, the base would also change one that needs no cure.
    assert_has(
        &project.run("check --fix --unsafe-fixes").out,
        "shared with overlays/dev",
    );
    assert_eq!(project.read("base/quota.yaml"), base);
}

#[test]
#[ignore = "needs helm"]
fn a_deadlock_that_a_values_file_causes_points_into_it() {
    let project = Project::copy("projects/helm");
    assert_eq!(project.check("").place("quota-deadlock"), "web/prod.yaml:4");
    assert_eq!(project.check("web").verdicts(), ["completes", "at-risk"]);
    assert_eq!(
        project.check("-f web/prod.yaml").place("quota-deadlock"),
        "web/prod.yaml:4"
    );
    assert_eq!(
        project
            .check("--set resources.limits.memory=4Gi")
            .place("quota-deadlock"),
        "web/templates/deployment.yaml:null"
    );
    assert_eq!(
        project.check("-n shop --set 'tag=$(touch ran)'").rollout()["namespace"],
        "shop"
    );
    assert!(!project.path().join("ran").exists());
}

#[test]
#[ignore = "needs helm"]
fn init_makes_a_target_of_each_values_file_and_a_commit_to_one_finds_it() {
    let project = Project::copy("projects/helm");
    project.run("init");
    assert_eq!(
        project.check("").finding("quota-deadlock")["targets"],
        json!(["web (prod)"])
    );
    assert_eq!(project.check("--changed web/prod.yaml").code, 1);
}

#[test]
#[ignore = "needs helm"]
fn init_takes_the_release_and_its_namespace_from_the_pipeline() {
    let project = Project::copy("projects/helm");
    let command = "helm upgrade front web -n shop -f web/prod.yaml --set a=1 --wait";
    project.write(
        ".github/workflows/deploy.yml",
        format!("jobs: {{deploy: {{steps: [{{run: {command}}}]}}}}"),
    );
    let before = project.check("");
    project.run("init");

    let settings: serde_json::Value = serde_yaml::from_str(&project.read("rolllint.yaml")).unwrap();
    assert_eq!(
        settings["targets"][0],
        json!({"name": "web", "path": "web", "release": "front", "namespace": "shop", "values": ["web/prod.yaml"], "set": ["a=1"]})
    );
    assert_eq!(project.check("").findings(), before.findings());
}

#[test]
#[ignore = "needs helm"]
fn init_ends_with_the_gaps_and_the_command_that_closes_them() {
    let said = Project::copy("projects/helm-dependency").run("init").out;
    assert_has(&said, "Not played: ");
    assert_has(&said, "Next, run: rolllint fetch .");
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_cannot_render_says_what_supplies_the_lack() {
    let gaps = Project::copy("projects/helm-dependency").run("check").out;
    assert_has(&gaps, "run `rolllint fetch`");
    assert_has(&gaps, "the chart cache 1.0.0");

    Project::copy("projects/helm")
        .check("--set quota=null")
        .assert_refuses("--set KEY=VALUE");
}

#[test]
#[ignore = "needs helm"]
fn helm_3_waits_for_nothing_when_every_pod_may_be_unavailable() {
    let project = Project::copy("projects/helm");
    project.write(
        ".gitlab-ci.yml",
        "deploy:\n  script: helm upgrade --install web ./web --wait\n",
    );
    assert_eq!(project.check("").findings(), [""; 0]);
    assert_eq!(
        project
            .check("--set strategy.rollingUpdate.maxUnavailable=1")
            .place("wait-passes-too-early"),
        ".gitlab-ci.yml:2"
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_commit_that_grows_the_pods_is_found_in_an_overlay_and_a_chart() {
    for (fixture, path, sized) in [
        ("kustomize", "overlays/dev", "base/web.yaml"),
        ("helm", "web", "web/values.yaml"),
    ] {
        let project = Project::copy(&format!("projects/{fixture}"));
        _ = std::fs::remove_file(project.path().join("web/prod.yaml"));
        project
            .edit(sized, "replicas: 1", "replicas: 4")
            .commit()
            .edit(sized, "memory: 1Gi", "memory: 2Gi")
            .commit();
        project
            .check(&format!("{path} --from-ref HEAD~1"))
            .assert_says("quota-exceeded", "stall part-way");
        assert_eq!(project.check(&format!("--changed {sized}")).code, 1);
    }
}
