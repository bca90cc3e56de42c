//! Ranges of versions, as Helm, Flux and Argo CD read them.
//!
//! All three use Masterminds' semver, whose ranges are not npm's: they have `!=`, and a bound with a
//! prerelease, as in `>=1.0.0-0`, lets in the prereleases of every version. This must agree with
//! <https://github.com/Masterminds/semver/blob/master/constraints.go>.

use std::cmp::Ordering;

use nodejs_semver::Version;

/// Any one of its groups must hold, and each bound of that.
pub struct VersionRange(Vec<Vec<Bound>>);

struct Bound {
    operator: Operator,
    /// What a wildcard leaves open is 0 in it.
    version: Version,
    /// How many of the major, minor and patch numbers are given: 2 for `1.4` and for `1.4.x`.
    precision: usize,
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Greater,
    Less,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

/// A longer spelling comes before one that it starts with.
const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    ("=", Operator::Equal),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

impl VersionRange {
    /// An empty text allows every release.
    pub fn parse(text: &str) -> Option<Self> {
        let text = if text.trim().is_empty() { "*" } else { text };
        text.split("||").map(group).collect::<Option<_>>().map(Self)
    }

    fn allows(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            let has_prerelease = bounds.iter().any(|bound| bound.version.is_prerelease());
            (has_prerelease || !version.is_prerelease())
                && bounds.iter().all(|bound| bound.allows(version))
        })
    }
}

fn group(text: &str) -> Option<Vec<Bound>> {
    let is_separator = |letter: char| letter == ',' || letter.is_whitespace();
    let mut bounds: Vec<Bound> = Vec::new();

    let mut rest = text.trim_matches(is_separator);
    while !rest.is_empty() {
        let mut operator = Operator::Equal;
        if let Some(upper) = rest.strip_prefix("- ") {
            // `1.2 - 1.4` means `>=1.2 <=1.4`.
            bounds.last_mut()?.operator = Operator::AtLeast;
            (operator, rest) = (Operator::AtMost, upper);
        } else if let Some(&(sign, known)) =
            OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign))
        {
            (operator, rest) = (known, &rest[sign.len()..]);
        }

        let start = rest.trim_start();
        let (written, after) = start.split_at(start.find(is_separator).unwrap_or(start.len()));
        let (version, precision) = partial_version(written)?;
        bounds.push(Bound {
            operator,
            version,
            precision,
        });
        rest = after.trim_start_matches(is_separator);
    }

    if bounds.is_empty() {
        None
    } else {
        Some(bounds)
    }
}

/// Reads `v1.4.2-rc.1`, `1.4`, `1.x` or `*`.
fn partial_version(written: &str) -> Option<(Version, usize)> {
    let written = written.strip_prefix('v').unwrap_or(written);
    let (core, suffix) = written.split_at(written.find(['-', '+']).unwrap_or(written.len()));
    let parts: Vec<_> = core.split('.').collect();
    if parts.len() > 3 {
        return None;
    }

    let mut numbers = [0_u64; 3];
    let precision = parts
        .iter()
        .position(|part| matches!(*part, "x" | "X" | "*"))
        .unwrap_or(parts.len());
    for (number, part) in numbers.iter_mut().zip(&parts[..precision]) {
        *number = part.parse().ok()?;
    }

    let [major, minor, patch] = numbers;
    let version = Version::parse(format!("{major}.{minor}.{patch}{suffix}")).ok()?;
    Some((version, precision))
}

impl Bound {
    fn allows(&self, version: &Version) -> bool {
        let numbers = |version: &Version| [version.major(), version.minor(), version.patch()];
        let (own, other) = (numbers(&self.version), numbers(version));
        let agree_on = |count: usize| own[..count] == other[..count];

        // `>1.4` starts at 1.5.0, and `<=1.4` takes in 1.4.9.
        let as_far_as_given = match self.precision {
            3 => version.cmp(&self.version),
            count => other[..count].cmp(&own[..count]),
        };
        let is_at_least = *version >= self.version;

        match self.operator {
            Operator::Equal => is_at_least && as_far_as_given == Ordering::Equal,
            Operator::NotEqual => as_far_as_given != Ordering::Equal,
            Operator::Greater => as_far_as_given == Ordering::Greater,
            Operator::AtMost => as_far_as_given != Ordering::Greater,
            Operator::Less => !is_at_least,
            Operator::AtLeast => is_at_least,
            Operator::Tilde if self.precision == 3 && own == [0, 0, 0] => is_at_least,
            Operator::Tilde => is_at_least && agree_on(self.precision.min(2)),
            Operator::Caret => {
                let first_above_zero = own.iter().position(|&number| number > 0);
                let fixed = first_above_zero.map_or(3, |position| position + 1);
                is_at_least && agree_on(fixed.min(self.precision))
            }
        }
    }
}

/// Whether a text names one version, and no range.
pub fn is_exact(text: &str) -> bool {
    partial_version(text.trim_start_matches('=').trim())
        .is_some_and(|(_, precision)| precision == 3)
}

pub fn allows(range: &str, version: &str) -> bool {
    highest_in(range, [(version.to_owned(), ())]).is_some()
}

/// Of some things with versions, the one with the highest that a range allows.
pub(super) fn highest_in<T>(
    range: &str,
    candidates: impl IntoIterator<Item = (String, T)>,
) -> Option<T> {
    let parsed = VersionRange::parse(range);

    let mut allowed = Vec::new();
    for (written, candidate) in candidates {
        let version = partial_version(&written).map(|(version, _)| version);
        let is_in_range = match (&parsed, &version) {
            (Some(range), Some(version)) => range.allows(version),
            _ => false,
        };
        if is_in_range || written == range {
            allowed.push((version, candidate));
        }
    }

    // Of equal ones, the first is to win.
    allowed
        .into_iter()
        .rev()
        .max_by(|one, other| one.0.cmp(&other.0))
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_takes_the_highest_version_in_it() {
        let versions = [
            "0.2.3",
            "0.3.0",
            "1.2.0",
            "1.2.9",
            "v1.10.0",
            "2.0.0",
            "2.1.0-rc.1",
        ];

        for (range, expected) in [
            ("1.2.0", Some("1.2.0")),
            ("1.2", Some("1.2.9")),
            ("1.x", Some("v1.10.0")),
            (">=1.0.0, <1.5", Some("1.2.9")),
            (">= 1.0.0 != 2.0.0", Some("v1.10.0")),
            ("!=2.x", Some("v1.10.0")),
            ("<=1.2", Some("1.2.9")),
            (">2", None),
            ("0.2 - 1.2", Some("1.2.9")),
            ("~1.2.0", Some("1.2.9")),
            ("~1", Some("v1.10.0")),
            ("^1.2.0", Some("v1.10.0")),
            ("^0.2.0", Some("0.2.3")),
            ("^0", Some("0.3.0")),
            ("3.x || 0.2.x", Some("0.2.3")),
            ("", Some("2.0.0")),
            (">=1.0.0-0", Some("2.1.0-rc.1")),
            ("3.0.0", None),
            ("latest", None),
        ] {
            let candidates = versions.map(|version| (version.into(), version));
            assert_eq!(highest_in(range, candidates), expected, "{range}");
        }
    }
}
