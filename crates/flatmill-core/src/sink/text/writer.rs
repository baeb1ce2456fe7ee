//! Writes rendered rows in order, with what depends on their position: the heading, and JSON's brackets and commas.

use std::io::{self, Write};

use super::options::TextFormat;

pub struct TextWriter<W: Write> {
    out: W,
    format: TextFormat,
    has_rows: bool,
}

impl<W: Write> TextWriter<W> {
    pub fn new(mut out: W, format: TextFormat, heading: &[u8]) -> io::Result<Self> {
        out.write_all(if format == TextFormat::Json { b"[" } else { heading })?;
        Ok(TextWriter { out, format, has_rows: false })
    }

    /// Takes any number of whole rows.
    pub fn write(&mut self, rows: &[u8]) -> io::Result<()> {
        // Every JSON row is rendered with a comma before it, which the first must lose.
        let skips_comma = self.format == TextFormat::Json && !self.has_rows && !rows.is_empty();
        self.has_rows |= !rows.is_empty();
        self.out.write_all(&rows[usize::from(skips_comma)..])
    }

    /// Ends the output and flushes it.
    pub fn finish(mut self) -> io::Result<W> {
        if self.format == TextFormat::Json {
            self.out.write_all(if self.has_rows { b"\n]\n" } else { b"]\n" })?;
        }
        self.out.flush()?;
        Ok(self.out)
    }
}
