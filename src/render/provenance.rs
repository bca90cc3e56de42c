//! The way back from rendered manifests to the files that users edit.

use std::path::{Path, PathBuf};

use super::context::RenderContext;
use crate::files::Files;
use crate::yaml::{Document, Excerpt, Setting, YamlNode};

/// What a tool knows about one rendering that it made.
pub trait Provenance: Send + Sync {
    /// Every file that the rendering was made from.
    fn inputs(&self) -> &[PathBuf];

    /// Whether an input is counted only for where it lies, as a report beside `Chart.yaml` is.
    fn may_ignore(&self, _input: &Path) -> bool {
        false
    }

    /// The chart of the repository that was rendered, with the files that gave it values.
    fn layers(&self) -> Option<Layers> {
        None
    }

    /// Finds a rendered value in the inputs. It gives `None` unless it is sure, since a wrong line
    /// is worse than none.
    fn trace(&self, _query: &TraceQuery) -> Option<Traced> {
        None
    }

    /// How a chart could be made to render an edit of the query's value, where `trace` finds no
    /// line to change. It gives `None` unless it is sure.
    fn chart_way(&self, _query: &TraceQuery, _settings: &[Setting]) -> Option<ChartWay> {
        None
    }

    /// The template that a rendered document came from.
    fn template_of(&self, _document: &Document) -> Option<PathBuf> {
        None
    }

    /// The tool's own name for a rendered document.
    fn address_of(&self, _document: &Document) -> Option<String> {
        None
    }

    /// Which of the rendered objects a change to one input may alter.
    fn influence_of(&self, _input: &Path, _rendered: &[Document], _files: &Files) -> Influence {
        Influence::Everything
    }

    /// The inputs whose comments do not reach the rendering.
    fn inputs_with_lost_comments(&self) -> Vec<&Path> {
        Vec::new()
    }

    /// The inputs that git does not track, which an earlier revision has to borrow. `earlier` gives
    /// a path's place in that revision.
    fn untracked_inputs(
        &self,
        _earlier: &dyn Fn(&Path) -> Option<PathBuf>,
        _files: &Files,
    ) -> Untracked {
        Untracked::default()
    }
}

pub enum ChartWay {
    /// These settings in this file of values were tried, and have the effect.
    Values {
        file: PathBuf,
        settings: Vec<Setting>,
    },
    /// The chart has no value for it.
    Template,
}

/// One release of a chart, by the files that its values are written in.
pub struct Layers {
    pub chart: PathBuf,
    /// The chart's own defaults come first, and later files win.
    pub files: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Untracked {
    pub paths: Vec<PathBuf>,
    /// The dependencies that the earlier revision asks for, and that are not among these.
    pub lost: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct TraceQuery<'q> {
    /// It is in one of the rendered documents.
    pub value: YamlNode<'q>,
    /// If `value` is text that holds YAML, as a patch or a release's values may be, this is the
    /// part of that to trace.
    pub embedded: Option<YamlNode<'q>>,
    /// The rendering that the value is in.
    pub rendered: &'q [Document],
    pub wanted: Wanted,
    pub context: RenderContext<'q>,
}

impl<'q> TraceQuery<'q> {
    pub fn innermost(&self) -> YamlNode<'q> {
        self.embedded.unwrap_or(self.value)
    }

    /// The position of the value's document in the rendering.
    pub fn position(&self) -> Option<usize> {
        self.rendered
            .iter()
            .position(|document| self.value.is_in(document))
    }

    /// From the counterpart of `value` somewhere else, to that of the innermost value.
    pub fn descend(&self, twin: Excerpt) -> Option<Excerpt> {
        let Some(embedded) = self.embedded else {
            return Some(twin);
        };

        let root = Excerpt::embedded_in(twin.value()).pop()?;
        Some(Excerpt::of(root.value().follow(&embedded.path())?))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The place that gave the value last, which is the one to change.
    LastWriter,
    /// The place in the object's own definition, which is where to add a field.
    Definition,
    /// The place where quotes, or their removal, would change the value's type.
    Spelling { as_text: bool },
}

pub enum Influence {
    /// It reaches only the objects that are rendered from that very file.
    ItsOwnObjects,
    Objects(Vec<ObjectName>),
    /// It may reach any object of the rendering.
    Everything,
}

impl Influence {
    /// An overlay may add a prefix or a suffix to the name that a patch uses.
    pub fn reaches(&self, kind: &str, name: &str) -> bool {
        match self {
            Self::ItsOwnObjects => false,
            Self::Objects(objects) => objects
                .iter()
                .any(|object| object.kind == kind && name.contains(&object.name)),
            Self::Everything => true,
        }
    }
}

/// An object as an input names it, before any prefix or suffix is added.
pub struct ObjectName {
    pub kind: String,
    pub name: String,
}

/// A value in a file or a rendering that a tool read.
#[derive(Clone)]
pub struct Traced {
    pub at: Excerpt,
    /// Whether its place takes only strings, as an Application's parameter does.
    pub takes_only_text: bool,
    /// It is false where the value is made from this text, and is not the text itself.
    pub is_literal: bool,
}

impl Traced {
    pub fn new(at: Excerpt) -> Self {
        Self {
            at,
            takes_only_text: false,
            is_literal: true,
        }
    }

    /// A variable or a parameter, whose text is what gets filled in.
    pub fn text(at: Excerpt) -> Self {
        Self {
            takes_only_text: true,
            ..Self::new(at)
        }
    }

    pub fn value(&self) -> YamlNode<'_> {
        self.at.value()
    }
}
