//! The command line. Doc comments here are the help text.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand};

use super::examples;
use crate::config::{FailOn, Headroom, KubeVersion, Pool, RemedyKind, TimeSpan};
use crate::finding::Safety;
use crate::report::{self, ReportFormat};

/// It stands for the GitHub action until the user says where they keep it.
pub const UNKNOWN_ACTION: &str = "OWNER/rolllint@COMMIT";

/// Plays Kubernetes rolling updates offline, and says before the merge whether they will finish
#[derive(Parser)]
#[command(
    name = "rolllint",
    version,
    help_template = examples::LAYOUT,
    before_help = examples::ROLLLINT,
    after_help = "Exit codes: 0 passed, 1 findings, 2 wrong usage or input that could not be checked"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The settings file [default: rolllint.yaml, found upward from the path]
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        help_heading = "Every command"
    )]
    pub config: Option<PathBuf>,
    /// A file or folder of custom rules; repeatable
    #[arg(
        long,
        global = true,
        value_name = "PATH",
        help_heading = "Every command"
    )]
    pub custom_rules: Vec<PathBuf>,
    /// When to use colour; NO_COLOR turns `auto` off
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Every command"
    )]
    pub color: ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
    /// Play each rollout, and report what will not finish
    #[command(help_template = examples::LAYOUT, before_help = examples::CHECK)]
    Check(Box<CheckArguments>),
    /// Show each rollout step by step, and how large each quota has to be
    #[command(help_template = examples::LAYOUT, before_help = examples::SIMULATE)]
    Simulate(Box<SimulateArguments>),
    /// Download the charts and git sources that the repository names
    #[command(help_template = examples::LAYOUT, before_help = examples::FETCH)]
    Fetch(Box<FetchArguments>),

    /// Play the upgrade of the nodes, or the loss of some of them
    #[command(help_template = examples::LAYOUT, before_help = examples::DRAIN)]
    Drain(Box<DrainArguments>),

    /// Say how much quota and how many nodes the rollouts need
    #[command(help_template = examples::LAYOUT, before_help = examples::SIZE)]
    Size(Box<SizeArguments>),

    /// Show the targets, what each is made of and why, and what was left out
    #[command(help_template = examples::LAYOUT, before_help = examples::TARGETS)]
    Targets(Box<TargetsArguments>),

    /// Ask policies about one object on standard input, for tests/policies/libraries.py
    #[cfg(feature = "test-tools")]
    Judge,

    /// Save a cluster's quotas, nodes and workloads in a file to commit
    #[command(help_template = examples::LAYOUT, before_help = examples::SNAPSHOT)]
    Snapshot(SnapshotArguments),

    /// List the rules
    #[command(help_template = examples::LAYOUT, before_help = examples::RULES)]
    Rules {
        /// Print every rule's page, as Markdown
        #[arg(long)]
        full: bool,
    },
    /// Explain a rule, a verdict such as at-risk, or a word such as surge
    #[command(help_template = examples::LAYOUT, before_help = examples::EXPLAIN)]
    Explain {
        /// A rule, a verdict or a word; or `verdicts` or `words` for all of those
        #[arg(value_name = "TOPIC")]
        rule: String,
    },
    /// Write a starting rolllint.yaml from what a folder holds
    #[command(help_template = examples::LAYOUT, before_help = examples::INIT)]
    Init(InitArguments),
    /// Print the JSON Schema of rolllint.yaml
    #[command(help_template = examples::LAYOUT, before_help = examples::SCHEMA)]
    Schema,
    /// Print shell completions
    #[command(help_template = examples::LAYOUT, before_help = examples::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputArguments {
    /// Files, folders, charts, overlays, Terraform roots or plans; - is standard input [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short, long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub namespace: Option<String>,
    /// Objects that the cluster has already, such as a `kubectl get -o yaml` dump; never linted; repeatable
    #[arg(long, value_name = "PATH", help_heading = "The cluster")]
    pub cluster: Vec<PathBuf>,
    /// A pool of nodes, as m6i.large,count=3,max=6 or cpu=4,memory=16Gi,count=3; repeatable
    ///
    /// Further keys: max, scale-up, pods, name, zone, label=KEY=VALUE, taint=KEY=VALUE:EFFECT, complete=true, and
    /// extended resources such as nvidia.com/gpu=1.
    #[arg(long, value_name = "POOL", help_heading = "The cluster")]
    pub node: Vec<Pool>,
    /// A folder or a dump with the manifests that are running now
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "from_ref",
        help_heading = "The running revision"
    )]
    pub from: Option<PathBuf>,
    /// The git revision that is running now, such as origin/main
    #[arg(long, value_name = "GIT-REF", help_heading = "The running revision")]
    pub from_ref: Option<String>,
    /// How long the pipeline waits for a rollout, such as 2m
    #[arg(long, value_name = "TIME", help_heading = "Time")]
    pub timeout: Option<TimeSpan>,
    /// How long an image takes to pull
    #[arg(long, value_name = "TIME", help_heading = "Time")]
    pub image_pull: Option<TimeSpan>,
    /// How long a container takes to start
    #[arg(long, value_name = "TIME", help_heading = "Time")]
    pub start_up: Option<TimeSpan>,
    /// A Helm values file; repeatable
    #[arg(short = 'f', long, value_name = "FILE", help_heading = "Helm")]
    pub values: Vec<PathBuf>,
    /// A Helm value; repeatable
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Helm")]
    pub set: Vec<String>,
    /// The Helm release's name [default: the chart's]
    #[arg(long, value_name = "NAME", help_heading = "Helm")]
    pub release: Option<String>,

    /// The cluster's version of Kubernetes [default: 1.34]
    #[arg(long, value_name = "VERSION", help_heading = "The cluster")]
    pub kube_version: Option<KubeVersion>,

    /// Render everything anew, and keep no rendering
    #[arg(long)]
    pub no_cache: bool,

    /// How long one run of helm, kustomize or git may take [default: 60s]
    #[arg(long, value_name = "TIME")]
    pub render_timeout: Option<TimeSpan>,
}

#[derive(Args)]
pub struct CheckArguments {
    /// The report's form
    #[arg(long, value_enum, default_value_t, help_heading = "The report")]
    pub format: ReportFormat,
    /// Write the report to a file, and the human report to standard output
    #[arg(short, long, value_name = "FILE", help_heading = "The report")]
    pub output: Option<PathBuf>,
    /// The lowest severity that fails the run [default: error]
    #[arg(
        long,
        value_enum,
        value_name = "LEVEL",
        help_heading = "What fails the run"
    )]
    pub fail_on: Option<FailOn>,
    /// Also fail if something that makes, sizes or refuses pods was not played
    #[arg(long, help_heading = "What fails the run")]
    pub fail_on_gaps: bool,
    /// Report only the findings, gaps and input errors that the running revision lacks
    #[arg(
        long,
        conflicts_with = "update_baseline",
        help_heading = "What fails the run"
    )]
    pub only_new: bool,
    /// Warn where a peak leaves less than this of a quota or a node pool free, such as 20%
    #[arg(long, value_name = "PERCENT", help_heading = "What fails the run")]
    pub headroom: Option<Headroom>,
    /// Report only these rules
    #[arg(
        long,
        value_name = "RULE",
        value_delimiter = ',',
        help_heading = "The report"
    )]
    pub select: Vec<String>,
    /// Do not report these rules
    #[arg(
        long,
        value_name = "RULE",
        value_delimiter = ',',
        help_heading = "The report"
    )]
    pub ignore: Vec<String>,
    /// Make the safe fixes, then check again
    #[arg(long, help_heading = "Fixes")]
    pub fix: bool,
    /// With --fix or --diff, also make fixes that change capacity, cost or availability
    #[arg(long, help_heading = "Fixes")]
    pub unsafe_fixes: bool,
    /// The remedies that --fix may choose, from the most preferred down [default: all]
    #[arg(
        long,
        value_enum,
        value_name = "KIND",
        value_delimiter = ',',
        help_heading = "Fixes"
    )]
    pub remedies: Vec<RemedyKind>,
    /// Print the fixes as a diff and write nothing; exits 1 if there are any
    #[arg(long, conflicts_with_all = ["output", "update_baseline"], help_heading = "Fixes")]
    pub diff: bool,
    /// Fail only on findings that are not in this file
    #[arg(long, value_name = "FILE", help_heading = "What fails the run")]
    pub baseline: Option<PathBuf>,
    /// Write the current findings to the baseline [default file: rolllint-baseline.yaml]
    #[arg(long, conflicts_with = "changed", help_heading = "What fails the run")]
    pub update_baseline: bool,
    /// The paths are the files of a commit: report only the findings that they have a part in
    #[arg(long, help_heading = "In a hook")]
    pub changed: bool,
    /// Take git's HEAD as the running revision, if there is one and no other is given
    #[arg(long, help_heading = "In a hook")]
    pub from_head: bool,
    /// Tell every finding in full, and list every gap and every file that was skipped
    #[arg(short, long, help_heading = "The report")]
    pub verbose: bool,
    /// Print what each applier deploys, and check nothing, for tests/oracle
    #[cfg(feature = "test-tools")]
    #[arg(long)]
    pub print_manifests: bool,
    #[command(flatten)]
    pub inputs: InputArguments,
}

impl CheckArguments {
    pub fn allowed_fixes(&self) -> Safety {
        if self.unsafe_fixes {
            Safety::Unsafe
        } else {
            Safety::Safe
        }
    }
}

#[derive(Args)]
pub struct InitArguments {
    /// The folder to look at, and to write in
    #[arg(default_value = ".")]
    pub folder: PathBuf,
    /// Also write .pre-commit-config.yaml, so that each commit is checked
    #[arg(long)]
    pub hook: bool,
    /// Also write .github/workflows/rolllint.yml, so that each pull request gets a comment
    #[arg(long, value_name = "ACTION", num_args = 0..=1, require_equals = true, default_missing_value = UNKNOWN_ACTION)]
    pub workflow: Option<String>,
}

#[derive(Args)]
pub struct SimulateArguments {
    /// Show only this workload, as NAME, KIND/NAME or NAMESPACE/NAME; repeatable
    #[arg(short, long, value_name = "NAME")]
    pub workload: Vec<String>,
    /// The report's form
    #[arg(long, value_enum, default_value_t)]
    pub format: report::simulation::SimulationFormat,
    #[command(flatten)]
    pub inputs: InputArguments,
}

#[derive(Args)]
pub struct SizeArguments {
    /// The share of each quota to keep free at the peak, such as 20%
    #[arg(long, value_name = "PERCENT")]
    pub headroom: Option<Headroom>,

    /// The report's form
    #[arg(long, value_enum, default_value_t)]
    pub format: report::size::SizeFormat,

    #[command(flatten)]
    pub inputs: InputArguments,
}

#[derive(Args)]
pub struct TargetsArguments {
    /// The report's form
    #[arg(long, value_enum, default_value_t)]
    pub format: report::OutlineFormat,

    #[command(flatten)]
    pub inputs: InputArguments,
}

#[derive(Args)]
pub struct SnapshotArguments {
    /// A dump in YAML or JSON, where - is standard input; with --context, the repository [default: - or .]
    #[arg(value_name = "PATH")]
    pub file: Option<PathBuf>,

    /// Ask the cluster of this kubectl context, with `kubectl get`; without it, nothing connects
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub context: Option<String>,

    /// Take this namespace; repeatable [default: with --context, those that the repository deploys to]
    #[arg(short, long, value_name = "NAME", value_delimiter = ',', value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub namespace: Vec<String>,

    /// Write the snapshot to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Print the kubectl command that dumps everything, and do not run it
    #[arg(long, conflicts_with_all = ["file", "context", "output"])]
    pub command: bool,
}

#[derive(Args)]
pub struct FetchArguments {
    /// List what would be downloaded, and connect to nothing
    #[arg(long)]
    pub dry_run: bool,

    #[command(flatten)]
    pub inputs: InputArguments,
}

#[derive(Args)]
pub struct DrainArguments {
    /// How many replacements join before the first node is drained
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1,
        help_heading = "The upgrade"
    )]
    pub surge: usize,

    /// How many nodes are drained at once
    #[arg(
        long,
        value_name = "N",
        default_value = "1",
        help_heading = "The upgrade"
    )]
    pub parallel: NonZeroUsize,

    /// Upgrade only the nodes with this label; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = label, help_heading = "The upgrade")]
    pub selector: Vec<(String, String)>,

    /// Take the nodes with this label away at once, as when a zone fails
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = label, conflicts_with_all = ["selector", "surge", "parallel"], help_heading = "The upgrade")]
    pub lose: Vec<(String, String)>,

    /// The report's form
    #[arg(long, value_enum, default_value_t, help_heading = "The report")]
    pub format: ReportFormat,

    /// The lowest severity that fails the run [default: error]
    #[arg(long, value_enum, value_name = "LEVEL", help_heading = "The report")]
    pub fail_on: Option<FailOn>,

    #[command(flatten)]
    pub inputs: InputArguments,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.into(), value.into()))
}
