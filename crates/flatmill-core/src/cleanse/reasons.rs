//! The rejected path: a block's rejects behind their context, and the reason for each document.

use serde::Serialize;

use super::verdict::Verdicts;
use super::{Cleanser, Setting};
use crate::format::{Block, Choice, Copies, Extract, Record};
use crate::problem::Problem;

impl Cleanser {
    pub(super) fn rejects(&self, block: &Block, verdicts: &Verdicts, setting: &Setting) -> Extract {
        let is_rejected = |record: usize| verdicts.fates[record].rejected && verdicts.read.contains(&record);
        let mut chosen: Vec<bool> = (0..block.records.len()).map(is_rejected).collect();
        if self.context && self.tree.types.iter().any(|node| node.merge) {
            // An ancestor is whole only with the records that are merged into it.
            let mut written = chosen.clone();
            for (index, record) in block.records.iter().enumerate().rev() {
                if written[index] && record.parent != Record::TOP {
                    written[record.parent as usize] = true;
                }
            }
            for index in verdicts.read.clone() {
                let record = &block.records[index];
                if self.tree.node(record).is_some_and(|node| node.merge) && written[record.parent as usize] {
                    (chosen[index], written[index]) = (true, true);
                }
            }
        }
        let choice = Choice {
            copies: Copies::Rejects { context: self.context },
            chosen: &chosen,
            values: &|_| Vec::new(),
            bare: &|piece| self.bare_fate(block, piece, verdicts, setting).1,
        };
        block.origin.cutter.copy(block, &choice).expect("only a repair can fail to be written")
    }

    /// The lines of the reasons file. `context` lists the ancestors that `--resubmit` must not deliver again.
    pub(super) fn reasons(&self, block: &Block, verdicts: &Verdicts, clean: &[bool]) -> Vec<u8> {
        #[derive(Serialize)]
        struct Reason<'a> {
            #[serde(flatten)]
            problem: &'a Problem,
            context: Vec<Ancestor>,
        }
        #[derive(Serialize)]
        struct Ancestor {
            line: u64,
            text: String,
        }
        let (mut lines, mut listed) = (Vec::new(), 0);
        for &(problem, first) in &verdicts.reasons {
            let is_same_row = |record: &Record| {
                let table = self.tables.get(usize::from(record.table));
                table.and_then(|table| table.output.as_ref()).is_some_and(|output| !output.tells_place)
            };
            let context =
                // A message that is rejected for its trailer may have no records.
                block.records.get(first as usize).into_iter().flat_map(|_| block.ancestors(first)).take_while(|&above| self.context && above >= listed).filter_map(|above| {
                    let record = &block.records[above as usize];
                    let went = clean[above as usize] || record.delivered;
                    (went && is_same_row(record)).then(|| Ancestor { line: record.line, text: block.identity(above) })
                });
            let (problem, context) = (&verdicts.problems[problem], context.collect::<Vec<_>>());
            listed = listed.max(first);
            match context.is_empty() {
                true => serde_json::to_writer(&mut lines, problem),
                false => serde_json::to_writer(&mut lines, &Reason { problem, context }),
            }
            .expect("a reason is plain data");
            lines.push(b'\n');
        }
        lines
    }
}
