//! Chooses a block's messages, or parts of them, for a reject file or a `source` output.

use std::ops::Range;
use std::sync::Arc;

use super::Standard;
use super::cut::Segments;
use super::envelope::{Due, MESSAGE};
use super::section::{EdiNotes, EdiSection, SectionKind};
use super::syntax::Syntax;
use crate::blocks::{Block, CopyKind, Extract, ListedRecord, Selection, Unwritable};

/// A section on its way to a file.
#[derive(Clone)]
pub(super) struct Parcel {
    pub kind: SectionKind,
    pub bytes: Vec<u8>,
    /// Where its first segment starts, past any UNA.
    pub first: usize,
    pub syntax: Arc<Syntax>,
    /// Whether it is written for its own sake. The others are written only around those.
    pub wanted: bool,
    /// Those of the records in its bytes.
    pub entries: Vec<ListedRecord>,
}

/// The chosen messages, and all envelopes.
///
/// A `source` has right trailers throughout, while a message that is rejected whole stays as it stood.
pub(super) fn extract(segments: &Segments, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable> {
    let (kept, is_source, mut parcels) =
        (block.with_ancestors(selection.chosen.to_vec()), selection.kind == CopyKind::Source, Vec::new());
    let standard = segments.0.standard;
    let takes_empty = |section: &EdiSection| (selection.takes_empty_section)(&section.outline(&block.records));
    let has_any = kept.contains(&true);
    for section in
        EdiNotes::sections(block).iter().filter(|section| has_any || !section.is_message() || takes_empty(section))
    {
        let records = section.records(&block.records);
        let has_kept = kept[records.clone()].contains(&true);
        let wanted = match section.kind {
            SectionKind::Message if records.is_empty() => takes_empty(section),
            SectionKind::Message => has_kept,
            SectionKind::Other => !is_source && takes_empty(section),
            SectionKind::Trailer(_, true) if is_source => takes_empty(section),
            SectionKind::Header(_) | SectionKind::Trailer(..) => has_kept && !is_source,
        };
        if section.is_message() && !wanted {
            continue;
        }
        let (mut changes, mut entries) = (Vec::new(), Vec::new());
        for index in records {
            let (record, stays) = (&block.records[index], kept[index] || !section.is_message());
            let values = Some((selection.repairs)(index as u32)).filter(|values| stays && !values.is_empty());
            let content = values.map(|values| segments.respell(block, record, &values)).transpose();
            changes.push((record.start as usize, stays, content.map_err(|why| Unwritable { line: record.line, why })?));
            // A section keeps its first and last segment, and the count in a trailer may be made right.
            let is_last = record.next as usize >= section.bytes.end;
            let is_trailer = is_last && !matches!(section.kind, SectionKind::Header(_));
            if stays || is_last || record.start as usize <= section.first {
                let entry = (selection.listing)(index as u32);
                entries.extend(
                    entry.map(|entry| ListedRecord { fingerprint: entry.fingerprint.filter(|_| !is_trailer), ..entry }),
                );
            }
        }
        let stands =
            changes.iter().all(|(_, kept, new)| *kept && new.is_none()) && !(is_source && section.problem.is_some());
        let bytes = match stands {
            true => block.bytes[section.bytes.clone()].to_vec(),
            false => rebuilt(standard, &block.bytes[..section.bytes.end], section, changes),
        };
        let (first, syntax) = (section.first - section.bytes.start, section.syntax.clone());
        parcels.push(Parcel { kind: section.kind, bytes, first, syntax, wanted, entries });
    }
    let has_output = parcels.iter().any(|parcel| parcel.wanted);
    Ok(Extract::new(parcels, has_output))
}

/// A section with `changes`: where each record starts, whether it stays, and its new content.
/// A segment that is no record shares the fate of the record before it.
fn rebuilt(
    standard: Standard,
    bytes: &[u8],
    section: &EdiSection,
    changes: Vec<(usize, bool, Option<Vec<u8>>)>,
) -> Vec<u8> {
    let (syntax, mut changes) = (&section.syntax, changes.into_iter().peekable());
    let (mut out, mut kept, mut due) = (bytes[section.bytes.start..section.first].to_vec(), true, None::<Due>);
    let segment = |at: usize| syntax.segment(bytes, at, true);
    let part = |range: Range<usize>| &bytes[range];
    for segment in std::iter::successors(segment(section.first), |before| segment(before.next)) {
        let change = changes.next_if(|(start, ..)| *start == segment.tag);
        kept = change.as_ref().map_or(kept, |(_, stays, _)| *stays);
        let is_last = segment.next == bytes.len();
        if !(kept || is_last || segment.start == section.first) {
            continue;
        }
        let mut content = change.and_then(|(.., new)| new).unwrap_or_else(|| part(segment.content()).to_vec());
        if section.kind == SectionKind::Message {
            let control = || standard.control(MESSAGE, syntax, &content);
            let due = due.get_or_insert_with(|| Due { level: MESSAGE, control: control(), count: 0 });
            due.count += 1;
            if is_last {
                content = standard.corrected(syntax, &content, due).unwrap_or(content);
            }
        }
        out.extend([part(segment.start..segment.tag), &content, part(segment.end..segment.next)].concat());
    }
    out
}
