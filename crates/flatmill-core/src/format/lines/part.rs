//! Divides a file into parts that can be read separately. Each takes the lines that start in its range of bytes.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use super::separator::Separator;
use super::settings::{CLOSING_BYTES, HEAD_BYTES, LineEnds, Lines, Sniffed};
use crate::job::Whole;

/// The bytes that are searched for a line end at a time.
const WINDOW_BYTES: u64 = 32 << 10;

/// A part of a file, which is read as an input of its own: first `lead`, and then the bytes in `range`.
pub struct InputPart {
    pub whole: Whole,
    /// The file's BOM and header lines.
    pub lead: Vec<u8>,
    pub range: Range<u64>,
}

impl InputPart {
    /// What messages call it. Its lines are numbered as it is read, so only the first part has the file's own name.
    pub fn name(&self, lines: &Lines) -> String {
        let name = &self.whole.name;
        let start = self.range.start;
        match lines.header_lines {
            _ if start == self.lead.len() as u64 => name.to_string(),
            0 => format!("{name} (from byte {start})"),
            _ => format!("{name} (its header lines, then from byte {start})"),
        }
    }
}

impl Lines {
    /// Whether the start of a line can be found from any byte.
    pub fn can_split(&self) -> bool {
        let encoding = self.measure.encoding;
        self.footer_lines == 0
            && match &self.ends {
                LineEnds::Usual => true,
                LineEnds::Described(_) => false,
                // A part that held one shorter record could take it for the line end and Ctrl-Z that close a file.
                LineEnds::Length(length) => self.measure.counts_bytes() && *length as usize > CLOSING_BYTES,
                LineEnds::Exactly(text) => {
                    // A separator that can overlap itself, as `||` does in `|||`, is found only by reading from the
                    // start.
                    let overlaps = text.char_indices().skip(1).any(|(at, _)| text.starts_with(&text[at..]));
                    // In encodings such as Shift_JIS, any byte but a control character may be the end of another
                    // character.
                    !overlaps && (encoding.is_unicode() || encoding.is_single_byte() || text.bytes().all(|b| b < b' '))
                }
            }
    }

    /// The lines that start in `wanted`, in a file of `size` bytes. Ranges that tile the file give each line once.
    pub fn part(
        &self,
        name: &str,
        file: &mut (impl Read + Seek),
        size: u64,
        wanted: Range<u64>,
    ) -> io::Result<InputPart> {
        let head = read_at(file, 0, HEAD_BYTES as u64)?;
        let mut lines = self.clone();
        let sniffed = lines.adapt_to(&head);
        let whole = Whole { name: name.into(), head: head.into() };
        let Some(lead_len) = lines.lead_len(&whole.head, &sniffed) else {
            // The file cannot be divided after all, so the first part takes all of it and the others are empty.
            let range = if wanted.start == 0 { 0..size } else { size..size };
            return Ok(InputPart { whole, lead: Vec::new(), range });
        };
        let first_record = lead_len as u64;
        let separator = &sniffed.separator;
        // The first start of a line at `range.start` or later. Without one, the file's end.
        let mut line_start = |range: Range<u64>| {
            if range.start <= first_record {
                return Ok(first_record);
            }
            let distance = range.start - first_record;
            if let LineEnds::Length(length) = lines.ends {
                return Ok(size.min(first_record + distance.next_multiple_of(length.into())));
            }
            // The search steps back to see a separator that ends at the range's start, and begins at a whole code unit.
            let unit = lines.measure.encoding.unit() as u64;
            let search_from = first_record + distance.saturating_sub(separator.longest() as u64) / unit * unit;
            separator_end(file, separator, search_from, range).map(|end| end.unwrap_or(size))
        };
        // The search for the start stays in the range, so that a file with no line ends is not read by every part.
        let start = line_start(wanted.clone())?;
        let end = if start < wanted.end { line_start(wanted.end..size)? } else { start };
        Ok(InputPart { lead: whole.head[..lead_len].to_vec(), whole, range: start..end })
    }

    /// The length of the BOM and the header lines.
    /// `None` if the file cannot be divided, or if `head` does not hold all its header lines and its first separator.
    fn lead_len(&self, head: &[u8], sniffed: &Sniffed) -> Option<usize> {
        let next_line = |at: usize| match self.ends {
            LineEnds::Length(length) => Some(at + length as usize).filter(|&next| next <= head.len()),
            _ => sniffed.separator.find(&head[at..]).map(|(_, next)| at + next),
        };
        // `can_split` is asked again, because a BOM may have changed the encoding.
        if next_line(sniffed.bom_len).is_none() || !self.can_split() {
            return None;
        }
        (0..self.header_lines).try_fold(sniffed.bom_len, |at, _| next_line(at))
    }
}

/// The end of the first separator that ends at `range.start` or later.
/// The search begins at `at`, and gives up with the window that passes `range.end`.
fn separator_end(
    file: &mut (impl Read + Seek),
    separator: &Separator,
    mut at: u64,
    range: Range<u64>,
) -> io::Result<Option<u64>> {
    let longest = separator.longest() as u64;
    while at < range.end {
        let window = read_at(file, at, WINDOW_BYTES + longest)?;
        let mut next = 0;
        while let Some((_, len)) = separator.find(&window[next..]) {
            next += len;
            if at + next as u64 >= range.start {
                return Ok(Some(at + next as u64));
            }
        }
        at += WINDOW_BYTES;
    }
    Ok(None)
}

fn read_at(file: &mut (impl Read + Seek), at: u64, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(most as usize);
    file.seek(SeekFrom::Start(at))?;
    file.take(most).read_to_end(&mut bytes).map(|_| bytes)
}
