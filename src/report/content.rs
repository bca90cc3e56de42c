//! What every format is given, and the parts of a finding that several of them show alike.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::gaps::Listing;
use super::remedies;
use super::style::Colour;
use crate::check::{CheckResult, FindingId, Reported};
use crate::config::FailOn;
use crate::files::Files;
use crate::paths;
use crate::phrase::list;
use crate::rules::RuleSet;
use crate::secrets;

pub struct Report<'r> {
    pub result: &'r CheckResult,
    pub rules: &'r RuleSet,
    pub fail_on: FailOn,
    pub fails_on_gaps: bool,
    pub colour: Colour,
    /// The columns that a line of the human report may fill.
    pub width: usize,
    pub listing: Listing,
    pub files: &'r Files,
    /// The top of the git repository, which CI systems take paths to be relative to.
    pub repository: Option<PathBuf>,
}

impl Report<'_> {
    /// Whether a finding or a gap fails the run.
    pub fn has_failures(&self) -> bool {
        let mut findings = self.result.findings.iter();
        findings.any(|finding| self.fail_on.fails(finding.severity))
            || (self.fails_on_gaps && !self.result.gaps.is_empty())
    }

    pub(super) fn path_in_repository(&self, path: &Path) -> String {
        let top = self.repository.as_deref().unwrap_or(Path::new("."));

        // What is not on the disk, such as `<stdin>`, is only a name.
        match paths::relative_to(path, top) {
            Some(inside) if self.files.exists(path) => paths::text(&inside),
            _ => paths::text(path),
        }
    }

    /// A finding's notes, and which targets have it where that is not plain.
    pub(super) fn notes(&self, finding: &Reported) -> Vec<String> {
        finding
            .notes
            .iter()
            .cloned()
            .chain(self.targets_note(finding))
            .collect()
    }

    fn targets_note(&self, finding: &Reported) -> Option<String> {
        if self.result.targets.len() < 2 {
            return None;
        }

        match finding.targets().count() {
            0 => None,
            1 if finding.targets().all(|name| name == ".") => {
                Some("In the target of the top folder.".into())
            }
            1 => Some(format!("In target {}.", list(finding.targets()))),
            _ => Some(format!("In targets {}.", list(finding.targets()))),
        }
    }

    /// A finding as lines of plain text: its title, its notes and its ways out.
    pub(super) fn lines(&self, finding: &Reported) -> Vec<String> {
        let mut lines = vec![finding.title.clone()];
        lines.extend_from_slice(&finding.notes);

        if let Some(address) = finding.location().and_then(|at| at.address.as_ref()) {
            lines.push(format!("In {address}."));
        }
        lines.extend(self.targets_note(finding));

        let fixes: Vec<_> = finding
            .fixes
            .iter()
            .map(|fix| remedies::one_line(fix, paths::text))
            .collect();
        let help = if fixes.is_empty() {
            finding.help.clone()
        } else {
            Some(fixes.join("; or "))
        };
        lines.extend(help.map(|help| format!("To fix: {help}.")));
        lines
    }

    /// The same as one paragraph.
    pub(super) fn paragraph(&self, finding: &Reported) -> String {
        format!("{}. {}", finding.title, self.lines(finding)[1..].join(" "))
    }

    /// Each finding with a value that no move of a line changes, and that no other finding has.
    ///
    /// One that is alone with its id ends in `:1`. Where several share an id none does, so the last
    /// one left never takes the value of one that was mended.
    pub(super) fn fingerprinted(&self) -> Vec<(&Reported, String)> {
        let findings = &self.result.findings;
        let mut fingerprints: Vec<_> = findings
            .iter()
            .map(|finding| format!("{:016x}:1", id_hash(&finding.id)))
            .collect();

        type Trait<'t> = dyn Fn(usize, &Reported) -> String + 't;

        // Each further trait is used only where those before it leave a tie, since an edit may
        // change it.
        let mut traits = vec![String::new(); findings.len()];
        let further_traits: [&Trait; 3] = [
            &|_, finding| {
                let file = finding
                    .location()
                    .map(|at| self.path_in_repository(&at.file));
                format!(
                    "{}\n{}",
                    file.unwrap_or_default(),
                    finding.targets().next().unwrap_or_default()
                )
            },
            &|_, finding| {
                finding.title.clone() + finding.marks.first().map_or("", |mark| &mark.text)
            },
            &|position, _| position.to_string(),
        ];
        for trait_of in further_traits {
            for position in repeated(&fingerprints) {
                let finding = &findings[position];
                traits[position] += &trait_of(position, finding);
                fingerprints[position] = format!(
                    "{:016x}:{}",
                    id_hash(&finding.id),
                    stable_hash(&traits[position]).max(2)
                );
            }
        }

        findings.iter().zip(fingerprints).collect()
    }

    /// A file to pin something on that has none on the disk, such as a finding in standard input.
    pub(super) fn stand_in_file(&self) -> Option<&Path> {
        let marks = self
            .result
            .findings
            .iter()
            .flat_map(|finding| &finding.marks);
        let marked = marks.map(|mark| mark.location.file.as_path());
        self.result
            .settings_file
            .as_deref()
            .into_iter()
            .chain(marked)
            .find(|file| self.files.is_file(file))
    }
}

/// This is FNV-1a, because the standard library's hashes may change between releases. Secrets are
/// left out, since a hash would let anyone test a guess at one.
pub(super) fn stable_hash(text: &str) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;

    secrets::hide(text)
        .bytes()
        .fold(OFFSET_BASIS, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(PRIME)
        })
}

fn id_hash(id: &FindingId) -> u64 {
    let object = id
        .object
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    stable_hash(&format!("{}\n{object}\n{}", id.rule, id.detail))
}

/// The positions of the texts that occur more than once.
fn repeated(texts: &[String]) -> Vec<usize> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for text in texts {
        *counts.entry(text).or_default() += 1;
    }

    (0..texts.len())
        .filter(|&position| counts[texts[position].as_str()] > 1)
        .collect()
}
