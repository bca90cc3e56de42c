//! One helmfile as one environment sees it, with its bases and its values.
//!
//! It must agree with `desiredStateLoader.load` in
//! <https://github.com/helmfile/helmfile/blob/main/pkg/app/desired_state_file_loader.go>.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::functions;
use crate::applier::ApplierName;
use crate::deploy::deployable::UnreadField;
use crate::doubt::UnseenInput;
use crate::gap::{Absence, GapCause};
use crate::model::reading::HELMFILE;
use crate::render::RenderContext;
use crate::render::helm::{self, GoTemplate, TemplateError};
use crate::yaml::{self, Excerpt, Lookup, Origin, Source, YamlNode};
use crate::{guesses, paths};

/// This stops a cycle of bases.
const DEEPEST_BASE: usize = 8;

/// What helmfile does about a values file that is not there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfMissing {
    Fail,
    Skip,
}

pub(super) struct State<'s> {
    context: RenderContext<'s>,
    pub environment: &'s str,
    /// Every path in it and in its bases starts here.
    pub folder: PathBuf,
    /// Its documents, with the bases of each before it.
    layers: Vec<Excerpt>,
    /// Those of its bases add up, and a later part of the file itself replaces those of an earlier
    /// one.
    base_releases: Vec<Excerpt>,
    own_releases: Vec<Excerpt>,
    /// The mappings that give it its values, of which later ones win.
    defaults: Vec<Excerpt>,
    of_environment: Vec<Excerpt>,
    pub from_parent: Vec<Excerpt>,
    /// That of the release whose values are being read.
    pub values_path_prefix: String,
    pub read: Vec<PathBuf>,
    /// Something that gives values and could not be read.
    pub unseen: Option<UnseenInput>,
    /// How many values files were absent, and passed over under a `missingFileHandler`.
    pub skipped_count: usize,
}

impl<'s> State<'s> {
    pub fn new(file: &Path, environment: &'s str, context: RenderContext<'s>) -> Self {
        Self {
            context,
            environment,
            folder: paths::folder_of(file),
            layers: Vec::new(),
            base_releases: Vec::new(),
            own_releases: Vec::new(),
            defaults: Vec::new(),
            of_environment: Vec::new(),
            from_parent: Vec::new(),
            values_path_prefix: String::new(),
            read: Vec::new(),
            unseen: None,
            skipped_count: 0,
        }
    }

    /// After an error, it holds the parts that came before.
    pub fn load(&mut self, file: &Path) -> Result<(), GapCause> {
        self.load_to_depth(file, DEEPEST_BASE)
    }

    /// Each part of a file is filled in with the values of the parts before it.
    fn load_to_depth(&mut self, file: &Path, depth: usize) -> Result<(), GapCause> {
        let source = self.read_file(file).ok_or(Absence::File(file.to_owned()))?;

        if !is_template(&source) {
            return parse(&source)?
                .into_iter()
                .try_for_each(|layer| self.add(layer, depth));
        }
        for part in source.text.split("\n---") {
            // Before version 1, a part could use the values of its own environments.
            if let Some(block) = top_level_block(part, "environments:")
                && part.contains("releases:")
            {
                self.filled(&block, file, None)?
                    .into_iter()
                    .try_for_each(|layer| self.add(layer, depth))?;
            }
            self.filled(part, file, None)?
                .into_iter()
                .try_for_each(|layer| self.add(layer, depth))?;
        }
        Ok(())
    }

    fn add(&mut self, layer: Excerpt, depth: usize) -> Result<(), GapCause> {
        for base in layer.value().get("bases").items() {
            self.load_to_depth(
                &paths::join(&self.folder, base.text()),
                depth.checked_sub(1).ok_or(GapCause::CircularBases)?,
            )?;
        }

        let defaults = self.mappings(layer.child("values"), None, IfMissing::Fail)?;
        self.defaults.extend(defaults);

        if let Some(own) = layer
            .child("environments")
            .and_then(|all| all.child(self.environment))
        {
            let values = self.mappings(
                own.child("values"),
                None,
                self.if_missing(&[layer.clone(), own.clone()]),
            )?;
            self.of_environment.extend(values);
            self.note_secrets(&own);
        }
        match layer.child("releases") {
            Some(list) if depth == DEEPEST_BASE => self.own_releases = list.elements(),
            Some(list) => self.base_releases.extend(list.elements()),
            None => {}
        }
        self.layers.push(layer);
        Ok(())
    }

    /// Goes by the last `missingFileHandler` among some mappings, or else by that of the helmfile.
    pub fn if_missing(&self, owners: &[Excerpt]) -> IfMissing {
        let mut owners = self.layers.iter().chain(owners).rev();
        let handler = owners.find_map(|owner| owner.value().get("missingFileHandler"));

        match handler.map(YamlNode::text) {
            Some("Warn" | "Info" | "Debug") => IfMissing::Skip,
            _ => IfMissing::Fail,
        }
    }

    pub fn note_secrets(&mut self, owner: &Excerpt) {
        if let Some(first) = owner.value().get("secrets").items().next() {
            self.unseen = Some(UnseenInput::EncryptedFile(first.text().into()));
        }
    }

    /// A top-level field, as the last layer that has it gives it.
    pub fn field(&self, key: &str) -> Option<Excerpt> {
        self.layers.iter().rev().find_map(|layer| layer.child(key))
    }

    pub fn releases(&self) -> Vec<Excerpt> {
        [self.base_releases.as_slice(), &self.own_releases].concat()
    }

    pub fn all_of(&self, key: &str) -> Vec<Excerpt> {
        self.layers
            .iter()
            .filter_map(|layer| layer.child(key))
            .collect()
    }

    /// What the helmfile and its environment set, and is not read. It bears on every release.
    pub fn unread(&self) -> Vec<UnreadField> {
        let owner = ApplierName::Helmfile;
        let unread_in = |kind, mapping| UnreadField::all_in(mapping, (HELMFILE, kind), &owner);

        let mut unread = Vec::new();
        for layer in self.layers.iter().map(Excerpt::value) {
            // A key with a dot in front only holds anchors.
            let own = unread_in("State", Some(layer)).into_iter();
            unread.extend(own.filter(|field| !field.name.starts_with('.')));
            unread.extend(unread_in(
                "Environment",
                layer.get("environments").get(self.environment),
            ));
        }
        unread
    }

    pub fn environment_names(&self) -> BTreeSet<String> {
        self.layers
            .iter()
            .flat_map(|layer| layer.value().get("environments").keys())
            .map(String::from)
            .collect()
    }

    /// helmfile passes over a file that does not define the environment, unless that defines none at
    /// all and the helmfile above it hands it values.
    pub fn is_in_its_environment(&self) -> bool {
        let names = self.environment_names();
        names.contains(self.environment) || (names.is_empty() && !self.from_parent.is_empty())
    }

    pub fn values(&self) -> Value {
        let mut values = json!({});
        for mapping in self.value_mappings() {
            yaml::merge_json(&mut values, &mapping.value().to_json());
        }
        values
    }

    pub fn value_mappings(&self) -> impl Iterator<Item = &Excerpt> {
        self.defaults
            .iter()
            .chain(&self.of_environment)
            .chain(&self.from_parent)
    }

    /// The mappings of a list whose entries are mappings, files, templates or globs of those.
    pub fn mappings(
        &mut self,
        list: Option<Excerpt>,
        release: Option<&Value>,
        if_missing: IfMissing,
    ) -> Result<Vec<Excerpt>, GapCause> {
        let mut mappings = Vec::new();

        for entry in list.iter().flat_map(Excerpt::elements) {
            if entry.value().is_mapping() {
                mappings.push(entry);
                continue;
            }

            let name = self.fill_text(entry.value().text(), release)?;
            let name = format!("{}{name}", self.values_path_prefix);
            let found = self
                .context
                .files
                .matching(&paths::join(&self.folder, &name))
                .map_err(|problem| {
                    GapCause::InFile(problem.file.clone(), Box::new(problem.as_gap_cause()))
                })?;
            let sources: Vec<_> = found
                .iter()
                .filter_map(|path| self.read_file(path))
                .collect();

            if sources.is_empty() {
                let path = paths::join(&self.folder, &name);
                let may_be_there_at_the_deploy = name.starts_with('/')
                    || name.contains("://")
                    || guesses::has_placeholder(&name)
                    || self
                        .context
                        .files
                        .is_ignored(&path, &self.context.worktree.top);

                if may_be_there_at_the_deploy {
                    self.unseen = Some(UnseenInput::File(name.clone()));
                } else if if_missing == IfMissing::Fail {
                    return Err(Absence::File(path).into());
                } else {
                    self.skipped_count += 1;
                }
            }
            for source in sources {
                let is_template =
                    paths::has_ending(&source.path, &["gotmpl"]) && source.text.contains("{{");
                if paths::has_ending(&source.path, &["hcl"]) {
                    self.unseen = Some(UnseenInput::File(name.clone()));
                    continue;
                }
                mappings.extend(if is_template {
                    self.filled(&source.text, &source.path, release)?
                } else {
                    parse(&source)?
                });
            }
        }

        mappings.retain(|mapping| mapping.value().is_mapping());
        Ok(mappings)
    }

    pub fn filled(
        &mut self,
        template: &str,
        file: &Path,
        release: Option<&Value>,
    ) -> Result<Vec<Excerpt>, GapCause> {
        let folder = std::mem::replace(&mut self.folder, paths::folder_of(file));
        let text = self.fill_text(template, release);
        self.folder = folder;

        parse(&Source::new(
            file,
            text.map_err(|cause| GapCause::InFile(file.to_owned(), Box::new(cause)))?,
            Origin::Rendered,
        ))
    }

    /// Until there is a release, what a template asks of it is left to be filled in later.
    pub fn fill_text(
        &mut self,
        template: &str,
        release: Option<&Value>,
    ) -> Result<String, GapCause> {
        if !template.contains("{{") {
            return Ok(template.into());
        }

        let later = json!({"Name": "{{ .Release.Name }}", "Namespace": "{{ .Release.Namespace }}"});
        let values = self.values();
        let data = json!({
            "Environment": {"Name": self.environment, "Values": values},
            "Values": values,
            "StateValues": values,
            "Namespace": self.field("namespace").map_or(json!(""), |name| name.value().to_json()),
            "Release": release.unwrap_or(&later),
        });

        let template = if release.is_some() && self.unseen.is_none() {
            &helm::fail_on_missing_keys(
                template,
                &[".Values.", ".StateValues.", ".Environment.Values."],
                &values,
            )
        } else {
            template
        };
        let template = functions::with_environment(template, self.environment);
        let text = functions::rewrite(&template, &mut |path| {
            Some(
                self.read_file(&paths::join(&self.folder, path))?
                    .text
                    .clone(),
            )
        });
        Ok(helm::evaluate(
            &[GoTemplate {
                text: &text,
                data: &data,
            }],
            self.context,
        )
        .map_err(|TemplateError(cause)| GapCause::Failed(cause))?
        .concat())
    }

    pub fn read_file(&mut self, path: &Path) -> Option<Arc<Source>> {
        let source = self.context.files.read(path).ok()?;
        if !self.context.worktree.holds(path, self.context.files) {
            return None;
        }

        self.read.push(path.to_owned());
        Some(source)
    }
}

/// Since version 1, only a `.gotmpl` is a template. Another file that makes sense only as one must be
/// for an earlier version.
fn is_template(helmfile: &Arc<Source>) -> bool {
    const OWN_WORDS: &[&str] = &[
        ".Environment",
        ".StateValues",
        "requiredEnv",
        "env \"",
        "readFile",
    ];
    if !helmfile.text.contains("{{") {
        return false;
    }

    // An action that stands by itself parses as a mapping whose key is a mapping.
    let is_action = |value: YamlNode| !value.is_scalar() && value.written().starts_with("{{");
    let is_plain = parse(helmfile).is_ok_and(|parts| {
        parts
            .iter()
            .all(|part| part.value().find(&is_action).is_none())
    });
    paths::has_ending(&helmfile.path, &["gotmpl"])
        || !is_plain
        || guesses::contains_any(&helmfile.text, OWN_WORDS)
}

fn parse(source: &Arc<Source>) -> Result<Vec<Excerpt>, GapCause> {
    let documents = yaml::parse(source).into_iter();
    documents
        .map(|parsed| {
            parsed.map(Excerpt::root).map_err(|error| {
                GapCause::InFile(
                    source.path.clone(),
                    Box::new(GapCause::Failed(error.message)),
                )
            })
        })
        .collect()
}

/// The lines of one top-level key, from text that is not YAML yet.
fn top_level_block(text: &str, key: &str) -> Option<String> {
    let mut lines = text.lines().skip_while(|line| line.trim_end() != key);
    let first = lines.next()?;
    let rest = lines.take_while(|line| line.trim().is_empty() || line.starts_with([' ', '#']));

    Some(
        [first]
            .into_iter()
            .chain(rest)
            .map(|line| format!("{line}\n"))
            .collect(),
    )
}
