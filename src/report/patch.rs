//! A change to a file, as a patch that `git apply` takes from the working directory.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use similar::TextDiff;

use crate::paths;
use crate::secrets::SecretSpans;
use crate::yaml::{Origin, Source};

/// The lines of context to try, in order. `git apply` refuses a patch that has none.
const CONTEXTS: [usize; 2] = [3, 1];

/// `path` is the file's own and not that of a link to it, and `bytes` are the file as it is on the
/// disk, since git goes by both. The error says why there can be no patch.
pub fn patch(
    path: &Path,
    original: &Arc<Source>,
    bytes: &[u8],
    text: &str,
) -> Result<String, &'static str> {
    let Some(mark) = str::from_utf8(bytes)
        .ok()
        .and_then(|whole| whole.strip_suffix(&original.text))
    else {
        return Err("a patch cannot hold its encoding");
    };
    let [old, new] = [original.text.as_str(), text]
        .map(|text| Source::new(&original.path, format!("{mark}{text}"), Origin::File));

    let [old_lines, new_lines] = [&old, &new].map(|source| lines(source));
    let (old_offsets, new_offsets) = (offsets(&old_lines), offsets(&new_lines));
    let [old_secrets, new_secrets] = [&old, &new].map(SecretSpans::of);
    let diff = TextDiff::from_slices(&old_lines, &new_lines);

    for context in CONTEXTS {
        let shows_a_secret = diff.grouped_ops(context).iter().flatten().any(|step| {
            old_secrets.touch(&bytes_of(&old_offsets, step.old_range()))
                || new_secrets.touch(&bytes_of(&new_offsets, step.new_range()))
        });
        if !shows_a_secret {
            let path = paths::relative_to(path, Path::new(".")).unwrap_or(original.path.clone());
            let [before, after] =
                ["a", "b"].map(|side| quoted(&format!("{side}/{}", paths::text(&path))));
            return Ok(format!(
                "--- {before}\n+++ {after}\n{}",
                hunks(&diff, context)
            ));
        }
    }
    Err("a patch would show a secret value")
}

/// To git, only a line feed ends a line.
fn lines(source: &Source) -> Vec<&str> {
    source.text.split_inclusive('\n').collect()
}

/// The offset of each line, and then that of the end.
fn offsets(lines: &[&str]) -> Vec<usize> {
    let mut offsets = vec![0];
    for (number, line) in lines.iter().enumerate() {
        offsets.push(offsets[number] + line.len());
    }
    offsets
}

fn bytes_of(offsets: &[usize], numbers: Range<usize>) -> Range<usize> {
    offsets[numbers.start]..offsets[numbers.end]
}

fn hunks(diff: &TextDiff<str>, context: usize) -> String {
    let mut out = String::new();

    for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
        out += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            out += &format!("{}{}", change.tag(), change.value());
            if !change.value().ends_with('\n') {
                out += "\n\\ No newline at end of file\n";
            }
        }
    }
    out
}

/// Writes a name as git does where it holds more than letters and punctuation.
fn quoted(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\#".contains(&byte);
    if name.bytes().all(is_plain) {
        return name.into();
    }

    let mut out = String::from('"');
    for byte in name.bytes() {
        if is_plain(byte) || byte == b' ' {
            out.push(byte.into());
        } else {
            out += &format!("\\{byte:03o}");
        }
    }
    out + "\""
}
