//! Kubernetes quantities, exact to the thousandth as the API server stores them in resource lists.

use std::cmp::Ordering;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Sub};
use std::str::FromStr;

const DECIMAL: [(&str, i32); 10] = [
    ("n", -9),
    ("u", -6),
    ("m", -3),
    ("", 0),
    ("k", 3),
    ("M", 6),
    ("G", 9),
    ("T", 12),
    ("P", 15),
    ("E", 18),
];
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// Far above any real amount, and low enough to multiply by any pod count.
const LARGEST_MILLIS: i128 = 10_i128.pow(27);

/// An amount in thousandths, which is how sums are kept.
pub type Millis = i128;

/// An amount, and the family of suffixes that it prints with.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    millis: i128,
    binary: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct NotAQuantity;

impl Quantity {
    pub const ZERO: Self = Self {
        millis: 0,
        binary: false,
    };
    pub const ONE: Self = Self::whole(1);

    pub const fn whole(units: i64) -> Self {
        Self::from_millis(units as i128 * 1000)
    }

    pub const fn from_millis(millis: i128) -> Self {
        Self {
            millis,
            binary: false,
        }
    }

    pub const fn mebibytes(count: i64) -> Self {
        Self {
            millis: ((count as i128) << 20) * 1000,
            binary: true,
        }
    }

    /// The smallest amount of a resource that people write. It has that resource's usual suffixes.
    pub fn step_of(resource: &str) -> Self {
        let name = resource.rsplit('.').next().unwrap_or(resource);
        match name {
            "cpu" => Self::from_millis(1),
            "memory" | "storage" | "ephemeral-storage" => Self::mebibytes(1),
            _ if name.starts_with("hugepages-") => Self::mebibytes(1),
            _ => Self::ONE,
        }
    }

    /// It is rounded up, so that only an amount which fits is at most 100%.
    pub fn percent_of(self, limit: Self) -> Option<i128> {
        if limit.millis <= 0 {
            return None;
        }
        Some(
            self.millis
                .saturating_mul(100)
                .saturating_add(limit.millis - 1)
                / limit.millis,
        )
    }

    pub fn millis(self) -> i128 {
        self.millis
    }

    /// Whole units, rounded up as `Quantity.Value` does.
    pub fn units(self) -> i128 {
        self.millis.saturating_add(999).div_euclid(1000)
    }

    /// Another amount that prints in the same family of suffixes.
    pub fn with_millis(self, millis: i128) -> Self {
        Self { millis, ..self }
    }

    pub fn times(self, count: u32) -> Self {
        self.with_millis(self.millis.saturating_mul(count.into()))
    }

    pub fn is_zero(self) -> bool {
        self.millis == 0
    }

    pub fn is_whole(self) -> bool {
        self.millis % 1000 == 0
    }

    /// The spelling that the API server stores.
    pub fn canonical(self) -> String {
        if self.is_zero() {
            return "0".into();
        }
        if self.binary
            && let Some(spelling) = self.binary_spelling()
        {
            return spelling;
        }
        self.decimal_spelling()
    }

    /// Writes amounts with the largest suffix in which none has a fraction, so that a sum can be
    /// followed: 5Gi and 512Mi give 5120Mi and 512Mi. Amounts of mixed families that share only a
    /// tiny unit keep their own.
    pub fn in_one_unit<const N: usize>(amounts: [Self; N]) -> [String; N] {
        Self::exact_in_one_unit(&amounts)
            .and_then(|texts| texts.try_into().ok())
            .unwrap_or_else(|| amounts.map(|amount| amount.to_string()))
    }

    fn exact_in_one_unit(amounts: &[Self]) -> Option<Vec<String>> {
        let divisor = amounts.iter().fold(0, |divisor, amount| {
            greatest_common_divisor(divisor, amount.millis)
        });
        let is_binary = amounts
            .iter()
            .any(|amount| amount.to_string().ends_with('i'));
        let common = Self {
            millis: divisor,
            binary: is_binary,
        }
        .canonical();
        let suffix = common.trim_start_matches(|letter: char| letter.is_ascii_digit());

        if is_binary && (!suffix.ends_with('i') || suffix == "Ki") {
            return None;
        }

        let unit: Self = format!("1{suffix}").parse().ok()?;
        let text = |amount: &Self| match amount.millis / unit.millis {
            0 => "0".into(),
            number => format!("{number}{suffix}"),
        };
        Some(amounts.iter().map(text).collect())
    }

    /// Writes amounts that are to be compared in one unit. They are exact where that takes few
    /// digits, and else rounded to a tenth.
    pub fn rounded_alike(amounts: &[Self]) -> Vec<String> {
        const MOST_EXACT_CHARACTERS: usize = "99999Mi".len();

        let exact = Self::exact_in_one_unit(amounts);
        if let Some(exact) =
            exact.filter(|all| all.iter().all(|one| one.len() <= MOST_EXACT_CHARACTERS))
        {
            return exact;
        }

        let largest = amounts
            .iter()
            .map(|amount| amount.millis)
            .max()
            .unwrap_or(0);
        let (suffixes, base) = if amounts.iter().any(|amount| amount.binary) {
            (["", "Ki", "Mi", "Gi", "Ti"], 1024)
        } else {
            (["", "k", "M", "G", "T"], 1000)
        };
        let unit_of = |step: usize| 1000 * Millis::pow(base, step as u32);
        let step = (0..suffixes.len())
            .rfind(|&step| largest >= 2 * unit_of(step))
            .unwrap_or(0);

        let rounded = |amount: &Self| {
            let tenths = amount
                .millis
                .saturating_mul(10)
                .saturating_add(unit_of(step) / 2)
                / unit_of(step);
            match tenths % 10 {
                0 => format!("{}{}", tenths / 10, suffixes[step]),
                tenth => format!("{}.{tenth}{}", tenths / 10, suffixes[step]),
            }
        };
        amounts.iter().map(rounded).collect()
    }

    fn decimal_spelling(self) -> String {
        let above_thousandths = DECIMAL
            .iter()
            .filter(|(_, exponent)| *exponent >= 0)
            .map(|(suffix, _)| *suffix);
        with_largest_suffix(self.millis, "m", 1000, above_thousandths)
    }

    /// Only a whole number of kibibytes has one.
    fn binary_spelling(self) -> Option<String> {
        let units = self.millis / 1000;
        if !self.is_whole() || units % 1024 != 0 {
            return None;
        }
        Some(with_largest_suffix(units, "", 1024, BINARY))
    }
}

fn greatest_common_divisor(one: i128, other: i128) -> i128 {
    if other == 0 {
        one.saturating_abs()
    } else {
        greatest_common_divisor(other, one % other)
    }
}

/// Moves on to each larger suffix for as long as no fraction is needed.
fn with_largest_suffix(
    mut value: i128,
    mut suffix: &'static str,
    base: i128,
    larger: impl IntoIterator<Item = &'static str>,
) -> String {
    for next in larger {
        if value % base != 0 {
            break;
        }
        value /= base;
        suffix = next;
    }
    format!("{value}{suffix}")
}

/// What a suffix multiplies a number by.
struct Multiplier {
    power_of_ten: i32,
    power_of_two: u32,
}

impl Multiplier {
    fn of_suffix(suffix: &str) -> Option<Self> {
        if let Some(index) = BINARY.iter().position(|known| *known == suffix) {
            return Some(Self {
                power_of_ten: 0,
                power_of_two: 10 * (index as u32 + 1),
            });
        }

        let power_of_ten = match DECIMAL.iter().find(|(known, _)| *known == suffix) {
            Some((_, exponent)) => *exponent,
            None => suffix.strip_prefix(['e', 'E'])?.parse().ok()?,
        };
        Some(Self {
            power_of_ten,
            power_of_two: 0,
        })
    }
}

/// Gives `digits * 10^exponent * 2^shift`, rounded up. It uses long multiplication, so that no
/// digit is lost.
fn scale(digits: impl DoubleEndedIterator<Item = u8>, exponent: i64, shift: u32) -> i128 {
    let mut digits = digits.rev().peekable();
    let mut total: i128 = 0;
    let mut carry: u128 = 0;
    let mut place = exponent;
    let mut has_fraction = false;

    while digits.peek().is_some() || carry > 0 {
        carry += u128::from(digits.next().map_or(0, |digit| digit - b'0')) << shift;
        let digit = (carry % 10) as i128;

        if digit > 0 {
            match place {
                ..0 => has_fraction = true,
                0..=27 => total += digit * 10_i128.pow(place as u32),
                _ => return LARGEST_MILLIS,
            }
        }
        carry /= 10;
        place += 1;
    }

    (total + i128::from(has_fraction)).min(LARGEST_MILLIS)
}

impl FromStr for Quantity {
    type Err = NotAQuantity;

    /// Agrees with `ParseQuantity`, then rounds away from zero as `SetDefaults_ResourceList` does.
    fn from_str(text: &str) -> Result<Self, NotAQuantity> {
        let text = text.trim();
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_length = unsigned
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_length);

        // The API server reads a bare suffix as zero.
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.contains('.') || (whole.len() + fraction.len() == 0 && suffix.is_empty()) {
            return Err(NotAQuantity);
        }
        let multiplier = Multiplier::of_suffix(suffix).ok_or(NotAQuantity)?;

        let digits = whole.bytes().chain(fraction.bytes());
        let exponent = i64::from(multiplier.power_of_ten) + 3 - fraction.len() as i64;
        let mut millis = scale(digits, exponent, multiplier.power_of_two);

        let binary = multiplier.power_of_two > 0;
        if binary {
            millis = millis.min(Self::whole(i64::MAX).millis);
        }
        if text.starts_with('-') {
            millis = -millis;
        }
        Ok(Self { millis, binary })
    }
}

impl fmt::Display for Quantity {
    /// Uses the largest suffix that needs no fraction. A sum of mixed families takes the shorter
    /// spelling.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return out.pad("0");
        }

        let decimal = self.decimal_spelling();
        match self.binary_spelling() {
            Some(binary) if self.binary || binary.len() + 1 < decimal.len() => out.pad(&binary),
            _ => out.pad(&decimal),
        }
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl fmt::Display for NotAQuantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("expected a quantity such as 500m, 2 or 4Gi")
    }
}

impl serde::Serialize for Quantity {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let family = if self.is_zero() { other } else { self };
        family.with_millis(self.millis.saturating_add(other.millis))
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.with_millis(self.millis.saturating_sub(other.millis))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.millis == other.millis
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.millis.cmp(&other.millis)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_row_has_one_unit_and_few_digits() {
        for (amounts, expected) in [
            (["11392Mi", "44978400Ki"], ["11.1Gi", "42.9Gi"]),
            (["5Gi", "512Mi"], ["5120Mi", "512Mi"]),
            (["1G", "1Gi"], ["953.7Mi", "1024Mi"]),
            (["1500m", "4"], ["1500m", "4000m"]),
            (["1250m", "1280"], ["1.3", "1280"]),
        ] {
            let amounts = amounts.map(|text| text.parse().unwrap());
            assert_eq!(Quantity::rounded_alike(&amounts), expected);
        }
    }

    fn parse(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_are_read_and_printed_as_kubernetes_does() {
        for (written, printed) in [
            ("1.5Gi", "1536Mi"),
            ("0.1", "100m"),
            (".5", "500m"),
            ("1.", "1"),
            ("+2000m", "2"),
            ("1E", "1E"),
            ("1E3", "1k"),
            ("1e-9", "1m"),
            ("-1n", "-1m"),
            (" 8G ", "8G"),
            ("0.1Ki", "102400m"),
            ("1073741824", "1Gi"),
            ("1024", "1024"),
            ("0e999999", "0"),
            ("9Ei", "9223372036854775807"),
            ("1.0000000000000000000000000000000000000000001", "1001m"),
        ] {
            assert_eq!(parse(written).to_string(), printed, "{written}");
        }
    }

    #[test]
    fn misspellings_are_refused() {
        for text in [
            "", "1K", "1mi", "1g", "1MB", "1GiB", "1 Gi", "1.2.3", "1e", "1e1.5", "--1", "1,5", ".",
        ] {
            assert_eq!(text.parse::<Quantity>(), Err(NotAQuantity), "{text}");
        }
    }

    #[test]
    fn sums_are_exact_and_never_overflow() {
        assert_eq!((parse("1T") + parse("1")).to_string(), "1000000000001");
        assert_eq!(parse("0.1") + parse("0.2"), parse("300m"));
        let huge = parse("1e2000000000").times(u32::MAX).times(u32::MAX);
        assert!(huge + huge >= huge);
    }

    #[test]
    fn the_amounts_of_a_sum_share_a_unit() {
        for (amounts, expected) in [
            (["5Gi", "512Mi"], ["5120Mi", "512Mi"]),
            (["2", "500m"], ["2000m", "500m"]),
            (["0", "4Gi"], ["0", "4Gi"]),
            (["0", "0"], ["0", "0"]),
            (["1G", "500M"], ["1000M", "500M"]),
            (["1Gi", "100M"], ["1Gi", "100M"]),
            (["4294967296", "10G"], ["4Gi", "10G"]),
        ] {
            assert_eq!(
                Quantity::in_one_unit(amounts.map(|text| text.parse().unwrap())),
                expected
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn printing_loses_nothing(text in "[0-9]{1,6}(\\.[0-9]{1,12})?(n|u|m||k|M|G|T|Ki|Mi|Gi|Ti|e-?[0-9])") {
            prop_assert_eq!(parse(&parse(&text).to_string()), parse(&text));
        }

        #[test]
        fn suffixes_are_exact_multiples(count in 0..1_000_000_i64, fraction in 0..1000_i64) {
            prop_assert_eq!(parse(&format!("{count}Mi")), Quantity::whole(count << 20));
            prop_assert_eq!(parse(&format!("{count}.{fraction:03}k")), Quantity::whole(count * 1000 + fraction));
            prop_assert_eq!(parse(&format!("{count}.{fraction:03}")), parse(&format!("{}m", count * 1000 + fraction)));
        }

        #[test]
        fn subtraction_undoes_addition(a in "[0-9]{1,9}(m|Gi|G)", b in "[0-9]{1,9}(m|Ki|T)") {
            prop_assert_eq!(parse(&a) + parse(&b) - parse(&b), parse(&a));
        }
    }
}
