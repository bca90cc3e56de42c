//! Whatever `rolllint init` writes, a check afterwards has each error that it had before.

use crate::support::*;

/// A chart that is stuck if its value `memory` is 2Gi.
fn add_chart(project: &Project, name: &str, memory: &str) {
    let objects = [quota("3Gi"), deployment(name, 1, "'{{ .Values.memory }}' ")]
        .map(|object| with_metadata(&object, &format!("namespace: {name}")));

    project
        .write(
            &format!("{name}/Chart.yaml"),
            format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}\n"),
        )
        .write(&format!("{name}/templates/app.yaml"), objects.concat())
        .write(&format!("{name}/values.yaml"), format!("memory: {memory}"))
        .write(&format!("{name}/values-dev.yaml"), "memory: 1Gi");
}

#[track_caller]
fn assert_init_keeps_the_deadlock(project: &Project) {
    let deadlock = "error quota-deadlock".to_owned();
    assert!(project.check("").findings().contains(&deadlock));
    assert_eq!(project.run("init").code, 0);
    assert!(project.check("").findings().contains(&deadlock));
}

#[test]
#[ignore = "needs helm"]
fn a_chart_with_a_further_values_file_is_still_checked_on_its_defaults() {
    let project = Project::new();
    add_chart(&project, "web", "2Gi");

    assert_init_keeps_the_deadlock(&project);
    assert_has(&project.read("rolllint.yaml"), "web/values-dev.yaml");
}

#[test]
#[ignore = "needs helm"]
fn a_release_that_no_target_can_state_is_left_to_be_found() {
    let project = Project::new();
    add_chart(&project, "web", "1Gi");
    add_chart(&project, "api", "1Gi");
    project.write(
        ".github/workflows/deploy.yml",
        "jobs: {deploy: {steps: [{run: helm upgrade dev web --wait}, {run: helm upgrade prod web \
         --set-string memory=2Gi --wait}]}}",
    );

    assert_init_keeps_the_deadlock(&project);
    assert_has(&project.read("rolllint.yaml"), "api/values-dev.yaml");
}

#[test]
#[ignore = "needs helm"]
fn a_quota_beside_a_chart_with_two_releases_still_counts() {
    let project = Project::new();
    add_chart(&project, "web", "1Gi");
    project
        .write("web/templates/app.yaml", deployment("web", 1, "1Gi"))
        .write(
            "quota.yaml",
            with_metadata(&quota("1Gi"), "namespace: prod"),
        )
        .write(
            ".github/workflows/deploy.yml",
            "jobs: {deploy: {steps: [{run: helm upgrade web web -n dev --wait}, {run: helm \
             upgrade web web -n prod --wait}]}}",
        );

    assert_init_keeps_the_deadlock(&project);
}

#[test]
fn the_settings_of_a_folder_above_are_not_displaced() {
    let project = Project::new();
    project
        .write("teams/shop/web.yaml", deployment("web", 1, "1Gi"))
        .write("facts/quota.yaml", quota("1Gi"))
        .write("rolllint.yaml", "cluster: [facts]");

    for (folder, arguments, above) in [
        ("", "init teams/shop", " rolllint.yaml holds"),
        ("teams/shop", "init", "../../rolllint.yaml holds"),
    ] {
        let run = Run::of(&mut command(&project.path().join(folder), arguments));
        assert_eq!(run.code, 2);
        assert_has(&run.err, above);
    }
    assert_eq!(project.check("teams/shop").code, 1);
}
