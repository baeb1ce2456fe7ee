//! What delimiters, quotes and escapes mean, a character at a time. All text here is UTF-8, perhaps damaged.

use std::ops::Range;

use crate::encoding::Encoding;

/// The characters that divide a row into cells.
#[derive(Clone, Debug)]
pub struct RowSyntax {
    pub delimiter: String,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
}

/// What a character means in a row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CharClass {
    Delimiter,
    Quote,
    Escape,
    /// A space or a tab that is not the delimiter.
    Space,
    Other,
}

/// What has been read of a cell so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellState {
    Start,
    /// After nothing but spaces, so that a quote may still open the cell.
    Indented,
    /// In a cell that has no quotes.
    Bare,
    /// Between a cell's quotes.
    Quoted,
    /// After a quote that closes the cell, unless another follows.
    Closed,
    /// Just after an escape, outside quotes.
    BareEscaped,
    /// Just after an escape, between quotes.
    QuotedEscaped,
}

impl CellState {
    #[inline]
    fn after(self, class: CharClass) -> CellState {
        match (self, class) {
            (CellState::BareEscaped, _) => CellState::Bare,
            (CellState::Quoted, CharClass::Quote) => CellState::Closed,
            (CellState::Quoted, CharClass::Escape) => CellState::QuotedEscaped,
            (CellState::Quoted | CellState::QuotedEscaped, _) => CellState::Quoted,
            (CellState::Start | CellState::Indented | CellState::Closed, CharClass::Quote) => CellState::Quoted,
            (CellState::Start | CellState::Indented, CharClass::Space) => CellState::Indented,
            (_, CharClass::Delimiter) => CellState::Start,
            (_, CharClass::Escape) => CellState::BareEscaped,
            _ => CellState::Bare,
        }
    }

    /// The state in which the next line starts, if a line end here is data.
    pub fn past_line_end(self) -> Option<CellState> {
        matches!(self, CellState::Quoted | CellState::QuotedEscaped | CellState::BareEscaped)
            .then(|| self.after(CharClass::Other))
    }
}

/// Where a cell is in its row, without any spaces before its opening quote.
#[derive(Clone, Copy)]
pub struct CellSpan {
    pub start: usize,
    /// The end of its closing quote, or else `end`.
    pub closed: usize,
    pub end: usize,
}

impl CellSpan {
    /// The cell with its quotes, and without any text that follows them.
    pub fn value(self) -> Range<usize> {
        self.start..self.closed
    }

    /// Whether text follows its closing quote.
    pub fn has_text_after_quote(self, text: &[u8]) -> bool {
        !is_padding(&text[self.closed..self.end])
    }
}

impl RowSyntax {
    pub fn new(delimiter: char, quote: Option<u8>, escape: Option<u8>) -> RowSyntax {
        RowSyntax { delimiter: delimiter.into(), quote, escape }
    }

    /// The class of what `text` starts with, and how many bytes to advance by.
    #[inline]
    fn class(&self, text: &[u8]) -> (CharClass, usize) {
        let delimiter = self.delimiter.as_bytes();
        match text[0] {
            byte if Some(byte) == self.quote => (CharClass::Quote, 1),
            byte if Some(byte) == self.escape => (CharClass::Escape, 1),
            byte if byte == delimiter[0] && text.starts_with(delimiter) => (CharClass::Delimiter, delimiter.len()),
            b' ' | b'\t' => (CharClass::Space, 1),
            _ => (CharClass::Other, 1),
        }
    }

    pub fn state_after(&self, mut state: CellState, mut text: &[u8]) -> CellState {
        while !text.is_empty() {
            let (class, len) = self.class(text);
            state = state.after(class);
            text = &text[len..];
        }
        state
    }

    /// The cells of a row, of which there is at least one.
    pub fn spans<'a>(&'a self, row: &'a [u8]) -> impl Iterator<Item = CellSpan> + 'a {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let mut start = next.take()?;
            let mut state = CellState::Start;
            let mut at = start;
            let mut closed = None;
            while at < row.len() {
                let (class, len) = self.class(&row[at..]);
                let after = state.after(class);
                if after == CellState::Start {
                    next = Some(at + len);
                    break;
                }
                if state == CellState::Indented && after == CellState::Quoted {
                    start = at;
                }
                if state == CellState::Closed && after != CellState::Quoted {
                    closed = Some(at);
                }
                state = after;
                at += len;
            }
            Some(CellSpan { start, closed: closed.unwrap_or(at), end: at })
        })
    }

    /// Appends a cell's value, without its quotes and escapes. An escape before a character that needs none is data.
    pub fn unquote(&self, mut cell: &[u8], out: &mut Vec<u8>) {
        let mut state = CellState::Start;
        while !cell.is_empty() {
            let (class, len) = self.class(cell);
            let (own, rest) = cell.split_at(len);
            match (state, class) {
                (CellState::Start | CellState::Quoted, CharClass::Quote) => {}
                (CellState::Start | CellState::Indented | CellState::Bare | CellState::Quoted, CharClass::Escape)
                    if self.is_special(rest) => {}
                _ => out.extend_from_slice(own),
            }
            state = state.after(class);
            cell = rest;
        }
    }

    /// Whether some text starts with the delimiter, the quote, the escape or a line end.
    pub fn is_special(&self, text: &[u8]) -> bool {
        let is_mark = || !matches!(self.class(text).0, CharClass::Space | CharClass::Other);
        text.first().is_some_and(|byte| b"\r\n".contains(byte) || is_mark())
    }

    pub fn is_quoted(&self, cell: &[u8]) -> bool {
        self.quote.is_some() && cell.first() == self.quote.as_ref()
    }

    /// Whether a cell has no quotes and holds a CR or LF.
    pub(super) fn has_bare_line_end(&self, cell: &[u8]) -> bool {
        !self.is_quoted(cell) && memchr::memchr2(b'\r', b'\n', cell).is_some()
    }

    /// Whether a cell's value is nothing but spaces.
    pub fn is_blank_cell(&self, row: &[u8], span: CellSpan) -> bool {
        let cell = &row[span.value()];
        let inside = if cell.len() > 1 && self.is_quoted(cell) { &cell[1..cell.len() - 1] } else { cell };
        is_padding(inside) && !span.has_text_after_quote(row)
    }

    /// The value of each cell, followed by any text after its closing quote.
    pub fn texts(&self, row: &str) -> Vec<String> {
        let text = |span: CellSpan| {
            let mut value = Vec::new();
            self.unquote(&row.as_bytes()[span.value()], &mut value);
            String::from_utf8_lossy(&value).into_owned() + &row[span.closed..span.end]
        };
        self.spans(row.as_bytes()).map(text).collect()
    }
}

fn is_padding(text: &[u8]) -> bool {
    text.iter().all(|byte| matches!(byte, b' ' | 0))
}

/// Raw bytes as UTF-8, which may be damaged. `decoded` is used only if they must be decoded.
#[inline]
pub(super) fn as_utf8<'a>(encoding: Encoding, raw: &'a [u8], decoded: &'a mut Vec<u8>) -> &'a [u8] {
    if encoding.is_utf8() || (encoding.is_ascii_compatible() && raw.is_ascii()) {
        return raw;
    }
    decoded.clear();
    encoding.decode(raw, decoded, &mut Vec::new());
    decoded
}
