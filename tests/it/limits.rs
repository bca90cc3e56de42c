//! Input past a limit gets a clear refusal. On Linux each run has a cap on its memory and its
//! processor time.

use crate::support::*;

fn capped(project: &Project, arguments: &str) -> Report {
    if !cfg!(target_os = "linux") {
        return project.check(arguments);
    }
    let mut shell = assert_cmd::Command::new("sh");
    let script =
        format!("ulimit -d 2000000; ulimit -t 120; exec \"$0\" check --format json {arguments}");
    let path = format!(
        "{}:{}",
        project.path().join("bin").display(),
        std::env::var("PATH").unwrap()
    );
    shell
        .current_dir(project.path())
        .env("PATH", path)
        .env("RAYON_NUM_THREADS", "2");
    Run::of(shell.args(["-c", &script, env!("CARGO_BIN_EXE_rolllint")])).report()
}

fn config(data: &str) -> Project {
    Project::of(&[&object("v1", "ConfigMap", "a", data)])
}

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let project = Project::new();
    std::fs::File::create(project.path().join("huge.yaml"))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    capped(&project, "huge.yaml").assert_refuses("larger than 256 MiB");

    // In a folder, it is another tool's data unless it starts as a manifest does.
    project.write("app.yaml", deployment("web", 1, "1Gi"));
    let report = capped(&project, "");
    assert_eq!(
        (report.code, &report.all("skipped")[0]["file"]),
        (0, &"huge.yaml".into())
    );
}

#[test]
fn nesting_has_a_limit_that_aliases_cannot_get_round() {
    let nested =
        |depth: usize, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(
        capped(&config(&format!("x: {}", nested(1900, ""))), "").code,
        0
    );
    capped(&config(&format!("x: {}", nested(200_000, ""))), "").assert_refuses("2000 levels");
    capped(&config(&format!("x:\n{}a", "- ".repeat(200_000))), "").assert_refuses("2000 levels");
    capped(
        &config(&format!(
            "x: &x {}\nz: {}",
            nested(1500, ""),
            nested(1500, "*x")
        )),
        "",
    )
    .assert_refuses("2000 levels");
}

#[test]
fn aliases_cannot_expand_without_bound() {
    let levels: String = (1..30)
        .map(|level| {
            format!(
                "l{level}: &l{level} [{}]\n",
                format!("*l{},", level - 1).repeat(9)
            )
        })
        .collect();
    capped(&config(&format!("l0: &l0 [a]\n{levels}")), "")
        .assert_refuses("aliases expand to more than");
}

#[test]
fn replicas_and_nodes_have_limits() {
    assert_eq!(
        capped(
            &Project::of(&[&quota("1Ei"), &deployment("web", 1_000_000, "1Gi")]),
            ""
        )
        .verdicts(),
        ["completes"]
    );
    capped(
        &Project::of(&[&deployment("web", 2_000_000_000, "1Gi")]),
        "",
    )
    .assert_refuses("limit of 1000000");
    assert_has(
        &config("").run("check --node count=4000000000").err,
        "limit of 20000",
    );
    capped(&config(""), "--node count=20000 --node count=1").assert_refuses("limit of 20000");
}

#[test]
fn values_at_the_edge_of_their_range_do_not_overflow() {
    let spec = "replicas: 1000000, minReadySeconds: 2147483646, progressDeadlineSeconds: \
                2147483647, strategy: {rollingUpdate: {maxSurge: 4294967295%, maxUnavailable: \
                2147483647}},";
    let probe = "readinessProbe: {tcpSocket: {port: 1}, periodSeconds: 2147483647, \
                 successThreshold: 2147483647},";
    let project = Project::of(&[
        &quota("9e99"),
        &budget("web", "minAvailable: 2147483647"),
        &workload("web", spec, "", &format!("{probe} {}", requests("8Ei"))),
    ]);
    assert_eq!(capped(&project, "--timeout 1s").code, 1);
    assert_eq!(
        capped(
            project.edit("app.yaml", "8Ei", "1e999"),
            "--node memory=1e999,count=3"
        )
        .verdicts(),
        ["stuck"]
    );
}

#[test]
fn a_search_that_would_take_too_long_says_at_risk() {
    let others: String = (0..37)
        .map(|number| {
            workload(
                &format!("small{number}"),
                "strategy: {type: Recreate},",
                "",
                &requests(&format!("{}Mi", 1600 + number)),
            )
        })
        .collect();
    let report = capped(
        &Project::of(&[&deployment("web", 1, "3Gi"), &others]),
        "--node memory=6Gi,count=13",
    );
    assert_eq!((report.code, report.verdicts()[0]), (0, "at-risk"));
    report.assert_says("no-room-to-surge", "too many others to try them all");
}

#[test]
#[cfg(target_os = "linux")]
fn a_pipe_or_a_device_among_the_paths_gets_a_message() {
    let project = config("");
    assert_cmd::Command::new("mkfifo")
        .arg(project.path().join("pipe.yaml"))
        .assert()
        .success();
    capped(&project, "").assert_refuses("not a regular file");
    capped(&project, "app.yaml /dev/zero").assert_refuses("not a regular file");
    std::os::unix::fs::symlink("gone", project.path().join("dangling.yaml")).unwrap();
    capped(&project, "dangling.yaml").assert_refuses("cannot be read");
    capped(&project, "- </dev/zero").assert_refuses("larger than 256 MiB");
}

#[test]
#[cfg(target_os = "linux")]
fn a_renderer_that_hangs_floods_or_fails_gets_a_message() {
    for (script, flags, message) in [
        (
            "exec sleep 600",
            "--render-timeout 1s",
            "did not finish within 1s",
        ),
        ("exec cat /dev/zero", "", "printed more than 256 MiB"),
        ("echo its own words >&2; exit 1", "", "its own words"),
    ] {
        let project = Project::new();
        project
            .write("kustomization.yaml", "resources: []")
            .write("bin/kustomize", format!("#!/bin/sh\n{script}\n"));
        assert_cmd::Command::new("chmod")
            .arg("+x")
            .arg(project.path().join("bin/kustomize"))
            .assert()
            .success();
        capped(&project, flags).assert_refuses(message);
    }
}

#[cfg(unix)]
fn link(project: &Project, name: &str, target: &str) {
    let path = project.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, path).unwrap();
}

/// Makes 11 folders below `parent`, each with a link to every other.
#[cfg(unix)]
fn link_to_each_other(project: &Project, parent: &str) {
    for one in 0..11 {
        for other in (0..11).filter(|other| *other != one) {
            let name = format!("{parent}/{one}/to-{other}");
            link(project, &name, &format!("../{other}"));
        }
    }
}

#[test]
#[cfg(unix)]
fn folders_that_link_to_each_other_are_refused_unless_they_are_excluded() {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);
    link_to_each_other(&project, "maze");
    capped(&project, "").assert_refuses("more than 10000 further links");

    project.write("rolllint.yaml", "exclude: [maze]");
    assert_eq!(capped(&project, "").verdicts(), ["completes"]);
}

#[test]
#[cfg(unix)]
fn links_that_double_at_each_level_are_refused() {
    let project = Project::new();
    project.write("30/app.yaml", deployment("web", 1, "1Gi"));
    for level in 0..30 {
        for side in ["left", "right"] {
            let target = format!("../{}", level + 1);
            link(&project, &format!("{level}/{side}"), &target);
        }
    }
    capped(&project, "").assert_refuses("more than 10000 further links");
}

#[test]
#[cfg(unix)]
fn each_environment_gets_the_objects_of_a_folder_that_it_links_to() {
    let project = Project::new();
    project
        .write("common/app.yaml", deployment("web", 2, "1Gi"))
        .write("envs/dev/quota.yaml", quota("8Gi"))
        .write("envs/prod/quota.yaml", quota("2Gi"));
    link(&project, "envs/dev/common", "../../common");
    link(&project, "envs/prod/common", "../../common");

    let report = capped(&project, "envs");
    assert_eq!(report.verdicts(), ["completes", "stuck"]);
}

fn write_chart(project: &Project, name: &str, dependencies: &[String]) {
    let entries: Vec<_> = dependencies
        .iter()
        .map(|name| format!("{{name: {name}, version: 1.0.0, repository: 'file://../{name}'}}"))
        .collect();
    project.write(
        &format!("{name}/Chart.yaml"),
        format!(
            "apiVersion: v2\nname: {name}\nversion: 1.0.0\ndependencies: [{}]\n",
            entries.join(", ")
        ),
    );
}

/// Each chart of a layer depends on both of the next. The top ones are `a0` and `b0`.
fn diamond_of_charts(layers: usize) -> Project {
    let project = Project::new();
    for layer in 0..layers {
        let mut next = vec![format!("a{}", layer + 1), format!("b{}", layer + 1)];
        if layer + 1 == layers {
            next.clear();
        }
        write_chart(&project, &format!("a{layer}"), &next);
        write_chart(&project, &format!("b{layer}"), &next);
    }
    project
}

#[test]
fn charts_that_depend_on_each_other_are_refused() {
    let project = Project::new();
    write_chart(&project, "front", &["back".into()]);
    write_chart(&project, "back", &["front".into()]);
    capped(&project, "front").assert_refuses("circle: front -> back -> front");

    project.write(
        "kustomization.yaml",
        "helmGlobals: {chartHome: .}\nhelmCharts: [{name: back}]",
    );
    capped(&project, "kustomization.yaml").assert_refuses("circle: back -> front -> back");
}

#[test]
fn a_diamond_of_charts_has_a_limit() {
    capped(&diamond_of_charts(30), "a0").assert_refuses("more than 1000 charts");

    // The last layer is copied 64 times.
    let project = diamond_of_charts(8);
    project.write("a7/data.bin", vec![0; 10 << 20]);
    capped(&project, "a0").assert_refuses("more than 512 MiB");
}

#[test]
#[ignore = "needs helm"]
fn a_small_diamond_of_charts_is_rendered() {
    let project = diamond_of_charts(3);
    let template = deployment("web-{{ .Template.BasePath | adler32sum }}", 1, "1Gi");
    project.write("a2/templates/app.yaml", template);
    assert_eq!(capped(&project, "a0").verdicts(), ["completes"; 2]);
}

#[test]
#[cfg(unix)]
fn links_in_a_chart_have_the_same_limit() {
    let project = Project::new();
    write_chart(&project, "web", &[]);
    link_to_each_other(&project, "web/templates");
    capped(&project, "").assert_refuses("more than 10000 further links");
}

#[test]
fn a_custom_rule_has_a_limit_on_its_work_and_on_its_values() {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);

    for expression in [
        "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(a, ".repeat(10) + "true" + &")".repeat(10),
        format!("['ab']{}.size() == 1", ".map(x, x + x)".repeat(40)),
    ] {
        let rule =
            format!("{{id: slow, severity: warning, what: x, expression: \"{expression}\"}}");
        project.write("rule.yaml", rule);

        let report = capped(&project, "app.yaml --custom-rules rule.yaml");
        report.assert_refuses("more than 5000000 steps");
    }
}

/// Checks some workloads against a policy, which must refuse none of them and say what it needs.
fn assert_not_evaluated(policy: &str, need: &str) {
    let workloads: String = (0..10)
        .map(|number| deployment(&format!("web{number}"), 1, "1Gi"))
        .collect();
    let report = capped(&Project::of(&[&workloads, policy]), "");

    assert_eq!(report.findings(), ["note policy-not-evaluated"], "{policy}");
    assert_eq!(report.code, 0);

    let label = &report.finding("policy-not-evaluated")["labels"][0];
    assert_has(text(&label["text"]), need);
}

const STEPS: &str = "more than 1000000 steps";

fn kyverno(body: &str) -> String {
    let rule = format!("{{name: a, match: {{any: [{{resources: {{kinds: [Pod]}}}}]}}, {body}}}");
    let spec = format!("spec: {{validationFailureAction: Enforce, rules: [{rule}]}}");
    object("kyverno.io/v1", "ClusterPolicy", "grows", &spec)
}

fn denial_unless_empty(expression: &str) -> String {
    let condition = format!("{{key: '{{{{ {expression} }}}}', operator: NotEquals, value: ''}}");
    format!("deny: {{conditions: [{condition}]}}")
}

#[test]
fn jmespath_that_doubles_leaves_its_policy_not_evaluated() {
    let expression = format!("to_string(request.object{})", " | [@, @]".repeat(32));
    let body = format!("validate: {{{}}}", denial_unless_empty(&expression));
    assert_not_evaluated(&kyverno(&body), STEPS);
}

#[test]
fn kyverno_variables_that_expand_each_other_leave_their_policy_not_evaluated() {
    let entries: String = (0..40)
        .map(|level| {
            let twice = format!("{{{{ v{level} }}}}").repeat(2);
            format!(", {{name: v{}, variable: {{value: '{twice}'}}}}", level + 1)
        })
        .collect();
    let body = format!(
        "context: [{{name: v0, variable: {{value: ab}}}}{entries}], validate: {{{}}}",
        denial_unless_empty("v40")
    );
    assert_not_evaluated(&kyverno(&body), STEPS);
}

#[test]
fn nested_foreach_leaves_its_policy_not_evaluated() {
    let open = "foreach: [{list: '`[1, 2, 3, 4, 5, 6, 7, 8, 9]`', ".repeat(12);
    let close = "}]".repeat(12);

    let validation = format!("validate: {{{open}pattern: {{kind: Pod}}{close}}}");
    assert_not_evaluated(&kyverno(&validation), STEPS);
    assert_not_evaluated(&kyverno(&format!("mutate: {{{open}{close}}}")), STEPS);
}

#[test]
fn a_patch_that_doubles_the_object_leaves_its_policy_not_evaluated() {
    let copies: String = (0..40)
        .map(|number| format!("{{op: copy, from: /spec, path: /spec/copy{number}}}, "))
        .collect();
    let body = format!("mutate: {{patchesJson6902: '[{copies}]'}}");
    assert_not_evaluated(&kyverno(&body), STEPS);
}

#[test]
fn cel_variables_that_double_leave_their_policy_not_evaluated() {
    let variables: String = (0..40)
        .map(|level| {
            let twice = format!("[variables.v{level}, variables.v{level}]");
            format!(", {{name: v{}, expression: '{twice}'}}", level + 1)
        })
        .collect();
    let policy = format!(
        "spec: {{variables: [{{name: v0, expression: '1'}}{variables}], validations: \
         [{{expression: variables.v40 != variables.v40}}]}}"
    );
    let binding = "spec: {policyName: grows, validationActions: [Deny]}";

    let version = "admissionregistration.k8s.io/v1";
    let objects = object(version, "ValidatingAdmissionPolicy", "grows", &policy)
        + &object(
            version,
            "ValidatingAdmissionPolicyBinding",
            "grows",
            binding,
        );
    assert_not_evaluated(&objects, STEPS);
}

fn gatekeeper(kind: &str, body: &str) -> String {
    let rego = format!("package p\nviolation[{{\"msg\": \"no\"}}] {{\n{body}\n}}");
    let template = serde_json::json!({
        "crd": {"spec": {"names": {"kind": kind}}},
        "targets": [{"target": "admission.k8s.gatekeeper.sh", "rego": rego}],
    });
    let name = kind.to_lowercase();

    object(
        "templates.gatekeeper.sh/v1",
        "ConstraintTemplate",
        &name,
        &format!("spec: {template}"),
    ) + &object("constraints.gatekeeper.sh/v1beta1", kind, &name, "spec: {}")
}

/// Rego that makes `NAME0` to `NAME40`, each from the one before, which `step` calls `$`.
fn rego_chain(name: &str, start: &str, step: &str) -> String {
    let steps = (0..40).map(|level| {
        let value = step.replace('$', &format!("{name}{level}"));
        format!("{name}{} := {value}\n", level + 1)
    });
    format!("{name}0 := {start}\n{}", String::from_iter(steps))
}

#[test]
fn rego_that_builds_huge_values_is_not_evaluated() {
    for body in [
        "count(numbers.range(1, 2000000000)) > 0".into(),
        rego_chain("a", "\"ab\"", "concat(\"\", [$, $])"),
        rego_chain("a", "\"ab\"", "replace($, \"\", $)"),
        rego_chain("a", "[1]", "array.concat($, $)"),
        rego_chain("a", "1", "[$, $]") + "not json.marshal(a30)",
    ] {
        assert_not_evaluated(&gatekeeper("Grows", &body), "rolllint's limit");
    }
}

#[test]
fn rego_that_never_ends_is_not_evaluated() {
    let nested = "a := numbers.range(1, 1000)\na[_] + a[_] + a[_] + a[_] == 0";
    let comparison =
        rego_chain("a", "1", "[$, $]") + &rego_chain("b", "1", "[$, $]") + "a40 == b40";

    for body in [nested, &comparison] {
        assert_not_evaluated(&gatekeeper("Slow", body), "more time than");
    }
}
