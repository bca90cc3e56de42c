//! The examples with which each command's help starts.

/// This is clap's own layout, but for the examples, which come after the command's summary.
pub const LAYOUT: &str = "\
{about-with-newline}
{before-help}{usage-heading} {usage}

{all-args}{after-help}";

pub const ROLLLINT: &str = "\
Examples:
  rolllint check .        Say whether the rollouts in this repository finish
  rolllint explain words  Explain the words that the reports use";

pub const CHECK: &str = "\
Examples:
  # Check a folder of manifests
  rolllint check ./k8s
  # Play against the cluster's quotas and nodes
  rolllint check . --cluster dump.yaml
  # Show what this branch changes
  rolllint check . --from-ref origin/main";

pub const SIMULATE: &str = "\
Examples:
  rolllint simulate ./k8s                 Show every rollout
  rolllint simulate ./k8s --workload web  Show one of them";

pub const FETCH: &str = "\
Examples:
  rolllint fetch --dry-run  List what is missing
  rolllint fetch            Download it into the cache";

pub const DRAIN: &str = "\
Examples:
  rolllint drain . --cluster dump.yaml       Replace each node in turn
  rolllint drain . --node m6i.large,count=3  Do so with nodes that you describe
  rolllint drain . --lose zone=a             Lose the nodes that have a label";

pub const SIZE: &str = "\
Examples:
  rolllint size ./k8s --headroom 20%  Show what each quota has to allow
  rolllint size ./k8s --format yaml   Print those quotas, ready to commit";

pub const TARGETS: &str = "\
Examples:
  rolllint targets                Show what `check` would play here
  rolllint targets --format json  Give the same to a script";

pub const SNAPSHOT: &str = "\
Examples:
  # Ask a cluster
  rolllint snapshot --context prod -o prod.snapshot.yaml
  # Trim a dump that you have
  rolllint snapshot dump.yaml -o prod.snapshot.yaml";

pub const RULES: &str = "\
Examples:
  rolllint rules         List the rules, one on each line
  rolllint rules --full  Print the page of each";

pub const EXPLAIN: &str = "\
Examples:
  rolllint explain quota-deadlock  Explain a rule
  rolllint explain surge           Explain a word of the reports
  rolllint explain words           Explain all such words";

pub const INIT: &str = "\
Examples:
  # Write rolllint.yaml
  rolllint init
  # Also add the pre-commit hook and a GitHub workflow
  rolllint init --hook --workflow";

pub const SCHEMA: &str = "\
Examples:
  rolllint schema                         Print the schema
  rolllint schema > rolllint.schema.json  Save it for an editor";

pub const COMPLETIONS: &str = "\
Examples:
  rolllint completions bash >> ~/.bash_completion  Complete in bash
  rolllint completions zsh > ~/.zfunc/_rolllint    Complete in zsh";
