//! What a newcomer reads: remedies with their places, the summary, the comment and the help.

use serde_json::{Value, json};

use crate::support::*;

fn deadlock() -> Project {
    let project = Project::new();
    project
        .write("web.yaml", deployment("web", 1, "3Gi"))
        .write("quota.yaml", quota("4Gi"));
    project
}

/// The first edit of the remedy whose description has some words.
fn edit<'r>(report: &'r Report, words: &str) -> &'r Value {
    let remedies = report.finding("quota-deadlock")["remedies"]
        .as_array()
        .unwrap();
    let remedy = remedies
        .iter()
        .find(|remedy| text(&remedy["description"]).contains(words));
    &remedy.unwrap_or_else(|| panic!("{words}: {remedies:?}"))["edits"][0]
}

#[test]
fn each_remedy_names_its_object_file_and_key() {
    let report = deadlock().check("");

    for (words, kind, file, key) in [
        (
            "raise",
            "ResourceQuota",
            "quota.yaml",
            "spec.hard.requests.memory",
        ),
        (
            "lower",
            "Deployment",
            "web.yaml",
            "spec.template.spec.containers[0].resources.requests.memory",
        ),
        (
            "maxSurge",
            "Deployment",
            "web.yaml",
            "spec.strategy.rollingUpdate",
        ),
    ] {
        let edit = edit(&report, words);
        assert_eq!(
            [&edit["object"]["kind"], &edit["file"], &edit["key"]],
            [kind, file, key]
        );
    }
    assert_eq!(
        edit(&report, "raise")["yaml"],
        "spec:\n  hard:\n    requests.memory: 6Gi\n"
    );
}

#[test]
fn a_key_in_a_list_of_objects_starts_at_its_object() {
    let items: Vec<Value> = [deployment("web", 1, "3Gi"), quota("4Gi")]
        .iter()
        .map(|object| {
            serde_yaml::from_str(object.trim_start_matches("---").trim_end_matches("---\n"))
                .unwrap()
        })
        .collect();
    let project = Project::new();
    project.write(
        "all.json",
        json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string(),
    );

    assert_eq!(
        edit(&project.check(""), "raise")["key"],
        "spec.hard.requests.memory"
    );
}

fn chart(spec_line: &str, values: &str) -> Project {
    let project = Project::new();
    let template = format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\nspec:\n{spec_line}\n  \
         selector: {{matchLabels: {{app: web}}}}\n  template:\n    metadata: {{labels: {{app: web}}}}\n    \
         spec: {{containers: [{{name: app, image: 'app:1', resources: {{requests: {{memory: 3Gi}}}}}}]}}\n"
    );
    project
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/values.yaml", values)
        .write("web/templates/web.yaml", template)
        .write("web/templates/quota.yaml", quota("4Gi"));
    project
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_said_to_lack_a_value_only_if_it_does() {
    for (line, values, site, key) in [
        ("", "{}", "template", "spec.strategy.rollingUpdate"),
        (
            "  strategy: {{ toJson .Values.web.updateStrategy }}",
            "web: {}",
            "values",
            "web.updateStrategy.rollingUpdate",
        ),
        (
            "{{ with .Values.strategy }}  strategy: {{ toJson . }}{{ end }}",
            "{}",
            "values",
            "strategy.rollingUpdate",
        ),
        (
            "{{ if .Values.isCareful }}\n  strategy: {type: Recreate}\n{{ end }}",
            "{}",
            "rendering",
            "spec.strategy.rollingUpdate",
        ),
    ] {
        let report = chart(line, values).check("");
        let edit = edit(&report, "maxSurge");
        assert_eq!([&edit["site"], &edit["key"]], [site, key], "{line}");
    }
}

#[test]
fn a_stall_that_the_change_caused_leads_with_the_changed_line_and_offers_to_undo_it() {
    for (file, from, to, undo) in [
        (
            "web.yaml",
            "1Gi",
            "2Gi",
            "set web's requests.memory back to 1Gi",
        ),
        ("quota.yaml", "4Gi", "2500Mi", "requests.memory back to 4Gi"),
        (
            "api.yaml",
            "replicas: 1",
            "replicas: 3",
            "set api's replicas back to 1",
        ),
    ] {
        let project = Project::new();
        project
            .write("web.yaml", deployment("web", 1, "1Gi"))
            .write("api.yaml", deployment("api", 1, "1Gi"))
            .write("quota.yaml", quota("4Gi"))
            .commit()
            .edit(file, from, to);

        let report = project.check("--from-ref HEAD");
        assert_eq!(report.finding("quota-deadlock")["file"], file);
        assert_eq!(edit(&report, undo)["file"], file);
    }
}

#[test]
fn a_stall_that_was_there_before_is_not_laid_on_the_change() {
    let project = deadlock();
    project.commit().edit("web.yaml", "3Gi", "3100Mi");

    assert!(!project.run("check --from-ref HEAD").out.contains("undo"));
}

#[test]
fn a_condition_names_the_least_load_and_is_called_needed_only_if_it_is() {
    let neighbour = |name: &str| {
        let target = format!("{{apiVersion: apps/v1, kind: Deployment, name: {name}}}");
        let spec = format!("spec: {{minReplicas: 1, maxReplicas: 4, scaleTargetRef: {target}}}");
        deployment(name, 1, "1Gi")
            + &object("autoscaling/v2", "HorizontalPodAutoscaler", name, &spec)
    };

    for (neighbours, hard, note) in [
        (
            neighbour("api"),
            "8Gi",
            "only while api is scaled to 3 or more.",
        ),
        (
            neighbour("api") + &neighbour("job"),
            "9Gi",
            "more load than at rest, and happens while api is scaled to 3 or more.",
        ),
    ] {
        let report =
            Project::of(&[&deployment("web", 1, "3Gi"), &neighbours, &quota(hard)]).check("");
        report.assert_says("quota-deadlock", note);
    }
}

#[test]
fn a_finding_fits_a_small_screen_and_a_cut_line_shows_it() {
    let resources = "resources: {limits: {cpu: 2, memory: 3Gi, ephemeral-storage: 3Gi}},";
    let hard = "spec: {hard: {limits.cpu: 5, requests.cpu: 5, limits.memory: 7Gi, requests.memory: 7Gi, limits.ephemeral-storage: 7Gi}}";
    let project = Project::of(&[
        &workload("web", "", "", resources),
        &workload("api", "", "", resources),
        &object("v1", "ResourceQuota", "team", hard),
    ]);

    let out = Run::of(command(project.path(), "check").env("COLUMNS", "80")).out;
    let finding = out.split("\n\n").next().unwrap();

    assert!(finding.lines().count() <= 40, "{finding}");
    assert!(finding.lines().all(|line| line.chars().count() <= 80));
    assert_has(finding, "…");
    assert_eq!(finding.matches("in use + 3Gi").count(), 2, "{finding}");
}

#[test]
fn the_comment_has_the_verdict_then_the_error_then_the_table() {
    let project = Project::of(&[&deployment("web", 1, "1Gi"), &quota("4Gi")]);
    project.commit().edit("app.yaml", "1Gi", "3Gi");

    let out = project.run("check --from-ref HEAD --format markdown").out;
    let places = [
        "**rolllint failed.**",
        "in use + 3Gi",
        "**To fix:**",
        "```yaml",
        "What this change does",
        "What was played",
    ]
    .map(|part| out.find(part).expect(part));

    assert!(places[0] == 0 && places.is_sorted(), "{out}");
    assert!(out.ends_with("<!-- rolllint -->\n"));
}

#[test]
fn init_offers_the_hook_and_the_workflow_and_changes_no_file_of_the_user() {
    let project = deadlock();
    assert_has(&project.run("init").out, "rolllint init --workflow");

    project.write(".pre-commit-config.yaml", "repos: []\n");
    let run = project.run("init --hook --workflow=team/rolllint@v1");

    assert_has(&run.out, "entry: rolllint check --from-head --changed");
    assert_eq!(project.read(".pre-commit-config.yaml"), "repos: []\n");

    let workflow: Value =
        serde_yaml::from_str(&project.read(".github/workflows/rolllint.yml")).unwrap();
    let step = &workflow["jobs"]["check"]["steps"][1];
    assert_eq!(
        [&step["uses"], &step["with"]["path"]],
        ["team/rolllint@v1", "."]
    );
}

#[test]
fn explain_knows_the_words_of_the_reports() {
    let project = Project::new();

    for (topic, part) in [
        ("surge", "maxSurge"),
        ("gaps", "--fail-on-gaps"),
        ("Target", "rolllint targets"),
    ] {
        assert_has(&project.run(&format!("explain {topic}")).out, part);
    }
    assert_has(&project.run("explain nonsense").err, "explain words");
}

#[test]
fn each_example_in_the_help_is_a_valid_command() {
    let project = Project::new();

    for name in [
        "check", "simulate", "fetch", "drain", "size", "targets", "snapshot", "rules", "explain",
        "init",
    ] {
        let help = project.run(&format!("{name} --help")).out;
        let opening = help.split("Usage:").next().unwrap();
        let examples: Vec<_> = opening
            .lines()
            .filter_map(|line| line.strip_prefix("  rolllint "))
            .collect();
        assert!(examples.len() >= 2, "{help}");

        // The parser meets a wrong flag before it meets --help, and nothing is run.
        for example in examples {
            let arguments = example.split("  ").next().unwrap();
            assert_eq!(
                project.run(&format!("{arguments} --help")).code,
                0,
                "{example}"
            );
        }
    }
}
