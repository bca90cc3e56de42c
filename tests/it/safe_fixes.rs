//! A fix writes only where it has seen every user of the line, and a report promises no other.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

const FIX: &str = "check --fix --unsafe-fixes --remedies unavailable";

fn web() -> String {
    deployment("web", 1, "1Gi")
}

fn in_namespace(object: &str, namespace: &str) -> String {
    with_metadata(object, &format!("namespace: {namespace}"))
}

fn application(name: &str, source: &str) -> String {
    let body = format!(
        "spec:\n  destination: {{name: in-cluster, namespace: {name}}}\n  source: \
         {{repoURL: 'https://git.example/acme/infra.git', {source}}}"
    );
    object("argoproj.io/v1alpha1", "Application", name, &body)
}

/// Runs `--fix`, holds the report before it to what it then did, and says whether it wrote a file.
#[track_caller]
fn is_fixed(project: &Project, arguments: &str, file: &str) -> bool {
    let before = project.read(file);
    let report = project.check(&format!("--remedies unavailable {arguments}"));
    let is_promised = report.all("findings").iter().any(|finding| {
        let remedies = finding["remedies"].as_array().unwrap();
        remedies.iter().any(|remedy| remedy["automatic"] == true)
    });

    let run = project.run(&format!("{FIX} {arguments}"));
    let is_written = project.read(file) != before;
    assert_eq!(is_written, is_promised, "{}{}", run.out, run.err);
    is_written
}

#[track_caller]
fn assert_refused(project: &Project, arguments: &str, file: &str, reason: &str) {
    assert!(!is_fixed(project, arguments, file));

    let diff = project.run(&format!(
        "check --diff --unsafe-fixes --remedies unavailable {arguments}"
    ));
    assert_eq!(diff.out, "");
    assert_has(&diff.err, reason);
}

/// A base with no room in the overlay `dev`, and with whatever `prod` is given as.
fn overlays(prod: &str) -> Project {
    let project = Project::new();
    project
        .write("base/web.yaml", web())
        .write("base/kustomization.yaml", "resources: [web.yaml]")
        .write("dev/quota.yaml", quota("1Gi"))
        .write("dev/kustomization.yaml", "resources: [../base, quota.yaml]")
        .write("prod/kustomization.yaml", prod);
    project
}

/// A chart with its own quota, whose strategy comes from its values.
fn chart(project: &Project) -> &Project {
    let strategy = "strategy: {rollingUpdate: {maxSurge: {{ .Values.surge }} , maxUnavailable: \
                    {{ .Values.unavailable }} }},";
    let template = workload("web", strategy, "", &requests("1Gi")) + &quota("{{ .Values.room }} ");
    project
        .write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}",
        )
        .write("chart/templates/all.yaml", template)
        .write("chart/values.yaml", "surge: 1\nunavailable: 0\nroom: 1Gi\n")
}

#[test]
#[ignore = "needs kustomize"]
fn a_base_is_left_alone_while_an_overlay_of_it_is_not_played() {
    for (prod, arguments) in [
        ("resources: [../base, 'https://git.example/a/b//c']", ""),
        ("resources: [../base, absent.yaml]", ""),
        ("resources: [../base\n  - not: [yaml", ""),
        ("resources:\n{{ if .a }}\n- ../base\n{{ end }}", ""),
        ("resources: [../base]", "base dev"),
        ("resources: [../base]", "--config without-prod.yaml"),
    ] {
        let project = overlays(prod);
        project.write("without-prod.yaml", "exclude: [prod]");
        assert_refused(
            &project,
            arguments,
            "base/web.yaml",
            "prod/kustomization.yaml",
        );
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_base_is_edited_if_its_other_overlay_sets_the_field_itself() {
    let patch = "{op: add, path: /spec/strategy, value: {type: Recreate}}";
    let project = overlays(&format!(
        "resources: [../base]\npatches: [{{target: {{kind: Deployment}}, patch: '- {patch}'}}]"
    ));

    assert!(is_fixed(
        &project,
        "--changed dev/quota.yaml",
        "base/web.yaml"
    ));
}

#[test]
#[ignore = "needs helm"]
fn a_chart_s_defaults_are_left_alone_while_other_values_may_rest_on_them() {
    let pipeline = "jobs: {a: {steps: [{run: helm upgrade web chart -f far/away.yaml}]}}";

    for (other, further_file) in [
        ("chart/values-prod.yaml", None),
        ("envs/dev/big.yaml", None),
        ("envs/prod/values.yaml", None),
        (
            "far/away.yaml",
            Some((".github/workflows/a.yaml", pipeline)),
        ),
    ] {
        let project = Project::new();
        chart(&project)
            .write("envs/dev/values.yaml", "room: 1Gi")
            .write(other, "room: 9Gi");
        if let Some((name, text)) = further_file {
            project.write(name, text);
        }
        assert_refused(
            &project,
            "chart -f envs/dev/values.yaml",
            "chart/values.yaml",
            other,
        );
    }
}

#[test]
fn a_folder_is_left_alone_while_an_application_of_it_is_not_played() {
    let project = Project::new();
    project
        .write("deploy/web.yaml", web())
        .write("staging/all.yaml", application("staging", "path: deploy"))
        .write("staging/quota.yaml", in_namespace(&quota("1Gi"), "staging"))
        .write("live/all.yaml", application("live", "path: deploy"));

    assert_refused(
        &project,
        "staging deploy",
        "deploy/web.yaml",
        "live/all.yaml",
    );
}

#[test]
fn plain_files_above_an_environment_that_is_not_played_are_left_alone() {
    let project = Project::of(&[&web()]);
    project
        .write("dev/quota.yaml", quota("1Gi"))
        .write("prod/quota.yaml", quota("9Gi"))
        .write("rolllint.yaml", "exclude: [prod]");

    assert_refused(&project, "", "app.yaml", "shared with prod");
}

#[test]
#[cfg(unix)]
fn nothing_is_edited_through_a_link_that_leaves_the_checked_paths_or_that_others_have() {
    for (link, destination, arguments, reason) in [
        ("dev/web.yaml", "../common/web.yaml", "dev", "outside"),
        (
            "dev/web.yaml",
            "../common/web.yaml",
            "dev/web.yaml dev/quota.yaml",
            "outside",
        ),
        ("dev/common", "../common", "dev", "outside"),
        (
            "other/common",
            "../common",
            "dev common",
            "other/common/web.yaml",
        ),
    ] {
        let project = Project::new();
        project
            .write("common/web.yaml", web())
            .write("dev/quota.yaml", quota("1Gi"))
            .write("other/.keep", "");
        std::os::unix::fs::symlink(destination, project.path().join(link)).unwrap();

        assert_refused(&project, arguments, "common/web.yaml", reason);
    }
}

#[test]
fn a_file_with_one_encrypted_document_is_left_alone() {
    let secret = object("v1", "Secret", "key", "sops: {mac: 'ENC[a]'}");
    let project = Project::of(&[&web(), &quota("1Gi"), &secret]);

    assert_refused(&project, "", "app.yaml", "sops edit");
}

#[test]
#[ignore = "needs helm"]
fn a_fix_reaches_the_values_of_a_release_and_of_an_application() {
    let release = |values: &str| {
        let body = format!(
            "spec:\n  chart: {{spec: {{chart: chart, sourceRef: {{kind: GitRepository, name: \
             flux-system}}}}}}\n  {values}"
        );
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", &body)
    };
    let values = "data:\n  values.yaml: |\n    surge: 2\n    unavailable: 0";
    let block = "spec:\n  destination: {name: in-cluster, namespace: a}\n  source:\n    path: \
                 chart\n    helm:\n      values: |\n        surge: 2\n        unavailable: 0";
    let parameters = "path: chart, helm: {parameters: [{name: surge, value: '2'}, {name: \
                      unavailable, value: 0%}]}";

    for (declaration, fixed) in [
        (
            release("values: {surge: 2, unavailable: 0}"),
            "{surge: 0, unavailable: 1}",
        ),
        (
            release("valuesFrom: [{kind: ConfigMap, name: web}]")
                + &object("v1", "ConfigMap", "web", values),
            "surge: 0\n    unavailable: 1",
        ),
        (
            application(
                "a",
                "path: chart, helm: {valuesObject: {surge: 2, unavailable: 0}}",
            ),
            "{surge: 0, unavailable: 1}",
        ),
        (
            object("argoproj.io/v1alpha1", "Application", "a", block),
            "surge: 0\n        unavailable: 1",
        ),
        // A parameter must stay a string.
        (
            application("a", parameters),
            "value: '0'}, {name: unavailable, value: \"1\"}",
        ),
    ] {
        let project = Project::of(&[&declaration]);
        assert!(is_fixed(chart(&project), "", "app.yaml"), "{declaration}");
        assert_has(&project.read("app.yaml"), fixed);
    }
}

#[test]
fn a_quoted_number_is_respelt_only_where_its_meaning_is_plain() {
    for (written, fixed) in [
        ("'0400'", "256"),
        ("'0o640'", "416"),
        ("'644'", "'644'"),
        ("'0800'", "'0800'"),
    ] {
        let volume = |mode| {
            format!("volumes: [{{name: a, secret: {{secretName: a, defaultMode: {mode}}}}}],")
        };
        let project = Project::of(&[&workload("web", "", &volume(written), "")]);
        project.run("check --fix");
        assert_has(&project.read("app.yaml"), &volume(fixed));
    }

    let project = Project::of(&[&workload("web", "replicas: '010',", "", "")]);
    assert!(!is_fixed(&project, "", "app.yaml"));
}

#[test]
#[ignore = "needs kustomize"]
fn quotes_go_around_the_author_s_spelling_and_not_around_kustomize_s() {
    let variable = "env: [{name: A, value: 1.10}, {name: B, value: 0755}],";
    let project = Project::of(&[&workload("web", "", "", variable)]);
    project.write("kustomization.yaml", "resources: [app.yaml]");

    assert!(is_fixed(&project, "", "app.yaml"));
    assert_has(
        &project.read("app.yaml"),
        r#""1.10"}, {name: B, value: "0755"}"#,
    );
}

#[test]
fn two_slips_for_one_key_do_not_make_it_twice() {
    let project = Project::of(&[&workload("web", "replica: 2, replicass: 3,", "", "")]);
    project.run("check --fix");

    assert_eq!(project.read("app.yaml").matches("replicas:").count(), 1);
}

/// A way for two environments to share one definition of a workload.
#[derive(Debug, Clone, Copy)]
enum Sharing {
    Applications,
    #[cfg(unix)]
    Links,
    Overlays,
    Chart,
}

impl Sharing {
    /// Gives the file that is shared.
    fn lay_out(self, project: &Project, rooms: [(&str, &str); 2]) -> &'static str {
        project.write("shared/web.yaml", web());

        for (name, room) in rooms {
            let own_quota = format!("{name}/quota.yaml");
            match self {
                Self::Applications => {
                    let objects =
                        application(name, "path: shared") + &in_namespace(&quota(room), name);
                    project.write(&format!("argo/{name}.yaml"), objects);
                }
                #[cfg(unix)]
                Self::Links => {
                    project
                        .write(&own_quota, quota(room))
                        .write("shared/web.yaml", "");
                    if name == "dev" {
                        let link = project.path().join("dev/web.yaml");
                        project.write("prod/web.yaml", web());
                        std::os::unix::fs::symlink("../prod/web.yaml", link).unwrap();
                    }
                }
                Self::Overlays => {
                    let overlay =
                        format!("namePrefix: {name}-\nresources: [../shared, quota.yaml]");
                    project
                        .write("shared/kustomization.yaml", "resources: [web.yaml]")
                        .write(&own_quota, quota(room))
                        .write(&format!("{name}/kustomization.yaml"), overlay);
                }
                Self::Chart => {
                    let source = format!("path: chart, helm: {{valuesObject: {{room: {room}}}}}");
                    chart(project).write(&format!("argo/{name}.yaml"), application(name, &source));
                    project.write("shared/web.yaml", "");
                }
            }
        }

        match self {
            #[cfg(unix)]
            Self::Links => "prod/web.yaml",
            Self::Chart => "chart/values.yaml",
            _ => "shared/web.yaml",
        }
    }

    /// The line changes only if both environments need that, and then both are cured.
    fn hold(self, is_short: [bool; 2]) {
        let project = Project::new();
        let [dev, prod] = is_short.map(|is_short| if is_short { "1Gi" } else { "9Gi" });
        let shared = self.lay_out(&project, [("dev", dev), ("prod", prod)]);

        let is_needed_by_both = is_short == [true, true];
        assert_eq!(
            is_fixed(&project, "", shared),
            is_needed_by_both,
            "{self:?}"
        );
        if is_needed_by_both {
            assert_has(&project.read(shared).to_lowercase(), "unavailable: 1");
            assert_eq!(project.check("").code, 0, "{self:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn a_shared_plain_file_changes_only_if_all_its_users_need_that(is_short: [bool; 2]) {
        Sharing::Applications.hold(is_short);
        #[cfg(unix)]
        Sharing::Links.hold(is_short);
    }

    #[test]
    #[ignore = "needs helm and kustomize"]
    fn a_shared_base_or_default_changes_only_if_all_its_users_need_that(is_short: [bool; 2]) {
        Sharing::Overlays.hold(is_short);
        Sharing::Chart.hold(is_short);
    }
}
