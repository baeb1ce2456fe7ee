//! Writes envelopes around the messages that reach a file, with their counts made right.

use std::io::{self, Write};

use super::envelope::Due;
use super::syntax::Segment;
use super::{Parcel, SectionKind, Standard};
use crate::blocks::{Extract, Joiner, ListedRecord};

pub(super) struct EnvelopeJoiner {
    standard: Standard,
    /// The interchange and group that are open in the input.
    open: Vec<Open>,
    /// The terminator that the last segment written still lacks.
    owed: Vec<u8>,
    /// Those of the records written since they were last asked for.
    entries: Vec<ListedRecord>,
}

struct Open {
    header: Parcel,
    due: Due,
    written: bool,
}

impl Parcel {
    fn segment(&self) -> Segment {
        self.syntax.segment(&self.bytes, self.first, true).expect("a section has a segment")
    }
}

impl EnvelopeJoiner {
    pub(super) fn new(standard: Standard) -> EnvelopeJoiner {
        EnvelopeJoiner { standard, open: Vec::new(), owed: Vec::new(), entries: Vec::new() }
    }

    /// Writes the headers that have waited for something to enclose.
    fn begin(&mut self, out: &mut dyn Write) -> io::Result<()> {
        for depth in 0..self.open.len() {
            if !std::mem::replace(&mut self.open[depth].written, true) {
                out.write_all(&std::mem::take(&mut self.owed))?;
                out.write_all(&self.open[depth].header.bytes)?;
                self.entries.extend(&self.open[depth].header.entries);
                self.open[..depth].iter_mut().for_each(|outer| outer.due.count += 1);
            }
        }
        Ok(())
    }

    /// Closes the innermost envelope, with the input's own trailer if that was reached.
    fn end(&mut self, trailer: Option<&Parcel>, out: &mut dyn Write) -> io::Result<()> {
        let Some(Open { header, due, written: true }) = self.open.pop() else { return Ok(()) };
        self.entries.extend(trailer.iter().flat_map(|trailer| &trailer.entries));
        let (model, syntax) = (trailer.unwrap_or(&header), &header.syntax);
        let (segment, encode) = (model.segment(), |text: String| syntax.encode(&text).map_err(io::Error::other));
        let (indent, content) = match trailer {
            Some(trailer) => (&trailer.bytes[..segment.tag], trailer.bytes[segment.content()].to_vec()),
            None => (&[][..], encode(self.standard.envelopes()[due.level].trailer.to_string())?),
        };
        if !segment.terminated {
            self.owed = encode(syntax.separators.terminator.into())?;
        }
        let content = self.standard.corrected(syntax, &content, &due).map_err(io::Error::other)?;
        out.write_all(&[indent, &content, &model.bytes[segment.end..segment.next]].concat())
    }
}

impl Joiner for EnvelopeJoiner {
    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<ListedRecord>> {
        for parcel in extract.content::<Vec<Parcel>>().into_iter().flatten() {
            if let SectionKind::Header(level) = parcel.kind {
                while self.open.last().is_some_and(|open| open.due.level >= level) {
                    self.end(None, out)?;
                }
                let control = self.standard.control(level, &parcel.syntax, &parcel.bytes[parcel.segment().content()]);
                self.open.push(Open { header: parcel.clone(), due: Due { level, control, count: 0 }, written: false });
            }
            if parcel.wanted {
                self.begin(out)?;
            }
            match parcel.kind {
                SectionKind::Header(_) => {}
                SectionKind::Trailer(..) => self.end(Some(parcel), out)?,
                SectionKind::Message | SectionKind::Other => {
                    self.open.last_mut().into_iter().for_each(|open| open.due.count += 1);
                    out.write_all(&parcel.bytes)?;
                    self.entries.extend(&parcel.entries);
                }
            }
        }
        Ok(std::mem::take(&mut self.entries))
    }

    fn pass(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<ListedRecord>> {
        self.write(extract, out)
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        while self.open.last().is_some_and(|_| self.open[0].written) {
            self.end(None, out)?;
        }
        self.owed.clear();
        Ok(())
    }
}
