//! `rolllint targets`, and the log.

use crate::support::*;

fn deployed_folder() -> Project {
    let spec = "spec: {source: {path: deploy}, destination: {name: north, namespace: shop}}";
    let project = Project::new();
    project
        .write(
            "argo/web.yaml",
            object("argoproj.io/v1alpha1", "Application", "web", spec),
        )
        .write("deploy/web.yaml", deployment("web", 1, "1Gi"))
        .write("compose.yaml", "services: {}");
    project
}

#[test]
fn each_unit_says_why_it_is_there_or_why_it_is_not() {
    assert_eq!(
        deployed_folder().run("targets").out,
        "Target argo\n\
         └─ argo/web.yaml (found)\n   \
         └─ Application web (declared in argo/web.yaml)\n\
         \n\
         Target north\n\
         └─ deploy, plain files (deployed by Application web)\n\
         \n\
         Left out: deploy/web.yaml: it is played only as Application web deploys it.\n\
         Skipped: compose.yaml: Compose.\n"
    );
}

#[test]
fn a_terraform_root_that_is_played_is_not_also_left_out() {
    let project = Project::copy("cases/facts/tf-budget-over-a-stateful-set");
    let report = project.run("targets --format json").report();

    assert_eq!(report.all("targets").len(), 1);
    assert_eq!(report.all("leftOut").len(), 0);
}

#[test]
fn the_json_has_the_same_tree() {
    let report = deployed_folder()
        .run("targets argo/web.yaml --format json")
        .report();
    let [hub, spoke] = report.all("targets") else {
        panic!("{:#}", report.json);
    };

    assert_eq!(hub["units"][0]["reason"], "named");
    assert_eq!(hub["units"][0]["units"][0]["name"], "Application web");
    assert_eq!(spoke["units"][0]["by"], "Application web");
}

#[test]
fn the_log_goes_to_standard_error_and_only_when_asked_for() {
    let project = deployed_folder();
    let logged = Run::of(command(project.path(), "check").env("ROLLLINT_LOG", "debug"));
    let quiet = project.run("check");

    assert_has(&logged.err, "following name=Application web");
    assert_eq!((logged.out, quiet.err), (quiet.out, String::new()));
}
