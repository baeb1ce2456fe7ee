//! Gives each record its type and its parent.

use std::sync::Arc;

use super::block::Block;
use super::choose::{ChosenType, NoType, choose_type};
use super::problem::BlockProblem;
use super::record::Record;
use super::tree::RecordTree;
use crate::problem::{Cause, Kind};

/// What is known of an input's records so far.
pub struct Outline {
    pub tree: Arc<RecordTree>,
    /// The indexes of the open records among those held, outermost first.
    pub open: Vec<u32>,
    /// Whether each record type has taken a record.
    pub taken: Vec<bool>,
    /// Whether records may follow the file's trailer, as they do in a reject file with parts of several inputs.
    pub is_open_ended: bool,
}

/// Follows the records of one input, in order.
pub trait Outliner: Send {
    /// Gives the block's records their types and parents, and takes out those that are to be skipped.
    ///
    /// The block is about to be appended to the records `held`. A parent is an index among both together.
    fn outline(&mut self, block: &mut Block, held: &[Record], outline: &mut Outline);
}

/// The outliner of a format whose framer gives records their types and parents itself.
pub struct AlreadyOutlined;

impl Outliner for AlreadyOutlined {
    fn outline(&mut self, block: &mut Block, held: &[Record], _: &mut Outline) {
        for child in block.records.iter_mut().filter(|record| record.parent != Record::NO_PARENT) {
            child.parent += held.len() as u32;
        }
    }
}

/// The usual outliner: a record's `when` tells its type, and its parent is the last open record that can be.
#[derive(Default)]
pub struct OutlinerByOrder {
    /// Whether the last line fitted no type. It may have been a damaged successor of any open record, so those records
    /// take no more children.
    is_in_doubt: bool,
    is_past_trailer: bool,
}

impl Outliner for OutlinerByOrder {
    fn outline(&mut self, block: &mut Block, held: &[Record], outline: &mut Outline) {
        let Outline { tree, open, taken, is_open_ended } = outline;
        let lines = std::mem::take(&mut block.records);
        let mut records: Vec<Record> = Vec::with_capacity(lines.len());
        let mut skipped = Vec::new();
        let mut problems = Vec::new();
        block.problems.sort_by_key(|problem| problem.record);
        let mut found_by_framer = std::mem::take(&mut block.problems).into_iter().peekable();
        let mut passes_when = block.when_tester();
        for (mut record, framed_index) in lines.into_iter().zip(0..) {
            // Ignored lines are taken out, so a record's index may change.
            let index = records.len() as u32;
            let mut is_damaged = record.long;
            while let Some(problem) = found_by_framer.next_if(|problem| problem.record == framed_index) {
                problems.push(BlockProblem { record: index, ..problem });
                is_damaged = true;
            }
            let type_at =
                |at: u32| held.get(at as usize).unwrap_or_else(|| &records[at as usize - held.len()]).record_type;
            let possible_parents = if self.is_in_doubt { &[][..] } else { &open[..] };
            let depth_of = |record_type: usize| match &tree.types[record_type] {
                own if self.is_past_trailer && !own.ignore => None,
                own => own.depth_among(possible_parents.iter().map(|&at| type_at(at))),
            };
            // A line that has no parent of its own lies under the innermost open record that can have children.
            let foster_parent = |open: &mut Vec<u32>| {
                open.pop_if(|&mut at| !tree.types[usize::from(type_at(at))].has_children);
                open.last().copied().unwrap_or(Record::NO_PARENT)
            };
            match choose_type(tree, depth_of, |record_type| passes_when(&record, record_type)) {
                Ok(ChosenType { record_type, depth }) => {
                    let own = &tree.types[record_type];
                    taken[record_type] = true;
                    if own.ignore && !is_damaged {
                        skipped.extend(tree.keeps_skipped.then_some(record));
                        continue;
                    }
                    record.record_type = record_type as u16;
                    if own.ignore {
                        // A damaged line is reported, and not ignored. A long one may be many lines that lack their ends.
                        record.parent = foster_parent(open);
                    } else {
                        open.truncate(depth);
                        record.parent = open.last().copied().unwrap_or(Record::NO_PARENT);
                        self.is_in_doubt = false;
                        if !own.trailer {
                            open.push(held.len() as u32 + index);
                        } else if open.pop().is_none() {
                            self.is_past_trailer = !*is_open_ended;
                        }
                    }
                }
                Err(no_type) => {
                    record.parent = foster_parent(open);
                    let words = self.why_unknown(tree, no_type, open);
                    let problem = BlockProblem::of_record(index, Cause::Value(Kind::UnknownRecord, words.into()));
                    problems.push(problem.with_value(&block.explainer().text(block, &record)));
                    record.record_type = Record::UNKNOWN;
                    self.is_in_doubt = true;
                }
            }
            records.push(record);
        }
        drop(passes_when);
        block.skipped.extend(skipped);
        block.skipped.sort_by_key(|line| line.line);
        block.records = records;
        block.problems = problems;
    }
}

impl OutlinerByOrder {
    /// The words that follow the text of a line that no type takes.
    #[cold]
    fn why_unknown(&self, tree: &RecordTree, no_type: NoType, open: &[u32]) -> String {
        let Some(nearest) = no_type.nearest.map(|record_type| &tree.types[record_type]) else {
            return "fits no record type".into();
        };
        let name = &nearest.name;
        let parents: Vec<_> = nearest.parents.iter().map(|&parent| &*tree.types[usize::from(parent)].name).collect();
        let parents = parents.join("` or `");
        if self.is_past_trailer {
            format!("is a `{name}` record, but the file's trailer has passed")
        } else if self.is_in_doubt && !open.is_empty() {
            format!("is a `{name}` record, but an unknown line before it leaves its `{parents}` in doubt")
        } else {
            format!("is a `{name}` record, but no `{parents}` record is open")
        }
    }
}

/// Gives header or footer lines the types that they would have as records, to see whether any of them is one.
pub(super) fn type_edge_lines(tree: &RecordTree, mut block: Block) -> Block {
    let mut lines = std::mem::take(&mut block.records);
    let mut passes_when = block.when_tester();
    for line in &mut lines {
        line.record_type = match choose_type(tree, |_| Some(0), |record_type| passes_when(line, record_type)) {
            Ok(ChosenType { record_type, .. }) if !tree.types[record_type].ignore => record_type as u16,
            _ => Record::UNKNOWN,
        };
    }
    drop(passes_when);
    Block { records: lines, ..block }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::blocks::{Cutter, Explainer, Grid, Nesting, Origin, RecordType, Role, WhenTester};
    use crate::encoding::Encoding;
    use crate::format::lines::LineCopier;

    /// Lines with an odd number pass any `when`.
    struct OddLinesPass;

    impl Cutter for OddLinesPass {
        fn cut(&self, _: &mut Block, _: usize, _: &[u32], _: &mut Vec<BlockProblem>) -> Grid {
            unreachable!("outlining cuts nothing")
        }

        fn when_tester<'a>(&'a self, _: &'a Block) -> WhenTester<'a> {
            Box::new(|record, record_type| record_type > 0 || record.line % 2 == 1)
        }
    }

    impl Explainer for OddLinesPass {}

    impl LineCopier for OddLinesPass {
        fn line_essence(&self, _: &Block, _: &Record) -> String {
            unreachable!("outlining copies nothing")
        }
    }

    #[test]
    fn the_framers_problems_stay_with_their_lines() {
        let ignored = RecordType { has_when: true, ignore: true, ..RecordType::default() };
        let tree =
            RecordTree { types: vec![ignored, RecordType::default()], nesting: Nesting::ByOrder, keeps_skipped: false };
        let mut outline =
            Outline { tree: Arc::new(tree), open: Vec::new(), taken: vec![false; 2], is_open_ended: false };
        let origin = Origin::new("input".into(), Encoding::UTF_8, Arc::new(OddLinesPass));
        let mut block = Block::new(Arc::new(origin), Role::Records);
        block.records = (1..=5).map(|line| Record { line, ..Record::default() }).collect();
        let damage = |index| BlockProblem::of_record(index, Cause::Said(Kind::ExtraData, "damaged".into()));
        block.problems = vec![damage(3), damage(2)];

        OutlinerByOrder::default().outline(&mut block, &[], &mut outline);
        assert_eq!(Vec::from_iter(block.records.iter().map(|record| record.line)), [2, 3, 4]);
        assert_eq!(Vec::from_iter(block.problems.iter().map(|problem| block.record(problem.record).line)), [3, 4]);
    }
}
