//! Writes repaired values back into their line.

use super::Fixed;
use crate::blocks::{Block, Record};
use crate::format::lines::Ends;
use crate::layout::{LineLayout, Slot};
use crate::problem::show::Quoted;
use crate::value::stored::unhex;

pub(super) fn respell(
    fixed: &Fixed,
    block: &Block,
    record: &Record,
    values: &[(usize, &str)],
) -> Result<Vec<u8>, String> {
    let (layout, measure) = (fixed.layout(record), fixed.measure(block));
    let (encoding, space) = (measure.encoding, measure.ascii(" "));
    let length = |bytes: &[u8]| measure.length(bytes);
    let spaces = |count: usize| space.repeat(count / length(&space));
    let mut line = block.bytes[record.content()].to_vec();
    let (positions, before) = (fixed.positions(block, record), line.len());
    // A view that does not fit is repaired to null, but its bytes are another field's value and must stay.
    let is_written = |&(field, value): &(usize, &str)| !value.is_empty() || !shares_columns(layout, field);
    let values: Vec<_> = values.iter().copied().filter(is_written).collect();
    for &(field, value) in &values {
        let slot = positions.slot(layout.slots[field]).ok_or("a wrong count leaves its place in doubt")?;
        let mut text = match layout.stored[field] {
            true => {
                unhex(value).filter(|bytes| !bytes.is_empty()).ok_or("a stored number needs a `null` to be null")?
            }
            false => encoding.encode(value).map_err(|c| format!("{} does not have {c:?}", encoding.name()))?,
        };
        if let Some(width) = slot.width {
            let Some(room) = (width as usize).checked_sub(length(&text)) else {
                return Err(format!("{} is wider than its field, {width}", Quoted(value)));
            };
            let at = if layout.right_aligned[field] { 0 } else { text.len() };
            text.splice(at..at, spaces(room));
        }
        line.extend(spaces((slot.offset as usize).saturating_sub(length(&line))));
        let offset = |position: usize| measure.prefix(&line, position, true).unwrap_or(line.len());
        let range = offset(slot.offset as usize)..offset(slot.end());
        line.splice(range, text);
    }
    // Spaces would read as a number.
    let is_filled = |field: usize| {
        let slot = positions.slot(layout.slots[field]).filter(|_| values.iter().all(|(own, _)| *own != field));
        layout.stored[field] && slot.is_some_and(|slot| slot.end() > before && (slot.offset as usize) < line.len())
    };
    match fixed.lines.ends {
        _ if line.len() > before && (0..layout.slots.len()).any(is_filled) => {
            Err("the record ends before a stored number, for which there is no value".into())
        }
        Ends::Described(kind) if kind.write(line.len()).is_none() => Err("it is too long for a descriptor".into()),
        _ => Ok(line),
    }
}

fn shares_columns(layout: &LineLayout, field: usize) -> bool {
    let own = layout.slots[field];
    let overlaps = |other: &&Slot| (other.offset as usize) < own.end() && (own.offset as usize) < other.end();
    layout.slots.iter().filter(overlaps).count() > 1
}
