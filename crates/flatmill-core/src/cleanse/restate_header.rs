//! Makes right the totals that `[[header]]` fields state in a `source` output.

use std::sync::Arc;

use super::cleanser::Cleanser;
use super::header::{HeaderPicker, LineSlot};
use super::restate::Round;
use super::settings::Settings;
use super::total::Stated;
use super::total_cells::cell_behind;
use crate::blocks::{Block, Handler, Origin, Record, Role, Unwritable};
use crate::value::column::value_at;

impl Cleanser {
    /// Changes those lines of a block on which a header states a wrong total. Nothing may be cut after this.
    /// `handler` is that of the picker's lines.
    pub fn restate_headers(
        &self,
        block: &mut Block,
        (picker, handler): (&HeaderPicker, Arc<dyn Handler>),
        settings: &Settings,
        round: &mut Round,
    ) -> Result<(), Unwritable> {
        let fields = &picker.cleanser.rules[0].fields;
        let value_of = |field: usize| value_at(&settings.headers[field], 0).into_owned();
        let is_free = |field: usize| self.totals.iter().all(|total| total.stated != Stated::Header(field));
        for (index, total) in self.totals.iter().enumerate().filter(|(_, total)| !total.is_strict) {
            if let Stated::Header(stated) = total.stated
                && let Some(&figure) = round.late_figures.get(&(0, index)).or(round.earlier_figures.get(&(0, index)))
                && !total.agrees(&value_of(stated), figure)
                && let Some(field) = cell_behind(fields, stated, &value_of, &is_free)
                && let Some(LineSlot { line, slot }) = picker.fields[field].cell
                && let first_own = block.own_records().start
                && let mut lines = block.records[first_own..].iter_mut().chain(&mut block.skipped)
                && let Some(record) = lines.find(|record| record.line == settings.header_lines[field])
            {
                // The line is read as the picker read it: alone in a block, with its place among the picked as its type.
                let origin = Origin { handler: handler.clone(), ..Origin::clone(&block.origin) };
                let mut alone = Block::new(Arc::new(origin), Role::Header);
                let mut picked = Record { record_type: line as u16, parent: Record::NO_PARENT, ..*record };
                picked.move_to(&block.bytes, &mut alone.bytes);
                alone.records.push(picked);
                let cell = alone.cut(line, &[0], &mut Vec::new()).cell_as_cut(slot, 0);
                let old = &alone.bytes[cell.range()];
                let Some(text) = round.respell(&fields[field], old, (figure, total.scale), record.line) else {
                    continue;
                };
                let content = alone.copier().rewrite_line(&alone, &picked, Some(slot), &text);
                alone.replace_content(0, &content.map_err(|why| Unwritable { line: record.line, why })?);
                let mut new = alone.records[0];
                new.move_to(&alone.bytes, &mut block.bytes);
                *record = Record { start: new.start, end: new.end, next: new.next, ..*record };
            }
        }
        Ok(())
    }
}
