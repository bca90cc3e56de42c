//! Small pieces of English that messages are made of.

use std::fmt::Display;
use std::time::Duration;

use crate::quantity::Quantity;

/// Gives `1 pod` or `2 pods`.
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    let ending = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// Gives `a`, `a and b`, or `a, b and c`.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();

    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// As `list`, but it names four at most: `a, b, c, d and 2 others`.
pub fn short_list(names: &[&str]) -> String {
    const MOST_NAMED: usize = 4;

    let mut items: Vec<String> = names
        .iter()
        .take(MOST_NAMED)
        .map(ToString::to_string)
        .collect();
    if names.len() > MOST_NAMED {
        items.push(count(names.len() - MOST_NAMED, "other"));
    }
    list(items)
}

/// Gives `3 CPUs` or `4Gi of memory`.
pub fn amount(quantity: Quantity, resource: &str) -> String {
    match resource {
        "cpu" if quantity.is_whole() => count(quantity, "CPU"),
        "cpu" => format!("{quantity} of CPU"),
        "pods" => count(quantity, "pod slot"),
        _ => format!("{quantity} of {resource}"),
    }
}

/// Writes a time as kubectl and helm take it, such as `3m20s`.
pub fn time(duration: Duration) -> String {
    let seconds = duration.as_secs();
    if seconds == 0 {
        return "0s".into();
    }

    let mut text = String::new();
    for (amount, unit) in [
        (seconds / 3600, "h"),
        (seconds / 60 % 60, "m"),
        (seconds % 60, "s"),
    ] {
        if amount > 0 {
            text += &format!("{amount}{unit}");
        }
    }
    text
}

/// Gives `10s to 2m`, or one time if both are the same.
pub fn time_range(least_seconds: u64, worst_seconds: u64) -> String {
    let [least, worst] =
        [least_seconds, worst_seconds].map(|seconds| time(Duration::from_secs(seconds)));
    if least == worst {
        least
    } else {
        format!("{least} to {worst}")
    }
}

/// Gives `8Gi of 10Gi (80%)`.
pub fn share(used: Quantity, limit: Quantity) -> String {
    let texts = Quantity::rounded_alike(&[used, limit]);
    format!("{} of {}{}", texts[0], texts[1], percentage(used, limit))
}

/// Gives ` (80%)`, or nothing for a limit of zero.
pub fn percentage(used: Quantity, limit: Quantity) -> String {
    used.percent_of(limit)
        .map(|percent| format!(" ({percent}%)"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_english() {
        for (names, expected) in [
            (&[][..], ""),
            (&["a"], "a"),
            (&["a", "b"], "a and b"),
            (&["a", "b", "c", "d"], "a, b, c and d"),
            (&["a", "b", "c", "d", "e"], "a, b, c, d and 1 other"),
        ] {
            assert_eq!(short_list(names), expected);
        }
    }

    #[test]
    fn times_leave_out_empty_units() {
        for (seconds, expected) in [(0, "0s"), (60, "1m"), (200, "3m20s"), (3601, "1h1s")] {
            assert_eq!(time(Duration::from_secs(seconds)), expected);
        }
    }
}
