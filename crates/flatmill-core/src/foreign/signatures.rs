//! How each foreign kind of file starts.

use std::collections::HashSet;

use std::io;

use super::kind::Foreign;
use super::pgp;
use crate::encoding::Encoding;
use crate::file::SharedFile;

/// How many bytes are enough to tell. The first packet of a PGP message is the longest header.
pub const HEAD_BYTES: usize = 4096;

const ZSTD: &[u8] = b"\x28\xB5\x2F\xFD";

/// The starts that are long or odd enough to need no more proof.
const MARKS: [(&[u8], Foreign); 9] = [
    (b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", Foreign::Xls),
    (b"ARROW1\0\0", Foreign::Arrow),
    (ZSTD, Foreign::Zstd),
    // An archive with no entries, and the first part of a divided one.
    (b"PK\x05\x06\0\0\0\0\0\0\0\0", Foreign::Zip),
    (b"PK\x07\x08PK\x03\x04", Foreign::Zip),
    (b"\xFD7zXZ\0", Foreign::Xz),
    (b"7z\xBC\xAF\x27\x1C", Foreign::SevenZip),
    (b"Rar!\x1A\x07\0", Foreign::Rar),
    (b"Rar!\x1A\x07\x01\0", Foreign::Rar),
];

impl Foreign {
    /// `head` is a file's first [`HEAD_BYTES`], or all of a shorter one.
    pub fn of(head: &[u8]) -> Option<Foreign> {
        identify(head)
    }
}

fn identify(head: &[u8]) -> Option<Foreign> {
    if let Some(&(_, kind)) = MARKS.iter().find(|(mark, _)| head.starts_with(mark)) {
        return Some(kind);
    }
    match head {
        // A version below 10, and a method below 256.
        [b'P', b'K', 3, 4, 0..100, _, _, _, _, 0, ..] => Some(zipped(head)),
        // The first field of a page's header, or of the footer where there are no rows.
        [b'P', b'A', b'R', b'1', 0x15, 0 | 2 | 4 | 6, ..] => Some(Foreign::Parquet),
        // The method, the flags, a time, the effort and the system.
        [0x1F, 0x8B, 8, 0..0x20, _, _, _, _, 0 | 2 | 4, 0..20 | 255, ..] => Some(Foreign::Gzip),
        // The frame that pzstd puts before each of its own.
        [0x50, 0x2A, 0x4D, 0x18, 4, 0, 0, 0, _, _, _, _, rest @ ..] if rest.starts_with(ZSTD) => Some(Foreign::Zstd),
        [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] if is_bzip2_block(rest) => Some(Foreign::Bzip2),
        // The version among the flags, and the size of a block.
        [0x04, 0x22, 0x4D, 0x18, 0x40..0x80, 0x40 | 0x50 | 0x60 | 0x70, ..] => Some(Foreign::Lz4),
        [0x1F, 0x9D, 0x89..=0x90, codes @ ..] if is_lzw(codes) => Some(Foreign::Compress),
        [0xFF, 0xFF, 0xFF, 0xFF, _, _, _, 0, message @ ..] if is_arrow_schema(message) => Some(Foreign::Arrow),
        [0xFF, 0xFE, 0, 0, text @ ..] if is_utf32(text, u32::from_le_bytes) => Some(Foreign::Utf32),
        [0, 0, 0xFE, 0xFF, text @ ..] if is_utf32(text, u32::from_be_bytes) => Some(Foreign::Utf32),
        _ if matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")) => Some(Foreign::Tar),
        _ if pgp::is_message(head) => Some(Foreign::Pgp),
        _ => None,
    }
}

/// Recognises a text that has a Unicode BOM, though the job has `named` an encoding that is not Unicode. That encoding
/// would read the BOM as data, and the rest as the wrong characters.
pub(super) fn other_encoding(head: &[u8], named: Encoding) -> Option<Foreign> {
    let (marked, bom) = Encoding::UTF_8.with_bom(head);
    if named.is_unicode() || bom == 0 {
        return None;
    }
    // FF FE is also the binary number -2, so lines of text must follow.
    let text = marked.decode_lossy(&head[bom..][..marked.advance(&head[bom..], usize::MAX, false).1]);
    let is_mostly_ascii = 2 * text.chars().filter(char::is_ascii).count() > text.chars().count();
    let is_plain = marked.is_utf8() || (is_mostly_ascii && text.contains('\n'));
    (is_plain && text.chars().all(is_printed)).then_some(Foreign::OtherEncoding(marked.name()))
}

fn is_printed(c: char) -> bool {
    c != char::REPLACEMENT_CHARACTER && (!c.is_control() || "\t\r\n\x0C\x1A".contains(c))
}

fn is_utf32(text: &[u8], number: fn([u8; 4]) -> u32) -> bool {
    let units = text.as_chunks().0;
    units.len() >= 4 && units.iter().all(|&unit| char::from_u32(number(unit)).is_some_and(is_printed))
}

/// The `N` bytes at an offset.
fn bytes_at<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

/// A workbook is a zip archive too, and is told by the name of its first entry.
fn zipped(head: &[u8]) -> Foreign {
    const OFFICE: [&[u8]; 10] = [
        b"[Content_Types].xml",
        b"_rels/",
        b"docProps/",
        b"xl/_rels/",
        b"xl/workbook.",
        b"xl/worksheets/",
        b"xl/drawings/",
        b"xl/theme/",
        b"xl/styles.",
        b"xl/sharedStrings.",
    ];
    let name = head.get(30..).unwrap_or_default();
    if name.starts_with(b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet") {
        Foreign::Ods
    } else if OFFICE.iter().any(|start| name.starts_with(start)) {
        Foreign::Xlsx
    } else {
        Foreign::Zip
    }
}

/// Whether a block starts here, or the end of an empty stream.
fn is_bzip2_block(bytes: &[u8]) -> bool {
    bytes.starts_with(b"1AY&SY") || bytes.starts_with(b"\x17\x72\x45\x38\x50\x90")
}

/// Whether these are the first codes of `compress`, which have nine bits each.
///
/// Each code must name a byte, or a dictionary entry that an earlier code has made. No pair of codes may occur twice,
/// since its first occurrence made an entry that would have been used instead.
fn is_lzw(bytes: &[u8]) -> bool {
    const FEWEST: usize = 8;
    const CLEAR: usize = 256;
    let code = |index: usize| {
        let pair = u16::from_le_bytes(bytes_at(bytes, 9 * index / 8)?);
        Some(usize::from((pair >> (9 * index % 8)) & 0x1FF))
    };
    let codes: Vec<usize> = (0..200).map_while(code).collect();
    let mut pairs = HashSet::new();
    codes.len() >= FEWEST
        && codes.iter().enumerate().all(|(index, &code)| code != CLEAR && code <= CLEAR + index)
        && codes.windows(2).all(|pair| pairs.insert(pair))
}

/// Whether this is the message that opens an Arrow stream: a flatbuffer table with a version and the type of a schema.
fn is_arrow_schema(message: &[u8]) -> bool {
    let field = |number: usize| {
        let table = usize::from(u16::try_from(u32::from_le_bytes(bytes_at(message, 0)?)).ok()?);
        let back = i32::from_le_bytes(bytes_at(message, table)?);
        let vtable = usize::try_from(table as i64 - i64::from(back)).ok()?;
        let offset = u16::from_le_bytes(bytes_at(message, vtable + 4 + 2 * number)?);
        message.get(table + usize::from(offset)).copied()
    };
    matches!((field(0), field(1)), (Some(3 | 4), Some(1)))
}

pub fn is_pgp_message(file: &SharedFile) -> io::Result<bool> {
    Ok(Foreign::of(&file.first_bytes(HEAD_BYTES)?) == Some(Foreign::Pgp))
}
