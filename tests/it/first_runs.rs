//! What a run with no settings plays and fails on, and what a pull request answers for.

use crate::support::*;

/// A chart of one 1Gi pod by default, and a quota in `shop` that has room for two.
fn chart_with_a_quota() -> Project {
    let project = Project::new();
    let pods =
        deployment("web", 7, "1Gi").replace("replicas: 7", "replicas: {{ .Values.replicas }}");
    project
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("chart/values.yaml", "replicas: 1\n")
        .write("chart/templates/web.yaml", pods.replace("}}}", "} } }"))
        .write("deploy/big.yaml", "replicas: 2\n")
        .write(
            "platform/quota.yaml",
            with_metadata(&quota("2Gi"), "namespace: shop"),
        );
    project
}

fn workflow(job: &str, script: &str) -> String {
    format!(
        "on: push\njobs:\n  deploy:\n    runs-on: ubuntu-latest\n    {job}\n    steps:\n      - run: |\n          {script}\n"
    )
}

#[test]
#[ignore = "needs helm"]
fn each_way_to_write_a_helm_command_gives_its_values_and_namespace() {
    let helm = |values: &str, namespace: &str| {
        format!("helm upgrade --install web chart -f deploy/{values}.yaml -n {namespace} --wait")
    };
    let github = ".github/workflows/deploy.yml";
    let choice = "on: {workflow_dispatch: {inputs: {size: {type: choice, options: [big]}}}}";

    let ways = [
        vec![(github, workflow("", &helm("big", "shop")))],
        vec![(
            github,
            workflow(
                "env: {SIZE: big, NS: shop}",
                &helm("$SIZE", "${{ env.NS }}"),
            ),
        )],
        vec![(
            github,
            workflow(
                "strategy: {matrix: {size: [big], include: [{size: big, ns: shop}]}}",
                &helm("${{ matrix.size }}", "${{ matrix.ns }}"),
            ),
        )],
        vec![(
            github,
            workflow("", &helm("${{ inputs.size }}", "shop")).replace("on: push", choice),
        )],
        vec![(
            github,
            workflow("", &format!("SIZE=big; {}", helm("${SIZE}", "shop"))),
        )],
        vec![
            (github, workflow("", "./deploy.sh big")),
            ("deploy.sh", helm("$1", "shop")),
        ],
        vec![
            (github, workflow("", "make deploy SIZE=big")),
            (
                "Makefile",
                format!("NS ?= shop\ndeploy:\n\t{}\n", helm("$(SIZE)", "$(NS)")),
            ),
        ],
        vec![(
            ".gitlab-ci.yml",
            format!(
                "variables: {{NS: shop}}\ndeploy:\n  variables: {{SIZE: big}}\n  script:\n    - {}\n",
                helm("$SIZE", "$NS")
            ),
        )],
    ];

    for files in ways {
        let project = chart_with_a_quota();
        for (name, content) in &files {
            project.write(name, content);
        }

        assert_eq!(
            project.check("").findings(),
            ["error quota-deadlock"],
            "{files:?}"
        );
    }
}

#[test]
#[ignore = "needs helm"]
fn a_namespace_that_stays_unknown_is_a_gap() {
    let project = chart_with_a_quota();
    let command = "helm upgrade --install web chart -n ${{ secrets.NS }} --wait";
    project.write(".github/workflows/deploy.yml", workflow("", command));

    let report = project.check("");

    assert!(
        report
            .all("gaps")
            .iter()
            .any(|gap| gap["kind"] == "deploy-command")
    );
}

#[test]
#[ignore = "needs helm"]
fn a_found_chart_that_leaves_a_name_unset_fails_only_if_it_is_named() {
    let job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: web}\nspec:\n template:\n  spec:\n   restartPolicy: Never\n   containers:\n    - name: app\n";
    let image = "      image: \"{{ .Values.name }}:1\"\n";
    let secret = "      image: web:1\n      env:\n       - name: URL\n         valueFrom:\n          secretKeyRef:\n           name: {{ .Values.name }}\n           key: url\n";
    let claim = "      image: web:1\n   volumes:\n    - name: data\n      persistentVolumeClaim:\n       claimName: {{ .Values.name }}\n";

    for rest in [image, secret, claim] {
        let project = Project::new();
        project
            .write(
                "web/Chart.yaml",
                "apiVersion: v2\nname: web\nversion: 1.0.0\n",
            )
            .write("web/values.yaml", "name: ''\n")
            .write("web/templates/job.yaml", format!("{job}{rest}"));

        let codes = [".", "web"].map(|path| project.check(path).code);
        assert_eq!(codes, [0, 1], "{rest}");
    }
}

#[test]
#[ignore = "needs helm"]
fn an_unknown_value_excuses_only_a_failure_that_it_may_cause() {
    for (template, code) in [
        ("{{ .Values.account.create }}", 2),
        ("{{ if .Values.replicas }}", 2),
        ("kind: ConfigMap\n  metadata: {}\n", 2),
        ("{{ include \"absent\" . }}", 2),
        (
            "{{ if ne (toString .Values.tag) \"1\" }}{{ fail \"wrong tag\" }}{{ end }}",
            0,
        ),
        ("{{ if .Values.tag }}{{ semver .Values.tag }}{{ end }}", 0),
        (
            "{{ (get (dict \"1\" dict) (toString .Values.tag)).host }}",
            0,
        ),
    ] {
        let project = chart_with_a_quota();
        let command = "helm upgrade --install web chart -n shop --wait --set tag=$TAG";
        project
            .write("chart/templates/more.yaml", template)
            .write(".github/workflows/deploy.yml", workflow("", command));

        assert_eq!(project.check(".").code, code, "{template}");
    }
}

#[test]
fn a_job_is_told_once_that_its_kubectl_commands_never_wait() {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);
    let script = "kubectl apply -f app.yaml\n          kubectl rollout restart deployment/web";
    project.write(".github/workflows/deploy.yml", workflow("", script));

    assert_eq!(
        project.check("").findings(),
        ["warning rollout-not-awaited"]
    );
}

#[test]
fn what_is_in_hack_fails_a_run_only_if_it_is_named() {
    let project = Project::new();
    project
        .write("hack/app.yaml", quota("1Gi") + &deployment("web", 1, "1Gi"))
        .commit();

    assert_eq!(
        [".", "hack", "hack/app.yaml"].map(|path| project.check(path).code),
        [0, 1, 1]
    );
}

#[test]
fn the_snippets_of_a_manual_fail_a_run_only_if_they_are_named_or_are_all_there_is() {
    let project = Project::new();
    let snippet =
        "apiVersion: apps/v1\nkind: Deployment\nspec:\n  replicas: 1\n  ...\n  paused: true\n";
    project.write("docs/snippets/web.yaml", snippet).commit();
    assert_eq!(project.check(".").code, 2);

    project.write("deploy/web.yaml", deployment("web", 1, "1Gi"));
    assert_eq!([".", "docs"].map(|path| project.check(path).code), [0, 2]);
}

#[test]
fn a_pull_request_answers_only_for_what_it_adds() {
    let project = Project::of(&[
        &deployment("web", 1, "1Gi"),
        &budget("web", "minAvailable: 1"),
    ]);
    project
        .write("broken.yaml", "apiVersion: v1\nkind: [\n")
        .commit();
    let only_new = "--from-ref HEAD --only-new";

    project.write("api.yaml", deployment("api", 1, "1Gi"));
    let harmless = project.check(only_new);
    assert_eq!((harmless.code, harmless.findings().len()), (0, 0));
    assert_eq!(project.check("--from-ref HEAD").code, 2);

    project.write(
        "api.yaml",
        deployment("api", 1, "1Gi") + &budget("api", "maxUnavailable: 0"),
    );
    let harmful = project.check(only_new);
    assert_eq!(harmful.findings(), ["error pdb-blocks-drain"]);
    assert_eq!(harmful.finding("pdb-blocks-drain")["file"], "api.yaml");
}

#[test]
fn forty_zeros_are_a_first_push() {
    let project = Project::of(&[
        &deployment("web", 1, "1Gi"),
        &budget("web", "minAvailable: 1"),
    ]);
    project.commit();

    let report = project.check(&format!("--only-new --from-ref {}", "0".repeat(40)));

    assert_eq!(report.findings(), ["error pdb-blocks-drain"]);
}

#[test]
fn the_hook_takes_the_revision_that_pre_commit_compares_with() {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);
    project.commit();
    project.edit("app.yaml", "app: web", "app: site").commit();

    let mut hook = command(
        project.path(),
        "check --format json --from-head --changed app.yaml",
    );
    let report = Run::of(hook.env("PRE_COMMIT_FROM_REF", "HEAD~1")).report();

    assert_eq!(report.findings(), ["error immutable-field-changed"]);
}

#[test]
fn a_setting_leaves_out_an_environment() {
    let project = Project::new();
    project
        .write("dev/app.yaml", quota("1Gi") + &deployment("web", 1, "1Gi"))
        .write("prod/app.yaml", quota("2Gi") + &deployment("web", 1, "1Gi"));
    assert_eq!(project.check("").code, 1);

    project.write("rolllint.yaml", "exclude-targets: [dev]");

    assert_eq!(project.check("").verdicts(), ["completes"]);
}

#[test]
fn a_large_request_is_an_error_only_where_it_is_a_slip_for_sure() {
    let asking = |cpu: &str| {
        workload(
            "web",
            "",
            "",
            &format!("resources: {{requests: {{cpu: {cpu}}}}},"),
        )
    };
    let findings = |cpu, flags| {
        let project = Project::of(&[&asking("500m")]);
        project.commit().write("app.yaml", asking(cpu));
        project
            .check(&format!("--select oversized-request {flags}"))
            .findings()
    };

    assert_eq!(findings("48", ""), ["warning oversized-request"]);
    assert_eq!(findings("64", ""), ["error oversized-request"]);
    assert_eq!(
        findings("48", "--from-ref HEAD"),
        ["error oversized-request"]
    );
}

#[test]
fn a_folder_of_samples_may_use_one_name_many_times() {
    let project = Project::new();
    for (file, name, level) in [("a", "same", 1), ("b", "same", 2), ("c", "other", 3)] {
        let sample = |name: &str| {
            object(
                "example.com/v1",
                "Peer",
                name,
                &format!("spec: {{level: {level}}}"),
            )
        };
        let samples = [name, &format!("{file}1"), &format!("{file}2")].map(sample);
        project.write(&format!("peers/{file}.yaml"), samples.concat());
    }
    assert_eq!(project.check("").findings().len(), 0);

    project.write("peers/web.yaml", deployment("web", 1, "1Gi"));
    assert_eq!(project.check("").findings(), ["warning duplicate-object"]);

    project.write("peers/larger.yaml", deployment("web", 2, "1Gi"));
    assert_eq!(project.check("").findings().len(), 0);
}

#[test]
fn a_word_in_capitals_that_a_script_replaces_is_no_invalid_name() {
    for (name, code) in [
        ("APPNAME", 0),
        ("shell-HOST_NAME", 0),
        ("web-ENV", 0),
        ("my-API", 1),
        ("myName", 1),
    ] {
        let project = Project::of(&[&deployment(name, 1, "1Gi")]);
        assert_eq!(project.check("").code, code, "{name}");
    }
}

#[test]
fn a_quota_in_the_manual_makes_no_error_elsewhere() {
    for (folder, code) in [("docs", 0), ("hack", 0), ("platform", 1)] {
        let project = Project::of(&[&deployment("web", 1, "1Gi")]);
        project
            .write(&format!("{folder}/quota.yaml"), quota("1Gi"))
            .commit();
        assert_eq!(project.check(".").code, code, "{folder}");
    }
}

#[test]
fn the_lines_that_echo_prints_are_no_commands() {
    for (script, expected) in [
        (
            "echo \"\nkind: Cluster\n\" | kind create cluster --config -\nkubectl apply -f app.yaml",
            0,
        ),
        ("echo 'Run this:\nkubectl apply -f app.yaml\n'", 0),
        (
            "echo \"it's time\" # don't wait\nkubectl apply -f app.yaml",
            1,
        ),
    ] {
        let project = Project::of(&[&deployment("web", 1, "1Gi")]);
        project.write(
            ".github/workflows/deploy.yml",
            workflow("", &script.replace('\n', "\n          ")),
        );
        assert_eq!(project.check("").findings().len(), expected, "{script}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn an_empty_kustomization_fails_a_run_only_if_it_is_used() {
    for text in [
        "",
        "# later\napiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
    ] {
        let project = Project::of(&[&deployment("web", 2, "1Gi")]);
        project.write("later/kustomization.yaml", text);
        assert_eq!([".", "later"].map(|path| project.check(path).code), [0, 2]);

        project.write("prod/kustomization.yaml", "resources: [../later]\n");
        assert_eq!(project.check(".").code, 2);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_beside_a_helmfile_that_cannot_be_read_fails_no_run_on_its_defaults() {
    let project = chart_with_a_quota();
    project.write("chart/values.yaml", "replicas: 2\n");
    assert_eq!(project.check(". -n shop").code, 1);

    project.write(
        "helmfile.yaml.gotmpl",
        "releases: {{ exec \"./releases\" (list) }}\n",
    );
    assert_eq!(project.check(". -n shop").code, 0);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_beside_a_helmfile_that_was_read_still_fails_the_run() {
    let remote = "repositories: [{name: far, url: 'https://charts.example.com'}]\n\
                  releases: [{name: cache, chart: far/cache, version: 1.0.0}]\n";

    for helmfile in [remote, "releases: []\n"] {
        let project = chart_with_a_quota();
        project
            .write("chart/values.yaml", "replicas: 2\n")
            .write("helmfile.yaml", helmfile);

        assert_eq!(project.check(". -n shop").code, 1, "{helmfile}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_gets_its_version_when_it_is_packaged_is_a_gap() {
    for version in ["''", "${VERSION}"] {
        let project = chart_with_a_quota();
        project.edit("chart/Chart.yaml", "1.0.0", version);

        let report = project.check(".");
        assert_eq!((report.code, report.all("gaps").len()), (0, 1), "{version}");
        assert_eq!(project.check("chart").code, 2);
    }
}

#[test]
fn a_tools_namespace_is_not_given_to_the_workloads() {
    for (version, kind, expected) in [
        ("velero.io/v1", "Schedule", "default"),
        ("monitoring.coreos.com/v1", "ServiceMonitor", "default"),
        ("v1", "ConfigMap", "tools"),
    ] {
        let other = with_metadata(&object(version, kind, "web", ""), "namespace: tools");
        let report = Project::of(&[&deployment("web", 1, "1Gi"), &other]).check("");

        assert_eq!(report.rollout()["namespace"], expected, "{kind}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_whose_metadata_is_still_to_be_filled_in_is_a_gap() {
    for (name, code) in [("%%NAME%%", 0), ("{{ name }}", 0), ("[web", 2)] {
        let project = chart_with_a_quota();
        project.edit("chart/Chart.yaml", "name: web", &format!("name: {name}"));

        assert_eq!(project.check(".").code, code, "{name}");
        assert_eq!(project.check("chart").code, 2, "{name}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_nested_helmfile_with_no_environments_is_played_if_it_is_handed_values() {
    for (values, environments, count) in [
        (", values: [{region: east}]", "", 1),
        (
            ", values: [{region: east}]",
            "environments: {dev: {}}\n---\n",
            0,
        ),
        ("", "", 0),
    ] {
        let project = chart_with_a_quota();
        let releases = "releases: [{name: web, namespace: shop, chart: ../chart}]\n";
        project
            .write(
                "helmfile.yaml",
                format!("environments: {{live: {{}}}}\n---\nhelmfiles: [{{path: parts/web.yaml{values}}}]\n"),
            )
            .write("parts/web.yaml", format!("{environments}{releases}"));

        let report = project.check("helmfile.yaml");
        assert_eq!(
            report.all("rollouts").len(),
            count,
            "{values} {environments}"
        );
    }
}

#[test]
#[ignore = "needs helm"]
fn a_helmfile_inside_its_chart_is_read() {
    let project = chart_with_a_quota();
    project.write(
        "chart/helmfile.yaml",
        "releases: [{name: web, namespace: shop, chart: ., values: [{replicas: 2}]}]\n",
    );

    assert_eq!(project.check(".").findings(), ["error quota-deadlock"]);

    for arguments in ["chart --cluster platform", ". --set replicas=1"] {
        let report = project.check(&format!("{arguments} -n shop"));
        assert_eq!(report.verdicts(), ["completes"], "{arguments}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_release_may_lack_a_value_where_an_optional_file_is_absent() {
    for (values, code) in [("[absent.yaml]", 0), ("[]", 2)] {
        let project = chart_with_a_quota();
        project
            .write(
                "chart/templates/check.yaml",
                "{{ $_ := required \"give a password\" .Values.password }}",
            )
            .write(
                "helmfile.yaml",
                format!("missingFileHandler: Warn\nreleases: [{{name: web, chart: ./chart, values: {values}}}]\n"),
            );

        assert_eq!(project.check(".").code, code, "{values}");
    }
}
