//! Ways to look into a name, which the other guesses share.

/// The words of a name, as `-`, `_` and `.` part them. Digits at the end of one are left out.
pub fn parts_of(name: &str) -> impl Iterator<Item = &str> {
    let parts = name.split(|letter: char| !letter.is_alphanumeric());
    parts
        .map(|part| part.trim_end_matches(|letter: char| letter.is_ascii_digit()))
        .filter(|part| !part.is_empty())
}

pub fn contains_any(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}
