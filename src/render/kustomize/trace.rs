//! Follows a value in a build back to the base, patch or kustomization line that set it last.
//!
//! It goes through the kustomizations in kustomize's own order, and keeps for each object of the
//! right kind the last place that wrote the field. That place counts only if it holds the value
//! that the build has.

use std::path::Path;

use regex::Regex;

use super::customization::Customization;
use super::resources::{Included, Resource, Resources};
use crate::paths;
use crate::render::RenderContext;
use crate::render::provenance::{TraceQuery, Traced, Wanted};
use crate::yaml::{self, Document, Excerpt, Lookup, Origin, PathStep, Source, YamlNode};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// This stops a cycle of includes.
const DEEPEST_INCLUDE: usize = 64;

pub(super) fn trace(
    kustomization: &Path,
    customization: Option<&Customization>,
    resources: &Resources,
    query: &TraceQuery,
) -> Option<Traced> {
    let field = query.value.path();
    let tracer = Tracer::new(query, &field, resources);
    let mut lineages = match Included::read(kustomization, query.context.files) {
        Some(top) => tracer.apply(&top, Vec::new(), 0),
        None => Vec::new(),
    };
    if let Some(customization) = customization {
        lineages = tracer.customize(customization, &paths::folder_of(kustomization), lineages);
    }
    conclude(lineages, query)
}

/// As `trace`, for a build that had no files. `earlier` are the objects that it was given, and the
/// result may be in one of them.
pub(super) fn trace_through(
    customization: &Customization,
    earlier: &[Document],
    query: &TraceQuery,
) -> Option<Traced> {
    let field = query.value.path();
    let resources = Resources::default();
    let tracer = Tracer::new(query, &field, &resources);

    let lineages = earlier
        .iter()
        .filter_map(|resource| tracer.define(resource))
        .collect();
    conclude(
        tracer.customize(customization, Path::new(""), lineages),
        query,
    )
}

fn conclude(mut lineages: Vec<Lineage>, query: &TraceQuery) -> Option<Traced> {
    let object = query.value.document().root();
    let field = query.value.path();

    lineages.retain(|lineage| lineage.name() == object.get("metadata").str("name"));
    let [lineage] = <[Lineage; 1]>::try_from(lineages).ok()?;

    if wants_definition(query, &field) {
        return query.descend(lineage.definition?).map(Traced::new);
    }

    let writer = lineage.writer?;
    let built = object.follow(&field)?;
    if is_same_value(writer.value(), built) || is_renamed(writer.value(), built, &field) {
        query.descend(writer).map(Traced::new)
    } else {
        None
    }
}

fn wants_definition(query: &TraceQuery, field: &[PathStep]) -> bool {
    query.wanted == Wanted::Definition
        || matches!(field, [PathStep::Key("metadata"), PathStep::Key("name")])
}

/// kustomize may quote a number, or unquote one.
fn is_same_value(written: YamlNode, built: YamlNode) -> bool {
    let [written, built] = [written, built].map(YamlNode::to_json);
    let as_text = |json: &serde_json::Value| json.as_str().map_or(json.to_string(), String::from);

    written == built || as_text(&written) == as_text(&built)
}

/// kustomize gives a reference the prefix, the suffix and the hash of the object that it names.
fn is_renamed(written: YamlNode, built: YamlNode, field: &[PathStep]) -> bool {
    let is_a_name =
        matches!(field.last(), Some(PathStep::Key(key)) if *key == "name" || key.ends_with("Name"));

    is_a_name && !written.text().is_empty() && built.text().contains(written.text())
}

/// What is known of the field in one object, after some of the kustomizations.
struct Lineage {
    /// Each name that the object has had, since a patch may use any of them.
    names: Vec<String>,
    /// The field in the resource that defines the object.
    definition: Option<Excerpt>,
    /// It is `None` once something may have set the field in a way that is not followed here.
    writer: Option<Excerpt>,
}

impl Lineage {
    fn is_named(&self, pattern: &str) -> bool {
        self.names
            .iter()
            .any(|known| pattern == known || matches(pattern, known))
    }

    fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }
}

/// What a patch does to the field.
enum Effect<'p> {
    Nothing,
    /// It holds `None` if the new value cannot be found in the patch.
    Writes(Option<YamlNode<'p>>),
}

struct Tracer<'t, 'a> {
    context: RenderContext<'a>,
    resources: &'t Resources,
    kind: &'a str,
    /// The name that the object ends up with. A prefix and a suffix are all that is followed.
    name: &'a str,
    field: &'t [PathStep<'a>],
    /// Patches have no part in where a field is defined.
    wants_definition: bool,
}

impl<'t, 'a> Tracer<'t, 'a> {
    fn new(query: &TraceQuery<'a>, field: &'t [PathStep<'a>], resources: &'t Resources) -> Self {
        Self {
            resources,
            context: query.context,
            kind: query.value.document().root().str("kind"),
            name: query.value.document().root().get("metadata").str("name"),
            field,
            wants_definition: wants_definition(query, field),
        }
    }

    /// Applies what a deploying tool adds. Its patches are taken from where they are written, so
    /// that they have their lines.
    fn customize(
        &self,
        customization: &Customization,
        folder: &Path,
        mut lineages: Vec<Lineage>,
    ) -> Vec<Lineage> {
        let mut fields = customization.fields.clone();
        fields.retain(|name, _| !name.starts_with("patches") && name != "replicas");

        let text = serde_json::Value::from(fields).to_string();
        if let Some(added) = yaml::parse_first(&Source::new(folder, text, Origin::Rendered)) {
            lineages = self.apply_parsed(&added, folder, lineages, 0);
        }

        if let Some(written) = &customization.written {
            for entry in written.value().get("patches").items() {
                self.apply_patches(entry, folder, &mut lineages);
            }
            for lineage in &mut lineages {
                self.apply_replicas(written, lineage);
            }
        }
        lineages
    }

    fn apply_replicas(&self, kustomization: &Excerpt, lineage: &mut Lineage) {
        if let [PathStep::Key("spec"), PathStep::Key("replicas")] = self.field {
            let entry = kustomization
                .value()
                .get("replicas")
                .items()
                .rfind(|entry| lineage.names.iter().any(|name| name == entry.str("name")));
            if let Some(count) = entry.get("count") {
                lineage.writer = Some(Excerpt::of(count));
            }
        }
    }

    /// The objects of the wanted kind once a kustomization is applied. A component starts from
    /// those of its parent.
    fn apply(&self, included: &Included, lineages: Vec<Lineage>, depth: usize) -> Vec<Lineage> {
        if depth >= DEEPEST_INCLUDE {
            return lineages;
        }
        self.apply_parsed(&included.document, &included.folder, lineages, depth)
    }

    fn apply_parsed(
        &self,
        kustomization: &Document,
        folder: &Path,
        mut lineages: Vec<Lineage>,
        depth: usize,
    ) -> Vec<Lineage> {
        let root = kustomization.root();

        for resource in self
            .resources
            .of(kustomization, folder, self.context)
            .iter()
        {
            match resource {
                Resource::Base(inner) => lineages.extend(self.apply(inner, Vec::new(), depth + 1)),
                Resource::Component(inner) => lineages = self.apply(inner, lineages, depth + 1),
                Resource::Object {
                    kind,
                    name,
                    document,
                } if kind == self.kind && self.name.contains(name.as_str()) => {
                    lineages.extend(self.define(document));
                }
                Resource::Object { .. } => {}
            }
        }

        for key in ["patchesStrategicMerge", "patches", "patchesJson6902"] {
            for entry in root.get(key).items() {
                self.apply_patches(entry, folder, &mut lineages);
            }
        }

        for lineage in &mut lineages {
            self.apply_transformers(kustomization, folder, lineage);
        }
        lineages
    }

    fn define(&self, resource: &Document) -> Option<Lineage> {
        let root = resource.root();
        if root.str("kind") != self.kind || !self.name.contains(root.get("metadata").str("name")) {
            return None;
        }

        Some(Lineage {
            names: vec![root.get("metadata").str("name").to_owned()],
            definition: root.follow(self.field).map(Excerpt::of),
            writer: follow_exactly(root, self.field).map(Excerpt::of),
        })
    }

    fn apply_patches(&self, entry: YamlNode, folder: &Path, lineages: &mut [Lineage]) {
        if self.wants_definition || lineages.is_empty() {
            return;
        }

        // Most patches are for other objects, and need not be parsed. One that cannot be read would
        // have failed the build.
        if let Some(target) = entry.get("target")
            && !lineages
                .iter()
                .any(|lineage| lineage.is_named(target.str("name")))
        {
            return;
        }

        let patches = match entry.get("patch") {
            Some(inline) => inline_documents(inline),
            None if entry.text().contains('\n') => inline_documents(entry),
            None => self.context.files.documents(&paths::join(
                folder,
                entry.get("path").unwrap_or(entry).text(),
            )),
        };

        for lineage in lineages {
            // A patch that cannot be read may have done anything.
            if patches.is_empty() {
                lineage.writer = None;
            }
            for patch in &patches {
                self.apply_patch(patch, entry.get("target"), lineage);
            }
        }
    }

    fn apply_patch(&self, patch: &Document, target: Option<YamlNode>, lineage: &mut Lineage) {
        let root = patch.root();
        let Effect::Writes(written) = self.effect_of(root) else {
            return;
        };

        let (kind, name) = match target {
            Some(target) => (target.str("kind"), target.str("name")),
            None => (root.str("kind"), root.get("metadata").str("name")),
        };
        if !matches(kind, self.kind) || !lineage.is_named(name) {
            return;
        }

        // Labels are not followed, so a selector leaves it open whether the patch applies.
        let has_selector = target.has("labelSelector") || target.has("annotationSelector");
        lineage.writer = match written {
            Some(value) if !has_selector => Some(Excerpt::of(value)),
            _ => None,
        };
    }

    fn effect_of<'p>(&self, patch: YamlNode<'p>) -> Effect<'p> {
        if patch.follow(self.field).is_some() && !patch.is_list() {
            return Effect::Writes(follow_exactly(patch, self.field));
        }

        // A list is a JSON patch, of whose operations the last one that reaches the field wins.
        for operation in patch
            .items()
            .rev()
            .filter(|operation| operation.str("op") != "test")
        {
            let pointer = pointer_parts(operation.str("path"));
            let value = operation.get("value");

            if pointer
                .iter()
                .zip(self.field)
                .all(|(part, step)| is_same_step(part, step, value))
            {
                let rest = self.field.get(pointer.len()..);
                return Effect::Writes(
                    value
                        .zip(rest)
                        .and_then(|(value, rest)| follow_exactly(value, rest)),
                );
            }
        }
        Effect::Nothing
    }

    /// Applies what the kustomization file itself says, which comes after its patches.
    fn apply_transformers(&self, kustomization: &Document, folder: &Path, lineage: &mut Lineage) {
        let root = kustomization.root();

        self.apply_replicas(&Excerpt::of(root), lineage);
        if let Some(value) = self.label_from(root) {
            lineage.writer = Some(Excerpt::of(value));
        }

        if lineage.writer.is_some() && self.may_be_rewritten(root, folder) {
            lineage.writer = None;
        }

        lineage.names.push(format!(
            "{}{}{}",
            root.str("namePrefix"),
            lineage.name(),
            root.str("nameSuffix")
        ));
    }

    /// The value that a kustomization's `labels` or `commonLabels` give the field, if that is a label.
    fn label_from<'k>(&self, kustomization: YamlNode<'k>) -> Option<YamlNode<'k>> {
        let [above @ .., PathStep::Key(holder), PathStep::Key(key)] = self.field else {
            return None;
        };
        if !matches!(*holder, "labels" | "matchLabels" | "selector") {
            return None;
        }

        let is_reached_by = |entry: &YamlNode| match (above, *holder) {
            ([PathStep::Key("metadata")], "labels") => true,
            (_, "labels") => entry.is_true("includeSelectors") || entry.is_true("includeTemplates"),
            _ => entry.is_true("includeSelectors"),
        };

        // `commonLabels` are applied last, and reach every selector.
        kustomization.get("commonLabels").get(key).or_else(|| {
            let entries = kustomization.get("labels").items().rev();
            entries
                .filter(is_reached_by)
                .find_map(|entry| entry.get("pairs").get(key))
        })
    }

    /// Replacements and custom transformers can set any field, and are not followed. One that never
    /// mentions the field is taken to leave it alone.
    fn may_be_rewritten(&self, root: YamlNode, folder: &Path) -> bool {
        let Some(PathStep::Key(key)) = self.field.last() else {
            return false;
        };
        let word = key.rsplit('.').next().unwrap_or(key);

        root.get("replacements")
            .items()
            .chain(root.get("transformers").items())
            .any(|entry| {
                let path = paths::join(folder, entry.get("path").unwrap_or(entry).text());
                entry.written().contains(word)
                    || (entry.is_scalar() && self.context.files.is_folder(&path))
                    || self
                        .context
                        .files
                        .documents(&path)
                        .iter()
                        .any(|document| document.source.text.contains(word))
            })
    }
}

/// A patch's target gives its kind and name as patterns, of which an empty one matches everything.
fn matches(pattern: &str, text: &str) -> bool {
    thread_local! {
        static COMPILED: RefCell<FxHashMap<String, Option<Regex>>> = RefCell::default();
    }

    if !pattern.contains(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-') {
        return pattern.is_empty() || pattern == text;
    }
    COMPILED.with_borrow_mut(|compiled| {
        let regex = compiled
            .entry(pattern.into())
            .or_insert_with(|| Regex::new(&format!("^(?:{pattern})$")).ok());
        regex.as_ref().is_some_and(|regex| regex.is_match(text))
    })
}

fn pointer_parts(pointer: &str) -> Vec<String> {
    pointer
        .split('/')
        .skip(1)
        .map(|part| part.replace("~1", "/").replace("~0", "~"))
        .collect()
}

/// `added` is the operation's value. It tells which item a `-`, for the end of a list, came to be.
fn is_same_step(part: &str, step: &PathStep, added: Option<YamlNode>) -> bool {
    match *step {
        PathStep::Key(key) => part == key,
        PathStep::Item(index, item) if part == "-" => {
            index > 0 && added.str("name") == item.str("name")
        }
        PathStep::Item(index, _) => part.parse() == Ok(index),
    }
}

/// As `follow`, but an item with no name must be the same in full, since patches merge such lists
/// by other keys.
fn follow_exactly<'p>(root: YamlNode<'p>, path: &[PathStep]) -> Option<YamlNode<'p>> {
    path.iter().try_fold(root, |parent, step| match step {
        PathStep::Item(_, item) if !item.has("name") => parent
            .items()
            .find(|other| other.to_json() == item.to_json()),
        step => parent.follow(std::slice::from_ref(step)),
    })
}

fn inline_documents(patch: YamlNode) -> Vec<Document> {
    Vec::from_iter(yaml::embedded_document(patch))
}
