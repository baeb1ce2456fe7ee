//! Finds an interchange's syntax in its first characters.

use super::Standard;
use super::syntax::{Separators, Syntax, is_blank, is_line_end};
use super::values::Split;
use crate::encoding::Encoding;
use crate::layout::ElementAddress;
use crate::problem::show::Quoted;

/// An ISA is 106 characters long, and some senders pad it further.
const ISA_LIMIT: usize = 1_000;

pub(super) const EDIFACT: Separators =
    Separators { element: '+', component: ':', repetition: None, release: Some('?'), terminator: '\'' };
/// The defaults of syntax level B.
const CONTROLS: Separators =
    Separators { element: '\u{1D}', component: '\u{1F}', repetition: None, release: None, terminator: '\u{1C}' };

/// Why some bytes give no answer.
pub(super) enum Halt {
    /// They end too early.
    More,
    Wrong(String),
}

struct Chars<'a> {
    bytes: &'a [u8],
    at: usize,
    encoding: Encoding,
}

impl Chars<'_> {
    fn any(&mut self) -> Result<char, Halt> {
        let rest = Some(&self.bytes[self.at..]).filter(|rest| !rest.is_empty());
        let (c, len) = rest.and_then(|rest| self.encoding.first_char(rest)).ok_or(Halt::More)?;
        self.at += len;
        Ok(c)
    }

    /// The next character that is no line end.
    fn next(&mut self) -> Result<char, Halt> {
        loop {
            match self.any()? {
                c if is_line_end(c, self.encoding) => {}
                c => return Ok(c),
            }
        }
    }

    /// A line end is the terminator only if a segment follows it. Otherwise the file is wrapped there.
    fn terminator(&mut self) -> Result<char, Halt> {
        let own = self.any()?;
        let mut first = own;
        for _ in 0..ISA_LIMIT {
            first = if first == ' ' { self.any()? } else { break };
        }
        if !is_line_end(first, self.encoding) {
            return Ok(own);
        }
        let after = self.at;
        if first == '\r' && self.any()? == '\n' {
            first = '\n';
        }
        self.at = after;
        let following = self.next()?;
        if !following.is_alphanumeric() && !is_blank(following) {
            return Ok(following);
        }
        self.at = after - self.encoding.unit();
        Ok(first)
    }
}

/// The syntax of the interchange that `bytes` start with, and the length of its UNA.
/// Unless `encoding` is `stated`, UNB may name another.
pub(super) fn syntax(
    standard: Standard,
    bytes: &[u8],
    encoding: Encoding,
    stated: bool,
) -> Result<(Syntax, usize), Halt> {
    let mut chars = Chars { bytes, at: 0, encoding };
    let tag = String::from_iter([chars.next()?, chars.next()?, chars.next()?]);
    let (separators, advice) = match (standard, tag.as_str()) {
        (Standard::X12, "ISA") => return Ok((checked(isa(&mut chars)?, encoding, &tag)?, 0)),
        (Standard::Edifact, "UNA") => (una(&mut chars)?, chars.at),
        (Standard::Edifact, "UNB") => (if chars.next()? == CONTROLS.element { CONTROLS } else { EDIFACT }, 0),
        (_, other) => {
            let hint = match other {
                "ISA" => "; this is X12, so set `format = \"x12\"`",
                "UNA" | "UNB" => "; this is EDIFACT, so set `format = \"edifact\"`",
                _ if other.contains(['\u{FFFD}', '\0']) => "; if the file has another encoding, set `encoding`",
                _ => "",
            };
            let header = standard.envelopes()[0].header;
            return Err(Halt::Wrong(format!("an interchange starts with {header}, not {}{hint}", Quoted(other))));
        }
    };
    let first = checked(Separators { repetition: None, ..separators }, encoding, &tag)?;
    let header = &bytes[first.segment(bytes, advice, false).ok_or(Halt::More)?.content()];
    let (mut level, mut version) = Default::default();
    let level = first.read(header, Split::ALL, ElementAddress::element(1), &mut level);
    let version =
        first.read(header, Split::ALL, ElementAddress { component: 2, ..ElementAddress::element(1) }, &mut version);
    // Before version 4 of the syntax there are no repetitions, and their place in UNA is reserved.
    let has_repetitions = version.parse().is_ok_and(|version: u32| version >= 4);
    let usual = (advice == 0 && separators == EDIFACT).then_some('*');
    let repetition = separators.repetition.or(usual).filter(|_| has_repetitions);
    let encoding = encoding_of(level).filter(|_| !stated).unwrap_or(encoding);
    Ok((checked(Separators { repetition, ..separators }, encoding, &tag)?, advice))
}

fn isa(chars: &mut Chars<'_>) -> Result<Separators, Halt> {
    let (element, mut passed, mut eleventh) = (chars.next()?, 1, String::new());
    for _ in 0..ISA_LIMIT {
        match chars.next()? {
            component if passed == 16 => {
                let repetition = eleventh.parse().ok().filter(|&c: &char| !c.is_alphanumeric() && c != ' ');
                return Ok(Separators {
                    element,
                    component,
                    repetition,
                    release: None,
                    terminator: chars.terminator()?,
                });
            }
            c if c == element => passed += 1,
            c if passed == 11 => eleventh.push(c),
            _ => {}
        }
    }
    Err(Halt::Wrong(format!("ISA does not have 16 elements behind its separator, {element:?}")))
}

fn una(chars: &mut Chars<'_>) -> Result<Separators, Halt> {
    let (component, element, _decimal_mark) = (chars.next()?, chars.next()?, chars.next()?);
    let [release, repetition] = [chars.next()?, chars.next()?].map(|c| (c != ' ').then_some(c));
    Ok(Separators { element, component, repetition, release, terminator: chars.terminator()? })
}

fn checked(separators: Separators, encoding: Encoding, tag: &str) -> Result<Syntax, Halt> {
    for (index, c) in separators.all().enumerate() {
        let why = match c {
            '\u{FFFD}' => format!("a separator that is not {}; set `encoding`", encoding.name()),
            _ if c.is_ascii_alphanumeric() || c == ' ' => format!("{c:?} as a separator, so it lacks a part"),
            _ if separators.all().take(index).any(|other| other == c) => format!("{c:?} as two different separators"),
            _ => continue,
        };
        return Err(Halt::Wrong(format!("{tag} gives {why}")));
    }
    Ok(Syntax::new(separators, encoding))
}

/// Levels A and B are parts of ASCII, and so of UTF-8, which levels W and Y are.
fn encoding_of(level: &str) -> Option<Encoding> {
    let parts = [("C", 1), ("D", 2), ("E", 5), ("F", 7), ("G", 3), ("H", 4), ("I", 6), ("J", 8), ("K", 9), ("L", 15)];
    let (_, part) = parts.iter().find(|(letter, _)| level.strip_prefix("UNO") == Some(letter))?;
    Encoding::named(&format!("ISO-8859-{part}"))
}
