//! Chooses the cells that a reject sheet shows of a record, and marks the bad ones.
//!
//! A sheet shows what the sender wrote. So a computed field is shown only if it is made from hidden cells, for which it
//! then stands, and a hidden cell only if it is bad and nothing stands for it.

use std::collections::HashMap;
use std::sync::Arc;

use super::cleanser::Cleanser;
use super::columns::BlockColumns;
use super::rules::FieldRules;
use crate::blocks::Block;
use crate::problem::{Problem, Secrecy};
use crate::sink::SheetCell;
use crate::value::column::value_at;
use crate::value::{Type, Value};

/// How the fields of one record type appear in a sheet.
pub(super) struct TypeHeadings<'a> {
    record_type: u16,
    fields: &'a [FieldRules],
    headings: Vec<Arc<str>>,
    showings: Vec<Showing>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Showing {
    Always,
    /// Many records lack it, and it would leave an empty column.
    UnlessEmpty,
    /// It reads the same cell as the earlier field with this index, under the same heading.
    As(usize),
    IfBad,
}

/// The fields of its own record that a computed field names.
fn inputs_of(field: &FieldRules) -> impl Iterator<Item = usize> {
    field.value.iter().flat_map(|bound| &bound.inputs).filter_map(|input| input.own_field())
}

/// The fields that `start` is made from and that `is_wanted`, or else `start` itself. Conditions do not count.
fn sources_of(fields: &[FieldRules], start: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut visited = vec![start];
    let mut sources = Vec::new();
    let mut next = 0;
    while let Some(&field) = visited.get(next) {
        next += 1;
        if is_wanted(field) {
            sources.push(field);
            continue;
        }
        for input in inputs_of(&fields[field]) {
            let is_condition = fields[input].kind == Type::Boolean && fields[input].value.is_some();
            if !is_condition && !visited.contains(&input) {
                visited.push(input);
            }
        }
    }
    sources
}

impl<'a> TypeHeadings<'a> {
    pub(super) fn new(cleanser: &'a Cleanser, block: &Block, record_type: u16) -> Self {
        let rules = &cleanser.rules[usize::from(record_type)];
        let fields = &rules.fields[..];
        let is_cell = |index: usize| fields[index].value.is_none();
        let has_shown_twin = |index: usize| {
            (0..fields.len())
                .any(|other| !fields[other].hidden && is_cell(other) && fields[other].source == fields[index].source)
        };
        let stands_for_hidden = |index: usize| {
            sources_of(fields, index, is_cell).into_iter().any(|cell| fields[cell].hidden && !has_shown_twin(cell))
        };
        let is_repeated =
            |index: usize| rules.row_group.iter().flat_map(|group| &group.columns).any(|it| it.contains(&index));
        let showing = |index: usize| match is_cell(index) {
            _ if fields[index].hidden => Showing::IfBad,
            true if fields[index].only_if.is_empty() && !is_repeated(index) => Showing::Always,
            true => Showing::UnlessEmpty,
            false if !fields[index].per_row && stands_for_hidden(index) => Showing::UnlessEmpty,
            false => Showing::IfBad,
        };
        let mut showings: Vec<_> = (0..fields.len()).map(showing).collect();
        // A hidden cell that is used only for each row of a group, or in a record that shows nothing else, has no other
        // way to be seen.
        let shows_nothing = showings.iter().all(|&showing| showing == Showing::IfBad);
        let per_row = (0..fields.len()).filter(|&index| fields[index].per_row && !fields[index].hidden);
        let unseen = per_row.flat_map(|index| sources_of(fields, index, is_cell));
        for cell in unseen.chain((0..fields.len()).filter(|&index| shows_nothing && is_cell(index))) {
            if showings[cell] == Showing::IfBad {
                showings[cell] = Showing::UnlessEmpty;
            }
        }

        let mut headings: Vec<Arc<str>> = Vec::new();
        let mut first_with = HashMap::new();
        for (index, field) in fields.iter().enumerate() {
            let own = block.explainer().heading(block, record_type.into(), index).filter(|it| !it.trim().is_empty());
            let mut heading = own.unwrap_or_else(|| field.label.name.clone());
            let first: usize = *first_with.entry(heading.clone()).or_insert(index);
            if first != index && is_cell(index) && fields[first].source == field.source {
                if showings[first] == Showing::IfBad {
                    showings[first] = showings[index];
                }
                showings[index] = Showing::As(first);
            } else if first != index && showings[first] != Showing::IfBad {
                heading = format!("{heading} ({})", field.label.name);
            }
            headings.push(heading.into());
        }
        TypeHeadings { record_type, fields, headings, showings }
    }

    fn is_shown(&self, field: usize) -> bool {
        self.showings[field] != Showing::IfBad
    }
}

/// The cells of one record.
pub(super) struct RecordCells<'a> {
    cleanser: &'a Cleanser,
    columns: &'a BlockColumns<'a>,
    record: u32,
    own_type: &'a TypeHeadings<'a>,
    /// Each bad field, with the field whose column shows it.
    marks: Vec<Mark>,
}

#[derive(Clone, Copy)]
struct Mark {
    field: usize,
    column: usize,
}

impl<'a> RecordCells<'a> {
    pub(super) fn new(
        cleanser: &'a Cleanser,
        columns: &'a BlockColumns<'a>,
        record: u32,
        own_type: &'a TypeHeadings<'a>,
    ) -> Self {
        RecordCells { cleanser, columns, record, own_type, marks: Vec::new() }
    }

    /// Marks the cells that a fault is about, and gives what its words are to stand behind.
    pub(super) fn mark(&mut self, fault: &Problem) -> Option<String> {
        let TypeHeadings { fields, headings, .. } = self.own_type;
        let own = fault.field().and_then(|name| fields.iter().position(|field| field.label.name == name));
        let named = fault.cause.fields(own);
        let can_be_marked = |field: usize| fields[field].value.is_none() || self.own_type.is_shown(field);
        let mut marked: Vec<&str> = Vec::new();
        for field in named.into_iter().flat_map(|field| sources_of(fields, field, can_be_marked)) {
            let column = self.column_of(field);
            self.marks.push(Mark { field, column });
            marked.extend(Some(&*headings[column]).filter(|heading| !marked.contains(heading)));
        }
        match own {
            // The words are about a value that has no column, so they need its name.
            Some(own) if !can_be_marked(own) => Some(headings[own].to_string()),
            _ if marked.is_empty() => fault.field().map(String::from),
            _ => Some(marked.join(", ")),
        }
    }

    /// The field whose column shows a bad one.
    fn column_of(&self, field: usize) -> usize {
        let TypeHeadings { fields, showings, .. } = self.own_type;
        let stands_in = |&computed: &usize| {
            if !self.own_type.is_shown(computed) || !inputs_of(&fields[computed]).any(|input| input == field) {
                return false;
            }
            // A cell that cannot be read leaves a null, and so do the cells that this record does not use.
            let is_unused = |other: usize| other == field || self.text(other).is_none();
            let mut cells = inputs_of(&fields[computed]).filter(|&input| fields[input].value.is_none());
            self.value(computed) == self.value(field) && (self.value(field).is_some() || cells.all(is_unused))
        };
        match showings[field] {
            Showing::As(first) => first,
            Showing::IfBad => (0..fields.len()).find(stands_in).unwrap_or(field),
            Showing::Always | Showing::UnlessEmpty => field,
        }
    }

    pub(super) fn finish(self) -> Vec<SheetCell> {
        let TypeHeadings { record_type, headings, showings, .. } = self.own_type;
        let cell = |(column, &showing): (usize, &Showing)| {
            let mark = self.marks.iter().find(|mark| mark.column == column);
            if mark.is_none() && matches!(showing, Showing::IfBad | Showing::As(_)) {
                return None;
            }
            let text = self.masked_text(column).or_else(|| self.masked_text(mark?.field));
            (text.is_some() || mark.is_some() || showing == Showing::Always).then(|| SheetCell {
                heading: headings[column].clone(),
                order: (*record_type, column as u32),
                text: text.unwrap_or_default(),
                is_bad: mark.is_some(),
            })
        };
        showings.iter().enumerate().filter_map(cell).collect()
    }

    fn masked_text(&self, field: usize) -> Option<String> {
        let text = self.text(field)?;
        let fields = self.own_type.fields;
        let secrecy = |field: usize| self.cleanser.secrecy(self.columns, self.record, Some(field as u32));
        let mut own = secrecy(field);
        if own == Secrecy::Open && fields[field].value.is_some() && self.cleanser.has_sensitive_fields {
            // It may be made from a cell that lies over a sensitive one.
            let cells = sources_of(fields, field, |source| fields[source].value.is_none());
            own = cells.into_iter().map(secrecy).max().unwrap_or_default().derived();
        }
        Some(own.mask(&text).into_owned())
    }

    /// A cell's text, with a stored number as its number if it can be read, or a computed field's value.
    fn text(&self, field: usize) -> Option<String> {
        let rules = &self.own_type.fields[field];
        if rules.value.is_some() {
            return self.value(field);
        }
        let text = self.columns.text(self.record, field as u32)?;
        let number = rules.stored_reader().and_then(|reader| reader.value(&text).ok().map(|value| value.to_string()));
        Some(number.unwrap_or(text))
    }

    /// A field's value as it was read or computed, unless that is null.
    fn value(&self, field: usize) -> Option<String> {
        let column = self.columns.field(self.own_type.record_type.into(), field);
        let value = value_at(&column, self.columns.row(self.record) as usize);
        (value != Value::Null).then(|| value.to_string())
    }
}
