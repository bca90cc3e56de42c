//! A test case for each finding, gap and unreadable input, and a passing one for each rollout with
//! no finding.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use rustc_hash::{FxHashMap, FxHashSet};

use super::content::Report;
use super::gap_causes;
use super::gaps;
use super::omissions;
use super::text::{self, plain};
use crate::check::{Reported, RolloutReport};
use crate::gap::Gap;
use crate::problem::Problem;
use crate::targets::Location;

pub(super) fn render(report: &Report) -> String {
    let result = report.result;
    let mut cases: Vec<_> = result
        .findings
        .iter()
        .map(|finding| Case::of_finding(finding, report))
        .collect();
    cases.extend(
        result
            .problems
            .iter()
            .map(|problem| Case::of_problem(problem, report)),
    );

    cases.extend(result.gaps.iter().map(|gap| Case::of_gap(gap, report)));

    let occurrences = result
        .findings
        .iter()
        .flat_map(|finding| &finding.occurrences);
    let with_findings: FxHashSet<_> = occurrences
        .map(|occurrence| (&occurrence.target, occurrence.object.as_ref()))
        .collect();
    let clean = result
        .rollouts
        .iter()
        .filter(|rollout| !with_findings.contains(&(&rollout.target, Some(&rollout.object))));
    cases.extend(clean.map(Case::of_rollout));

    number_namesakes(&mut cases);

    let mut suite = TestSuite::new("rolllint");
    suite.add_test_cases(cases.into_iter().map(Case::into_test_case));
    let mut junit = quick_junit::Report::new("rolllint");
    junit.add_test_suite(suite);

    // Writing to memory cannot fail.
    let xml = junit.to_string().unwrap_or_default();

    // Jenkins validates against junit-10.xsd, which has no such count on the root, and the crate
    // cannot leave it out.
    xml.replacen(&format!(r#" skipped="{}""#, junit.skipped), "", 1)
}

/// CI systems show only one of the cases that share a name.
fn number_namesakes(cases: &mut [Case]) {
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();

    for case in cases {
        let name = plain(&case.name).into_owned();
        case.name = name.clone();
        while counts.contains_key(&case.name) {
            let count = counts.entry(name.clone()).or_default();
            *count += 1;
            case.name = format!("{name} ({count})");
        }
        counts.insert(case.name.clone(), 1);
    }
}

struct Case {
    name: String,
    class: String,
    status: TestCaseStatus,
    /// The first is its message.
    lines: Vec<String>,
}

impl Case {
    fn of_finding(finding: &Reported, report: &Report) -> Self {
        let at = finding.location();
        let file = at
            .map(|at| report.path_in_repository(&at.file))
            .unwrap_or_default();
        let subject = finding
            .id
            .object
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();

        let mut lines = report.lines(finding);
        lines.push(format!(
            "At {}",
            text::place(&file, at.and_then(Location::line), None)
        ));

        Self {
            name: format!("{}: {subject} {}", finding.id.rule, finding.id.detail)
                .trim_end()
                .into(),
            class: file,
            status: if report.fail_on.fails(finding.severity) {
                TestCaseStatus::non_success(NonSuccessKind::Failure)
            } else {
                TestCaseStatus::success()
            },
            lines,
        }
    }

    fn of_problem(problem: &Problem, report: &Report) -> Self {
        Self {
            name: "unreadable input".into(),
            class: report.path_in_repository(&problem.file),
            status: TestCaseStatus::non_success(NonSuccessKind::Error),
            lines: vec![omissions::message(problem)],
        }
    }

    fn of_gap(gap: &Gap, report: &Report) -> Self {
        Self {
            name: format!("not played: {}", gap_causes::detail(gap)),
            class: report.path_in_repository(&gap.file),
            status: if report.fails_on_gaps {
                TestCaseStatus::non_success(NonSuccessKind::Failure)
            } else {
                TestCaseStatus::skipped()
            },
            lines: vec![gaps::sentence(gap)],
        }
    }

    fn of_rollout(rollout: &RolloutReport) -> Self {
        Self {
            name: rollout.object.to_string(),
            class: rollout.target.clone(),
            status: TestCaseStatus::success(),
            lines: vec![rollout.verdict.name().into()],
        }
    }

    fn into_test_case(self) -> TestCase {
        let lines: Vec<_> = self.lines.iter().map(|line| plain(line)).collect();
        let details = lines.join("\n");

        let mut status = self.status;
        let has_passed = matches!(status, TestCaseStatus::Success { .. });
        status
            .set_message(&*lines[0])
            .set_description(details.as_str());

        // A case that passes has no element for a description.
        let mut case = TestCase::new(&*plain(&self.name), status);
        case.set_classname(&*plain(&self.class));
        if has_passed {
            case.set_system_out(details);
        }
        case
    }
}
