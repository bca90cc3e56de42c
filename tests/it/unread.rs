//! A field that rolllint does not know is a gap, and no error rests on it.

use serde::Deserialize;

use crate::support::*;

#[derive(Deserialize)]
struct Tool {
    groups: String,
    kinds: Vec<Kinds>,
}

#[derive(Deserialize)]
struct Kinds {
    names: String,
}

fn tools() -> Vec<Tool> {
    serde_yaml::from_slice(&std::fs::read(top().join("src/model/reading.yaml")).unwrap()).unwrap()
}

fn in_shop(object: &str) -> String {
    with_metadata(object, "namespace: shop")
}

/// A Deployment and a quota that leaves it no room to surge.
fn stuck() -> String {
    in_shop(&quota("1Gi")) + &in_shop(&deployment("web", 1, "1Gi"))
}

#[track_caller]
fn assert_admits(report: &Report, name: &str) {
    let is_about_it = |gap: &serde_json::Value| text(&gap["detail"]).contains(name);

    assert!(
        report.all("gaps").iter().any(is_about_it),
        "{:#}",
        report.json
    );
    assert_eq!(report.code, 0, "{:#}", report.json);
}

/// The table gives a tool's groups as a whole, and these kinds are read in only one of them.
fn version_of(kind: &str, groups: &str) -> String {
    let group = match kind {
        "Kustomization" => "kustomize.toolkit.fluxcd.io",
        "HelmRelease" => "helm.toolkit.fluxcd.io",
        _ => groups.split_whitespace().next().unwrap(),
    };
    format!("{group}/v1alpha1")
}

#[test]
fn an_invented_field_on_each_kind_is_a_gap_on_its_line() {
    for tool in tools().iter().filter(|tool| tool.groups != "helmfile") {
        for kind in tool
            .kinds
            .iter()
            .flat_map(|kinds| kinds.names.split_whitespace())
        {
            let kind = kind.replace('*', "NeedsOwner");
            let body = "spec:\n  invented: 1\n  chartRef: {}";
            let project = Project::of(&[&object(
                &version_of(&kind, &tool.groups),
                &kind,
                "one",
                body,
            )]);

            let report = project.check("");

            assert_admits(&report, "`invented`");
            let gap = report
                .all("gaps")
                .iter()
                .find(|gap| gap["kind"] == "unread-field");
            assert_eq!(gap.unwrap()["line"], 6, "{kind}");
        }
    }
}

#[test]
fn an_invented_kind_in_each_tool_s_group_is_a_gap() {
    for tool in tools() {
        if matches!(
            tool.groups.as_str(),
            "helmfile" | "constraints.gatekeeper.sh"
        ) {
            continue;
        }
        let version = version_of("Invention", &tool.groups);

        assert_admits(
            &Project::of(&[&object(&version, "Invention", "one", "")]).check(""),
            "Invention",
        );
    }
}

#[test]
fn what_a_declaration_with_an_invented_field_deploys_is_in_doubt() {
    let flux = "spec: {path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}, EXTRA}";
    let argo = "spec: {source: {path: apps, EXTRA}, destination: {namespace: shop}}";

    for declaration in [
        object(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            "apps",
            flux,
        ),
        object("argoproj.io/v1alpha1", "Application", "apps", argo),
    ] {
        let project = Project::new();
        project.write("apps/web.yaml", stuck());

        project.write("cluster/apps.yaml", declaration.replace("EXTRA", ""));
        assert_eq!(project.check("").verdicts(), ["stuck"]);

        project.write(
            "cluster/apps.yaml",
            declaration.replace("EXTRA", "invented: true"),
        );
        assert_admits(&project.check(""), "invented");
        assert_eq!(project.check("").verdicts(), ["at-risk"]);
    }
}

#[test]
fn an_invented_field_in_each_part_of_a_helmfile_is_a_doubt() {
    let release = "releases: [{name: web, chart: ./apps, RELEASE}]";
    let whole = format!(
        "{{STATE helmDefaults: {{DEFAULTS}}, environments: {{default: {{ENVIRONMENT}}}}, {release}}}"
    );
    let parts = ["STATE", "DEFAULTS", "ENVIRONMENT", "RELEASE"];

    for part in parts {
        let helmfile = whole.replace(part, "invented: true,");
        let project = Project::new();
        project.write("apps/web.yaml", stuck()).write(
            "helmfile.yaml",
            parts
                .iter()
                .fold(helmfile, |text, other| text.replace(other, "")),
        );

        assert_admits(&project.check(""), "invented");
    }
}

#[test]
fn a_policy_with_an_invented_field_refuses_nothing() {
    let rule = "{name: owner, EXTRA match: {resources: {kinds: [Pod]}}, validate: {failureAction: Enforce, deny: {}}}";
    let policy = object(
        "kyverno.io/v1",
        "ClusterPolicy",
        "never",
        &format!("spec: {{rules: [{rule}]}}"),
    );
    let web = in_shop(&deployment("web", 1, "1Gi"));

    assert_eq!(
        Project::of(&[&web, &policy.replace("EXTRA", "")])
            .check("")
            .code,
        1
    );
    assert_admits(
        &Project::of(&[&web, &policy.replace("EXTRA", "invented: 1,")]).check(""),
        "rules.invented",
    );
}

#[test]
fn an_invented_annotation_for_a_deployer_is_a_doubt() {
    for annotation in [
        "argocd.argoproj.io/sync-options: Invented=true",
        "kustomize.toolkit.fluxcd.io/Invented: 'on'",
    ] {
        let web = with_metadata(
            &deployment("web", 1, "1Gi"),
            &format!("annotations: {{{annotation}}}"),
        );

        assert_admits(&Project::of(&[&web, &quota("1Gi")]).check(""), "Invented");
    }
}
