//! Finds the lines that a job's headers name, reading no more of an input than that takes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::Options;
use super::rewind::Rewind;
use crate::cleanse::{Picked, Picker};
use crate::error::{Error, Result};
use crate::format::lines::{Ends, LineFramer, Lines};
use crate::format::{Block, BlockSize, Framer, Record, Role};
use crate::preprocess::Rules;

const SIZE: BlockSize = BlockSize { bytes: 64 << 10, records: 8 << 10 };
/// The end of a file, in which its last lines are sought first.
const TAIL_BYTES: u64 = 1 << 20;

/// Reads the headers of an input, which must be restarted afterwards.
pub fn pick<R: Read>(
    picker: &Picker,
    rules: &Rules,
    name: &Arc<str>,
    input: &mut Rewind<R>,
    &Options { excerpts, partial, .. }: &Options,
) -> Result<Picked> {
    // Of a partial input's twin, only the tail is read.
    let mut whole = input.twin.take_if(|_| partial);
    let failed = |error| Error::reading(name, error);
    let furthest = |line: Option<&i64>, sign: i64| line.map_or(0, |line| (line * sign).max(0) as u64);
    let (ahead, back) = (furthest(picker.lines.last(), 1), furthest(picker.lines.first(), -1) as usize);
    let frame = |header_lines, footer_lines| {
        let lines = Lines { header_lines, footer_lines, ..picker.fixed.lines.clone() };
        LineFramer::new(name.clone(), lines, SIZE, picker.fixed.clone())
    };
    let head = |input: &mut Rewind<R>| {
        input.restart(true).map_err(failed)?;
        first_lines(picker, frame(ahead.max(1), 0), &mut rules.apply(input), ahead)
    };
    if back > 0
        && rules.is_empty()
        && (partial || !picker.numbers_lines)
        && let Some(file) = whole.as_mut().or(input.twin.as_mut())
        && let Some(tail) = tail(file, &picker.fixed.lines).map_err(failed)?
        && let Ok(Some(footer)) = last_lines(frame(0, back), &mut &tail[..])
        // The tail's first line may be only the end of one.
        && footer.records.first().is_some_and(|first| first.line > 1)
    {
        let picked = picker.read(with_footer(picker, head(input)?, Some(footer)), excerpts);
        // Messages need true line numbers, which take reading the whole input.
        if picked.settled.problems.is_empty() && picked.settled.repairs.is_empty() {
            return Ok(picked);
        }
    }
    let (block, mut footer) = (head(input)?, None);
    if back > 0 && !partial {
        input.restart(true).map_err(failed)?;
        footer = last_lines(frame(0, back), &mut rules.apply(input))?;
    }
    Ok(picker.read(with_footer(picker, block, footer), excerpts))
}

/// A block that starts with a record for the input as a whole.
fn first_lines(picker: &Picker, mut framer: LineFramer, input: &mut dyn Read, last: u64) -> Result<Block> {
    let mut next = framer.next(input)?;
    let origin = next.as_ref().expect("every input has a block").origin.clone();
    let mut picked =
        Block { records: vec![Record { line: 1, ..Record::default() }], ..Block::new(origin, Role::Header) };
    while let Some(block) = next.filter(|block| block.role == Role::Header) {
        block.records.iter().for_each(|line| keep(picker, line.line as i64, line, &block, &mut picked));
        if block.records.last().map_or(0, |line| line.line) >= last {
            break;
        }
        next = framer.next(input)?;
    }
    Ok(picked)
}

fn last_lines(mut framer: LineFramer, input: &mut dyn Read) -> Result<Option<Block>> {
    while let Some(block) = framer.next(input)? {
        if block.role == Role::Footer {
            return Ok(Some(block));
        }
    }
    Ok(None)
}

fn with_footer(picker: &Picker, mut picked: Block, footer: Option<Block>) -> Block {
    for footer in footer.iter() {
        footer.records.iter().rev().zip(1..).for_each(|(line, back)| keep(picker, -back, line, footer, &mut picked));
    }
    picked
}

fn keep(picker: &Picker, number: i64, line: &Record, from: &Block, picked: &mut Block) {
    if let Ok(place) = picker.lines.binary_search(&number) {
        picked.offsets.extend(from.offset(line).map(|offset| (line.line, offset)));
        picked.offsets.sort_unstable();
        let mut line = Record { table: place as u16, ..*line };
        line.move_to(&from.bytes, &mut picked.bytes);
        picked.records.push(line);
    }
}

/// A large file's BOM and last bytes, from a place where framing can start.
fn tail(file: &mut File, lines: &Lines) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(4).read_to_end(&mut bytes)?;
    let (encoding, bom) = lines.measure.encoding.with_bom(if lines.binary { &[] } else { &bytes });
    bytes.truncate(bom);
    let step = match lines.ends {
        Ends::Length(length) if lines.measure.counts_bytes() => u64::from(length),
        Ends::Length(_) | Ends::Described(_) => return Ok(None),
        _ => encoding.unit() as u64,
    };
    let Some(passed) = file.metadata()?.len().checked_sub(bom as u64 + TAIL_BYTES) else { return Ok(None) };
    file.seek(SeekFrom::Start(bom as u64 + passed / step * step))?;
    file.take(2 * TAIL_BYTES + step).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}
