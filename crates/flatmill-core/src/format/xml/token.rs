//! XML's tokens. Each is read whole from some bytes, or not at all.

use std::ops::Range;

use wide::u8x16;

use crate::problem::show::Quoted;
use crate::vector::matching;

/// Why a token was not read.
#[derive(Debug)]
pub(super) enum Halt {
    /// The bytes end inside it.
    More,
    /// Where the input is wrong, and how.
    Bad(Box<(usize, String)>),
}

pub(super) type Lexed<T> = Result<T, Halt>;

#[cold]
pub(super) fn bad<T>(at: usize, why: impl Into<String>) -> Lexed<T> {
    Err(Halt::Bad(Box::new((at, why.into()))))
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Name {
    pub start: usize,
    /// Where the part behind its prefix starts.
    pub local: usize,
    pub end: usize,
}

#[derive(Clone)]
pub(super) struct Attribute {
    pub name: Name,
    /// Between its quotes.
    pub value: Range<usize>,
}

impl Name {
    pub(super) fn whole(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start..self.end]
    }

    pub(super) fn bare(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.local..self.end]
    }

    /// With its colon. It is empty if there is none.
    pub(super) fn prefix(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start..self.local]
    }

    /// The same name, as if it had no prefix.
    pub(super) fn unprefixed(self) -> Name {
        Name { start: self.local, ..self }
    }

    pub(super) fn declares_namespace(self, bytes: &[u8]) -> bool {
        matches!(self.whole(bytes).strip_prefix(b"xmlns"), Some([] | [b':', ..]))
    }
}

#[inline(always)]
pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Whether each byte can stand in a name. Any character beyond ASCII can.
static IN_NAME: [bool; 256] = {
    let (mut record_type, mut byte) = ([true; 256], 0u8);
    while byte < 0x80 {
        record_type[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        byte += 1;
    }
    record_type
};

/// Whether some text is a name without a prefix.
pub fn is_name(text: &str) -> bool {
    let ended = format!("{text}>");
    name(ended.as_bytes(), 0).is_ok_and(|name| (name.local, name.end) == (0, text.len()))
}

#[inline(always)]
pub(super) fn byte(bytes: &[u8], at: usize) -> Lexed<u8> {
    bytes.get(at).copied().ok_or(Halt::More)
}

/// The first of `wanted` from `at` on, or the end.
#[inline(always)]
pub(super) fn find<const N: usize>(bytes: &[u8], mut at: usize, wanted: [u8; N]) -> usize {
    while let Some(vector) = bytes.get(at..at + 16) {
        match matching(vector, wanted) {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    bytes[at..].iter().position(|byte| wanted.contains(byte)).map_or(bytes.len(), |len| at + len)
}

/// Whether `word` stands at `at`.
pub(super) fn has(bytes: &[u8], at: usize, word: &[u8]) -> Lexed<bool> {
    if bytes.len() - at < word.len() && word.starts_with(&bytes[at..]) {
        return Err(Halt::More);
    }
    Ok(bytes[at..].starts_with(word))
}

/// The place behind the next `word`.
pub(super) fn past(bytes: &[u8], at: usize, word: &[u8]) -> Lexed<usize> {
    memchr::memmem::find(&bytes[at..], word).map(|len| at + len + word.len()).ok_or(Halt::More)
}

#[inline(always)]
pub(super) fn spaces(bytes: &[u8], mut at: usize) -> Lexed<usize> {
    while is_space(byte(bytes, at)?) {
        at += 1;
    }
    Ok(at)
}

#[inline(always)]
pub(super) fn name(bytes: &[u8], start: usize) -> Lexed<Name> {
    let (mut local, mut end) = (start, start);
    if let Some(&first) = bytes[start..].first_chunk() {
        // Most names are passed in one step, with no branch that depends on their length.
        let (first, all) = (u8x16::from(first), u8x16::splat);
        let within = |bytes: u8x16, low: u8, high: u8| bytes.max(all(low)).min(all(high)).simd_eq(bytes);
        let usual = within(first | all(0x20), b'a', b'z') | within(first, b'0', b':') | first.simd_eq(all(b'_'));
        let len = usual.to_bitmask().trailing_ones();
        let colons = first.simd_eq(all(b':')).to_bitmask() & ((1 << len) - 1);
        (local, end) = (start + (32 - colons.leading_zeros()) as usize, start + len as usize);
    }
    loop {
        match byte(bytes, end)? {
            other if IN_NAME[usize::from(other)] => {}
            b':' => local = end + 1,
            _ => break,
        }
        end += 1;
    }
    if end == start || bytes[start] < b':' {
        return bad(start, "a name must start here, with a letter or `_`; in text, write `&lt;` for `<`");
    }
    Ok(Name { start, local, end })
}

/// The rest of a start tag, from the end of its name: where it ends, and whether it is its own end tag.
#[inline(always)]
pub(super) fn attributes(bytes: &[u8], mut at: usize, found: &mut Vec<Attribute>) -> Lexed<(usize, bool)> {
    found.clear();
    if bytes[at] == b'>' {
        return Ok((at + 1, false));
    }
    loop {
        let next = spaces(bytes, at)?;
        match bytes[next] {
            b'>' => return Ok((next + 1, false)),
            b'/' if byte(bytes, next + 1)? == b'>' => return Ok((next + 2, true)),
            _ if next == at => return bad(at, "a tag goes on here with a space, `>` or `/>`"),
            _ => found.push(attribute(bytes, next)?),
        }
        at = found[found.len() - 1].value.end + 1;
    }
}

#[inline]
fn attribute(bytes: &[u8], at: usize) -> Lexed<Attribute> {
    let name = name(bytes, at)?;
    let equals = spaces(bytes, name.end)?;
    let open = if bytes[equals] == b'=' { spaces(bytes, equals + 1)? } else { equals };
    let (quote, mut end) = (bytes[open], open + 1);
    if open == equals || !matches!(quote, b'"' | b'\'') {
        return bad(open, "an attribute needs `=` and a value in quotes");
    }
    loop {
        end = find(bytes, end, [quote, b'&', b'<']);
        match byte(bytes, end)? {
            b'&' => end = reference(bytes, end)?.1,
            b'<' => return bad(end, "an attribute's value holds `<`; close its quotes, or write `&lt;`"),
            _ => return Ok(Attribute { name, value: open + 1..end }),
        }
    }
}

/// The character that a reference stands for, and where the reference ends.
pub(super) fn reference(bytes: &[u8], at: usize) -> Lexed<(char, usize)> {
    let mut end = at + 1 + usize::from(byte(bytes, at + 1)? == b'#');
    while IN_NAME[usize::from(byte(bytes, end)?)] {
        end += 1;
    }
    let (digits, radix) = match &bytes[at + 1..=end] {
        b"amp;" => return Ok(('&', end + 1)),
        b"lt;" => return Ok(('<', end + 1)),
        b"gt;" => return Ok(('>', end + 1)),
        b"quot;" => return Ok(('"', end + 1)),
        b"apos;" => return Ok(('\'', end + 1)),
        [b'#', b'x', digits @ .., b';'] => (digits, 16),
        [b'#', digits @ .., b';'] => (digits, 10),
        [_, .., b';'] => {
            let entity = String::from_utf8_lossy(&bytes[at..=end]);
            let fix = "write the character itself, or put it in with a `replace` rule";
            return bad(
                at,
                format!("{} is none of XML's own five entities, and no other is expanded; {fix}", Quoted(&entity)),
            );
        }
        _ => return bad(at, "`&` starts no reference here; write `&amp;`"),
    };
    let number = str::from_utf8(digits).ok().and_then(|digits| u32::from_str_radix(digits, radix).ok());
    match number.and_then(char::from_u32).filter(|&c| is_char(c)) {
        Some(c) => Ok((c, end + 1)),
        None => {
            bad(at, format!("{} is no character that XML allows", Quoted(&String::from_utf8_lossy(&bytes[at..=end]))))
        }
    }
}

pub(super) fn is_char(c: char) -> bool {
    !matches!(c, '\0'..='\u{8}' | '\u{B}' | '\u{C}' | '\u{E}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}')
}

/// The end of the DOCTYPE that starts at `at`. Nothing in it is used.
pub(super) fn doctype(bytes: &[u8], mut at: usize) -> Lexed<usize> {
    let mut in_subset = false;
    loop {
        at = find(bytes, at, *b"\"'[]<>");
        at = match byte(bytes, at)? {
            quote @ (b'"' | b'\'') => past(bytes, at + 1, &[quote])?,
            b'<' if has(bytes, at, b"<!--")? => past(bytes, at + 4, b"-->")?,
            b'<' if has(bytes, at, b"<?")? => past(bytes, at + 2, b"?>")?,
            b'>' if !in_subset => return Ok(at + 1),
            other => {
                in_subset = other == b'[' || (in_subset && other != b']');
                at + 1
            }
        };
    }
}
