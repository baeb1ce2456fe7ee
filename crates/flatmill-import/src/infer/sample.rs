//! The lines at a file's two ends, and the files that are not flat text.

use std::sync::LazyLock;

use flatmill_core::encoding::Encoding;
use flatmill_core::error::Result;
use flatmill_core::foreign::Foreign;
use flatmill_core::format::lines::SNIFF_BYTES;
use regex::RegexSet;

use super::input::{InputFile, LONGEST_LINE};

const HEAD_LINES: usize = 500;
const TAIL_BYTES: u64 = 64 << 10;

/// How each other format starts, what it is called and its page.
const OTHERS: [(&str, &str, &str); 4] = [
    (r"\A\s*<(\?xml|!--|!DOCTYPE|[\pL_][\w:.-]*(\s[^<>]*)?>[^<]*<)", "XML", "xml"),
    (r#"\A\s*(\[\s*)*(\{\s*("[^"\n]*"\s*:|\})|\[\s*("[^"\n]*"|-?[\d.]+)\s*,|\[\s*\]\s*\z)"#, "JSON", "json"),
    (r"\A\s*ISA[^\w\s]\d\d[^\w\s]", "EDI (X12)", "edi"),
    (r"\A\s*(UNA[^\w]{6}\s*UNB|UNB\+[A-Z]{4})", "EDI (EDIFACT)", "edi"),
];
static STARTS: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(OTHERS.map(|(start, ..)| start)).expect("valid patterns"));

pub(super) struct Sample {
    /// The first physical lines, blank ones too.
    pub head: Vec<String>,
    /// The last ones, up to the last that is not blank. They may be in `head` too.
    pub tail: Vec<String>,
    /// Whether `head` is the whole file.
    pub is_whole: bool,
    /// Whether the file is one line, of which `head` may hold only the start.
    pub is_unbroken: bool,
    /// The encoding, which a BOM may have changed from the one that was given.
    pub encoding: Encoding,
    /// The length of the BOM.
    pub bom: usize,
}

impl Sample {
    pub(super) fn of(input: &InputFile<'_>) -> Result<Sample> {
        let size = input.size()?;
        let bytes = input.bytes(0, LONGEST_LINE)?;
        if let Some(foreign) = Foreign::of(&bytes) {
            return Err(input.refusal(&foreign.to_string()));
        }
        let (encoding, bom) = input.encoding.with_bom(&bytes);
        let is_all = bytes.len() as u64 == size;
        let bytes = &bytes[bom..][..encoding.advance(&bytes[bom..], usize::MAX, is_all).1];
        let text = decode_flat_text(input, encoding, bytes)?;

        let newline: &[char] = if encoding.is_ebcdic() { &['\n', '\u{85}'] } else { &['\n'] };
        let sniffed = encoding.decode_lossy(&bytes[..bytes.len().min(SNIFF_BYTES)]);
        let ends = if !sniffed.contains(newline) && sniffed.contains('\r') { &['\r'] } else { newline };
        let mut head = lines(&text, ends);
        let is_unbroken = head.len() == 1;
        if !is_all && !is_unbroken {
            head.pop();
        }
        let is_whole = is_all && head.len() <= HEAD_LINES;
        head.truncate(HEAD_LINES);

        let tail = last_lines(input, encoding, bom, ends)?;
        if is_whole && tail.is_empty() && head.iter().all(|line| is_blank(line)) {
            return Err(input.refusal("it is empty, so there is nothing to infer from"));
        }
        Ok(Sample { head, tail, is_whole, is_unbroken, encoding, bom })
    }

    /// How many lines of `head` come before a footer of this length, and before any blank lines at the file's end.
    pub(super) fn above_footer(&self, footer_lines: usize) -> usize {
        let filled = self.head.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1);
        if self.is_whole { filled.saturating_sub(footer_lines) } else { filled }
    }
}

/// Decodes the start of the file, and refuses one that is in another format or another encoding.
fn decode_flat_text(input: &InputFile<'_>, encoding: Encoding, bytes: &[u8]) -> Result<String> {
    let mut text = Vec::new();
    let mut bad = Vec::new();
    encoding.decode(bytes, &mut text, &mut bad);
    let text = String::from_utf8_lossy(&text);
    if let Some((_, format, page)) = STARTS.matches(&text).iter().next().map(|index| OTHERS[index]) {
        let why =
            format!("it is {format}, for which no job is inferred; docs/formats/{page}.md shows how to write one");
        return Err(input.refusal(&why));
    }
    // UTF-16 without a BOM is valid UTF-8, with a NUL beside each letter.
    let nuls = |parity: usize| bytes.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    let is_wide = encoding.is_utf8() && nuls(0).abs_diff(nuls(1)) * 5 > bytes.len() * 2;
    if let Some(at) = bad.first().copied().or(is_wide.then_some(0)) {
        return Err(input.wrong_encoding(1 + text[..at].matches('\n').count() as u64));
    }
    Ok(text.into_owned())
}

/// The whole lines in the file's last bytes, up to the last that is not blank.
fn last_lines(input: &InputFile<'_>, encoding: Encoding, bom: usize, ends: &[char]) -> Result<Vec<String>> {
    // An even offset keeps UTF-16 aligned.
    let from = input.size()?.saturating_sub(TAIL_BYTES) & !1;
    let last = encoding.decode_lossy(&input.bytes(from.max(bom as u64), LONGEST_LINE)?);
    let mut tail = lines(&last, ends);
    tail.drain(..usize::from(from > 0).min(tail.len()));
    tail.truncate(tail.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1));
    Ok(tail)
}

fn lines(text: &str, ends: &[char]) -> Vec<String> {
    let lines = text.trim_end_matches('\u{1A}').split_terminator(ends);
    lines.map(|line| line.strip_suffix('\r').unwrap_or(line).into()).collect()
}

pub(super) fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| byte == b' ')
}

/// Whether a line is a row of dashes or the like, as under a heading or above a total.
pub(super) fn is_rule(line: &str) -> bool {
    let is_stroke = |c: char| "-=_─═━".contains(c);
    let strokes = line.chars().filter(|&c| is_stroke(c)).count();
    strokes >= 3
        && line.chars().all(|c| is_stroke(c) || " \t+|,;:┼".contains(c))
        && strokes * 2 > line.split(' ').count()
}
