//! Puts into words where a record is. One that may share its line with others is known by its number, as in "order 3".

use std::collections::HashMap;
use std::sync::Arc;

use flatmill_core::blocks::{CopiedRecord, CopyPlace};
use flatmill_core::sink::SheetRow;

pub(super) struct Places {
    type_names: Vec<Arc<str>>,
    /// How many records of each type the input that is being read has had before this block.
    in_input: Vec<u64>,
    /// The index of the open reject file, and how many of each type that has.
    reject_file: usize,
    in_reject_file: HashMap<u16, u64>,
}

impl Places {
    pub(super) fn new(type_names: Vec<Arc<str>>) -> Places {
        Places { in_input: vec![0; type_names.len()], type_names, reject_file: 0, in_reject_file: HashMap::new() }
    }

    pub(super) fn type_name(&self, record_type: Option<u16>) -> &str {
        record_type.and_then(|index| self.type_names.get(usize::from(index))).map_or("", |name| name)
    }

    pub(super) fn begin_input(&mut self) {
        self.in_input.fill(0);
    }

    pub(super) fn end_block(&mut self, type_counts: &[u64]) {
        self.in_input.iter_mut().zip(type_counts).for_each(|(count, more)| *count += more);
    }

    pub(super) fn in_input(&self, row: &SheetRow) -> String {
        let Some((own, number)) = row.record_type.zip(row.number) else { return row.place.clone() };
        format!("{}, {} {}", row.place, self.type_name(Some(own)), self.in_input[usize::from(own)] + number)
    }

    /// By their `_index`, the places of the records that were just written to the reject file with this index.
    pub(super) fn in_reject_file(&mut self, reject_file: usize, copied: &[CopiedRecord]) -> HashMap<u64, String> {
        if std::mem::replace(&mut self.reject_file, reject_file) != reject_file {
            self.in_reject_file.clear();
        }
        let mut places = HashMap::new();
        for record in copied {
            let place = match record.place {
                Some(CopyPlace::Line(line)) => format!("line {line}"),
                Some(CopyPlace::Row(row)) => format!("row {row}"),
                None => {
                    let number = *self.in_reject_file.entry(record.record_type).and_modify(|it| *it += 1).or_insert(1);
                    format!("{} {number}", self.type_name(Some(record.record_type)))
                }
            };
            // A parent may be written once more, for the sake of a later child.
            places.entry(record.index).or_insert(place);
        }
        places
    }
}
