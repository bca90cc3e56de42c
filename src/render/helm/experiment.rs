//! Finds the values line behind a rendered value.
//!
//! A template can do anything with a value, so that a line has the same text proves nothing. Each
//! such line is changed to a marker of its own, and the chart is rendered again. The marker that
//! takes the value's place names the line.

use serde_json::Value;

use super::template::{TemplateCommand, ValuesInput};
use super::values::{SetValue, Values};
use crate::render::pairing;
use crate::render::{RenderContext, TraceQuery, Traced, Wanted};
use crate::yaml::{self, Document, Excerpt, Origin, Scalar, Source, YamlNode};

/// Markers count up from here. It is a number that charts are unlikely to hold, and is still valid
/// as a port.
const FIRST_MARKER: usize = 7310;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MarkerType {
    AsWritten,
    Text,
    Number,
}

impl MarkerType {
    pub fn of(wanted: Wanted) -> Self {
        match wanted {
            Wanted::Spelling { as_text: true } => Self::Text,
            Wanted::Spelling { as_text: false } => Self::Number,
            Wanted::LastWriter | Wanted::Definition => Self::AsWritten,
        }
    }
}

/// A rendering for which each values line with some text was changed to a marker.
pub(super) struct Experiment {
    rendered: Vec<Document>,
    markers: Markers,
    /// The markers after these are in parameters.
    markers_in_mappings: usize,
}

impl Experiment {
    pub fn run(
        text: &str,
        marker_type: MarkerType,
        command: &TemplateCommand,
        values: &[Values],
        set: &[SetValue],
        context: RenderContext,
    ) -> Option<Self> {
        let mut markers = Markers {
            marker_type,
            placed: Vec::new(),
        };

        let mut layers = Vec::new();
        for mapping in values
            .iter()
            .flat_map(|layer| layer.mappings(context.files))
        {
            layers.push(ValuesInput::Json(markers.mark(&mapping, text)));
        }
        let markers_in_mappings = markers.placed.len();
        let set: Vec<_> = set
            .iter()
            .map(|value| match &value.at {
                Some(at) if at.value().text() == text => {
                    value.with_value(&text_of(&markers.mark(at, text)))
                }
                _ => value.clone(),
            })
            .collect();

        if markers.placed.is_empty() {
            return None;
        }
        let output = command.run(&layers, &set, context).ok()?;
        let rendered = yaml::parse_valid(&Source::new(
            &command.chart.path,
            output.to_string(),
            Origin::Rendered,
        ));
        Some(Self {
            rendered,
            markers,
            markers_in_mappings,
        })
    }

    pub fn trace(&self, query: &TraceQuery) -> Option<Traced> {
        let twin = pairing::twins(query.rendered, &self.rendered)[query.position()?]?;
        let outer = self.rendered[twin].root().follow(&query.value.path())?;
        let found = query.descend(Excerpt::of(outer))?;
        if let Wanted::Spelling { as_text } = query.wanted
            && (found.value().scalar() == Some(Scalar::Text)) != as_text
        {
            // The template decides the type, whatever the values say.
            return None;
        }

        let position = self
            .markers
            .placed
            .iter()
            .position(|(marker, _)| marker == found.value().text())?;
        let replaced = self.markers.placed[position].1.clone();
        if position < self.markers_in_mappings {
            Some(Traced::new(replaced))
        } else {
            Some(Traced::text(replaced))
        }
    }
}

struct Markers {
    marker_type: MarkerType,
    /// The text of each, and the value that it replaces.
    placed: Vec<(String, Excerpt)>,
}

impl Markers {
    /// Gives a tree with a marker in place of each value that has some text.
    fn mark(&mut self, root: &Excerpt, text: &str) -> Value {
        root.value().to_json_with(&mut |value| {
            if value.text() != text {
                return None;
            }

            // An alias leads to the same value again.
            let known = self
                .placed
                .iter()
                .position(|(_, replaced)| replaced.value() == value);
            let marker = self.marker_for(value, FIRST_MARKER + known.unwrap_or(self.placed.len()));
            if known.is_none() {
                self.placed.push((text_of(&marker), Excerpt::of(value)));
            }
            Some(marker)
        })
    }

    /// A marker has the type and the unit of the value, so that the chart's own checks accept it.
    fn marker_for(&self, value: YamlNode, number: usize) -> Value {
        let text = value.text();
        let unit = text.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');

        match self.marker_type {
            MarkerType::Number => number.into(),
            // Any other text would come out of a template as text, even with no quotes around it.
            MarkerType::Text => number.to_string().into(),
            MarkerType::AsWritten
                if matches!(value.scalar(), Some(Scalar::Int(_) | Scalar::Float(_))) =>
            {
                number.into()
            }
            MarkerType::AsWritten if unit.len() < text.len() => format!("{number}{unit}").into(),
            MarkerType::AsWritten => format!("{text}{number}").into(),
        }
    }
}

fn text_of(marker: &Value) -> String {
    marker.as_str().map_or(marker.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::source;

    #[test]
    fn each_equal_value_gets_its_own_marker_of_the_same_type() {
        for (values, text, expected) in [
            ("a: 2\nb: 2\nc: 3\n", "2", r#"{"a":7310,"b":7311,"c":3}"#),
            ("a: 1.5Gi\n", "1.5Gi", r#"{"a":"7310Gi"}"#),
            (
                "a: &tag latest\nb: *tag\n",
                "latest",
                r#"{"a":"latest7310","b":"latest7310"}"#,
            ),
        ] {
            let mut markers = Markers {
                marker_type: MarkerType::AsWritten,
                placed: Vec::new(),
            };
            assert_eq!(
                markers
                    .mark(&Excerpt::all_in(&source(values))[0], text)
                    .to_string(),
                expected
            );
        }
    }
}
