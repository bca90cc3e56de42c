//! Fills in the OpenShift Templates of a plain file, as the pipelines do.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::ci::{Action, Pipeline};
use crate::config::TargetSettings;
use crate::doubt::Doubt;
use crate::paths;
use crate::render::openshift::{self, TemplateRun};
use crate::targets::graph::PathSearch;
use crate::targets::manifest_file::ManifestFile;
use crate::targets::request::LoadRequest;
use crate::targets::unit::{Content, Reason, Unit};
use crate::yaml::Excerpt;

/// The parameters and the namespace of one `oc process`.
type Way<'p> = (&'p BTreeMap<String, String>, Option<&'p str>);

/// A Template that is filled in one way joins the plain files. One that is filled in several ways
/// gives a unit for each, which is a target of its own.
pub(super) fn process(
    file: Arc<ManifestFile>,
    search: &mut PathSearch,
    request: &LoadRequest,
    plain: &mut Vec<Arc<ManifestFile>>,
    units: &mut Vec<Unit>,
) {
    if !file.contents.may_have_extensions {
        plain.push(file);
        return;
    }

    let (templates, others): (Vec<_>, Vec<_>) = file
        .documents
        .iter()
        .partition(|document| openshift::is_template(document.root()));
    if templates.is_empty() {
        plain.push(file);
        return;
    }
    if !others.is_empty() {
        plain.push(Arc::new(
            file.with_documents(others.into_iter().cloned().collect()),
        ));
    }

    let given = &search.settings;
    let ways = ways_to_process(&file, &search.pipelines);

    // A Template makes nothing until it is processed.
    let mut steps = search.pipelines.iter().flat_map(Pipeline::deploys);
    let is_left_out = ways.is_empty()
        && !search.names(&file.source.path, request)
        && steps.any(|step| matches!(step.action, Action::Process { .. }));

    for template in templates {
        let run_with = |parameters: Option<&BTreeMap<String, String>>| {
            let mut parameters = parameters.cloned().unwrap_or_default();
            parameters.extend(given.parameters.clone());
            TemplateRun {
                template: Excerpt::root(template.clone()),
                parameters,
            }
        };

        if ways.len() <= 1 {
            let rendering = run_with(ways.first().map(|way| way.0)).process();
            let mut processed = ManifestFile::rendered(rendering, &mut search.omissions);
            if is_left_out {
                processed.doubt = Some(Doubt::NotDeployed);
            }
            plain.extend(Some(Arc::new(processed)).filter(|file| !file.documents.is_empty()));
            continue;
        }

        for (position, &(parameters, namespace)) in ways.iter().enumerate() {
            let content = Content::Renderer(Arc::new(run_with(Some(parameters))));
            let mut unit = Unit::new(&file.source.path, content, Reason::Found);
            unit.variant = Some(variant_name(position, &ways));
            unit.settings = Some(Box::new(TargetSettings {
                namespace: given.namespace.clone().or(namespace.map(String::from)),
                ..given.clone()
            }));
            units.push(unit);
        }
    }
}

fn ways_to_process<'p>(file: &ManifestFile, pipelines: &'p [Pipeline]) -> Vec<Way<'p>> {
    let mut ways = Vec::new();

    for step in pipelines.iter().flat_map(Pipeline::deploys) {
        if let Action::Process {
            template,
            parameters,
        } = &step.action
            && paths::absolute(template) == paths::absolute(&file.source.path)
            && !ways.contains(&(parameters, step.known_namespace()))
        {
            ways.push((parameters, step.known_namespace()));
        }
    }
    ways
}

/// A parameter's value may be a secret, so only the namespace is fit to name a way.
fn variant_name(position: usize, ways: &[Way]) -> String {
    let namespace = ways[position].1;
    let is_alone = ways.iter().filter(|way| way.1 == namespace).count() == 1;

    match namespace {
        Some(name) if is_alone => name.into(),
        _ => format!("run {}", position + 1),
    }
}
