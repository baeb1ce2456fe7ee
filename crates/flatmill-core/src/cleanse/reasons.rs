//! The rejected path: a block's rejects behind their context, and the reason for each document.

use super::verdict::Verdicts;
use super::{Cleanser, Document, Setting};
use crate::format::edi::{BODY, MESSAGE};
use crate::format::{Block, Choice, Copies, Entry, Extract, Standing};
use crate::problem::Problem;

impl Cleanser {
    /// Whether each record is rejected, or merged into one that the reject file has.
    pub(super) fn in_rejects(&self, block: &Block, verdicts: &Verdicts) -> Vec<bool> {
        let is_rejected = |record: usize| verdicts.fates[record].rejected && verdicts.read.contains(&record);
        let mut chosen: Vec<bool> = (0..block.records.len()).map(is_rejected).collect();
        if self.context && self.tree.types.iter().any(|node| node.merge) {
            // An ancestor is whole only with the records that are merged into it.
            let mut written = block.with_ancestors(chosen.clone());
            for index in verdicts.read.clone() {
                let record = &block.records[index];
                if self.tree.node(record).is_some_and(|node| node.merge) && written[record.parent as usize] {
                    (chosen[index], written[index]) = (true, true);
                }
            }
        }
        chosen
    }

    /// `clean` says which records give a row now.
    pub(super) fn rejects(&self, block: &Block, verdicts: &Verdicts, clean: &[bool], setting: &Setting) -> Extract {
        let keeps_rejected = self.keeps_rejected();
        let entry = |index: u32| {
            let record = &block.records[index as usize];
            let node = self.tree.node(record)?;
            // Any other record is in a reject file only because it was left out.
            let may_have_row = keeps_rejected || node.has_children || node.merge || self.tree.standard.is_some();
            may_have_row.then(|| Entry {
                table: record.table,
                standing: self.standing(block, index as usize, verdicts, clean),
                fingerprint: Some(block.fingerprint(index)),
            })
        };
        let choice = Choice {
            copies: Copies::Rejects { context: self.context },
            chosen: &self.in_rejects(block, verdicts),
            again: &verdicts.again,
            values: &|_| Vec::new(),
            bare: &|piece| self.bare_fate(block, piece, verdicts, setting).1,
            entry: &entry,
        };
        block.origin.cutter.copy(block, &choice).expect("only a repair can fail to be written")
    }

    fn standing(&self, block: &Block, index: usize, verdicts: &Verdicts, clean: &[bool]) -> Standing {
        let (record, fate) = (&block.records[index], verdicts.fates[index]);
        let output = self.tables[usize::from(record.table)].output.as_ref();
        // Rows that refer to this record by its place need a row for its new place too.
        let comes_again = !fate.rejected && output.is_some_and(|output| output.lends_place);
        let has_row = record.standing.has_row() || (clean[index] && !comes_again);
        match (has_row, fate.rejected) {
            (true, false) if record.standing != Standing::Kept => Standing::Delivered,
            (true, _) => Standing::Kept,
            (false, true) if fate.discarded && record.standing.is_whole() => Standing::Rejected,
            (false, _) => Standing::Context,
        }
    }

    /// Whether a record can be both delivered and rejected.
    pub fn keeps_rejected(&self) -> bool {
        self.policies.kept_and_rejected().next().is_some()
    }

    /// Whether a record of this type can stand in a reject file only for the sake of others.
    pub fn may_be_context(&self, table: u16) -> bool {
        let node = &self.tree.types[usize::from(table)];
        let is_edi = self.tree.standard.is_some();
        let is_in = |document: u16| table == document || self.tree.is_under(table, document);
        let is_in_document = match self.document {
            Document::File => true,
            Document::Top => !is_edi || node.level >= MESSAGE,
            Document::Type(document) => is_in(document),
            Document::Keyed => (0..).zip(&self.tree.types).any(|(keyed, node)| !node.key.is_empty() && is_in(keyed)),
            Document::Record => false,
        };
        let is_copied = self.context || self.tree.outlined || is_edi;
        let encloses = node.has_children || (is_edi && node.level < BODY);
        encloses && is_copied && (!is_in_document || self.keeps_rejected())
    }

    /// Whether reasons list the records of their reject file, or could not be read rightly without their last line.
    pub fn lists_records(&self) -> bool {
        self.keeps_rejected() || self.tables.len() > 1 || self.tree.standard.is_some() || self.reckons_files()
    }

    /// The lines of the reasons file.
    pub(super) fn reasons(&self, verdicts: &Verdicts) -> Vec<u8> {
        let (mut lines, names_format) = (Vec::new(), self.lists_records());
        // Without a reason of its own, an odd line could pass for whole when it is resubmitted.
        let mut odd_lines = verdicts.odd_lines.iter().peekable();
        for &(problem, first) in &verdicts.reasons {
            while let Some((_, odd)) = odd_lines.next_if(|(record, _)| *record < first) {
                write_reason(&mut lines, odd, names_format);
            }
            write_reason(&mut lines, &verdicts.problems[problem], names_format);
        }
        odd_lines.for_each(|(_, odd)| write_reason(&mut lines, odd, names_format));
        lines
    }
}

/// A line that names its format shows that the file must not end with it, unless it has the key `run`.
pub fn write_reason(lines: &mut Vec<u8>, reason: &Problem, names_format: bool) {
    serde_json::to_writer(&mut *lines, reason).expect("a reason is plain data");
    if names_format {
        lines.pop();
        lines.extend_from_slice(b",\"format\":2}");
    }
    lines.push(b'\n');
}
