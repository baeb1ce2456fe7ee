//! Splits JSON into tokens and checks its syntax. It can pause at any byte, so no token has to be held whole.

use crate::format::nested::DEPTH_LIMIT;
use crate::vector::matching;

const BOM: &[u8] = "\u{FEFF}".as_bytes();

/// The numbers start at 1, since a cell's kind has 0 for a missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    /// An opening brace.
    Object = 1,
    /// An opening square bracket.
    Array,
    /// The end of an object or an array.
    Close,
    Key,
    Text,
    Number,
    Boolean,
    Null,
}

/// Why the text is not JSON, at the byte that the scanner has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SyntaxError {
    Expected(&'static str),
    /// A string holds one that is not escaped.
    ControlCharacter,
    InvalidEscape,
    TooDeep,
    Truncated,
}

/// What the scanner expects next, or the token inside which it has paused.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Value,
    FirstItem,
    FirstKey,
    Key,
    Colon,
    Comma,
    InKey,
    InText,
    InNumber(NumberPart),
}

/// The part of a number that was scanned last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NumberPart {
    Minus,
    Zero,
    Integer,
    Point,
    Fraction,
    ExponentMark,
    ExponentSign,
    Exponent,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Scanner {
    /// The last token is `start..at`. If the scanner has paused inside a token, that is its part so far.
    pub start: usize,
    pub at: usize,
    /// Whether the last key or text has an escape.
    pub has_escape: bool,
    /// How many line ends have been passed.
    pub line_ends: u64,
    /// How many objects and arrays are open.
    pub depth: usize,
    /// One bit for each of those, which is set for an object. The lowest bit is for the innermost.
    object_bits: u128,
    state: State,
}

/// A token, or `None` if the text holds no further whole one.
type Scanned = Result<Option<Token>, SyntaxError>;

impl Scanner {
    pub(super) fn at(at: usize) -> Scanner {
        Scanner { at, ..Scanner::default() }
    }

    /// The next token, or `None` if `text` holds no further whole one. `ended` says that no more text will come.
    #[inline(always)]
    pub(super) fn next(&mut self, text: &[u8], ended: bool) -> Scanned {
        loop {
            match self.state {
                State::InKey => return self.string(text, ended, Token::Key),
                State::InText => return self.string(text, ended, Token::Text),
                State::InNumber(part) => return self.number(text, ended, part),
                _ => {}
            }
            self.start = self.at;
            let Some(&byte) = text.get(self.at) else { return self.pause(ended && self.depth > 0) };
            let in_object = self.object_bits & 1 == 1;
            match (self.state, byte) {
                (_, b' ' | b'\t') => self.at += 1,
                (_, b'\n') => {
                    self.at += 1;
                    self.line_ends += 1;
                }
                (_, b'\r') => match text.get(self.at + 1) {
                    None if !ended => return Ok(None),
                    next => {
                        self.at += 1;
                        self.line_ends += u64::from(next != Some(&b'\n'));
                    }
                },
                (State::FirstKey | State::Key, b'"') => {
                    self.at += 1;
                    self.has_escape = false;
                    return self.string(text, ended, Token::Key);
                }
                (State::Colon, b':') => self.pass_byte(State::Value),
                (State::Comma, b',') => self.pass_byte(if in_object { State::Key } else { State::Value }),
                (State::Comma | State::FirstKey, b'}') if in_object => return self.close(),
                (State::Comma | State::FirstItem, b']') if !in_object => return self.close(),
                // An input that was made by concatenating files may have a BOM before any top value.
                (State::Value, 0xEF) if self.depth == 0 => match &text[self.at..] {
                    rest if rest.starts_with(BOM) => self.at += BOM.len(),
                    rest if BOM.starts_with(rest) && !ended => return Ok(None),
                    _ => return Err(SyntaxError::Expected("a value")),
                },
                (State::Value | State::FirstItem, _) => return self.value(text, ended, byte),
                (State::Colon, _) => return Err(SyntaxError::Expected("`:`")),
                (State::Comma, _) => {
                    return Err(SyntaxError::Expected(if in_object { "`,` or `}`" } else { "`,` or `]`" }));
                }
                _ => return Err(SyntaxError::Expected("a key in double quotes")),
            }
        }
    }

    /// The next token of a text that is complete.
    #[inline(always)]
    pub(super) fn next_in_whole(&mut self, text: &[u8]) -> Scanned {
        let ended = true;
        self.next(text, ended)
    }

    /// The token inside which it has paused.
    pub(super) fn unfinished(&self) -> Option<Token> {
        match self.state {
            State::InKey => Some(Token::Key),
            State::InText => Some(Token::Text),
            State::InNumber(_) => Some(Token::Number),
            _ => None,
        }
    }

    /// Pauses at the end of the text, or fails if more is needed and none will come.
    fn pause(&self, is_truncated: bool) -> Scanned {
        if is_truncated { Err(SyntaxError::Truncated) } else { Ok(None) }
    }

    #[inline(always)]
    fn pass_byte(&mut self, next: State) {
        self.at += 1;
        self.state = next;
    }

    #[inline(always)]
    fn end_value(&mut self, token: Token) -> Scanned {
        self.state = if self.depth == 0 { State::Value } else { State::Comma };
        Ok(Some(token))
    }

    #[inline(always)]
    fn close(&mut self) -> Scanned {
        self.at += 1;
        self.depth -= 1;
        self.object_bits >>= 1;
        self.end_value(Token::Close)
    }

    #[inline(always)]
    fn value(&mut self, text: &[u8], ended: bool, byte: u8) -> Scanned {
        let part = match byte {
            b'"' => {
                self.at += 1;
                self.has_escape = false;
                return self.string(text, ended, Token::Text);
            }
            b'{' | b'[' if self.depth == DEPTH_LIMIT => return Err(SyntaxError::TooDeep),
            b'{' | b'[' => {
                let is_object = byte == b'{';
                self.at += 1;
                self.depth += 1;
                self.object_bits = self.object_bits << 1 | u128::from(is_object);
                self.state = if is_object { State::FirstKey } else { State::FirstItem };
                return Ok(Some(if is_object { Token::Object } else { Token::Array }));
            }
            b't' => return self.literal(text, ended, b"true", Token::Boolean),
            b'f' => return self.literal(text, ended, b"false", Token::Boolean),
            b'n' => return self.literal(text, ended, b"null", Token::Null),
            b'-' => NumberPart::Minus,
            b'0' => NumberPart::Zero,
            b'1'..=b'9' => NumberPart::Integer,
            _ => return Err(SyntaxError::Expected("a value")),
        };
        self.at += 1;
        self.number(text, ended, part)
    }

    #[inline(always)]
    fn literal(&mut self, text: &[u8], ended: bool, literal: &[u8], token: Token) -> Scanned {
        let rest = &text[self.at..];
        match rest.strip_prefix(literal) {
            Some([]) if !ended => Ok(None),
            Some(after) if !after.first().is_some_and(continues_token) => {
                self.at += literal.len();
                self.end_value(token)
            }
            None if literal.starts_with(rest) => self.pause(ended),
            _ => Err(SyntaxError::Expected("a value")),
        }
    }

    #[inline(always)]
    fn number(&mut self, text: &[u8], ended: bool, mut part: NumberPart) -> Scanned {
        use NumberPart::*;
        loop {
            let may_end = matches!(part, Zero | Integer | Fraction | Exponent);
            if may_end && part != Zero {
                self.at += text[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            }
            part = match (part, text.get(self.at)) {
                (_, None) if !(ended && may_end) => {
                    self.state = State::InNumber(part);
                    return self.pause(ended);
                }
                (_, next) if may_end && !next.is_some_and(continues_token) => return self.end_value(Token::Number),
                (Minus, Some(b'0')) => Zero,
                (Minus, Some(b'1'..=b'9')) => Integer,
                (Zero | Integer, Some(b'.')) => Point,
                (Point, Some(b'0'..=b'9')) => Fraction,
                (Zero | Integer | Fraction, Some(b'e' | b'E')) => ExponentMark,
                (ExponentMark, Some(b'+' | b'-')) => ExponentSign,
                (ExponentMark | ExponentSign, Some(b'0'..=b'9')) => Exponent,
                _ => return Err(SyntaxError::Expected(if may_end { "the end of the number" } else { "a digit" })),
            };
            self.at += 1;
        }
    }

    #[inline(always)]
    fn string(&mut self, text: &[u8], ended: bool, token: Token) -> Scanned {
        loop {
            self.at += plain_len(&text[self.at..]);
            self.at += match &text[self.at..] {
                [b'"', ..] if token == Token::Key => {
                    self.pass_byte(State::Colon);
                    return Ok(Some(token));
                }
                [b'"', ..] => {
                    self.at += 1;
                    return self.end_value(token);
                }
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', digits @ ..] if !digits.iter().take(4).all(u8::is_ascii_hexdigit) => {
                    return Err(SyntaxError::InvalidEscape);
                }
                [b'\\', b'u', _, _, _, _, ..] => 6,
                [] | [b'\\'] | [b'\\', b'u', ..] => {
                    self.state = if token == Token::Key { State::InKey } else { State::InText };
                    return self.pause(ended);
                }
                [b'\\', ..] => return Err(SyntaxError::InvalidEscape),
                _ => return Err(SyntaxError::ControlCharacter),
            };
            // Only the arms that pass an escape come here.
            self.has_escape = true;
        }
    }
}

/// Whether a byte right after a number or a literal would look like a part of it.
#[inline(always)]
fn continues_token(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-')
}

/// How many bytes come before the first quote, backslash or control character.
#[inline(always)]
fn plain_len(text: &[u8]) -> usize {
    let (vectors, rest) = text.as_chunks::<16>();
    for (index, vector) in vectors.iter().enumerate() {
        // A control character is a byte whose three highest bits are clear.
        let found = matching(vector, [b'"', b'\\']) | matching(&vector.map(|byte| byte & 0xE0), [0]);
        if found != 0 {
            return 16 * index + found.trailing_zeros() as usize;
        }
    }
    16 * vectors.len() + rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)).count()
}
