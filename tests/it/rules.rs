//! Each rule's page, and the further cases in `fixtures/rules`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::support::*;

fn check_page(path: &Path, extra_flags: &str) {
    let page: BTreeMap<String, String> =
        serde_yaml::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(page["id"], path.file_stem().unwrap().to_str().unwrap());
    assert!(
        ["what", "why", "cure"]
            .iter()
            .all(|part| page[*part].trim().ends_with('.')),
        "{}",
        page["id"]
    );
    let [bad, good] = ["bad", "good"].map(|example| {
        let (project, mut flags) = (
            Project::new(),
            format!(
                "{} {extra_flags}",
                page.get("flags").map_or("", String::as_str)
            ),
        );
        match page.get("beside") {
            Some(manifest) => project
                .write("app.yaml", manifest)
                .write(".github/workflows/deploy.yml", &page[example]),
            None => project.write("app.yaml", &page[example]),
        };
        if let Some(before) = page.get("before") {
            project.write("before.yaml", before);
            flags += " --from before.yaml";
        }
        if page["id"].starts_with("drain-") {
            project
                .run(&format!("drain --format json {flags}"))
                .report()
        } else {
            project.check(&flags)
        }
    });
    assert_eq!(
        bad.findings(),
        [format!("{} {}", page["severity"], page["id"])]
    );
    assert_eq!((good.findings(), good.code), (vec![], 0), "{}", page["id"]);
}

#[test]
fn each_bad_example_fires_its_rule_alone_and_each_good_one_nothing() {
    let listed = Project::new().run("rules").out;
    assert_eq!(
        listed.lines().count(),
        top().join("rules").read_dir().unwrap().count()
    );
    for id in listed.lines().map(|line| line.split(' ').next().unwrap()) {
        check_page(&top().join(format!("rules/{id}.yaml")), "");
    }
}

#[test]
fn the_example_custom_rules_do_what_their_pages_say() {
    let pages: Vec<_> = top()
        .join("docs/custom-rules")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(pages.len(), 3);
    for page in pages {
        check_page(
            &page,
            &format!(
                "--custom-rules {}",
                shell_words::quote(page.to_str().unwrap())
            ),
        );
    }
}

#[test]
fn fixtures_fire_and_look_alikes_do_not() {
    for rule in folders(&top().join("fixtures/rules")) {
        for case in folders(&rule) {
            let [id, name] = [&rule, &case].map(|path| path.file_name().unwrap().to_str().unwrap());
            let report = check(
                &case,
                if case.join("before.yaml").exists() {
                    "--from before.yaml"
                } else {
                    ""
                },
            );
            let own: Vec<_> = report
                .findings()
                .into_iter()
                .filter(|finding| finding.ends_with(id))
                .collect();
            assert_ne!(report.code, 2, "{id}/{name}");
            match name.split('-').next().unwrap() {
                "fires" => assert_eq!(own.len(), 1, "{id}/{name}"),
                "warns" => assert_eq!(own, [format!("warning {id}")], "{id}/{name}"),
                _ => assert_eq!(own, [""; 0], "{id}/{name}"),
            }
        }
    }
}

#[test]
fn a_workload_is_found_wherever_it_stands_among_merged_objects() {
    let config = |name| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n");

    for position in 0..3 {
        let mut objects = vec![config("a"), config("b"), config("c")];
        objects.insert(position, deployment("web", 1, "1Gi").replace("---\n", ""));
        let project = Project::new();
        project.write("app.yaml", objects.concat());

        let report = project.check("");
        assert_eq!(report.findings(), ["error merged-documents"], "{position}");
        report.assert_says("merged-documents", "Deployment web is never applied");
    }
}

#[test]
fn a_pod_that_never_gets_ready_says_what_is_left_serving() {
    let config = object("v1", "ConfigMap", "settings", "data: {level: info}");
    let env = "env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: levl}}}],";
    for (kind, spec, left) in [
        ("Deployment", "replicas: 2,", "all 2 old pods keep serving"),
        ("Deployment", "replicas: 8,", "6 of 8 old pods left serving"),
        (
            "Deployment",
            "replicas: 3, strategy: {type: Recreate},",
            "no pod will be left serving",
        ),
        (
            "StatefulSet",
            "replicas: 3,",
            "2 of 3 old pods left serving",
        ),
        ("StatefulSet", "replicas: 1,", "no pod will be left serving"),
    ] {
        let report = Project::of(&[
            &config,
            &workload("web", spec, "", env).replace("Deployment", kind),
        ])
        .check("");
        assert_eq!(
            (report.verdicts(), report.findings()),
            (vec!["stuck"], vec!["error missing-config-key".into()])
        );
        report.assert_says("missing-config-key", left);
        report.assert_says("missing-config-key", "use the key level");
    }
}

#[test]
fn a_field_at_the_wrong_depth_is_told_where_it_belongs() {
    for (spec, pod, container, intent) in [
        (
            "strategy: {maxSurge: 1},",
            "",
            "",
            "under the strategy's rollingUpdate",
        ),
        ("", "replicas: 2,", "", "under the Deployment's own spec"),
        ("", "", "limits: {cpu: 1},", "under a container's resources"),
        (
            "",
            "",
            "resources: {memory: 1Gi},",
            "under requests or limits",
        ),
        (
            "",
            "",
            "nodeSelector: {a: b},",
            "under the pod template's spec",
        ),
        (
            "",
            "",
            "resources: {request: {cpu: 1}},",
            "did you mean requests?",
        ),
    ] {
        Project::of(&[&workload("web", spec, pod, container)])
            .check("")
            .assert_says("unknown-field", intent);
    }
}

#[test]
fn a_custom_rule_means_the_same_whichever_functions_it_names() {
    let project = Project::of(&[&workload("web", "paused: null,", "", &requests("1Gi"))]);

    for condition in [
        "pod.requests.memory * 2.0 == quantity('2Gi') && quantity('1') / quantity(2) == 0.5",
        "-quantity('1') < 0.0 && int(quantity('1500m')) == 1 && string(quantity('1Ki')) == '1024'",
        "quantity('1Gi').add(1).isGreaterThan(quantity(pod.requests.memory))",
        "duration('1.5h') - duration('30m') == duration('1h') && duration('2m').getSeconds() == 120",
        "string(timestamp('2030-05-06T07:08:09.5+02:00') + duration('1h')) == \
         '2030-05-06T06:08:09.5Z'",
        "timestamp('2030-05-06T07:08:09+02:00').getHours() == 7",
        "timestamp(0).getHours('-01:30') == 22 && timestamp(0).getDayOfWeek('UTC') == 4",
        "!has(object.spec.paused) && !('paused' in object.spec) && size(object.spec) == 2",
        "object.spec.paused == null && object.spec['paused'] == null",
        "type(rollout.replicas) == int && type(1u + 2u) == uint && string(b'a' + bytes('b')) == 'ab'",
        "{1: 'a', true: 'b'}[1] == 'a' && [1, 2, 3].map(n, n > 1, n * 2) == [4, 6]",
    ] {
        for beside in ["true", "object.kind.lowerAscii() == 'deployment'"] {
            let rule = format!(
                "{{id: house, severity: error, what: x, expression: \"{beside} && {condition}\"}}"
            );
            let run = project
                .write("rule.yaml", rule)
                .run("check app.yaml --custom-rules rule.yaml");
            assert_eq!(run.code, 0, "{condition}: {}{}", run.out, run.err);
        }
    }
}
