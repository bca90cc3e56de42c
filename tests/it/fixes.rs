use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::*;

const FIX_ALL: &str = "check --fix --unsafe-fixes";

fn remedies(report: &Report, rule: &str) -> Vec<String> {
    report.finding(rule)["remedies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| format!("{} ({})", text(&one["description"]), text(&one["cost"])))
        .collect()
}

#[test]
fn every_recorded_deadlock_and_blocked_drain_is_fixed_for_good() {
    let fixed = folders(&top().join("fixtures/scenarios"))
        .into_par_iter()
        .filter(|scenario| {
            let record = std::fs::read_to_string(scenario.join("verdict.json")).unwrap();
            if scenario.join("before.yaml").exists()
                || record.contains("\"install\"")
                || !(record.contains("exceeded quota") || record.contains("blocked"))
            {
                return false;
            }
            let project =
                Project::of(&[&std::fs::read_to_string(scenario.join("manifests.yaml")).unwrap()]);
            if project.check("--select pdb-overlap").code == 1 {
                return false;
            }
            assert_eq!(project.run(FIX_ALL).code, 0, "{}", scenario.display());
            let once = project.read("app.yaml");
            assert_eq!(
                (project.run(FIX_ALL).err, project.read("app.yaml")),
                (String::new(), once),
                "{}",
                scenario.display()
            );
            true
        });
    assert!(fixed.count() > 100);
}

#[test]
fn remedies_come_cheapest_first_with_their_cost() {
    let found = remedies(
        &Project::of(&[&quota("3584Mi"), &deployment("web", 3, "1Gi")]).check(""),
        "quota-deadlock",
    );
    assert_eq!(
        found[0],
        "raise requests.memory in compute to 4Gi (every pod keeps serving)"
    );
    assert_has(
        &found[1],
        "memory request to 512Mi, which fits (every pod keeps serving; measure its use first",
    );
    assert_eq!(
        found[2..],
        [
            "set maxUnavailable: 1 and maxSurge: 0 (2 of 3 serve during the swap)",
            "use the strategy Recreate (no pod serves during the swap)"
        ]
    );
}

#[test]
fn a_remedy_that_would_break_a_neighbour_is_not_offered() {
    let guarded = workload("web", "strategy: {type: Recreate},", "", &requests("1Gi"));
    let with = |memory| {
        Project::of(&[
            &quota(memory),
            &budget("web", "minAvailable: 1"),
            &guarded,
            &deployment("api", 1, "1Gi"),
        ])
        .check("")
    };
    assert_has(
        &remedies(&with("4Gi"), "pdb-blocks-drain")[0],
        "run web with replicas: 2",
    );
    assert_eq!(
        remedies(&with("3Gi"), "pdb-blocks-drain"),
        ["give web maxUnavailable: 1 instead (no pod serves during a drain)"]
    );
}

#[test]
fn one_remedy_covers_every_resource_that_blocks() {
    let tight = quota("1Gi, requests.cpu: 1, pods: 1");
    let report = Project::of(&[
        &tight,
        &workload(
            "web",
            "",
            "",
            "resources: {requests: {cpu: 1, memory: 1Gi}},",
        ),
    ])
    .check("");
    assert_has(
        &remedies(&report, "quota-deadlock")[0],
        "requests.memory in compute to 2Gi, and requests.cpu and pods in compute to 2",
    );
}

#[test]
fn anti_affinity_has_its_own_ways_out() {
    let report = check(
        &top().join("fixtures/scenarios/anti-affinity-one-per-node"),
        "manifests.yaml",
    );
    let found = remedies(&report, "no-room-to-surge").join("\n");
    [
        "one more node",
        "matchLabelKeys",
        "today's pods still repel",
        "maxUnavailable: 1",
    ]
    .iter()
    .for_each(|part| assert_has(&found, part));
}

#[test]
fn only_safe_fixes_are_made_unless_asked() {
    let original = [
        quota("1Gi"),
        workload(
            "web",
            "minReadySecond: 5,",
            "",
            &format!("{} env: [{{name: A, value: 1}}],", requests("1Gi")),
        ),
    ]
    .concat();
    let project = Project::of(&[&original]);
    let diff = project.run("check --diff");
    assert_eq!((diff.code, project.read("app.yaml")), (1, original.clone()));
    assert_has(&diff.out, "+spec: {minReadySeconds: 5,");
    assert_has(
        &project.run("check --fix").out,
        "Fixable: 1 with --fix --unsafe-fixes",
    );
    assert_eq!(
        project.read("app.yaml"),
        original
            .replace("minReadySecond:", "minReadySeconds:")
            .replace("value: 1}", "value: \"1\"}")
    );
}

#[test]
fn an_oversized_request_is_never_guessed() {
    let original = workload("web", "", "", "resources: {requests: {cpu: 64}},");
    let project = Project::of(&[&original]);
    assert_eq!(
        (project.run(FIX_ALL).code, project.read("app.yaml")),
        (1, original)
    );
}

#[test]
fn a_cluster_file_is_never_edited() {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);
    assert_eq!(
        project
            .write("quota.yaml", quota("1Gi"))
            .run(&format!("{FIX_ALL} --cluster quota.yaml"))
            .code,
        0
    );
    assert_eq!(project.read("quota.yaml"), quota("1Gi"));
    assert_has(
        &project.read("app.yaml"),
        "strategy: {rollingUpdate: {maxUnavailable: 1, maxSurge: 0}}",
    );
}

#[test]
fn an_anchor_is_edited_only_if_its_other_users_still_pass() {
    let item = |object: String| {
        format!(
            "- {}\n",
            object
                .trim_start_matches("---\n")
                .trim_end()
                .replace('\n', "\n  ")
        )
    };
    let items = [quota("&size 2Gi"), deployment("web", 1, "*size")]
        .map(item)
        .concat();
    let project = Project::of(&["apiVersion: v1\nkind: List\nitems:\n", &items]);
    assert_eq!(project.run(FIX_ALL).code, 0);
    assert_has(&project.read("app.yaml"), "&size 2Gi");
}

#[test]
#[cfg(unix)]
fn modes_and_links_are_kept_and_a_read_only_file_is_left_whole() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (project, original) = (
        Project::new(),
        [quota("1Gi"), deployment("web", 1, "1Gi")].concat(),
    );
    let real = project
        .write("real/app.yaml", &original)
        .path()
        .join("real/app.yaml");
    symlink(&real, project.path().join("link.yaml")).unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o444)).unwrap();
    project
        .check("link.yaml real --fix --unsafe-fixes")
        .assert_refuses("was not fixed: it is read-only");
    assert_eq!(project.read("real/app.yaml"), original);
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    assert_eq!(project.check("link.yaml real --fix --unsafe-fixes").code, 0);
    assert!(project.path().join("link.yaml").is_symlink());
    assert_eq!(
        (
            real.metadata().unwrap().permissions().mode() & 0o777,
            real.parent().unwrap().read_dir().unwrap().count()
        ),
        (0o640, 1)
    );
}

#[test]
fn a_file_that_is_not_utf_8_is_left_whole() {
    let bytes = [
        b"# caf\xe9\n",
        quota("1Gi").as_bytes(),
        deployment("web", 1, "1Gi").as_bytes(),
    ]
    .concat();
    let project = Project::new();
    project
        .write("app.yaml", &bytes)
        .check("--fix --unsafe-fixes")
        .assert_refuses("not valid UTF-8");
    assert_eq!(
        std::fs::read(project.path().join("app.yaml")).unwrap(),
        bytes
    );
}

fn values(text: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(text)
        .map(|document| Value::deserialize(document).unwrap())
        .filter(|value| !value.is_null())
        .collect()
}

/// Block YAML, flow YAML, or JSON in two layouts. YAML gets a numbered comment after the lines that
/// `comments` picks.
fn written(objects: &[Value], style: usize, comments: u64) -> String {
    let document = |object: &Value| match style {
        0 => serde_yaml::to_string(object).unwrap(),
        1 => serde_yaml::to_string(object)
            .unwrap()
            .lines()
            .map(|line| format!("  {line}\n"))
            .collect(),
        2 => format!("{object:#}\n").replace('"', ""),
        3 => format!("{object:#}\n"),
        _ => format!("{object}\n"),
    };
    let text = objects
        .iter()
        .map(document)
        .collect::<Vec<_>>()
        .join("---\n");
    let line = |(number, line): (usize, &str)| {
        if style < 3 && comments >> (number % 64) & 1 == 1 {
            format!("{line} # é {number}\n")
        } else {
            format!("{line}\n")
        }
    };
    text.lines().enumerate().map(line).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn a_fixed_file_differs_only_at_the_intended_fields(style in 0..5_usize, comments: u64, crlf: bool, utf16: bool, case in 0..5_usize) {
        let strategy = ["", "", "strategy: {},", "strategy: {type: RollingUpdate},", "strategy: {rollingUpdate: {maxUnavailable: 0}},"][case];
        let mut objects = values(&[object("v1", "ConfigMap", "other", "data: {a: b}"), workload("web", strategy, "", &requests("1Gi"))].concat());
        let project = Project::new();
        match case {
            0 => objects.extend(values(&quota("1Gi"))),
            _ => _ = project.write("quota.yaml", quota("1Gi")),
        }
        let original = written(&objects, style, comments).replace('\n', if crlf { "\r\n" } else { "\n" });
        let encoded = |text: &str| if utf16 { format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect() } else { text.as_bytes().to_vec() };
        let flags = if case == 0 { "" } else { "--cluster quota.yaml" };
        prop_assert_eq!(project.write("app.yaml", encoded(&original)).run(&format!("{FIX_ALL} {flags}")).code, 0);

        let bytes = std::fs::read(project.path().join("app.yaml")).unwrap();
        let fixed = encoding_rs::UTF_8.decode(&bytes).0;
        match case {
            0 => objects[2]["spec"]["hard"]["requests.memory"] = json!("2Gi"),
            _ => objects[1]["spec"]["strategy"]["rollingUpdate"] = json!({"maxUnavailable": 1, "maxSurge": 0}),
        }
        let remarks = |text: &str| text.lines().filter_map(|line| Some(line.split_once('#')?.1.to_owned())).collect::<Vec<_>>();
        prop_assert_eq!(values(&fixed), objects);
        prop_assert_eq!(remarks(&fixed), remarks(&original));
        prop_assert_eq!(encoded(&fixed), bytes.clone());
        prop_assert_eq!(fixed.matches("\r\n").count(), if crlf { fixed.matches('\n').count() } else { 0 });
        prop_assert!(style < 3 || fixed.split("---").all(|document| serde_json::from_str::<Value>(document).is_ok()));
    }
}

#[test]
fn findings_beyond_the_limit_on_trials_get_the_remedy_that_cures_them_all() {
    let sizes = 1..=340;
    let workloads = sizes
        .clone()
        .map(|size| deployment(&format!("web{size}"), 1, &format!("{size}Mi")));
    let full = quota(&format!("{}Mi", sizes.sum::<u32>()));
    let project = Project::of(&[&full, &String::from_iter(workloads)]);

    let report = project.check("");
    let remedies = |finding: &serde_json::Value| finding["remedies"].as_array().unwrap().len();
    let counts = Vec::from_iter(report.all("findings").iter().map(remedies));
    assert_eq!((counts.len(), counts.iter().min()), (340, Some(&1)));
    assert!(counts[0] > 1);
}
