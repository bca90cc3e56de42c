//! Plain files, environments, cluster dumps and settings.

use serde_json::json;

use crate::support::*;

#[test]
fn objects_in_different_files_see_each_other_in_any_encoding() {
    let project = Project::copy("projects/shop");
    let expected = project.run("check").out;
    let text = project.read("k8s/apiserver.yaml");
    let utf16: Vec<_> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        utf16,
    ] {
        assert_eq!(
            project.write("k8s/apiserver.yaml", bytes).run("check").out,
            expected
        );
    }
}

#[test]
fn piped_helm_output_is_reported_at_its_template() {
    let piped = [
        quota("1Gi"),
        deployment("web", 1, "1Gi").replace("---\n", "---\n# Source: web/templates/app.yaml\n"),
    ]
    .concat();
    let report =
        Run::of(command(Project::new().path(), "check - --format json").write_stdin(piped))
            .report();
    assert_eq!(
        report.place("quota-deadlock"),
        "web/templates/app.yaml:null"
    );
    assert_eq!(report.finding("quota-deadlock")["rendered"], true);
}

#[test]
fn a_broken_manifest_is_exit_2_and_the_rest_is_still_checked() {
    let report = Project::copy("projects/shop")
        .write(
            "k8s/broken.yaml",
            "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: b: c\n  t: |\n    {{ x }}\n",
        )
        .check("");
    assert_eq!(
        (report.code, report.findings()),
        (2, vec!["error quota-deadlock".into()])
    );
    assert_eq!(
        (
            &report.all("errors")[0]["file"],
            &report.all("errors")[0]["line"]
        ),
        (&json!("k8s/broken.yaml"), &json!(4))
    );
}

#[test]
fn a_path_with_no_manifests_is_exit_2() {
    Project::new()
        .write("notes.yaml", "a: b")
        .check("")
        .assert_refuses("no Kubernetes manifests");
    Project::new()
        .check("nowhere")
        .assert_refuses("cannot be read");
}

#[test]
fn the_one_written_namespace_is_inferred_and_the_finding_says_so() {
    let project = Project::of(&[
        &with_metadata(&quota("1Gi"), "namespace: shop"),
        &deployment("web", 1, "1Gi"),
    ]);
    project.check("").assert_says(
        "quota-deadlock",
        "so shop is inferred. If that is wrong, pass -n",
    );
    assert!(!project.run("check -n shop").out.contains("inferred"));
    assert_eq!(project.check("-n other").code, 0);
    assert_eq!(
        project
            .write(
                "more.yaml",
                with_metadata(&quota("1Gi"), "namespace: other")
            )
            .check("")
            .code,
        0
    );
}

#[test]
fn environments_are_targets_that_share_what_is_above_them() {
    let report = Project::copy("projects/environments").check("");
    assert_eq!(
        report.findings(),
        ["error pdb-blocks-drain", "error quota-deadlock"]
    );
    assert_eq!(
        report.finding("pdb-blocks-drain")["targets"],
        json!(["dev", "prod"])
    );
    assert_eq!(report.finding("quota-deadlock")["targets"], json!(["prod"]));
}

#[test]
fn sibling_files_line_up_by_the_words_that_tell_them_apart() {
    let project = Project::copy("projects/sibling-files");
    assert_eq!(
        (
            project.check("").findings(),
            &project.check("").json["summary"]["targets"]
        ),
        (vec![], &json!(["dev", "prod"]))
    );
    assert_eq!(
        project
            .edit("quota-prod.yaml", "8Gi", "7Gi")
            .check("")
            .place("quota-deadlock"),
        "web-prod.yaml:13"
    );
}

#[test]
fn environments_of_different_apps_are_summed_by_name() {
    let project = Project::new();
    for (app, environment, memory) in [
        ("web", "dev", "1Gi"),
        ("web", "prod", "2Gi"),
        ("api", "dev", "1Gi"),
        ("api", "prod", "3Gi"),
    ] {
        project.write(
            &format!("apps/{app}/{environment}/app.yaml"),
            deployment(app, 1, memory),
        );
    }
    let report = project.write("quota.yaml", quota("7Gi")).check("");
    assert_eq!(
        (
            report.findings().len(),
            &report.finding("quota-deadlock")["targets"]
        ),
        (1, &json!(["prod"]))
    );
}

#[test]
fn environments_with_namespaces_of_their_own_do_not_share_nodes() {
    let project = Project::new();
    for name in ["dev", "prod"] {
        project.write(
            &format!("{name}/web.yaml"),
            with_metadata(&deployment("web", 1, "2Gi"), &format!("namespace: {name}")),
        );
    }
    assert_eq!(
        project.check("--node memory=4Gi").verdicts(),
        ["completes"; 2]
    );
}

#[test]
fn helm_values_with_no_chart_are_refused() {
    Project::copy("projects/shop")
        .check("--set replicas=2")
        .assert_refuses("there is none here");
}

#[test]
fn a_duplicate_counts_once() {
    let report = Project::of(&[
        &quota("2Gi"),
        &deployment("web", 1, "900Mi"),
        &deployment("web", 1, "1Gi"),
    ])
    .check("");
    assert_eq!(
        (report.findings(), report.verdicts()),
        (vec!["warning duplicate-object".into()], vec!["completes"])
    );
}

#[test]
fn nothing_in_a_dump_counts_twice() {
    let project = Project::copy("projects/platform");
    let steady =
        || project.check("app --cluster dump.yaml").rollout()["quotas"][0]["steady"].clone();
    assert_eq!(steady(), "5Gi");
    project.edit("dump.yaml", "limits.memory: 5Gi", "limits.memory: 1Gi");
    assert_eq!(steady(), "3Gi");
    assert_eq!(
        project
            .check("--cluster dump.yaml --cluster nodes.json")
            .findings(),
        ["error no-room-to-surge"]
    );
}

#[test]
fn clutter_is_skipped_and_counted() {
    let project = Project::copy("projects/clutter");
    project
        .write("node_modules/x/app.yaml", "kind: [")
        .write(".terraform/app.yaml", "kind: [");
    #[cfg(unix)]
    std::os::unix::fs::symlink(".", project.path().join("loop")).unwrap();
    let report = project.check("");
    assert_eq!(
        (report.code, report.findings(), report.all("skipped").len()),
        (0, vec![], 7)
    );
    assert!(!project.run("check").out.contains("compose.yaml"));
    assert_has(
        &project.run("check --verbose").out,
        "Skipped compose.yaml: Compose.",
    );
}

#[test]
fn a_needed_placeholder_gives_the_verdict_unknown() {
    for placeholder in ["'${MEMORY}'", "$(MEMORY)", "{{ memory }}"] {
        let report = Project::of(&[&quota("1Gi"), &deployment("web", 1, placeholder)]).check("");
        assert_eq!((report.code, report.verdicts()), (0, vec!["unknown"]));
        report.assert_says("placeholder-value", placeholder.trim_matches('\''));
    }
}

#[test]
fn settings_are_found_upward_and_flags_win() {
    let project = Project::new();
    project
        .write("k8s/web/app.yaml", deployment("web", 1, "4Gi"))
        .write("rolllint.yaml", "version: 1\nnodes: [{memory: 6Gi}]\n");
    assert_eq!(
        check(&project.path().join("k8s"), "web").verdicts(),
        ["stuck"]
    );
    assert_eq!(project.check("--node memory=8Gi").verdicts(), ["completes"]);
}

#[test]
fn bad_settings_get_their_line_and_a_suggestion() {
    for (settings, message) in [
        (
            "version: 1\nnamspace: shop\n",
            "rolllint.yaml:2: unknown key `namspace`; did you mean `namespace`?",
        ),
        (
            "nodes:\n  - cpu: 4\n    memory: 16GB\n",
            "rolllint.yaml:3: nodes[0].memory: `16GB`: expected a quantity",
        ),
        (
            "nodes:\n  - {count: 3, max: 2}\n",
            "rolllint.yaml:2: max 2 is below count 3",
        ),
        (
            "ignore:\n  - quota-dedlock\n",
            "rolllint.yaml:2: there is no rule `quota-dedlock`; did you mean `quota-deadlock`?",
        ),
        ("version: 2\n", "rolllint.yaml:1: version 2 is not known"),
    ] {
        let run = Project::copy("projects/shop")
            .write("rolllint.yaml", settings)
            .run("check");
        assert_eq!(run.code, 2);
        assert_has(&run.err, message);
    }
}

#[test]
fn a_named_target_has_its_own_options() {
    let project = Project::copy("projects/environments");
    let report = project
        .write(
            "rolllint.yaml",
            "targets:\n  - {name: small, path: dev, nodes: [{memory: 3Gi}]}\n",
        )
        .check("");
    assert_eq!(report.json["summary"]["targets"], json!(["small", "prod"]));
    assert_eq!(
        report.finding("no-room-to-surge")["targets"],
        json!(["small"])
    );
}

#[test]
fn init_writes_settings_that_load_and_never_replaces_any() {
    let project = Project::copy("projects/environments");
    let before = project.check("");
    assert!(
        project
            .run("init")
            .out
            .ends_with("Next, run: rolllint check .\n")
    );

    let after = project.check("");
    assert_eq!(after.all("findings"), before.all("findings"));
    assert_eq!(after.all("rollouts"), before.all("rollouts"));
    assert_eq!(project.run("init").code, 2);
    assert_has(&project.read("rolllint.yaml"), "prod (plain files)");
}

#[test]
fn a_slip_in_a_kind_or_version_is_refused_and_its_fix_shows_the_deadlock() {
    for (file, right, wrong) in [
        ("k8s/apiserver.yaml", "kind: Deployment", "kind: deployment"),
        ("k8s/apiserver.yaml", "kind: Deployment", "kind: Deploymnet"),
        ("k8s/apiserver.yaml", "apps/v1", "app/v1"),
        ("k8s/apiserver.yaml", "apps/v1", "apps"),
        (
            "k8s/quota.yaml",
            "kind: ResourceQuota",
            "kind: Resourcequota",
        ),
        ("k8s/quota.yaml", "apiVersion: v1", "apiVersion: policy/v1"),
    ] {
        let project = Project::copy("projects/shop");
        assert_eq!(
            project.edit(file, right, wrong).check("").findings(),
            ["error invalid-workload"],
            "{wrong}"
        );
        assert_eq!(
            project.check("--fix").findings(),
            ["error quota-deadlock"],
            "{wrong}"
        );
    }
    let others = [
        ("example.com/v1", "Deploymnet"),
        ("v1", "ImageStream"),
        ("v1alpha1", "Job"),
        ("v1", "Endpoints"),
    ];
    for (version, kind) in others {
        assert_eq!(
            Project::of(&[&object(version, kind, "web", "")])
                .check("")
                .code,
            0,
            "{version} {kind}"
        );
    }
    Project::of(&[&object("policy/v1", "PDB", "web", "")])
        .check("")
        .assert_says("invalid-workload", "PodDisruptionBudget");
    for kind in ["ＲｅｓｏｕｒｃｅＱｕｏｔａ", "Resource Quota (memory)"] {
        Project::of(&[&object("v1", kind, "web", "")])
            .check("")
            .assert_says("invalid-workload", "ASCII letters");
        Project::of(&[&object("apps/v1", kind, "web", "")])
            .check("")
            .assert_says("invalid-workload", "StatefulSet");
    }
}

#[test]
fn a_namespace_that_cannot_exist_is_refused_unless_it_is_a_stand_in() {
    for (written, finding) in [
        ("Tenant", "error invalid-workload"),
        ("' tenant'", "error invalid-workload"),
        ("tenant.", "error invalid-workload"),
        ("APP_NAMESPACE", "error quota-deadlock"),
    ] {
        let project = Project::copy("projects/shop");
        project.edit(
            "k8s/apiserver.yaml",
            "namespace: tenant",
            &format!("namespace: {written}"),
        );
        assert_eq!(project.check("").findings(), [finding], "{written}");
    }
}

#[test]
fn what_a_paste_leaves_in_a_file_is_named() {
    let manifest = Project::copy("projects/shop").read("k8s/quota.yaml");
    for (pasted, cause) in [
        (manifest.replacen(": ", ":\u{a0}", 1), "no-break space"),
        (format!("```yaml\n{manifest}```\n"), "Markdown fence"),
        (format!("// exported\n{manifest}"), "`//` starts no comment"),
        (
            "// exported\n{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\"\n}\n".into(),
            "`//` starts no comment",
        ),
    ] {
        Project::of(&[&pasted]).check("").assert_refuses(cause);
    }
}

#[test]
fn numbers_in_the_settings_may_be_quoted() {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);
    project.write(
        "rolllint.yaml",
        "version: '1'\nnodes: [{cpu: '4', count: '2', max: '3', pods: '10'}]",
    );
    assert_eq!(project.check("").json["summary"]["nodes"], 2);
}
