//! Goes through content that the scanner has already accepted, to find its tags and its text.

use std::ops::Range;

use super::cell_kind::{ATTRIBUTE, OWN_TEXT_ONLY};
use super::token::{self, Attribute, CDATA_END, CDATA_START, Name, TagEnd, end_of_next, find, is_space};

pub(super) enum ContentToken {
    Text,
    Cdata,
    StartTag {
        name: Name,
        attributes: Vec<Attribute>,
        is_self_closing: bool,
    },
    EndTag,
    /// A comment or a processing instruction.
    Ignored,
}

impl ContentToken {
    pub(super) fn is_tag(&self) -> bool {
        matches!(self, ContentToken::StartTag { .. } | ContentToken::EndTag)
    }
}

/// The tokens of some well-formed content, and where each lies.
pub(super) fn content_tokens(
    bytes: &[u8],
    content: Range<usize>,
) -> impl Iterator<Item = (ContentToken, Range<usize>)> {
    let bytes = &bytes[..content.end];
    let mut at = content.start;
    std::iter::from_fn(move || {
        let start = at;
        let scanned = match &bytes[at..] {
            [] => return None,
            [b'<', b'/', ..] => end_of_next(bytes, at, b">").map(|end| (ContentToken::EndTag, end)),
            [b'<', b'?', ..] => end_of_next(bytes, at + "<?".len(), b"?>").map(|end| (ContentToken::Ignored, end)),
            [b'<', b'!', b'-', ..] => {
                end_of_next(bytes, at + "<!--".len(), b"-->").map(|end| (ContentToken::Ignored, end))
            }
            [b'<', b'!', ..] => {
                end_of_next(bytes, at + CDATA_START.len(), CDATA_END).map(|end| (ContentToken::Cdata, end))
            }
            [b'<', ..] => token::name(bytes, at + 1).and_then(|name| {
                let mut attributes = Vec::new();
                let TagEnd { end, is_self_closing } = token::attributes(bytes, name.end, &mut attributes)?;
                Ok((ContentToken::StartTag { name, attributes, is_self_closing }, end))
            }),
            _ => Ok((ContentToken::Text, find(bytes, at, *b"<"))),
        };
        let (token, end) = scanned.expect("the content is well-formed");
        at = end;
        Some((token, start..end))
    })
}

/// Text with no tag or comment in it, or one CDATA section with its brackets.
pub(super) struct TextRun {
    pub bytes: Range<usize>,
    pub is_cdata: bool,
}

/// The runs that make up the value of a cell of this kind.
pub(super) fn text_runs(bytes: &[u8], content: Range<usize>, kind: u8) -> impl Iterator<Item = TextRun> {
    let mut depth = 0;
    content_tokens(bytes, content).filter_map(move |(token, bytes)| {
        match token {
            ContentToken::StartTag { is_self_closing: false, .. } => depth += 1,
            ContentToken::EndTag => depth -= 1,
            ContentToken::Text | ContentToken::Cdata if depth == 0 || kind & OWN_TEXT_ONLY == 0 => {
                return Some(TextRun { bytes, is_cdata: matches!(token, ContentToken::Cdata) });
            }
            _ => {}
        }
        None
    })
}

/// Whether a tag divides the value of a cell of this kind, as in `1<b>2</b>`.
pub(super) fn has_tag_inside_text(bytes: &[u8], content: Range<usize>, kind: u8) -> bool {
    let runs = text_runs(bytes, content, kind).map(|run| run.bytes);
    let text = runs.filter(|run| !trimmed(bytes, run.clone()).is_empty()).reduce(|first, last| first.start..last.end);
    text.is_some_and(|text| content_tokens(bytes, text).any(|(token, _)| token.is_tag()))
}

/// Writes the value of a cell of this kind to `out`.
///
/// Bytes that stand for themselves go to `push_plain`, still in the input's encoding. `push_char` gets the character of
/// each reference, and what XML puts in place of a line end: LF in an element, and a space in an attribute.
pub(super) fn unescape<T>(
    bytes: &[u8],
    content: Range<usize>,
    kind: u8,
    out: &mut T,
    push_plain: fn(&mut T, &[u8]),
    push_char: fn(&mut T, char),
) {
    let is_attribute = kind & ATTRIBUTE != 0;
    let space = if is_attribute { ' ' } else { '\n' };
    for TextRun { bytes: run, is_cdata } in text_runs(bytes, content, kind) {
        let text = if is_cdata { run.start + CDATA_START.len()..run.end - CDATA_END.len() } else { run };
        let bytes = &bytes[..text.end];
        let mut at = text.start;
        while at < bytes.len() {
            let plain_end = match (is_cdata, is_attribute) {
                (true, _) => find(bytes, at, *b"\r"),
                (_, true) => find(bytes, at, *b"&\r\n\t"),
                _ => find(bytes, at, *b"&\r"),
            };
            push_plain(out, &bytes[at..plain_end]);
            let (c, end) = match bytes[plain_end..] {
                [] => break,
                [b'&', ..] => token::reference(bytes, plain_end).expect("the scanner has passed it"),
                [b'\r', b'\n', ..] => (space, plain_end + 2),
                _ => (space, plain_end + 1),
            };
            push_char(out, c);
            at = end;
        }
    }
}

/// Some bytes without the white space at their ends.
#[inline(always)]
pub(super) fn trimmed(bytes: &[u8], Range { mut start, mut end }: Range<usize>) -> Range<usize> {
    while start < end && is_space(bytes[start]) {
        start += 1;
    }
    while start < end && is_space(bytes[end - 1]) {
        end -= 1;
    }
    start..end
}
