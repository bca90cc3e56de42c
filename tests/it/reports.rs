use std::process::Stdio;

use serde_json::Value;

use crate::support::*;

fn scenario(name: &str, arguments: &str) -> String {
    Run::of(&mut command(
        &top().join("fixtures/scenarios").join(name),
        &format!("{arguments} manifests.yaml"),
    ))
    .out
}

#[test]
fn each_format_of_the_example() {
    let project = Project::copy("projects/shop");
    for format in [
        "human", "short", "json", "github", "gitlab", "junit", "markdown",
    ] {
        insta::assert_snapshot!(
            format,
            project.run(&format!("check k8s --format {format}")).out
        );
    }
}

#[test]
fn simulations_are_drawn_in_80_columns_of_ascii() {
    let long = Project::of(&[
        &quota("200Gi"),
        &workload(
            "web",
            "replicas: 150, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},",
            "",
            &requests("1Gi"),
        ),
    ]);
    for (name, drawn) in [
        ("deadlock", scenario("quota-no-room-to-surge", "simulate")),
        ("slow", scenario("quota-full-four-replicas", "simulate")),
        (
            "stateful-set",
            scenario("quota-full-statefulset", "simulate"),
        ),
        (
            "new-node",
            Project::of(&[&deployment("web", 3, "4Gi")])
                .run("simulate --node cpu=8,memory=7Gi,count=3,max=6,scale-up=200s")
                .out,
        ),
        ("folded", long.run("simulate").out),
    ] {
        assert!(
            drawn.is_ascii() && drawn.lines().all(|line| line.len() <= 80),
            "{drawn}"
        );
        insta::assert_snapshot!(name, drawn);
    }
    insta::assert_snapshot!(
        "one-workload-in-markdown",
        scenario(
            "quota-no-room-to-surge",
            "simulate --workload apiserver --format markdown"
        )
    );
}

#[test]
fn a_simulation_in_json_has_the_steps_and_the_size_for_all_at_once() {
    let drawn: Value = serde_json::from_str(&scenario(
        "quota-no-room-to-surge",
        "simulate --format json",
    ))
    .unwrap();
    assert_eq!(
        (
            &drawn["rollouts"][0]["steps"][1]["blocked"],
            text(&drawn["quotas"][0]["allAtOnce"]["peak"])
        ),
        (&true.into(), "10Gi")
    );
    assert_has(
        &Project::copy("projects/shop")
            .run("simulate --workload apisrver")
            .err,
        "did you mean `apiserver`?",
    );
}

#[test]
fn ci_formats_have_paths_from_the_top_of_the_repository_and_stable_fingerprints() {
    let project = Project::copy("projects/shop");
    project.commit();
    let result = || {
        let run = Run::of(&mut command(
            &project.path().join("k8s"),
            "check --format sarif --output ../out.sarif",
        ));
        assert_has(&run.out, "error[quota-deadlock]");
        serde_json::from_str::<Value>(&project.read("out.sarif")).unwrap()["runs"][0]["results"][0]
            .clone()
    };
    let first = result();
    assert_eq!(
        first["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "k8s/apiserver.yaml"
    );
    assert_eq!(
        first["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "k8s/quota.yaml"
    );
    project.edit("k8s/apiserver.yaml", "kind:", "# moved\nkind:");
    assert_eq!(
        result()["partialFingerprints"],
        first["partialFingerprints"]
    );
}

#[test]
fn names_stay_text_in_every_format() {
    const NAME: &str = "a\n::error::b\r##[warning]c ##VSO[task.complete]\u{ffff} \x1b[31m\u{9b}\u{202e}<img src=x> [d](http://e) | `f` @g ]]> \
         %0A";
    let quoted = serde_json::to_string(NAME)
        .unwrap()
        .replace('\u{9b}', "\\x9b")
        .replace('\u{ffff}', "\\uffff");
    let project = Project::new();
    let manifests = [
        quota("1Gi").replace("compute", &quoted),
        deployment("web", 1, "1Gi"),
        workload("api", "", "", "").replace("{name: api}", &format!("{{name: {quoted}}}")),
    ];
    project.write(
        if cfg!(unix) {
            "::error::\n<b>.yaml"
        } else {
            "app.yaml"
        },
        manifests.concat(),
    );
    let formats = [
        "human", "short", "json", "sarif", "github", "gitlab", "junit", "markdown",
    ]
    .map(|format| format!("check --format {format}"));
    for arguments in formats.iter().map(String::as_str).chain([
        "simulate",
        "simulate --format markdown",
        "simulate --format json",
    ]) {
        let out = project.run(arguments).out;
        assert!(
            !out.contains(['\x1b', '\r', '\u{9b}', '\u{202e}', '\u{ffff}'])
                && !out.contains("##[w")
                && !out.contains("##VSO["),
            "{arguments}:\n{out}"
        );
        let commands = out
            .lines()
            .filter(|line| line.trim_start().starts_with("::"))
            .count();
        assert_eq!(
            commands,
            if arguments.ends_with("github") { 2 } else { 0 },
            "{arguments}:\n{out}"
        );
        match arguments.rsplit(' ').next().unwrap() {
            "json" => assert!(
                serde_json::from_str::<Value>(&out).unwrap()["rollouts"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|one| one["name"] == NAME)
            ),
            "sarif" => assert_has(
                text(
                    &serde_json::from_str::<Value>(&out).unwrap()["runs"][0]["results"][1]["message"]
                        ["text"],
                ),
                "\\[d\\](http://e)",
            ),
            "gitlab" => assert_has(
                text(&serde_json::from_str::<Value>(&out).unwrap()[1]["description"]),
                "a\\n::error::b",
            ),
            "junit" => {
                let document = roxmltree::Document::parse(&out).unwrap();
                assert!(document.descendants().all(|node| !node.has_tag_name("img")));
                assert!(document.descendants().any(|node| {
                    node.attribute("name")
                        .is_some_and(|name| name.contains("<img src=x>"))
                }));
            }
            "markdown" => assert!(
                !["<img", "<b>", "[d]", "`f`", "@g", "http://"]
                    .iter()
                    .any(|markup| out.contains(markup)),
                "{out}"
            ),
            "github" => assert_has(&out, "%250A"),
            _ => {}
        }
    }
}

#[test]
fn colour_is_only_for_terminals_unless_asked_for() {
    let project = Project::copy("projects/shop");
    assert_eq!(
        ["check", "check --color always"]
            .map(|arguments| project.run(arguments).out.contains('\x1b')),
        [false, true]
    );
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut rolllint = std::process::Command::new(env!("CARGO_BIN_EXE_rolllint"));
    let output = rolllint
        .current_dir(top())
        .args(["check", "fixtures/projects/shop"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let with = |threads| {
        Run::of(
            command(top(), "check fixtures/rules --format json").env("RAYON_NUM_THREADS", threads),
        )
        .out
    };
    assert_eq!(with("1"), with("8"));
}

#[test]
fn sarif_keeps_to_what_code_scanning_takes_and_says_what_it_left_out() {
    let workloads = (0..25_001).map(|number| {
        let workload = deployment(&format!("web{number}"), 1, "1Gi");
        with_metadata(&workload, &format!("namespace: team{number}")).replace("app:1", "shop/App:1")
    });
    let project = Project::of(&[&String::from_iter(workloads)]);
    project.run("check --format sarif --output out.sarif");

    let report: Value = serde_json::from_str(&project.read("out.sarif")).unwrap();
    let run = &report["runs"][0];
    assert_eq!(run["results"].as_array().unwrap().len(), 25_000);
    assert_has(
        &run["invocations"].to_string(),
        "leaves out the least severe 1 finding",
    );
}
