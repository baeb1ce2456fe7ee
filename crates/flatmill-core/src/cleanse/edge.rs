//! Settles header and footer lines.

use super::cleanser::Cleanser;
use super::columns::BlockColumns;
use crate::blocks::{BlockProblem, Selection};
use crate::sink::{Edge, Settled};
use crate::value::Type;

impl Cleanser {
    /// Copies the lines, and notes which of them may be records.
    pub(super) fn settle_edge(&self, columns: &BlockColumns<'_>, problems: &[BlockProblem]) -> Settled {
        let block = columns.block;
        let all = vec![true; block.records.len()];
        let lines = block.copier().copy(block, &Selection::only(&all)).expect("only a repair can fail to be written");
        let edge = Edge { role: block.role, lines, lookalikes: self.lines_like_records(columns, problems) };
        Settled { edge: Some(edge), warnings: block.warnings.clone(), ..Settled::new(block.origin.clone()) }
    }

    /// The lines that read with no problem, and give a number, a date or another value that is more than text.
    fn lines_like_records(&self, columns: &BlockColumns<'_>, problems: &[BlockProblem]) -> Vec<u64> {
        let mut has_problem = vec![false; columns.block.records.len()];
        problems.iter().for_each(|problem| has_problem[problem.record as usize] = true);
        let mut lines = Vec::new();
        for (rules, own) in self.rules.iter().zip(&columns.types) {
            let fields = rules.fields.iter().zip(&own.fields);
            let typed = fields.filter(|(field, _)| field.value.is_none() && field.kind != Type::Text);
            for (row, &record) in own.records.iter().enumerate() {
                let has_value = || typed.clone().filter_map(|(_, column)| column.as_ref()).any(|it| it.is_valid(row));
                if !has_problem[record as usize] && has_value() {
                    lines.push(columns.block.record(record).line);
                }
            }
        }
        lines
    }
}
