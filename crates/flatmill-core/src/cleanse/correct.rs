//! Makes corrections, in the order in which they are given.
//!
//! A line is rewritten before it is outlined, since its type, its key and the places of its fields follow from its bytes.
//! The records of other formats are outlined as they are framed. There a correction takes the place of a cell, and is
//! written into the record only if that is copied.

use super::cleanser::Cleanser;
use super::correction::{CorrectedCell, Correction};
use super::read::pad_for_kernels;
use super::rules::FieldRules;
use crate::blocks::{Block, Cell, CutRecords, Record, Role, Selection, fingerprint};

const ANOTHER_RECORD: &str = "another record is in its place now";

/// A correction that has taken the place of one of a block's cells.
pub(super) struct ReplacedCell<'c> {
    pub record: u32,
    pub field: usize,
    pub text: &'c str,
}

impl Cleanser {
    /// `block` is as its framer gave it.
    pub fn correct_lines(&self, block: &mut Block, corrections: &[Correction]) {
        if !block.copier().has_lines() {
            return;
        }
        // Two cells of a line may both have been typed before either was tried, and so name the same state of it.
        let mut earlier_states = Vec::new();
        for correction in corrections_for(block, corrections) {
            let Ok(index) = block.records.binary_search_by_key(&correction.line, |record| record.line) else {
                continue;
            };
            let state = (index, correction.fingerprint);
            let is_known = correction.cell.is_some() && earlier_states.contains(&state);
            let same_record = if is_known { Ok(()) } else { check_record(block, index as u32, correction) };
            let content = same_record.and_then(|()| self.corrected_line(block, index, correction));
            match correction.cell {
                Some(_) => earlier_states.extend(content.is_ok().then_some(state)),
                None => earlier_states.retain(|&(other, _)| other != index),
            }
            _ = correction.outcome.set(content.map(|content| block.replace_content(index, &content)));
        }
    }

    fn corrected_line(&self, block: &Block, index: usize, correction: &Correction) -> Result<Vec<u8>, String> {
        check_text(correction)?;
        let record = block.records[index];
        if record.long {
            return Err("the line is longer than `max_line_length`".into());
        }
        let Some(cell) = &correction.cell else {
            return block.copier().rewrite_line(block, &record, None, &correction.text);
        };
        let (record_type, field) = self.find_field(cell)?;
        let record = Record { record_type: record_type as u16, ..record };
        block.copier().rewrite_line(block, &record, Some(field), &correction.text)
    }

    /// Changes the cells of a block that has just been cut, and lists those that it has changed.
    pub(super) fn correct_cells<'c>(
        &self,
        block: &mut Block,
        cut: &mut [CutRecords],
        corrections: &'c [Correction],
    ) -> Vec<ReplacedCell<'c>> {
        let mut replaced: Vec<ReplacedCell<'c>> = Vec::new();
        if block.copier().has_lines() {
            return replaced;
        }
        for correction in corrections_for(block, corrections) {
            let Some(record) = block.record_with_index(correction.index) else { continue };
            let field = self.correctable_field(block, record, correction);
            if let Ok(field) = field {
                self.replace_cell(block, cut, record, field, &correction.text);
                replaced.retain(|earlier| (earlier.record, earlier.field) != (record, field));
                replaced.push(ReplacedCell { record, field, text: &correction.text });
            }
            _ = correction.outcome.set(field.map(drop));
        }
        replaced
    }

    fn correctable_field(&self, block: &Block, record: u32, correction: &Correction) -> Result<usize, String> {
        check_record(block, record, correction)?;
        check_text(correction)?;
        let cell = correction.cell.as_ref().ok_or("the record is no line")?;
        let (record_type, field) = self.find_field(cell)?;
        if usize::from(block.record(record).record_type) != record_type {
            return Err(ANOTHER_RECORD.into());
        }
        if self.tree.types[record_type].document_key.contains(&field) {
            return Err("the field is part of the `document`'s key, so it must be corrected in the file".into());
        }
        // A message that is copied with a change gets a new count, which would hide that segments are missing.
        if block.section_of(record as usize).is_some_and(|section| section.problem.is_some()) {
            return Err("its envelope is wrong too, which must be corrected in the file".into());
        }
        // The record may still be rejected for another reason, and is then copied with its corrections.
        let chosen: Vec<bool> = (0..block.records.len() as u32).map(|other| other == record).collect();
        let repairs = |other| Vec::from_iter((other == record).then_some((field, &*correction.text)));
        let trial = block.copier().copy(block, &Selection { repairs: &repairs, ..Selection::only(&chosen) });
        trial.map(|_| field).map_err(|unwritable| unwritable.why)
    }

    /// Any other field that reads the same bytes gets the new text too.
    fn replace_cell(&self, block: &mut Block, cut: &mut [CutRecords], record: u32, field: usize, text: &str) {
        let CutRecords { record_type, records, grid } = &mut cut[usize::from(block.record(record).record_type)];
        let row = records.binary_search(&record).expect("a record is cut with its type");
        let old = grid.cell_as_cut(field, row);
        let new = Cell::new(block.bytes.len()..block.bytes.len() + text.len());
        block.bytes.extend(text.bytes());
        pad_for_kernels(&mut block.bytes);
        for other in 0..self.rules[*record_type].fields.len() {
            if other == field || (old.size() > 0 && grid.cell_as_cut(other, row) == old) {
                grid.replace(other, row, new);
            }
        }
    }

    /// The indexes of a cell's record type and field.
    fn find_field(&self, cell: &CorrectedCell) -> Result<(usize, usize), String> {
        let is_it = |field: &FieldRules| {
            field.value.is_none() && field.label.name == cell.field && field.label.position == cell.position
        };
        let record_type = self.rules.iter().position(|rules| *rules.name == *cell.record_type);
        let found = record_type.and_then(|own| Some((own, self.rules[own].fields.iter().position(is_it)?)));
        found.ok_or_else(|| "the job no longer has this field in this place".into())
    }
}

fn corrections_for<'c>(block: &Block, corrections: &'c [Correction]) -> Vec<&'c Correction> {
    let is_for_it = |correction: &&Correction| block.role == Role::Records && *correction.file == *block.origin.name;
    corrections.iter().filter(is_for_it).collect()
}

fn check_record(block: &Block, record: u32, correction: &Correction) -> Result<(), String> {
    if fingerprint(&block.copier().essence(block, record)) != correction.fingerprint {
        return Err(ANOTHER_RECORD.into());
    }
    Ok(())
}

fn check_text(correction: &Correction) -> Result<(), String> {
    if correction.text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("type the right character in place of each �, which stands for bad bytes".into());
    }
    if correction.text.contains(['\r', '\n']) {
        return Err("a correction has no line end".into());
    }
    Ok(())
}
