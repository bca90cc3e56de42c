//! What `rolllint size` shows.

use serde_json::json;

use super::gaps::{self, Listing};
use super::json;
use super::table::Table;
use super::text::{self, markdown, plain};
use crate::check::CheckResult;
use crate::phrase::short_list;
use crate::quantity::Quantity;
use crate::size::{NodeCount, NodeSizing, QuotaSize, ResourceSize, TargetSize};

const LEGEND: [&str; 2] = [
    "\"Hard\" is what the quota allows today. \"To finish\" is the least with which every rollout \
     finishes, and \"peak\" the least with which none waits for the quota.",
    "Those two are for one rollout at a time, with autoscalers at their maximum and Jobs running.",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum SizeFormat {
    #[default]
    Human,
    Json,
    Markdown,
    /// Quotas to commit
    Yaml,
}

pub struct SizeReport<'r> {
    pub sizes: &'r [TargetSize],
    /// It is the check of the same input, which knows what was not played.
    pub result: &'r CheckResult,
    pub width: usize,
}

impl SizeFormat {
    pub fn render(self, report: &SizeReport) -> String {
        match self {
            Self::Human => report.human(),
            Self::Json => report.json(),
            Self::Markdown => report.markdown(),
            Self::Yaml => report.yaml(),
        }
    }
}

impl SizeReport<'_> {
    fn human(&self) -> String {
        let mut out = String::new();
        for (heading, quota) in self.quotas() {
            out += &text::fitted([plain(&heading).into_owned()], self.width);
            out += &table(quota).for_terminal(self.width);
            out += "\n";
        }
        out + &text::fitted(self.summary(), self.width)
    }

    fn markdown(&self) -> String {
        let mut out = String::new();
        for (heading, quota) in self.quotas() {
            out += &format!(
                "### {}\n\n{}\n",
                markdown(&heading),
                table(quota).for_markdown()
            );
        }
        out.extend(self.summary().iter().map(|line| text::markdown_item(line)));
        out
    }

    fn json(&self) -> String {
        text::json(&json!({
            "version": 1,
            "targets": self.sizes,
            "gaps": json::gaps(&self.result.gaps),
            "errors": json::errors(&self.result.problems),
        }))
    }

    /// What the figures leave out goes with them into the file, as comments.
    fn yaml(&self) -> String {
        let mut out = text::lines(self.caveats().into_iter().map(|line| format!("# {line}")));

        for (heading, quota) in self.quotas() {
            out += "---\n";
            if self.sizes.len() > 1 {
                out += &format!("# {}\n", plain(&heading));
            }

            // A JSON value always has a YAML form.
            out += &serde_yaml::to_string(&quota.object).unwrap_or_default();
        }
        out
    }

    fn quotas(&self) -> impl Iterator<Item = (String, &QuotaSize)> {
        self.sizes.iter().flat_map(move |size| {
            size.quotas
                .iter()
                .map(move |quota| (heading(quota) + &self.in_target(size), quota))
        })
    }

    fn in_target(&self, size: &TargetSize) -> String {
        if self.sizes.len() > 1 {
            format!(" in {}", size.target)
        } else {
            String::new()
        }
    }

    fn summary(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.quotas().next().is_some() {
            lines.extend(LEGEND.map(String::from));
            lines.push("--format yaml prints the last column as quotas to commit.".into());
        } else {
            lines.push("Nothing here runs pods or has a quota.".into());
        }

        for size in self.sizes {
            match &size.nodes {
                Some(nodes) => lines.push(
                    plain(&format!(
                        "Nodes{}: {}",
                        self.in_target(size),
                        node_counts(nodes)
                    ))
                    .into_owned(),
                ),
                None if self.sizes.len() == 1 => lines.push(
                    "For the number of nodes, give their shape: --node cpu=4,memory=16Gi.".into(),
                ),
                None => {}
            }
        }
        lines.extend(self.caveats());
        lines
    }

    fn caveats(&self) -> Vec<String> {
        let mut lines = Vec::new();

        for size in self
            .sizes
            .iter()
            .filter(|size| !size.not_counted.is_empty())
        {
            let names: Vec<_> = size.not_counted.iter().map(String::as_str).collect();
            lines.push(format!(
                "Not counted in full{}: {}, whose pods are refused or have no known size. \
                 `rolllint check` says why.",
                self.in_target(size),
                short_list(&names)
            ));
        }
        if self.sizes.iter().any(|size| size.has_unsized_daemon_sets) {
            lines.push("With no nodes described, each DaemonSet counts as one pod.".into());
        }
        for (heading, quota) in self.quotas() {
            if !quota.is_proved {
                lines.push(format!(
                    "{heading}: a rollout was still held back when these figures were played."
                ));
            }
            for size in quota.resources.iter().filter(|size| size.accumulates) {
                lines.push(format!(
                    "{heading}: {} is not lowered, since a cluster keeps more of those than the \
                     manifests show.",
                    size.resource
                ));
            }
        }

        let mut lines: Vec<_> = lines.iter().map(|line| plain(line).into_owned()).collect();
        lines.extend(gaps::lines(&self.result.gaps, Listing::Brief));
        lines
    }
}

fn heading(quota: &QuotaSize) -> String {
    match quota.namespace.as_str() {
        "" => format!("{} {}", quota.kind, quota.name),
        namespace => format!("{} {namespace}/{}", quota.kind, quota.name),
    }
}

fn table(quota: &QuotaSize) -> Table {
    let mut table = Table::new(&[
        "resource",
        "hard",
        "at rest",
        "to finish",
        "peak",
        "to commit",
    ]);

    for ResourceSize {
        resource,
        hard,
        steady,
        required,
        peak,
        recommended,
        ..
    } in &quota.resources
    {
        let mut figures = Quantity::in_one_unit([
            hard.unwrap_or(*peak),
            *steady,
            *required,
            *peak,
            *recommended,
        ]);
        if hard.is_none() {
            figures[0] = "none".into();
        }
        table.push([resource.clone()].into_iter().chain(figures).collect());
    }
    table
}

fn node_counts(NodeSizing { to_roll, to_drain }: &NodeSizing) -> String {
    let obstacle = |count: &NodeCount| count.obstacle.clone().unwrap_or_default();

    match (to_roll.count, to_drain.count) {
        (None, _) => format!(
            "no number of this shape can roll everything. {}",
            obstacle(to_roll)
        ),
        (Some(rolling), None) => format!(
            "it takes {rolling} of this shape to roll everything, and no number can be drained. {}",
            obstacle(to_drain)
        ),
        (Some(rolling), Some(draining)) => format!(
            "it takes {rolling} of this shape to roll everything, and {draining} to drain \
             one as well."
        ),
    }
}
