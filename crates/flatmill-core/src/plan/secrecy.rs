//! Works out which fields may hold a part of a `sensitive` one.

use std::sync::Arc;

use super::bind::Binder;
use crate::cleanse::{ColumnSource, Computation};
use crate::problem::Secrecy;
use crate::value::Type;

impl Binder<'_> {
    /// Hides the cells that a sensitive field is computed from, and then all that is computed from any such field.
    pub(super) fn spread_secrecy(&mut self) {
        let field_of = |computation: &Computation| match *computation {
            Computation::Field { record_type, field } => Some((record_type, field)),
            Computation::Rows { .. } => None,
        };
        let in_order: Vec<_> = self.computations.iter().filter_map(field_of).collect();
        for &(record_type, field) in in_order.iter().rev() {
            let rules = self.field(record_type, field);
            let inputs = rules.value.iter().filter(|_| rules.label.secrecy != Secrecy::Open).flat_map(|it| &it.inputs);
            for input in Vec::from_iter(inputs.filter_map(ColumnSource::own_field)) {
                // A condition only chooses among the values.
                if self.field(record_type, input).kind != Type::Boolean {
                    self.hide(record_type, input);
                }
            }
        }
        for (record_type, field) in in_order {
            let inputs = self.field(record_type, field).value.as_ref().map_or(&[][..], |value| &value.inputs);
            if self.secrecy_of(record_type, inputs) != Secrecy::Open {
                self.hide(record_type, field);
            }
        }
    }

    /// It leaves a field that is `sensitive` itself to show its end.
    pub(super) fn hide(&mut self, record_type: usize, field: usize) {
        let label = &mut self.fields[record_type][field].as_mut().expect("every field is built").label;
        if label.secrecy == Secrecy::Open {
            Arc::make_mut(label).secrecy = Secrecy::Hidden;
        }
    }

    /// How much messages may show of what is worked out from these sources.
    pub(super) fn secrecy_of(&self, record_type: usize, sources: &[ColumnSource]) -> Secrecy {
        let of_source = |source: &ColumnSource| match source {
            &ColumnSource::Field(field) => self.field(record_type, field).label.secrecy,
            &ColumnSource::RowColumn(column) => {
                self.field(record_type, self.names.layouts[record_type].row_columns[column][0]).label.secrecy
            }
            ColumnSource::Ancestor(other, source) | ColumnSource::Merged(other, source) => {
                self.secrecy_of(usize::from(*other), std::slice::from_ref(source))
            }
            &ColumnSource::Header(field) => self.names.header_fields()[field].label.secrecy,
            ColumnSource::Text if self.job.has_sensitive_fields() => Secrecy::Hidden,
            _ => Secrecy::Open,
        };
        sources.iter().map(of_source).max().unwrap_or_default().derived()
    }
}
