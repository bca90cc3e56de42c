//! A rendering as it is stored: a checksum, and then its text without its secret values.
//!
//! Each of those is stored as the place in the inputs that it comes from. An entry is read only
//! when the inputs are the same again, so the text can be made whole. A rendering with a secret
//! value that is in no input is not stored.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::guesses::VARYING;
use crate::secrets::{self, Passage, SecretValues, Survey};
use crate::yaml::{Origin, Source};

#[derive(Clone, Serialize, Deserialize)]
enum Piece {
    Text(String),
    /// Some bytes of the input at this position.
    Copy(usize, Range<usize>),
    Base64(usize, Range<usize>),
}

/// `inputs` are the content of each file that the tool was given, and then each argument. `known`
/// are the values in those that are secret.
pub(super) fn seal(output: &str, inputs: &[&[u8]], mut known: SecretValues) -> Option<Vec<u8>> {
    let survey = Survey::of(&Source::new(Path::new(""), output.into(), Origin::Rendered));
    known.absorb(survey.values);

    let mut spans = survey.spans;
    spans.extend(known.find(output, Passage::Restorable));

    // An input may itself have been made from a Secret, as the one of a post-renderer is.
    spans.extend(secrets::find(output, Passage::ToolOutput));
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));

    let mut pieces = Vec::new();
    let mut places = FxHashMap::default();
    let mut done = 0;
    for span in spans {
        let mut start = span.start.max(done);

        // A tool may quote a value or indent its lines anew.
        for line in output
            .get(start..span.end)
            .unwrap_or_default()
            .split_inclusive('\n')
        {
            let is_layout = |letter: char| letter.is_whitespace() || "\"'|-".contains(letter);
            let value = line.trim_matches(is_layout);
            if !value.is_empty() {
                let value_start = start + line.len() - line.trim_start_matches(is_layout).len();
                let place = places.entry(value).or_insert_with(|| find(value, inputs));
                pieces.extend([
                    Piece::Text(output[done..value_start].into()),
                    place.clone()?,
                ]);
                done = value_start + value.len();
            }
            start += line.len();
        }
    }
    pieces.push(Piece::Text(output[done..].into()));

    let body = serde_json::to_vec(&pieces).ok()?;
    Some([files::digest([output.as_bytes()]).as_bytes(), b"\n", &body].concat())
}

fn find(value: &str, inputs: &[&[u8]]) -> Option<Piece> {
    // Nothing is secret about what stands in for a random value.
    if value.ends_with(VARYING) {
        return Some(Piece::Text(value.into()));
    }

    let place_of = |bytes: &[u8]| {
        inputs.iter().enumerate().find_map(|(position, content)| {
            memmem::find(content, bytes).map(|start| (position, start..start + bytes.len()))
        })
    };
    if let Some((position, range)) = place_of(value.as_bytes()) {
        return Some(Piece::Copy(position, range));
    }

    let (position, range) = place_of(&BASE64_STANDARD.decode(value).ok()?)?;
    Some(Piece::Base64(position, range))
}

/// Gives `None` for an entry that is damaged.
pub(super) fn open(entry: &[u8], inputs: &[&[u8]]) -> Option<String> {
    let (checksum, body) = str::from_utf8(entry).ok()?.split_once('\n')?;
    let input = |position: usize, range: Range<usize>| inputs.get(position)?.get(range);

    let mut output = String::new();
    for piece in serde_json::from_str::<Vec<Piece>>(body).ok()? {
        match piece {
            Piece::Text(text) => output += &text,
            Piece::Copy(position, range) => {
                output += str::from_utf8(input(position, range)?).ok()?
            }
            Piece::Base64(position, range) => {
                BASE64_STANDARD.encode_string(input(position, range)?, &mut output)
            }
        }
    }

    if files::digest([output.as_bytes()]) == checksum {
        Some(output)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str =
        "kind: Secret\ndata: {a: aHVudGVyMg==}\nstringData:\n  b: |\n    top\n    hush\n";

    #[test]
    fn an_entry_holds_no_secret_value_and_gives_the_whole_text_back() {
        let inputs: [&[u8]; 2] = [b"a: hunter2\nb: top hush", b"--set=token=opensesame"];
        let output = format!("{OUTPUT}---\nnote: xopensesamex\n");
        let secrets = Survey::of_argument("--set=token=opensesame").values;
        let entry = String::from_utf8(seal(&output, &inputs, secrets).unwrap()).unwrap();

        for value in ["aHVudGVyMg", "hunter2", "hush", "sesame"] {
            assert!(!entry.contains(value), "{entry}");
        }
        assert_eq!(open(entry.as_bytes(), &inputs).unwrap(), output);
        assert_eq!(
            open(entry.replace("kind", "kine").as_bytes(), &inputs),
            None
        );
    }

    #[test]
    fn a_secret_value_that_is_in_no_input_keeps_a_rendering_out() {
        assert!(seal(OUTPUT, &[b"a: hunter2"], SecretValues::default()).is_none());
    }
}
