//! Renders the tables of a text output, each as a text of its own or all as one.

use arrow_array::RecordBatch;

use super::table::TextTable;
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

/// Renders the rows of several tables as one text. `order` gives the table of each row in turn.
pub(super) fn interleave(tables: &[TextTable], batches: &[RecordBatch], order: &[u16]) -> Vec<u8> {
    let render = |(table, batch): (&TextTable, _)| {
        let mut row_bounds = vec![0];
        (table.render(batch, Some(&mut row_bounds)), row_bounds)
    };
    let texts: Vec<_> = tables.iter().zip(batches).map(render).collect();
    let mut rows_left: Vec<_> =
        texts.iter().map(|(text, row_bounds)| row_bounds.windows(2).map(|row| &text[row[0]..row[1]])).collect();
    let mut out = Vec::with_capacity(texts.iter().map(|(text, _)| text.len()).sum());
    for &table in order {
        out.extend_from_slice(
            rows_left[usize::from(table)].next().expect("the order names no more rows than there are"),
        );
    }
    assert!(rows_left.iter().all(|rows| rows.len() == 0), "the order names every row");
    out
}
