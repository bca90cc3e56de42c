//! Terraform's source, beyond what the cases in `fixtures/cases/facts` hold.

use crate::support::*;

const PROVIDER: &str = "provider \"kubernetes\" {}\n";

fn web(replicas: &str, memory: &str) -> String {
    format!(
        r#"resource "kubernetes_deployment_v1" "web" {{
  metadata {{ name = "web" }}
  spec {{
    replicas = {replicas}
    selector {{ match_labels = {{ app = "web" }} }}
    template {{
      metadata {{ labels = {{ app = "web" }} }}
      spec {{
        container {{
          name  = "web"
          image = "web:1"
          resources {{ requests = {{ memory = {memory} }} }}
        }}
      }}
    }}
  }}
}}
"#
    )
}

fn quota(hard: &str) -> String {
    format!(
        "resource \"kubernetes_resource_quota_v1\" \"all\" {{\n  metadata {{ name = \"all\" }}\n  \
         spec {{ hard = {{ \"requests.memory\" = {hard} }} }}\n}}\n"
    )
}

/// Two pods of 1Gi under a quota that `var.room` gives.
fn root() -> Project {
    let project = Project::new();
    project
        .write(
            "main.tf",
            format!("{PROVIDER}{}{}", web("2", "\"1Gi\""), quota("var.room")),
        )
        .write(
            "variables.tf",
            "variable \"room\" {\n  default = \"2Gi\"\n}\n",
        );
    project
}

#[test]
fn each_variables_file_is_an_environment() {
    let project = root();
    project
        .write("envs/dev.tfvars", "room = \"8Gi\"\n")
        .write("envs/prod.tfvars", "\u{feff}room = \"2560Mi\"\r\n")
        .write("backend.tfvars", "bucket = \"state\"\n");

    let report = project.check("");

    assert_eq!(report.verdicts(), ["completes", "stuck"]);
    assert_has(
        &report.finding("quota-deadlock").to_string(),
        "envs/prod.tfvars",
    );
}

#[test]
fn a_fix_edits_the_literal_and_nothing_else() {
    let project = root();
    project.write(
        "terraform.tfvars",
        "# Agreed with the platform team.\nroom = \"2Gi\" # for now\n",
    );

    assert_eq!(project.check("--fix --unsafe-fixes").code, 0);
    assert_eq!(
        project.read("terraform.tfvars"),
        "# Agreed with the platform team.\nroom = \"3Gi\" # for now\n"
    );
}

#[test]
fn a_fix_leaves_a_value_that_is_computed_or_that_another_resource_uses() {
    let shared = root();
    shared.write(
        "disk.tf",
        "resource \"other_disk\" \"one\" {\n  size = var.room\n}\n",
    );
    let computed = root();
    computed.write(
        "variables.tf",
        "variable \"room\" {\n  default = \"${1 + 1}Gi\"\n}\n",
    );

    for project in [shared, computed] {
        let before = project.read("variables.tf");
        project.check("--fix --unsafe-fixes --remedies quota");
        assert_eq!(project.read("variables.tf"), before);
    }
}

#[test]
fn a_variable_that_a_pipeline_sets_is_not_its_default() {
    for setting in [
        "terraform apply -var=\"room=$ROOM\"",
        "TF_VAR_room=$ROOM terraform apply",
    ] {
        let project = root();
        project.write(
            ".gitlab-ci.yml",
            format!("apply:\n  script:\n    - {setting}\n"),
        );

        assert_eq!(project.check("").verdicts(), ["unknown"], "{setting}");
    }
}

#[test]
fn a_default_never_stands_for_what_is_unknown() {
    for unknown in [
        "try(data.other.one.room, \"2Gi\")",
        "lookup(data.other.one.rooms, \"web\", \"2Gi\")",
        "coalesce(data.other.one.room, \"2Gi\")",
        "can(data.other.one.room) ? \"9Gi\" : \"2Gi\"",
        "lookup(merge({ web = \"2Gi\" }, data.other.one.rooms), \"web\")",
    ] {
        let project = Project::new();
        let data = "data \"other\" \"one\" {}\n";
        project.write(
            "main.tf",
            format!("{data}{}{}", web("2", "\"1Gi\""), quota(unknown)),
        );

        assert_eq!(project.check("").verdicts(), ["unknown"], "{unknown}");
    }
}

#[test]
fn broken_hcl_is_an_error_with_its_line() {
    let project = root();
    project.write("variables.tf", "variable \"room\" {\n  default = [\n}\n");

    let report = project.check("");

    report.assert_refuses("broken HCL");
    assert_eq!(report.all("errors")[0]["file"], "variables.tf");
    assert!(report.all("errors")[0]["line"].is_number());
}

#[test]
fn recursion_and_expansion_end_at_a_limit() {
    let doubling =
        (1..60).map(|level| format!("  l{level} = [local.l{0}, local.l{0}]\n", level - 1));
    let doubling = format!("locals {{\n  l0 = 1\n{}}}\n", String::from_iter(doubling));

    for (more, replicas) in [
        (doubling.as_str(), "length(local.l59)"),
        ("module \"again\" {\n  source = \"./\"\n}\n", "1"),
        (
            "resource \"kubernetes_namespace\" \"many\" {\n  count = 1e9\n}\n",
            "1",
        ),
    ] {
        let project = Project::new();
        project.write("main.tf", format!("{more}{}", web(replicas, "\"1Gi\"")));

        project.check("").assert_refuses("rolllint's limit");
    }
}

#[test]
fn no_file_outside_the_repository_is_read() {
    let outside = Project::new();
    outside.write("room", "2Gi");
    let project = Project::new();
    let room = format!("file({:?})", outside.path().join("room"));
    project.write("main.tf", web("2", "\"1Gi\"") + &quota(&room));

    assert_eq!(project.check("").verdicts(), ["unknown"]);
}

#[test]
fn a_stall_within_the_margin_of_a_machine_type_is_a_warning() {
    let verdict = |memory| {
        let project = Project::of(&[&deployment("web", 1, memory)]);
        project.check("--node m6i.large,count=2").verdicts()[0].to_owned()
    };

    assert_eq!(
        ["6900Mi", "7200Mi", "7900Mi"].map(verdict),
        ["completes", "at-risk", "stuck"]
    );
}

#[test]
fn a_wrong_pool_is_refused_with_its_cure() {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);

    for (pool, cure) in [("m6i.larg", "m6i.large"), ("cpu=4,memory=16", "16Gi")] {
        let output = command(project.path(), &format!("check --node {pool}"))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_has(&String::from_utf8_lossy(&output.stderr), cure);
    }
}
