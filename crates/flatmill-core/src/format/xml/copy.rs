//! Rejects and `source` output: the input's own bytes, less the records that went the other way.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use super::repair::{Edit, Repairer};
use super::text::trimmed;
use super::{ATTRIBUTE, EMPTY_ROOT, OWN_TEXT, ROOT_END, ROOT_START, Xml};
use crate::blocks::{Block, CopyKind, Extract, Joiner, ListedRecord, Record, Selection, Unwritable};
use crate::format::nested::{CopiedText, Enclosure, NestedNotes};

/// The kinds of pieces, beside those of marks. `ROOT_START` has the prolog too, and `ROOT_END` all that follows.
const BODY: u8 = 0;
const REJECT: u8 = 4;

pub(super) fn copy(job: &Xml, block: &Block, selection: &Selection<'_>) -> Result<CopiedText, Unwritable> {
    let (kept, is_source, nest) =
        (block.with_ancestors(selection.chosen.to_vec()), selection.kind == CopyKind::Source, NestedNotes::of(block));
    let (mut extract, mut edits) = (CopiedText::default(), Vec::new());
    extract.listed = selection.listed(&kept);
    for (place, top) in nest.top_records.iter().enumerate().filter(|(_, top)| is_source || kept[top.record as usize]) {
        let (records, whole) = (nest.records_in(place, kept.len()), top.start as usize..top.end as usize);
        let mut repairer = None;
        for (record, index) in block.records[records].iter().zip(top.record..) {
            if !kept[index as usize] {
                let is_outermost = record.parent == Record::NO_PARENT || kept[record.parent as usize];
                edits.extend(is_outermost.then(|| (record.content(), Vec::new())));
            } else if is_source {
                trim(job, block, index, &mut edits);
                for (field, value) in (selection.repairs)(index) {
                    let repairer = repairer.get_or_insert_with(|| Repairer::new(block, whole.clone()));
                    repairer.set(job, index, field, value).map_err(|why| Unwritable { line: record.line, why })?;
                }
            }
        }
        if let Some(repairer) = repairer {
            repairer.edits(&mut edits).map_err(|why| Unwritable { line: block.record(top.record).line, why })?;
        }
        if !is_source {
            splice(&block.bytes, whole, &mut edits, &mut extract.bytes);
            extract.end_fragment(REJECT, top.within.clone());
        }
    }
    // Without the root that is its record, nothing of an input is left.
    let is_lost = nest.top_records.first().is_some_and(|top| Enclosure::chain(&top.within).len() == 1) && !kept[0];
    if !is_source || is_lost {
        return Ok(extract);
    }
    let mark = |kind| nest.landmarks.iter().find(|mark| mark.kind == kind);
    let start = mark(ROOT_START).map_or(0, |mark| mark.end as usize);
    let end = mark(ROOT_END).map_or(nest.input_end as usize, |mark| mark.start as usize);
    let body = if mark(EMPTY_ROOT).is_some() { EMPTY_ROOT } else { BODY };
    for (kind, range) in [(ROOT_START, 0..start), (body, start..end), (ROOT_END, end..nest.input_end as usize)] {
        if !range.is_empty() {
            let edits = if kind == BODY { &mut edits } else { &mut Vec::new() };
            splice(&block.bytes, range, edits, &mut extract.bytes);
            extract.end_fragment(kind, None);
        }
    }
    Ok(extract)
}

/// Takes the white space from the ends of a record's elements that are fields.
fn trim(job: &Xml, block: &Block, index: u32, edits: &mut Vec<Edit>) {
    let record = &block.records[index as usize];
    for (spot, place) in NestedNotes::of(block).cells_of(index).iter().zip(&job.places[usize::from(record.record_type)])
    {
        if place.trims && spot.kind & (ATTRIBUTE | OWN_TEXT) == 0 {
            let whole = spot.bytes(record);
            let text = trimmed(&block.bytes, whole.clone());
            let ends = [whole.start..text.start, text.end..whole.end];
            edits.extend(ends.into_iter().filter(|end| !end.is_empty()).map(|end| (end, Vec::new())));
        }
    }
}

/// CopyKind some bytes, and uses up the edits to them. What lies inside a wider edit is dropped with it.
fn splice(bytes: &[u8], whole: Range<usize>, edits: &mut Vec<Edit>, out: &mut Vec<u8>) {
    edits.sort_by_key(|(range, text)| (range.start, !range.is_empty(), usize::MAX - range.end, text.is_empty()));
    let mut done = whole.start;
    for (range, text) in edits.drain(..) {
        if range.start >= done {
            out.extend_from_slice(&bytes[done..range.start]);
            out.extend_from_slice(&text);
        }
        done = done.max(range.end);
    }
    out.extend_from_slice(&bytes[done..whole.end]);
}

/// Several inputs share the first one's prolog and root, and a `source` has the last one's end.
#[derive(Default)]
pub(super) struct XmlJoiner {
    /// What is open around the last reject: the declaration, the root, and elements inside that.
    open: Vec<Arc<Enclosure>>,
    started: bool,
    end: Vec<u8>,
}

fn line(text: &[u8], out: &mut dyn Write) -> io::Result<()> {
    if text.is_empty() { Ok(()) } else { out.write_all(text).and_then(|()| out.write_all(b"\n")) }
}

impl XmlJoiner {
    fn close_to(&mut self, depth: usize, out: &mut dyn Write) -> io::Result<()> {
        self.open.drain(depth..).rev().try_for_each(|open| line(&open.closing, out))
    }
}

impl Joiner for XmlJoiner {
    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<ListedRecord>> {
        let copied = CopiedText::of(extract);
        for (fragment, bytes) in copied.fragments() {
            match fragment.kind {
                REJECT => {
                    let chain = Enclosure::chain(&fragment.within);
                    let pairs = self.open.iter().zip(&chain).enumerate();
                    let shared = pairs.take_while(|(depth, (open, own))| *depth < 2 || Arc::ptr_eq(open, own)).count();
                    self.close_to(shared, out)?;
                    chain[shared..].iter().try_for_each(|own| line(&own.opening, out))?;
                    self.open = chain;
                    line(bytes, out)?;
                }
                ROOT_START | EMPTY_ROOT if self.started => {}
                ROOT_END | EMPTY_ROOT => self.end = bytes.into(),
                _ => {
                    self.started = true;
                    out.write_all(bytes)?;
                }
            }
        }
        Ok(copied.listed.clone())
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.close_to(0, out)?;
        out.write_all(&std::mem::take(self).end)
    }
}
