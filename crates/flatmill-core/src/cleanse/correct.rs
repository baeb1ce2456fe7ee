//! Makes corrections, in the order in which they are given.
//!
//! A line is rewritten before it is outlined, since its type, its key and the places of its fields follow from its bytes.
//! The records of other formats are outlined as they are framed. There a correction takes the place of a cell, and is
//! written into the record only if that is copied.

use super::cleanser::Cleanser;
use super::correction::{CorrectedCell, Correction};
use super::read::pad_for_kernels;
use super::rules::RecordRules;
use crate::blocks::{Block, BlockProblem, Cell, CutRecords, Record, Role, Selection};
use crate::layout::stored_hex;
use crate::problem::show::Quoted;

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
        let text = match self.rules[record_type].fields[field].stored_reader() {
            Some(reader) => {
                let number = correction.text.trim();
                &stored_hex(number, reader)
                    .ok_or_else(|| format!("{} is no number that the field can hold", Quoted(number)))?
            }
            None => &correction.text,
        };
        let content = block.copier().rewrite_line(block, &record, Some(field), text)?;
        // Columns that another field reads too are never emptied.
        match content == block.bytes[record.content()] {
            true => Err("it leaves the line as it was".into()),
            false => Ok(content),
        }
    }

    /// Changes the cells of a block that has just been cut, withdraws their problems, and lists those cells.
    pub(super) fn correct_cells<'c>(
        &self,
        block: &mut Block,
        cut: &mut [CutRecords],
        problems: &mut Vec<BlockProblem>,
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
                problems.retain(|problem| (problem.record, problem.field) != (record, Some(field as u32)));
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
        if block.origin.handler.decides_type(record_type, field) {
            return Err("a `when` tests this element, so it must be corrected in the file".into());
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
        let fields = &self.rules[*record_type].fields;
        for (other, rules) in fields.iter().enumerate() {
            if rules.source == fields[field].source || (old.size() > 0 && grid.cell_as_cut(other, row) == old) {
                grid.replace(other, row, new);
            }
        }
    }

    /// The indexes of a cell's record type and field. Either may have been renamed, if that leaves no doubt.
    fn find_field(&self, cell: &CorrectedCell) -> Result<(usize, usize), String> {
        let gone = || "the job no longer has this field in this place".to_owned();
        let is_type = |rules: &RecordRules| *rules.name == *cell.record_type || self.rules.len() == 1;
        let record_type = self.rules.iter().position(is_type).ok_or_else(gone)?;
        let fields = &self.rules[record_type].fields;
        let readers: Vec<_> = (0..fields.len()).filter(|&field| *fields[field].source == *cell.source).collect();
        let is_it = |&&field: &&usize| fields[field].label.name == cell.field || readers.len() == 1;
        readers.iter().find(is_it).map(|&field| (record_type, field)).ok_or_else(gone)
    }
}

fn corrections_for<'c>(block: &Block, corrections: &'c [Correction]) -> Vec<&'c Correction> {
    let is_for_it = |correction: &&Correction| {
        block.role == Role::Records && *correction.file == *block.origin.name && !correction.is_refused()
    };
    corrections.iter().filter(is_for_it).collect()
}

/// Headers are read before any correction is made, so they would keep the old text of the lines in `picked`.
pub(super) fn refuse_for_headers(picked: &Block, corrections: &[Correction]) {
    // The first record stands for the input as a whole.
    let is_picked = |correction: &&Correction| {
        *correction.file == *picked.origin.name && picked.records[1..].iter().any(|line| line.line == correction.line)
    };
    for correction in corrections.iter().filter(is_picked) {
        correction.refuse("a header reads this line too, so it must be corrected in the file");
    }
}

fn check_record(block: &Block, record: u32, correction: &Correction) -> Result<(), String> {
    if block.fingerprint(record) != correction.fingerprint {
        return Err(ANOTHER_RECORD.into());
    }
    Ok(())
}

fn check_text(correction: &Correction) -> Result<(), String> {
    if correction.text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("type the right character in place of each �, which stands for bad bytes".into());
    }
    if correction.text.contains(['\r', '\n', '\u{85}']) {
        return Err("a correction has no line end".into());
    }
    Ok(())
}
