//! Chooses a block's messages, or parts of them, for a reject file or a `source` output.

use std::ops::Range;
use std::sync::Arc;

use super::envelope::{Due, MESSAGE};
use super::syntax::Syntax;
use super::{Part, Piece, Standard};
use crate::format::{Block, Choice, Copies, Entry, Extract, Unwritable};

/// A piece on its way to a file.
#[derive(Clone)]
pub struct Parcel {
    pub part: Part,
    pub bytes: Vec<u8>,
    /// Where its first segment starts, past any UNA.
    pub first: usize,
    pub syntax: Arc<Syntax>,
    /// Whether it is written for its own sake. The others are written only around those.
    pub wanted: bool,
    /// Those of the records in its bytes.
    pub entries: Vec<Entry>,
}

/// The chosen messages, and all envelopes.
///
/// A `source` has right trailers throughout, while a message that is rejected whole stays as it stood.
pub fn extract(standard: Standard, block: &Block, choice: &Choice<'_>) -> Result<Extract, Unwritable> {
    let (kept, is_source, mut extract) = (choice.kept(block), choice.copies == Copies::Source, Extract::default());
    let has_any = kept.contains(&true);
    for piece in block.pieces.iter().filter(|piece| has_any || !piece.is_message() || (choice.bare)(piece)) {
        let records = block.records_in(piece);
        let has_kept = kept[records.clone()].contains(&true);
        let wanted = match piece.part {
            Part::Message if records.is_empty() => (choice.bare)(piece),
            Part::Message => has_kept,
            Part::Other => !is_source && (choice.bare)(piece),
            Part::Trailer(_, true) if is_source => (choice.bare)(piece),
            Part::Header(_) | Part::Trailer(..) => has_kept && !is_source,
        };
        if piece.is_message() && !wanted {
            continue;
        }
        let (mut changes, mut entries) = (Vec::new(), Vec::new());
        for index in records {
            let (record, stays) = (&block.records[index], kept[index] || !piece.is_message());
            let values = Some((choice.values)(index as u32)).filter(|values| stays && !values.is_empty());
            let content = values.map(|values| block.origin.cutter.respell(block, record, &values)).transpose();
            changes.push((record.start as usize, stays, content.map_err(|why| (record.line, why))?));
            // A piece keeps its first and last segment, and the count in a trailer may be made right.
            let is_last = record.next as usize >= piece.bytes.end;
            let is_trailer = is_last && !matches!(piece.part, Part::Header(_));
            if stays || is_last || record.start as usize <= piece.first {
                let entry = (choice.entry)(index as u32);
                entries.extend(
                    entry.map(|entry| Entry { fingerprint: entry.fingerprint.filter(|_| !is_trailer), ..entry }),
                );
            }
        }
        let stands =
            changes.iter().all(|(_, kept, new)| *kept && new.is_none()) && !(is_source && piece.fault.is_some());
        let bytes = match stands {
            true => block.bytes[piece.bytes.clone()].to_vec(),
            false => rebuilt(standard, &block.bytes[..piece.bytes.end], piece, changes),
        };
        let (first, syntax) = (piece.first - piece.bytes.start, piece.syntax.clone());
        extract.parcels.push(Parcel { part: piece.part, bytes, first, syntax, wanted, entries });
    }
    Ok(extract)
}

/// A piece with `changes`: where each record starts, whether it stays, and its new content.
/// A segment that is no record shares the fate of the record before it.
fn rebuilt(standard: Standard, bytes: &[u8], piece: &Piece, changes: Vec<(usize, bool, Option<Vec<u8>>)>) -> Vec<u8> {
    let (syntax, mut changes) = (&piece.syntax, changes.into_iter().peekable());
    let (mut out, mut kept, mut due) = (bytes[piece.bytes.start..piece.first].to_vec(), true, None::<Due>);
    let segment = |at: usize| syntax.segment(bytes, at, true);
    let part = |range: Range<usize>| &bytes[range];
    for segment in std::iter::successors(segment(piece.first), |before| segment(before.next)) {
        let change = changes.next_if(|(start, ..)| *start == segment.tag);
        kept = change.as_ref().map_or(kept, |(_, stays, _)| *stays);
        let is_last = segment.next == bytes.len();
        if !(kept || is_last || segment.start == piece.first) {
            continue;
        }
        let mut content = change.and_then(|(.., new)| new).unwrap_or_else(|| part(segment.content()).to_vec());
        if piece.part == Part::Message {
            let control = || standard.control(MESSAGE, syntax, &content);
            let due = due.get_or_insert_with(|| Due { level: MESSAGE, control: control(), count: 0 });
            due.count += 1;
            if is_last {
                content = standard.mend(syntax, &content, due).unwrap_or(content);
            }
        }
        out.extend([part(segment.start..segment.tag), &content, part(segment.end..segment.next)].concat());
    }
    out
}
