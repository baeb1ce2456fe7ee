//! Frames a fixed-width input, after sampling its start to learn what length to expect of its lines.

use std::io::Read;
use std::sync::Arc;

use super::neighbours::{ExpectedLength, LengthSample};
use super::settings::Fixed;
use crate::blocks::{Block, BlockSize, RecordTree, Regrouper, Role};
use crate::error::Result;
use crate::format::lines::{HEAD_BYTES, LineFramer, Lines, OddLines};
use crate::format::{Format, Framer, FramerSettings, Framing, Lookahead};

/// The sample is framed in blocks of this size. The result does not depend on it.
const SAMPLE_BLOCKS: BlockSize = BlockSize { bytes: 64 << 10, records: 8 << 10 };
/// The most lines in a sample.
const SAMPLE_LINES: usize = 10_000;

pub(super) struct FixedFormat {
    pub fixed: Arc<Fixed>,
    /// Gives the sampled lines their record types.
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
    /// Made once the sample has been taken.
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
        let longest = fixed.types.iter().map(|line_type| line_type.layout.length as usize).max().unwrap_or(0);
        // Records with no separators are not sampled, since the job or their descriptors give their lengths.
        let lookahead = (!lines.ends.is_counted()).then(|| Lookahead::open(input, HEAD_BYTES));
        if let Some(lookahead) = &lookahead {
            // Every part of a file is judged by the start of the whole.
            fixed.expected_lengths =
                self.expected_lengths(lines.whole.as_ref().map_or(lookahead.head(), |whole| &whole.head));
        }
        LineFramer::new(self.name.clone(), lines, self.size, Arc::new(fixed))
            .with_record_length(longest)
            .with_lookahead(lookahead)
    }

    fn expected_lengths(&self, head: &[u8]) -> Vec<ExpectedLength> {
        let mut expected_lengths = ExpectedLength::of_each(
            self.format.fixed.types.iter().map(|line_type| &line_type.layout),
            &self.samples(head),
        );
        for (expected_length, record_type) in expected_lengths.iter_mut().zip(&self.format.tree.types) {
            if let Some(rejected) = self.odd_lines.get(&*record_type.name) {
                *expected_length = expected_length.with_reasons(rejected.clone());
            }
        }
        expected_lengths
    }

    /// The lines of each record type at a file's start.
    /// A failure only ends the sample. It is met again, and reported, when the file is read.
    fn samples(&self, mut head: &[u8]) -> Vec<Vec<LengthSample>> {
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
            // Unless the start is the whole file, a last line with no line end was cut off by the sampling.
            for record in records.iter().filter(|record| !record.long && (is_whole_file || !record.unended)) {
                if usize::from(record.record_type) >= fixed.types.len() {
                    continue;
                }
                let positions = fixed.positions(&block, record);
                let line = fixed.measured_line(&block, record, &positions);
                if count < SAMPLE_LINES && !line.is_blank() {
                    samples[usize::from(record.record_type)].push(line.sample());
                    count += 1;
                }
            }
        }
        samples
    }
}
