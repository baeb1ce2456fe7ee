//! Writes envelopes around the messages that reach a file, with their counts made right.

use std::io::{self, Write};

use super::copy::CopiedSection;
use super::envelope::{ExpectedTrailer, Standard};
use super::section::SectionKind;
use crate::blocks::{CopiedRecord, Extract, Joiner};

pub(super) struct EnvelopeJoiner {
    standard: Standard,
    /// The interchange and the group that are open in the input, outermost first.
    open: Vec<OutputEnvelope>,
    /// The terminator that the last segment of an input lacked. It is written only if another interchange follows.
    missing_terminator: Vec<u8>,
    /// The records that the current call of `write` has written.
    listed_records: Vec<CopiedRecord>,
}

/// An envelope of the input. Its header is held back until it has something to enclose in the output.
struct OutputEnvelope {
    header: CopiedSection,
    /// Its count is of what has been written, not of what the input had.
    expected: ExpectedTrailer,
    is_header_written: bool,
}

impl EnvelopeJoiner {
    pub(super) fn new(standard: Standard) -> EnvelopeJoiner {
        EnvelopeJoiner { standard, open: Vec::new(), missing_terminator: Vec::new(), listed_records: Vec::new() }
    }

    /// Notes a header, and first closes any envelope that it cannot stand in.
    fn open_envelope(&mut self, level: usize, header: &CopiedSection, out: &mut dyn Write) -> io::Result<()> {
        while self.open.last().is_some_and(|envelope| envelope.expected.level >= level) {
            self.close_envelope(None, out)?;
        }
        let content = &header.bytes[header.find_first_segment().content()];
        let expected = self.standard.expected_trailer(level, &header.syntax, content);
        self.open.push(OutputEnvelope { header: header.clone(), expected, is_header_written: false });
        Ok(())
    }

    fn write_held_headers(&mut self, out: &mut dyn Write) -> io::Result<()> {
        for depth in 0..self.open.len() {
            let envelope = &mut self.open[depth];
            if envelope.is_header_written {
                continue;
            }
            envelope.is_header_written = true;
            out.write_all(&std::mem::take(&mut self.missing_terminator))?;
            out.write_all(&envelope.header.bytes)?;
            self.listed_records.extend(&envelope.header.listed_records);
            self.open[..depth].iter_mut().for_each(|outer| outer.expected.count += 1);
        }
        Ok(())
    }

    fn write_message(&mut self, message: &CopiedSection, out: &mut dyn Write) -> io::Result<()> {
        if let Some(envelope) = self.open.last_mut() {
            envelope.expected.count += 1;
        }
        out.write_all(&message.bytes)?;
        self.listed_records.extend(&message.listed_records);
        Ok(())
    }

    /// Closes the innermost envelope with the input's own trailer or, if that was not reached, with a new one.
    fn close_envelope(&mut self, trailer: Option<&CopiedSection>, out: &mut dyn Write) -> io::Result<()> {
        let Some(OutputEnvelope { header, expected, is_header_written: true }) = self.open.pop() else { return Ok(()) };
        self.listed_records.extend(trailer.iter().flat_map(|trailer| &trailer.listed_records));
        let syntax = &header.syntax;
        let encode = |text: String| syntax.encode(&text).map_err(io::Error::other);

        // A new trailer takes its terminator and its line end from the header.
        let model = trailer.unwrap_or(&header);
        let segment = model.find_first_segment();
        let ending = &model.bytes[segment.end..segment.next];
        let indentation = trailer.map_or(&[][..], |trailer| &trailer.bytes[..segment.tag_start]);
        let content = match trailer {
            Some(trailer) => trailer.bytes[segment.content()].to_vec(),
            None => encode(self.standard.envelopes()[expected.level].trailer.to_string())?,
        };
        if !segment.is_terminated {
            self.missing_terminator = encode(syntax.separators.terminator.into())?;
        }
        let content = self.standard.corrected_trailer(syntax, &content, &expected).map_err(io::Error::other)?;
        out.write_all(&[indentation, &content, ending].concat())
    }
}

impl Joiner for EnvelopeJoiner {
    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<CopiedRecord>> {
        for section in extract.content::<Vec<CopiedSection>>().into_iter().flatten() {
            if let SectionKind::Header { level } = section.kind {
                self.open_envelope(level, section, out)?;
            }
            if section.is_wanted {
                self.write_held_headers(out)?;
            }
            match section.kind {
                SectionKind::Header { .. } => {}
                SectionKind::Trailer { .. } => self.close_envelope(Some(section), out)?,
                SectionKind::Message | SectionKind::SkippedMessage => self.write_message(section, out)?,
            }
        }
        Ok(std::mem::take(&mut self.listed_records))
    }

    fn pass(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<CopiedRecord>> {
        self.write(extract, out)
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        while self.open.first().is_some_and(|outermost| outermost.is_header_written) {
            self.close_envelope(None, out)?;
        }
        self.missing_terminator.clear();
        Ok(())
    }
}
