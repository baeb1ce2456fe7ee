//! The handler of lines that are only framed.

use super::copy::LineCopier;
use crate::blocks::{Block, BlockProblem, Cutter, Explainer, Grid, Record};

/// Stands in where lines are framed before it is known how to cut them, or where they need not be cut at all.
pub struct Uncut;

impl Cutter for Uncut {
    fn cut(&self, _: &mut Block, _: usize, rows: &[u32], _: &mut Vec<BlockProblem>) -> Grid {
        Grid::of_columns(Vec::new(), 0, rows.len())
    }
}

impl Explainer for Uncut {}

impl LineCopier for Uncut {
    fn line_essence(&self, block: &Block, record: &Record) -> String {
        block.text(record)
    }
}
