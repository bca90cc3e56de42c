//! The objects that the Flux Operator makes of a ResourceSet.
//!
//! It must agree with `BuildResourceSet` in
//! <https://github.com/controlplaneio-fluxcd/flux-operator/blob/main/internal/builder/resourceset.go>.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::applier::{Applier, ApplyOptions, DeployTool};
use crate::deploy::declaration::{Declaration, DeployContext};
use crate::deploy::deployable::{Deployable, Deployed};
use crate::gap::{GapCause, GeneratorFault};
use crate::limits;
use crate::problem::Problem;
use crate::render::filled::{self, FilledProvenance, Filling, Variable};
use crate::render::helm::{self, GoTemplate, TemplateError};
use crate::render::{RenderContext, Renderer, RendererKind, Rendering};
use crate::yaml::{Excerpt, Lookup, Origin, Source};

pub fn resource_set(declaration: &Declaration, context: DeployContext) -> Deployed {
    let spec = declaration.spec();
    let applier = Applier {
        waits: spec.is_true("wait"),
        options: ApplyOptions {
            common_metadata: spec.get("commonMetadata").map(Excerpt::of),
            ..ApplyOptions::default()
        },
        ..Applier::new(DeployTool::Flux, declaration.applier_name(), None)
    };

    let mut deployed = Deployed::default();
    let made = make(declaration, context.render);
    deployed.add(made.map(|objects| Deployable::rendered(objects, applier)));
    deployed
}

struct Resources {
    home: PathBuf,
    objects: Vec<Made>,
}

struct Made {
    object: Value,
    template: Excerpt,
    inputs: Vec<Variable>,
}

fn make(declaration: &Declaration, context: RenderContext) -> Result<Resources, GapCause> {
    let spec = declaration.spec();
    let mut templates = Vec::new();
    for resource in spec.get("resources").items() {
        let text = serde_yaml::to_string(&resource.to_json()).unwrap_or_default();
        templates.push((resource, with_go_s_delimiters(&text)));
    }
    if let Some(text) = spec.get("resourcesTemplate") {
        templates.push((text, with_go_s_delimiters(text.text())));
    }

    // With no inputs at all, each resource is made once.
    let mut inputs = Vec::from_iter(spec.get("inputs").items().map(Some));
    if inputs.is_empty() && !spec.has("inputsFrom") {
        inputs.push(None);
    }
    if inputs.len() * templates.len() > limits::DEPLOYED_UNITS {
        return Err(GeneratorFault::TooMany.into());
    }
    let data = Vec::from_iter(
        inputs
            .iter()
            .map(|set| json!({"inputs": set.map(|set| set.to_json())})),
    );

    let mut asked = Vec::new();
    let mut origins = Vec::new();
    for (resource, text) in &templates {
        asked.extend(data.iter().map(|data| GoTemplate { text, data }));
        origins.extend(inputs.iter().map(|set| (*resource, *set)));
    }
    let filled = helm::evaluate(&asked, context)
        .map_err(|TemplateError(cause)| GeneratorFault::Unfilled(cause))?;

    let mut resources = Resources {
        home: declaration.home.clone(),
        objects: Vec::new(),
    };
    for (text, (resource, set)) in filled.into_iter().zip(origins) {
        let inputs = Vec::from_iter(set.entries().map(|(name, value)| Variable {
            name: name.text().into(),
            at: Excerpt::of(value),
        }));
        for object in Excerpt::all_in(&Source::new(&declaration.home, text, Origin::Rendered)) {
            resources.add(Made {
                object: object.value().to_json(),
                template: Excerpt::of(resource),
                inputs: inputs.clone(),
            });
        }
    }
    Ok(resources)
}

impl Resources {
    /// The first object of a name wins.
    fn add(&mut self, made: Made) {
        let is_namesake = |other: &Made| {
            let mut parts = [
                "/apiVersion",
                "/kind",
                "/metadata/namespace",
                "/metadata/name",
            ]
            .into_iter();
            parts.all(|part| other.object.pointer(part) == made.object.pointer(part))
        };
        let switch = &made.object["metadata"]["annotations"]["fluxcd.controlplane.io/reconcile"];

        if switch != "disabled" && !self.objects.iter().any(is_namesake) {
            self.objects.push(made);
        }
    }
}

/// The operator's actions stand between `<<` and `>>`, so that braces reach a chart as they are.
fn with_go_s_delimiters(template: &str) -> String {
    static PART: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?s)<<(.*?)>>|\{\{").ok());
    static INPUTS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(^|[\s(])inputs\b").ok());
    let (Some(part), Some(inputs)) = (&*PART, &*INPUTS) else {
        return template.into();
    };

    let rewritten = part.replace_all(template, |found: &Captures| match found.get(1) {
        Some(action) => format!(
            "{{{{{}}}}}",
            inputs.replace_all(action.as_str(), "${1}$$.inputs")
        ),
        None => r#"{{ "{{" }}"#.into(),
    });
    rewritten.into_owned()
}

impl Renderer for Resources {
    fn kind(&self) -> RendererKind {
        RendererKind::ResourceSet
    }

    fn path(&self) -> &Path {
        &self.home
    }

    fn render(&self, _: RenderContext) -> Result<Rendering, Problem> {
        let objects = Vec::from_iter(self.objects.iter().map(|made| made.object.clone()));
        let fillings = self.objects.iter().map(|made| Filling {
            template: made.template.clone(),
            variables: made.inputs.clone(),
        });

        let manifests = Source::new(&self.home, filled::stream(&objects), Origin::Rendered);
        let provenance = FilledProvenance {
            inputs: Vec::new(),
            fillings: fillings.collect(),
        };
        Ok(Rendering::new(manifests, provenance))
    }

    fn inputs(&self, _: RenderContext) -> Vec<PathBuf> {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn actions_get_go_s_delimiters_and_braces_stay_text() {
        assert_eq!(
            with_go_s_delimiters("a: <<- inputs.name | upper >> {{ .x }}"),
            r#"a: {{- $.inputs.name | upper }} {{ "{{" }} .x }}"#
        );
    }
}
