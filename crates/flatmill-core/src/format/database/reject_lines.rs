//! Reads rejected rows: a line and a JSON object for each. Framing them as lines lets `when` choose their record types.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::blocks::{Block, BlockProblem, Cutter, Explainer, Grid, Record, WhenTester};
use crate::format::json::{JsonField, VOID_CELL, canonical_json, cell_text, cut_values, mark_value, object_members};
use crate::format::lines::LineCopier;
use crate::format::nested::RawCell;
use crate::format::table::{ROW_TOO_LARGE, TableField, TableLayout};
use crate::problem::{Cause, Kind};

pub(super) struct RejectLines {
    pub table: Arc<TableLayout>,
    /// The index among the table's columns that each key stands for.
    column_of_key: HashMap<Vec<u8>, usize>,
    /// For each record type, how each of its fields takes a JSON value.
    fields: Vec<Vec<JsonField>>,
}

impl RejectLines {
    pub(super) fn new(table: Arc<TableLayout>, fields: Vec<Vec<JsonField>>) -> RejectLines {
        let mut column_of_key: HashMap<_, _> =
            table.columns.iter().map(|wanted| wanted.key.clone().into_bytes()).zip(0..).collect();
        // Any heading that a `column` lists will do, since the list may have grown after the row was rejected.
        for (index, wanted) in table.columns.iter().enumerate() {
            for heading in wanted.column.headings() {
                column_of_key.entry(heading.clone().into_bytes()).or_insert(index);
            }
        }
        RejectLines { table, column_of_key, fields }
    }

    /// Whether a field or a `when` reads this key.
    pub(super) fn reads(&self, key: &str) -> bool {
        self.column_of_key.contains_key(key.as_bytes())
    }

    /// The value of each of the table's columns, or the offset at which the line stops being one object.
    fn members(&self, block: &Block, record: &Record) -> Result<Vec<RawCell>, usize> {
        object_members(&block.bytes[record.content()], block.origin.encoding, &self.column_of_key)
    }
}

impl Cutter for RejectLines {
    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        let fields = &self.table.records[record_type].fields;
        let mut cells = Vec::with_capacity(rows.len() * fields.len());
        for &index in rows {
            let record = block.record(index);
            let cause = match self.members(block, record) {
                _ if record.long => Cause::Said(Kind::LongLine, ROW_TOO_LARGE.into()),
                Err(at) => Cause::Said(
                    Kind::ExtraData,
                    format!("the row is not a JSON object from its byte {}", at + 1).into(),
                ),
                Ok(members) => {
                    let cell =
                        |field: &Option<TableField>| field.as_ref().map_or(RawCell::default(), |it| members[it.column]);
                    cells.extend(fields.iter().map(cell));
                    continue;
                }
            };
            cells.extend(fields.iter().map(|_| VOID_CELL));
            problems.push(BlockProblem::of_record(index, cause));
        }
        let Block { bytes, records, origin, .. } = block;
        let cells_of = |row: usize| &cells[row * fields.len()..][..fields.len()];
        cut_values(&self.fields[record_type], bytes, origin.encoding, records, rows, cells_of, problems)
    }

    fn when_tester<'a>(&'a self, block: &'a Block) -> WhenTester<'a> {
        Box::new(move |record: &Record, record_type: usize| {
            let members = self.members(block, record).unwrap_or_default();
            self.table.records[record_type].when.iter().all(|(column, test)| {
                let cell = members.get(*column).copied().unwrap_or_default();
                test.passes(&cell_text(&block.bytes[record.content()], block.origin.encoding, cell))
            })
        })
    }
}

impl Explainer for RejectLines {
    /// A rejected row has the job's spelling of each heading.
    fn heading(&self, _: &Block, record_type: usize, field: usize) -> Option<String> {
        let field = self.table.records.get(record_type)?.fields.get(field)?.as_ref()?;
        Some(self.table.columns[field.column].key.clone())
    }

    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let record = block.record(problem.record);
        let cell = || {
            let field =
                self.table.records.get(usize::from(record.record_type))?.fields[problem.field? as usize].as_ref()?;
            Some(self.members(block, record).ok()?[field.column])
        };
        mark_value(block, record, cell())
    }
}

impl LineCopier for RejectLines {
    fn line_essence(&self, block: &Block, record: &Record) -> String {
        canonical_json(&block.text(record))
    }
}
