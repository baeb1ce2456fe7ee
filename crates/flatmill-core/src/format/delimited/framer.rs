//! Turns the blocks of physical lines into header lines, rows and footer lines.

use std::io::Read;
use std::sync::Arc;

use super::dialect::{self, Dialect};
use super::input::DelimitedInput;
use super::join::RowAssembler;
use super::line_buffer::{FirstLines, LineBuffer};
use super::repeated::FirstHeadings;
use super::settings::Delimited;
use super::unnamed::UnnamedColumns;
use crate::blocks::{Block, BlockSize, Origin, Role};
use crate::error::Result;
use crate::format::Framer;
use crate::format::lines::{FramingOnly, LineFramer, Lines, Measure};

/// Ends each heading in [`Origin::dialect`]. No UTF-8 text holds this byte.
const HEADING_END: u8 = 0xFF;

pub(super) struct RowFramer {
    job: Arc<Delimited>,
    lines: LineBuffer,
    /// Made once the input's dialect is known.
    rows: Option<RowReader>,
}

impl Framer for RowFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        match &mut self.rows {
            Some(rows) => rows.next(&mut self.lines, input),
            None => self.open(input),
        }
    }
}

impl RowFramer {
    pub(super) fn new(job: Arc<Delimited>, name: Arc<str>, size: BlockSize) -> RowFramer {
        // A blank line may be inside a quoted cell, and the rest of a long line may open a quote, so both are kept.
        let lines = Lines { keep_blank: true, keep_long: true, ..job.lines.clone() };
        let framer = LineFramer::new(name, lines, size, Arc::new(FramingOnly));
        RowFramer { job, lines: LineBuffer::new(framer), rows: None }
    }

    /// Finds the input's dialect, and gives the lines that stand above its records.
    fn open(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        if !self.lines.pull(input) {
            return self.lines.after.take().expect("nothing was pulled");
        }
        let origin = self.lines.held.as_ref().expect("just pulled").origin.clone();
        let dialect = self.find_dialect(input, &origin)?;
        let lines_above = dialect.lines_above;
        let rows = self.rows.insert(RowReader::new(&self.job, dialect, &origin));

        let held = self.lines.held.take().expect("just pulled");
        let mut above = Block { origin: rows.origin.clone(), role: Role::Header, ..held };
        self.lines.held = Some(match lines_above < above.records.len() {
            true => above.split_off(lines_above),
            false => Block::new(rows.origin.clone(), Role::Records),
        });
        Ok(Some(above))
    }

    fn find_dialect(&mut self, input: &mut dyn Read, origin: &Origin) -> Result<Dialect> {
        let max_length = self.job.lines.max_length as usize;
        let mut first_lines = FirstLines { buffer: &mut self.lines, input, origin, max_length };
        dialect::find(&self.job, &mut first_lines).map_err(|mismatch| {
            // If reading failed, the lines may only seem wrong because they were cut short.
            match self.lines.after.take_if(|after| after.is_err()) {
                Some(Err(failure)) => failure,
                _ => mismatch.into_error(origin),
            }
        })
    }
}

/// Gives the rows and the footer of an input whose dialect is known.
struct RowReader {
    origin: Arc<Origin>,
    assembler: RowAssembler,
    unnamed: Option<UnnamedColumns>,
}

impl RowReader {
    fn new(job: &Arc<Delimited>, dialect: Dialect, line_origin: &Origin) -> RowReader {
        let Dialect { syntax, headings, top_row, row_types, named_columns, heading_lines, .. } = dialect;
        let measure = Measure { encoding: line_origin.encoding, ..job.lines.measure };
        let first_headings = FirstHeadings::new(job, &syntax, &top_row, measure.encoding);
        let assembler = RowAssembler::new(Lines { measure, ..job.lines.clone() }, syntax.clone(), first_headings);

        let mut dialect = line_origin.dialect.clone();
        dialect.extend(syntax.delimiter.bytes());
        dialect.extend(headings.iter().flat_map(|heading| heading.bytes().chain([HEADING_END])));
        let handler =
            Arc::new(DelimitedInput { job: job.clone(), measure, syntax, headings, row_types, heading_lines });
        let unnamed = UnnamedColumns::new(&handler, named_columns);
        RowReader { origin: Arc::new(Origin { dialect, handler, ..line_origin.clone() }), assembler, unnamed }
    }

    fn next(&mut self, lines: &mut LineBuffer, input: &mut dyn Read) -> Result<Option<Block>> {
        loop {
            let has_unjoined_lines = lines.held.is_some() && !self.assembler.has_unfinished_row();
            if !has_unjoined_lines && !lines.pull(input) {
                return self.finish(lines);
            }
            let held = lines.held.take().expect("there are lines");
            let mut block = Block { origin: self.origin.clone(), role: Role::Records, ..held };
            match self.assembler.join(&mut block) {
                Err(failure) => lines.after = Some(Err(failure)),
                Ok(()) if !self.assembler.has_unfinished_row() => {}
                // The whole block is one unfinished row, so there is nothing to hand on yet.
                Ok(()) if block.records.len() == 1 && block.records[0].start == 0 => {
                    lines.held = Some(block);
                    continue;
                }
                Ok(()) => lines.held = Some(block.split_off(block.records.len() - 1)),
            }
            if let Some(unnamed) = &self.unnamed {
                unnamed.check_are_empty(&block)?;
            }
            return Ok(Some(block));
        }
    }

    /// Gives what follows the last row, unless that row is unfinished.
    fn finish(&mut self, lines: &mut LineBuffer) -> Result<Option<Block>> {
        let footer = lines.after.take().expect("nothing was pulled")?;
        if let Some(held) = lines.held.take() {
            self.assembler.finish(&held)?;
        }
        Ok(footer.map(|footer| Block { origin: self.origin.clone(), ..footer }))
    }
}
