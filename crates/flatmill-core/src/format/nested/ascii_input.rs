//! An input for a scanner that looks at bytes: whatever its encoding, a byte below 0x80 is that ASCII character.

use std::io::Read;
use std::sync::Arc;

use crate::blocks::{Handler, Origin};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::format::Lookahead;
use crate::problem::show::Escaped;

/// UTF-8 and the one-byte extensions of ASCII pass as they are, forbidden bytes too. All else is turned into UTF-8.
pub struct AsciiInput {
    name: Arc<str>,
    lookahead: Lookahead,
    encoding: Encoding,
    bom: Vec<u8>,
    /// Bytes that are not yet turned into UTF-8.
    raw: Vec<u8>,
    /// Whether a forbidden byte is next, and the line that the text has reached.
    stuck: bool,
    line: u64,
}

impl AsciiInput {
    /// `lookahead` has looked at three bytes or more. A BOM decides among the Unicode encodings, and is skipped.
    pub fn new(name: Arc<str>, mut lookahead: Lookahead, encoding: Encoding) -> AsciiInput {
        let (encoding, len) = encoding.with_bom(lookahead.head());
        let bom = lookahead.head()[..len].to_vec();
        lookahead.skip(len);
        AsciiInput { name, lookahead, encoding, bom, raw: Vec::new(), stuck: false, line: 1 }
    }

    /// The encoding of the bytes that [`AsciiInput::take`] gives.
    pub fn encoding(&self) -> Encoding {
        let passes = self.encoding.is_single_byte() && self.encoding.is_ascii_compatible();
        if passes { self.encoding } else { Encoding::UTF_8 }
    }

    /// `dialect` is what else two inputs must have in common to share a file.
    pub fn origin(&self, dialect: &[u8], handler: Arc<dyn Handler>) -> Arc<Origin> {
        Arc::new(Origin {
            name: self.name.clone(),
            encoding: self.encoding(),
            recoded_from: Some(self.encoding).filter(|&own| own != self.encoding()),
            bom: self.bom.clone(),
            dialect: [self.encoding.name().as_bytes(), b"\0", dialect].concat(),
            handler,
        })
    }

    /// Appends the text of `count` more bytes, which may be none, and says whether the input has ended.
    pub fn take(&mut self, input: &mut dyn Read, bytes: &mut Vec<u8>, count: usize) -> Result<bool> {
        let name = Escaped(&self.name);
        if self.encoding == self.encoding() {
            return self.lookahead.take(input, bytes, count).map_err(|cause| Error::reading(name, cause));
        }
        if self.stuck {
            let (line, encoding) = (self.line, self.encoding.name());
            return Err(Error::stopped(format!(
                "{name}, line {line}: here are bytes that are not {encoding}; if the file has another encoding, set \
                 `encoding`"
            )));
        }
        let ended = self.lookahead.take(input, &mut self.raw, count).map_err(|cause| Error::reading(name, cause))?;
        let (whole, from, mut bad) = (self.encoding.advance(&self.raw, usize::MAX, ended).1, bytes.len(), Vec::new());
        self.encoding.decode(&self.raw[..whole], bytes, &mut bad);
        self.raw.drain(..whole);
        bytes.truncate(bad.first().copied().unwrap_or(bytes.len()));
        self.stuck = !bad.is_empty();
        self.line += memchr::memchr_iter(b'\n', &bytes[from..]).count() as u64;
        Ok(ended && !self.stuck)
    }
}
