//! The source lines of a finding, drawn by miette. It is given only the lines near each mark, since
//! it scans all that it gets.

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError,
    MietteSpanContents, SourceCode, SourceSpan, SpanContents,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::style::Colour;
use super::text::{self, plain, plain_in_place};
use crate::check::{Mark, Reported};
use crate::secrets::SecretSpans;
use crate::targets::Location;
use crate::yaml::{Source, SourceId};

/// What miette draws to the left of a source line, with room for a line number of six digits.
const GUTTER: usize = 10;

/// What it draws between the middle of a mark and its text.
const POINTER: usize = 5;

/// It stands for the part of a line that is not shown.
const CUT: char = '…';

/// A rendering has no file to open, so this many lines above a mark are shown too.
const RENDERED_CONTEXT: usize = 2;

/// Marks that are at most this many lines apart share a frame.
const NEAR_LINES: usize = 2;

/// The secrets in each source that a report shows. Each source is parsed once, however many
/// findings it has.
pub(super) struct Secrets(FxHashMap<SourceId, SecretSpans>);

impl Secrets {
    pub fn near<'r>(findings: impl Iterator<Item = &'r Reported>) -> Self {
        let mut sources: FxHashMap<SourceId, (&Arc<Source>, Vec<Range<usize>>)> =
            FxHashMap::default();
        for Location { source, span, .. } in findings
            .flat_map(|finding| &finding.marks)
            .map(|mark| &mark.location)
        {
            // A frame shows no line that is further above one of its marks than this.
            let line = source.line(span.start);
            let above = line.saturating_sub(RENDERED_CONTEXT.max(NEAR_LINES)).max(1);

            let (_, shown) = sources.entry(source.id).or_insert((source, Vec::new()));
            shown.push(source.line_range(above).start..source.line_range(line).end);
        }

        Self(
            sources
                .into_par_iter()
                .map(|(address, (source, shown))| (address, SecretSpans::touching(source, &shown)))
                .collect(),
        )
    }

    fn mask(&self, source: &Arc<Source>, shown: Range<usize>) -> String {
        match self.0.get(&source.id) {
            Some(spans) => spans.mask(source, shown),
            None => SecretSpans::of(source).mask(source, shown),
        }
    }
}

pub(super) fn draw(marks: &[Mark], secrets: &Secrets, colour: Colour, width: usize) -> String {
    let room = width - GUTTER;
    let theme = match colour {
        Colour::On => GraphicalTheme::unicode(),
        Colour::Off => GraphicalTheme::unicode_nocolor(),
    };
    let handler = GraphicalReportHandler::new_themed(theme)
        .with_links(false)
        .without_syntax_highlighting()
        .without_primary_span_start();

    let mut out = String::new();
    for frame in frames(marks, room) {
        let mut drawn = String::new();
        _ = handler.render_report(&mut drawn, &Snippet::new(&frame, secrets, room));

        // miette opens with the message, which the finding's own heading has given already.
        for line in drawn
            .split_inclusive('\n')
            .skip_while(|line| !line.contains('╭'))
        {
            if frame[0].location.is_rendered {
                out += &without_number(line);
            } else {
                out += line;
            }
        }
    }

    out
}

fn frames(marks: &[Mark], room: usize) -> Vec<Vec<&Mark>> {
    let mut frames: Vec<Vec<&Mark>> = Vec::new();

    for mark in marks {
        match frames.iter_mut().find(|frame| {
            frame.iter().any(|other| {
                are_near(&mark.location, &other.location)
                    && !is_far_right(&mark.location, room)
                    && !is_far_right(&other.location, room)
            })
        }) {
            Some(frame) => frame.push(mark),
            None => frames.push(vec![mark]),
        }
    }

    frames
}

fn are_near(one: &Location, other: &Location) -> bool {
    // A file may have been read twice, and two revisions of it have the same path.
    let is_same_text =
        one.source.path == other.source.path && one.source.text.len() == other.source.text.len();
    if !is_same_text || one.file != other.file || one.is_rendered != other.is_rendered {
        return false;
    }

    let lines_apart = one
        .source
        .line(one.span.start)
        .abs_diff(other.source.line(other.span.start));
    lines_apart <= NEAR_LINES
}

/// Such a mark would leave its text no room, as in a minified file. Its line is shown from nearer
/// by.
fn is_far_right(at: &Location, room: usize) -> bool {
    at.span.start - at.source.line_range(at.source.line(at.span.start)).start > room / 2
}

/// A rendering's line numbers are not those of any file.
fn without_number(line: &str) -> String {
    match line.split_once('│') {
        Some((gutter, rest)) if !gutter.contains('·') => format!(
            "{}│{rest}",
            " ".repeat(textwrap::core::display_width(gutter))
        ),
        _ => line.to_owned(),
    }
}

#[derive(Debug)]
struct Snippet {
    name: String,
    text: String,
    first_line: usize,
    labels: Vec<LabeledSpan>,
}

impl Snippet {
    /// `marks` are in one source, on the same or neighbouring lines.
    fn new(marks: &[&Mark], secrets: &Secrets, room: usize) -> Self {
        let first = &marks[0].location;
        let source = &first.source;
        let lines = shown_lines(marks, room);

        let mut text = String::new();
        let mut labels = Vec::new();
        for line in lines.clone() {
            let whole = source.line_range(line);
            let mut shown = whole.clone();
            if is_far_right(first, room) {
                shown.start = source.text.floor_char_boundary(first.span.start - room / 4);
            }
            shown.end = shown
                .end
                .min(source.text.floor_char_boundary(shown.start + room - 2));
            if shown.start > whole.start {
                text.push(CUT);
            }

            for mark in marks
                .iter()
                .filter(|mark| source.line(mark.location.span.start) == line)
            {
                labels.push(label(mark, &shown, text.len(), room));
            }
            let is_cut = !source.text[shown.end..whole.end].trim().is_empty();
            text += &plain_in_place(&secrets.mask(source, shown));
            if is_cut {
                text.push(CUT);
            }
            text += "\n";
        }

        let name = match &first.address {
            Some(address) => format!("{}: {}", text::path(&first.file), plain(address)),
            None if first.is_rendered => format!("{}, as rendered", text::path(&first.file)),
            None => text::location(first),
        };
        Self {
            name,
            first_line: *lines.start(),
            text,
            labels,
        }
    }
}

/// `shown` is the part of the mark's line that is drawn, and `offset` is where that starts in the
/// snippet.
fn label(
    Mark { location, text }: &Mark,
    shown: &Range<usize>,
    offset: usize,
    room: usize,
) -> LabeledSpan {
    let column = location
        .span
        .start
        .min(shown.end)
        .saturating_sub(shown.start);
    let length = location
        .span
        .end
        .min(shown.end)
        .saturating_sub(location.span.start)
        .min(room / 3);
    let length = location
        .source
        .text
        .floor_char_boundary(location.span.start + length)
        .saturating_sub(location.span.start);

    let lines = text::broken(
        &plain(text),
        room.saturating_sub(column + length / 2 + POINTER),
    );
    LabeledSpan::new(Some(lines.join("\n")), offset + column, length)
}

fn shown_lines(marks: &[&Mark], room: usize) -> RangeInclusive<usize> {
    let first = &marks[0].location;
    let lines = marks
        .iter()
        .map(|mark| first.source.line(mark.location.span.start));
    let lowest = lines.clone().min().unwrap_or(1);
    let highest = lines.max().unwrap_or(1);

    if first.is_rendered && !is_far_right(first, room) {
        lowest.saturating_sub(RENDERED_CONTEXT).max(1)..=highest
    } else {
        lowest..=highest
    }
}

impl fmt::Display for Snippet {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

impl std::error::Error for Snippet {}

impl Diagnostic for Snippet {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

impl SourceCode for Snippet {
    /// It is always the whole snippet, so that the marks share one frame.
    fn read_span<'s>(
        &'s self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'s> + 's>, MietteError> {
        let span = (0, self.text.len()).into();
        let line_count = self.text.lines().count();

        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            self.text.as_bytes(),
            span,
            self.first_line - 1,
            0,
            line_count,
        )))
    }
}
