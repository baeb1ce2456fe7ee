//! A worker's whole task: one block to its columns and faults, and on to its verdicts.

use arrow_array::{Array, ArrayRef};

use super::Cleanser;
use super::field::Rows;
use super::kernel::PADDING;
use crate::format::{Block, Fault, Role};
use crate::sink::{Edge, Extract, Settled};
use crate::value::Type;

/// The records of one type in a block, with a column for each field.
pub(super) struct Typed {
    pub records: Vec<u32>,
    pub columns: Vec<ArrayRef>,
}

impl Cleanser {
    /// `excerpts` gives the first problems their lines, for showing.
    pub fn settle(&self, mut block: Block, excerpts: bool) -> Settled {
        let mut faults = Vec::new();
        let tables = self.read(&mut block, &mut faults);
        // Faults come field by field, and a record's own before its fields', so a stable sort gives input order.
        faults.sort_by_key(|fault| fault.record);
        match block.role {
            Role::Records => self.route(block, tables, faults, excerpts),
            Role::Header | Role::Footer => self.edge(block, &tables, &faults),
        }
    }

    fn read(&self, block: &mut Block, faults: &mut Vec<Fault>) -> Vec<Typed> {
        let mut rows = vec![Vec::new(); self.tables.len()];
        if let [only] = &mut rows[..] {
            only.extend(0..block.records.len() as u32);
        } else {
            block.records.iter().zip(0..).for_each(|(record, index)| rows[usize::from(record.table)].push(index));
        }
        let cutter = block.origin.cutter.clone();
        let grids: Vec<_> =
            rows.iter().enumerate().map(|(table, rows)| cutter.cut(block, table, rows, faults)).collect();
        block.bytes.extend([0; PADDING]);

        let mut cells = Vec::new();
        let typed = self.tables.iter().zip(rows).zip(grids).map(|((table, records), grid)| {
            let mut rows = Rows { block, records: &records, policies: &self.policies, faults };
            let columns = table.fields.iter().enumerate().map(|(index, field)| {
                grid.column(index, &mut cells);
                field.read(index, &cells, &mut rows)
            });
            Typed { columns: columns.collect(), records }
        });
        typed.collect()
    }

    /// Header or footer lines, and which of them would have read as clean records with a typed value.
    fn edge(&self, block: Block, tables: &[Typed], faults: &[Fault]) -> Settled {
        let mut lookalikes = Vec::new();
        for typed in tables {
            for (row, &record) in typed.records.iter().enumerate() {
                let has_value = |column: &ArrayRef| Type::of(column.data_type()) != Type::Text && column.is_valid(row);
                let clean = faults.binary_search_by_key(&record, |fault| fault.record).is_err();
                if clean && typed.columns.iter().any(has_value) {
                    lookalikes.push(block.records[record as usize].line);
                }
            }
        }
        let mut lines = Extract::default();
        block.records.iter().for_each(|record| lines.push(&block, record));
        Settled { edge: Some(Edge { role: block.role, lines, lookalikes }), ..Settled::new(block.origin) }
    }
}
