//! Watches the columns that have neither a heading nor a field, for a job with `extra_columns = "stop"`.

use std::collections::HashSet;
use std::sync::Arc;

use super::input::DelimitedInput;
use super::syntax::as_utf8;
use crate::blocks::Block;
use crate::error::Result;
use crate::format::extra_columns::ExtraColumnStop;

pub(super) struct UnnamedColumns {
    input: Arc<DelimitedInput>,
    stop: Arc<ExtraColumnStop>,
    /// The indexes of the other columns.
    named: HashSet<usize>,
    /// How many columns the input has. A cell past the end of the heading row is a fault of its own row.
    width: usize,
}

impl UnnamedColumns {
    /// `None` if there is nothing to watch.
    pub(super) fn new(input: &Arc<DelimitedInput>, named: HashSet<usize>) -> Option<UnnamedColumns> {
        let stop = input.job.extra_columns.clone()?;
        let width = if input.job.header { input.headings.len() } else { usize::MAX };
        let has_unnamed = (0..width).any(|index| !named.contains(&index));
        has_unnamed.then(|| UnnamedColumns { input: input.clone(), stop, named, width })
    }

    pub(super) fn check_are_empty(&self, block: &Block) -> Result<()> {
        let DelimitedInput { syntax, measure, .. } = &*self.input;
        let first_unnamed = (0..).take_while(|index| self.named.contains(index)).count();
        let mut decoded = Vec::new();
        self.stop.check_rows(block, |record| {
            let row = as_utf8(measure.encoding, &block.bytes[self.input.readable(&block.bytes, record)], &mut decoded);
            let mut cells = syntax.spans(row).enumerate().take(self.width).skip(first_unnamed);
            let filled = cells.find(|(index, span)| !syntax.is_blank_cell(row, *span) && !self.named.contains(index));
            filled.map(|(index, _)| index)
        })
    }
}
