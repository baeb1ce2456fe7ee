//! Writes repaired values back into their line.

use super::Fixed;
use crate::format::{Block, Record};
use crate::job::Unit;
use crate::problem::show::Quoted;

pub fn respell(fixed: &Fixed, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
    let (layout, measure) = (&fixed.layouts[usize::from(record.table)], fixed.measure(block));
    let (encoding, space) = (measure.encoding, measure.ascii(" "));
    let length = |bytes: &[u8]| match measure.unit {
        Unit::Bytes => bytes.len(),
        Unit::Chars => encoding.advance(bytes, usize::MAX, true).0,
    };
    let spaces = |count: usize| space.repeat(count / length(&space));
    let mut line = block.bytes[record.content()].to_vec();
    for &(field, value) in values {
        let slot = layout.slots[field];
        let mut text = encoding.encode(value).map_err(|c| format!("{} does not have {c:?}", encoding.name()))?;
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
    Ok(line)
}
