//! An input for a scanner that looks at bytes: whatever its encoding, a byte below 0x80 is that ASCII character.

use std::io::Read;
use std::sync::Arc;

use crate::blocks::{Handler, Origin};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::format::Lookahead;
use crate::problem::show::Escaped;

/// Why a framer stopped reading for a block.
pub enum Filled {
    MoreFollows,
    InputEnded,
}

/// UTF-8 and the one-byte extensions of ASCII pass as they are, forbidden bytes too. All else is turned into UTF-8.
pub struct AsciiInput {
    name: Arc<str>,
    lookahead: Lookahead,
    encoding: Encoding,
    /// Empty if the input has none.
    bom: Vec<u8>,
    /// Bytes that are not yet turned into UTF-8.
    undecoded: Vec<u8>,
    /// Whether the next byte is one that the encoding forbids. The text before it is given out, and then the run stops.
    at_forbidden_byte: bool,
    /// The line that the decoded text has reached.
    line: u64,
}

impl AsciiInput {
    /// `lookahead` has looked at three bytes or more. A BOM decides among the Unicode encodings, and is skipped.
    pub fn new(name: Arc<str>, mut lookahead: Lookahead, encoding: Encoding) -> AsciiInput {
        let (encoding, bom_len) = encoding.with_bom(lookahead.head());
        let bom = lookahead.head()[..bom_len].to_vec();
        lookahead.skip(bom_len);
        AsciiInput { name, lookahead, encoding, bom, undecoded: Vec::new(), at_forbidden_byte: false, line: 1 }
    }

    /// The encoding of the bytes that [`AsciiInput::take`] gives.
    pub fn encoding(&self) -> Encoding {
        let passes_unchanged = self.encoding.is_single_byte() && self.encoding.is_ascii_compatible();
        if passes_unchanged { self.encoding } else { Encoding::UTF_8 }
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
        if self.at_forbidden_byte {
            let line = self.line;
            let encoding = self.encoding.name();
            return Err(Error::stopped(format!(
                "{name}, line {line}: here are bytes that are not {encoding}; if the file has another encoding, set \
                 `encoding`"
            )));
        }
        let ended =
            self.lookahead.take(input, &mut self.undecoded, count).map_err(|cause| Error::reading(name, cause))?;
        let (_, whole_characters_end) = self.encoding.advance(&self.undecoded, usize::MAX, ended);
        let text_start = bytes.len();
        let mut forbidden = Vec::new();
        self.encoding.decode(&self.undecoded[..whole_characters_end], bytes, &mut forbidden);
        self.undecoded.drain(..whole_characters_end);
        if let Some(&first) = forbidden.first() {
            bytes.truncate(first);
            self.at_forbidden_byte = true;
        }
        self.line += memchr::memchr_iter(b'\n', &bytes[text_start..]).count() as u64;
        Ok(ended && !self.at_forbidden_byte)
    }
}
