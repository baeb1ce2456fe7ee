//! Frames a fixed-width input, after a look at its start that finds the habit of its lines.

use std::io::Read;
use std::sync::Arc;

use super::Fixed;
use super::habit::{Habit, Sample};
use crate::blocks::{Block, BlockSize, RecordTree, Regrouper, Role};
use crate::error::Result;
use crate::format::lines::{HEAD_BYTES, LineFramer, Lines, OddLines};
use crate::format::{Format, Framer, FramerSettings, Framing, Lookahead};

/// The start is looked at in blocks of this size, on which the habit does not depend.
const SAMPLE_BLOCKS: BlockSize = BlockSize { bytes: 64 << 10, records: 8 << 10 };
/// No more lines than these are needed to know a habit.
const SAMPLE_LINES: usize = 10_000;

pub(super) struct FixedFormat {
    pub fixed: Arc<Fixed>,
    /// Tells the record types of the lines at the start.
    pub tree: Arc<RecordTree>,
}

impl Format for FixedFormat {
    fn framer(self: Arc<Self>, FramerSettings { name, size, odd_lines }: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(FixedFramer { format: self, name, size, odd_lines: odd_lines.clone(), lines: None })
    }

    fn independent_lines(&self) -> Option<&Lines> {
        Some(&self.fixed.lines)
    }
}

struct FixedFramer {
    format: Arc<FixedFormat>,
    name: Arc<str>,
    size: BlockSize,
    odd_lines: OddLines,
    /// Made once the habit is known.
    lines: Option<LineFramer>,
}

impl Framer for FixedFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        if self.lines.is_none() {
            self.lines = Some(self.open(input));
        }
        self.lines.as_mut().expect("it was just opened").next(input)
    }
}

impl FixedFramer {
    fn open(&self, input: &mut dyn Read) -> LineFramer {
        let mut fixed = Fixed::clone(&self.format.fixed);
        let lines = fixed.lines.clone();
        let longest = fixed.types.iter().map(|own| own.layout.length as usize).max().unwrap_or(0);
        // Records that are counted off have the lengths that the job or their descriptors give them.
        let lookahead = (!lines.ends.is_counted()).then(|| Lookahead::open(input, HEAD_BYTES));
        if let Some(lookahead) = &lookahead {
            // Every part of a file is judged by the start of the whole.
            fixed.habits = self.habits(lines.whole.as_ref().map_or(lookahead.head(), |whole| &whole.head));
        }
        LineFramer::new(self.name.clone(), lines, self.size, Arc::new(fixed))
            .with_record_length(longest)
            .with_lookahead(lookahead)
    }

    fn habits(&self, head: &[u8]) -> Vec<Habit> {
        let mut habits = Habit::of_each(self.format.fixed.types.iter().map(|own| &own.layout), &self.samples(head));
        for (habit, node) in habits.iter_mut().zip(&self.format.tree.types) {
            if let Some(recalled) = self.odd_lines.get(&*node.name) {
                *habit = habit.recalling(recalled.clone());
            }
        }
        habits
    }

    /// The lines of each record type at a file's start. A failure ends them, and is told when the file is read.
    fn samples(&self, mut head: &[u8]) -> Vec<Vec<Sample>> {
        let FixedFormat { fixed, tree } = &*self.format;
        let is_whole_file = head.len() < HEAD_BYTES;
        let footer_lines = if is_whole_file { fixed.lines.footer_lines } else { 0 };
        let lines = Lines { footer_lines, whole: None, keep_long: false, ..fixed.lines.clone() };
        let mut framer = LineFramer::new(self.name.clone(), lines, SAMPLE_BLOCKS, fixed.clone());
        let mut framing = Framing { framer: &mut framer, input: &mut head };
        let mut blocks = Regrouper::new(tree.clone(), self.format.clone().outliner());

        let mut samples = vec![Vec::new(); fixed.types.len()];
        let mut count = 0;
        while count < SAMPLE_LINES
            && let Ok(Some(block)) = blocks.next(&mut framing)
        {
            let records = if block.role == Role::Records { &block.records[block.own_records()] } else { &[] };
            for record in records.iter().filter(|record| !record.long && (is_whole_file || !record.unended)) {
                if usize::from(record.record_type) >= fixed.types.len() {
                    continue;
                }
                let positions = fixed.positions(&block, record);
                let line = fixed.line(&block, record, &positions);
                if count < SAMPLE_LINES && !line.is_blank() {
                    samples[usize::from(record.record_type)].push(line.sample());
                    count += 1;
                }
            }
        }
        samples
    }
}
