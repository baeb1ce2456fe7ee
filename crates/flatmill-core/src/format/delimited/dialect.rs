//! Finds an input's delimiter, and where its records start.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::heading::{self, HeadingRow};
use super::line_buffer::{FirstLines, StartMismatch};
use super::row_types;
use super::settings::{Delimited, RowType, USUAL_DELIMITERS};
use super::syntax::RowSyntax;
use crate::format::lines::LineEnds;
use crate::problem::show::Quoted;

/// How many lines that are not blank are looked at.
const SAMPLE_LINES: usize = 20;

/// What an input's first lines show.
pub(super) struct Dialect {
    pub syntax: RowSyntax,
    pub headings: Vec<String>,
    /// The cells of the heading row or, without one, of the last header line. Joined files repeat them.
    pub top_row: Vec<String>,
    pub row_types: Vec<RowType<usize>>,
    /// Under `extra_columns = "stop"`, the indexes of the columns that the job names.
    pub named_columns: HashSet<usize>,
    /// How many lines stand above the records.
    pub lines_above: usize,
    /// The numbers of the lines that name the columns or the delimiter.
    pub heading_lines: Vec<u64>,
}

pub(super) fn find(job: &Delimited, first_lines: &mut FirstLines<'_>) -> Result<Dialect, StartMismatch> {
    let named = first_lines.line(0).and_then(|line| named_delimiter(job, &line.text));
    let stated = job.delimiter.or(named);
    let delimiters = stated.map_or(USUAL_DELIMITERS.to_vec(), |stated| vec![stated]);
    let lines_above = (job.lines.header_lines as usize).max(named.is_some().into());
    let starts = nonblank_lines(first_lines, lines_above, &delimiters);
    let mut dialect = Dialect {
        syntax: job.syntax(delimiters[0]),
        headings: Vec::new(),
        top_row: Vec::new(),
        row_types: row_types::without_headings(job),
        named_columns: HashSet::new(),
        lines_above,
        heading_lines: if named.is_some() { vec![1] } else { Vec::new() },
    };
    if job.header && starts.is_empty() {
        // The input has no heading row and no records, so all its lines are header lines.
        dialect.lines_above = usize::MAX;
    } else if job.header {
        let row = heading::find(job, first_lines, &starts, &delimiters)?;
        dialect.adopt_heading_row(job, first_lines, &row).map_err(|why| row.mismatch(why))?;
    } else {
        dialect.find_named_columns(job).expect("with no headings, none is refused");
        if let (None, Some(&line_index)) = (stated, starts.first()) {
            check_commas(job, first_lines, &starts).map_err(|why| StartMismatch { line_index, why })?;
        }
        if let Some(line) = lines_above.checked_sub(1).and_then(|last| first_lines.line(last)) {
            dialect.top_row = dialect.syntax.texts(&line.text);
        }
    }
    Ok(dialect)
}

impl Dialect {
    fn adopt_heading_row(
        &mut self,
        job: &Delimited,
        first_lines: &mut FirstLines<'_>,
        row: &HeadingRow,
    ) -> Result<(), String> {
        self.row_types = row_types::under_headings(job, &row.cells)?;
        check_separator_is_used(job, first_lines, row)?;
        if row.matched > 0 {
            self.heading_lines.extend(row.lines.clone().map(|index| index as u64 + 1));
        } else if !job.header_is_stated {
            check_is_heading(&self.row_types, &row.cells)?;
        }
        self.syntax = row.syntax.clone();
        self.headings = row.cells.clone();
        self.top_row = row.cells.clone();
        self.lines_above = row.lines.end;
        self.find_named_columns(job)
    }

    fn find_named_columns(&mut self, job: &Delimited) -> Result<(), String> {
        if let Some(stop) = &job.extra_columns {
            let read = self.row_types.iter().flat_map(RowType::all_columns).copied();
            self.named_columns = stop.named_columns(&self.headings, read)?;
        }
        Ok(())
    }
}

/// The indexes of the first lines, from the index `from` on, that hold more than spaces, quotes and delimiters.
fn nonblank_lines(first_lines: &mut FirstLines<'_>, from: usize, delimiters: &[char]) -> Vec<usize> {
    let is_blank = |text: &str| text.chars().all(|c| " \0\"".contains(c) || delimiters.contains(&c));
    let lines = (from..).map_while(|index| Some((index, first_lines.line(index)?)));
    lines.filter(|(_, line)| !is_blank(&line.text)).map(|(index, _)| index).take(SAMPLE_LINES).collect()
}

/// Refuses an input that lacks the stated line separator, and so is all one heading row.
/// The cells of that row which the job does not name may really be records.
fn check_separator_is_used(job: &Delimited, first_lines: &mut FirstLines<'_>, row: &HeadingRow) -> Result<(), String> {
    let is_unseen =
        matches!(job.lines.ends, LineEnds::Exactly(_)) && first_lines.line(0).is_some_and(|line| line.record.unended);
    if is_unseen && row.matched < row.cells.len() {
        return Err("the file has no `line_separator`, so all of it is a heading row; check that key".into());
    }
    Ok(())
}

/// Refuses a heading row in which a field would read a figure.
/// It may be a record, and the job names no heading to tell by.
fn check_is_heading(row_types: &[RowType<usize>], cells: &[String]) -> Result<(), String> {
    let is_figure = |cell: &&String| cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
    let mut read = row_types.iter().flat_map(RowType::all_columns).filter_map(|&column| cells.get(column));
    match read.find(is_figure) {
        None => Ok(()),
        Some(figure) => Err(format!(
            "the first row has {}, so it may be a record and no heading row; set `header = false` or `header = true`",
            Quoted(figure)
        )),
    }
}

/// The delimiter that a first line such as `sep=;` names, as it does for Excel.
fn named_delimiter(job: &Delimited, line: &str) -> Option<char> {
    let (key, rest) = line.trim_matches('"').split_once('=')?;
    let named = rest.chars().next().filter(|&c| c.is_ascii_punctuation() || c == '\t')?;
    let is_free = ![job.quote, job.escape].contains(&Some(named as u8));
    (key.eq_ignore_ascii_case("sep") && is_free && rest.chars().all(|c| c == named)).then_some(named)
}

/// With no heading row, the delimiter is taken to be a comma. Refuses an input whose first rows fit another delimiter.
fn check_commas(job: &Delimited, first_lines: &mut FirstLines<'_>, starts: &[usize]) -> Result<(), String> {
    let Some(least) = job.row_types.iter().map(|row_type| row_type.least_cells).filter(|&least| least > 1).min() else {
        return Ok(());
    };
    let most = job.row_types.iter().map(|row_type| row_type.most_cells).max().unwrap_or(least);
    let commas_fit = rows_fit(first_lines, starts, &job.syntax(','), least..=usize::MAX);
    // If commas fit, another delimiter counts only if it leaves no cell over.
    let most = if commas_fit { most } else { usize::MAX };
    let mut others = USUAL_DELIMITERS.into_iter().filter(|&other| other != ',');
    match others.find(|&other| rows_fit(first_lines, starts, &job.syntax(other), least..=most)).map(String::from) {
        None => Ok(()),
        Some(other) if commas_fit => {
            Err(format!("the first rows fit both commas and {other:?}; with `header = false`, set `delimiter`"))
        }
        Some(other) => Err(format!(
            "the cells seem to be separated by {other:?}, not by commas; with `header = false`, set \
             `delimiter = {other:?}`"
        )),
    }
}

/// Whether each row that starts in one of the lines `starts` is well quoted and has that many cells.
/// Empty cells past the greatest number are allowed.
fn rows_fit(
    first_lines: &mut FirstLines<'_>,
    starts: &[usize],
    syntax: &RowSyntax,
    cells: RangeInclusive<usize>,
) -> bool {
    let mut next_line = 0;
    for &start in starts {
        if start < next_line {
            // This line is inside the row before.
            continue;
        }
        let Some(row) = first_lines.row(start, syntax) else { return false };
        next_line = row.next_line;
        let text = row.text.as_bytes();
        let spans: Vec<_> = syntax.spans(text).collect();
        let fits = spans.len() >= *cells.start()
            && !spans.iter().any(|span| span.has_text_after_quote(text))
            && spans.iter().skip(*cells.end()).all(|&span| syntax.is_blank_cell(text, span));
        if !fits {
            return false;
        }
    }
    true
}
