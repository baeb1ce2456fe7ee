//! Writes repaired values back into their line.

use super::settings::Fixed;
use crate::blocks::{Block, Record};
use crate::format::lines::{LineEnds, Measure};
use crate::layout::{LineLayout, Slot};
use crate::problem::show::Quoted;
use crate::value::stored::unhex;

pub(super) fn respell(
    fixed: &Fixed,
    block: &Block,
    record: &Record,
    values: &[(usize, &str)],
) -> Result<Vec<u8>, String> {
    let layout = fixed.layout(record);
    let measure = fixed.measure(block);
    let positions = fixed.positions(block, record);
    let mut line = block.bytes[record.content()].to_vec();
    let original_len = line.len();
    // A field that overlaps another may be repaired to null, but its bytes must stay: they are the other's value too.
    let is_written = |&(field, value): &(usize, &str)| !value.is_empty() || !shares_columns(layout, field);
    let values: Vec<_> = values.iter().copied().filter(is_written).collect();
    for &(field, value) in &values {
        let slot = positions.slot(layout.slots[field]).ok_or("a wrong count leaves its place in doubt")?;
        let cell = spell(measure, layout, field, slot, value)?;
        line.extend(spaces(measure, (slot.offset as usize).saturating_sub(measure.length(&line))));
        let range = measure.offset_or_end(&line, slot.offset as usize)..measure.offset_or_end(&line, slot.end());
        line.splice(range, cell);
    }
    // The spaces that lengthen a short record must not fall in a stored number, where they would be read as its value.
    let is_padded_number = |field: usize| {
        let is_repaired = values.iter().any(|&(repaired, _)| repaired == field);
        let is_in_added_part = |slot: Slot| slot.end() > original_len && (slot.offset as usize) < line.len();
        layout.stored[field] && !is_repaired && positions.slot(layout.slots[field]).is_some_and(is_in_added_part)
    };
    match fixed.lines.ends {
        _ if line.len() > original_len && (0..layout.slots.len()).any(is_padded_number) => {
            Err("the record ends before a stored number, for which there is no value".into())
        }
        LineEnds::Described(kind) if kind.write(line.len()).is_none() => Err("it is too long for a descriptor".into()),
        _ => Ok(line),
    }
}

/// A value as the bytes of a field, padded to the slot's width.
/// The value of a stored number comes as hexadecimal digits.
fn spell(measure: Measure, layout: &LineLayout, field: usize, slot: Slot, value: &str) -> Result<Vec<u8>, String> {
    let encoding = measure.encoding;
    let mut cell = match layout.stored[field] {
        true => unhex(value).filter(|bytes| !bytes.is_empty()).ok_or("a stored number needs a `null` to be null")?,
        false => encoding.encode_or_explain(value)?,
    };
    if let Some(width) = slot.width {
        let Some(room) = (width as usize).checked_sub(measure.length(&cell)) else {
            return Err(format!("{} is wider than its field, {width}", Quoted(value)));
        };
        let at = if layout.right_aligned[field] { 0 } else { cell.len() };
        cell.splice(at..at, spaces(measure, room));
    }
    Ok(cell)
}

/// The spaces that fill this many positions.
fn spaces(measure: Measure, positions: usize) -> Vec<u8> {
    // Most calls need none, and are spared the encoding of a space.
    if positions == 0 {
        return Vec::new();
    }
    let space = measure.ascii(" ");
    space.repeat(positions / measure.length(&space))
}

fn shares_columns(layout: &LineLayout, field: usize) -> bool {
    let own = layout.slots[field];
    let overlaps = |other: &&Slot| (other.offset as usize) < own.end() && (own.offset as usize) < other.end();
    layout.slots.iter().filter(overlaps).count() > 1
}
