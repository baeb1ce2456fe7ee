//! The tests that take a whole record: its type's `checks`, and that it is not one merged record too many.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::BooleanBuffer;

use super::cleanser::Cleanser;
use super::columns::{BlockColumns, Rows};
use super::settings::Settings;
use crate::blocks::{BlockProblem, Role};
use crate::problem::{Cause, Kind};

impl Cleanser {
    pub(super) fn check_records(
        &self,
        columns: &BlockColumns<'_>,
        settings: &Settings,
        problems: &mut Vec<BlockProblem>,
    ) {
        for (record_type, own) in self.tree.types.iter().enumerate() {
            if own.merge && columns.block.role == Role::Records {
                self.find_second_merges(columns, record_type, problems);
            }
            self.run_checks(columns, record_type, settings, problems);
        }
    }

    fn find_second_merges(&self, columns: &BlockColumns<'_>, record_type: usize, problems: &mut Vec<BlockProblem>) {
        let mut has_merged_child = vec![false; columns.block.records.len()];
        for &record in columns.records(Rows::of_records(record_type)) {
            let parent = columns.block.record(record).parent;
            if std::mem::replace(&mut has_merged_child[parent as usize], true) {
                let name = &self.rules[record_type].name;
                let words = format!("this is a second `{name}` record, and only one can be merged into its parent");
                problems.push(BlockProblem::of_record(record, Cause::Said(Kind::ExtraData, words.into())));
            }
        }
    }

    fn run_checks(
        &self,
        columns: &BlockColumns<'_>,
        record_type: usize,
        settings: &Settings,
        problems: &mut Vec<BlockProblem>,
    ) {
        // A trailer's checks are about its parent or its file. They are left out where a reject file has only part of that.
        let checks_only_whole = self.tree.types[record_type].trailer && settings.is_partial;
        let closes_whole_parent = |record: u32| {
            let parent = columns.block.ancestors(record).next();
            parent.is_some_and(|parent| columns.block.record(parent).standing.is_whole())
        };
        for check in &self.rules[record_type].checks {
            let rows = Rows { per_row: check.test.per_row, ..Rows::of_records(record_type) };
            let records = columns.records(rows);
            let active = checks_only_whole
                .then(|| BooleanBuffer::collect_bool(records.len(), |row| closes_whole_parent(records[row])));
            let result = columns.evaluate(Rows { active: active.as_ref(), ..rows }, &check.test, problems);
            let result = result.as_boolean();
            let is_false = !result.values();
            let failed = is_false.set_indices().filter(|&row| result.is_valid(row));
            problems.extend(failed.map(|row| BlockProblem::of_record(records[row], check.cause.clone())));
        }
    }
}
