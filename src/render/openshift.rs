//! OpenShift Templates, filled in as `oc process --local` does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::filled::{self, FilledProvenance, Filling, Variable};
use super::renderer::Rendering;
use super::{RenderContext, Renderer, RendererKind};
use crate::problem::Problem;
use crate::secrets;
use crate::yaml::{Excerpt, Lookup, Origin, Source, YamlNode};

static REFERENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\$\{(\w+)\}|\$\{\{(\w+)\}\}").ok());

/// A controller fills in the images of an object that has this.
const IMAGE_TRIGGERS: &str = "image.openshift.io/triggers";

pub fn is_template(object: YamlNode) -> bool {
    object.str("kind") == "Template"
        && matches!(object.str("apiVersion"), "v1" | "template.openshift.io/v1")
        && object.has("objects")
}

/// One `oc process` of a Template.
pub struct TemplateRun {
    pub template: Excerpt,
    pub parameters: BTreeMap<String, String>,
}

impl TemplateRun {
    pub fn process(&self) -> Rendering {
        process(&self.template, &self.parameters)
    }
}

impl Renderer for TemplateRun {
    fn kind(&self) -> RendererKind {
        RendererKind::Template
    }

    fn path(&self) -> &Path {
        &self.template.value().source().path
    }

    fn render(&self, _: RenderContext) -> Result<Rendering, Problem> {
        Ok(self.process())
    }

    fn inputs(&self, _: RenderContext) -> Vec<PathBuf> {
        vec![self.path().to_owned()]
    }

    fn runs_a_tool(&self) -> bool {
        false
    }
}

/// `given` wins over the Template's defaults. A parameter with no value stays a placeholder, since
/// whoever deploys gives it one.
fn process(template: &Excerpt, given: &BTreeMap<String, String>) -> Rendering {
    let mut values = BTreeMap::new();
    let mut variables = Vec::new();
    for parameter in template.value().get("parameters").items() {
        let name = parameter.str("name");
        if let Some(value) = given.get(name) {
            // The value may have come through a variable whose name marks no secret.
            secrets::record_argument(&format!("{name}={value}"));
            values.insert(name, value.as_str());
        } else if let Some(default) = parameter.non_empty("value") {
            values.insert(name, default.text());
            variables.push(Variable {
                name: name.into(),
                at: Excerpt::of(default),
            });
        }
    }

    let labels = template
        .value()
        .get("labels")
        .map(|labels| fill(labels, &values));
    let mut objects = Vec::new();
    let mut fillings = Vec::new();
    for written in template.value().get("objects").items() {
        objects.push(object(written, labels.as_ref(), &values));
        fillings.push(Filling {
            template: Excerpt::of(written),
            variables: variables.clone(),
        });
    }

    let path = &template.value().source().path;
    let manifests = Source::new(path, filled::stream(&objects), Origin::Rendered);
    Rendering::new(
        manifests,
        FilledProvenance {
            inputs: vec![path.clone()],
            fillings,
        },
    )
}

fn object(written: YamlNode, labels: Option<&Value>, values: &BTreeMap<&str, &str>) -> Value {
    let mut object = fill(written, values);

    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        // A namespace that is no parameter's is dropped, so that all objects go to the one that is
        // deployed to.
        if !written.get("metadata").str("namespace").contains("${") {
            metadata.shift_remove("namespace");
        }
        if let Some(Value::Object(labels)) = labels
            && let Value::Object(own) = metadata.entry("labels").or_insert(serde_json::json!({}))
        {
            own.extend(labels.clone());
        }
    }

    if written
        .get("metadata")
        .get("annotations")
        .has(IMAGE_TRIGGERS)
    {
        for list in ["containers", "initContainers"] {
            let containers = object
                .pointer_mut(&format!("/spec/template/spec/{list}"))
                .and_then(Value::as_array_mut);
            for container in containers
                .into_iter()
                .flatten()
                .filter_map(Value::as_object_mut)
            {
                container.insert("image".into(), "<image-stream>".into());
            }
        }
    }
    object
}

fn fill(written: YamlNode, values: &BTreeMap<&str, &str>) -> Value {
    written.to_json_with(&mut |value| {
        if value.is_mapping() && value.keys().any(|key| key.contains("${")) {
            return Some(
                value
                    .entries()
                    .map(|(key, inner)| (fill_text(key.text(), values), fill(inner, values)))
                    .collect(),
            );
        }
        if !value.text().contains("${") {
            return None;
        }

        // `${{NAME}}` as a whole value is read as JSON, and stays text if it is none.
        let text = fill_text(value.text(), values);
        let is_json = value.text().starts_with("${{") && value.text().ends_with("}}");
        Some(match serde_json::from_str(&text) {
            Ok(value) if is_json => value,
            _ => Value::String(text),
        })
    })
}

fn fill_text(text: &str, values: &BTreeMap<&str, &str>) -> String {
    let Some(reference) = &*REFERENCE else {
        return text.into();
    };

    reference
        .replace_all(text, |found: &Captures| {
            let is_whole = found[0].len() == text.len();
            let name = if is_whole {
                found.get(1).or(found.get(2))
            } else {
                found.get(1)
            };
            name.and_then(|name| values.get(name.as_str()))
                .map_or(found[0].to_owned(), |value| (*value).to_owned())
        })
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::source;

    #[test]
    fn a_parameter_is_text_in_single_braces_and_json_in_double_ones() {
        let template = "parameters: [{name: N, value: '2'}, {name: M, value: x}, {name: \
                        TAG}]\nobjects: [{metadata: {namespace: fixed}, a: '${N}', b: '${{N}}', \
                        c: '${M}-${TAG}', d: '${{M}}'}]";
        let given = [("M".into(), "web".into())].into();

        let rendering = process(&Excerpt::all_in(&source(template))[0], &given);
        assert_eq!(
            Excerpt::all_in(&rendering.manifests)[0].value().to_json(),
            serde_json::json!({"metadata": {}, "a": "2", "b": 2, "c": "web-${TAG}", "d": "web"})
        );
    }
}
