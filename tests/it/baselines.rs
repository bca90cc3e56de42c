//! `--update-baseline` drops what is cured, and keeps what the run did not look at.

use serde_json::Value;

use crate::support::*;

const FILE: &str = "rolllint-baseline.yaml";

fn in_namespace(namespace: &str, objects: &[&str]) -> String {
    objects
        .iter()
        .map(|object| with_metadata(object, &format!("namespace: {namespace}")))
        .collect()
}

/// A Deployment that has the name of its namespace. It is stuck under a quota of 1Gi.
fn team(name: &str, memory: &str) -> String {
    in_namespace(name, &[&quota(memory), &deployment(name, 1, "1Gi")])
}

fn two_teams() -> Project {
    let project = Project::new();
    project
        .write("alpha/app.yaml", team("alpha", "1Gi"))
        .write("beta/app.yaml", team("beta", "1Gi"));
    project
}

/// Gives the entries afterwards, each as its rule, its object's name and its targets.
#[track_caller]
fn update(project: &Project, arguments: &str) -> Vec<String> {
    let run = project.run(&format!("check --update-baseline {arguments}"));
    assert_eq!(run.code, 0, "{}{}", run.out, run.err);
    entries(project)
}

fn entries(project: &Project) -> Vec<String> {
    let stored: Value = serde_yaml::from_str(&project.read(FILE)).unwrap();

    let mut entries = Vec::new();
    for entry in stored["findings"].as_array().unwrap() {
        let mut words = vec![text(&entry["rule"])];
        words.extend(entry["object"]["name"].as_str());
        words.extend(entry["targets"].as_array().into_iter().flatten().map(text));
        entries.push(words.join(" "));
    }
    entries
}

/// Version 1 does not say which run found an entry.
fn make_version_1(project: &Project) {
    let mut stored: Value = serde_yaml::from_str(&project.read(FILE)).unwrap();
    stored["version"] = 1.into();
    for entry in stored["findings"].as_array_mut().unwrap() {
        entry.as_object_mut().unwrap().remove("run");
    }
    project.write(FILE, serde_yaml::to_string(&stored).unwrap());
}

fn remove(project: &Project, name: &str) {
    std::fs::remove_file(project.path().join(name)).unwrap();
}

const ALPHA: &str = "quota-deadlock alpha";
const BETA: &str = "quota-deadlock beta";
const WEB: &str = "quota-deadlock web";
const NONE: [&str; 0] = [];

#[test]
fn a_run_on_one_folder_or_file_drops_only_its_own_cured_entries() {
    for (path, is_version_1) in [("alpha", false), ("alpha", true), ("alpha/app.yaml", false)] {
        let project = two_teams();
        update(&project, "");
        if is_version_1 {
            make_version_1(&project);
        }
        assert_eq!(update(&project, path), [ALPHA, BETA]);

        project
            .write("alpha/app.yaml", team("alpha", "2Gi"))
            .write("beta/app.yaml", team("beta", "2Gi"));
        assert_eq!(update(&project, path), [BETA]);
        assert_eq!(update(&project, ""), NONE);
    }
}

#[test]
fn runs_on_each_folder_add_up_and_say_what_they_kept() {
    let project = two_teams();
    assert_eq!(update(&project, "alpha"), [ALPHA]);
    assert_has(
        &project.run("check beta --update-baseline").err,
        "Kept 1 earlier finding",
    );
    assert_eq!(project.check(&format!("--baseline {FILE}")).code, 0);

    project.write("alpha/app.yaml", deployment("other", 1, "1Gi"));
    assert_eq!(update(&project, "alpha"), [BETA]);
}

#[test]
fn a_run_from_inside_a_folder_keeps_the_entries_of_the_others() {
    let project = two_teams();
    update(&project, "");
    make_version_1(&project);

    let arguments = format!("check --update-baseline --baseline ../{FILE}");
    let run = Run::of(&mut command(&project.path().join("alpha"), &arguments));
    assert_eq!(run.code, 0);
    assert_eq!(entries(&project), [ALPHA, BETA]);
}

#[test]
fn an_entry_stays_if_its_quota_is_in_a_folder_that_was_left_out() {
    let project = Project::new();
    project
        .write("apps/web.yaml", deployment("web", 1, "1Gi"))
        .write("platform/quota.yaml", quota("1Gi"));

    update(&project, "");
    assert_eq!(update(&project, "apps"), [WEB]);
}

#[test]
fn a_full_run_drops_the_entries_of_a_deleted_object_quota_or_folder() {
    let project = two_teams();
    update(&project, "alpha");
    update(&project, "beta");

    project.write(
        "alpha/app.yaml",
        in_namespace("alpha", &[&deployment("alpha", 1, "1Gi")]),
    );
    assert_eq!(update(&project, ""), [BETA]);

    std::fs::remove_dir_all(project.path().join("beta")).unwrap();
    assert_eq!(update(&project, ""), NONE);
}

#[test]
fn a_run_on_the_one_folder_of_manifests_is_a_full_run() {
    let project = Project::new();
    project
        .write("k8s/alpha.yaml", team("alpha", "1Gi"))
        .write("k8s/beta.yaml", team("beta", "1Gi"));
    update(&project, "k8s");
    make_version_1(&project);

    remove(&project, "k8s/beta.yaml");
    assert_eq!(update(&project, "k8s"), [ALPHA]);
}

#[test]
fn the_same_object_in_another_environment_keeps_its_entry() {
    let project = Project::new();
    project
        .write("dev/app.yaml", team("web", "1Gi"))
        .write("prod/app.yaml", team("web", "1Gi"));
    assert_eq!(update(&project, ""), ["quota-deadlock web dev prod"]);

    project.write("dev/app.yaml", team("web", "2Gi"));
    assert_eq!(update(&project, "dev"), ["quota-deadlock web prod"]);
    assert_eq!(update(&project, "dev"), ["quota-deadlock web prod"]);
}

#[test]
fn a_run_on_one_environment_accepts_nothing_for_another() {
    let project = Project::new();
    project
        .write("dev/app.yaml", team("web", "2Gi"))
        .write("prod/app.yaml", team("web", "2Gi"));
    update(&project, "");

    project
        .write("dev/app.yaml", team("web", "1Gi"))
        .write("prod/app.yaml", team("web", "1Gi"));
    assert_eq!(update(&project, "dev"), ["quota-deadlock web dev"]);
    assert_eq!(
        project
            .check(&format!("--baseline {FILE}"))
            .finding("quota-deadlock")["targets"],
        serde_json::json!(["prod"])
    );
}

#[test]
fn the_entries_of_rules_that_did_not_run_stay() {
    let project = Project::of(&[&team("alpha", "1Gi")]);
    project.write(
        "rules/never.yaml",
        "{id: never, severity: error, what: Nothing passes., expression: 'false'}",
    );
    let both = ["never alpha", ALPHA];
    assert_eq!(update(&project, "--custom-rules rules"), both);
    make_version_1(&project);

    for flags in [
        "",
        "--custom-rules rules --select never",
        "--custom-rules rules --ignore never,quota-deadlock",
    ] {
        let mut entries = update(&project, flags);
        entries.dedup();
        assert_eq!(entries, both, "{flags}");
    }
}

#[test]
fn an_entry_stays_without_the_facts_that_it_was_found_with() {
    let facts = Project::new();
    let changed = deployment("web", 1, "1Gi").replace("app: web", "app: old");
    let policy = object(
        "kyverno.io/v1",
        "ClusterPolicy",
        "none",
        "spec: {validationFailureAction: Enforce, rules: [{name: only, match: {any: [{resources: \
         {kinds: [Deployment]}}]}, validate: {deny: {}}}]}",
    );
    facts
        .write("quota.yaml", quota("1Gi"))
        .write("policy.yaml", policy)
        .write("before.yaml", changed);
    let folder = facts.path().display();

    for flags in [
        format!("--cluster {folder}/quota.yaml"),
        format!("--cluster {folder}/policy.yaml"),
        format!("--from {folder}/before.yaml"),
        "--node memory=1500Mi,count=1".into(),
    ] {
        let project = Project::of(&[&deployment("web", 1, "1Gi")]);
        let found = update(&project, &flags);
        assert_eq!(found.len(), 1, "{flags}");

        assert_eq!(update(&project, ""), found, "{flags}");
        make_version_1(&project);
        assert_eq!(update(&project, ""), found, "{flags}, from version 1");

        project.write("app.yaml", budget("other", "maxUnavailable: 1"));
        assert!(!update(&project, &flags).contains(&found[0]), "{flags}");
    }
}

#[test]
fn facts_of_one_cluster_do_not_judge_the_entries_of_another() {
    let project = Project::new();
    project
        .write("k8s/web.yaml", deployment("web", 1, "1Gi"))
        .write("small.yaml", quota("1Gi"))
        .write("large.yaml", quota("2Gi"));
    update(&project, "k8s --cluster small.yaml");
    assert_eq!(update(&project, "k8s --cluster large.yaml"), [WEB]);

    // The settings stand for the flag.
    project
        .write("small.yaml", quota("2Gi"))
        .write("rolllint.yaml", "cluster: small.yaml");
    assert_eq!(update(&project, "k8s"), NONE);
}

#[test]
fn an_entry_that_is_kept_loses_its_token_and_still_hides_its_finding() {
    let line = "kubectl apply -f app.yaml --token=made-up-for-this-test";
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);
    project
        .write(
            ".github/workflows/deploy.yml",
            format!("jobs:\n  deploy:\n    steps:\n      - run: {line}\n"),
        )
        .write(
            FILE,
            format!("version: 1\nfindings:\n- {{rule: rollout-not-awaited, severity: warning, detail: {line}}}"),
        );

    assert_eq!(
        update(&project, "--ignore rollout-not-awaited"),
        ["rollout-not-awaited"]
    );
    assert!(!project.read(FILE).contains("made-up"));
    assert_eq!(
        project.check(&format!("--baseline {FILE}")).findings(),
        NONE
    );
}

#[test]
fn a_run_with_other_settings_keeps_the_entries_of_the_usual_ones() {
    let project = two_teams();
    project.write("narrow.yaml", "exclude: [beta]");
    update(&project, "");

    assert!(update(&project, "--config narrow.yaml").contains(&BETA.into()));
}

#[test]
fn a_piped_rendering_keeps_the_entries_of_another() {
    let project = Project::new();
    let pipe = |manifests: String| {
        Run::of(command(project.path(), "check - --update-baseline").write_stdin(manifests));
        entries(&project)
    };

    pipe(team("alpha", "1Gi"));
    assert_eq!(pipe(team("beta", "1Gi")), [ALPHA, BETA]);
    assert_eq!(pipe(team("beta", "2Gi")), [ALPHA]);
}

#[test]
fn what_a_gap_hides_stays_and_what_is_cured_beside_it_goes() {
    let project = two_teams();
    update(&project, "");

    let templated = team("beta", "1Gi").replace("---\n", "---\n{{- if .enabled }}\n");
    project
        .write("alpha/app.yaml", team("alpha", "2Gi"))
        .write("beta/app.yaml", templated);
    assert_eq!(project.check("").all("gaps").len(), 1);
    assert_eq!(update(&project, ""), [BETA]);
}

#[test]
fn input_that_cannot_be_checked_leaves_the_baseline_alone() {
    let project = two_teams();
    update(&project, "");
    let before = project.read(FILE);

    project.write("beta/app.yaml", team("beta", "1Gi") + "a: [");
    assert_eq!(project.run("check --update-baseline").code, 2);
    assert_eq!(update(&project, "alpha"), [ALPHA, BETA]);
    assert_eq!(project.read(FILE), before);
}

fn with_chart() -> Project {
    let project = Project::new();
    project
        .write(
            "web/Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}\n",
        )
        .write("web/values.yaml", "quota: 2Gi")
        .write("other/prod.yaml", "quota: 1Gi")
        .write(
            "web/templates/app.yaml",
            team("web", "'{{ .Values.quota }}' "),
        );
    project
}

#[test]
#[ignore = "needs helm"]
fn the_entries_of_other_values_stay() {
    let project = with_chart();
    assert_eq!(update(&project, "-f other/prod.yaml"), [WEB]);
    assert_eq!(update(&project, ""), [WEB]);
    assert_eq!(update(&project, "--set quota=3Gi"), [WEB]);
    assert!(!project.read(FILE).contains("3Gi"));

    project.write("other/prod.yaml", "quota: 2Gi");
    assert_eq!(update(&project, "-f other/prod.yaml"), NONE);
}

#[test]
#[ignore = "needs helm"]
fn the_entries_of_a_chart_that_is_not_fetched_stay() {
    let project = with_chart();
    project
        .write("web/values.yaml", "quota: 1Gi")
        .write("alpha/app.yaml", team("alpha", "1Gi"));
    assert_eq!(update(&project, "").len(), 2);

    project.write("alpha/app.yaml", team("alpha", "2Gi")).write(
        "web/Chart.yaml",
        "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: cache, version: 1.0.0, \
         repository: 'https://charts.example'}]}\n",
    );
    project.write(
        "web/templates/cache.yaml",
        "{{ include \"cache.secret\" . }}",
    );
    assert_eq!(update(&project, ""), ["quota-deadlock web web"]);
}
