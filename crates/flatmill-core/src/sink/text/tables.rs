//! Renders the tables of a text output, each as a text of its own or all as one.

use arrow_array::RecordBatch;

use super::TextTable;
use crate::sink::render::{Rendered, Renderer};

pub struct TextRenderer {
    pub tables: Vec<TextTable>,
    /// Whether the tables go to one file, in which their rows stand in input order.
    pub is_mixed: bool,
}

impl Renderer for TextRenderer {
    fn render(&self, batches: &[RecordBatch], order: &[u16]) -> Vec<Rendered> {
        if self.is_mixed {
            return vec![Rendered { bytes: interleave(&self.tables, batches, order), rows: order.len() }];
        }
        let render = |(table, batch): (&TextTable, &RecordBatch)| Rendered {
            bytes: table.render(batch, None),
            rows: batch.num_rows(),
        };
        self.tables.iter().zip(batches).map(render).collect()
    }
}

/// `order` gives each row's table.
pub fn interleave(tables: &[TextTable], batches: &[RecordBatch], order: &[u16]) -> Vec<u8> {
    let render = |(table, batch): (&TextTable, _)| {
        let mut bounds = vec![0];
        (table.render(batch, Some(&mut bounds)), bounds)
    };
    let texts: Vec<_> = tables.iter().zip(batches).map(render).collect();
    let mut rows: Vec<_> =
        texts.iter().map(|(text, bounds)| bounds.windows(2).map(|row| &text[row[0]..row[1]])).collect();
    let mut out = Vec::with_capacity(texts.iter().map(|(text, _)| text.len()).sum());
    for &table in order {
        out.extend_from_slice(rows[usize::from(table)].next().expect("the order names no more rows than there are"));
    }
    assert!(rows.iter().all(|left| left.len() == 0), "the order names every row");
    out
}
