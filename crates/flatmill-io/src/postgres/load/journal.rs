//! What a run has for one table, in order and in flat memory: where each row came from and, if they are needed later,
//! the encoded rows.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};

use flatmill_core::file::Spool;

/// A journal stays in memory up to this size.
const IN_MEMORY: usize = 1 << 20;

pub(super) struct Journal(Spool);

/// One block's rows.
pub(super) struct Entry {
    /// The input's name.
    pub file: String,
    pub lines: Vec<u64>,
    /// Empty unless the rows were kept.
    pub rows: Vec<u8>,
}

impl Journal {
    pub(super) fn new() -> Journal {
        Journal(Spool::new(IN_MEMORY))
    }

    /// Lines that follow each other are stored as the first of them and their count.
    pub(super) fn add(&mut self, file: &str, lines: &[u64], rows: &[u8]) -> io::Result<()> {
        let runs = lines.chunk_by(|line, next| line + 1 == *next);
        let runs: Vec<_> = runs.flat_map(|run| [run[0], run.len() as u64]).flat_map(u64::to_le_bytes).collect();
        for part in [file.as_bytes(), &runs, rows] {
            self.0.write_all(&(part.len() as u64).to_le_bytes())?;
            self.0.write_all(part)?;
        }
        Ok(())
    }

    /// Nothing may be added after this.
    pub(super) fn entries(&mut self) -> io::Result<impl Iterator<Item = io::Result<Entry>>> {
        self.0.rewind()?;
        let mut reader = BufReader::new(&mut self.0);
        Ok(std::iter::from_fn(move || read_entry(&mut reader).transpose()))
    }

    /// The file and the line of the row with this index.
    pub(super) fn place_of(&mut self, mut row: u64) -> io::Result<Option<(String, u64)>> {
        for entry in self.entries()? {
            let Entry { file, lines, .. } = entry?;
            match row.checked_sub(lines.len() as u64) {
                Some(later) => row = later,
                None => return Ok(Some((file, lines[row as usize]))),
            }
        }
        Ok(None)
    }
}

fn read_entry(reader: &mut impl BufRead) -> io::Result<Option<Entry>> {
    if reader.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let file = String::from_utf8(read_part(reader)?).map_err(io::Error::other)?;
    let numbers: Vec<_> = read_part(reader)?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let lines = numbers.as_chunks().0.iter().flat_map(|&[first, count]| first..first + count).collect();
    Ok(Some(Entry { file, lines, rows: read_part(reader)? }))
}

fn read_part(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    reader.read_exact(&mut length)?;
    let mut part = vec![0; u64::from_le_bytes(length) as usize];
    reader.read_exact(&mut part)?;
    Ok(part)
}
