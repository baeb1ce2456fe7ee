//! What delimiters, quotes and escapes mean, a character at a time. All text here is UTF-8, perhaps damaged.

use std::ops::Range;

use crate::encoding::Encoding;

#[derive(Clone, Debug)]
pub struct Marks {
    pub delimiter: String,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Delimiter,
    Quote,
    Escape,
    /// A space or a tab that is not the delimiter.
    Space,
    Other,
}

/// Where in a cell the reading is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Start,
    /// After nothing but spaces, so that a quote may still open the cell.
    Indented,
    Bare,
    Quoted,
    /// After a quote that closes the cell, unless another follows.
    Closed,
    BareEscaped,
    QuotedEscaped,
}

impl State {
    #[inline]
    fn after(self, class: Class) -> State {
        match (self, class) {
            (State::BareEscaped, _) => State::Bare,
            (State::Quoted, Class::Quote) => State::Closed,
            (State::Quoted, Class::Escape) => State::QuotedEscaped,
            (State::Quoted | State::QuotedEscaped, _) => State::Quoted,
            (State::Start | State::Indented | State::Closed, Class::Quote) => State::Quoted,
            (State::Start | State::Indented, Class::Space) => State::Indented,
            (_, Class::Delimiter) => State::Start,
            (_, Class::Escape) => State::BareEscaped,
            _ => State::Bare,
        }
    }

    /// The state in which the next line starts, if a line end here is data.
    pub fn past_line_end(self) -> Option<State> {
        matches!(self, State::Quoted | State::QuotedEscaped | State::BareEscaped).then(|| self.after(Class::Other))
    }
}

/// A cell as it is written, without any spaces before its opening quote.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    /// The end of its closing quote, or else `end`.
    pub closed: usize,
    pub end: usize,
}

impl Span {
    pub fn value(self) -> Range<usize> {
        self.start..self.closed
    }

    /// Whether text follows its closing quote.
    pub fn has_stray(self, text: &[u8]) -> bool {
        !is_empty(&text[self.closed..self.end])
    }
}

impl Marks {
    pub fn new(delimiter: char, quote: Option<u8>, escape: Option<u8>) -> Marks {
        Marks { delimiter: delimiter.into(), quote, escape }
    }

    /// What some text starts with, and the bytes to pass.
    #[inline]
    fn class(&self, text: &[u8]) -> (Class, usize) {
        let delimiter = self.delimiter.as_bytes();
        match text[0] {
            byte if Some(byte) == self.quote => (Class::Quote, 1),
            byte if Some(byte) == self.escape => (Class::Escape, 1),
            byte if byte == delimiter[0] && text.starts_with(delimiter) => (Class::Delimiter, delimiter.len()),
            b' ' | b'\t' => (Class::Space, 1),
            _ => (Class::Other, 1),
        }
    }

    pub fn state_after(&self, mut state: State, mut text: &[u8]) -> State {
        while !text.is_empty() {
            let (class, len) = self.class(text);
            (state, text) = (state.after(class), &text[len..]);
        }
        state
    }

    /// The cells of a row, of which there is at least one.
    pub fn spans<'a>(&'a self, row: &'a [u8]) -> impl Iterator<Item = Span> + 'a {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let mut start = next.take()?;
            let (mut state, mut at, mut closed) = (State::Start, start, None);
            while at < row.len() {
                let (class, len) = self.class(&row[at..]);
                let after = state.after(class);
                if after == State::Start {
                    next = Some(at + len);
                    break;
                }
                if state == State::Indented && after == State::Quoted {
                    start = at;
                }
                if state == State::Closed && after != State::Quoted {
                    closed = Some(at);
                }
                (state, at) = (after, at + len);
            }
            Some(Span { start, closed: closed.unwrap_or(at), end: at })
        })
    }

    /// Appends what a cell stands for. An escape before a character that needs none is data.
    pub fn unquote(&self, mut cell: &[u8], out: &mut Vec<u8>) {
        let mut state = State::Start;
        while !cell.is_empty() {
            let (class, len) = self.class(cell);
            let (own, rest) = cell.split_at(len);
            match (state, class) {
                (State::Start | State::Quoted, Class::Quote) => {}
                (State::Start | State::Indented | State::Bare | State::Quoted, Class::Escape)
                    if self.is_special(rest) => {}
                _ => out.extend_from_slice(own),
            }
            (state, cell) = (state.after(class), rest);
        }
    }

    /// Whether some text starts with a mark or a line end.
    pub fn is_special(&self, text: &[u8]) -> bool {
        let is_mark = || !matches!(self.class(text).0, Class::Space | Class::Other);
        text.first().is_some_and(|byte| b"\r\n".contains(byte) || is_mark())
    }

    pub fn is_quoted(&self, cell: &[u8]) -> bool {
        self.quote.is_some() && cell.first() == self.quote.as_ref()
    }

    /// Whether a cell stands for nothing but spaces.
    pub fn is_vacant(&self, row: &[u8], span: Span) -> bool {
        let cell = &row[span.value()];
        let inside = if cell.len() > 1 && self.is_quoted(cell) { &cell[1..cell.len() - 1] } else { cell };
        is_empty(inside) && !span.has_stray(row)
    }

    pub fn texts(&self, row: &str) -> Vec<String> {
        let text = |span: Span| {
            let mut value = Vec::new();
            self.unquote(&row.as_bytes()[span.value()], &mut value);
            String::from_utf8_lossy(&value).into_owned() + &row[span.closed..span.end]
        };
        self.spans(row.as_bytes()).map(text).collect()
    }
}

fn is_empty(text: &[u8]) -> bool {
    text.iter().all(|byte| matches!(byte, b' ' | 0))
}

/// Raw bytes as text in which marks can be sought.
#[inline]
pub(super) fn legible<'a>(encoding: Encoding, raw: &'a [u8], decoded: &'a mut Vec<u8>) -> &'a [u8] {
    if encoding.is_utf8() || (encoding.is_ascii_compatible() && raw.is_ascii()) {
        return raw;
    }
    decoded.clear();
    encoding.decode(raw, decoded, &mut Vec::new());
    decoded
}
