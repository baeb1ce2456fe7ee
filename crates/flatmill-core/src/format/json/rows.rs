//! The rows of a query: a line and an object each. Framing them as lines lets `when` choose their record types.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::cut::{Knife, cut};
use super::scan::{Scanner, Token};
use super::text::unescape;
use super::{Field, mark, spot};
use crate::encoding::Encoding;
use crate::format::fixed::Wanted;
use crate::format::lines::{LineFramer, Lines};
use crate::format::{Block, BlockSize, Cutter, Fault, Format, Framer, Grid, Record, Spot, Tester};
use crate::problem::{Cause, Kind};

pub struct Rows {
    pub lines: Lines,
    /// The number of each key that is read, from 0.
    pub keys: HashMap<Vec<u8>, usize>,
    /// One for each record type.
    pub layouts: Vec<Layout>,
}

pub struct Layout {
    pub fields: Vec<Field>,
    /// The number of each field's key. A computed field has none.
    pub keys: Vec<Option<usize>>,
    pub when: Vec<(usize, Wanted)>,
}

impl Format for Arc<Rows> {
    fn framer(&self, name: Arc<str>, size: BlockSize) -> Box<dyn Framer> {
        Box::new(LineFramer::new(name, self.lines.clone(), size, self.clone()))
    }
}

impl Rows {
    /// Each key's value, or where the line stops being one object.
    fn members(&self, line: &[u8], encoding: Encoding) -> Result<Vec<Spot>, usize> {
        let (mut scanner, mut spots) = (Scanner::default(), vec![Spot::default(); self.keys.len()]);
        let (mut name, mut key) = (Vec::new(), None);
        if scanner.next(line, true) != Ok(Some(Token::Object)) {
            return Err(scanner.start);
        }
        while scanner.depth > 0 {
            let token = scanner.next(line, true).ok().flatten().ok_or(scanner.at)?;
            if token == Token::Key && scanner.depth == 1 {
                name.clear();
                unescape(&line[scanner.start + 1..scanner.at - 1], encoding, &mut name);
                key = self.keys.get(&name);
            } else if let Some(&key) = key.take() {
                spot::note(&mut spots[key], spot::of(token, scanner.start..scanner.at, scanner.escaped));
            }
        }
        if scanner.next(line, true) == Ok(None) { Ok(spots) } else { Err(scanner.start) }
    }
}

impl Cutter for Rows {
    fn tester<'a>(&'a self, block: &'a Block) -> Tester<'a> {
        let (encoding, mut line) = (block.origin.encoding, Vec::new());
        Box::new(move |record: &Record, table: usize| {
            block.bytes[record.content()].clone_into(&mut line);
            let members = self.members(&line, encoding).unwrap_or_default();
            self.layouts[table].when.iter().all(|(key, wanted)| {
                let spot = members.get(*key).copied().unwrap_or_default();
                let cell = Knife::new(&mut line, 0..record.content().len(), encoding).cell(0, spot, &Field::default());
                wanted.takes(cell.text(&line))
            })
        })
    }

    fn essence(&self, text: &str) -> String {
        super::essence::of(text)
    }

    fn cut(&self, block: &mut Block, table: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Grid {
        let Layout { fields, keys, .. } = &self.layouts[table];
        let mut spots = Vec::with_capacity(rows.len() * keys.len());
        for &index in rows {
            let record = &block.records[index as usize];
            let (kind, words) = match self.members(&block.bytes[record.content()], block.origin.encoding) {
                _ if record.long => (Kind::LongLine, "the row is larger than the limit of 64 MiB".into()),
                Err(at) => (Kind::ExtraData, format!("the row is not a JSON object from its byte {}", at + 1)),
                Ok(members) => {
                    spots.extend(keys.iter().map(|key| key.map_or(Spot::default(), |key| members[key])));
                    continue;
                }
            };
            spots.extend(keys.iter().map(|_| spot::VOID));
            faults.push(Fault { record: index, field: None, value: None, cause: Cause::Said(kind, words.into()) });
        }
        let Block { bytes, records, origin, .. } = block;
        cut(fields, (bytes, origin.encoding), records, rows, |row| &spots[row * keys.len()..][..keys.len()], faults)
    }

    fn mark(&self, block: &Block, fault: &Fault) -> Range<usize> {
        let record = &block.records[fault.record as usize];
        let spot = || {
            let key = self.layouts.get(usize::from(record.table))?.keys[fault.field? as usize]?;
            Some(self.members(&block.bytes[record.content()], block.origin.encoding).ok()?[key])
        };
        mark(block, record, spot())
    }
}
