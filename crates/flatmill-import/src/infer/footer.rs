//! The last lines of a file that are no records. A record that is taken for a footer is lost, so a line is one only if
//! it does not read as a record, even a damaged one, or if its figures are the sums of their columns.

use std::ops::Range;

use arrow_array::cast::AsArray;
use flatmill_core::format::delimited::RowSyntax;
use flatmill_core::problem::show::Quoted;
use flatmill_core::value::number::NumberSyntax;

use super::edges::{Edges, is_figure, is_null, is_record, is_value, records};
use super::input::{InputFile, LONGEST_LINE};
use super::label::{Label, is_labelled};
use super::profile::{ColumnProfile, INK, Unit};
use super::sample::{Sample, is_blank, is_rule};
use super::spans;
use crate::draft::{Draft, Table};
use crate::field::snake;

const MOST_FOOTER_LINES: usize = 8;
/// A figure may be the sum of fewer values than this by chance, as 3 is in a column of 1, 2 and 3.
const MANY_TERMS: u64 = 6;
/// The decimal and thousands separators under which columns are added up, and the decimals that are kept.
const SEPARATORS: [(char, char); 2] = [('.', ','), (',', '.')];
const SCALE: u8 = 12;

/// How a line divides into cells.
#[derive(Clone, Copy)]
pub(super) enum Division<'a> {
    Fixed { unit: Unit },
    Delimited { syntax: &'a RowSyntax, width: usize },
}

/// The edges with the longest footer that passes. `edges` gives those for a footer of some length, and `draft` has
/// the settings that read the file.
pub(super) fn find(
    input: &InputFile<'_>,
    sample: &Sample,
    draft: &mut Draft,
    division: Division<'_>,
    edges: impl Fn(usize) -> Edges,
) -> Edges {
    for count in (1..=MOST_FOOTER_LINES.min(sample.tail.len())).rev() {
        let (above, lines) = sample.tail.split_at(sample.tail.len() - count);
        let is_set_off = !is_record(&lines[0]);
        // A rule with one line above it is under a heading.
        let is_small = records(above).count() > records(lines).count().max(1);
        if !is_small || !(is_set_off || records(lines).all(is_labelled)) {
            continue;
        }
        let edges = edges(count);
        let body = Body::new(sample, &edges, division);
        if body.ends_before(lines, || body.sums(input, sample, draft, &edges)) {
            announce(lines, draft);
            return edges;
        }
    }
    if let Some(last) = sample.tail.last().filter(|last| is_labelled(last)) {
        let text = Quoted(last.trim());
        draft.note(None, format!("the last line, {text}, is taken for a record; if it is none, set `footer_lines`"));
    }
    edges(0)
}

/// Says which lines are left out.
fn announce(lines: &[String], draft: &mut Draft) {
    let quoted: Vec<_> =
        lines.iter().filter(|line| !is_blank(line)).map(|line| Quoted(line.trim()).to_string()).collect();
    let text = quoted.join(", ");
    let lines = if quoted.len() > 1 { "lines" } else { "line" };
    draft.note(None, format!("the footer, which is not read, is the last {lines}: {text}"));
}

/// What the sample's records are like.
struct Body<'a> {
    division: Division<'a>,
    /// For fixed-width lines: what they hold, and where their fields are.
    profile: ColumnProfile,
    spans: Vec<Range<usize>>,
    columns: Vec<Column>,
}

#[derive(Clone, Copy)]
struct Column {
    /// Whether it has values, and all of them are numbers, dates or times.
    has_figures: bool,
    /// Whether at least nine in ten records have a value in it.
    is_usually_filled: bool,
}

/// A line as the records' fields divide it.
#[derive(Default)]
struct Cells {
    texts: Vec<String>,
    /// The fields that a word runs into from another.
    crossed: Vec<usize>,
    /// Whether any word lies across a border between fields, if only in their padding.
    overruns: bool,
}

/// How well a line reads as a record.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Whole,
    /// Some cells are bad or missing, but at least as many are good.
    Damaged,
    Foreign,
}

/// A line that reads as a record, and is a footer only if its figures are sums or a count.
struct DoubtfulLine<'a> {
    line: &'a str,
    cells: Cells,
    /// Whether its form already suggests a total.
    looks_like_total: bool,
    /// Whether it may state the number of records.
    may_count: bool,
}

/// The number of records in the whole file, and each column's sum under each of `SEPARATORS`.
#[derive(Default)]
struct Sums {
    records: u64,
    columns: Vec<[Sum; 2]>,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    total: i128,
    /// How many values that are not 0 went into it.
    terms: u64,
}

impl<'a> Body<'a> {
    fn new(sample: &Sample, edges: &Edges, division: Division<'a>) -> Body<'a> {
        let above = &sample.tail[..sample.tail.len() - edges.footer_lines];
        let head = sample.head.get(edges.header_lines..sample.above_footer(edges.footer_lines)).unwrap_or_default();
        let last = if sample.is_whole { &[] } else { &above[above.len().saturating_sub(100)..] };
        let lines: Vec<_> = records(head).chain(records(last)).collect();
        let unit = if let Division::Fixed { unit } = division { unit } else { Unit::Chars };
        let profile = ColumnProfile::of(&lines, unit);
        let (spans, width) = match division {
            Division::Fixed { .. } => {
                let spans = spans::bare(&profile, &lines[..lines.len().min(50)]);
                (spans.clone(), spans.len())
            }
            Division::Delimited { width, .. } => (Vec::new(), width),
        };
        let mut body = Body { division, profile, spans, columns: Vec::new() };
        let rows: Vec<_> = lines.iter().map(|line| body.cells(line).texts).filter(|row| row.len() == width).collect();
        let column = |at: usize| {
            let filled = || rows.iter().map(|row| &row[at]).filter(|text| !text.is_empty());
            let has_figures = filled().next().is_some() && filled().all(|text| is_value(text));
            Column { has_figures, is_usually_filled: 10 * filled().count() >= 9 * rows.len() }
        };
        body.columns = (0..width).map(column).collect();
        body
    }

    fn cells(&self, line: &str) -> Cells {
        if let Division::Delimited { syntax, .. } = self.division {
            let texts = syntax.texts(line).iter().map(|text| text.trim().into()).collect();
            return Cells { texts, ..Cells::default() };
        }
        let mut extents: Vec<Option<Range<usize>>> = vec![None; self.spans.len()];
        let mut crossed = Vec::new();
        let mut overruns = false;
        let mut before: Option<(usize, usize)> = None;
        for word in self.profile.like(line).runs() {
            let first = self.spans.partition_point(|span| span.end <= word.start);
            let touched = self.spans.iter().enumerate().skip(first).take_while(|(_, span)| span.start < word.end);
            overruns |= touched.clone().count() > 1;
            let is_over =
                |span: &Range<usize>| self.profile.has(span.start.max(word.start)..span.end.min(word.end), INK);
            let over: Vec<_> = touched.filter(|(_, span)| is_over(span)).map(|(at, _)| at).collect();
            // A word that stands over no field's values goes on from the word before it, if that is near.
            let continued = before.filter(|(_, end)| end + 1 == word.start).map(|(field, _)| field);
            let field = over.last().copied().or(continued).unwrap_or(first.min(self.spans.len().saturating_sub(1)));
            crossed.extend(over.iter().filter(|_| over.len() > 1));
            before = Some((field, word.end));
            if let Some(extent) = extents.get_mut(field) {
                *extent = Some(extent.as_ref().map_or(word.start, |extent| extent.start)..word.end);
            }
        }
        let text = |extent: Option<Range<usize>>| extent.map_or("", |extent| self.profile.cut(line, extent)).to_owned();
        Cells { texts: extents.into_iter().map(text).collect(), crossed, overruns }
    }

    /// Whether these last lines are all no records. `sums` reads the whole file, so it is called only if needed.
    fn ends_before(&self, lines: &[String], sums: impl FnOnce() -> Sums) -> bool {
        let is_ruled = records(lines).next().is_some() && is_rule(&lines[0]);
        let mut doubtful = Vec::new();
        for line in records(lines) {
            let cells = self.cells(line);
            let label = Label::of(line);
            let is_lacking = self.is_lacking(&cells);
            let fit = self.fit(&cells);
            let is_no_record = match fit {
                Fit::Foreign => true,
                Fit::Damaged => label == Label::Plain || (!is_record(&lines[0]) && is_lacking),
                Fit::Whole => label == Label::Plain && is_ruled && is_lacking,
            };
            if is_no_record {
                continue;
            }
            if label == Label::None && !is_ruled && !is_lacking && fit == Fit::Whole {
                return false;
            }
            let is_odd = is_lacking || fit == Fit::Damaged;
            let has_only_figures = !line.contains(char::is_alphabetic) && cells.texts[0].is_empty();
            let looks_like_total =
                is_ruled || has_only_figures || label == Label::Plain || (label == Label::First && is_odd);
            doubtful.push(DoubtfulLine { line, cells, looks_like_total, may_count: is_odd && label == Label::Plain });
        }
        if doubtful.is_empty() {
            return true;
        }
        let sums = sums();
        doubtful.iter().all(|doubt| sums.are_stated_by(doubt) || sums.are_counted_by(doubt))
    }

    /// Whether a field that is usually filled is empty here.
    fn is_lacking(&self, cells: &Cells) -> bool {
        self.columns.iter().zip(&cells.texts).any(|(column, text)| column.is_usually_filled && text.is_empty())
    }

    fn fit(&self, cells: &Cells) -> Fit {
        let width = self.columns.len();
        let filled = cells.texts.iter().filter(|text| !text.is_empty()).count();
        let figures = || self.columns.iter().zip(&cells.texts).filter(|(column, _)| column.has_figures);
        // A line such as END OF REPORT is one phrase, where a record has several values.
        let is_phrase = cells.overruns || filled == 1;
        if is_phrase && self.is_lacking(cells) && figures().all(|(_, text)| text.is_empty()) {
            return Fit::Foreign;
        }
        let words = figures().filter(|(_, text)| text.contains(char::is_alphabetic) && !is_null(text)).count();
        let crossed = cells.crossed.iter().filter(|&&field| self.columns[field].has_figures).count();
        let surplus = cells.texts.iter().skip(width).filter(|text| !text.is_empty()).count();
        let bad = words + crossed + surplus;
        let bad_or_missing = bad + width.saturating_sub(cells.texts.len());
        match bad_or_missing {
            0 => Fit::Whole,
            _ if filled > 1 && filled >= bad + bad_or_missing => Fit::Damaged,
            _ => Fit::Foreign,
        }
    }

    fn sums(&self, input: &InputFile<'_>, sample: &Sample, draft: &Draft, edges: &Edges) -> Sums {
        let mut trial = draft.clone();
        edges.write(sample, &mut trial);
        trial.input().set("max_line_length", LONGEST_LINE);
        match self.division {
            Division::Fixed { unit } => trial.input().set("unit", unit.name()),
            Division::Delimited { .. } => trial.input().set("header", false),
        };
        let field = |at: usize| match self.spans.get(at) {
            Some(span) if at + 1 < self.spans.len() => Table::named(at.to_string()).with("width", span.len()),
            Some(_) => Table::named(at.to_string()).with("width", "rest"),
            None => Table::named(at.to_string()),
        };
        trial.push("record", Table::default().with("fields", (0..self.columns.len()).map(field).collect::<Vec<_>>()));
        let mut sums = Sums { records: 0, columns: vec![Default::default(); self.columns.len()] };
        let scanned = input.scan(&trial, |_, batch| {
            sums.records += batch.num_rows() as u64;
            for (sums, column) in sums.columns.iter_mut().zip(batch.columns()) {
                column.as_string::<i32>().iter().flatten().for_each(|text| add(sums, text));
            }
        });
        // If this trial fails, a later one either avoids the cause or reports it.
        if scanned.is_ok() { sums } else { Sums::default() }
    }
}

impl Sums {
    /// Whether a line's figures are the sums. A mean may stand among them, but at least half must be.
    fn are_stated_by(&self, doubt: &DoubtfulLine<'_>) -> bool {
        let texts = &doubt.cells.texts;
        let figures = || texts.iter().enumerate().filter(|(_, text)| is_figure(text));
        let terms = |(at, text): (usize, &String)| {
            // In a line with other cells than a record's, a figure may belong to any column.
            let columns = if texts.len() == self.columns.len() { &self.columns[at..=at] } else { &self.columns[..] };
            let mut pairs = columns.iter().flat_map(|sums| sums.iter().zip(numbers(text)));
            pairs.find(|(sum, number)| sum.terms > 1 && *number == Some(sum.total)).map(|(sum, _)| sum.terms)
        };
        let terms: Vec<_> = figures().filter_map(terms).collect();
        let is_no_chance = doubt.looks_like_total || terms.iter().sum::<u64>() >= MANY_TERMS;
        !terms.is_empty() && 2 * terms.len() >= figures().count() && is_no_chance
    }

    /// Whether a line states just the number of records.
    fn are_counted_by(&self, doubt: &DoubtfulLine<'_>) -> bool {
        let count = self.records.to_string();
        doubt.may_count && snake(doubt.line).split('_').any(|word| word == count)
    }
}

fn add(sums: &mut [Sum; 2], text: &str) {
    for (sum, number) in sums.iter_mut().zip(numbers(text)) {
        if let Some(number) = number.filter(|&number| number != 0) {
            sum.total = sum.total.wrapping_add(number);
            sum.terms += 1;
        }
    }
}

/// A cell's number under each of `SEPARATORS`.
fn numbers(text: &str) -> [Option<i128>; 2] {
    let text = text.trim_matches([' ', '$', '€', '£', '¥', '%']);
    SEPARATORS.map(|(point, thousands)| {
        NumberSyntax { point, thousands: Some(thousands), ..NumberSyntax::PLAIN }.decimal(text, 38, SCALE).ok()
    })
}
