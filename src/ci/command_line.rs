//! The words of one command, sorted into its program, its arguments and its flags.

use std::time::Duration;

use crate::config::TimeSpan;

/// These words stand before a command without being it.
const PREFIXES: &[&str] = &["!", "env", "exec", "sudo", "time", "until", "while"];

/// These commands set the variables that follow them.
pub(super) const DECLARERS: &[&str] = &["declare", "export", "local", "readonly"];

/// These are known by their name, in whichever folder they are installed.
const TOOLS: &[&str] = &[
    "helm",
    "k3d",
    "kind",
    "kubectl",
    "kustomize",
    "make",
    "minikube",
    "oc",
];

/// These flags of kubectl and helm take the next word as their value.
const FLAGS_WITH_VALUES: &[&str] = &[
    "-n",
    "--namespace",
    "-f",
    "--filename",
    "--values",
    "-k",
    "--kustomize",
    "--context",
    "--kube-context",
    "--kubeconfig",
    "--timeout",
    "-l",
    "--selector",
    "--set",
    "--set-string",
    "--set-file",
    "--set-json",
    "--set-literal",
    "-p",
    "--param",
    "--param-file",
    "--version",
    "--repo",
    "--for",
    "-o",
    "--output",
    "-c",
    "--server",
    "--token",
    "--request-timeout",
    "--cluster",
    "--user",
    "--as",
    "--as-group",
    "--as-uid",
    "--cache-dir",
    "--certificate-authority",
    "--client-certificate",
    "--client-key",
    "--tls-server-name",
    "-s",
    "-v",
    "--field-manager",
    "--history-max",
    "--description",
    "--post-renderer",
    "--username",
    "--password",
];

struct Flag<'w> {
    name: &'w str,
    value: &'w str,
}

pub(super) struct CommandLine<'w> {
    /// The variables that are set for this command alone.
    pub assignments: Vec<(&'w str, &'w str)>,
    pub program: &'w str,
    /// All that follows the program.
    pub words: &'w [String],
    pub arguments: Vec<&'w str>,
    flags: Vec<Flag<'w>>,
}

impl<'w> CommandLine<'w> {
    pub fn new(words: &'w [String]) -> Option<Self> {
        let start = words
            .iter()
            .position(|word| !PREFIXES.contains(&word.as_str()) && !is_assignment(word))?;
        let path = words[start].as_str();
        let name = path.rsplit('/').next().filter(|name| TOOLS.contains(name));

        let mut line = Self {
            assignments: Vec::from_iter(
                words[..start]
                    .iter()
                    .filter_map(|word| word.split_once('=')),
            ),
            program: name.unwrap_or(path),
            words: &words[start + 1..],
            arguments: Vec::new(),
            flags: Vec::new(),
        };

        let mut words = line.words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if !word.starts_with('-') || word == "-" {
                line.arguments.push(word);
            } else if let Some((name, value)) = word.split_once('=') {
                line.flags.push(Flag { name, value });
            } else if FLAGS_WITH_VALUES.contains(&word) {
                line.flags.push(Flag {
                    name: word,
                    value: words.next().unwrap_or_default(),
                });
            } else {
                line.flags.push(Flag {
                    name: word,
                    value: "true",
                });
            }
        }

        Some(line)
    }

    /// The values of a flag, under any of its names.
    pub fn values(&self, names: &[&str]) -> impl Iterator<Item = &'w str> {
        self.flags
            .iter()
            .filter(|flag| names.contains(&flag.name))
            .map(|flag| flag.value)
    }

    /// Whether any of some flags is given, and not with a value that turns it off.
    pub fn has(&self, names: &[&str]) -> bool {
        self.values(names)
            .any(|value| !matches!(value, "false" | "none" | "hookOnly"))
    }

    /// It may hold a variable.
    pub fn namespace(&self) -> Option<&'w str> {
        self.values(&["-n", "--namespace"]).last()
    }

    pub fn is_for_a_cluster(&self) -> bool {
        matches!(self.program, "kubectl" | "oc" | "helm")
    }

    /// Gives `None` for a timeout that is a variable, and for 0, which means no limit.
    pub fn timeout(&self, default: Option<Duration>) -> Option<Duration> {
        let timeout = match self.values(&["--timeout"]).last() {
            Some(written) => TimeSpan::read(written),
            None => default,
        };

        timeout.filter(|timeout| !timeout.is_zero())
    }
}

pub(super) fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| !name.contains(['/', '-']))
}

pub(super) fn starts_with_an_assignment(command: &str) -> bool {
    let mut words = command.split_whitespace();
    words
        .find(|word| !matches!(*word, "then" | "else" | "do"))
        .is_some_and(|word| DECLARERS.contains(&word) || is_assignment(word))
}
