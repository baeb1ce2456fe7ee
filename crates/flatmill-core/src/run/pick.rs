//! Finds the lines that a job's headers name, reading no more of an input than that takes.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::rewind::Rewind;
use crate::blocks::{Block, BlockSize, Origin, Record, Role};
use crate::cleanse::{PickedHeaders, Settings};
use crate::error::{Error, Result};
use crate::file::SharedFile;
use crate::format::Framer;
use crate::format::lines::{LineEnds, LineFramer, LineNotes, LineOffset, Lines};
use crate::plan::HeaderPlan;
use crate::preprocess::Rules;

const SIZE: BlockSize = BlockSize { bytes: 64 << 10, records: 8 << 10 };
/// The last lines of a file are first sought in so many bytes at its end.
const TAIL_BYTES: u64 = 1 << 20;

/// Reads the headers of an input, which must be restarted afterwards.
///
/// With `is_partial`, the input is only the start of a file. Its last lines can then be found only through its twin.
pub(super) fn pick<R: Read>(
    headers: &HeaderPlan,
    rules: &Rules,
    name: &Arc<str>,
    input: &mut Rewind<R>,
    settings: &Settings,
    is_partial: bool,
) -> Result<PickedHeaders> {
    let finder = LineFinder { headers, rules, name };
    // The twin of a partial input is the whole file, of which nothing but the end may be read.
    let mut whole_file = input.twin.take_if(|_| is_partial);
    let needs_last_lines = finder.last_count() > 0;
    let needs_true_numbers = headers.picker.numbers_last_lines || !settings.corrections.is_empty();
    if needs_last_lines
        && rules.is_empty()
        && (is_partial || !needs_true_numbers)
        && let Some(file) = whole_file.as_mut().or(input.twin.as_mut())
        && let Some(footer) = finder.last_lines_of_tail(file)?
    {
        let picked = headers.picker.read(finder.lines(input, Some(&footer))?, settings);
        // A message would need the true numbers of those lines, and counting them takes reading the whole input.
        if picked.settled.problems.is_empty() && picked.settled.repairs.is_empty() {
            return Ok(picked);
        }
    }
    let mut lines = finder.first_lines(input)?;
    if needs_last_lines && !is_partial {
        finder.restart(input)?;
        lines.keep_last(finder.last_lines(&mut rules.apply(input))?.as_ref());
    }
    Ok(headers.picker.read(lines.into_block(), settings))
}

/// A block whose only record stands for the input as a whole.
pub(super) fn whole_input_block(origin: Arc<Origin>) -> Block {
    Block { records: vec![Record { line: 1, ..Record::default() }], ..Block::new(origin, Role::Header) }
}

struct LineFinder<'a> {
    headers: &'a HeaderPlan,
    rules: &'a Rules,
    name: &'a Arc<str>,
}

impl<'a> LineFinder<'a> {
    /// How many lines at the start of an input hold all that are needed from there.
    fn first_count(&self) -> u64 {
        self.headers.picker.lines.last().map_or(0, |&line| line.max(0) as u64)
    }

    /// The same for its end.
    fn last_count(&self) -> usize {
        self.headers.picker.lines.first().map_or(0, |&line| (-line).max(0) as usize)
    }

    fn framer(&self, header_lines: u64, footer_lines: usize) -> LineFramer {
        let lines = Lines { header_lines, footer_lines, ..self.headers.lines.lines.clone() };
        LineFramer::new(self.name.clone(), lines, SIZE, self.headers.lines.clone())
    }

    fn restart<R: Read>(&self, input: &mut Rewind<R>) -> Result<()> {
        input.restart(true).map_err(|error| Error::reading(self.name, error))
    }

    /// The lines that are needed from the input's start, and from `footer`.
    fn lines<R: Read>(&self, input: &mut Rewind<R>, footer: Option<&Block>) -> Result<Block> {
        let mut lines = self.first_lines(input)?;
        lines.keep_last(footer);
        Ok(lines.into_block())
    }

    fn first_lines<R: Read>(&self, input: &mut Rewind<R>) -> Result<KeptLines<'a>> {
        self.restart(input)?;
        let mut text = self.rules.apply(input);
        let mut framer = self.framer(self.first_count().max(1), 0);
        let mut next = framer.next(&mut text)?;
        let origin = next.as_ref().expect("every input has a block").origin.clone();
        let mut kept =
            KeptLines { wanted: &self.headers.picker.lines, block: whole_input_block(origin), offsets: Vec::new() };
        while let Some(block) = next.filter(|block| block.role == Role::Header) {
            block.records.iter().for_each(|line| kept.keep(line.line as i64, line, &block));
            if block.records.last().map_or(0, |line| line.line) >= self.first_count() {
                break;
            }
            next = framer.next(&mut text)?;
        }
        Ok(kept)
    }

    fn last_lines(&self, text: &mut dyn Read) -> Result<Option<Block>> {
        let mut framer = self.framer(0, self.last_count());
        while let Some(block) = framer.next(text)? {
            if block.role == Role::Footer {
                return Ok(Some(block));
            }
        }
        Ok(None)
    }

    /// The last lines of a large file, if they are all in its tail. Their numbers count from the start of that tail.
    fn last_lines_of_tail(&self, file: &mut SharedFile) -> Result<Option<Block>> {
        let tail = tail(file, &self.headers.lines.lines).map_err(|error| Error::reading(self.name, error))?;
        let footer = tail.and_then(|tail| self.last_lines(&mut &tail[..]).ok().flatten());
        // The tail's first line may be only the end of a line.
        Ok(footer.filter(|footer| footer.records.first().is_some_and(|first| first.line > 1)))
    }
}

/// The lines that the headers name, gathered in one block.
struct KeptLines<'a> {
    /// Their numbers, in rising order. A negative one counts from the end.
    wanted: &'a [i64],
    block: Block,
    offsets: Vec<LineOffset>,
}

impl KeptLines<'_> {
    fn keep(&mut self, number: i64, line: &Record, from: &Block) {
        if let Ok(index) = self.wanted.binary_search(&number) {
            self.offsets.extend(LineNotes::offset(from, line).map(|offset| LineOffset { line: line.line, offset }));
            let mut line = Record { record_type: index as u16, ..*line };
            line.move_to(&from.bytes, &mut self.block.bytes);
            self.block.records.push(line);
        }
    }

    fn keep_last(&mut self, footer: Option<&Block>) {
        let Some(footer) = footer else { return };
        for (line, from_end) in footer.records.iter().rev().zip(1..) {
            self.keep(-from_end, line, footer);
        }
    }

    fn into_block(mut self) -> Block {
        self.offsets.sort_unstable();
        Block { notes: LineNotes { offsets: self.offsets, overflows: Vec::new() }.for_block(), ..self.block }
    }
}

/// A large file's BOM and then its last bytes, from an offset at which framing can start.
fn tail(file: &mut SharedFile, lines: &Lines) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(4).read_to_end(&mut bytes)?;
    let (encoding, bom) = lines.measure.encoding.with_bom(if lines.binary { &[] } else { &bytes });
    bytes.truncate(bom);
    let step = match lines.ends {
        LineEnds::Length(length) if lines.measure.counts_bytes() => u64::from(length),
        LineEnds::Length(_) | LineEnds::Described(_) => return Ok(None),
        _ => encoding.unit() as u64,
    };
    let Some(passed) = file.size()?.checked_sub(bom as u64 + TAIL_BYTES) else { return Ok(None) };
    file.seek(SeekFrom::Start(bom as u64 + passed / step * step))?;
    file.take(2 * TAIL_BYTES + step).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}
