//! Which bytes of a source a snippet or a patch must not show.

use std::ops::Range;
use std::sync::Arc;

use super::record;
use super::survey::Survey;
use super::values::Passage;
use crate::yaml::{self, Origin, Source};

pub struct SecretSpans(Vec<Range<usize>>);

impl SecretSpans {
    pub fn of(source: &Arc<Source>) -> Self {
        let mut spans = Self(Survey::of(source).spans);
        spans.add_recorded(source, 0..source.text.len());
        spans
    }

    /// It knows only the secrets of the documents that have a part in some bytes.
    pub fn touching(source: &Arc<Source>, bytes: &[Range<usize>]) -> Self {
        let documents = yaml::parse_touching(source, bytes);

        let mut spans = Self(Survey::of_documents(&documents).spans);
        for document in documents {
            spans.add_recorded(source, document.range);
        }
        spans
    }

    /// Adds the places to which a secret from elsewhere was copied.
    fn add_recorded(&mut self, source: &Source, bytes: Range<usize>) {
        let passage = match source.origin {
            Origin::File => Passage::Written,
            _ => Passage::ToolOutput,
        };

        for found in record::find(&source.text[bytes.clone()], passage) {
            self.0
                .push(bytes.start + found.start..bytes.start + found.end);
        }
    }

    pub fn touch(&self, bytes: &Range<usize>) -> bool {
        self.0
            .iter()
            .any(|span| span.start < bytes.end && bytes.start < span.end)
    }

    /// Some bytes of the source, with a star for each that is secret.
    pub fn mask(&self, source: &Source, shown: Range<usize>) -> String {
        let mut bytes = source.text.as_bytes()[shown.clone()].to_vec();

        for span in &self.0 {
            for at in span.start.max(shown.start)..span.end.min(shown.end) {
                let byte = &mut bytes[at - shown.start];
                if !byte.is_ascii_whitespace() {
                    *byte = b'*';
                }
            }
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It leaves out the record, which other tests add to.
    fn masked(text: &str) -> String {
        let source = Source::new("a.yaml".as_ref(), text.into(), Origin::File);
        SecretSpans(Survey::of(&source).spans).mask(&source, 0..text.len())
    }

    #[test]
    fn a_value_is_hidden_however_its_secret_is_written() {
        for text in [
            r#"{"kind":"Secret","stringData":{"a":"hunter2"}}"#,
            "stringData:\n  a: |\n    hunter2\nkind: 'Secret'",
            "kind: List\nitems: [{kind: Secret, data: {a: hunter2}}]",
            "kind: SecretList\nitems: [{data: {a: hunter2}}]",
            "x: &v hunter2\nkind: Secret\ndata: {a: *v}",
            "kind: Secret\nstringData:\n  a: hunter2\n b: [",
            "secretGenerator: [{name: a, literals: [a=hunter2]}]",
            "patches:\n- patch: |\n    kind: Secret\n    data: {a: hunter2}\n",
            "patches: [{target: {kind: Secret}, patch: '[{op: add, value: hunter2}]'}]",
            "patch: |\n  env:\n  - name: API_TOKEN\n    value: hunter2\n",
            "- {op: add, path: /spec/values/password, value: hunter2}",
            r#"note: '{"kind":"Secret","data":{"a":"hunter2"}}'"#,
            "env: [{name: DB_PASSWORD, value: hunter2}]",
            "env: [{name: DATABASE_URL, value: 'postgres://app:hunter2@db'}]",
            "env: [DB_PASSWORD=the hunter2]",
            "args: [--password, hunter2]",
            r#"run: "a\nlogin --token hunter2""#,
            "httpHeaders: [{name: X-Probe, value: hunter2}]",
            "auth: {rootPassword: hunter2, replicas: 2}",
            "secrets: {DB: hunter2}",
            "data:\n  app.ini: |\n    [db]\n    password = hunter2\n",
            "replicas: 2 # password: hunter2",
        ] {
            let shown = masked(text);
            assert!(!shown.contains("hunter2"), "{shown}");
            assert_eq!(shown.len(), text.len());
        }
    }

    #[test]
    fn names_and_other_objects_stay() {
        for text in [
            "kind: ConfigMap\ndata: {note: 'kind: Secret'}",
            "existingSecret: db\nautomountServiceAccountToken: false",
            "secret: {secretName: db, defaultMode: '0400', items: [{key: a, path: b}]}",
            "env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]",
            "serviceAccountToken: {audience: vault, expirationSeconds: 600, path: token}",
            "hard: {secrets: '10', count/secrets: '10'}",
            "imagePullSecrets: [{name: registry}]\ntopologyKey: zone",
            "password: ${PASSWORD}",
        ] {
            assert_eq!(masked(text), text);
        }
        assert_eq!(
            masked("kind: Secret\ndata: {a: é}"),
            "kind: Secret\ndata: {a: **}"
        );
    }
}
