//! Whether each datetime stated its offset from UTC. Once it is read, one that did looks like a local time in UTC.
//!
//! This is worked out only for an output that puts the others into a time zone. Each answer is a column of booleans,
//! with a null where it cannot be told.
//!
//! A value of another type, such as a date or a text, has no way to say that it is in UTC. So its answer is null if it
//! may come from a time that stated an offset, and else false.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BooleanArray};

use super::binding::{BoundExpr, ColumnSource};
use super::columns::{BlockColumns, Rows};
use super::rules::{FieldRules, RecordRules};
use crate::expr::Origin;
use crate::value::column::value_at;
use crate::value::date::DateReader;
use crate::value::{Syntax, Type, Value};

impl RecordRules {
    /// Whether a column is a field that is read from text, by a `format` with no zone.
    pub fn never_states_offset(&self, source: &ColumnSource) -> bool {
        let reader = source.own_field().and_then(|field| self.fields[field].date_reader());
        reader.is_some_and(|reader| !reader.may_state_offset())
    }
}

impl FieldRules {
    fn date_reader(&self) -> Option<&DateReader> {
        match &self.reader.as_ref()?.cell_reader().syntax {
            Syntax::Temporal(reader) if self.value.as_ref().is_none_or(|it| it.expr.kind() == Type::Text) => {
                Some(reader)
            }
            _ => None,
        }
    }

    /// Whether the text that gave this value states an offset. That is the field's own `text`, or one of its defaults.
    fn states_offset(&self, text: &str, value: &Value<'_>) -> Option<bool> {
        let reading = self.reader.as_ref().zip(self.date_reader());
        let Some((column_reader, reader)) = reading.filter(|(_, reader)| reader.may_state_offset()) else {
            return Some(false);
        };
        let number = match *value {
            Value::Date(days) => days.into(),
            Value::Time(micros) | Value::DateTime(micros) => micros,
            _ => return None,
        };
        let own = column_reader.cell_reader().trim.apply(text);
        let mut texts = [own].into_iter().chain(column_reader.defaults());
        texts.find_map(|text| reader.states_offset(text.trim_matches(' '), number))
    }
}

impl BlockColumns<'_> {
    /// The answer for each of these rows of a column.
    pub(super) fn stated_offsets(&self, rows: Rows<'_>, source: &ColumnSource) -> ArrayRef {
        let record_type = rows.record_type;
        let of_records = |other: usize, source: &ColumnSource| self.stated_offsets(Rows::of_records(other), source);
        let for_all = |answer: Option<bool>| -> ArrayRef {
            Arc::new(BooleanArray::from(vec![answer; self.types[record_type].records.len()]))
        };
        let for_each_record = match source {
            &ColumnSource::Field(field) if self.rules[record_type].fields[field].per_row => {
                return self.offsets_of_field(rows, field);
            }
            &ColumnSource::RowColumn(column) => return self.offsets_of_repetitions(rows, column),
            &ColumnSource::Field(field) => self.offsets_of_field(Rows::of_records(record_type), field),
            ColumnSource::Ancestor(above, source) => {
                self.take(&of_records(usize::from(*above), source), &self.ancestor_rows(record_type, *above))
            }
            ColumnSource::Merged(below, source) => {
                self.take(&of_records(usize::from(*below), source), &self.merged_rows(record_type, *below))
            }
            &ColumnSource::Header(field) => for_all(self.header_offsets.get(field).copied().flatten()),
            ColumnSource::RowNumber
            | ColumnSource::RepetitionsFound
            | ColumnSource::Constant(_)
            | ColumnSource::Text
            | ColumnSource::File
            | ColumnSource::Line
            | ColumnSource::Index
            | ColumnSource::Counter(_) => for_all(Some(false)),
        };
        match self.group_rows(rows) {
            Some(group) => self.take(&for_each_record, &group.owners),
            None => for_each_record,
        }
    }

    fn offsets_of_field(&self, rows: Rows<'_>, field: usize) -> ArrayRef {
        if let Some(known) = self.known_offsets.borrow().get(&(rows.record_type, field)) {
            return known.clone();
        }
        let rules = &self.rules[rows.record_type].fields[field];
        let values = self.field(rows.record_type, field);
        let found = match &rules.value {
            None => answers(&values, |row, value| self.cell_states_offset(self.records(rows)[row], field, value)),
            Some(bound) => self.offsets_of_results(rows, rules, bound, &values),
        };
        self.known_offsets.borrow_mut().insert((rows.record_type, field), found.clone());
        found
    }

    fn offsets_of_repetitions(&self, rows: Rows<'_>, column: usize) -> ArrayRef {
        let source = ColumnSource::RowColumn(column);
        answers(&self.column(rows, &source), |row, _| {
            let (record, field) = self.origin_of(rows, row, &source);
            answer_at(&self.offsets_of_field(Rows::of_records(rows.record_type), field?), self.row(record) as usize)
        })
    }

    fn cell_states_offset(&self, record: u32, field: usize, value: &Value<'_>) -> Option<bool> {
        let rules = &self.rules[usize::from(self.block.record(record).record_type)].fields[field];
        let has_zone = self.block.explainer().has_zone(self.block, record, field);
        if (has_zone && rules.kind != Type::DateTime) || self.typed_cell(record, field as u32) == *value {
            return Some(has_zone);
        }
        let text = String::from_utf8_lossy(&self.block.bytes[self.cell(record, field as u32).range()]);
        rules.states_offset(&text, value)
    }

    /// An expression does not compute with datetimes. So such a result is one of its inputs, or one that it made.
    fn offsets_of_results(&self, rows: Rows<'_>, rules: &FieldRules, bound: &BoundExpr, values: &ArrayRef) -> ArrayRef {
        let inputs: Vec<_> = bound.inputs.iter().map(|source| self.column(rows, source)).collect();
        let mut made = bound.expr.made_datetimes(&inputs, values.len());
        made.sort_by_key(|one| one.row);
        let with_time =
            inputs.iter().zip(&bound.inputs).filter(|(input, _)| Type::of(input.data_type()) != Type::Boolean);
        let inputs: Vec<_> = with_time.map(|(input, source)| (input, self.stated_offsets(rows, source))).collect();
        let texts = rules.date_reader().map(|_| self.evaluate(rows, bound, &mut Vec::new()));
        answers(values, |row, value| {
            let made = &made[made.partition_point(|one| one.row < row)..made.partition_point(|one| one.row <= row)];
            let may_be_from_utc = made.iter().any(|one| one.origin == Origin::Zoned)
                || inputs.iter().any(|(input, offsets)| input.is_valid(row) && answer_at(offsets, row) != Some(false));
            let derived = (!may_be_from_utc).then_some(false);
            if let Some(texts) = &texts {
                return if rules.states_offset(texts.as_string::<i32>().value(row), value)? {
                    Some(true)
                } else {
                    derived
                };
            }
            let &Value::DateTime(micros) = value else { return derived };
            let equal = inputs.iter().filter(|(input, _)| value_at(input, row) == *value);
            let of_made = made.iter().filter(|one| one.micros == micros).map(|one| match one.origin {
                Origin::Zoned => Some(true),
                Origin::Local => Some(false),
                Origin::Derived => derived,
            });
            let mut found = equal.map(|(_, offsets)| answer_at(offsets, row)).chain(of_made);
            let first = found.next()?;
            first.filter(|_| found.all(|other| other == first))
        })
    }
}

/// Asks `answer` about each row of `values` that is not null. Only a datetime can be known to be in UTC.
fn answers(values: &ArrayRef, mut answer: impl FnMut(usize, &Value<'_>) -> Option<bool>) -> ArrayRef {
    let of_row = |row| match value_at(values, row) {
        Value::Null => None,
        value => answer(row, &value).filter(|&is_stated| !is_stated || matches!(value, Value::DateTime(_))),
    };
    Arc::new((0..values.len()).map(of_row).collect::<BooleanArray>())
}

pub(super) fn answer_at(answers: &ArrayRef, row: usize) -> Option<bool> {
    if let Value::Boolean(answer) = value_at(answers, row) { Some(answer) } else { None }
}
