//! Gathers rows by partition, in flat memory, and keeps the order of each partition's rows.
//!
//! Rows wait in memory until they fill it. They are then sorted by partition, and written to a temporary file as one
//! *spill*. At the end all spills are read side by side, one partition after another.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use flatmill_core::file::Spool;

/// Rows are stored and given back in chunks, each of which ends with the row that makes it this long.
const CHUNK_BYTES: usize = 256 << 10;
/// A chunk in a spill starts with the number of its partition and its length, in four bytes each.
const HEADER_BYTES: usize = 8;
/// How much of one spill is read at a time. It is less if the spills would otherwise take more than the rows did.
const READ_BYTES: usize = 64 << 10;

pub(super) struct Sorter {
    /// How many bytes may wait in memory.
    room: usize,
    waiting: Vec<u8>,
    rows: Vec<WaitingRow>,
    spool: Option<Spool>,
    /// Where each spill is in the spool.
    spills: Vec<Range<u64>>,
}

#[derive(Clone, Copy)]
struct WaitingRow {
    partition: u32,
    start: u32,
    end: u32,
}

impl Sorter {
    pub(super) fn new(room: usize) -> Sorter {
        Sorter { room, waiting: Vec::new(), rows: Vec::new(), spool: None, spills: Vec::new() }
    }

    pub(super) fn push(&mut self, partition: u32, row: &[u8]) -> io::Result<()> {
        if self.waiting.len() + size_of_val(&self.rows[..]) + row.len() > self.room {
            self.spill()?;
        }
        let start = self.waiting.len() as u32;
        self.waiting.extend_from_slice(row);
        self.rows.push(WaitingRow { partition, start, end: self.waiting.len() as u32 });
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let spool = self.spool.get_or_insert_default();
        let start = self.spills.last().map_or(0, |spill| spill.end);
        let mut out = BufWriter::with_capacity(CHUNK_BYTES, spool);
        let length = write_sorted(&mut self.rows, &self.waiting, &mut out)?;
        out.flush()?;
        self.spills.push(start..start + length);
        self.rows.clear();
        self.waiting.clear();
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<SortedRows> {
        if self.spool.is_none() {
            let mut read = Vec::new();
            write_sorted(&mut self.rows, &self.waiting, &mut read)?;
            return Ok(SortedRows::new(None, vec![Spill { unread: 0..0, read, taken: 0 }], 0));
        }
        self.spill()?;
        let read_bytes = READ_BYTES.min(self.room / self.spills.len());
        let spills = self.spills.into_iter().map(|unread| Spill { unread, read: Vec::new(), taken: 0 });
        Ok(SortedRows::new(self.spool, spills.collect(), read_bytes))
    }
}

/// Writes the rows as a spill, and gives its length.
fn write_sorted(rows: &mut [WaitingRow], bytes: &[u8], out: &mut impl Write) -> io::Result<u64> {
    rows.sort_by_key(|row| row.partition);
    let mut length = 0;
    let mut chunk = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        chunk.extend_from_slice(&bytes[row.start as usize..row.end as usize]);
        if chunk.len() >= CHUNK_BYTES || rows.get(index + 1).is_none_or(|next| next.partition != row.partition) {
            out.write_all(&row.partition.to_le_bytes())?;
            out.write_all(&(chunk.len() as u32).to_le_bytes())?;
            out.write_all(&chunk)?;
            length += (HEADER_BYTES + chunk.len()) as u64;
            chunk.clear();
        }
    }
    Ok(length)
}

/// All the rows, to be taken in the order of their partitions' numbers.
pub(super) struct SortedRows {
    spool: Option<Spool>,
    spills: Vec<Spill>,
    read_bytes: usize,
    /// The first spill that may have more rows of the partition that is being taken.
    current: usize,
}

struct Spill {
    /// What is left of it in the spool.
    unread: Range<u64>,
    read: Vec<u8>,
    /// How much of `read` is used up.
    taken: usize,
}

impl SortedRows {
    fn new(spool: Option<Spool>, spills: Vec<Spill>, read_bytes: usize) -> SortedRows {
        SortedRows { spool, spills, read_bytes, current: 0 }
    }

    /// Some more whole rows of a partition. After the `None` that ends them, the next partition may be asked for.
    pub(super) fn next_chunk(&mut self, partition: u32) -> io::Result<Option<Vec<u8>>> {
        let mut chunk = Vec::new();
        while chunk.len() < CHUNK_BYTES && self.current < self.spills.len() {
            if !self.take_stored_chunk(partition, &mut chunk)? {
                self.current += 1;
            }
        }
        if chunk.is_empty() {
            self.current = 0;
        }
        Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
    }

    /// Appends the next chunk of the current spill to `out`, if it is one of this partition.
    fn take_stored_chunk(&mut self, partition: u32, out: &mut Vec<u8>) -> io::Result<bool> {
        let spill = &mut self.spills[self.current];
        if spill.read.len() - spill.taken < HEADER_BYTES {
            spill.read.drain(..std::mem::take(&mut spill.taken));
            spill.read.reserve_exact(self.read_bytes.max(HEADER_BYTES));
            read_on(&mut self.spool, &mut spill.unread, self.read_bytes.max(HEADER_BYTES), &mut spill.read)?;
        }
        let ([number, length, ..], _) = spill.read[spill.taken..].as_chunks::<4>() else { return Ok(false) };
        if u32::from_le_bytes(*number) != partition {
            return Ok(false);
        }
        let length = u32::from_le_bytes(*length) as usize;
        let in_memory = &spill.read[spill.taken + HEADER_BYTES..];
        let in_memory = &in_memory[..length.min(in_memory.len())];
        out.extend_from_slice(in_memory);
        spill.taken += HEADER_BYTES + in_memory.len();
        read_on(&mut self.spool, &mut spill.unread, length - in_memory.len(), out).map(|()| true)
    }
}

/// Appends up to `count` bytes from the start of `unread` to `out`.
fn read_on(spool: &mut Option<Spool>, unread: &mut Range<u64>, count: usize, out: &mut Vec<u8>) -> io::Result<()> {
    let count = (unread.end - unread.start).min(count as u64);
    let Some(spool) = spool.as_mut().filter(|_| count > 0) else { return Ok(()) };
    spool.seek(SeekFrom::Start(unread.start))?;
    unread.start += count;
    let start = out.len();
    out.resize(start + count as usize, 0);
    spool.read_exact(&mut out[start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_partition_gets_its_rows_in_order_however_little_room_there_is() {
        for room in [10, 300, 70_000, 8 << 20] {
            let mut sorter = Sorter::new(room);
            let mut expected = vec![Vec::new(); 40];
            for number in 0..3000_usize {
                let partition = number * number % 37;
                let row = number.to_string().repeat(if number % 500 == 7 { 100_000 } else { 1 + number % 9 });
                sorter.push(partition as u32, row.as_bytes()).unwrap();
                expected[partition].extend_from_slice(row.as_bytes());
            }
            let mut sorted = sorter.finish().unwrap();
            for (partition, rows) in (0..).zip(expected) {
                let chunks: Vec<_> = std::iter::from_fn(|| sorted.next_chunk(partition).unwrap()).collect();
                assert!(chunks.concat() == rows, "partition {partition} with room for {room}");
            }
        }
    }
}
