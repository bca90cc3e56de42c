//! The Applications that an ApplicationSet makes.
//!
//! It must agree with `GenerateApplications` in
//! <https://github.com/argoproj/argo-cd/blob/master/applicationset/controllers/template/template.go>.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::generators::Generators;
use super::parameters::{Parameters, TemplateEngine};
use crate::applier::{Applier, DeployTool};
use crate::deploy::declaration::{Declaration, DeployContext};
use crate::deploy::deployable::{Deployable, Deployed};
use crate::gap::{GapCause, GeneratorFault};
use crate::problem::Problem;
use crate::render::filled::{self, FilledProvenance, Filling};
use crate::render::{RenderContext, Renderer, RendererKind, Rendering};
use crate::sync_fault::SyncFault;
use crate::sync_fault::SyncFaultCause;
use crate::yaml::{Excerpt, Lookup, Origin, Source, merge_json};

pub fn application_set(declaration: &Declaration, context: DeployContext) -> Deployed {
    let mut deployed = Deployed::default();
    let Some(template) = declaration
        .object
        .child("spec")
        .and_then(|spec| spec.child("template"))
    else {
        deployed
            .unplayed
            .push(GapCause::from(GeneratorFault::NoTemplate).into());
        return deployed;
    };

    let engine = TemplateEngine {
        is_go: declaration.spec().is_true("goTemplate"),
        needs_every_key: false,
        context: context.render,
    };
    let mut generators = Generators {
        declaration,
        context,
        engine,
        read: Vec::new(),
    };
    let mut made = Applications {
        home: declaration.home.clone(),
        template,
        objects: Vec::new(),
        parameters: Vec::new(),
        inputs: Vec::new(),
    };

    for generator in declaration
        .spec()
        .get("generators")
        .items()
        .map(Excerpt::of)
    {
        let added = generators
            .run(&generator)
            .and_then(|sets| made.add(sets, &generator, declaration, engine));
        deployed
            .faults
            .extend(fault_in(&generator, added.as_ref().err(), declaration));
        deployed.unplayed.extend(added.err().map(Into::into));
    }

    let read = generators
        .read
        .iter()
        .map(|root| root.value().source())
        .filter(|source| source.origin == Origin::File);
    made.inputs = read.map(|source| source.path.clone()).collect();

    let namespace = Some(declaration.namespace.clone()).filter(|name| !name.is_empty());
    let applier = Applier::new(DeployTool::ArgoCd, declaration.applier_name(), namespace);
    deployed.units.push(Deployable {
        fed_by: generators.read,
        ..Deployable::rendered(made, applier)
    });
    deployed
}

/// Each generator, with a field that the definition of an ApplicationSet requires of it.
const REQUIRED_FIELDS: &[(&str, &str)] = &[
    ("git", "repoURL"),
    ("git", "revision"),
    ("matrix", "generators"),
    ("merge", "generators"),
    ("merge", "mergeKeys"),
    ("clusterDecisionResource", "configMapRef"),
    ("plugin", "configMapRef"),
];

/// `failure` is why the generator made no Applications here, if it made none.
fn fault_in(
    generator: &Excerpt,
    failure: Option<&GapCause>,
    declaration: &Declaration,
) -> Option<SyncFault> {
    let written = generator.value();
    let nested = written
        .entries()
        .flat_map(|(_, options)| options.get("generators").items());
    for one in [written].into_iter().chain(nested) {
        for (kind, field) in REQUIRED_FIELDS {
            if let Some((name, options)) = one.entry(kind)
                && options.is_mapping()
                && !options.has(field)
            {
                let cause = SyncFaultCause::MissingField(field);
                return Some(SyncFault::new(
                    declaration.applier_name(),
                    cause,
                    Excerpt::of(name),
                ));
            }
        }
    }

    let Some(GapCause::Generator(GeneratorFault::MissingKey(key))) = failure else {
        return None;
    };
    let spec = declaration.spec()?;
    let at = spec
        .find(&|value| value.text().contains(&format!(".{key}")))
        .unwrap_or(spec);
    let cause = SyncFaultCause::MissingKey(key.clone());
    Some(SyncFault {
        // A cluster may have more labels than the input shows.
        is_certain: written
            .find(&|value| value.entry("clusters").is_some())
            .is_none(),
        ..SyncFault::new(declaration.applier_name(), cause, Excerpt::of(at))
    })
}

struct Applications {
    home: PathBuf,
    template: Excerpt,
    objects: Vec<Value>,
    /// Those of each object.
    parameters: Vec<Parameters>,
    inputs: Vec<PathBuf>,
}

impl Applications {
    fn add(
        &mut self,
        sets: Vec<Parameters>,
        generator: &Excerpt,
        declaration: &Declaration,
        engine: TemplateEngine,
    ) -> Result<(), GapCause> {
        let mut template = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"});
        merge_json(&mut template, &self.template.value().to_json());
        for own in generator
            .value()
            .entries()
            .filter_map(|(_, options)| options.get("template"))
        {
            merge_json(&mut template, &own.to_json());
        }

        let patch = declaration.spec().str("templatePatch");
        let mut options = declaration.spec().get("goTemplateOptions").items();
        let engine = TemplateEngine {
            needs_every_key: options.any(|option| option.text() == "missingkey=error"),
            ..engine
        };
        for pair in engine.fill(&json!([template, patch]), &sets)? {
            let mut object = pair[0].clone();
            let patch = Source::new(
                &self.home,
                pair[1].as_str().unwrap_or_default().into(),
                Origin::Rendered,
            );
            for patch in Excerpt::all_in(&patch)
                .iter()
                .map(Excerpt::value)
                .filter(|patch| patch.is_mapping())
            {
                merge_json(&mut object, &patch.to_json());
            }
            self.objects.push(object);
        }
        self.parameters.extend(sets);
        Ok(())
    }
}

impl Renderer for Applications {
    fn kind(&self) -> RendererKind {
        RendererKind::ApplicationSet
    }

    fn path(&self) -> &Path {
        &self.home
    }

    fn render(&self, _: RenderContext) -> Result<Rendering, Problem> {
        let fillings = self.parameters.iter().map(|set| Filling {
            template: self.template.clone(),
            variables: set.variables.clone(),
        });
        let provenance = FilledProvenance {
            inputs: self.inputs.clone(),
            fillings: fillings.collect(),
        };

        Ok(Rendering::new(
            Source::new(&self.home, filled::stream(&self.objects), Origin::Rendered),
            provenance,
        ))
    }

    fn inputs(&self, _: RenderContext) -> Vec<PathBuf> {
        self.inputs.clone()
    }
}
