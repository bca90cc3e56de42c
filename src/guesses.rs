//! What rolllint takes names and other signs to mean, where neither Kubernetes nor a tool defines
//! it.
//!
//! Each of these can be wrong. They decide how files are grouped, when a rule keeps quiet and
//! whether a warning is given. Facts about Kubernetes belong in `model`.

use std::path::Path;

/// Sibling folders with these names are taken to be different clusters.
pub const ENVIRONMENT_NAMES: &[&str] = &[
    "dev",
    "development",
    "test",
    "testing",
    "qa",
    "uat",
    "stage",
    "staging",
    "preprod",
    "prod",
    "production",
    "sandbox",
    "demo",
];

/// A Terraform variables file whose name starts so is given beside each environment's own.
pub const SHARED_VARIABLE_FILES: &[&str] = &["base", "common", "global", "secret", "shared"];

/// Further words that, in the name of a file or a target, are taken to name an environment.
const ENVIRONMENT_WORDS: &[&str] = &[
    "acc",
    "acceptance",
    "beta",
    "canary",
    "int",
    "integration",
    "live",
    "local",
    "nonprod",
    "perf",
    "prd",
    "preview",
    "review",
    "stg",
];

/// The words of a name, as `-`, `_` and `.` part them. Digits at the end of one are left out.
pub fn parts_of(name: &str) -> impl Iterator<Item = &str> {
    let parts = name.split(|letter: char| !letter.is_alphanumeric());
    parts
        .map(|part| part.trim_end_matches(|letter: char| letter.is_ascii_digit()))
        .filter(|part| !part.is_empty())
}

pub fn is_environment_word(word: &str) -> bool {
    ENVIRONMENT_NAMES.contains(&word) || ENVIRONMENT_WORDS.contains(&word)
}

pub fn is_production_word(word: &str) -> bool {
    matches!(word, "prod" | "production" | "prd" | "live")
}

/// Each folder in one with such a name is taken to be an environment, whatever it is called.
pub const FOLDERS_OF_ENVIRONMENTS: &[&str] = &[
    "env",
    "envs",
    "environment",
    "environments",
    "overlays",
    "clusters",
    "stages",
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

/// These are the groups of the test definitions of Chainsaw, Kyverno's command line, kuttl and
/// gator.
pub const TEST_GROUPS: &[&str] = &[
    "chainsaw.kyverno.io",
    "cli.kyverno.io",
    "kuttl.dev",
    "test.gatekeeper.sh",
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

/// YAML that breaks at one of these is taken to be a template, and not a mistake.
pub const TEMPLATE_OPENERS: &[&str] = &["{{", "{%", "<%", "%{", "{#"];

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

/// The Flux Kustomization of this name is taken to be the one that `flux bootstrap` writes, which
/// teams do not edit.
pub const FLUX_BOOTSTRAP_NAME: &str = "flux-system";

/// A ConfigMap or Secret with one of these in the key of a label or annotation is taken to get
/// further keys from a controller.
pub const CONFIG_FILLERS: &[&str] = &[
    "inject",
    "replicat",
    "reflect",
    "generat",
    "sealedsecrets",
    "cert-manager",
    "vault",
    "sync",
];

/// A CSI driver whose name starts like this is taken to serve a network file system, which several
/// nodes can mount.
pub const SHARED_VOLUME_DRIVERS: &[&str] = &["efs.", "nfs.", "smb.", "file.", "filestore."];

/// Whether a provisioner, or a StorageClass that is known only by this name, is taken to make volumes
/// that no node attaches: folders and disks of one node, and network file systems.
pub fn makes_unattached_volumes(name: &str) -> bool {
    parts_of(name).any(|word| {
        matches!(
            word,
            "local"
                | "hostpath"
                | "topolvm"
                | "nfs"
                | "efs"
                | "smb"
                | "cephfs"
                | "azurefile"
                | "file"
                | "filestore"
        )
    }) || name == "kubernetes.io/no-provisioner"
}

/// These label keys are all taken to name the app, so that a selector may have one where another
/// was meant.
pub const APP_NAME_LABELS: &[&str] = &["app", "name", "k8s-app", "app.kubernetes.io/name"];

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

/// Whether text holds something that a later step fills in: `${VAR}`, `$VAR`, `$(VAR)`, `{{ x }}`,
/// `{x}`, `<x>`, `%X%` or `__X__`.
pub fn has_placeholder(text: &str) -> bool {
    let bytes = text.as_bytes();

    // A pass with no early exit vectorises, and most text has none of these.
    let has_a_mark = bytes.iter().fold(false, |any, byte| {
        any | matches!(byte, b'$' | b'{' | b'%' | b'<' | b'_')
    });
    // helmfile has vals look such a reference up.
    if text.starts_with("ref+") && text.contains("://") {
        return true;
    }
    has_a_mark
        && bytes
            .iter()
            .enumerate()
            .any(|(at, byte)| match (byte, bytes.get(at + 1)) {
                (b'$', Some(next)) => {
                    matches!(next, b'{' | b'(' | b'_') || next.is_ascii_alphabetic()
                }
                (b'{' | b'#' | b'%', Some(b'{')) => true,
                (b'{', _) => starts_with_a_braced_name(&text[at..]),
                (b'<', _) => bytes[at..].contains(&b'>'),
                (b'_', Some(b'_')) => text[at + 2..].contains("__"),
                (b'%', Some(next)) => next.is_ascii_alphabetic() && bytes[at + 1..].contains(&b'%'),
                _ => false,
            })
}

fn starts_with_a_braced_name(text: &str) -> bool {
    let Some(inside) = text.strip_prefix('{') else {
        return false;
    };
    let rest =
        inside.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    inside.starts_with(|letter: char| letter.is_ascii_alphabetic()) && rest.starts_with('}')
}

/// Whether text holds a token such as `%HOST%`, `@VERSION@` or `{PREFIX}`, which breaks YAML at the
/// start of a value.
pub fn has_sed_token(text: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter))
    };
    let has_name_between = |mark: char| {
        let parts: Vec<_> = text.split(mark).collect();
        parts.len() > 2 && parts[1..parts.len() - 1].iter().any(|name| is_name(name))
    };

    let mut braces = text.match_indices('{');
    has_name_between('%')
        || has_name_between('@')
        || braces.any(|(at, _)| starts_with_a_braced_name(&text[at..]))
}

/// Whether a name has a word in capitals that is there for `sed` to replace, as `shell-HOSTNAME` has.
/// Other capitals, as in `my-API`, are a slip.
pub fn has_word_to_replace(name: &str) -> bool {
    const MARKERS: &[&str] = &[
        "NAME",
        "PLACEHOLDER",
        "REPLACE",
        "CHANGE",
        "VERSION",
        "BRANCH",
        "ENV",
        "PREFIX",
        "SUFFIX",
    ];

    let mut words = name.split(['-', '.']);
    words.any(|word| !word.contains(char::is_lowercase) && contains_any(word, MARKERS))
}

/// Whether a namespace is still to be filled in. A name all in capitals, such as `NAMESPACE`, is
/// there for `sed` to replace.
pub fn is_unfilled_namespace(name: &str) -> bool {
    let is_all_capitals = name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    is_all_capitals || has_placeholder(name)
}

/// Whether a folder that holds a test definition is taken to hold nothing but that test's files.
pub fn is_test_folder(name: &str) -> bool {
    name.split(['.', '-', '_'])
        .any(|word| matches!(word, "test" | "tests" | "e2e"))
}

/// Whether an image tag is one that teams move from build to build.
pub fn is_moving_tag(tag: &str) -> bool {
    const TAGS: &[&str] = &[
        "latest",
        "main",
        "master",
        "dev",
        "develop",
        "edge",
        "nightly",
        "stable",
        "staging",
        "prod",
        "production",
        "canary",
    ];

    TAGS.contains(&tag) || tag.ends_with("-latest") || tag.ends_with("-SNAPSHOT")
}

/// Whether the text of a CI file installs Helm 4, and not Helm 3.
pub fn installs_helm_4(pipeline: &str) -> bool {
    const IMAGES_AND_SCRIPTS: &[&str] = &["helm:4", "helm-v4", "get-helm-4"];

    contains_any(pipeline, IMAGES_AND_SCRIPTS)
}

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

pub fn contains_any(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}

/// A word marks a secret if it ends in one of these, as `PGPASSWORD` does. Two words count as one,
/// so `API_KEY` marks one too.
const CREDENTIAL_ENDINGS: &[&str] = &[
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "secret",
    "secrets",
    "token",
    "tokens",
    "credential",
    "credentials",
    "apikey",
    "apikeys",
    "accesskey",
    "privatekey",
    "secretkey",
    "licensekey",
    "encryptionkey",
    "signingkey",
    "masterkey",
    "clientkey",
    "accountkey",
    "authkey",
    "appkey",
    "sessionkey",
    "connectionstring",
    "webhookurl",
    "fromliteral",
    "dockerconfigjson",
];

/// These mark a secret only as whole words.
const CREDENTIAL_WORDS: &[&str] = &["pass", "pwd", "pw", "creds", "cookie", "dsn", "salt"];

/// A name with one of these words is about a Secret, a limit or a digest, and holds no secret.
const REFERRING_WORDS: &[&str] = &["existing", "ref", "refs", "checksum", "automount", "max"];

/// A name that ends in one of these words says where a secret is or how it is used.
const DESCRIBING_WORDS: &[&str] = &[
    "name",
    "names",
    "namespace",
    "file",
    "files",
    "path",
    "dir",
    "directory",
    "mount",
    "mounts",
    "volume",
    "volumes",
    "stdin",
    "class",
    "store",
    "provider",
    "engine",
    "backend",
    "driver",
    "type",
    "kind",
    "mode",
    "format",
    "policy",
    "method",
    "version",
    "enabled",
    "optional",
    "audience",
    "description",
    "override",
    "ttl",
    "seconds",
    "minutes",
    "timeout",
    "expiration",
    "expiry",
    "lifetime",
    "interval",
    "length",
    "size",
    "count",
    "limit",
    "port",
    "replicas",
    "image",
    "repository",
    "tag",
    "labels",
    "annotations",
    "selector",
    "resources",
];

/// Whether the value of a key, a variable or a flag is kept out of all that is printed or stored.
pub fn names_a_credential(name: &str) -> bool {
    // A quota counts Secrets under these names.
    if name == "secrets" || name.starts_with("count/") {
        return false;
    }
    if !may_name_a_credential(name) {
        return false;
    }

    let words = words_of(name);
    let pairs: Vec<_> = words.windows(2).map(<[String]>::concat).collect();
    let is_reference = words
        .iter()
        .any(|word| REFERRING_WORDS.contains(&word.as_str()))
        || pairs.iter().any(|pair| pair.starts_with("pullsecret"));
    if is_reference || describes_a_credential(name) {
        return false;
    }

    // `STRIPE_KEY` is a credential, and `topologyKey` is none.
    let is_variable = !name.contains(char::is_lowercase);
    let is_marked = match words.last().map(String::as_str) {
        Some("auth" | "authorization") => true,
        Some("key") => is_variable && words.len() > 1,
        _ => false,
    };
    is_marked
        || words
            .iter()
            .any(|word| CREDENTIAL_WORDS.contains(&word.as_str()))
        || words.iter().chain(&pairs).any(|word| {
            CREDENTIAL_ENDINGS
                .iter()
                .any(|ending| word.ends_with(ending))
        })
}

/// Every key of every manifest is asked about, and this rules out most without splitting them. It
/// looks for a part of each word that can mark a secret.
fn may_name_a_credential(name: &str) -> bool {
    name.as_bytes().windows(2).enumerate().any(|(at, pair)| {
        let third = name.as_bytes().get(at + 2).unwrap_or(&0);
        matches!(
            &[pair[0], pair[1], *third].map(|byte| byte.to_ascii_lowercase()),
            b"pas"
                | b"cre"
                | b"tok"
                | b"key"
                | b"aut"
                | b"coo"
                | b"dsn"
                | b"sal"
                | b"nne"
                | b"ook"
                | b"lit"
                | b"jso"
                | [b'p', b'w', _]
        )
    })
}

/// Whether a key below one that marks a secret is a setting about that secret.
pub fn describes_a_credential(name: &str) -> bool {
    words_of(name)
        .last()
        .is_some_and(|word| DESCRIBING_WORDS.contains(&word.as_str()))
}

/// Whether a parameter of an address lets its bearer in.
pub fn names_a_signature(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    matches!(name.as_str(), "" | "key" | "sig" | "code") || name.ends_with("signature")
}

/// Whether a key's value is the name of something, which reports must be able to show.
pub fn holds_a_name(key: &str) -> bool {
    matches!(key, "name" | "namespace" | "kind" | "apiVersion" | "image") || key.ends_with("Name")
}

/// The value of any other header of a probe is taken for a secret.
pub fn is_common_header(name: &str) -> bool {
    [
        "host",
        "accept",
        "connection",
        "content-type",
        "user-agent",
        "x-forwarded-proto",
    ]
    .iter()
    .any(|common| name.eq_ignore_ascii_case(common))
}

/// The words of a name in lower case, so that `dbAPIKey2` has `db`, `api` and `key`.
fn words_of(name: &str) -> Vec<String> {
    let mut words = Vec::new();

    for run in name.split(|letter: char| !letter.is_ascii_alphabetic()) {
        let is_upper = |at: usize| run.as_bytes().get(at).is_some_and(u8::is_ascii_uppercase);
        let mut start = 0;
        for at in 1..=run.len() {
            let starts_a_word =
                is_upper(at) && (!is_upper(at - 1) || (at + 1 < run.len() && !is_upper(at + 1)));
            if starts_a_word || at == run.len() {
                words.push(run[start..at].to_ascii_lowercase());
                start = at;
            }
        }
    }
    words
}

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

/// This placeholder stands for text that differs between two renderings of one chart.
pub const VARYING: &str = "<varying>";

/// Among the folders of clusters, one with such a name is taken to be for all of them.
pub const SHARED_FOLDER_NAMES: &[&str] = &["base", "common", "shared", "all"];

/// A Node with a label, an annotation or a name that starts like one of these is taken to have been
/// made on demand.
pub const ON_DEMAND_NODE_SIGNS: &[(&str, &str)] = &[
    ("karpenter.sh/", ""),
    ("eks.amazonaws.com/compute-type", "fargate"),
    ("eks.amazonaws.com/compute-type", "auto"),
    ("cluster-autoscaler.kubernetes.io/", ""),
    ("k8s.io/cluster-autoscaler/", ""),
    ("kubernetes.azure.com/cluster-autoscaler", ""),
    ("cloud.google.com/gke-nodepool", "nap-"),
    ("name", "gk3-"),
    ("name", "fargate-"),
    ("type", "virtual-kubelet"),
];

/// An object of such a kind, with this in its name, is taken to show that a cluster autoscaler
/// runs.
pub const AUTOSCALER_OBJECTS: &[(&str, &str)] = &[
    ("ConfigMap", "cluster-autoscaler-status"),
    ("Deployment", "cluster-autoscaler"),
    ("Pod", "cluster-autoscaler"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_told_from_ordinary_values() {
        for text in [
            "${N}",
            "$N",
            "$(N)",
            "{{ n }}",
            "#{n}",
            "{IMAGE}",
            "app:{tag}",
            "<n>",
            "%N%",
            "__N__",
            "web-${ENV}",
        ] {
            assert!(has_placeholder(text), "{text}");
        }
        for text in [
            "",
            "25%",
            "$1",
            "a < b",
            "snake__case",
            "{}",
            "a{2}",
            "{a: b}",
        ] {
            assert!(!has_placeholder(text), "{text}");
        }
    }

    #[test]
    fn a_name_marks_a_secret_by_any_of_its_words() {
        let marking = [
            "SECRET_KEY_BASE",
            "PGPASSWORD",
            "db.password",
            "--api-key",
            "dbAPIKey2",
            "STRIPE_KEY",
            "DB_PASS_OLD",
            "X-Auth-Token",
            "Authorization",
            "SLACK_WEBHOOK_URL",
        ];
        for name in marking
            .iter()
            .chain(CREDENTIAL_ENDINGS)
            .chain(CREDENTIAL_WORDS)
        {
            assert!(names_a_credential(name) || *name == "secrets", "{name}");
        }

        for name in [
            "secretName",
            "secretKeyRef",
            "automountServiceAccountToken",
            "imagePullSecrets",
            "existingSecretPasswordKey",
            "topologyKey",
            "key",
            "PASSWORD_FILE",
            "tokenizer",
            "ssl-passthrough",
            "checksum/secret",
            "count/secrets",
            "MAX_TOKENS",
            "AUTH_URL",
        ] {
            assert!(!names_a_credential(name), "{name}");
        }
    }
}
