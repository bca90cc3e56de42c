//! Findings, `--changed`, `--from-ref` and `--fix`, through the tools that deploy.

use crate::support::*;

/// Each case, with the file and the text that give the pod its memory.
const CAUSES: &[(&str, &str, &str)] = &[
    ("argocd-application-helm", "envs/prod.yaml", "4Gi"),
    ("argocd-applicationset-list", "apps/set.yaml", "4Gi"),
    ("flux-helmrelease-post-renderer", "apps/release.yaml", "4Gi"),
    ("flux-helmrelease-values", "apps/release.yaml", "4Gi"),
    (
        "flux-helmrelease-vendored-chart",
        "apps/release.yaml",
        "4Gi",
    ),
    (
        "flux-kustomization-patches",
        "clusters/prod/apps.yaml",
        "4Gi",
    ),
    (
        "flux-kustomization-target-namespace",
        "apps/web.yaml",
        "4Gi",
    ),
    (
        "flux-postbuild-substitute",
        "clusters/prod/apps.yaml",
        "4Gi",
    ),
    (
        "helmfile-environment-override",
        "helmfile.yaml.gotmpl",
        "4Gi",
    ),
    ("openshift-template-parameters", "template.yaml", "4Gi"),
];

fn case(name: &str) -> Project {
    let project = Project::copy(&format!("cases/gitops/{name}"));
    std::fs::remove_file(project.path().join("case.yaml")).unwrap();
    project
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_deadlock_is_found_at_its_line_and_from_its_change() {
    for &(name, file, text) in CAUSES {
        let project = case(name);
        let line = project
            .read(file)
            .lines()
            .position(|line| line.contains(text))
            .unwrap()
            + 1;
        assert_eq!(
            project.check("").place("quota-deadlock"),
            format!("{file}:{line}"),
            "{name}"
        );
        assert_eq!(
            project.check(&format!("--changed {file}")).code,
            1,
            "{name}"
        );

        project
            .edit(file, text, "2Gi")
            .commit()
            .edit(file, "2Gi", "5Gi");
        let report = project.check("--from-ref HEAD");
        let scenarios: Vec<_> = report
            .all("findings")
            .iter()
            .map(|finding| &finding["scenario"])
            .collect();
        assert!(
            scenarios.contains(&&"change".into()) && report.all("gaps").is_empty(),
            "{name}: {:#}",
            report.json
        );
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_fix_and_a_comment_work_through_a_release() {
    let project = case("flux-helmrelease-values");
    let release = project.read("apps/release.yaml");
    assert_eq!(
        project
            .write(
                "apps/release.yaml",
                format!("# rolllint: ignore[quota-deadlock]\n{release}")
            )
            .check("")
            .code,
        0
    );

    assert_eq!(
        project
            .write("apps/release.yaml", release)
            .run("check --fix --unsafe-fixes")
            .code,
        0
    );
    assert_has(&project.read("quota.yaml"), "8Gi");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn values_that_cannot_be_seen_make_a_warning_and_a_gap() {
    let project = case("flux-helmrelease-values");
    let report = project
        .edit(
            "apps/release.yaml",
            "  values:",
            "  valuesFrom: [{kind: Secret, name: hidden}]\n  values:",
        )
        .check("");

    assert_eq!(
        (
            report.findings(),
            report.verdicts(),
            report.all("gaps").len()
        ),
        (vec!["warning quota-deadlock".into()], vec!["at-risk"], 1)
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_helmfile_runs_nothing() {
    let project = case("false-helmfile-chart-defaults");
    let hooks = "hooks: [{events: [prepare], command: touch, args: [ran]}]\n";
    project.write("helmfile.yaml", project.read("helmfile.yaml") + hooks);
    assert_eq!(project.check("").verdicts(), ["completes"]);

    let template = project.read("helmfile.yaml") + "# {{ exec \"touch\" (list \"ran\") }}";
    std::fs::remove_file(project.path().join("helmfile.yaml")).unwrap();
    let report = project.write("helmfile.yaml.gotmpl", template).check("");
    assert_eq!((report.code, report.all("gaps").len()), (0, 1));
    assert!(!project.path().join("ran").exists());
}

#[test]
#[ignore = "needs helm and kustomize"]
fn generators_combine_and_each_cluster_has_its_own_settings() {
    let project = case("argocd-applicationset-list");
    project.write("sizes/web/size.json", r#"{"memory": "2Gi"}"#);
    project.write(
        "rolllint.yaml",
        "clusters:\n- {name: big, labels: {tier: live}}\n- {name: idle}\n\
    - {name: small, labels: {tier: live}, nodes: [{memory: 3Gi, cpu: 1, count: 1}]}",
    );
    project.write("apps/set.yaml", object("argoproj.io/v1alpha1", "ApplicationSet", "web", "spec:
  goTemplate: true
  generators:
  - matrix: {generators: [{git: {files: [{path: 'sizes/*/size.json'}]}}, {clusters: {selector: {matchLabels: {tier: live}}}}]}
  - pullRequest: {}
  template:
    metadata: {name: '{{ .path.basename }}-{{ .name | lower }}'}
    spec:
      destination: {server: '{{ .server }}'}
      source: {path: charts/app, helm: {valuesObject: {memory: '{{ .memory }}'}}}"));

    let report = project.check("");
    assert_eq!(
        (report.verdicts(), report.all("gaps").len()),
        (vec!["completes", "stuck"], 1)
    );
    assert_eq!(
        (
            report.place("no-room-to-surge"),
            &report.finding("no-room-to-surge")["targets"][0]
        ),
        ("sizes/web/size.json:1".into(), &"small".into())
    );
}

#[test]
#[ignore = "needs kustomize"]
fn kustomize_reads_nothing_outside_the_repository() {
    let outer = Project::new();
    outer.write("outside.yaml", quota("1Gi")).write(
        "repository/app/kustomization.yaml",
        "resources: [../../outside.yaml]",
    );
    check(&outer.path().join("repository"), "").assert_refuses("outside the repository");

    assert_has(
        &case("kustomize-load-restrictor").run("check").out,
        "Plain `kustomize build` would refuse prod",
    );
}

#[test]
#[ignore = "needs kustomize"]
fn the_cache_changes_no_output_and_holds_no_secret() {
    let project = Project::of(&[&quota("1Gi"), &deployment("web", 1, "1Gi")]);
    project.write(
        "kustomization.yaml",
        "{resources: [app.yaml], secretGenerator: [{name: db, literals: [a=hunter2]}]}",
    );
    let cache = tempfile::tempdir().unwrap();
    let run = |arguments: &str| {
        Run::of(command(project.path(), arguments).env("XDG_CACHE_HOME", cache.path())).out
    };

    let fresh = run("check --no-cache");
    assert_eq!(cache.path().read_dir().unwrap().count(), 0);
    assert_eq!([run("check"), run("check")], [fresh.as_str(); 2]);

    let entry = cache
        .path()
        .join("rolllint/renders-v3")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let stored = std::fs::read(&entry).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains("Secret"));

    std::fs::write(entry, &stored[..stored.len() / 2]).unwrap();
    assert_eq!(run("check"), fresh);
}

#[test]
fn workloads_of_different_waves_do_not_compete() {
    let project = Project::new();
    let revision = |tag: &str, wave: u32| {
        let api = with_metadata(
            &deployment("api", 1, "1Gi"),
            &format!("annotations: {{argocd.argoproj.io/sync-wave: '{wave}'}}"),
        );
        [quota("3Gi"), deployment("web", 1, "1Gi"), api]
            .concat()
            .replace("app:1", tag)
    };
    project.write("old/app.yaml", revision("app:1", 0));

    assert!(
        project
            .write("now/app.yaml", revision("app:2", 0))
            .check("now --from old")
            .verdicts()
            .contains(&"slow")
    );
    assert_eq!(
        project
            .write("now/app.yaml", revision("app:2", 1))
            .check("now --from old")
            .verdicts(),
        ["completes"; 2]
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_commit_that_no_release_has_a_part_in_renders_no_chart() {
    let project = Project::new();
    project
        .write("README.md", "Releases")
        .write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}",
        )
        .write(
            "chart/templates/web.yaml",
            deployment("'{{ .Release.Name }}'", 1, "1Gi"),
        );

    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    project.write(
        "clusters/prod/apps.yaml",
        object(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            "apps",
            &format!("spec: {{path: ./apps, {source}}}"),
        ),
    );
    for number in 0..30 {
        let release = object(
            "helm.toolkit.fluxcd.io/v2",
            "HelmRelease",
            &format!("web-{number}"),
            &format!(
                "spec:\n  chart: {{spec: {{chart: ./chart, {source}}}}}\n  \
                 valuesFrom: [{{kind: Secret, name: only-on-the-cluster}}]"
            ),
        );
        project.write(&format!("apps/web-{number}.yaml"), release);
    }
    project.commit().write("README.md", "Thirty releases");

    let log_of = |arguments: &str| {
        let mut command = command(project.path(), &format!("check --no-cache {arguments}"));
        Run::of(command.env("ROLLLINT_LOG", "rolllint::process=debug")).err
    };
    assert_has(&log_of("--changed apps/web-0.yaml"), "helm");
    for arguments in ["--changed README.md", "--changed README.md --from-ref HEAD"] {
        assert!(!log_of(arguments).contains("helm"), "{arguments}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_variable_that_nothing_sets_is_a_warning_on_its_line() {
    let image = "image: registry.example/app:1.0";
    let with_field = |field: &str| {
        let project = case("flux-postbuild-substitute");
        project.edit(
            "apps/web.yaml",
            image,
            &format!("{image}\n          {field}"),
        );
        project
    };

    for field in ["args: [sh, -c, 'echo ${HOME}']", "workingDir: ${HOME}"] {
        let project = with_field(field);
        let report = project.check("--select sync-refused");
        assert_eq!(report.findings(), ["warning sync-refused"], "{field}");
        assert_eq!(report.place("sync-refused"), "apps/web.yaml:17", "{field}");

        // A Secret that only the cluster has may set it.
        project.edit(
            "clusters/prod/apps.yaml",
            "substituteFrom:",
            "substituteFrom:\n      - {kind: Secret, name: elsewhere}",
        );
        assert_eq!(project.check("--select sync-refused").findings().len(), 0);
    }

    let script =
        with_field("args:\n            - |\n              true\n              echo ${HOME}");
    assert_eq!(script.check("").place("sync-refused"), "apps/web.yaml:20");

    let escaped = with_field("args: [sh, -c, 'echo $${HOME} ${LEVEL:=info}']");
    assert_eq!(escaped.check("--select sync-refused").findings().len(), 0);
}

#[test]
#[ignore = "needs kustomize"]
fn an_unset_variable_is_found_in_a_generators_file() {
    for (name, text, place) in [
        (
            "board.json",
            "{\n\"source\": \"${DS}\"}",
            "apps/board.json:2",
        ),
        ("start.sh", "echo ${HOME}", "apps/kustomization.yaml:null"),
    ] {
        let project = case("flux-postbuild-substitute");
        let generator = format!("{{name: files, namespace: shop, files: [{name}]}}");
        project.write(&format!("apps/{name}"), text).write(
            "apps/kustomization.yaml",
            format!("resources: [web.yaml]\nconfigMapGenerator: [{generator}]\n"),
        );

        assert_eq!(project.check("").place("sync-refused"), place);
    }
}
