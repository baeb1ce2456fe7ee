//! Puts one prolog and one root around the records that a file takes.

use std::io::{self, Write};
use std::sync::Arc;

use super::root::ENCLOSURES_TO_ROOT;
use crate::blocks::{CopiedRecord, Extract, Joiner};
use crate::format::nested::{CopiedText, Enclosure};

/// The kinds of fragment in a [`CopiedText`]. All but the last are for a `source` output.
pub(super) mod fragment_kind {
    /// An input up to the end of its root's start tag.
    pub(crate) const HEAD: u8 = 0;
    /// What is inside the root.
    pub(crate) const BODY: u8 = 1;
    /// The root's end tag, and all that follows it.
    pub(crate) const TAIL: u8 = 2;
    /// A whole input whose root is one tag. It is written only if no other input has anything to write.
    pub(crate) const EMPTY_INPUT: u8 = 3;
    /// One top record for a reject file.
    pub(crate) const REJECT: u8 = 4;
}

/// Several inputs share the first one's prolog and root. A `source` output ends as the last of them does.
#[derive(Default)]
pub(super) struct XmlJoiner {
    /// What is open around the last reject: the declaration, the root, and elements inside that.
    open: Vec<Arc<Enclosure>>,
    /// Whether any of a `source` output has been written.
    has_started: bool,
    /// What is written when the file is closed.
    tail: Vec<u8>,
}

impl XmlJoiner {
    fn write_reject(&mut self, record: &[u8], chain: Vec<Arc<Enclosure>>, out: &mut dyn Write) -> io::Result<()> {
        let pairs = self.open.iter().zip(&chain).enumerate();
        let shared =
            pairs.take_while(|(depth, (open, next))| *depth < ENCLOSURES_TO_ROOT || Arc::ptr_eq(open, next)).count();
        self.close_to(shared, out)?;
        for enclosure in &chain[shared..] {
            write_line(&enclosure.opening, out)?;
        }
        self.open = chain;
        write_line(record, out)
    }

    /// Closes all but the first `depth` enclosures.
    fn close_to(&mut self, depth: usize, out: &mut dyn Write) -> io::Result<()> {
        self.open.drain(depth..).rev().try_for_each(|open| write_line(&open.closing, out))
    }
}

impl Joiner for XmlJoiner {
    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<CopiedRecord>> {
        use fragment_kind::{EMPTY_INPUT, HEAD, REJECT, TAIL};
        let copied = CopiedText::of(extract);
        for (fragment, bytes) in copied.fragments() {
            match fragment.kind {
                REJECT => self.write_reject(bytes, Enclosure::chain(&fragment.enclosure), out)?,
                HEAD | EMPTY_INPUT if self.has_started => {}
                TAIL | EMPTY_INPUT => self.tail = bytes.into(),
                _ => {
                    self.has_started = true;
                    out.write_all(bytes)?;
                }
            }
        }
        Ok(copied.listed.clone())
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.close_to(0, out)?;
        out.write_all(&std::mem::take(self).tail)
    }
}

/// Writes some text and a line end, unless the text is empty.
fn write_line(text: &[u8], out: &mut dyn Write) -> io::Result<()> {
    if text.is_empty() { Ok(()) } else { out.write_all(text).and_then(|()| out.write_all(b"\n")) }
}
