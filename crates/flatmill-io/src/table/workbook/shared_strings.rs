//! The texts that a workbook stores once, and that its cells name by number.

use std::io::{self, BufReader, BufWriter, Read, Write};

use flatmill_core::file::{SharedFile, Spool};

use crate::guard::damaged;

/// The first texts stay in memory up to this size. They are those that most cells share. The others wait on disk.
const IN_MEMORY_BYTES: usize = 48 << 20;

#[derive(Default)]
pub(super) struct SharedStrings {
    texts: String,
    /// Where each text ends in `texts`.
    ends: Vec<u32>,
    overflow: Option<Overflow>,
}

/// Texts on disk, and a file that has eight bytes for the start of each and for the end of the last.
struct Overflow {
    texts: SpooledBytes,
    bounds: SpooledBytes,
    count: u64,
}

/// A file that is first written and then read, mostly in order.
struct SpooledBytes {
    writer: BufWriter<Spool>,
    length: u64,
    /// With its position.
    reader: Option<(BufReader<SharedFile>, u64)>,
}

impl SharedStrings {
    /// All texts must be added before any is asked for.
    pub(super) fn push(&mut self, text: &str) -> io::Result<()> {
        let overflow = match &mut self.overflow {
            None if self.texts.len() + text.len() + size_of_val(&self.ends[..]) < IN_MEMORY_BYTES => {
                self.texts.push_str(text);
                self.ends.push(self.texts.len() as u32);
                return Ok(());
            }
            Some(overflow) => overflow,
            none => {
                let overflow =
                    none.insert(Overflow { texts: SpooledBytes::new(), bounds: SpooledBytes::new(), count: 0 });
                overflow.bounds.append(&0u64.to_le_bytes())?;
                overflow
            }
        };
        overflow.count += 1;
        overflow.texts.append(text.as_bytes())?;
        overflow.bounds.append(&overflow.texts.length.to_le_bytes())
    }

    pub(super) fn get(&mut self, index: usize) -> io::Result<String> {
        if let Some(&end) = self.ends.get(index) {
            let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
            return Ok(self.texts[start as usize..end as usize].into());
        }
        let place = (index - self.ends.len()) as u64;
        let overflow = self.overflow.as_mut().filter(|overflow| place < overflow.count);
        let overflow = overflow.ok_or_else(|| damaged(format!("a cell names text {index}, which is missing")))?;
        let mut bounds = [[0; 8]; 2];
        overflow.bounds.read_at(8 * place, bounds.as_flattened_mut())?;
        let [start, end] = bounds.map(u64::from_le_bytes);
        let mut text = vec![0; (end - start) as usize];
        overflow.texts.read_at(start, &mut text)?;
        String::from_utf8(text).map_err(io::Error::other)
    }
}

impl SpooledBytes {
    fn new() -> SpooledBytes {
        SpooledBytes { writer: BufWriter::new(Spool::default()), length: 0, reader: None }
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.length += bytes.len() as u64;
        self.writer.write_all(bytes).map_err(spooling)
    }

    fn read_at(&mut self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let (reader, position) = match &mut self.reader {
            Some(reading) => reading,
            none => {
                self.writer.flush().map_err(spooling)?;
                let written = SharedFile::new(std::mem::take(self.writer.get_mut()));
                none.insert((BufReader::with_capacity(2 << 10, written), 0))
            }
        };
        reader.seek_relative(offset as i64 - *position as i64)?;
        *position = offset + into.len() as u64;
        reader.read_exact(into)
    }
}

fn spooling(cause: io::Error) -> io::Error {
    io::Error::other(flatmill_core::error::Error::spooling(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_found_in_any_order_in_memory_and_on_disk() {
        let text = |index: usize| format!("{index}é").repeat(index % 7 * 1000);
        let mut strings = SharedStrings::default();
        (0..4000).for_each(|index| strings.push(&text(index)).unwrap());
        assert!(strings.overflow.as_ref().is_some_and(|overflow| overflow.count > 500));
        for index in (0..4000).map(|step| step * 37 % 4000).chain(3900..4000) {
            assert!(strings.get(index).unwrap() == text(index), "text {index}");
        }
        assert!(strings.get(4000).is_err());
    }
}
