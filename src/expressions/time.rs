//! Durations and timestamps, as in
//! <https://github.com/google/cel-spec/blob/master/doc/langdef.md#datetime-functions>.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike, FixedOffset, TimeDelta, Timelike};
use regex::Regex;

use super::data::Data;
use super::data::Data::{Duration, Int, Text, Timestamp};
use super::fault::{Fault, mismatch};

const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1_000 * MILLISECOND;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

type Moment = DateTime<FixedOffset>;

/// Gives nanoseconds, as <https://pkg.go.dev/time#ParseDuration> does. `humantime` would also take
/// days and words, on which the API server fails.
pub fn parse_duration(text: &str) -> Option<i64> {
    static PART: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^([0-9]*)(?:\.([0-9]*))?([^0-9.]+)").ok());

    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }

    let mut total = 0_i128;
    loop {
        let part = PART.as_ref()?.captures(rest)?;
        let fraction = part.get(2).map_or("", |digits| digits.as_str());
        total = total.checked_add(nanoseconds(&part[1], fraction, &part[3])?)?;

        rest = &rest[part[0].len()..];
        if rest.is_empty() {
            let sign = if text.starts_with('-') { -1 } else { 1 };
            return (sign * total).try_into().ok();
        }
    }
}

fn nanoseconds(whole: &str, fraction: &str, unit: &str) -> Option<i128> {
    let unit = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => MILLISECOND,
        "s" => SECOND,
        "m" => MINUTE,
        "h" => HOUR,
        _ => return None,
    };

    // Later digits are far below a nanosecond.
    let fraction = &fraction[..fraction.len().min(18)];
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    Some(digits.checked_mul(unit.into())? / 10_i128.pow(fraction.len() as u32))
}

pub fn format_duration(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let seconds = (nanoseconds / SECOND).abs();
    format!("{sign}{seconds}{}s", fraction((nanoseconds % SECOND).abs()))
}

pub(super) fn format_timestamp(moment: Moment) -> String {
    let fraction = fraction(i64::from(moment.nanosecond()) % SECOND);
    format!("{}{fraction}Z", moment.to_utc().format("%Y-%m-%dT%H:%M:%S"))
}

/// It is `.5` for half a second, and empty for none.
fn fraction(nanoseconds: i64) -> String {
    let digits = format!(".{nanoseconds:09}");
    digits.trim_end_matches('0').trim_end_matches('.').into()
}

pub(super) fn parse_timestamp(text: &str) -> Option<Data> {
    timestamp(DateTime::parse_from_rfc3339(text).ok()?)
}

pub(super) fn from_unix(seconds: i64) -> Option<Data> {
    timestamp(DateTime::from_timestamp(seconds, 0)?.fixed_offset())
}

fn timestamp(moment: Moment) -> Option<Data> {
    if (1..=9999).contains(&moment.to_utc().year()) {
        Some(Timestamp(moment))
    } else {
        None
    }
}

/// `operator` is the parser's name, such as `_+_`.
pub(super) fn arithmetic(operator: &str, one: &Data, other: &Data) -> Result<Data, Fault> {
    let result = match (operator, one, other) {
        ("_+_", Duration(one), Duration(other)) => one.checked_add(*other).map(Duration),
        ("_-_", Duration(one), Duration(other)) => one.checked_sub(*other).map(Duration),
        ("_+_", Timestamp(moment), Duration(span)) | ("_+_", Duration(span), Timestamp(moment)) => {
            moment
                .checked_add_signed(TimeDelta::nanoseconds(*span))
                .and_then(timestamp)
        }
        ("_-_", Timestamp(moment), Duration(span)) => moment
            .checked_sub_signed(TimeDelta::nanoseconds(*span))
            .and_then(timestamp),
        ("_-_", Timestamp(one), Timestamp(other)) => {
            (*one - *other).num_nanoseconds().map(Duration)
        }
        _ => return Err(mismatch(operator)),
    };
    result.ok_or_else(|| Fault::Error("a time is out of range".into()))
}

/// Each getter gives the whole duration in its unit.
pub(super) fn of_duration(name: &str, nanoseconds: i64) -> Option<Data> {
    let unit = match name {
        "getHours" => HOUR,
        "getMinutes" => MINUTE,
        "getSeconds" => SECOND,
        "getMilliseconds" => MILLISECOND,
        _ => return None,
    };
    Some(Int(nanoseconds / unit))
}

pub(super) fn of_timestamp(
    name: &str,
    moment: Moment,
    arguments: &[Data],
) -> Result<Option<Data>, Fault> {
    let moment = match arguments {
        [] => moment,
        [Text(zone)] => moment.with_timezone(&offset_of(zone)?),
        _ => return Ok(None),
    };

    let part = match name {
        "getFullYear" => return Ok(Some(Int(moment.year().into()))),
        "getMonth" => moment.month0(),
        "getDate" => moment.day(),
        "getDayOfMonth" => moment.day0(),
        "getDayOfYear" => moment.ordinal0(),
        "getDayOfWeek" => moment.weekday().num_days_from_sunday(),
        "getHours" => moment.hour(),
        "getMinutes" => moment.minute(),
        "getSeconds" => moment.second(),
        "getMilliseconds" => moment.timestamp_subsec_millis(),
        _ => return Ok(None),
    };
    Ok(Some(Int(part.into())))
}

fn offset_of(zone: &str) -> Result<FixedOffset, Fault> {
    let offset = match zone.split_once(':') {
        Some((hours, minutes)) => seconds_east(hours, minutes),
        None if zone.is_empty() || zone == "UTC" => Some(0),
        None => None,
    };
    offset.and_then(FixedOffset::east_opt).ok_or_else(|| {
        Fault::needs(format!(
            "the time zone `{zone}`, and rolllint knows only UTC and offsets such as `+01:00`"
        ))
    })
}

fn seconds_east(hours: &str, minutes: &str) -> Option<i32> {
    let sign = if hours.starts_with('-') { -1 } else { 1 };
    let hours = i32::from(hours.parse::<i8>().ok()?);
    let minutes = i32::from(minutes.parse::<u8>().ok()?);
    if minutes > 59 {
        return None;
    }
    Some((hours * 60 + sign * minutes) * 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_read_as_go_reads_it() {
        for (text, expected) in [
            ("0", Some(0)),
            ("1h30m", Some(90 * MINUTE)),
            ("-1.5h", Some(-90 * MINUTE)),
            ("+.5s", Some(500 * MILLISECOND)),
            ("1.s1\u{b5}s", Some(SECOND + 1_000)),
            ("-9223372036854775808ns", Some(i64::MIN)),
            ("9223372036854775808ns", None),
            ("", None),
            ("30", None),
            (".s", None),
            ("1d", None),
            ("1h 30m", None),
        ] {
            assert_eq!(parse_duration(text), expected, "{text}");
        }
    }
}
