//! What the programs of a pipeline are taken to do, and what their failures are taken to mean.

use std::collections::BTreeSet;

use super::words::contains_any;

/// A failure of helm that says one of these is taken to be for want of a value.
pub const MISSING_VALUE_SIGNS: &[&str] = &[
    "execution error",
    "nil pointer",
    "specifications of the schema",
    "wrong type for value",
    "invalid value; expected",
    "untyped nil",
    "reflect.Value",
    // `helm package --version` gives it.
    "chart.metadata.version",
];

/// A failure of helm, kustomize or git that says one of these is taken to be for want of the
/// network.
pub const NETWORK_FAILURE_SIGNS: &[&str] = &[
    "network is down",
    "Network is down",
    "dial tcp",
    "dial udp",
    "proxyconnect",
    "Could not resolve host",
    "fatal: transport '",
];

/// These programs are taken not to wait for a rollout. Any other might.
pub const PROGRAMS_THAT_DO_NOT_WAIT: &[&str] = &[
    "[",
    "[[",
    "apk",
    "apt",
    "apt-get",
    "aws",
    "az",
    "base64",
    "break",
    "cat",
    "chmod",
    "cp",
    "curl",
    "date",
    "docker",
    "doctl",
    "echo",
    "envsubst",
    "exit",
    "false",
    "gcloud",
    "git",
    "grep",
    "jq",
    "kustomize",
    "ls",
    "mkdir",
    "mv",
    "popd",
    "printf",
    "pwd",
    "return",
    "rm",
    "sed",
    "set",
    "sleep",
    "tee",
    "test",
    "touch",
    "true",
    "unset",
    "wget",
    "yq",
];

/// A GitHub action with one of these in its name is taken to set up, log in or notify, and so not
/// to wait for a rollout.
pub const ACTIONS_THAT_DO_NOT_WAIT: &[&str] = &[
    "actions/checkout",
    "actions/upload",
    "actions/cache",
    "docker/",
    "setup",
    "login",
    "auth",
    "slack",
    "notif",
];

/// A GitHub action with one of these in its name is taken to make a cluster for its own job.
pub const ACTIONS_THAT_MAKE_A_CLUSTER: &[&str] = &[
    "kind-action",
    "setup-kind",
    "k3d",
    "k3s",
    "minikube",
    "microk8s",
    "microshift",
];

/// Whether a command is taken to make a cluster for its own job.
pub fn makes_a_cluster(program: &str, arguments: &[&str]) -> bool {
    matches!(
        (program, arguments),
        ("kind" | "kwokctl" | "ctlptl", ["create", "cluster", ..])
            | ("k3d", ["cluster", "create", ..])
            | ("minikube" | "microk8s" | "crc", ["start", ..])
            | ("k3s", ["server", ..])
    )
}

/// A file that a pipeline writes and then applies is taken to hold no workload if its name has one
/// of these.
pub const NON_WORKLOAD_FILE_WORDS: &[&str] = &[
    "secret",
    "config",
    "namespace",
    "crd",
    "ingress",
    "rbac",
    "service",
    "job",
    "polic",
];

/// Whether the text of a CI file installs Helm 4, and not Helm 3.
pub fn installs_helm_4(pipeline: &str) -> bool {
    const IMAGES_AND_SCRIPTS: &[&str] = &["helm:4", "helm-v4", "get-helm-4"];

    contains_any(pipeline, IMAGES_AND_SCRIPTS)
}

/// The variables to which a text, if it is a shell script, gives values of its own. A line such as
/// `HOST=${HOST}` takes the value from elsewhere.
pub fn shell_variables(script: &str) -> BTreeSet<&str> {
    let mut own = BTreeSet::new();
    let mut given = BTreeSet::new();

    for line in script.lines() {
        let mut words = line
            .split_whitespace()
            .skip_while(|word| matches!(*word, "export" | "local" | "readonly"));
        let name = match (words.next(), words.next(), words.next()) {
            (Some("for"), Some(name), Some("in")) => Some(name),
            (first, ..) => first.and_then(|word| Some(word.split_once('=')?.0)),
        };

        match name {
            Some(name) if line.contains(&format!("${{{name}")) => given.insert(name),
            Some(name) => own.insert(name),
            None => continue,
        };
    }
    &own - &given
}
