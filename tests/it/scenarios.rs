//! The verdicts that a real control plane gave. `tests/oracle/compare.py` makes the same comparison
//! on any folder.

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::*;

/// In thousandths. The API server and rolllint both print whole numbers with one suffix.
fn amount(quantity: &Value) -> u128 {
    let digits = text(quantity).trim_end_matches(char::is_alphabetic);
    let power = |unit: &str| "kMGT".find(&unit[..1].replace('K', "k")).unwrap() as u32 + 1;
    digits.parse::<u128>().unwrap()
        * match &text(quantity)[digits.len()..] {
            "m" => 1,
            "" => 1000,
            unit if unit.ends_with('i') => 1000 * 1024_u128.pow(power(unit)),
            unit => 1000 * 1000_u128.pow(power(unit)),
        }
}

fn differences(recorded: &Value, rollout: &Value) -> Vec<String> {
    let agreeing: &[&str] = match text(&recorded["verdict"]) {
        "rejected" => &["rejected"],
        "stuck" => &["stuck", "at-risk"],
        _ if recorded["peakPods"].is_number() => &["completes", "at-risk"],
        _ => &["completes", "slow", "at-risk"],
    };
    let mut found = Vec::from_iter(
        (!agreeing.contains(&text(&rollout["verdict"])))
            .then(|| format!("verdict {}", rollout["verdict"])),
    );
    let fields = ["drain", "peakPods"]
        .into_iter()
        .filter(|field| !recorded[field].is_null() && recorded[field] != rollout[field]);
    found.extend(fields.map(|field| format!("{field} {}", rollout[field])));
    let rows = rollout["quotas"].as_array().unwrap();
    for (column, key) in [("steady", "quotaSteady"), ("peak", "quotaPeak")] {
        for (name, used) in recorded[key].as_object().into_iter().flatten() {
            for (resource, used) in used.as_object().unwrap() {
                let row = rows
                    .iter()
                    .find(|row| row["name"] == *name && row["resource"] == *resource)
                    .unwrap();
                found.extend(
                    (amount(&row[column]) != amount(used)).then(|| format!("{column} of {row}")),
                );
            }
        }
    }
    let is_short =
        |row: &&Value| row["required"].is_null() || amount(&row["required"]) > amount(&row["hard"]);
    let has_finished = recorded["verdict"] == "completes" && recorded["quotaSteady"].is_object();
    found.extend(
        rows.iter()
            .filter(|row| has_finished && is_short(row))
            .map(|row| format!("required of {row}")),
    );
    found
}

/// The rules that can explain a cause that the control plane gave. The first phrase that it holds
/// decides.
const RULES_BY_CAUSE: [(&str, &[&str]); 21] = [
    ("Overhead set without", &["pod-never-starts"]),
    ("limit to request ratio", &["limit-range-violation"]),
    ("must be no more than 63", &["pod-never-starts"]),
    ("must not be provided in pod spec", &["pod-never-starts"]),
    (
        "Duplicate value: \"TCP",
        &["pod-never-starts", "invalid-workload"],
    ),
    (
        "exists in both matchLabelKeys",
        &["pod-never-starts", "invalid-workload"],
    ),
    (
        "no eligible node",
        &["unschedulable-pod", "no-room-to-surge"],
    ),
    (
        "denied request",
        &["policy-refuses-pod", "policy-refuses-object"],
    ),
    ("exceeded quota", &["quota-deadlock", "quota-exceeded"]),
    // The quota refused the claim that the pod waits for.
    ("unbound immediate", &["quota-deadlock", "quota-exceeded"]),
    ("failed quota", &["quota-requires-resources"]),
    ("violates PodSecurity", &["pod-security-violation"]),
    ("usage per", &["limit-range-violation"]),
    ("ratio per", &["limit-range-violation"]),
    // Only a LimitRange's defaults make a pod invalid whose template was accepted.
    ("Pod \"", &["limit-range-violation"]),
    ("field is immutable", &["immutable-field-changed"]),
    ("updates to statefulset spec", &["immutable-field-changed"]),
    (" is invalid", &["invalid-workload"]),
    ("cannot be handled as", &["invalid-workload"]),
    ("is paused", &["rollout-paused"]),
    ("scheduling gates", &["rollout-paused"]),
];
/// Every other cause is the scheduler's.
const SCHEDULER_RULES: [&str; 2] = ["no-room-to-surge", "unschedulable-pod"];

/// Whether a rule that stands for the recorded cause fires on the workload.
fn names_the_cause(cause: &str, workload: &str, report: &Report) -> bool {
    let known = RULES_BY_CAUSE
        .iter()
        .find(|(phrase, _)| cause.contains(phrase));
    let rules = known.map_or(&SCHEDULER_RULES[..], |(_, rules)| rules);

    report.all("findings").iter().any(|finding| {
        let (rule, object) = (text(&finding["rule"]), &finding["object"]);
        // When the pods at rest do not all fit, one finding stands for every workload that may be
        // left out.
        let is_shared = matches!(rule, "quota-exceeded" | "unschedulable-pod");
        rules.contains(&rule)
            && (is_shared
                || workload == format!("{}/{}", text(&object["kind"]), text(&object["name"])))
    })
}

fn record_of(scenario: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(scenario.join("verdict.json")).unwrap()).unwrap()
}

/// The differences, and every verdict given.
fn compare(scenario: &Path) -> (Vec<String>, Vec<String>) {
    let is_change = scenario.join("before.yaml").exists();
    let record = record_of(scenario);

    let mut arguments = "manifests.yaml".to_owned();
    if is_change {
        arguments += " --from before.yaml";
    }
    if !text(&record["kubernetes"]).starts_with("v1.34.") {
        arguments += &format!(" --kube-version {}", text(&record["kubernetes"]));
    }

    let report = check(scenario, &arguments);
    let workloads = record["workloads"].as_object().unwrap();
    let mut found = Vec::new();
    for (key, recorded) in workloads {
        let rollout = report
            .all("rollouts")
            .iter()
            .find(|one| format!("{}/{}", text(&one["kind"]), text(&one["name"])) == *key);
        found.extend(rollout.map_or(vec!["no rollout".into()], |rollout| {
            differences(recorded, rollout)
        }));
        if let Some(cause) = recorded["cause"].as_str()
            && !names_the_cause(cause, key, &report)
        {
            found.push(format!("{:?} for `{cause}`", report.findings()));
        }
    }
    let must_fail = report.all("rollouts").iter().any(|one| {
        matches!(text(&one["verdict"]), "stuck" | "rejected") || one["drain"] == "blocked"
    });
    let must_pass = !is_change
        && workloads
            .values()
            .all(|one| one["verdict"] == "completes" && one["drain"] != "blocked");
    found.extend(
        ((must_fail && report.code != 1) || (must_pass && report.code != 0))
            .then(|| format!("exit {}", report.code)),
    );
    let named = found
        .into_iter()
        .map(|difference| format!("{}: {difference}", scenario.display()));
    (
        named.collect(),
        report.verdicts().into_iter().map(String::from).collect(),
    )
}

#[test]
fn every_edge_case_is_matched() {
    let edges = ["fixtures/edges", "fixtures/corners", "fixtures/oldest"]
        .map(|name| folders(&top().join(name)))
        .concat();
    let (differences, verdicts): (Vec<_>, Vec<_>) =
        edges.par_iter().map(|scenario| compare(scenario)).unzip();
    assert_eq!(differences.concat(), [""; 0]);

    let verdicts = verdicts.concat();
    assert!(
        verdicts
            .iter()
            .filter(|verdict| *verdict == "at-risk")
            .count()
            * 10
            <= verdicts.len()
    );
}

#[test]
fn every_recorded_verdict_is_matched_and_few_are_hedged() {
    let (differences, verdicts): (Vec<_>, Vec<_>) = folders(&top().join("fixtures/scenarios"))
        .par_iter()
        .map(|scenario| compare(scenario))
        .unzip();
    assert_eq!(differences.concat(), [""; 0]);
    let verdicts = verdicts.concat();
    assert!(verdicts.len() > 1000);
    assert!(
        verdicts
            .iter()
            .filter(|verdict| *verdict == "at-risk")
            .count()
            * 50
            <= verdicts.len()
    );
}

/// `tests/oracle/dumps.py` does the same for any recorded change.
#[test]
fn a_change_has_its_recorded_verdict_from_a_dump_and_from_its_snapshot() {
    let changes = folders(&top().join("fixtures/dumped-changes"));
    assert!(changes.len() >= 10);

    changes.par_iter().for_each(|change| {
        let project = Project::copy(change.to_str().unwrap());
        project.run("snapshot live/before.json -o live/before.snapshot");

        for running in ["live/before.json", "live/before.snapshot"] {
            let report = project.check(&format!("manifests.yaml --from {running}"));
            for rollout in report.all("rollouts") {
                let key = format!("{}/{}", text(&rollout["kind"]), text(&rollout["name"]));
                let verdict = text(&rollout["verdict"]).replace("slow", "completes");
                assert_eq!(
                    record_of(change)["workloads"][&key]["verdict"],
                    verdict,
                    "{change:?} {running}"
                );
            }
        }
    });
}
