//! The headings, paths or segments in the start of a file, to make records and fields of.

use std::cmp::Reverse;

use flatmill_core::encoding::Encoding;
use flatmill_core::format::delimited::{Marks, USUAL};
use flatmill_core::format::edi::{self, Standard};
use flatmill_core::format::{Survey, json, xml};
use flatmill_core::job::{Input, InputFormat};
use serde_json::{Value, json};

use super::text::Window;

/// How many rows speak for a delimiter.
const ROWS: usize = 20;

pub fn found(input: &Input, window: &Window) -> Option<Value> {
    let text = || window.measure.encoding.decode_lossy(&window.bytes);
    let paths = |survey: Survey| json!({ "kind": "paths", "paths": survey.seen });
    let segments = |standard| {
        let segments = edi::survey(standard, &window.bytes, window.measure.encoding, input.encoding.is_some());
        json!({ "kind": "segments", "segments": segments })
    };
    match input.format {
        InputFormat::Delimited => headings(input, window),
        InputFormat::Xml => Some(paths(xml::survey(&text()))),
        InputFormat::Json => Some(paths(json::survey(&text()))),
        InputFormat::X12 => Some(segments(Standard::X12)),
        InputFormat::Edifact => Some(segments(Standard::Edifact)),
        InputFormat::Fixed | InputFormat::Database => None,
    }
}

/// The format of a file that has paths or segments, as a job names it.
pub fn structured(bytes: &[u8], encoding: Encoding) -> Option<&'static str> {
    let (encoding, bom) = encoding.with_bom(bytes);
    let text = encoding.decode_lossy(&bytes[bom..]);
    let has_segments = |standard| !edi::survey(standard, &bytes[bom..], encoding, false).is_empty();
    match text.trim_start().chars().next()? {
        '<' if xml::survey(&text).seen.len() > 1 => Some("xml"),
        '[' | '{' if json::survey(&text).seen.len() > 1 => Some("json"),
        'I' if has_segments(Standard::X12) => Some("x12"),
        'U' if has_segments(Standard::Edifact) => Some("edifact"),
        _ => None,
    }
}

/// Unless the job says, the delimiter is that under which most rows are equally wide, and the first of them has the headings.
fn headings(input: &Input, window: &Window) -> Option<Value> {
    let lines = window.split().skip(input.header_lines.unwrap_or(0) as usize);
    let lines = lines.map(|(content, ..)| window.measure.encoding.decode_lossy(content));
    let lines: Vec<_> = lines.filter(|line| !line.trim().is_empty()).take(ROWS).collect();
    let mark = |text: &str| text.bytes().next().filter(u8::is_ascii_punctuation);
    let quote = mark(input.quote.as_deref().unwrap_or("\""));
    let escape = input.escape.as_deref().and_then(mark).filter(|&escape| Some(escape) != quote);
    let stated = input.delimiter.as_deref().and_then(|text| text.parse::<char>().ok());
    let tried = stated.map_or(USUAL.to_vec(), |stated| vec![stated]).into_iter().filter_map(|delimiter| {
        let marks = Marks::new(delimiter, quote, escape);
        let rows: Vec<_> = lines.iter().map(|line| marks.texts(line)).collect();
        let rank = |row: &Vec<String>| {
            (row.len() > 1, rows.iter().filter(|other| other.len() == row.len()).count(), row.len())
        };
        let (rank, first) = rows.iter().map(rank).zip(0usize..).min_by_key(|&(rank, _)| Reverse(rank))?;
        Some((rank, delimiter, rows, first))
    });
    let (_, delimiter, rows, first) = tried.min_by_key(|&(rank, ..)| Reverse(rank))?;
    let (has_headings, first) = (input.header != Some(false), if input.header_lines.is_some() { 0 } else { first });
    let sample = rows.get(first + usize::from(has_headings));
    let headings = rows[first].iter().enumerate().map(|(index, cell)| {
        let name = if has_headings { cell.trim().into() } else { format!("column_{}", index + 1) };
        json!({ "name": name, "column": index + 1, "sample": sample.and_then(|row| row.get(index)) })
    });
    Some(json!({ "kind": "headings", "delimiter": delimiter, "headings": Vec::from_iter(headings) }))
}
