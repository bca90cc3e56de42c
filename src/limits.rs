//! The bounds on input and on work. `docs/limits.md` states them for users.

use std::fmt;
use std::time::Duration;

/// Bytes in one file, in standard input, or in one renderer's output.
pub const FILE_BYTES: u64 = 256 << 20;
/// Bytes in a file of another commit that is written out, unless it is YAML, JSON or a chart.
pub const COMMITTED_FILE_BYTES: u64 = 16 << 20;
/// Levels of lists and mappings, those reached through aliases included.
pub const NESTING: usize = 2_000;
/// Values that aliases may add to one document.
pub const ALIAS_EXPANSION: usize = 1_000_000;
/// Bytes of text that aliases may add to one document.
pub const ALIAS_BYTES: usize = 16 << 20;

/// Links to folders that one walk may meet inside folders which it reached by a link.
pub const NESTED_LINKS: usize = 10_000;
/// A chart with its subcharts at any depth. Each counts as often as it is depended on.
pub const CHARTS: usize = 1_000;
/// The files of those charts, which are counted in the same way.
pub const CHART_FILES: usize = 100_000;
/// Bytes that are copied for one run of helm or kustomize.
pub const STAGE_BYTES: usize = 512 << 20;

/// Pods of one workload.
pub const REPLICAS: u32 = 1_000_000;
/// Nodes in one target, those that a pool may still add included.
pub const NODES: usize = 20_000;
/// Node visits that one search for a placement may make before it answers `at-risk`.
pub const SEARCH_STEPS: usize = 3_000_000;
/// Node visits that the rollouts of one target share, beyond a brief search for each.
pub const TARGET_SEARCH_STEPS: usize = 2 * SEARCH_STEPS;

/// Objects that may be checked again to prove the remedies of a target of any size.
pub const REMEDY_OBJECTS: usize = 400_000;

/// A large target may instead have each of its objects checked again so many times. That keeps the
/// work in step with the input, where each of many findings has a trial of the whole cluster.
pub const REMEDY_TRIALS_PER_OBJECT: usize = 150;
/// Files and folders of a repository that are searched for other users of a line to fix.
pub const SURVEYED_ENTRIES: usize = 500_000;
/// The findings of one upgrade for which remedies are played.
pub const UPGRADE_REMEDIES: usize = 3;
/// The default time for one run of helm, kustomize or git.
pub const TOOL_TIME: Duration = Duration::from_secs(60);

/// Bytes of renderings that are kept between runs.
pub const RENDER_CACHE_BYTES: u64 = 512 << 20;

/// Releases, Applications and Kustomizations that one starting point may lead to.
pub const DEPLOYED_UNITS: usize = 10_000;

/// Commands that are read for one CI file, in all runs of its jobs and in the scripts that it calls.
pub const SCRIPT_COMMANDS: usize = 50_000;
/// Scripts, functions and loops that may be open at once.
pub const SCRIPT_DEPTH: usize = 8;
/// Bytes in a script or a Makefile that is followed.
pub const SCRIPT_BYTES: u64 = 256 << 10;
/// Bytes that variables may add to one command, or hold.
pub const SCRIPT_VALUE_BYTES: usize = 16 << 10;
/// Targets that one call of make is followed to.
pub const MAKE_TARGETS: usize = 200;
/// Runs of one job. It is GitHub's own limit for a matrix.
pub const JOB_RUNS: usize = 256;

/// Steps that the evaluation of one Terraform root may take for one environment.
pub const TERRAFORM_STEPS: usize = 20_000_000;

/// Expressions and references that may be open at once, and the levels of one value.
pub const TERRAFORM_DEPTH: usize = 500;

/// Bytes in one value of Terraform's.
pub const TERRAFORM_VALUE_BYTES: usize = 16 << 20;

/// Instances of one resource, and of all the modules of one root.
pub const TERRAFORM_INSTANCES: usize = 20_000;

/// Calls of modules that may lead from a root to one module.
pub const TERRAFORM_MODULE_DEPTH: usize = 32;

/// Steps that one policy may take for one request.
pub const POLICY_STEPS: usize = 1_000_000;
/// Steps for each later request, once a policy has passed `POLICY_STEPS`.
pub const POLICY_STEPS_AFTER_OVERRUN: usize = 20_000;
/// Steps that one custom rule may take for one object.
pub const CUSTOM_RULE_STEPS: usize = 5_000_000;

/// Bytes in the expression of a custom rule.
pub const CUSTOM_EXPRESSION_BYTES: usize = 4_000;
/// Bytes in one expression of a policy.
pub const POLICY_EXPRESSION_BYTES: usize = 64 << 10;

/// The time that a Rego module may take for each request. Real ones need a small part of it.
pub const REGO_REQUEST_TIME: Duration = Duration::from_millis(20);
/// The time beyond that which one module may take over a whole run.
pub const REGO_MODULE_OVERTIME: Duration = Duration::from_secs(2);
/// The time beyond that which all modules together may take over a whole run.
pub const REGO_RUN_OVERTIME: Duration = Duration::from_secs(4);

/// The stack of each thread. Values nest as deep as `NESTING`, and some walks of them recurse.
pub const STACK_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub struct TooManyNodes(usize);

impl fmt::Display for TooManyNodes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} nodes are more than rolllint's limit of {NODES}",
            self.0
        )
    }
}

pub fn check_nodes(count: usize) -> Result<(), TooManyNodes> {
    if count > NODES {
        return Err(TooManyNodes(count));
    }
    Ok(())
}
