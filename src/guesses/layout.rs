//! What a folder or a file is taken to be for.

use std::path::Path;

use super::words::{contains_any, parts_of};

/// Folders with these names are taken to hold nothing that the repository deploys.
pub const NEVER_ENTERED: &[&str] = &[
    ".git",
    ".hg",
    ".svn",
    "node_modules",
    ".terraform",
    ".terragrunt-cache",
    ".venv",
];

/// Folders with these names are taken to hold a test's input, and nothing that is deployed.
pub const TEST_DATA_FOLDERS: &[&str] = &[
    "testdata",
    "test-data",
    "test_data",
    "testfiles",
    "fixtures",
    "__fixtures__",
    "__snapshots__",
    "__tests__",
    "golden",
    "chainsaw",
    "chainsaw-test",
    "chainsaw-tests",
    "kuttl",
];

/// These are taken to hold tests, unless they stand among environments.
pub const TEST_FOLDERS: &[&str] = &["tests", "e2e", "e2e-test", "e2e-tests", "integration-tests"];

/// A folder named `test` is taken to hold tests only beside one of these.
pub const SIGNS_OF_SOURCE_CODE: &[&str] = &[
    "go.mod",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "Gemfile",
    "mix.exs",
    "main",
];

/// Whether a folder that holds a test definition is taken to hold nothing but that test's files.
pub fn is_test_folder(name: &str) -> bool {
    name.split(['.', '-', '_'])
        .any(|word| matches!(word, "test" | "tests" | "e2e"))
}

/// These are the groups of the test definitions of Chainsaw, Kyverno's command line, kuttl and
/// gator.
pub const TEST_GROUPS: &[&str] = &[
    "chainsaw.kyverno.io",
    "cli.kyverno.io",
    "kuttl.dev",
    "test.gatekeeper.sh",
];

/// Folders with these names are taken to hold what is no longer deployed.
pub const ARCHIVE_FOLDERS: &[&str] = &[
    "archive",
    "archived",
    "archives",
    "attic",
    "deprecated",
    "obsolete",
];

/// Folders with these names are taken to hold patterns that new applications are copied from.
pub const SCAFFOLD_FOLDERS: &[&str] = &["starters", "scaffolds", "skeleton", "boilerplate"];

/// Folders with these names are taken to hold things that are each applied alone, if at all.
pub const EXAMPLE_FOLDERS: &[&str] = &[
    "example",
    "examples",
    "sample",
    "samples",
    "doc",
    "docs",
    "tutorials",
];

/// At the top of a repository, folders with these names are taken to hold its manual.
pub const DOCUMENTATION_FOLDERS: &[&str] = &["doc", "docs", "documentation", "website"];

/// A file such as `app.yaml.j2` is taken to be a template of manifests.
pub const TEMPLATE_ENDINGS: &[&str] = &[
    "j2", "jinja", "jinja2", "tpl", "tmpl", "gotmpl", "erb", "template", "tftpl",
];

/// Whether a file is taken to be a sample of one that each user writes, as `.env.example` is of
/// `.env`, and `secret-sample.yaml` of `secret.yaml`.
pub fn is_sample_of(sample: &Path, file: &Path) -> bool {
    let [sample, file] =
        [sample, file].map(|path| path.file_name().unwrap_or_default().to_string_lossy());
    let is_sample_word = |word: &&str| {
        matches!(
            *word,
            "example" | "sample" | "template" | "tmpl" | "tpl" | "dist"
        )
    };

    parts_of(&sample).any(|word| is_sample_word(&word))
        && parts_of(&sample)
            .filter(|word| !is_sample_word(word))
            .eq(parts_of(&file))
}

/// A file that cannot be read and names only these kinds is taken to have no bearing on pods.
pub const KINDS_WITHOUT_PODS: &[&str] = &[
    "Certificate",
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "ExternalSecret",
    "HTTPRoute",
    "Ingress",
    "NetworkPolicy",
    "PrometheusRule",
    "Role",
    "RoleBinding",
    "Route",
    "SealedSecret",
    "Secret",
    "Service",
    "ServiceAccount",
    "ServiceMonitor",
];

/// Jsonnet or CUE with one of these in it is taken to make pods.
pub const SIGNS_OF_PODS_IN_A_PROGRAM: &[&str] = &[
    "apps/v1",
    "apps.v1",
    "batch/v1",
    "batch.v1",
    "kube.Deployment",
    "kube.StatefulSet",
    "kube.DaemonSet",
    "deployment.new",
    "statefulSet.new",
    "daemonSet.new",
    "kube-prometheus/",
    "helm.template",
    "'Deployment'",
    "\"Deployment\"",
    "\"StatefulSet\"",
    "\"DaemonSet\"",
];

/// A YAML file in a chart whose name starts like this is taken not to hold the values of an
/// environment.
pub const CHART_TOOLING_FILES: &[&str] = &[
    ".",
    "Chart.",
    "values.yaml",
    "requirements.",
    "artifacthub",
    "helmfile",
    "ct.",
    "rolllint",
    "kustomization.",
    "questions.",
    "skaffold.",
    "fleet.",
];

/// What a file that holds no manifest seems to be, for the list of skipped files.
pub fn kind_of_other_file(text: &str) -> &'static str {
    const LINES_READ: usize = 2000;
    let has_key = |key: &str| {
        text.lines()
            .take(LINES_READ)
            .any(|line| line.starts_with(key))
    };

    if text.starts_with("$ANSIBLE_VAULT")
        || text.starts_with("\0GITCRYPT")
        || text.contains("ENC[AES256")
    {
        "encrypted"
    } else if contains_any(text, &["AWSTemplateFormatVersion", "AWS::"]) {
        "CloudFormation"
    } else if has_key("services:") {
        "Compose"
    } else if has_key("- hosts:") || has_key("- name:") {
        "Ansible"
    } else if has_key("jobs:") || has_key("stages:") || has_key("steps:") {
        "a CI file"
    } else if text.trim().is_empty() {
        "empty"
    } else {
        "not Kubernetes"
    }
}
