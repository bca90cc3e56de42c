//! Finds the sources of tools such as Tanka and Pulumi, which make manifests and are never run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::files::Files;
use crate::gap::{Gap, GapCause, GapKind, ManifestMaker};
use crate::guesses::{self, SIGNS_OF_PODS_IN_A_PROGRAM};
use crate::paths;
use crate::render::helm::CHART_FILE;

/// Only the start of a program is searched.
const SEARCHED_BYTES: u64 = 1 << 20;

/// The tool that a file is for, by its name alone.
pub(super) fn maker_of(path: &Path) -> Option<ManifestMaker> {
    let name = path.file_name()?.to_str()?;

    Some(match (name, name.rsplit_once('.')?.1) {
        ("cdk8s.yaml", _) => ManifestMaker::Cdk8s,
        ("Pulumi.yaml" | "Pulumi.yml", _) => ManifestMaker::Pulumi,
        ("werf.yaml" | "werf.yml", _) => ManifestMaker::Werf,
        (_, "json") if name.ends_with(".tf.json") => ManifestMaker::Terraform,
        (_, "jsonnet" | "libsonnet") => ManifestMaker::Jsonnet,
        (_, "cue") => ManifestMaker::Cue,
        _ => return None,
    })
}

/// One gap for each folder and tool that has to do with pods.
pub(super) fn gaps(found: &[(PathBuf, ManifestMaker)], files: &Files) -> Vec<Gap> {
    let mut gaps: BTreeMap<(PathBuf, ManifestMaker), Gap> = BTreeMap::new();

    for (path, maker) in found {
        let is_library = path.iter().any(|part| part == "cue.mod");
        if is_library {
            continue;
        }
        let Some(maker) = maker_of_pods(path, *maker, files) else {
            continue;
        };

        gaps.entry((paths::folder_of(path), maker))
            .or_insert_with(|| Gap::new(GapKind::Program, path, GapCause::SourceFor(maker)))
            .inputs
            .push(path.clone());
    }

    // Where Tanka's environments are gaps, the libraries that they import are no further ones.
    if gaps.keys().any(|(_, maker)| *maker == ManifestMaker::Tanka) {
        gaps.retain(|_, gap| !paths::has_ending(&gap.file, &["libsonnet"]));
    }
    gaps.into_values().collect()
}

/// Gives `None` for a program that shows no sign of Kubernetes.
fn maker_of_pods(path: &Path, maker: ManifestMaker, files: &Files) -> Option<ManifestMaker> {
    let folder = paths::folder_of(path);
    let says = |path: &Path, signs: &[&str]| {
        files.is_file(path)
            && files
                .read_start(path, SEARCHED_BYTES)
                .is_ok_and(|start| guesses::contains_any(&start.text, signs))
    };

    let is_for_tanka = path.ends_with("main.jsonnet")
        && (files.is_file(&folder.join("spec.json")) || says(path, &["tanka"]));
    let has_pods = match maker {
        ManifestMaker::Jsonnet if is_for_tanka => return Some(ManifestMaker::Tanka),
        ManifestMaker::Cdk8s => true,
        // A chart with a Chart.yaml is played.
        ManifestMaker::Werf => {
            files.is_folder(&folder.join(".helm/templates"))
                && !files.is_file(&folder.join(".helm").join(CHART_FILE))
        }
        ManifestMaker::Pulumi => {
            let mut beside = files.children(&folder).into_iter();
            beside.any(|path| {
                says(
                    &path,
                    &[
                        "pulumi/kubernetes",
                        "pulumi-kubernetes",
                        "pulumi_kubernetes",
                        "Pulumi.Kubernetes",
                        "type: kubernetes:",
                    ],
                )
            })
        }
        ManifestMaker::Terraform => says(
            path,
            &["\"kubernetes_", "\"kubectl_manifest", "\"helm_release"],
        ),
        ManifestMaker::Tanka | ManifestMaker::Jsonnet | ManifestMaker::Cue => {
            says(path, SIGNS_OF_PODS_IN_A_PROGRAM)
        }
    };
    has_pods.then_some(maker)
}
