//! Whether each datetime stated its offset from UTC. Once it is read, one that did looks like a local time in UTC.
//!
//! This is worked out only for an output that puts the others into a time zone. Each answer is a column of booleans,
//! with a null where it cannot be told.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BooleanArray};

use super::binding::{BoundExpr, ColumnSource};
use super::columns::{BlockColumns, Rows};
use super::rules::{FieldRules, RecordRules};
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
    fn states_offset(&self, text: &str, micros: i64) -> Option<bool> {
        let (column_reader, reader) = self.reader.as_ref().zip(self.date_reader())?;
        if !reader.may_state_offset() {
            return Some(false);
        }
        let own = column_reader.cell_reader().trim.apply(text);
        let mut texts = [own].into_iter().chain(column_reader.defaults());
        texts.find_map(|text| reader.states_offset(text.trim_matches(' '), micros))
    }
}

impl BlockColumns<'_> {
    /// The answer for each of these rows of a column of datetimes.
    pub(super) fn stated_offsets(&self, rows: Rows<'_>, source: &ColumnSource) -> ArrayRef {
        let record_type = rows.record_type;
        let of_records = |other: usize, source: &ColumnSource| self.stated_offsets(Rows::of_records(other), source);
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
            _ => {
                let header = if let &ColumnSource::Header(field) = source { Some(field) } else { None };
                let stated = header.and_then(|field| *self.header_offsets.get(field)?);
                Arc::new(BooleanArray::from(vec![stated; self.types[record_type].records.len()]))
            }
        };
        match self.group_rows(rows) {
            Some(group) => self.take(&for_each_record, &group.owners),
            None => for_each_record,
        }
    }

    fn offsets_of_field(&self, rows: Rows<'_>, field: usize) -> ArrayRef {
        let rules = &self.rules[rows.record_type].fields[field];
        let values = self.field(rows.record_type, field);
        match &rules.value {
            None => answers(&values, |row, micros| self.cell_states_offset(self.records(rows)[row], field, micros)),
            Some(bound) if rules.date_reader().is_some() => {
                let texts = self.evaluate(rows, bound, &mut Vec::new());
                answers(&values, |row, micros| rules.states_offset(texts.as_string::<i32>().value(row), micros))
            }
            Some(bound) => self.offsets_of_inputs(rows, bound, &values),
        }
    }

    fn offsets_of_repetitions(&self, rows: Rows<'_>, column: usize) -> ArrayRef {
        let source = ColumnSource::RowColumn(column);
        let mut of_fields = vec![None; self.rules[rows.record_type].fields.len()];
        answers(&self.column(rows, &source), |row, _| {
            let (record, field) = self.origin_of(rows, row, &source);
            let field = field?;
            let find = || self.offsets_of_field(Rows::of_records(rows.record_type), field);
            answer_at(of_fields[field].get_or_insert_with(find), self.row(record) as usize)
        })
    }

    fn cell_states_offset(&self, record: u32, field: usize, micros: i64) -> Option<bool> {
        if self.typed_cell(record, field as u32) == Value::DateTime(micros) {
            return Some(self.block.explainer().has_zone(self.block, record, field));
        }
        let rules = &self.rules[usize::from(self.block.record(record).record_type)].fields[field];
        let text = String::from_utf8_lossy(&self.block.bytes[self.cell(record, field as u32).range()]);
        rules.states_offset(&text, micros)
    }

    /// An expression does not compute with datetimes. So a result is one of its inputs, or was made from a text or a date.
    fn offsets_of_inputs(&self, rows: Rows<'_>, bound: &BoundExpr, values: &ArrayRef) -> ArrayRef {
        let inputs: Vec<_> = bound.inputs.iter().map(|source| self.column(rows, source)).collect();
        let zoned: HashSet<_> = bound.expr.zoned_datetimes(&inputs, values.len()).into_iter().collect();
        let datetimes =
            inputs.iter().zip(&bound.inputs).filter(|(input, _)| Type::of(input.data_type()) == Type::DateTime);
        let datetimes: Vec<_> = datetimes.map(|(input, source)| (input, self.stated_offsets(rows, source))).collect();
        answers(values, |row, micros| {
            let equal = datetimes.iter().filter(|(input, _)| value_at(input, row) == Value::DateTime(micros));
            let of_inputs = equal.map(|(_, offsets)| answer_at(offsets, row));
            let mut found = of_inputs.chain(zoned.contains(&(row, micros)).then_some(Some(true)));
            let first = found.next().unwrap_or(Some(false));
            first.filter(|_| found.all(|other| other == first))
        })
    }
}

/// Asks `answer` about each row of `values` that has a datetime.
fn answers(values: &ArrayRef, mut answer: impl FnMut(usize, i64) -> Option<bool>) -> ArrayRef {
    let of_row = |row| if let Value::DateTime(micros) = value_at(values, row) { answer(row, micros) } else { None };
    Arc::new((0..values.len()).map(of_row).collect::<BooleanArray>())
}

pub(super) fn answer_at(answers: &ArrayRef, row: usize) -> Option<bool> {
    if let Value::Boolean(answer) = value_at(answers, row) { Some(answer) } else { None }
}
