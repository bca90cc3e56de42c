//! No secret leaves, by any command or in any format, and keeping them in garbles nothing.

use std::collections::BTreeMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::*;

/// Every planted secret starts with one of these.
const MARKERS: [&str; 2] = ["madeUp7word", "739201"];

const FORMATS: [&str; 8] = [
    "human", "short", "json", "sarif", "github", "gitlab", "junit", "markdown",
];

/// The ways in which a marker may be spelt, in lower case.
fn spellings() -> Vec<String> {
    let mut all = Vec::new();
    for marker in MARKERS {
        all.push(marker.to_lowercase());
        for skipped in 0..3 {
            let groups = marker.as_bytes()[skipped..].as_chunks::<3>().0;
            if groups.len() > 1 {
                all.push(BASE64_STANDARD.encode(groups.as_flattened()).to_lowercase());
            }
        }
    }
    all
}

#[track_caller]
fn assert_no_marker(text: &str, place: &str) {
    // A report may break a line inside a long word, and escape a part of it.
    let joined = text.to_lowercase().replace([' ', '\n', '|', '\\'], "");

    for spelling in spellings() {
        assert!(
            !joined.contains(&spelling),
            "{place} has {spelling}:\n{text}"
        );
    }
}

fn contents_below(folder: &Path) -> BTreeMap<String, String> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| {
            let content =
                String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()).into_owned();
            (entry.path().display().to_string(), content)
        })
        .collect()
}

fn commands(inputs: &str) -> Vec<String> {
    let mut all = Vec::new();
    for format in FORMATS {
        all.push(format!(
            "check --verbose --format {format} --output ../out/report.{format}"
        ));
        all.push(format!("check --format {format}"));
        all.push(format!(
            "drain --node cpu=4,memory=16Gi,count=2 --format {format}"
        ));
    }
    for format in ["human", "json", "markdown"] {
        all.push(format!("simulate --format {format}"));
        all.push(format!("size --format {format}"));
    }
    all.extend(
        [
            "size --format yaml",
            "fetch --dry-run",
            "check --diff --unsafe-fixes",
            "check --update-baseline --baseline ../out/baseline.yaml",
        ]
        .map(String::from),
    );

    let mut all: Vec<_> = all
        .iter()
        .map(|start| format!("{start} {inputs}"))
        .collect();
    all.push("init".into());
    all
}

/// Runs every command in the project's folder `repo`, and searches all that was printed, and each
/// file that is new. Gives what was printed.
fn run_everything(project: &Project, inputs: &str) -> String {
    let before = contents_below(project.path());
    let run = |arguments: &str| {
        let mut command = command(&project.path().join("repo"), arguments);
        command
            .env("XDG_CACHE_HOME", project.path().join("cache"))
            .env("COLUMNS", "100");

        let Run { out, err, .. } = Run::of(&mut command);
        assert!(
            !err.contains("Usage:") && !err.contains("possible values"),
            "{arguments}: {err}"
        );
        assert_no_marker(&format!("{out}{err}"), arguments);
        out + &err
    };

    let fresh = run(&format!("check --no-cache --format json {inputs}"));
    let printed: String = commands(inputs)
        .iter()
        .map(|arguments| {
            if arguments == "init" {
                assert_eq!(run(&format!("check --format json {inputs}")), fresh);
            }
            run(arguments)
        })
        .collect();

    // What `--fix` writes holds the secrets that were there, and what it prints must not.
    for (path, content) in contents_below(project.path()) {
        if !before.contains_key(&path) {
            assert_no_marker(&content, &path);
        }
    }
    printed + &run(&format!("check --fix --unsafe-fixes {inputs}"))
}

fn pipeline(commands: &[&str]) -> String {
    let mut text = "on: push\njobs:\n".to_owned();
    for (number, command) in commands.iter().enumerate() {
        text += &format!("  job{number}:\n    steps:\n      - run: |\n          {command}\n");
    }
    text
}

#[test]
fn no_secret_of_a_manifest_or_a_pipeline_leaves() {
    let containers = [
        "env: [{name: DB_PASSWORD, value: 73920146}],",
        "env: [DB_PASSWORD=madeUp7wordA],",
        "env: [{name: A, value: 1}, {name: SECRET_KEY_BASE, value: madeUp7wordB}],",
        "env: [{name: A, value: 1}, {name: DATABASE_URL, value: 'pg://a:madeUp7wordC@db'}],",
        "args: [1, --password=madeUp7wordD, --token, madeUp7wordE],",
        "readinessProbe: {httpGet: {port: x, httpHeaders: [{name: X-A, value: madeUp7wordF}]}},",
        "command: run --password madeUp7wordP,",
        // These three are copies of values that are secret elsewhere.
        "imagePullPolicy: madeUp7wordG,",
        "imagePullPolicy: madeUp7wordH,",
        "imagePullPolicy: bWFkZVVwN3dvcmRH,",
    ];
    let mut objects = vec![
        object(
            "v1",
            "Secret",
            "a",
            "stringData: {a: madeUp7wordG, pin: 73920147}",
        ),
        object(
            "v1",
            "Secret",
            "b",
            "data: {a: bWFkZVVwN3dvcmRI, b: madeUp7word!}",
        ),
        object(
            "argoproj.io/v1alpha1",
            "Application",
            "far",
            "spec: {destination: {namespace: a}, source: {chart: a, targetRevision: 1.0.0, \
             repoURL: 'https://me:madeUp7wordI@charts.example/a?sig=madeUp7wordJ'}}",
        ),
    ];
    for (number, container) in containers.iter().enumerate() {
        objects.push(workload(&format!("web{number}"), "", "", container));
    }

    let project = Project::new();
    project.write("repo/k8s/app.yaml", objects.concat()).write(
        "repo/.github/workflows/deploy.yaml",
        pipeline(&[
            "kubectl --token=madeUp7wordK apply -f k8s",
            "kubectl --token madeUp7wordL apply -f k8s",
            "API_KEY=madeUp7wordM kubectl apply -f k8s -s https://a:madeUp7wordN@k8s.example",
            "helm upgrade web far/web --set db.password=madeUp7wordO,a=1",
        ]),
    );

    let printed = run_everything(&project, "");
    for expected in [
        "YAML reads *** as a number",
        "`***` is not a value",
        "charts.example",
        "never waits",
    ] {
        assert_has(&printed, expected);
    }
    assert_has(
        &project.read("out/baseline.yaml"),
        "kubectl --token=*** apply",
    );
}

fn write_chart(project: &Project, container: &str) {
    project
        .write(
            "repo/web/Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}",
        )
        .write(
            "repo/web/values.yaml",
            "db: {password: madeUp7wordA}\npolicy: Always\n",
        )
        .write(
            "repo/web/templates/web.yaml",
            workload("web", "", "", container),
        );
}

#[test]
#[ignore = "needs helm"]
fn no_secret_that_a_chart_is_given_leaves() {
    let project = Project::new();
    write_chart(
        &project,
        "imagePullPolicy: {{ .Values.db.password | quote }}, \
         env: [{name: A, value: 'pg://a:{{ .Values.db.password }}@db'}, \
         {name: B, value: {{ .Values.db.password | b64enc }} }],",
    );
    project.write(
        "repo/.github/workflows/deploy.yaml",
        pipeline(&["helm upgrade web web --set db.password=madeUp7wordB --set replicas=2"]),
    );

    assert_has(
        &run_everything(&project, "--set db.password=madeUp7wordC"),
        "`***` is not a value",
    );
    assert_ne!(contents_below(&project.path().join("cache")).len(), 0);

    // A placeholder for the password would hide that error, so the chart has no target yet.
    assert!(!project.read("repo/rolllint.yaml").contains("targets:"));

    write_chart(&project, "");
    std::fs::remove_file(project.path().join("repo/rolllint.yaml")).unwrap();
    project.run("init repo");
    assert_has(
        &project.read("repo/rolllint.yaml"),
        r#"["db.password=<omitted>","replicas=2"]"#,
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn no_secret_that_a_tool_complains_of_leaves() {
    let project = Project::new();
    write_chart(
        &project,
        r#" {{ fail (printf "bad %s" .Values.db.password) }}"#,
    );
    project
        .write(
            "repo/literals/kustomization.yaml",
            "secretGenerator: [{name: a, literals: [a=madeUp7wordB, b]}]",
        )
        .write(
            "repo/envs/kustomization.yaml",
            "secretGenerator: [{name: a, envs: [.env]}]",
        )
        .write("repo/envs/.env", "A=madeUp7wordC\nA=madeUp7wordD\n");

    assert_has(&run_everything(&project, ""), "bad ***");
    assert_has(
        &project
            .run("check repo/web --set db.password=swordfish")
            .out,
        "bad ***",
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn no_secret_that_flux_fills_in_leaves() {
    let project = Project::new();
    write_chart(&project, "imagePullPolicy: {{ .Values.policy }},");

    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let values = BASE64_STANDARD.encode("policy: madeUp7wordB\n");
    let post_renderers = "postRenderers: [{kustomize: {images: [{name: app, newTag: b}]}}]";
    let declarations = [
        object(
            "v1",
            "Secret",
            "vars",
            "data: {PIN: NzM5MjAxNDY=}\nstringData: {POLICY: madeUp7wordC}",
        ),
        object(
            "v1",
            "Secret",
            "values",
            &format!("data: {{values.yaml: {values}}}"),
        ),
        object(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            "apps",
            &format!(
                "spec: {{path: ./apps, {source}, postBuild: {{substituteFrom: [{{kind: Secret, name: vars}}]}}}}"
            ),
        ),
        object(
            "helm.toolkit.fluxcd.io/v2",
            "HelmRelease",
            "web",
            &format!(
                "spec: {{chart: {{spec: {{chart: ./web, {source}}}}}, valuesFrom: [{{kind: Secret, name: values}}], {post_renderers}}}"
            ),
        ),
    ];
    project
        .write("repo/clusters/prod/all.yaml", declarations.concat())
        .write(
            "repo/apps/api.yaml",
            workload(
                "api",
                "",
                "",
                "imagePullPolicy: '${POLICY^^}', env: [{name: A, value: '${PIN}'}],",
            ),
        );

    let printed = run_everything(&project, "");
    for expected in [
        "YAML reads *** as a number",
        "default/web",
        "`***` is not a value",
    ] {
        assert_has(&printed, expected);
    }
}

#[test]
fn a_secret_that_is_spelt_like_something_else_changes_no_report() {
    let manifests = [
        quota("1Gi"),
        deployment("shop-web2", 1, "1Gi"),
        workload(
            "postgres",
            "",
            "automountServiceAccountToken: true,",
            "imagePullPolicy: always,",
        ),
    ];
    let reports = |values: &str| {
        let project = Project::new();
        project
            .write("prod-eu1/app.yaml", manifests.concat())
            .write(
                "prod-eu1/secret.yaml",
                object("v1", "Secret", "a", &format!("stringData: {{{values}}}")),
            );

        let mut commands = Vec::from(FORMATS.map(|format| format!("check --format {format}")));
        commands.extend(["simulate", "size", "check --diff --unsafe-fixes"].map(String::from));
        let outputs = commands.iter().map(|arguments| project.run(arguments).out);

        outputs.collect::<Vec<_>>()
    };

    let alike = [
        "1",
        "true",
        "app",
        "postgres",
        "shop-web2",
        "prod-eu1",
        "1Gi",
        "error",
        "Deployment",
        "requests.memory",
        "quota-deadlock",
        "invalid-workload",
        "always",
        "default",
    ];
    let entries: Vec<_> = alike
        .iter()
        .enumerate()
        .map(|(key, value)| format!("k{key}: '{value}'"))
        .collect();
    assert_eq!(reports(&entries.join(", ")), reports("k: x"));
}

#[test]
fn a_short_secret_is_hidden_in_its_own_finding_alone() {
    let variables = "env: [{name: DB_PASSWORD, value: 471}, {name: WORKERS, value: 12}],";
    let printed = Project::of(&[&workload("web", "", "", variables)])
        .run("check --verbose")
        .out;

    assert!(!printed.contains("471"), "{printed}");
    assert_has(&printed, "YAML reads 12 as a number");
}

#[test]
fn a_token_has_no_part_in_what_a_finding_is_known_by() {
    let project = Project::new();
    project.write("k8s/web.yaml", deployment("web", 1, "1Gi"));
    let fingerprint_with = |token: &str| {
        let line = format!("kubectl --token={token} apply -f k8s");
        project.write(".github/workflows/deploy.yaml", pipeline(&[&line]));
        project.check("").finding("rollout-not-awaited")["fingerprint"].clone()
    };

    let first = fingerprint_with("madeUp7wordA");
    project.run("check --update-baseline --baseline new.yaml");
    assert_eq!(fingerprint_with("madeUp7wordB"), first);

    // A baseline may hold the whole line.
    project.write(
        "whole.yaml",
        project.read("new.yaml").replace("***", "madeUp7wordB"),
    );
    for baseline in ["new.yaml", "whole.yaml"] {
        let report = project.check(&format!("--baseline {baseline}"));
        assert_eq!(report.json["summary"]["inBaseline"], 1, "{baseline}");
    }
}

fn kyverno_policy(name: &str, rule: &str) -> String {
    let matches = "match: {any: [{resources: {kinds: [Pod]}}]}";
    let spec = format!(
        "spec: {{validationFailureAction: Enforce, rules: [{{name: a, {matches}, {rule}}}]}}"
    );
    object("kyverno.io/v1", "ClusterPolicy", name, &spec)
}

/// Checks a Deployment against the snapshot of some objects, which must hold no marker.
fn check_against_snapshot(dumped: &[&str]) -> Report {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);
    let snapshot = project
        .write("dump.yaml", dumped.concat())
        .run("snapshot dump.yaml");
    assert_eq!(snapshot.code, 0, "{}", snapshot.err);
    assert_no_marker(&snapshot.out, "the snapshot");

    project
        .write("snapshot.yaml", snapshot.out)
        .check("app.yaml --cluster snapshot.yaml")
}

#[test]
fn no_secret_of_a_dumped_workload_is_in_its_snapshot() {
    let probe = "readinessProbe: {httpGet: {port: 80, path: '/up?k=madeUp7wordA', \
                 httpHeaders: [{name: A, value: madeUp7wordB}]}}, workingDir: /madeUp7wordC,";
    let volumes =
        "volumes: [{name: a, gitRepo: {repository: 'https://madeUp7wordD@git.example'}}],";
    let dumped = with_metadata(
        &workload("api", "", volumes, probe),
        "annotations: {vault.hashicorp.com/agent-inject-token: madeUp7wordE, sidecar.istio.io/token: madeUp7wordF}",
    );
    let status = "status: {conditions: [{type: ReplicaFailure, message: 'GET https://a/?t=madeUp7wordG failed'}]}\n";

    assert_eq!(
        check_against_snapshot(&[&dumped, status]).findings(),
        [""; 0]
    );
}

#[test]
fn a_policy_in_a_snapshot_is_evaluated_rightly_or_not_at_all() {
    let injects = kyverno_policy(
        "inject",
        "mutate: {patchStrategicMerge: {spec: {containers: [{(name): '*', \
         resources: {requests: {memory: 2Gi}}, env: [{name: A, value: madeUp7wordA}]}]}}}",
    );
    let reads = kyverno_policy(
        "read",
        "validate: {pattern: {spec: {containers: [{env: [{name: A, value: 'made*'}]}]}}}",
    );
    let compares = kyverno_policy(
        "compare",
        "validate: {pattern: {metadata: {annotations: {api-token: madeUp7wordB}}}}",
    );

    assert_eq!(
        check_against_snapshot(&[&injects, &quota("3Gi")]).verdicts(),
        ["stuck"]
    );
    for policies in [[injects.as_str(), &reads], [&injects, &compares]] {
        let report = check_against_snapshot(&policies);
        assert_eq!(report.code, 0, "{:#}", report.json);
        assert_has(
            &report.json.to_string(),
            "a value that the snapshot leaves out",
        );
    }
}

#[test]
#[ignore = "needs helm"]
fn the_name_of_a_secret_is_shown_whatever_its_value_is_called() {
    let project = Project::new();
    write_chart(
        &project,
        "envFrom: [{secretRef: {name: {{ .Values.tlsSecret }} }}],",
    );
    project.write(
        "repo/web/templates/secret.yaml",
        object("v1", "Secret", "web-tsl2", ""),
    );

    let report = project.check("repo/web --set tlsSecret=web-tls2");
    report.assert_says("missing-reference", "web-tls2");
}

#[test]
fn an_argument_that_is_refused_is_repeated_without_its_secret() {
    let run = Project::new().run("check --node token=madeUp7wordA");

    assert_eq!(run.code, 2);
    assert_has(&run.err, "invalid value 'token=***'");
    assert_no_marker(&run.err, "the error");
}

#[test]
#[ignore = "needs helm"]
fn a_long_complaint_is_not_cut_inside_a_secret() {
    let project = Project::new();
    write_chart(
        &project,
        r#" {{ fail (repeat 200 (printf "%s " .Values.db.password)) }}"#,
    );

    let printed = project
        .run("check repo/web --set db.password=zzzzzzzzzzzzzzzzzzzzzzzzzzzzzz7z")
        .out;
    assert_has(&printed, "*** ... ***");
    assert!(!printed.contains('z'), "{printed}");
}
