use rustc_hash::FxHashSet;

use crate::finding::{Finding, Findings, Safety};
use crate::model::versions;
use crate::model::{Fields, Meta, Object};
use crate::render::terraform;
use crate::rules::context::NamespaceContext;
use crate::spelling::near_miss;
use crate::yaml::{Edit, EditValue, Lookup, YamlNode};

/// Helm and older clients drop a field that the API does not have, so the default applies without a
/// word.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    let mut passed_over = FxHashSet::default();

    for Object { meta, .. } in context.judged_objects() {
        if let Some(fields) = meta.facts().and_then(|facts| facts.fields)
            && !terraform::is_typed_resource(meta)
        {
            Visitor {
                meta,
                outer_fields: Vec::new(),
                path: vec![meta.group, meta.kind],
                passed_over: &mut passed_over,
                findings,
            }
            .visit(meta.yaml, fields);
        }
        if let Some(version) = versions::stated(context.target.settings)
            && meta.workload_kind().is_some()
            && !meta.is_live
        {
            report_later_fields(meta, version, findings);
        }
    }
}

fn report_later_fields<'a>(meta: &'a Meta<'a>, version: u32, findings: &mut Findings<'a>) {
    for (key, since) in versions::later_fields(meta.yaml, version) {
        let title = format!(
            "{meta} sets {}, which Kubernetes 1.{version} does not have",
            key.text()
        );
        findings
            .warning(meta, title)
            .at(key, format!("this needs Kubernetes 1.{since}"))
            .about(key.field_path())
            .note("The API server drops the field without a word, or kubectl refuses it.")
            .help("do without it until the cluster is upgraded");
    }
}

struct Visitor<'f, 'a> {
    meta: &'a Meta<'a>,
    /// The fields of the mapping that is being visited and of those around it, from the outermost
    /// in.
    outer_fields: Vec<&'static Fields>,
    /// The object's group and kind, and then the key of each mapping on the way down.
    path: Vec<&'a str>,
    /// The keys that were found harmless, each with its path. A chart repeats each many
    /// times.
    passed_over: &'f mut FxHashSet<(Vec<&'a str>, &'a str)>,
    findings: &'f mut Findings<'a>,
}

impl<'a> Visitor<'_, 'a> {
    fn visit(&mut self, mapping: YamlNode<'a>, fields: &'static Fields) {
        self.outer_fields.push(fields);

        for (key, value) in mapping.entries() {
            match fields.child(key.text()) {
                Some(inner) => self.visit_child(key, value, inner),
                None if fields.has(key.text()) || key.is_placeholder() => {}
                None => self.check_unknown(key, mapping, fields),
            }
        }

        self.outer_fields.pop();
    }

    fn visit_child(&mut self, key: YamlNode<'a>, value: YamlNode<'a>, fields: &'static Fields) {
        self.path.push(key.text());
        if value.is_mapping() {
            self.visit(value, fields);
        }
        for item in value.items() {
            self.visit(item, fields);
        }
        self.path.pop();
    }

    /// A newer cluster may know a field, so one is reported only if it is nearly another, or
    /// belongs elsewhere.
    fn check_unknown(&mut self, key: YamlNode<'a>, mapping: YamlNode<'a>, fields: &'static Fields) {
        let place = (self.path.clone(), key.text());
        if self.passed_over.contains(&place) {
            return;
        }

        if let Some(intended) = near_miss(key.text(), fields.simulated()) {
            let finding = self.report(key, &format!("did you mean {intended}?"));

            if mapping.entry(intended).is_some() {
                finding.help(format!("merge it into {intended}"));
            } else {
                let cure = format!("rename it to {intended}");
                finding.help(&cure).fix(
                    Safety::Safe,
                    cure,
                    vec![Edit::replace(key, EditValue::Text(intended.into()))],
                );
            }
        } else if let Some(home) = self
            .outer_fields
            .iter()
            .rev()
            .find_map(|outer| outer.home_of(key.text()))
        {
            self.report(key, &format!("it belongs {home}"))
                .help("move it there");
        } else {
            self.passed_over.insert(place);
        }
    }

    fn report(&mut self, key: YamlNode<'a>, hint: &str) -> &mut Finding<'a> {
        self.findings
            .warning(
                self.meta,
                format!("{} has no field {} here: {hint}", self.meta, key.text()),
            )
            .at(key, hint)
            .about(key.field_path())
            .note(
                "kubectl refuses an unknown field. Tools that do not validate drop it, and its \
                 default applies, as it did in this check.",
            )
    }
}
