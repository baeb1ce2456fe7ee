//! Turns the rows below a sheet's heading row into batches, less its footer and any repeated heading rows.

use std::collections::VecDeque;
use std::io;

use flatmill_core::format::extra_columns::unnamed_value;
use flatmill_core::layout::{folded, is_total_label};
use flatmill_core::problem::show::counted;

use super::batch_builder::BatchBuilder;
use super::cell::Cell;
use super::heading_row::{SheetTable, folded_cells};
use super::sheet::{SheetRow, SheetVisitor};
use crate::guard::damaged;
use crate::table::prefetch::SendBatch;

pub(super) struct RecordReader<'s> {
    table: SheetTable,
    /// `None` if the job does not say.
    footer_lines: Option<u32>,
    builder: BatchBuilder,
    send: SendBatch<'s>,
    sheets_seen: usize,
    /// The number of the last row that was seen, and that of the next which the builder gets.
    last_seen: u64,
    next_line: u64,
    /// The last rows, which are the footer unless more follow.
    held: VecDeque<SheetRow>,
    /// The headings of one of the job's columns, as they are compared. Only a row with one may be another heading row.
    probes: Vec<String>,
    repeated_headings: u64,
    /// The number of the last record's row, if that is labelled as a total.
    total_row: Option<u64>,
}

impl<'s> RecordReader<'s> {
    pub(super) fn new(
        table: SheetTable,
        footer_lines: Option<u32>,
        builder: BatchBuilder,
        send: SendBatch<'s>,
    ) -> Self {
        // Under a single heading, a repeated heading could as well be a value.
        let has_several = table.headings.iter().filter(|heading| !heading.is_empty()).count() > 1;
        let probes = table.wanted.columns().first().filter(|_| has_several).cloned().unwrap_or_default();
        let (next_line, held) = (table.first_line, VecDeque::new());
        RecordReader {
            table,
            footer_lines,
            builder,
            send,
            sheets_seen: 0,
            last_seen: 0,
            next_line,
            held,
            probes,
            repeated_headings: 0,
            total_row: None,
        }
    }

    /// Sends the last batch, and gives the warnings.
    pub(super) fn finish(mut self) -> Vec<String> {
        if let Some(batch) = self.builder.finish() {
            (self.send)(batch);
        }
        let count = self.repeated_headings;
        let repeated = (count > 0).then(|| format!("skipped {} that repeated the heading row", counted(count, "row")));
        repeated.into_iter().collect()
    }

    /// The number of the last row, if that is labelled as a total and the job says nothing of a footer.
    pub(super) fn total_row(&self) -> Option<u64> {
        self.total_row.filter(|_| self.footer_lines.is_none())
    }

    /// Fails for a heading row with its columns in other places, since the rows below it would be misread.
    fn repeats_headings(&self, row: &SheetRow) -> io::Result<bool> {
        let has = |probe: &String| {
            let start = probe.chars().next().filter(char::is_ascii_alphanumeric);
            row.cells.iter().any(|(_, cell)| {
                let Cell::Text(text) = cell else { return false };
                let may_be =
                    start.is_none_or(|start| text.trim_start().starts_with([start, start.to_ascii_uppercase()]));
                may_be && folded(text) == *probe
            })
        };
        let SheetTable { headings, wanted, .. } = &self.table;
        if !self.probes.iter().any(has) || !wanted.are_all_in(&folded_cells(row)) {
            return Ok(false);
        }
        let first: Vec<_> = headings.iter().map(|heading| folded(heading)).collect();
        let own = row.headings(first.len()).into_iter().map(|own| wanted.as_in_first_row(folded(&own), &first));
        let mut pairs = first.iter().zip(own);
        match wanted.columns().len() {
            1 => Ok(pairs.all(|(first, own)| *first == own)),
            _ if pairs.all(|(first, own)| *first == own || !wanted.contains(first)) => Ok(true),
            _ => Err(io::Error::other(format!(
                "row {} is another heading row, with its columns in other places",
                row.number
            ))),
        }
    }

    /// Says whether more rows are wanted.
    fn add(&mut self, cells: Vec<(usize, Cell)>) -> bool {
        self.next_line += 1;
        self.builder.push(cells).is_none_or(&mut *self.send)
    }
}

impl SheetVisitor for RecordReader<'_> {
    fn sheet(&mut self, _: &str, _: bool) -> bool {
        self.sheets_seen += 1;
        self.sheets_seen == self.table.index + 1
    }

    fn row(&mut self, row: SheetRow) -> io::Result<bool> {
        if std::mem::replace(&mut self.last_seen, row.number) >= row.number {
            return Err(damaged(format!("row {} is out of order", row.number)));
        }
        if row.number < self.table.first_line || row.is_blank() {
            return Ok(true);
        }
        self.held.push_back(row);
        if self.held.len() <= self.footer_lines.unwrap_or(0) as usize {
            return Ok(true);
        }
        let row = self.held.pop_front().expect("a row was just added");
        if row.is_filler() {
            return Ok(true);
        }
        if self.repeats_headings(&row)? {
            self.repeated_headings += 1;
            return Ok(true);
        }
        let is_outside = |(column, cell): &&(usize, Cell)| *column >= self.table.headings.len() && !cell.is_blank();
        if self.table.is_closed
            && let Some((column, _)) = row.cells.iter().find(is_outside)
        {
            return Err(io::Error::other(format!("in row {}, {}", row.number, unnamed_value(*column))));
        }
        let is_total = matches!(row.cells.first(), Some((_, Cell::Text(text))) if is_total_label(text));
        self.total_row = is_total.then_some(row.number);
        // The rows in between are all null, so that each record has the number of its row.
        Ok((self.next_line..row.number).all(|_| self.add(Vec::new())) && self.add(row.cells))
    }
}
