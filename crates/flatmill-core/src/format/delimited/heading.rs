//! Finds the heading row, and with it the delimiter.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::line_buffer::{DecodedRow, FirstLines, StartMismatch};
use super::settings::Delimited;
use super::syntax::RowSyntax;
use crate::layout::{WantedHeadings, folded, is_lacking};
use crate::problem::Hint;
use crate::problem::show::{Quoted, suggestion};

/// A row that may be the heading row, as it reads with one delimiter.
pub(super) struct HeadingRow {
    pub syntax: RowSyntax,
    pub cells: Vec<String>,
    /// The indexes of its lines.
    pub lines: Range<usize>,
    text: String,
    /// How many of the job's headings it has.
    pub matched: usize,
}

impl HeadingRow {
    fn read(
        first_lines: &mut FirstLines<'_>,
        start: usize,
        syntax: RowSyntax,
        wanted: &WantedHeadings,
    ) -> Option<HeadingRow> {
        let DecodedRow { text, next_line } = first_lines.row(start, &syntax)?;
        let cells = syntax.texts(&text);
        let found: HashSet<_> = cells.iter().map(|cell| folded(cell)).collect();
        let matched = wanted.count_in(&found);
        Some(HeadingRow { syntax, cells, lines: start..next_line, text, matched })
    }

    /// The greater this is, the likelier it is the heading row.
    fn rank(&self) -> impl Ord + use<> {
        (self.matched, self.cells.len())
    }

    /// Whether a CR or LF stands outside quotes. The file's lines then end otherwise than the job expects.
    fn has_bare_line_end(&self) -> bool {
        let text = self.text.as_bytes();
        let mut pieces = self.syntax.spans(text).flat_map(|span| [&text[span.value()], &text[span.closed..span.end]]);
        pieces.any(|piece| self.syntax.has_bare_line_end(piece))
    }

    pub(super) fn mismatch(&self, why: String) -> StartMismatch {
        StartMismatch { line_index: self.lines.start, why }
    }
}

/// The first of the rows that start in the lines `starts` to have all the job's headings, with one of `delimiters`.
pub(super) fn find(
    job: &Delimited,
    first_lines: &mut FirstLines<'_>,
    starts: &[usize],
    delimiters: &[char],
) -> Result<HeadingRow, StartMismatch> {
    let wanted = job.wanted.columns();
    let mut nearest: Option<HeadingRow> = None;
    for &start in if job.heading_is_placed { &starts[..1] } else { starts } {
        let read = |&delimiter: &char| HeadingRow::read(first_lines, start, job.syntax(delimiter), &job.wanted);
        let mut readings: Vec<_> = delimiters.iter().filter_map(read).collect();
        if readings.is_empty() {
            // If the job names no heading, only the first row can be the heading row.
            if wanted.is_empty() {
                break;
            }
            continue;
        }
        readings.sort_by_key(|row| Reverse(row.rank()));
        let row = readings.remove(0);
        if (row.matched > 0 || wanted.is_empty()) && row.has_bare_line_end() {
            return Err(row.mismatch(format!(
                "the heading row cannot be read{}{}",
                Hint::LineEnd,
                Hint::LineEnd.advice()
            )));
        }
        if row.matched == wanted.len() {
            check_delimiter_is_sure(&row, &readings)?;
            return Ok(row);
        }
        if nearest.as_ref().is_none_or(|nearest| nearest.rank() < row.rank()) {
            nearest = Some(row);
        }
    }
    let is_first_unreadable = delimiters.iter().all(|&c| first_lines.row(starts[0], &job.syntax(c)).is_none());
    Err(match nearest.filter(|row| row.matched > 0 || !is_first_unreadable) {
        Some(row) => row.mismatch(explain_missing(job, &row, first_lines.origin.encoding.name())),
        None => StartMismatch {
            line_index: starts[0],
            why: format!(
                "the heading row has an unclosed quote, or is longer than `max_line_length`, {}",
                job.lines.max_length
            ),
        },
    })
}

/// Refuses a heading row that fits as well with another delimiter. `others` are its readings with those.
fn check_delimiter_is_sure(row: &HeadingRow, others: &[HeadingRow]) -> Result<(), StartMismatch> {
    // If the job names no heading, only the number of cells speaks for a delimiter.
    let least_cells = if row.matched == 0 { row.cells.len().max(2) } else { 2 };
    let Some(rival) = others.iter().find(|other| other.matched == row.matched && other.cells.len() >= least_cells)
    else {
        return Ok(());
    };
    let one = Quoted(&row.syntax.delimiter);
    let other = Quoted(&rival.syntax.delimiter);
    Err(row.mismatch(format!("the heading row fits both {one} and {other}; set `delimiter`")))
}

/// Names the first heading that the likeliest row lacks.
fn explain_missing(job: &Delimited, row: &HeadingRow, encoding: &str) -> String {
    let found: HashSet<_> = row.cells.iter().map(|cell| folded(cell)).collect();
    let wanted = &job.wanted;
    let lacking: Vec<_> = job.columns().filter(|column| is_lacking(column, &found)).collect();
    let spare = row.cells.iter().map(|cell| cell.trim()).filter(|cell| !wanted.contains(&folded(cell)));
    let hint = match row.matched {
        _ if row.text.contains(['\0', char::REPLACEMENT_CHARACTER]) => {
            format!("; it does not seem to be {encoding}, so set `encoding`")
        }
        0 if row.cells.len() == 1 && wanted.columns().len() > 1 => "; check `delimiter`".into(),
        _ => suggestion(&lacking[0].headings()[0], spare),
    };
    let hint = match row.matched {
        0 if hint.is_empty() && job.lines.header_lines > 0 => "; the heading row comes after `header_lines`",
        0 if hint.is_empty() => {
            "; if the file has no heading row, set `header = false`, and if that is below row 20, `header_lines`"
        }
        _ => &hint,
    };
    let more = if lacking.len() > 1 { format!(" (and {} more)", lacking.len() - 1) } else { String::new() };
    format!("the heading {}{more} is missing from {}{hint}", lacking[0], Quoted(&row.text))
}
