//! The command line. Doc comments here are the help text.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand};

use crate::config::{FailOn, Headroom, KubeVersion, Pool, RemedyKind, TimeSpan};
use crate::finding::Safety;
use crate::report::{self, ReportFormat};

/// Plays Kubernetes rolling updates offline, and says before the merge whether they will finish
#[derive(Parser)]
#[command(
    name = "rolllint",
    version,
    after_help = "Exit codes: 0 passed, 1 findings, 2 wrong usage or input that could not be checked"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The settings file [default: rolllint.yaml, found upward from the path]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A file or folder of custom rules; repeatable
    #[arg(long, global = true, value_name = "PATH")]
    pub custom_rules: Vec<PathBuf>,
    /// When to use colour; NO_COLOR turns `auto` off
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
    /// Play each rollout, and report what will not finish
    Check(Box<CheckArguments>),
    /// Show each rollout step by step, and how large each quota has to be
    Simulate(Box<SimulateArguments>),
    /// Download the charts and git sources that the repository names
    Fetch(Box<FetchArguments>),

    /// Play the upgrade of the nodes, or the loss of some of them
    Drain(Box<DrainArguments>),

    /// Say how much quota and how many nodes the rollouts need
    Size(Box<SizeArguments>),

    /// Show the targets, what each is made of and why, and what was left out
    Targets(Box<TargetsArguments>),

    /// Ask policies about one object on standard input, for tests/policies/libraries.py
    #[cfg(feature = "test-tools")]
    Judge,

    /// Save a cluster's quotas, nodes and workloads in a file to commit
    Snapshot(SnapshotArguments),

    /// List the rules
    Rules {
        /// Print every rule's page, as Markdown
        #[arg(long)]
        full: bool,
    },
    /// Print the page of a rule, of a verdict such as at-risk, or of all `verdicts`
    Explain { rule: String },
    /// Write a starting rolllint.yaml from what a folder holds
    Init {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Print the JSON Schema of rolllint.yaml
    Schema,
    /// Print shell completions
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
    /// What is already in the cluster, used as fact and never linted; repeatable
    #[arg(long, value_name = "PATH")]
    pub cluster: Vec<PathBuf>,
    /// A pool of nodes, as m6i.large,count=3,max=6 or cpu=4,memory=16Gi,count=3; repeatable
    ///
    /// Further keys: max, scale-up, pods, name, zone, label=KEY=VALUE, taint=KEY=VALUE:EFFECT, complete=true, and
    /// extended resources such as nvidia.com/gpu=1.
    #[arg(long, value_name = "POOL")]
    pub node: Vec<Pool>,
    /// The revision that is running now
    #[arg(long, value_name = "PATH", conflicts_with = "from_ref")]
    pub from: Option<PathBuf>,
    /// The git revision that is running now
    #[arg(long, value_name = "GIT-REF")]
    pub from_ref: Option<String>,
    /// How long the pipeline waits for a rollout, such as 2m
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<TimeSpan>,
    /// How long an image takes to pull
    #[arg(long, value_name = "TIME")]
    pub image_pull: Option<TimeSpan>,
    /// How long a container takes to start
    #[arg(long, value_name = "TIME")]
    pub start_up: Option<TimeSpan>,
    /// A Helm values file; repeatable
    #[arg(short = 'f', long, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// A Helm value; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The Helm release's name [default: the chart's]
    #[arg(long, value_name = "NAME")]
    pub release: Option<String>,

    /// The cluster's version of Kubernetes [default: 1.34]
    #[arg(long, value_name = "VERSION")]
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
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
    /// Write the report to a file, and the human report to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The lowest severity that fails the run [default: error]
    #[arg(long, value_enum, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,
    /// Also fail if something that makes, sizes or refuses pods was not played
    #[arg(long)]
    pub fail_on_gaps: bool,
    /// Report only the findings, gaps and input errors that the running revision lacks
    #[arg(long, conflicts_with = "update_baseline")]
    pub only_new: bool,
    /// Warn where a peak leaves less than this of a quota or a node pool free, such as 20%
    #[arg(long, value_name = "PERCENT")]
    pub headroom: Option<Headroom>,
    /// Report only these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub select: Vec<String>,
    /// Do not report these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub ignore: Vec<String>,
    /// Make the safe fixes, then check again
    #[arg(long)]
    pub fix: bool,
    /// With --fix or --diff, also make fixes that change capacity, cost or availability
    #[arg(long)]
    pub unsafe_fixes: bool,
    /// The remedies that --fix may choose, from the most preferred down [default: all]
    #[arg(long, value_enum, value_name = "KIND", value_delimiter = ',')]
    pub remedies: Vec<RemedyKind>,
    /// Print the fixes as a diff and write nothing; exits 1 if there are any
    #[arg(long, conflicts_with_all = ["output", "update_baseline"])]
    pub diff: bool,
    /// Fail only on findings that are not in this file
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Write the current findings to the baseline [default file: rolllint-baseline.yaml]
    #[arg(long, conflicts_with = "changed")]
    pub update_baseline: bool,
    /// Take the paths as a commit's files: check their whole targets, and report what they have a part in
    #[arg(long)]
    pub changed: bool,
    /// Take git's HEAD as the running revision, if there is one and no other is given
    #[arg(long)]
    pub from_head: bool,
    /// Tell every finding in full, and list every gap and every file that was skipped
    #[arg(short, long)]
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
pub struct SimulateArguments {
    /// Show only this workload, as NAME, KIND/NAME or NAMESPACE/NAME; repeatable
    #[arg(short, long, value_name = "NAME")]
    pub workload: Vec<String>,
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

    #[arg(long, value_enum, default_value_t)]
    pub format: report::size::SizeFormat,

    #[command(flatten)]
    pub inputs: InputArguments,
}

#[derive(Args)]
pub struct TargetsArguments {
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
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub surge: usize,

    /// How many nodes are drained at once
    #[arg(long, value_name = "N", default_value = "1")]
    pub parallel: NonZeroUsize,

    /// Upgrade only the nodes with this label; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = label)]
    pub selector: Vec<(String, String)>,

    /// Take the nodes with this label away at once, as when a zone fails
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = label, conflicts_with_all = ["selector", "surge", "parallel"])]
    pub lose: Vec<(String, String)>,

    /// The report's form
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,

    /// The lowest severity that fails the run [default: error]
    #[arg(long, value_enum, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,

    #[command(flatten)]
    pub inputs: InputArguments,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.into(), value.into()))
}
