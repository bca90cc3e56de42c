//! What a reviewer is shown: the figures that moved, and each cause once.

use serde_json::json;

use crate::support::*;

#[test]
fn only_what_moved_is_a_change() {
    let project = Project::of(&[
        &deployment("web", 3, "1Gi"),
        &deployment("api", 1, "1Gi"),
        &quota("10Gi"),
    ]);
    project.commit();
    assert!(project.check("--from-ref HEAD").all("changes").is_empty());

    project.edit(
        "app.yaml",
        "replicas: 3",
        "minReadySeconds: 30, replicas: 4",
    );
    let report = project.check("--from-ref HEAD --node name=main,memory=8Gi,count=2");
    let [pool, quota, web] = report.all("changes") else {
        panic!("{:#}", report.json)
    };

    let room = |steady, peak, limit, percent| json!({"steady": steady, "peak": peak, "limit": limit, "peakPercent": percent});
    assert_eq!(quota["before"], room("4Gi", "5Gi", "10Gi", 50));
    assert_eq!(quota["after"], room("5Gi", "6Gi", "10Gi", 60));
    assert_eq!(pool["name"], "main");
    assert_eq!(pool["after"], room("5Gi", "6Gi", "16Gi", 38));
    assert_eq!(web["name"], "web");
    assert_ne!(web["before"]["worstSeconds"], web["after"]["worstSeconds"]);

    let shown = project.run("check --from-ref HEAD").out;
    assert!(shown.starts_with("What this change does"), "{shown}");
    assert_has(&shown, "5Gi of 10Gi (50%) → 6Gi of 10Gi (60%)");
}

#[test]
fn the_hook_compares_with_head_once_there_is_one() {
    let project = Project::of(&[&deployment("web", 1, "1Gi"), &quota("10Gi")]);
    let hook = || project.run("check --from-head --changed app.yaml");

    project.git("init -q");
    assert_eq!(hook().code, 0);

    project
        .commit()
        .edit("app.yaml", "memory: 1Gi", "memory: 2Gi");
    assert_has(&hook().out, "(20%) → 4Gi of 10Gi (40%)");
}

#[test]
fn headroom_is_asked_of_nodes_too_and_may_be_a_setting() {
    let project = Project::of(&[&deployment("web", 2, "1Gi")]);
    assert!(project.check("--node memory=4Gi").findings().is_empty());

    project.write("rolllint.yaml", "headroom: 30%");
    project
        .check("--node memory=4Gi")
        .assert_says("low-headroom", "3Gi of 4Gi (75%)");
    assert!(
        project
            .check("--node memory=4Gi --headroom 25%")
            .findings()
            .is_empty()
    );
}

fn crowd(workloads: usize) -> String {
    (0..workloads)
        .map(|number| deployment(&format!("web{number}"), 1, &format!("{}Mi", 100 + number)))
        .collect()
}

#[test]
fn findings_with_one_cause_are_told_once_with_a_remedy_for_all() {
    let project = Project::of(&[
        &deployment("web", 1, "2Gi"),
        &deployment("api", 2, "1Gi"),
        &deployment("queue", 12, "1Gi"),
        &quota("16Gi"),
    ]);
    assert_eq!(project.check("").findings().len(), 3);

    for format in ["human", "markdown"] {
        let shown = project.run(&format!("check --format {format}")).out;
        assert_eq!(shown.matches("raise requests.memory").count(), 1, "{shown}");
        assert_has(&shown, "in compute to 19Gi; that cures all 3");
    }
    assert_eq!(
        project.run("check --verbose").out.matches("help:").count(),
        3
    );

    assert!(
        project
            .edit("app.yaml", "16Gi", "19Gi")
            .check("")
            .findings()
            .is_empty()
    );
}

#[test]
fn full_nodes_are_one_cause_too() {
    let project = Project::of(&[&deployment("web", 1, "2Gi"), &deployment("api", 1, "2Gi")]);
    assert_has(
        &project.run("check --node memory=4Gi").out,
        "add one more node (more to pay for); that cures both",
    );
}

#[test]
fn a_large_run_ends_with_a_table_and_fits_the_terminal() {
    let project =
        Project::of(&[&crowd(12).replace("'app:1'", &format!("'App:{}'", "1".repeat(200)))]);

    for columns in [60, 80, 140] {
        let run = Run::of(command(project.path(), "check").env("COLUMNS", columns.to_string()));
        assert_has(&run.out, "invalid-image  error     12");
        assert!(
            run.out.lines().all(|line| line.chars().count() <= columns),
            "{}",
            run.out
        );
    }
}

#[test]
fn markdown_fits_a_comment_with_errors_first() {
    let warned = budget("nobody", "minAvailable: 1");
    let project = Project::of(&[&warned, &crowd(400).replace("'app:1'", "'App:1'")]);
    let shown = project.run("check --format markdown").out;

    assert!(shown.len() < 65_536);
    assert!(
        shown.lines().nth(2).unwrap().starts_with("### error"),
        "{shown}"
    );
    for part in ["<details>", "A comment has no room for", "Found 400 errors"] {
        assert_has(&shown, part);
    }
}

#[test]
fn the_team_orders_the_remedies_or_leaves_some_out() {
    for (settings, flags, written) in [
        ("", "", "requests.memory: 2Gi"),
        ("remedies: [recreate, quota]", "", "Recreate"),
        (
            "remedies: [recreate]",
            "--remedies budget,unavailable",
            "maxUnavailable: 1",
        ),
    ] {
        let project = Project::of(&[&deployment("web", 1, "1Gi"), &quota("1Gi")]);
        assert_eq!(
            project
                .write("rolllint.yaml", settings)
                .run(&format!("check --fix --unsafe-fixes {flags}"))
                .code,
            0
        );
        assert_has(&project.read("app.yaml"), written);
    }

    let project = Project::of(&[&deployment("web", 1, "1Gi"), &quota("1Gi")]);
    let before = project.read("app.yaml");
    assert_eq!(
        project
            .run("check --fix --unsafe-fixes --remedies replicas")
            .code,
        1
    );
    assert_eq!(project.read("app.yaml"), before);
}

#[test]
fn simulate_shows_only_what_a_change_moves_and_has_a_legend() {
    let project = Project::of(&[
        &deployment("web", 2, "1Gi"),
        &deployment("api", 1, "2Gi"),
        &quota("9Gi"),
    ]);
    project
        .commit()
        .edit("app.yaml", "replicas: 2", "replicas: 3");

    let shown = project.run("simulate --from-ref HEAD").out;
    assert!(
        shown.contains("default/web") && !shown.contains("default/api"),
        "{shown}"
    );
    for part in ["leaves 1 workload alone", "# is in use"] {
        assert_has(&shown, part);
    }

    assert_has(
        &project.run("simulate --from-ref HEAD -w api").out,
        "default/api",
    );
    assert_eq!(
        project
            .run("simulate --from-ref HEAD --format json")
            .report()
            .all("rollouts")
            .len(),
        2
    );
}

#[test]
fn explain_knows_the_verdicts() {
    assert_has(&Project::new().run("explain at-risk").out, "may not finish");
    assert_eq!(
        Project::new()
            .run("explain verdicts")
            .out
            .matches("# ")
            .count(),
        6
    );
}

#[test]
fn a_large_run_tells_only_the_first_warnings_of_a_rule_unless_asked() {
    let project =
        Project::of(&[&crowd(12).replace("name: app,", "name: app, readynessProbe: {},")]);

    let shown = project.run("check").out;
    assert_eq!(
        [
            shown.matches("warning[").count(),
            shown.matches("help:").count()
        ],
        [8, 3]
    );
    assert_has(&shown, "and 4 more");
    assert_eq!(
        project.run("check --verbose").out.matches("help:").count(),
        12
    );
}

#[test]
fn a_workload_that_is_refused_takes_nothing_of_a_pool() {
    let refused = workload("api", "replicas: -1,", "", &requests("3Gi"));
    let report = Project::of(&[&deployment("web", 1, "1Gi"), &refused])
        .check("--node memory=4Gi --headroom 50%");
    assert_eq!(report.findings(), ["error invalid-workload"]);
}
