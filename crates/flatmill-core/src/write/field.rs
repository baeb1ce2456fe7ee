//! What it takes to write one field.

use std::ops::Range;
use std::sync::Arc;

use super::canvas::{AsciiCells, Framing};
use super::convert::Converter;
use super::field_id::FieldId;
use super::kernel::Kernel;
use super::spelling::Speller;
use crate::cleanse::FieldRules;
use crate::job::{Checked, Job};
use crate::layout::{Layout, LayoutField, Slot};
use crate::problem::{Label, Secrecy};
use crate::restrictions::{Restrictions, restrictions_of};
use crate::value::{Type, Value};

pub(super) struct FieldWriter {
    /// Its name behind that of its record type or header, as in `batch.company_name`.
    pub full_name: String,
    pub label: Arc<Label>,
    /// That of its label, unless its `write` uses a sensitive field.
    pub secrecy: Secrecy,
    pub converter: Converter,
    /// A computed field has no cell.
    pub cell: Option<CellWriter>,
    /// The index of the total that it states.
    pub total: Option<usize>,
    /// If it counts repetitions: each field in one of those, with the number of its repetition.
    pub counted: Vec<(usize, u32)>,
    /// If it is in the group with `rows = true`: the index of its repetition.
    pub repetition: Option<usize>,
    /// The names in its `write` that stand for what the table gives, since their own values depend on this field's.
    pub takes_given: Vec<FieldId>,
    /// Whether its `write` applies even where the table gives a value.
    pub is_always_computed: bool,
    /// Whether its value depends on the records that come after its own.
    pub waits: bool,
}

pub(super) struct CellWriter {
    pub slot: Slot,
    pub speller: Speller,
    pub kernel: Kernel,
    pub ascii: AsciiCells,
    pub restrictions: Restrictions,
    pub transliterates: bool,
    /// Whether another field, or the text of a `when`, has some of its positions.
    pub is_overlapped: bool,
}

impl CellWriter {
    /// Whether the padding of a text is read as part of it.
    pub(super) fn keeps_padding(&self) -> bool {
        let speller = &self.speller;
        speller.reader.kind == Type::Text
            && (speller.reader.trim.keep_spaces || speller.padding.character.is_alphanumeric())
    }
}

/// The fields of a layout, as far as each follows from its own keys. `owner` gives the name of a field's record type or header.
pub(super) fn field_writers(
    layout: &Layout<'_>,
    rules: &[FieldRules],
    owner: impl Fn(&LayoutField<'_>) -> String,
    (job, framing): (&Job, &Framing),
) -> Checked<Vec<FieldWriter>> {
    let ascii = AsciiCells::of(framing);
    let mut all = Vec::new();
    for (field, rules) in layout.fields.iter().zip(rules) {
        let cell = cell_writer(field, job, framing, &ascii)?;
        let mut converter = Converter::new(rules.kind);
        if let Some(CellWriter { speller, restrictions, .. }) = &cell {
            let reader = &speller.reader;
            let read =
                |text: &String| reader.text(text).and_then(|text| reader.value(text).ok()).map(Value::into_owned);
            converter.if_invalid = restrictions.if_invalid.as_ref().map(|text| read(text).unwrap_or(Value::Null));
            converter.rounds = field.keys.round();
        }
        let in_rows = field.groups.iter().find(|group| group.keys.is_some_and(|keys| keys.rows));
        all.push(FieldWriter {
            full_name: format!("{}.{}", owner(field), field.name),
            label: rules.label.clone(),
            secrecy: rules.label.secrecy,
            converter,
            cell,
            total: None,
            counted: Vec::new(),
            repetition: in_rows.and_then(|group| group.number).map(|number| number as usize - 1),
            takes_given: Vec::new(),
            is_always_computed: false,
            waits: false,
        });
    }
    for (index, field) in layout.fields.iter().enumerate() {
        for presence in field.groups.iter().filter_map(|group| group.presence).chain(field.presence) {
            all[presence.count_field].counted.push((index, presence.number));
        }
    }
    Ok(all)
}

fn cell_writer(
    field: &LayoutField<'_>,
    job: &Job,
    framing: &Framing,
    ascii: &AsciiCells,
) -> Checked<Option<CellWriter>> {
    let (Some(slot), Some(reader)) = (field.slot(), &field.reader) else { return Ok(None) };
    let speller = Speller::new(field, reader.clone(), &job.defaults, framing.measure())?;
    Ok(Some(CellWriter {
        slot,
        kernel: Kernel::new(&speller),
        speller,
        ascii: ascii.clone(),
        restrictions: restrictions_of(field, reader, job)?,
        transliterates: field.keys.transliterate.unwrap_or(job.defaults.transliterate()),
        is_overlapped: false,
    }))
}

/// Notes which of the cells of one line share positions with another, or with one of the `marked` stretches.
pub(super) fn note_overlaps<'f>(cells: impl Iterator<Item = &'f mut CellWriter>, marked: Vec<Range<usize>>) {
    let cells = cells.map(|cell| (cell.slot.offset as usize..cell.slot.end(), Some(cell)));
    let mut all: Vec<_> = cells.chain(marked.into_iter().map(|range| (range, None))).collect();
    all.sort_by_key(|(range, _)| range.start);
    let mut furthest = 0;
    for index in 0..all.len() {
        let Range { start, end } = all[index].0.clone();
        let is_overlapped = start < furthest || all.get(index + 1).is_some_and(|(next, _)| next.start < end);
        if let Some(cell) = &mut all[index].1 {
            cell.is_overlapped = is_overlapped;
        }
        furthest = furthest.max(end);
    }
}
