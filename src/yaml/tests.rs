use std::path::Path;

use serde_json::json;

use super::error::SyntaxError;
use super::*;
use crate::files::Files;

fn documents(text: &str) -> Vec<Result<Document, SyntaxError>> {
    parse(&Source::new(
        Path::new("test.yaml"),
        text.to_owned(),
        Origin::File,
    ))
}

#[test]
fn awkward_files_are_read_as_kubectl_read_them() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/yaml-dialect");
    let record = Source::decode(
        &folder,
        &Files::default()
            .read_bytes(&folder.join("kubectl.json"))
            .unwrap(),
        Origin::File,
    );
    let record = parse_range(&record, 0..record.text.len())
        .unwrap()
        .unwrap()
        .root()
        .to_json();

    let mut compared = 0;
    for (name, expected) in record.as_object().unwrap() {
        let path = folder.join(format!("{name}.yaml"));
        let Ok(bytes) = Files::default().read_bytes(&path) else {
            continue;
        };
        let read: Result<Vec<_>, _> = parse(&Source::decode(&path, &bytes, Origin::File))
            .into_iter()
            .collect();

        let accepted = match name.as_str() {
            "template" => true,
            _ => expected["accepted"] == true,
        };
        assert_eq!(read.is_ok(), accepted, "{name}: {:?}", read.err());
        if let (Ok(read), true) = (
            read,
            expected["accepted"] == true && expected["specs"].is_array(),
        ) {
            let specs: Vec<_> = read
                .iter()
                .map(|document| document.root().get("spec").unwrap().to_json())
                .collect();
            assert_eq!(json!(specs), expected["specs"], "{name}");
        }
        compared += 1;
    }

    assert!(compared > 50);
}

#[test]
fn a_comment_needs_no_space_and_a_tab_may_indent_only_inside_brackets() {
    for (text, expected) in [
        (
            "a: 'x'#é: [\r\nb: \"y\"#\n",
            Some(json!({"a": "x", "b": "y"})),
        ),
        ("a: [x]#c\nb: x#y\n", Some(json!({"a": ["x"], "b": "x#y"}))),
        ("a: |#c\n  x\n", Some(json!({"a": "x\n"}))),
        (
            "a:\n  b: {\n\t\"c\": [\n\t\t\"d\"\n\t]\n\t}\n",
            Some(json!({"a": {"b": {"c": ["d"]}}})),
        ),
        ("a:\n\tb: 1\n", None),
        ("a:\n\t{b: 1}\n", None),
        ("a: {\n\t\"b\": \"c\"}\nd:\n\te: 1\n", None),
    ] {
        let read = documents(text).remove(0).ok();
        assert_eq!(read.map(|read| read.root().to_json()), expected, "{text:?}");
    }
}

#[test]
fn broken_yaml_is_refused_in_a_part_that_no_rule_reads() {
    let padding = "x".repeat(8192);
    for key in ["openAPIV3Schema", "managedFields"] {
        let text = format!(
            "kind: CustomResourceDefinition\nspec:\n  {key}:\n    a: b: {padding}\n  c: d\n"
        );
        assert!(documents(&text)[0].is_err(), "{key}");
    }
}

#[test]
fn values_keep_their_spans_after_multibyte_text() {
    let read = documents("é: \"ü\"\n---\nlist:\n  - a: 1 # note\n# trailing\nb: {{ x }}\n");
    let root = read[1].as_ref().unwrap().root();
    let item = root.get("list").items().next().unwrap();
    assert_eq!(item.written(), "a: 1");
    assert_eq!(item.get("a").unwrap().field_path(), "list[0].a");
    assert_eq!(root.document().source.line(item.span().start), 4);
    assert_eq!(root.str("b"), "{{ x }}");
}

fn with_surge(text: &str) -> String {
    let document = documents(text).remove(0).unwrap();
    let edits = Edit::set(
        document.root(),
        &["spec", "strategy"],
        vec![("maxSurge", EditValue::Number(0))],
    );
    splice(
        text,
        &edits
            .iter()
            .map(|edit| edit.splice().unwrap())
            .collect::<Vec<_>>(),
    )
    .unwrap()
}

#[test]
fn insertions_follow_the_style_around_them() {
    for (before, after) in [
        (
            "spec:\n    a: 1 # c\n    b: 2\n",
            "spec:\n    a: 1 # c\n    strategy:\n        maxSurge: 0\n    b: 2\n",
        ),
        (
            "spec:\r\n  a:\r\n    b: 1",
            "spec:\r\n  strategy:\r\n    maxSurge: 0\r\n  a:\r\n    b: 1",
        ),
        ("spec: {a: 1}", "spec: {strategy: {maxSurge: 0}, a: 1}"),
        (
            "spec:\n  strategy: {}\n",
            "spec:\n  strategy: {maxSurge: 0}\n",
        ),
        (
            "spec:\n  strategy: # c\n  a: 1\n",
            "spec:\n  strategy: {maxSurge: 0} # c\n  a: 1\n",
        ),
        (
            "spec:\n  strategy:\n    maxSurge: '25%' # c\n",
            "spec:\n  strategy:\n    maxSurge: 0 # c\n",
        ),
        (
            "{\"spec\": {\n\t\"a\": 1\n}}",
            "{\"spec\": {\n\t\"strategy\": {\"maxSurge\": 0},\n\t\"a\": 1\n}}",
        ),
    ] {
        assert_eq!(with_surge(before), after);
    }
}
