//! The job for a fixed-width file: one pass finds the boundaries, and another the types.

use std::ops::Range;

use arrow_array::cast::AsArray;
use flatmill_core::error::Result;

use super::edges::{Edges, records};
use super::footer::{self, Division};
use super::input::{InputFile, LONGEST_LINE, USUAL_LINE};
use super::prefix::{Prefixes, RecordTypes};
use super::profile::{ColumnProfile, INK, Unit};
use super::sample::Sample;
use super::tally::{self, Tally};
use super::{period, spans};
use crate::draft::{Draft, Table};
use crate::field::{UniqueNames, snake};

/// A record type.
pub(super) struct FixedRecordType {
    pub prefix: Option<String>,
    pub profile: ColumnProfile,
    pub fields: Vec<(String, Range<usize>)>,
    /// Whether the user gave the boundaries, so that none is in doubt.
    pub is_stated: bool,
}

pub(super) fn job(input: &InputFile<'_>, sample: &Sample, mut draft: Draft) -> Result<Draft> {
    let mut unit = unit_of_sample(sample);
    let mut edges = Edges::default();
    let mut cut_records = Vec::new();
    if sample.is_unbroken {
        cut_records = cut_unbroken(input, sample, &mut draft)?;
    } else {
        let edges_for = |footer_lines| Edges::of_fixed(sample, unit, footer_lines);
        edges = footer::find(input, sample, &mut draft, Division::Fixed { unit }, edges_for);
        edges.write(sample, &mut draft);
    }

    // All the lines under a heading are of one type.
    let types = if edges.heading.is_none() { RecordTypes::ByPrefix } else { RecordTypes::One };
    let Survey { mut prefixes, is_even_in_bytes } = survey(input, &draft, types, unit)?;
    let whole = prefixes.whole();
    let counts_bytes = is_even_in_bytes && sample.encoding.is_utf8() && whole.shortest < whole.longest();
    if unit == Unit::Chars && counts_bytes && cut_records.is_empty() {
        unit = Unit::Bytes;
        prefixes = survey(input, &draft, types, unit)?.prefixes;
    }
    if unit == Unit::Bytes {
        draft.input().set_because("unit", "bytes", "the lines are of one length in bytes, but not in characters");
    }
    let longest = sample.head.iter().chain(&sample.tail).map(String::len).fold(prefixes.whole().longest(), usize::max);
    if longest > USUAL_LINE && !sample.is_unbroken {
        draft.input().set("max_line_length", longest);
    }

    let first_records = if cut_records.is_empty() { &sample.head[edges.header_lines..] } else { &cut_records };
    let lines: Vec<_> = records(first_records).take(50).collect();
    let lines = &lines[..lines.len().saturating_sub(edges.footer_lines)];
    let shapes = shapes(&prefixes, &edges, lines);
    if edges.heading.is_none() {
        draft.note(None, "no heading row was found, so the fields are numbered");
    }
    typed(input, &shapes, draft)
}

/// Columns are bytes if the sample's records are all of one length in bytes, but not in characters.
fn unit_of_sample(sample: &Sample) -> Unit {
    let is_even = |unit| {
        let profile = ColumnProfile::of(records(&sample.head), unit);
        profile.shortest == profile.longest()
    };
    if sample.encoding.is_utf8() && is_even(Unit::Bytes) && !is_even(Unit::Chars) { Unit::Bytes } else { Unit::Chars }
}

/// Sets the `record_length` of a file with no line ends, and gives its first records.
/// It gives none if the file is taken for a single record.
fn cut_unbroken(input: &InputFile<'_>, sample: &Sample, draft: &mut Draft) -> Result<Vec<String>> {
    if let Some(length) = period::record_length(input, sample)? {
        draft.input().set_because("record_length", length, "there are no line ends, and the text repeats its shape");
        let start: Vec<_> = sample.head[0].chars().take(100 * length).collect();
        return Ok(start.chunks_exact(length).map(String::from_iter).collect());
    }
    if sample.head[0].len() > USUAL_LINE {
        let why = "it has no line ends, and no record length shows in it; write a job with `record_length`";
        return Err(input.refusal(why));
    }
    draft.note(None, "the file is one line; if that holds several records, set `record_length`");
    Ok(Vec::new())
}

/// Adds the record types, each field with the type that all its values have.
pub(super) fn typed(input: &InputFile<'_>, shapes: &[FixedRecordType], mut draft: Draft) -> Result<Draft> {
    let mut tallies: Vec<_> = shapes.iter().map(|shape| vec![Tally::default(); shape.fields.len()]).collect();
    let mut trial = draft.clone();
    shapes.iter().for_each(|shape| trial.push("record", shape.table(None)));
    input.scan(&trial, |table, batch| tally::add(&mut tallies[table], batch))?;
    shapes.iter().zip(&tallies).for_each(|(shape, tallies)| draft.push("record", shape.table(Some(tallies))));
    Ok(draft)
}

pub(super) struct Survey {
    pub prefixes: Prefixes,
    /// Whether all records are of one length in UTF-8.
    is_even_in_bytes: bool,
}

/// Reads the whole file, and makes the profiles of its records.
pub(super) fn survey(input: &InputFile<'_>, draft: &Draft, types: RecordTypes, unit: Unit) -> Result<Survey> {
    let mut trial = draft.clone();
    let mut prefixes = Prefixes::new(types, unit);
    let mut least = usize::MAX;
    let mut most = 0;
    trial.input().set("max_line_length", LONGEST_LINE);
    let line = Table::named("line").with("width", "rest").with("keep_spaces", true);
    trial.push("record", Table::default().with("fields", vec![line]));
    input.scan(&trial, |_, batch| {
        for line in batch.column(0).as_string::<i32>().iter().map(Option::unwrap_or_default) {
            prefixes.add(line);
            least = least.min(line.len());
            most = most.max(line.len());
        }
    })?;
    Ok(Survey { prefixes, is_even_in_bytes: least == most })
}

fn shapes(prefixes: &Prefixes, edges: &Edges, lines: &[&str]) -> Vec<FixedRecordType> {
    let types = prefixes.types().into_iter().map(|(prefix, profile)| (Some(prefix), profile));
    let mut types: Vec<_> = types.collect();
    types.extend(types.is_empty().then(|| (None, prefixes.whole())));
    let shape = |(prefix, profile): (Option<String>, ColumnProfile)| {
        let start = prefix.as_deref().unwrap_or_default();
        let mut spans = match &edges.heading {
            Some((heading, rule)) => spans::headed(&profile, heading, rule.as_deref()),
            None => {
                spans::bare(&profile, &lines.iter().copied().filter(|line| line.starts_with(start)).collect::<Vec<_>>())
            }
        };
        spans.extend(spans.is_empty().then_some(0..1));
        if !start.is_empty() && profile.has(start.len()..spans[0].end, INK) {
            spans[0].start = start.len();
            spans.insert(0, 0..start.len());
        }
        let mut names = UniqueNames::default();
        let field = |(at, span): (usize, Range<usize>)| {
            let name = match &edges.heading {
                Some((heading, _)) => snake(profile.cut(heading, span.clone())),
                None => if at == 0 && prefix.is_some() { "record_type" } else { "" }.into(),
            };
            (names.free(&if name.is_empty() { format!("field_{}", at + 1) } else { name }), span)
        };
        FixedRecordType {
            fields: spans.into_iter().enumerate().map(field).collect(),
            prefix,
            profile,
            is_stated: false,
        }
    };
    types.into_iter().map(shape).collect()
}

impl FixedRecordType {
    /// Without tallies, every field is text.
    fn table(&self, tallies: Option<&[Tally]>) -> Table {
        let field = |(at, (name, span)): (usize, &(String, Range<usize>))| {
            let mut field = Table::named(name);
            if span.start != at.checked_sub(1).map_or(0, |before| self.fields[before].1.end) {
                field.set("start", span.start + 1);
            }
            field.set("width", span.len());
            let Some(tally) = tallies.map(|tallies| &tallies[at]).filter(|_| at > 0 || self.prefix.is_none()) else {
                return field;
            };
            if !self.is_stated && !tally.is_temporal() && spans::may_touch(&self.profile, span) {
                field.remark("may be several fields that touch");
            } else if tally.describe(&mut field)
                && self.profile.is_ragged_right(span)
                && self.profile.shortest < span.end
            {
                // A line may end inside the field, after a whole value.
                field.set("align", "left");
            }
            field
        };
        let mut record = match &self.prefix {
            Some(prefix) => {
                let when = Table::default().with("start", 1).with("equals", prefix.as_str());
                Table::named(format!("type_{prefix}")).with("when", when)
            }
            None => Table::default(),
        };
        let longest = self.profile.longest();
        if self.is_stated && self.fields.iter().all(|(_, span)| span.end < longest) {
            record.set("length", longest);
        }
        record.with("fields", self.fields.iter().enumerate().map(field).collect::<Vec<_>>())
    }
}
