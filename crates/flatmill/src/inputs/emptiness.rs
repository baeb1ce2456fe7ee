//! Notes whether an input has anything but white space, a BOM and a Ctrl-Z.

use std::io::{self, Read};

pub(crate) struct Emptiness<'b> {
    bytes: &'b mut dyn Read,
    /// True as long as nothing else has been read through it.
    pub is_empty: bool,
}

impl<'b> Emptiness<'b> {
    pub(crate) fn of(bytes: &'b mut dyn Read) -> Emptiness<'b> {
        Emptiness { bytes, is_empty: true }
    }
}

impl Read for Emptiness<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let is_filler = |byte: &u8| byte.is_ascii_whitespace() || b"\0\x1a\xef\xbb\xbf\xfe\xff".contains(byte);
        self.is_empty = self.is_empty && buffer[..count].iter().all(is_filler);
        Ok(count)
    }
}
