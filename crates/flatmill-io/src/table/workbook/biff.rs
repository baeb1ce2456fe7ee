//! The records of which an xls workbook is made.

use std::io::{self, BufRead, Read};

use crate::guard::damaged;

/// A record of this kind holds what did not fit in the one before it.
const CONTINUE: u16 = 0x003C;

/// One record with its continuations, and a position in it.
pub(super) struct BiffRecord {
    pub kind: u16,
    bytes: Vec<u8>,
    /// Where each continuation starts in `bytes`.
    seams: Vec<usize>,
    position: usize,
}

/// Reads records in order.
pub(super) struct BiffReader<R> {
    input: R,
    /// The kind and the length of the next record, if they have been read.
    next: Option<(u16, u16)>,
}

impl<R: BufRead> BiffReader<R> {
    pub(super) fn new(input: R) -> BiffReader<R> {
        BiffReader { input, next: None }
    }

    /// It fails at the end of the input, since a record says where a sheet ends.
    pub(super) fn read(&mut self) -> io::Result<BiffRecord> {
        let ended = || damaged("it ends inside a sheet");
        let (kind, mut length) = self.next.take().map_or_else(|| self.header()?.ok_or_else(ended), Ok)?;
        let mut record = BiffRecord { kind, bytes: Vec::new(), seams: Vec::new(), position: 0 };
        loop {
            if (&mut self.input).take(length.into()).read_to_end(&mut record.bytes).map_err(damaged)? < length.into() {
                return Err(ended());
            }
            self.next = self.header()?;
            let Some((CONTINUE, more)) = self.next else { return Ok(record) };
            record.seams.push(record.bytes.len());
            length = more;
        }
    }

    fn header(&mut self) -> io::Result<Option<(u16, u16)>> {
        let mut bytes = [0; 4];
        match self.input.read_exact(&mut bytes) {
            Ok(()) => Ok(Some((u16::from_le_bytes([bytes[0], bytes[1]]), u16::from_le_bytes([bytes[2], bytes[3]])))),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            Err(error) => Err(damaged(error)),
        }
    }
}

impl BiffRecord {
    pub(super) fn remaining(&self) -> usize {
        self.bytes.len().saturating_sub(self.position)
    }

    pub(super) fn take<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let bytes = self.bytes.get(self.position..).and_then(<[u8]>::first_chunk).copied();
        self.position += N;
        bytes.ok_or_else(|| damaged("a record is too short"))
    }

    pub(super) fn u8(&mut self) -> io::Result<u8> {
        self.take().map(u8::from_le_bytes)
    }

    pub(super) fn u16(&mut self) -> io::Result<u16> {
        self.take().map(u16::from_le_bytes)
    }

    pub(super) fn u32(&mut self) -> io::Result<u32> {
        self.take().map(u32::from_le_bytes)
    }

    /// A text behind a length of two bytes.
    pub(super) fn text(&mut self) -> io::Result<String> {
        let length = self.u16()?;
        self.text_of(length)
    }

    /// A text of so many UTF-16 units. A byte of flags says whether each takes two bytes, and says so again after a seam.
    pub(super) fn text_of(&mut self, length: u16) -> io::Result<String> {
        const IS_WIDE: u8 = 1;
        const HAS_PHONETICS: u8 = 4;
        const HAS_FONTS: u8 = 8;
        if length == 0 && self.remaining() == 0 {
            return Ok(String::new());
        }
        let mut flags = self.u8()?;
        let fonts = if flags & HAS_FONTS != 0 { 4 * usize::from(self.u16()?) } else { 0 };
        let phonetics = if flags & HAS_PHONETICS != 0 { self.u32()? as usize } else { 0 };
        let mut next_seam = self.seams.partition_point(|&seam| seam < self.position);
        let mut units = Vec::with_capacity(length.into());
        for _ in 0..length {
            if self.seams.get(next_seam) == Some(&self.position) {
                flags = self.u8()?;
                next_seam += 1;
            }
            units.push(if flags & IS_WIDE != 0 { self.u16()? } else { self.u8()?.into() });
        }
        self.position += fonts + phonetics;
        String::from_utf16(&units).map_err(|_| damaged("a text is not UTF-16"))
    }
}
