//! Notices from an input's start that it is not framed as the job says. Such an input would give wrong values or none.

use super::descriptor::Descriptor;
use super::separator::Separator;
use super::settings::{LineEnds, Lines};

/// How many bytes are looked at to tell UTF-16 that has no BOM.
const UTF16_SAMPLE_BYTES: usize = 4096;

/// Why an input cannot be read as `lines` says. `head` is its start, after any BOM that fits the encoding.
pub(super) fn mismatch(lines: &Lines, separator: &Separator, head: &[u8]) -> Option<String> {
    if let Some(name) = unmarked_utf16(head).filter(|_| !lines.binary && lines.measure.encoding.unit() == 1) {
        return Some(format!("it looks like UTF-16 with no BOM, so set `encoding` to \"{name}\""));
    }
    match lines.ends {
        LineEnds::Exactly(_) if is_half_of_crlf(lines, separator, head) => {
            let why = "its lines end in CRLF, of which `line_separator` states only half";
            Some(format!("{why}; leave that key out to take the usual line ends"))
        }
        LineEnds::Described(kind) if holds_blocks(kind, head) => {
            let why = "each of its descriptors stands before a block of records that have descriptors of their own";
            Some(format!("{why}; block descriptors are not read, so download the file with RDW and without BDW"))
        }
        _ => None,
    }
}

/// Whether a line end of the usual kinds stands in `text`.
pub(super) fn has_usual_end(lines: &Lines, text: &[u8]) -> bool {
    Separator::usual(lines.measure, text).find(text).is_some()
}

/// The kind of UTF-16, if any, in which `head` is lines of mostly ASCII.
/// Decoding would not notice such a file: it is valid UTF-8, with a NUL beside each letter.
fn unmarked_utf16(head: &[u8]) -> Option<&'static str> {
    let pairs = head[..head.len().min(UTF16_SAMPLE_BYTES)].as_chunks::<2>().0;
    let fits = |unit: fn([u8; 2]) -> u16| {
        let units = || pairs.iter().map(|&pair| unit(pair));
        let ascii = units().filter(|unit| (1..0x80).contains(unit)).count();
        2 * ascii > pairs.len() && units().any(|unit| unit == u16::from(b'\n'))
    };
    fits(u16::from_le_bytes).then_some("UTF-16LE").or_else(|| fits(u16::from_be_bytes).then_some("UTF-16BE"))
}

/// Whether the first stated separator is only a part of the first usual line end.
fn is_half_of_crlf(lines: &Lines, separator: &Separator, head: &[u8]) -> bool {
    match (Separator::usual(lines.measure, head).find(head), separator.find(head)) {
        (Some(usual @ (usual_start, usual_end)), Some(stated @ (start, end))) => {
            usual_start <= start && end <= usual_end && stated != usual
        }
        _ => false,
    }
}

/// Whether every whole record in `head` is really a z/OS block: a run of records that have descriptors of their own.
fn holds_blocks(kind: Descriptor, mut head: &[u8]) -> bool {
    let mut blocks = 0;
    while let Some((record, rest)) = kind.split_first(head) {
        if !is_block(kind, record) {
            return false;
        }
        blocks += 1;
        head = rest;
    }
    blocks > 0
}

/// Whether `bytes` divide exactly into records with descriptors.
fn is_block(kind: Descriptor, mut bytes: &[u8]) -> bool {
    while let Some((&descriptor, rest)) = bytes.split_first_chunk() {
        match kind.read(kind.without_segment_flags(descriptor)) {
            Ok(length @ 1..) if length == rest.len() => return true,
            Ok(length) if length < rest.len() => bytes = &rest[length..],
            _ => return false,
        }
    }
    false
}
