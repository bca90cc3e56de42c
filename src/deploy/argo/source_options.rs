//! The Helm and Kustomize options of an Application's source.
//!
//! It must agree with `mergeSourceParameters` in
//! <https://github.com/argoproj/argo-cd/blob/master/reposerver/repository/repository.go>.

use std::path::Path;

use serde_json::{Value, json};

use crate::deploy::declaration::Declaration;
use crate::files::Files;
use crate::render::helm::CHART_FILE;
use crate::render::kustomize;
use crate::render::kustomize::Customization;
use crate::yaml::YamlNode;
use crate::yaml::{Excerpt, Lookup};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SourceTool {
    Helm,
    Kustomize,
    Directory,
}

/// A source as it is written, and then the files beside its manifests that override it.
pub(super) struct SourceOptions(Vec<Excerpt>);

impl SourceOptions {
    pub fn new(source: &Excerpt, folder: &Path, application: &str, files: &Files) -> Self {
        let names = [
            ".argocd-source.yaml".to_owned(),
            format!(".argocd-source-{application}.yaml"),
        ];
        let overrides = names
            .iter()
            .flat_map(|name| files.read(&folder.join(name)))
            .flat_map(|source| Excerpt::all_in(&source));

        Self([source.clone()].into_iter().chain(overrides).collect())
    }

    pub fn override_files(&self) -> &[Excerpt] {
        &self.0[1..]
    }

    /// Agrees with `GetAppSourceType`. A block of options chooses the tool. Of the files in the folder,
    /// a kustomization wins over a chart.
    pub fn tool(&self, folder: &Path, files: &Files) -> SourceTool {
        let has_options = |key| self.block(key).is_some();
        let has_chart = files.is_file(&folder.join(CHART_FILE));

        if has_options("directory") {
            SourceTool::Directory
        } else if has_options("helm") && has_chart {
            SourceTool::Helm
        } else if kustomize::file_in(folder, files).is_some() {
            SourceTool::Kustomize
        } else if has_chart {
            SourceTool::Helm
        } else {
            SourceTool::Directory
        }
    }

    /// The options for one tool, unless they are all zero values.
    pub fn block(&self, tool: &str) -> Option<Excerpt> {
        let is_set = |value: YamlNode| {
            value.is_scalar() && !value.is_null() && !matches!(value.text(), "" | "false")
        };
        let mut blocks = self.0.iter().filter_map(|layer| layer.child(tool));
        blocks.find(|block| block.value().find(&is_set).is_some())
    }

    /// An override is a merge patch, so each `valuesObject` counts. Any of them hides `values`.
    pub fn inline_values(&self) -> Vec<Excerpt> {
        let layers = self.0.iter();
        let objects =
            Vec::from_iter(layers.filter_map(|layer| layer.child("helm")?.child("valuesObject")));
        if objects.is_empty() {
            return Vec::from_iter(self.helm("values"));
        }
        objects
    }

    pub fn is_helm_flag_set(&self, key: &str) -> bool {
        self.helm_text(key).as_deref() == Some("true")
    }

    fn helm(&self, key: &str) -> Option<Excerpt> {
        self.0
            .iter()
            .rev()
            .find_map(|layer| layer.child("helm")?.child(key))
    }

    pub fn helm_text(&self, key: &str) -> Option<String> {
        Some(self.helm(key)?.value().text().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn helm_list(&self, key: &str) -> Vec<Excerpt> {
        self.helm(key)
            .map(|list| list.elements())
            .unwrap_or_default()
    }

    pub fn customization(
        &self,
        declaration: &Declaration,
        folder: &Path,
        files: &Files,
    ) -> Customization {
        const SHARED_FIELDS: &[&str] = &[
            "namespace",
            "namePrefix",
            "nameSuffix",
            "commonLabels",
            "commonAnnotations",
            "patches",
            "components",
            "replicas",
            "images",
        ];

        let mut layers = self.0.iter().map(|layer| {
            Customization::new(
                layer.child("kustomize"),
                SHARED_FIELDS,
                declaration.home.clone(),
            )
        });
        let mut customization = layers.next().unwrap_or_default();
        customization
            .fields
            .extend(layers.flat_map(|layer| layer.fields));

        let fields = &mut customization.fields;
        for image in fields
            .get_mut("images")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            *image = image_entry(image.as_str().unwrap_or_default());
        }
        for count in fields
            .get_mut("replicas")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.get_mut("count"))
        {
            if let Some(number) = count.as_str().and_then(|text| text.parse::<u32>().ok()) {
                *count = number.into();
            }
        }

        let written = self.0[0].value().get("kustomize");
        if written.is_true("ignoreMissingComponents")
            && let Some(Value::Array(components)) = fields.get_mut("components")
        {
            components.retain(|path| files.exists(&folder.join(path.as_str().unwrap_or_default())));
        }
        if written.is_true("labelWithoutSelector")
            && let Some(pairs) = fields.remove("commonLabels")
        {
            fields.insert("labels".into(), json!([{"pairs": pairs, "includeTemplates": written.is_true("labelIncludeTemplates")}]));
        }
        customization
    }
}

/// From what `kustomize edit set image` takes: `[old=]new[:tag][@digest]`. A `*` keeps what is there.
fn image_entry(written: &str) -> Value {
    let (old, new) = written
        .split_once('=')
        .map_or((None, written), |(old, new)| (Some(old), new));
    let (new, digest) = new
        .split_once('@')
        .map_or((new, None), |(new, digest)| (new, Some(digest)));
    let (new, tag) = new
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or((new, None), |(new, tag)| (new, Some(tag)));

    let fields = [
        ("name", old.or(Some(new))),
        ("newName", old.map(|_| new)),
        ("newTag", tag),
        ("digest", digest),
    ];
    fields
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .filter(|(_, value)| *value != "*")
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_override_becomes_a_kustomization_s_entry() {
        assert_eq!(
            image_entry("host:5000/web:2"),
            json!({"name": "host:5000/web", "newTag": "2"})
        );
        assert_eq!(
            image_entry("web=host:5000/web@sha256:a"),
            json!({"name": "web", "newName": "host:5000/web", "digest": "sha256:a"})
        );
    }
}
