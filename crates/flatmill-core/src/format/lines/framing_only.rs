//! A handler for lines that are not cut into cells.

use super::copy::LineCopier;
use crate::blocks::{Block, BlockProblem, Cutter, Explainer, Grid, Record, WhenTester};

/// The handler to give a framer when it is not yet known how to cut the lines. It gives no cells.
pub struct FramingOnly;

impl Cutter for FramingOnly {
    fn cut(&self, _: &mut Block, _: usize, rows: &[u32], _: &mut Vec<BlockProblem>) -> Grid {
        Grid::of_columns(Vec::new(), 0, rows.len())
    }

    /// These lines get their types once they have another handler.
    fn when_tester<'a>(&'a self, _: &'a Block) -> WhenTester<'a> {
        Box::new(|_, _| true)
    }
}

impl Explainer for FramingOnly {}

impl LineCopier for FramingOnly {
    fn line_essence(&self, block: &Block, record: &Record) -> String {
        block.text(record)
    }
}
