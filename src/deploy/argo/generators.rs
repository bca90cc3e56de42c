//! The generators of an ApplicationSet that need no network.
//!
//! It must agree with `Transform`, and each generator's `GenerateParams`, in
//! <https://github.com/argoproj/argo-cd/tree/master/applicationset/generators>.

use std::collections::BTreeMap;
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use serde_json::json;

use super::clusters::{self, KnownCluster, OWN_NAME, OWN_SERVER};
use super::parameters::{Parameters, TemplateEngine, normalized};
use crate::deploy::declaration::{Declaration, DeployContext};
use crate::deploy::origin::GitPath;
use crate::gap::{GapCause, GeneratorFault};
use crate::model::{Labels, Selector};
use crate::store::Remote;
use crate::yaml::{Excerpt, Lookup, Origin, Source, YamlNode};
use crate::{guesses, limits, paths};

/// The error says why a generator cannot be played.
type Generated = Result<Vec<Parameters>, GapCause>;

pub(super) struct Generators<'g> {
    pub declaration: &'g Declaration,
    pub context: DeployContext<'g>,
    pub engine: TemplateEngine<'g>,
    /// The files and Secrets that were read.
    pub read: Vec<Excerpt>,
}

impl Generators<'_> {
    pub fn run(&mut self, generator: &Excerpt) -> Generated {
        let written = generator.value();
        let (kind, options) = written
            .entries()
            .find(|(key, _)| key.text() != "selector")
            .ok_or(GeneratorFault::Empty)?;
        let options = Excerpt::of(options);

        let mut sets = match kind.text() {
            "list" => list(&options),
            "clusters" => self.clusters(&options)?,
            "git" => self.git(&options)?,
            "matrix" => self.matrix(&options)?,
            "merge" => self.merge(&options)?,
            other => return Err(GeneratorFault::NotOffline(other.into()).into()),
        };

        if let Some(values) = options.child("values") {
            let filled = self.engine.fill(&values.value().to_json(), &sets)?;
            for (set, filled) in sets.iter_mut().zip(filled) {
                set.values["values"] = filled;
                set.note_variables(&values);
            }
        }
        sets.retain(|set| is_selected(written.get("selector"), &set.flat()));

        if sets.len() > limits::DEPLOYED_UNITS {
            return Err(GeneratorFault::TooMany.into());
        }
        Ok(sets)
    }

    /// With no selector, Argo CD's own cluster is among them even though it has no Secret.
    fn clusters(&mut self, options: &Excerpt) -> Generated {
        let selector = options.value().get("selector").filter(|selector| {
            selector.get("matchLabels").entries().next().is_some()
                || selector.get("matchExpressions").has_items()
        });
        let mut known = clusters::known(self.context);

        if selector.is_some() && known.is_empty() {
            return Err(GeneratorFault::NoClusters.into());
        }
        if selector.is_none() && known.iter().all(|cluster| cluster.server != OWN_SERVER) {
            known.push(KnownCluster {
                name: OWN_NAME.into(),
                server: OWN_SERVER.into(),
                ..KnownCluster::default()
            });
        }

        let mut sets = Vec::new();
        for cluster in known
            .into_iter()
            .filter(|cluster| is_selected(selector, &cluster.labels))
        {
            sets.push(Parameters::new(json!({
                "name": cluster.name,
                "nameNormalized": normalized(&cluster.name),
                "server": cluster.server,
                "project": "",
                "metadata": {"labels": cluster.labels, "annotations": cluster.annotations},
            })));
            self.read.extend(cluster.secret);
        }
        Ok(sets)
    }

    fn git(&mut self, options: &Excerpt) -> Generated {
        let written = options.value();
        let render = self.context.render;
        let is_for_files = written.has("files");
        let patterns = written.get(if is_for_files { "files" } else { "directories" });

        // The part of a pattern before its first wildcard shows which repository is meant.
        let stem: Vec<_> = patterns
            .items()
            .next()
            .str("path")
            .split('/')
            .take_while(|part| !part.contains(['*', '?', '[', '{']))
            .collect();
        let url = written.str("repoURL");
        let remote = if guesses::has_placeholder(url) {
            None
        } else {
            Some(Remote::git(url, written.str("revision")))
        };
        let root = GitPath {
            remote,
            path: &stem.join("/"),
            home: &self.declaration.home,
        }
        .find(render)?
        .root;

        let [excluded, included] = [true, false].map(|is_excluded| {
            let entries = patterns
                .items()
                .filter(|entry| entry.is_true("exclude") == is_excluded);
            Vec::from_iter(entries.filter_map(|entry| matcher(entry.str("path"), is_for_files)))
        });

        let mut sets = Vec::new();
        let walk = render
            .files
            .walk(&root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        for entry in walk
            .filter_entry(|entry| {
                entry.file_type().is_file()
                    || !entry.file_name().as_encoded_bytes().starts_with(b".")
            })
            .flatten()
        {
            let inside = paths::relative_to(entry.path(), &root).unwrap_or_default();
            let matches = |globs: &[GlobMatcher]| globs.iter().any(|glob| glob.is_match(&inside));
            if entry.file_type().is_file() != is_for_files
                || !matches(&included)
                || matches(&excluded)
            {
                continue;
            }

            let place = place(&inside, is_for_files, written.str("pathParamPrefix"));
            if is_for_files {
                sets.extend(
                    self.file(&paths::normalize(entry.path()))?
                        .iter()
                        .map(|set| set.merged(&place)),
                );
            } else {
                sets.push(place);
            }
        }
        Ok(sets)
    }

    /// A file holds one set of parameters, or a list of them.
    fn file(&mut self, path: &Path) -> Generated {
        let source = self
            .context
            .render
            .files
            .read(path)
            .map_err(|problem| problem.as_gap_cause())?;
        let Some(root) = Excerpt::all_in(&source).into_iter().next() else {
            return Ok(vec![Parameters::new(json!({}))]);
        };

        self.read.push(root.clone());
        let mappings = if root.value().is_list() {
            root.elements()
        } else {
            vec![root]
        };
        Ok(mappings.iter().map(Parameters::written_in).collect())
    }

    /// The second generator may use the parameters of the first.
    fn matrix(&mut self, options: &Excerpt) -> Generated {
        let children = options
            .child("generators")
            .map(|list| list.elements())
            .unwrap_or_default();
        let [first, second] = children.as_slice() else {
            return Err(GeneratorFault::MatrixNotOfTwo.into());
        };

        let outer = self.run(first)?;
        let mut seconds = vec![second.clone(); outer.len()];
        if second.value().written().contains("{{") {
            let filled = self.engine.fill(&second.value().to_json(), &outer)?;
            let parse = |json: &serde_json::Value| {
                Excerpt::all_in(&Source::new(
                    &self.declaration.home,
                    json.to_string(),
                    Origin::Rendered,
                ))
            };
            seconds = filled.iter().flat_map(parse).collect();
        }

        let mut sets = Vec::new();
        for (outer, second) in outer.iter().zip(&seconds) {
            sets.extend(self.run(second)?.iter().map(|inner| inner.merged(outer)));
            if sets.len() > limits::DEPLOYED_UNITS {
                return Err(GeneratorFault::TooMany.into());
            }
        }
        Ok(sets)
    }

    /// The first generator says which sets there are, and later ones override those that have the
    /// same keys.
    fn merge(&mut self, options: &Excerpt) -> Generated {
        let keys_of = |set: &Parameters| {
            let flat = set.flat();
            Vec::from_iter(
                options
                    .value()
                    .get("mergeKeys")
                    .items()
                    .map(|key| flat.get(key.text()).cloned()),
            )
        };

        let mut children = options
            .child("generators")
            .map(|list| list.elements())
            .unwrap_or_default()
            .into_iter();
        let mut sets = self.run(&children.next().ok_or(GeneratorFault::MergeOfNone)?)?;
        for child in children {
            for overriding in self.run(&child)? {
                if let Some(set) = sets
                    .iter_mut()
                    .find(|set| keys_of(set) == keys_of(&overriding))
                {
                    *set = set.merged(&overriding);
                }
            }
        }
        Ok(sets)
    }
}

fn list(options: &Excerpt) -> Vec<Parameters> {
    let in_text = options
        .value()
        .get("elementsYaml")
        .into_iter()
        .flat_map(Excerpt::embedded_in);
    let lists = options.child("elements").into_iter().chain(in_text);

    lists
        .flat_map(|list| list.elements())
        .map(|element| Parameters::written_in(&element))
        .collect()
}

fn is_selected(selector: Option<YamlNode>, values: &BTreeMap<String, String>) -> bool {
    let mut labels = Labels::default();
    for (key, value) in values {
        labels.add(key, value);
    }
    selector.is_none_or(|selector| Selector::read(selector).matches(&labels))
}

/// Files are listed by git, whose `*` also matches slashes.
fn matcher(pattern: &str, is_for_files: bool) -> Option<GlobMatcher> {
    let glob = GlobBuilder::new(pattern.trim_start_matches("./"))
        .literal_separator(!is_for_files)
        .build();
    Some(glob.ok()?.compile_matcher())
}

/// The parameters that say where a file or a folder is.
fn place(inside: &Path, is_file: bool, prefix: &str) -> Parameters {
    let name_of = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let folder = if is_file {
        paths::folder_of(inside)
    } else {
        inside.to_owned()
    };
    let text = paths::text(&folder);

    let mut path = json!({
        "path": text,
        "basename": name_of(&folder),
        "basenameNormalized": normalized(&name_of(&folder)),
        "segments": Vec::from_iter(text.split('/')),
    });
    if is_file {
        path["filename"] = name_of(inside).into();
        path["filenameNormalized"] = normalized(&name_of(inside)).into();
    }
    Parameters::new(if prefix.is_empty() {
        json!({"path": path})
    } else {
        json!({prefix: {"path": path}})
    })
}
