//! CopyKind a block's chosen records, with their repairs and without the others.

use std::ops::Range;

use super::Json;
use super::join::{GONE, Pruner, TEXT, is_space};
use super::repair::{CLASH, Repairer};
use crate::blocks::{Block, CopyKind, Record, Selection, Unwritable};
use crate::format::nested::{CopiedText, NestedNotes};

pub(super) fn copy(job: &Json, block: &Block, selection: &Selection<'_>) -> Result<CopiedText, Unwritable> {
    let (mut extract, mut done, kept) = (CopiedText::default(), 0, block.with_ancestors(selection.chosen.to_vec()));
    let (text, is_source) =
        (&block.bytes[..NestedNotes::of(block).input_end as usize], selection.kind == CopyKind::Source);
    extract.listed = selection.listed(&kept);
    let has_crlf = !is_source && memchr::memchr(b'\n', text).is_some_and(|at| text[..at].ends_with(b"\r"));
    for (place, top) in NestedNotes::of(block).top_records.iter().enumerate() {
        let gap = &text[std::mem::replace(&mut done, top.end as usize)..top.start as usize];
        let records = NestedNotes::of(block).records_in(place, block.records.len());
        match (is_source, kept[records.start]) {
            (true, true) => {
                extract.bytes.extend_from_slice(gap);
                write(job, block, selection, &kept, records, &mut extract.bytes)?;
            }
            (true, false) => {
                extract.bytes.extend_from_slice(gap);
                extract.end_fragment(GONE, None);
            }
            (false, true) => {
                extract.bytes.extend_from_slice(if top.within.is_some() { indent(gap) } else { b"" });
                write(job, block, selection, &kept, records, &mut extract.bytes)?;
                extract.end_fragment(has_crlf.into(), top.within.clone());
            }
            (false, false) => {}
        }
    }
    if is_source && !text.is_empty() {
        extract.bytes.extend_from_slice(&text[done..]);
        extract.end_fragment(TEXT, None);
    }
    Ok(extract)
}

/// The line end and the spaces that `gap` ends in, if it ends in a new line.
fn indent(gap: &[u8]) -> &[u8] {
    let spaces = &gap[gap.len() - gap.iter().rev().take_while(|byte| is_space(byte)).count()..];
    memchr::memrchr(b'\n', spaces).map_or(b"", |at| &spaces[at - usize::from(spaces[..at].ends_with(b"\r"))..])
}

/// Writes the records of one top.
fn write(
    job: &Json,
    block: &Block,
    selection: &Selection<'_>,
    kept: &[bool],
    records: Range<usize>,
    out: &mut Vec<u8>,
) -> Result<(), Unwritable> {
    let (encoding, top) = (block.origin.encoding, &block.records[records.start]);
    // What takes the place of some bytes: nothing, for a record that is left out.
    let mut edits = Vec::<(Range<usize>, Option<String>)>::new();
    for index in records {
        let record @ &Record { start, record_type, parent, line, .. } = &block.records[index];
        if !kept[index] {
            edits.extend(kept[parent as usize].then(|| (record.content(), None)));
        } else if let values @ [_, ..] = &(selection.repairs)(index as u32)[..] {
            let written = block.origin.recoded_from.unwrap_or(encoding);
            let repairer = Repairer { record: &block.bytes[record.content()], encoding, written };
            let own = repairer.edits(
                &job.fields[usize::from(record_type)],
                NestedNotes::of(block).cells_of(index as u32),
                values,
            );
            let moved = |bytes: Range<usize>| start as usize + bytes.start..start as usize + bytes.end;
            edits.extend(
                own.map_err(|why| Unwritable { line, why })?
                    .into_iter()
                    .map(|(bytes, json)| (moved(bytes), Some(json))),
            );
        }
    }
    edits.sort_by_key(|(bytes, json)| (bytes.start, !bytes.is_empty(), json.is_some()));
    edits.dedup_by(|later, first| later == first && !first.0.is_empty());
    let (mut pruner, mut done, mut is_gone) = (Pruner::default(), top.start as usize, false);
    for (bytes, json) in edits {
        match block.bytes.get(done..bytes.start) {
            Some(before) => pruner.text(before, out),
            None if is_gone => continue,
            None => return Err(Unwritable { line: top.line, why: CLASH.into() }),
        }
        (done, is_gone) = (bytes.end, json.is_none());
        match json {
            Some(json) => pruner.text(&encoding.encode(&json).expect("what it lacks is escaped"), out),
            None => pruner.leave_out(out),
        }
    }
    pruner.text(&block.bytes[done..top.end as usize], out);
    Ok(())
}
