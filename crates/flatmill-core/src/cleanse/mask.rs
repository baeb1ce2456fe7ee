//! Keeps the values of `sensitive` fields out of what is shown of a record.

use std::ops::Range;

use super::cleanser::Cleanser;
use super::columns::BlockColumns;
use super::rules::FieldRules;
use crate::blocks::{Block, BlockProblem, Nesting};
use crate::problem::{Cause, Excerpt, Kind, Secrecy};

impl FieldRules {
    fn has_sensitive_cell(&self) -> bool {
        self.value.is_none() && self.label.secrecy != Secrecy::Open
    }
}

impl Cleanser {
    /// How much may be shown of one field of a record or, with none, of any part of its text.
    pub(super) fn secrecy(&self, columns: &BlockColumns<'_>, record: u32, field: Option<u32>) -> Secrecy {
        if !self.has_sensitive_fields {
            return Secrecy::Open;
        }
        let Some((fields, field)) = self.sure_fields(columns, record).zip(field) else {
            return self.secrecy_of_any_text();
        };
        let own = &fields[field as usize];
        if own.label.secrecy != Secrecy::Open || own.value.is_some() {
            return own.label.secrecy;
        }
        let cell = columns.cell(record, field).range();
        let overlaps = |(index, other): (u32, &FieldRules)| {
            let secret = columns.cell(record, index).range();
            let has_same_bytes = secret.start.max(cell.start) < secret.end.min(cell.end);
            has_same_bytes || (other.source == own.source && columns.has_content(record, index))
        };
        let is_exposed = (0..).zip(fields).filter(|(_, other)| other.has_sensitive_cell()).any(overlaps);
        if is_exposed { self.secrecy_of_any_text() } else { Secrecy::Open }
    }

    /// That of a text in which a sensitive value could be anywhere.
    fn secrecy_of_any_text(&self) -> Secrecy {
        let mut fields = self.rules.iter().flat_map(|rules| &rules.fields);
        if fields.any(|field| field.has_sensitive_cell() && field.stored_reader().is_some()) {
            Secrecy::Blank
        } else {
            Secrecy::Hidden
        }
    }

    /// The records whose sensitive values may not be where their cells are, in rising order.
    pub(super) fn damaged_records(
        &self,
        block: &Block,
        cutting: &[BlockProblem],
        reading: &[BlockProblem],
    ) -> Vec<u32> {
        let fields_of = |problem: &BlockProblem| {
            Some((&self.rules_of(block.record(problem.record))?.fields, problem.field? as usize))
        };
        let loses_cell = |problem: &&BlockProblem| {
            problem.cause.kind().is_structural()
                || fields_of(problem).is_none_or(|(fields, own)| fields[own].has_sensitive_cell())
        };
        // A count that is wrong moves the fields after its repetitions.
        let is_of_count = |problem: &&BlockProblem| {
            let Some((fields, own)) = fields_of(problem) else { return false };
            let mut tests = fields.iter().flat_map(|field| &field.only_if);
            tests.any(|test| test.key == "repeat_from" && test.inputs[0].own_field() == Some(own))
        };
        let problems = cutting.iter().filter(loses_cell).chain(reading.iter().filter(is_of_count));
        let mut records: Vec<_> = problems.map(|problem| problem.record).collect();
        records.sort_unstable();
        records
    }

    /// The fields of a record, unless it has no type or is so damaged that a sensitive value could be anywhere in it.
    fn sure_fields(&self, columns: &BlockColumns<'_>, record: u32) -> Option<&[FieldRules]> {
        let rules = self.rules_of(columns.block.record(record))?;
        columns.damaged_records.binary_search(&record).is_err().then_some(&rules.fields)
    }

    /// The text that is shown under a problem's message.
    pub(super) fn excerpt(&self, columns: &BlockColumns<'_>, problem: &BlockProblem) -> Excerpt {
        let block = columns.block;
        let excerpt = block.explainer().excerpt(block, problem);
        if !self.has_sensitive_fields {
            return excerpt;
        }
        match self.secrets_in(columns, problem.record, &excerpt.text) {
            Some(secrets) => masked_excerpt(excerpt, &secrets),
            None => masked_whole(excerpt, self.secrecy_of_any_text()),
        }
    }

    /// The bytes of an excerpt of a record that are to be masked, or `None` if it is not known which they are.
    fn secrets_in(&self, columns: &BlockColumns<'_>, record: u32, text: &str) -> Option<Vec<Secret>> {
        let block = columns.block;
        let fields = self.sure_fields(columns, record).filter(|_| !self.encloses_sensitive_fields(block, record))?;
        let mut secrets = Vec::new();
        for (index, field) in (0..).zip(fields).filter(|(_, field)| field.has_sensitive_cell()) {
            if !columns.has_content(record, index) {
                continue;
            }
            let of_cell = BlockProblem::of_field(record, index, Cause::Said(Kind::NotAllowed, "".into()));
            let Excerpt { text: line, mark } = block.explainer().excerpt(block, &of_cell);
            if line == text {
                // The last four bytes of a stored number hold many more digits.
                let secrecy = if field.stored_reader().is_some() { Secrecy::Blank } else { field.label.secrecy };
                secrets.push(Secret { bytes: mark, secrecy });
            } else if block.bytes[columns.cell(record, index).range()].contains(&b'\n') {
                return None;
            }
        }
        Some(secrets)
    }

    /// Whether a record's text has that of other records in it, and those may have sensitive fields.
    fn encloses_sensitive_fields(&self, block: &Block, record: u32) -> bool {
        let own = block.record(record).record_type;
        let mut sensitive =
            (0..).zip(&self.rules).filter(|(_, rules)| rules.fields.iter().any(FieldRules::has_sensitive_cell));
        self.tree.nesting == Nesting::Inside && sensitive.any(|(other, _)| self.tree.is_under(other, own))
    }
}

/// A problem of a job with sensitive fields, as it may be shown. `secrecy` is that of its value.
pub(super) fn masked(found: BlockProblem, secrecy: Secrecy) -> BlockProblem {
    let value = found.value.as_deref();
    let cause = match found.cause {
        // What an expression fails on may come from any field.
        Cause::Failed(key, why) => Cause::Failed(key, Secrecy::Hidden.mask_words(&why, None).into()),
        Cause::Said(kind, words) => Cause::Said(kind, secrecy.mask_words(&words, value).into()),
        other => other,
    };
    BlockProblem { value: value.map(|value| secrecy.mask(value).into()), cause, ..found }
}

struct Secret {
    bytes: Range<usize>,
    secrecy: Secrecy,
}

pub(super) fn masked_whole(excerpt: Excerpt, secrecy: Secrecy) -> Excerpt {
    let all = Secret { bytes: 0..excerpt.text.len(), secrecy };
    masked_excerpt(excerpt, &[all])
}

/// Each masked character takes the place of one, so the record keeps its columns.
fn masked_excerpt(Excerpt { text, mark }: Excerpt, secrets: &[Secret]) -> Excerpt {
    let chars_before = |at: usize| text[..text.floor_char_boundary(at)].chars().count();
    let mut chars: Vec<char> = text.chars().collect();
    for Secret { bytes, secrecy } in secrets {
        let start = text.floor_char_boundary(bytes.start);
        let padded = &text[start..text.floor_char_boundary(bytes.end).max(start)];
        let padding: &[char] = if *secrecy == Secrecy::Blank { &[] } else { &[' ', '\0', '"'] };
        let value = padded.trim_start_matches(padding);
        let shown = secrecy.mask(value.trim_end_matches(padding));
        let own = chars[chars_before(start + padded.len() - value.len())..].iter_mut();
        own.zip(shown.chars()).filter(|&(_, shown)| shown == '*').for_each(|(own, _)| *own = '*');
    }
    let bytes_before = |at: usize| chars[..chars_before(at)].iter().map(|c| c.len_utf8()).sum();
    Excerpt { mark: bytes_before(mark.start)..bytes_before(mark.end), text: chars.iter().collect() }
}
