//! Taking a snapshot with a stand-in for kubectl, and using it with no setting.

use crate::support::*;

const QUOTA: &str = r#"{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "all", "namespace": "shop"}, "spec": {"hard": {"limits.memory": "1536Mi"}}}"#;

fn shop() -> Project {
    let project = Project::new();
    let web = deployment("web", 1, "1Gi").replacen("name: web", "name: web, namespace: shop", 1);
    project.write("app/web.yaml", web);
    project
}

fn snapshot_in(project: &Project, name: &str) {
    let mut taking = command(project.path(), &format!("snapshot -o {name}"));
    taking.write_stdin(QUOTA).assert().success();
}

#[test]
fn a_snapshot_is_a_fact_for_the_targets_whose_namespaces_it_holds() {
    let project = shop();
    snapshot_in(&project, "cluster/snapshot.yaml");

    assert_eq!(project.check("").verdicts(), ["stuck"]);
    assert_eq!(project.check("app").verdicts(), ["stuck"]);
}

#[test]
fn of_two_snapshots_that_could_apply_none_is_used() {
    let project = shop();
    snapshot_in(&project, "east.yaml");
    snapshot_in(&project, "west.yaml");

    let output = command(project.path(), "check").output().unwrap();

    assert_eq!(output.status.code(), Some(0));
    assert_has(&String::from_utf8_lossy(&output.stdout), "east.yaml");
    assert_eq!(project.check("--cluster west.yaml").verdicts(), ["stuck"]);
}

#[cfg(unix)]
#[test]
fn kubectl_is_asked_only_to_get_and_never_for_secrets() {
    use std::os::unix::fs::PermissionsExt;

    let tools = Project::new();
    let script = format!(
        "#!/bin/sh\necho \"$*\" >> \"${{0%/*}}/asked\"\ncase \"$*\" in\n\
         --context=down*) echo 'connection refused' >&2; exit 1;;\n\
         *' resourcequotas') echo '{QUOTA}';;\n\
         *' nodes') echo 'Error from server (Forbidden): no' >&2; exit 1;;\n\
         *) echo '{{\"kind\": \"List\", \"items\": []}}';;\nesac\n"
    );
    tools.write("kubectl", script);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(tools.path().join("kubectl"), executable).unwrap();
    let project = shop();
    let take = |context: &str| {
        let mut taking = command(
            project.path(),
            &format!("snapshot --context {context} -o facts.yaml"),
        );
        taking
            .env("PATH", tools.path())
            .output()
            .unwrap()
            .status
            .code()
    };

    assert_eq!(take("up"), Some(0));
    let taken = project.read("facts.yaml");
    assert_eq!((take("down"), project.read("facts.yaml")), (Some(2), taken));

    let asked = tools.read("asked");
    assert!(
        asked
            .lines()
            .all(|line| line.contains(" get ") && !line.contains("secret"))
    );
    assert_has(&asked, "--namespace=shop");
    let report = command(project.path(), "check").output().unwrap();
    assert_eq!(report.status.code(), Some(1));
    assert_has(
        &String::from_utf8_lossy(&report.stdout),
        "nodes were not visible",
    );
}
