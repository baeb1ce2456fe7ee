//! Splits JSON into tokens and checks its syntax. It can rest at any byte, so no token has to be held whole.

use crate::format::nested::DEPTH_LIMIT;
use crate::vector::matching;

const BOM: &[u8] = "\u{FEFF}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Object = 1,
    Array,
    Close,
    Key,
    Text,
    Number,
    Boolean,
    Null,
}

/// Why the text is not JSON, at the scanner's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    Wanted(&'static str),
    Control,
    Escape,
    TooDeep,
    Truncated,
}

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
    InNumber(Part),
}

/// What a number has had last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Minus,
    Zero,
    Whole,
    Point,
    Fraction,
    E,
    Sign,
    Exponent,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Scanner {
    /// The last token, or the part of one that is scanned, is `start..at`.
    pub start: usize,
    pub at: usize,
    /// Whether the last key or text has an escape.
    pub escaped: bool,
    /// How many line ends are passed.
    pub lines: u64,
    pub depth: usize,
    /// A bit for each open value that is an object, the innermost lowest.
    objects: u128,
    state: State,
}

type Scanned = Result<Option<Token>, Flaw>;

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
            let Some(&byte) = text.get(self.at) else { return self.rest(ended && self.depth > 0) };
            let in_object = self.objects & 1 == 1;
            match (self.state, byte) {
                (_, b' ' | b'\t') => self.at += 1,
                (_, b'\n') => (self.at, self.lines) = (self.at + 1, self.lines + 1),
                (_, b'\r') => match text.get(self.at + 1) {
                    None if !ended => return Ok(None),
                    next => (self.at, self.lines) = (self.at + 1, self.lines + u64::from(next != Some(&b'\n'))),
                },
                (State::FirstKey | State::Key, b'"') => {
                    (self.at, self.escaped) = (self.at + 1, false);
                    return self.string(text, ended, Token::Key);
                }
                (State::Colon, b':') => (self.at, self.state) = (self.at + 1, State::Value),
                (State::Comma, b',') => {
                    (self.at, self.state) = (self.at + 1, if in_object { State::Key } else { State::Value })
                }
                (State::Comma | State::FirstKey, b'}') if in_object => return self.close(),
                (State::Comma | State::FirstItem, b']') if !in_object => return self.close(),
                // Files that are joined keep their BOMs.
                (State::Value, 0xEF) if self.depth == 0 => match &text[self.at..] {
                    rest if rest.starts_with(BOM) => self.at += BOM.len(),
                    rest if BOM.starts_with(rest) && !ended => return Ok(None),
                    _ => return Err(Flaw::Wanted("a value")),
                },
                (State::Value | State::FirstItem, _) => return self.value(text, ended, byte),
                (State::Colon, _) => return Err(Flaw::Wanted("`:`")),
                (State::Comma, _) => return Err(Flaw::Wanted(if in_object { "`,` or `}`" } else { "`,` or `]`" })),
                _ => return Err(Flaw::Wanted("a key in double quotes")),
            }
        }
    }

    /// The token inside which it rests.
    pub(super) fn unfinished(&self) -> Option<Token> {
        match self.state {
            State::InKey => Some(Token::Key),
            State::InText => Some(Token::Text),
            State::InNumber(_) => Some(Token::Number),
            _ => None,
        }
    }

    fn rest(&self, truncated: bool) -> Scanned {
        if truncated { Err(Flaw::Truncated) } else { Ok(None) }
    }

    /// Ends a value.
    #[inline(always)]
    fn done(&mut self, token: Token) -> Scanned {
        self.state = if self.depth == 0 { State::Value } else { State::Comma };
        Ok(Some(token))
    }

    #[inline(always)]
    fn close(&mut self) -> Scanned {
        (self.at, self.depth, self.objects) = (self.at + 1, self.depth - 1, self.objects >> 1);
        self.done(Token::Close)
    }

    #[inline(always)]
    fn value(&mut self, text: &[u8], ended: bool, byte: u8) -> Scanned {
        let part = match byte {
            b'"' => {
                (self.at, self.escaped) = (self.at + 1, false);
                return self.string(text, ended, Token::Text);
            }
            b'{' | b'[' if self.depth == DEPTH_LIMIT => return Err(Flaw::TooDeep),
            b'{' | b'[' => {
                let is_object = byte == b'{';
                (self.at, self.depth) = (self.at + 1, self.depth + 1);
                self.objects = self.objects << 1 | u128::from(is_object);
                self.state = if is_object { State::FirstKey } else { State::FirstItem };
                return Ok(Some(if is_object { Token::Object } else { Token::Array }));
            }
            b't' => return self.word(text, ended, b"true", Token::Boolean),
            b'f' => return self.word(text, ended, b"false", Token::Boolean),
            b'n' => return self.word(text, ended, b"null", Token::Null),
            b'-' => Part::Minus,
            b'0' => Part::Zero,
            b'1'..=b'9' => Part::Whole,
            _ => return Err(Flaw::Wanted("a value")),
        };
        self.at += 1;
        self.number(text, ended, part)
    }

    #[inline(always)]
    fn word(&mut self, text: &[u8], ended: bool, word: &[u8], token: Token) -> Scanned {
        let rest = &text[self.at..];
        match rest.strip_prefix(word) {
            Some([]) if !ended => Ok(None),
            Some(after) if !after.first().is_some_and(runs_on) => {
                self.at += word.len();
                self.done(token)
            }
            None if word.starts_with(rest) => self.rest(ended),
            _ => Err(Flaw::Wanted("a value")),
        }
    }

    #[inline(always)]
    fn number(&mut self, text: &[u8], ended: bool, mut part: Part) -> Scanned {
        use Part::*;
        loop {
            let is_whole = matches!(part, Zero | Whole | Fraction | Exponent);
            if is_whole && part != Zero {
                self.at += text[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            }
            part = match (part, text.get(self.at)) {
                (_, None) if !(ended && is_whole) => {
                    self.state = State::InNumber(part);
                    return self.rest(ended);
                }
                (_, next) if is_whole && !next.is_some_and(runs_on) => return self.done(Token::Number),
                (Minus, Some(b'0')) => Zero,
                (Minus, Some(b'1'..=b'9')) => Whole,
                (Zero | Whole, Some(b'.')) => Point,
                (Point, Some(b'0'..=b'9')) => Fraction,
                (Zero | Whole | Fraction, Some(b'e' | b'E')) => E,
                (E, Some(b'+' | b'-')) => Sign,
                (E | Sign, Some(b'0'..=b'9')) => Exponent,
                _ => return Err(Flaw::Wanted(if is_whole { "the end of the number" } else { "a digit" })),
            };
            self.at += 1;
        }
    }

    #[inline(always)]
    fn string(&mut self, text: &[u8], ended: bool, token: Token) -> Scanned {
        loop {
            self.at += plain_run(&text[self.at..]);
            self.at += match &text[self.at..] {
                [b'"', ..] if token == Token::Key => {
                    (self.at, self.state) = (self.at + 1, State::Colon);
                    return Ok(Some(token));
                }
                [b'"', ..] => {
                    self.at += 1;
                    return self.done(token);
                }
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', digits @ ..] if !digits.iter().take(4).all(u8::is_ascii_hexdigit) => {
                    return Err(Flaw::Escape);
                }
                [b'\\', b'u', _, _, _, _, ..] => 6,
                [] | [b'\\'] | [b'\\', b'u', ..] => {
                    self.state = if token == Token::Key { State::InKey } else { State::InText };
                    return self.rest(ended);
                }
                [b'\\', ..] => return Err(Flaw::Escape),
                _ => return Err(Flaw::Control),
            };
            self.escaped = true;
        }
    }
}

/// Whether a byte behind a number or word would seem a part of it.
#[inline(always)]
fn runs_on(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-')
}

/// How many bytes come before the first quote, backslash or control character.
#[inline(always)]
fn plain_run(text: &[u8]) -> usize {
    let (vectors, rest) = text.as_chunks::<16>();
    for (index, vector) in vectors.iter().enumerate() {
        let found = matching(vector, [b'"', b'\\']) | matching(&vector.map(|byte| byte & 0xE0), [0]);
        if found != 0 {
            return 16 * index + found.trailing_zeros() as usize;
        }
    }
    16 * vectors.len() + rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)).count()
}
