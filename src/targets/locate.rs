//! From a value in a target to the place that a user can edit.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit_site::{EditSite, SiteKind, line_in_template};
use super::loaded::LoadedTarget;
use super::manifest_file::ManifestFile;
use super::manifest_file::ManifestFileId;
use crate::render::{ChartWay, Provenance, RenderContext, TraceQuery, Traced, Wanted};
use crate::yaml::{DocumentId, Edit, EditKind, Origin, Source, SourceId, Splice, YamlNode};
use crate::{files, paths};

#[derive(Debug, Clone)]
pub struct Location {
    /// For rendered text, this is its template, kustomization or plan.
    pub file: PathBuf,
    pub source: Arc<Source>,
    pub span: Range<usize>,
    /// Whether `source` is a rendering, so that its lines are not those of `file`.
    pub is_rendered: bool,
    /// The tool's own name for the rendered object, such as a Terraform resource's address.
    pub address: Option<String>,
}

impl Location {
    /// A collection is pointed at by its key, which is shorter.
    pub fn of(value: YamlNode) -> Self {
        let shown = if value.is_scalar() {
            value
        } else {
            value.key().unwrap_or(value)
        };
        let source = Arc::clone(value.source());

        Self {
            file: source.path.clone(),
            source,
            span: shown.span(),
            is_rendered: false,
            address: None,
        }
    }

    pub fn line(&self) -> Option<usize> {
        if self.is_rendered {
            None
        } else {
            Some(self.source.line(self.span.start))
        }
    }

    pub fn column(&self) -> Option<usize> {
        if self.is_rendered {
            None
        } else {
            Some(self.source.column(self.span.start))
        }
    }
}

/// An edit, as a change to a file.
pub struct PlacedEdit {
    pub source: Arc<Source>,
    pub splice: Splice,
}

impl PlacedEdit {
    fn new(edit: &Edit) -> Option<Self> {
        Some(Self {
            source: Arc::clone(edit.at.source()),
            splice: edit.splice()?,
        })
    }
}

pub struct Locator<'l> {
    context: RenderContext<'l>,
    renderings: FxHashMap<SourceId, &'l ManifestFile>,
    /// `--cluster` files are never edited, and the renderings of an earlier revision are never
    /// traced.
    read_only: FxHashSet<DocumentId>,
    facts: FxHashSet<ManifestFileId>,
    /// For each document of a fetched or pinned source, the file that has it deployed.
    declared_in: FxHashMap<DocumentId, &'l Path>,
}

impl<'l> Locator<'l> {
    pub fn new(target: &'l LoadedTarget, context: RenderContext<'l>) -> Self {
        let earlier_renderings = target
            .running_files()
            .filter(|file| file.provenance.is_some());
        let read_only = target.cluster.iter().chain(earlier_renderings);
        let renderings = target
            .files
            .iter()
            .chain(&target.upstream)
            .chain(read_only.clone())
            .filter(|file| file.provenance.is_some());

        let mut declared_in = FxHashMap::default();
        for file in target
            .files
            .iter()
            .chain(&target.upstream)
            .chain(read_only.clone())
        {
            if let Some(home) = &file.declared_in {
                declared_in.extend(
                    file.documents
                        .iter()
                        .map(|document| (document.id, home.as_path())),
                );
            }
        }

        Self {
            context,
            declared_in,
            facts: target.cluster.iter().map(|file| file.id).collect(),
            renderings: renderings.map(|file| (file.source.id, &**file)).collect(),
            read_only: read_only
                .flat_map(|file| &file.documents)
                .map(|document| document.id)
                .collect(),
        }
    }

    pub fn locate(&self, value: YamlNode) -> Location {
        if let Some(traced) = self.trace(value, Wanted::LastWriter)
            && let Some(twin) = twin_of(value, &traced)
        {
            return Location::of(twin);
        }

        self.locate_cheaply(value)
    }

    /// As `locate`, but a rendered value is not traced, which could take another run of its tool.
    pub fn locate_cheaply(&self, value: YamlNode) -> Location {
        let document = value.document();
        let mut location = Location::of(value);
        if let Some(provenance) = self.provenance(value) {
            location.is_rendered = true;
            location.file = provenance.template_of(document).unwrap_or(location.file);
            location.address = provenance.address_of(document);
        } else if document.source.origin == Origin::Stream
            && let Some(template) = document.source_comment()
        {
            // This was piped in from `helm template`.
            location.is_rendered = true;
            location.file = template.into();
        }

        // No editor or pull request can show a path in the cache.
        if files::is_cached(&location.file) {
            let RenderContext {
                store, worktree, ..
            } = self.context;
            location.is_rendered = true;
            location.address = location
                .address
                .or(store.describe(&location.file, worktree));
            if let Some(home) = self.declared_in.get(&document.id) {
                location.file = home.into();
            }
        }

        location
    }

    /// The template that a value was rendered from.
    pub fn template_of(&self, value: YamlNode) -> Option<PathBuf> {
        self.provenance(value)?.template_of(value.document())
    }

    /// Makes an edit in a file of the user's, if there is such a place for certain.
    pub fn place(&self, edit: &Edit) -> Option<PlacedEdit> {
        if self.is_read_only(edit.at) {
            return None;
        }
        if edit.at.source().origin == Origin::File {
            return PlacedEdit::new(edit);
        }

        let traced = self
            .trace(edit.at, wanted_for(edit))
            .filter(|traced| traced.is_literal)?;

        let moved = edit.moved_to(twin_of(edit.at, &traced)?);
        if traced.takes_only_text {
            PlacedEdit::new(&moved.into_text())
        } else {
            PlacedEdit::new(&moved)
        }
    }

    /// Where a person would make an edit, whether or not `--fix` can.
    pub fn site_of(&self, edit: &Edit) -> EditSite {
        let own = self.locate_cheaply(edit.at);
        let site = |kind, file, line, settings| EditSite {
            kind,
            file,
            line,
            settings,
        };
        if !own.is_rendered {
            return site(
                SiteKind::Manifest,
                own.file.clone(),
                own.line(),
                edit.settings(),
            );
        }

        if let Some(traced) = self.trace(edit.at, wanted_for(edit))
            && let Some(twin) = twin_of(edit.at, &traced)
        {
            let (file, line) = (twin.source().path.clone(), Some(twin.line()));
            if !traced.is_literal || !paths::is_yaml_or_json(&file) {
                return site(SiteKind::Expression, file, line, edit.settings());
            }

            let is_same_field = twin.field_path() == edit.at.field_path();
            let kind = if is_same_field {
                SiteKind::Manifest
            } else {
                SiteKind::Values
            };
            let mut moved = edit.moved_to(twin);
            if traced.takes_only_text {
                moved = moved.into_text();
            }
            return site(kind, file, line, moved.settings());
        }

        let settings = edit.settings();
        let way = self.ask(edit.at, Wanted::LastWriter, |provenance, query| {
            provenance.chart_way(query, &settings)
        });
        match way {
            Some(ChartWay::Values { file, settings }) if !files::is_cached(&file) => {
                site(SiteKind::Values, file, None, settings)
            }
            Some(ChartWay::Template) if own.address.is_none() => {
                site(SiteKind::Template, own.file, None, settings)
            }
            _ => site(SiteKind::Rendering, own.file, None, settings),
        }
    }

    /// As `locate`, where that takes no further run of a tool.
    pub fn locate_unless_in_chart(&self, value: YamlNode) -> Location {
        match self.template_of(value) {
            Some(_) => self.locate_cheaply(value),
            None => self.locate(value),
        }
    }

    pub fn is_checked(&self, value: YamlNode) -> bool {
        !self.is_read_only(value)
    }

    fn is_read_only(&self, value: YamlNode) -> bool {
        self.read_only.contains(&value.document().id)
    }

    fn provenance(&self, value: YamlNode) -> Option<&dyn Provenance> {
        self.renderings
            .get(&value.source().id)?
            .provenance
            .as_deref()
    }

    /// A value may have come through several renderings, as a release's does through the overlay
    /// that holds the release.
    fn trace(&self, value: YamlNode, wanted: Wanted) -> Option<Traced> {
        const MOST_RENDERINGS: usize = 16;
        let mut traced = self.trace_once(value, wanted)?;

        for _ in 0..MOST_RENDERINGS {
            let source = traced.value().source();
            if source.origin == Origin::File {
                return if files::is_cached(&source.path) {
                    None
                } else {
                    Some(traced)
                };
            }

            if !self.renderings.contains_key(&source.id) {
                return line_in_template(traced.value(), self.context.files);
            }

            let further = self.trace_once(traced.value(), wanted)?;
            traced.takes_only_text |= further.takes_only_text;
            traced.is_literal &= further.is_literal;
            traced.at = further.at;
        }
        None
    }

    fn trace_once(&self, value: YamlNode, wanted: Wanted) -> Option<Traced> {
        self.ask(value, wanted, |provenance, query| provenance.trace(query))
    }

    /// Puts a question about a rendered value to the tool that rendered it.
    fn ask<T>(
        &self,
        value: YamlNode,
        wanted: Wanted,
        question: impl FnOnce(&dyn Provenance, &TraceQuery) -> Option<T>,
    ) -> Option<T> {
        let rendering = self.renderings.get(&value.source().id)?;
        if self.is_read_only(value) && !self.facts.contains(&rendering.id) {
            return None;
        }

        // A traced value is in one of the documents, or in YAML that is written as text in one.
        let start = value.span().start;
        let document = rendering
            .documents
            .iter()
            .find(|document| document.range.contains(&start))?;
        let (value, embedded) = if value.is_in(document) {
            (value, None)
        } else {
            (
                document
                    .root()
                    .find(&|text| text.is_scalar() && text.span().contains(&start))?,
                Some(value),
            )
        };

        question(
            rendering.provenance.as_deref()?,
            &TraceQuery {
                value,
                embedded,
                rendered: &rendering.documents,
                wanted,
                context: self.context,
            },
        )
    }
}

fn wanted_for(edit: &Edit) -> Wanted {
    match (&edit.kind, edit.respells_as_text()) {
        (_, Some(as_text)) => Wanted::Spelling { as_text },
        (EditKind::Replace(_), None) => Wanted::LastWriter,
        (EditKind::Insert(_), None) => Wanted::Definition,
    }
}

/// A key is traced by way of its value.
fn twin_of<'t>(rendered: YamlNode, traced: &'t Traced) -> Option<YamlNode<'t>> {
    let value = traced.value();
    if rendered.is_key() {
        value.key()
    } else {
        Some(value)
    }
}
