//! What each field's value depends on when it is written.

use std::collections::HashSet;

use super::field_id::FieldId;
use super::writer::Writer;
use crate::cleanse::{BoundExpr, ColumnSource, Counter};

/// Something that an expression uses, directly or through other fields.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Used {
    Field(FieldId),
    /// `_file`, `_line` or `_index`.
    Position,
    /// A counter of a record of this type.
    Counter(usize, Counter),
}

/// Which of a field's expressions are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edges {
    /// Those that reading evaluates.
    Reading,
    /// Its `write` too, apart from the names that stand for what the table gives.
    Writing,
}

impl Used {
    pub(super) fn is_of_other_than(self, own: usize) -> bool {
        matches!(self, Used::Field(FieldId { record_type, .. }) | Used::Counter(record_type, _) if record_type != own)
    }
}

impl Writer {
    /// What a source in an expression of this record type stands for.
    pub(super) fn resolve(&self, record_type: usize, source: &ColumnSource) -> Vec<Used> {
        let field = |record_type, field| Used::Field(FieldId { record_type, field });
        match source {
            &ColumnSource::Field(index) => vec![field(record_type, index)],
            &ColumnSource::Header(index) => vec![field(self.header_type(), index)],
            ColumnSource::Ancestor(other, source) | ColumnSource::Merged(other, source) => {
                self.resolve(usize::from(*other), source)
            }
            &ColumnSource::RowColumn(column) => {
                let group = self.rules(record_type).row_group.as_ref().expect("the type has such a group");
                group.columns[column].iter().map(|&index| field(record_type, index)).collect()
            }
            ColumnSource::File | ColumnSource::Line | ColumnSource::Index => vec![Used::Position],
            &ColumnSource::Counter(counter) => vec![Used::Counter(record_type, counter)],
            ColumnSource::Text
            | ColumnSource::RowNumber
            | ColumnSource::RepetitionsFound
            | ColumnSource::Constant(_) => Vec::new(),
        }
    }

    /// What an expression names.
    pub(super) fn named_by(&self, record_type: usize, bound: &BoundExpr) -> Vec<Used> {
        bound.inputs.iter().flat_map(|source| self.resolve(record_type, source)).collect()
    }

    /// What a field's own expressions name.
    pub(super) fn inputs_of(&self, id: FieldId, edges: Edges) -> Vec<Used> {
        let rules = &self.rules(id.record_type).fields[id.field];
        let named = |bound| self.named_by(id.record_type, bound);
        let mut used: Vec<_> = rules.value.iter().chain(&rules.only_if).flat_map(named).collect();
        let is_given = |used: &Used| matches!(used, Used::Field(other) if self.field(id).takes_given.contains(other));
        let written = rules.write.iter().filter(|_| edges == Edges::Writing).flat_map(named);
        used.extend(written.filter(|used| !is_given(used)));
        used
    }

    /// These, and all that they use in turn.
    pub(super) fn all_used(&self, mut to_visit: Vec<Used>, edges: Edges) -> HashSet<Used> {
        let mut found = HashSet::new();
        while let Some(used) = to_visit.pop() {
            if let (true, Used::Field(id)) = (found.insert(used), used) {
                to_visit.extend(self.inputs_of(id, edges));
            }
        }
        found
    }

    /// The names in a field's `write` whose values would depend on the field itself.
    pub(super) fn circular_names(&self, id: FieldId) -> Vec<FieldId> {
        let named =
            self.rules(id.record_type).fields[id.field].write.iter().flat_map(|it| self.named_by(id.record_type, it));
        let circular = named.filter(|&used| self.all_used(vec![used], Edges::Writing).contains(&Used::Field(id)));
        circular.filter_map(|used| if let Used::Field(other) = used { Some(other) } else { None }).collect()
    }

    /// Whether something is known only once the records after its own are.
    pub(super) fn is_late(&self, used: Used) -> bool {
        match used {
            Used::Field(id) => self.field(id).total.is_some(),
            Used::Counter(_, counter) => counter == Counter::Children,
            Used::Position => false,
        }
    }

    /// The fields of these record types that writing needs, each after those that it uses.
    pub(super) fn order_of_work(&self, types: &[usize], roots: Vec<Used>) -> Vec<FieldId> {
        let mut order = Vec::new();
        let mut seen = HashSet::new();
        // Each field is met twice: first to add what it uses, and then to be listed.
        let mut to_visit: Vec<_> = roots.into_iter().rev().map(|used| (used, false)).collect();
        while let Some((used, is_ready)) = to_visit.pop() {
            let Used::Field(id) = used else { continue };
            if is_ready {
                order.push(id);
            } else if types.contains(&id.record_type) && seen.insert(id) {
                to_visit.push((used, true));
                to_visit.extend(self.inputs_of(id, Edges::Writing).into_iter().map(|input| (input, false)));
            }
        }
        order
    }
}
