use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::testing::source;
use crate::yaml::{Origin, Source, compare_readers};

const USUAL: &str = r#"# A comment
kind: Pod # another
on: ~
spec:
  empty:
  containers:
  - name: 'it''s'
    args: [--port=80, "a b", {x: 1}, []]
    env:
      -
        name: "tab\t\u00e9 \
          \ next"
      - - one
        - two
          and three

          and four
  script: |
    first

      indented
  folded: >-
    one
    two

    three
  kept: |+
    end

  url: http://example.com/#top
"#;

#[test]
fn it_reads_the_usual_forms_itself() {
    for text in [
        USUAL,
        "{\n \"a\":[1, -2.5],\n \"b\": {}\n}",
        "- a\n-\n- b: 1\n  b: 2\n",
    ] {
        assert_eq!(compare_readers(&source(text)), text.len(), "{text}");
    }
}

#[test]
fn it_leaves_the_rest_to_the_parser() {
    for text in [
        "a: &x 1\nb: *x\n",
        "a: !!str 1\n",
        "a: b: c\n",
        "a:\n\tb: 1\n",
        "a: {{ b }}\n",
        "a: \"\\/\"\n",
    ] {
        assert_eq!(compare_readers(&source(text)), 0, "{text}");
    }
}

/// `YAML_FOLDERS` may name more folders to hold it to, separated as in `PATH`.
#[test]
fn it_agrees_with_the_parser_on_every_file() {
    let mut folders = vec![PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("fixtures")];
    folders.extend(
        std::env::var_os("YAML_FOLDERS")
            .iter()
            .flat_map(std::env::split_paths),
    );
    let is_yaml = |path: &Path| {
        path.extension()
            .is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
    };

    let disk = crate::files::Files::default();
    let (mut files, mut all, mut quick) = (0, 0, 0);
    for entry in folders
        .iter()
        .flat_map(|folder| disk.walk(folder))
        .flatten()
    {
        if entry.file_type().is_file() && is_yaml(entry.path()) {
            let bytes = disk.read_bytes(entry.path()).unwrap_or_default();
            let source = Source::decode(entry.path(), &bytes, Origin::File);
            files += 1;
            all += source.text.len();
            quick += compare_readers(&source);
        }
    }

    println!("it reads {quick} of {all} bytes in {files} files");
    assert!(quick > all / 2);
}

fn pieces() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec![
        "\n", "\n", "\n ", "\n  ", "\n    ", " ", "  ", "- ", "-", ": ", ":", "a", "b: ", "c:\n",
        "yes", "#", " # c", "'", "\"", "\\", "''", "[", "]", "{", "}", ", ", "|", "|\n  ",
        ">\n   ", "+", "\t", "~", "?", "&", "<<", "...", "é", "%",
    ])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(28), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn it_agrees_with_the_parser_on_random_text(pieces in prop::collection::vec(pieces(), 0..12)) {
        compare_readers(&source(&format!("key: {}\n", pieces.concat())));
        compare_readers(&source(&pieces.concat()));
    }

    #[test]
    fn it_agrees_with_the_parser_on_damaged_text(slips in prop::collection::vec((0..USUAL.len(), 0..3_usize, pieces()), 1..3)) {
        let mut text = USUAL.to_owned();
        for (at, length, piece) in slips {
            let [start, end] = [at, at + length].map(|offset| text.floor_char_boundary(offset));
            text.replace_range(start..end, piece);
        }
        compare_readers(&source(&text));
    }
}
