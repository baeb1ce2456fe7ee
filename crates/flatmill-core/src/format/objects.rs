//! JSON Lines in which each record is one object, and each cell one of its members.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::fixed::Wanted;
use super::lines::{LineFramer, Lines};
use super::{Block, BlockSize, Cell, Cutter, Fault, Format, Framer, Grid, Record, Tester};
use crate::problem::{Cause, Kind};

pub struct Objects {
    pub lines: Lines,
    /// One for each record type.
    pub layouts: Vec<Layout>,
}

pub struct Layout {
    /// One for each field. A computed field has none.
    pub keys: Vec<Option<String>>,
    pub when: Vec<(String, Wanted)>,
}

impl Format for Arc<Objects> {
    fn framer(&self, name: Arc<str>, size: BlockSize) -> Box<dyn Framer> {
        Box::new(LineFramer::new(name, self.lines.clone(), size, self.clone()))
    }
}

/// Each member's text. That of a null is empty.
fn members(line: &[u8]) -> serde_json::Result<HashMap<String, String>> {
    let text = |value: &RawValue| match value.get() {
        "null" => Ok(String::new()),
        quoted if quoted.starts_with('"') => serde_json::from_str(quoted),
        bare => Ok(bare.into()),
    };
    let raw: HashMap<String, &RawValue> = serde_json::from_slice(line)?;
    raw.into_iter().map(|(key, value)| Ok((key, text(value)?))).collect()
}

impl Cutter for Objects {
    fn tester<'a>(&'a self, block: &'a Block) -> Tester<'a> {
        Box::new(move |record: &Record, table: usize| {
            let members = members(&block.bytes[record.content()]).unwrap_or_default();
            self.layouts[table]
                .when
                .iter()
                .all(|(key, wanted)| wanted.takes(members.get(key).map_or("", String::as_str)))
        })
    }

    fn respell(&self, _: &Block, _: &Record, _: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        Err("rows have no source to write".into())
    }

    fn cut(&self, block: &mut Block, table: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Grid {
        let keys = &self.layouts[table].keys;
        let mut cells = vec![Cell::VOID; rows.len() * keys.len()];
        for (row, &index) in rows.iter().enumerate() {
            let (record, bytes) = (block.records[index as usize], &mut block.bytes);
            let (kind, words) = match members(&bytes[record.content()]) {
                _ if record.long => (Kind::LongLine, "the row is larger than the limit of 64 MiB".into()),
                Err(error) => (Kind::ExtraData, format!("the row is not a JSON object from column {}", error.column())),
                Ok(members) => {
                    for (field, key) in keys.iter().enumerate() {
                        let text = key.as_ref().and_then(|key| members.get(key)).map_or("", String::as_str);
                        cells[field * rows.len() + row] = Cell::new(bytes.len()..bytes.len() + text.len());
                        bytes.extend_from_slice(text.as_bytes());
                    }
                    continue;
                }
            };
            faults.push(Fault { record: index, field: None, value: None, cause: Cause::Said(kind, words.into()) });
        }
        Grid::of_columns(cells, rows.len(), rows.len())
    }

    fn mark(&self, block: &Block, fault: &Fault) -> Range<usize> {
        let record = &block.records[fault.record as usize];
        let text = block.text(record);
        let value = || {
            let key = self.layouts.get(usize::from(record.table))?.keys[fault.field? as usize].as_ref()?;
            let value = serde_json::from_str::<HashMap<String, &RawValue>>(&text).ok()?.remove(key)?.get();
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            Some(start..start + value.len())
        };
        value().unwrap_or(0..text.len())
    }
}
