//! The default report, for a terminal.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::content::Report;
use super::gaps::Listing;
use super::groups::{self, Group};
use super::omissions;
use super::remedies::{self, Offer};
use super::style::{Colour, Style};
use super::table::Table;
use super::text::{self, plain};
use super::{changes, snippet, summary, upgrade};
use crate::check::{Goal, Reported};
use crate::config::Severity;
use crate::paths;
use crate::problem::Problem;

/// A large run tells the first few warnings of each rule in full, and gives the next few a line
/// each. Its table counts the rest.
const MOST_IN_FULL: usize = 3;
const MOST_TOLD: usize = 8;

const SCREEN_LINES: usize = 40;

pub(super) fn render(report: &Report) -> String {
    let result = report.result;
    let table = |table: Table| table.for_terminal(report.width) + "\n";
    let mut out = String::new();

    if !result.changes.is_empty() {
        out += &format!(
            "{}\n",
            report.colour.paint(Style::Heading, changes::HEADING)
        );
    }
    out.extend(changes::tables(report).into_iter().map(table));

    out += &findings(report);
    for one in &result.problems {
        out += &problem(one, report.colour, report.width);
        out += "\n";
    }

    out.extend(result.upgrades.iter().map(upgrade::table).map(table));
    out.extend(groups::by_rule(report).map(table));
    out + &text::fitted(summary::lines(report), report.width)
}

fn findings(report: &Report) -> String {
    let abridges = groups::is_large_run(report) && report.listing == Listing::Brief;
    let mut told: FxHashMap<&str, usize> = FxHashMap::default();

    let (mut in_full, mut in_brief) = (Vec::new(), Vec::new());
    let mut untold = 0;
    for group in groups::groups(report) {
        if !abridges || group.lead.severity == Severity::Error {
            in_full.push(group);
            continue;
        }

        let earlier = told.entry(&group.lead.id.rule).or_default();
        match *earlier {
            ..MOST_IN_FULL => in_full.push(group),
            MOST_IN_FULL..MOST_TOLD => in_brief.push(group),
            _ => untold += group.size(),
        }
        *earlier += 1;
    }

    let secrets = snippet::Secrets::near(in_full.iter().map(|group| group.lead));
    let mut out: String = in_full
        .par_iter()
        .with_min_len(16)
        .map(|group| full_text(group, &secrets, report))
        .collect();

    if !in_brief.is_empty() {
        out += "More of the same rules, which --verbose tells in full:\n";
        out.extend(in_brief.iter().map(|group| brief_text(group, report)));
        if untold > 0 {
            out += &format!("  and {untold} more\n");
        }
        out += "\n";
    }
    out
}

/// Writes `error[rule]`.
pub(super) fn tag(finding: &Reported, colour: Colour) -> String {
    colour.paint(
        Style::of(finding.severity),
        &format!("{}[{}]", finding.severity.name(), finding.id.rule),
    )
}

fn place(finding: &Reported) -> String {
    finding.location().map(text::location).unwrap_or_default()
}

fn brief_text(group: &Group, report: &Report) -> String {
    let finding = group.lead;
    let mut line = format!(
        "{}: {} ({})",
        tag(finding, report.colour),
        plain(&finding.title),
        place(finding)
    );
    if group.size() > 1 {
        line += &format!(", and {} more with its cause", group.size() - 1);
    }

    text::paragraph("  ", &line, "    ", report.width)
}

/// How much of a finding is shown. Each step also leaves out what those before it do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Abridgement {
    None,
    /// The places after the first get a line each, and no source.
    OneSnippet,
    /// Only a remedy that shows its lines says where it is made.
    FewPlaces,
    /// Only the first place and the first two remedies are left, and other findings with the cause are only counted.
    FewRemedies,
}

/// Without `--verbose`, a finding is abridged until it fits a screen.
fn full_text(group: &Group, secrets: &snippet::Secrets, report: &Report) -> String {
    let mut text = abridged(group, Abridgement::None, secrets, report);

    for step in [
        Abridgement::OneSnippet,
        Abridgement::FewPlaces,
        Abridgement::FewRemedies,
    ] {
        if report.listing == Listing::Brief && text.lines().count() > SCREEN_LINES {
            text = abridged(group, step, secrets, report);
        }
    }
    text + "\n"
}

fn abridged(
    group: &Group,
    abridgement: Abridgement,
    secrets: &snippet::Secrets,
    report: &Report,
) -> String {
    let (finding, colour, width) = (group.lead, report.colour, report.width);
    let title = colour.paint(Style::Heading, &plain(&finding.title));
    let mut out = text::paragraph(
        "",
        &format!("{}: {title}", tag(finding, colour)),
        "  ",
        width,
    );

    let drawn = match abridgement {
        Abridgement::None => finding.marks.len(),
        _ => finding.marks.len().min(1),
    };
    let (drawn, listed) = finding.marks.split_at(drawn);
    out += &snippet::draw(drawn, secrets, colour, width);
    let is_shortest = abridgement == Abridgement::FewRemedies;
    let (listed, further) = if is_shortest {
        (&[][..], Vec::new())
    } else {
        (listed, group.further(place))
    };
    for mark in listed {
        let line = format!("{}: {}", text::location(&mark.location), plain(&mark.text));
        out += &text::paragraph("  At ", &line, "    ", width);
    }

    let ending = if further.is_empty() { "." } else { ":" };
    let link = group.link().map(|link| link + ending);
    for note in report.notes(finding).into_iter().chain(link) {
        out += &text::paragraph("  ", &plain(&note), "    ", width);
    }
    for line in further {
        out += &text::paragraph("    - ", &plain(&line), "      ", width);
    }

    let mut offers = group.offers();
    if abridgement >= Abridgement::FewPlaces {
        for offer in offers.iter_mut().filter(|offer| !offer.shows_lines) {
            offer.places = &[];
        }
    }
    if is_shortest {
        offers.truncate(2);
    }
    out += &help(finding, &offers, report);

    if abridgement >= Abridgement::FewPlaces {
        out += "  --verbose tells this finding in full.\n";
    }
    out
}

fn help(finding: &Reported, offers: &[Offer], report: &Report) -> String {
    let label = format!("  {}: ", report.colour.paint(Style::Good, "help"));
    let opening = |help: &str| text::paragraph(&label, &plain(help), "        ", report.width);

    match offers {
        [] => return finding.help.as_deref().map(opening).unwrap_or_default(),
        [only] => return opening(&only.sentence) + &places(only, "        ", report),
        _ => {}
    }

    let effect = match (finding.goal, finding.severity) {
        (Goal::Drain, _) => "lets a drain through",
        (Goal::Rollout, Severity::Error) => "lets it finish",
        (Goal::Rollout, _) => "cures it",
    };
    let mut out = opening(&format!("any one of these {effect}"));
    for offer in offers {
        out += &text::paragraph("  - ", &plain(&offer.sentence), "    ", report.width);
        out += &places(offer, "    ", report);
    }
    out
}

fn places(offer: &Offer, indent: &str, report: &Report) -> String {
    let mut out = String::new();

    for place in offer.places {
        let sentence = remedies::place(place, paths::text);
        out += &text::paragraph(indent, &plain(&sentence), indent, report.width);

        if offer.shows_lines {
            for line in place.yaml.lines() {
                let line = format!("{indent}    {}", plain(line));
                out += &report
                    .colour
                    .paint(Style::Good, &text::harmless_line(&line));
                out += "\n";
            }
        }
    }
    out
}

/// A tool's own message may have several lines.
pub fn problem(problem: &Problem, colour: Colour, width: usize) -> String {
    let place = text::place(&text::path(&problem.file), problem.line, None);
    let message = omissions::message(problem);
    let mut lines = message.lines().filter(|line| !line.trim().is_empty());

    let first = format!(
        "{}: {place}: {}",
        colour.paint(Style::Bad, "error"),
        plain(lines.next().unwrap_or_default())
    );
    let mut out = text::paragraph("", &first, "  ", width);
    for line in lines {
        out += &text::paragraph("  | ", &plain(line), "  | ", width);
    }
    out
}
