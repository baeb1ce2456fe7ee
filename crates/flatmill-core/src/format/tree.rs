//! How a job's record types stand to each other.

use std::sync::Arc;

use super::edi::Standard;
use super::{Block, Record};

#[derive(Clone)]
pub struct Tree {
    pub types: Vec<Node>,
    /// Whether the framer gives records their types and parents itself, as [`super::Nest`] tells.
    pub outlined: bool,
    /// Set if records are segments, which stand in envelopes and need not have a type.
    pub standard: Option<Standard>,
    /// Whether ignored lines are kept, for an output of the source itself.
    pub keeps_skipped: bool,
}

#[derive(Clone, Default)]
pub struct Node {
    pub name: Arc<str>,
    pub has_when: bool,
    pub parents: Vec<u16>,
    pub has_children: bool,
    pub trailer: bool,
    pub merge: bool,
    pub ignore: bool,
    /// In EDI input: the level of envelope that its segment opens, or that of a body.
    pub level: usize,
    /// Set if its verdict depends on records under it, so that no block may end among them: what would change that.
    pub held: Option<&'static str>,
    /// The fields whose cells join consecutive records into one document.
    pub key: Vec<usize>,
}

impl Node {
    /// How many of the open records, outermost first, stay open above one of this type, if it can stand among them.
    pub fn depth_among(&self, mut open: impl DoubleEndedIterator<Item = u16> + ExactSizeIterator) -> Option<usize> {
        if self.ignore || self.parents.is_empty() {
            return Some(0);
        }
        open.rposition(|table| self.parents.contains(&table)).map(|at| at + 1)
    }
}

impl Tree {
    pub fn node(&self, record: &Record) -> Option<&Node> {
        self.types.get(usize::from(record.table))
    }

    pub fn has_parents(&self) -> bool {
        self.types.iter().any(|node| !node.parents.is_empty())
    }

    pub fn is_keyed(&self) -> bool {
        self.types.iter().any(|node| !node.key.is_empty())
    }

    /// Whether a record of type `table` can have one of type `above` among its ancestors.
    pub fn is_under(&self, table: u16, above: u16) -> bool {
        let (mut seen, mut left) = (vec![false; self.types.len()], vec![table]);
        while let Some(next) = left.pop() {
            for &parent in &self.types[usize::from(next)].parents {
                if !std::mem::replace(&mut seen[usize::from(parent)], true) {
                    left.push(parent);
                }
            }
        }
        seen[usize::from(above)]
    }

    /// For each record from `from` on, whether it belongs to the keyed document of the record before it.
    /// The one at `from` is taken to start a document, unless it is under a keyed record.
    pub fn joined(&self, block: &mut Block, from: usize) -> Vec<bool> {
        let (bytes, padded, cutter) = (block.bytes.len(), block.padded.len(), block.origin.cutter.clone());
        let mut keys: Vec<Option<Vec<u8>>> = vec![None; block.records.len() - from];
        let mut cells = Vec::new();
        for (table, node) in self.types.iter().enumerate().filter(|(_, node)| !node.key.is_empty()) {
            let is_ours = |&index: &u32| usize::from(block.records[index as usize].table) == table;
            let rows: Vec<u32> = (from as u32..block.records.len() as u32).filter(is_ours).collect();
            let grid = cutter.cut(block, table, &rows, &mut Vec::new());
            for &field in &node.key {
                grid.column(field, &mut cells);
                for (&row, cell) in rows.iter().zip(&cells) {
                    let key = keys[row as usize - from].get_or_insert_default();
                    let own = match grid.is_stored(field) {
                        true => &block.bytes[cell.range()],
                        false => cell.text(&block.bytes).trim_matches([' ', '\0']).as_bytes(),
                    };
                    key.extend((own.len() as u32).to_le_bytes().iter().chain(own));
                }
            }
        }
        block.bytes.truncate(bytes);
        block.padded.truncate(padded);
        let is_keyed = |index: u32| self.node(&block.records[index as usize]).is_some_and(|node| !node.key.is_empty());
        let mut last = None;
        let joined = keys.into_iter().zip(from as u32..).map(|(key, index)| {
            if block.ancestors(index).any(is_keyed) {
                return true;
            }
            let same = key.is_some() && key == last;
            last = key;
            same
        });
        joined.collect()
    }
}
