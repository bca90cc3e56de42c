//! Finds the word that a slip of the keyboard was meant to be.

use std::str::Chars;

/// Whether two different words are one slip apart, or two if they are long, or differ only in case
/// and separators.
pub fn is_near_miss(written: &str, intended: &str) -> bool {
    if written == intended {
        return false;
    }
    if letters(written).eq(letters(intended)) {
        return true;
    }

    let slips = match written.len().min(intended.len()) {
        0..3 => 0,
        3..9 => 1,
        _ => 2,
    };
    written.len().abs_diff(intended.len()) <= slips
        && is_within(slips, written.chars(), intended.chars())
}

/// As `is_near_miss`, for the names that users give to things. Names that differ only in a number
/// or a short last word, such as `web-1` and `web-2`, are a family and not a slip.
pub fn is_misspelt_name(written: &str, intended: &str) -> bool {
    if !is_near_miss(written, intended) {
        return false;
    }

    let differ_in_digits_only = without_digits(written).eq(without_digits(intended));
    let are_variants =
        written.len() > 2 && has_short_last_word(written) && has_short_last_word(intended);
    !differ_in_digits_only && !are_variants && !has_another_word(written, intended)
}

/// Two slips turn `shop-ui-db` into `shop-api-db`, and they are all of a short word.
fn has_another_word(written: &str, intended: &str) -> bool {
    let [written, intended] = [written, intended].map(|name| Vec::from_iter(name.split('-')));
    let is_another = |(one, other): (&&str, &&str)| {
        one.len().min(other.len()) <= 3 && !is_within(1, one.chars(), other.chars())
    };

    written.len() == intended.len() && written.iter().zip(&intended).any(is_another)
}

fn without_digits(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|letter| !letter.is_ascii_digit())
}

fn has_short_last_word(name: &str) -> bool {
    name.rsplit(['-', '_', '.'])
        .next()
        .is_none_or(|word| word.len() <= 2)
}

/// Whether the edit distance is at most `slips`. It gives up as soon as those are spent, because
/// each absent name is tried against every name in its namespace, and whole distances would cost
/// more than parsing.
fn is_within(slips: usize, mut left: Chars, mut right: Chars) -> bool {
    loop {
        let whole_left = left.clone();
        let whole_right = right.clone();
        let left_letter = left.next();
        let right_letter = right.next();

        if left_letter.is_none() && right_letter.is_none() {
            return true;
        }
        if left_letter == right_letter {
            continue;
        }
        if slips == 0 {
            return false;
        }

        // The slip is a letter that was replaced, added or dropped, or else two that were swapped.
        let slips = slips - 1;
        if is_within(slips, left.clone(), right.clone())
            || is_within(slips, left.clone(), whole_right)
            || is_within(slips, whole_left, right.clone())
        {
            return true;
        }
        let are_swapped = left.next() == right_letter && right.next() == left_letter;
        return are_swapped && is_within(slips, left, right);
    }
}

fn letters(word: &str) -> impl Iterator<Item = u8> {
    word.bytes()
        .filter(|byte| !b"-_".contains(byte))
        .map(|byte| byte.to_ascii_lowercase())
}

/// The candidate that `written` is a near miss of.
pub fn near_miss<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    candidates
        .into_iter()
        .filter(|candidate| is_near_miss(written, candidate))
        .min_by_key(|candidate| (strsim::osa_distance(written, candidate), *candidate))
}

/// The most similar candidate, for a word that is already known to be wrong.
pub fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LEAST_SIMILARITY: f64 = 0.7;
    let written = written.to_lowercase();

    candidates
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&written, &name.to_lowercase()), name))
        .filter(|(similarity, _)| *similarity > LEAST_SIMILARITY)
        .max_by(|(one, _), (other, _)| one.total_cmp(other))
        .map(|(_, name)| name)
}

/// Gives `; did you mean ...?`, or an empty string if no candidate is similar.
pub fn suggestion<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(written, candidates) {
        Some(name) => format!("; did you mean `{name}`?"),
        None => String::new(),
    }
}

/// The few candidates that are most like a word, however far they are from it.
pub fn closest<'a>(
    written: &str,
    candidates: impl Iterator<Item = &'a str>,
    most: usize,
) -> Vec<&'a str> {
    let written = written[..written.floor_char_boundary(64)].to_lowercase();

    let mut all: Vec<_> = candidates.collect();
    all.sort_by_cached_key(|name| strsim::damerau_levenshtein(&written, &name.to_lowercase()));
    all.truncate(most);
    all
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 5000, failure_persistence: None, ..<_>::default() })]

        #[test]
        fn giving_up_early_agrees_with_the_edit_distance(left in word(), right in word(), slips in 0..3usize) {
            let expected = strsim::osa_distance(&left, &right) <= slips;
            prop_assert_eq!(is_within(slips, left.chars(), right.chars()), expected);
        }
    }

    fn word() -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(&['a', 'b', 'é'][..]), 0..7)
            .prop_map(String::from_iter)
    }

    #[test]
    fn near_misses_are_slips_and_not_other_words() {
        assert!(is_near_miss("maxUnavailible", "maxUnavailable"));
        assert!(is_near_miss("max_surge", "maxSurge"));
        assert!(is_near_miss("wbe", "web"));
        assert!(!is_near_miss("web", "web"));
        assert!(!is_near_miss("api", "app-x"));
        assert!(!is_near_miss("db", "ui"));
        assert!(is_misspelt_name("shop-apj-secrets", "shop-api-secrets"));
        assert!(!is_misspelt_name("shop-ui-secrets", "shop-api-secrets"));
    }
}
