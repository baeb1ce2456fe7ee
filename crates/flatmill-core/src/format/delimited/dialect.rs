//! Finds an input's delimiter, and where its records start.

use super::framer::Ahead;
use super::heading::HeadingRow;
use super::{Delimited, Marks, RowType, USUAL, heading};
use crate::format::lines::Ends;
use crate::problem::show::Quoted;

/// How many rows are looked at.
const ROWS: usize = 20;

pub(super) struct Dialect {
    pub marks: Marks,
    pub headings: Vec<String>,
    /// The cells of the heading row or, without one, of the last header line. Joined files repeat them.
    pub top_row: Vec<String>,
    pub layouts: Vec<RowType<usize>>,
    /// How many lines stand above the records.
    pub above: usize,
    pub heading_lines: Vec<u64>,
}

/// A line, and what is wrong there.
pub(super) type Unfit = (u64, String);

pub(super) fn find(job: &Delimited, ahead: &mut Ahead<'_>) -> Result<Dialect, Unfit> {
    let named = ahead.line(0).and_then(|(_, text)| named_delimiter(job, &text));
    let stated = job.delimiter.or(named);
    let tried: Vec<_> = stated.map_or(USUAL.to_vec(), |stated| vec![stated]);
    let above = (job.lines.header_lines as usize).max(named.is_some().into());
    let is_blank = |text: &str| text.chars().all(|c| " \0\"".contains(c) || tried.contains(&c));
    let lines = (above..).map_while(|index| Some((index, is_blank(&ahead.line(index)?.1))));
    let starts: Vec<_> = lines.filter(|(_, blank)| !blank).map(|(index, _)| index).take(ROWS).collect();
    let mut dialect = Dialect {
        marks: job.marks(tried[0]),
        headings: Vec::new(),
        top_row: Vec::new(),
        layouts: heading::by_place(job),
        above,
        heading_lines: named.map(|_| 1).into_iter().collect(),
    };
    if job.header && starts.is_empty() {
        dialect.above = usize::MAX;
    } else if job.header {
        let row = heading::find(job, ahead, &starts, &tried)?;
        dialect.layouts = heading::layouts(job, &row.cells).map_err(|why| (row.lines.start as u64 + 1, why))?;
        check_separator_is_used(job, ahead, &row).map_err(|why| (row.lines.start as u64 + 1, why))?;
        if row.matched > 0 {
            dialect.heading_lines.extend(row.lines.clone().map(|index| index as u64 + 1));
        } else if !job.header_is_stated {
            check_is_heading(&dialect.layouts, &row.cells).map_err(|why| (row.lines.start as u64 + 1, why))?;
        }
        dialect.top_row.clone_from(&row.cells);
        (dialect.marks, dialect.headings, dialect.above) = (row.marks, row.cells, row.lines.end);
    } else {
        if let (None, Some(&first)) = (stated, starts.first()) {
            check_commas(job, ahead, &starts).map_err(|why| (first as u64 + 1, why))?;
        }
        if let Some((_, line)) = above.checked_sub(1).and_then(|last| ahead.line(last)) {
            dialect.top_row = dialect.marks.texts(&line);
        }
    }
    Ok(dialect)
}

/// An input that lacks the stated separator is all one row. Unless the job names each cell, records may be among them.
fn check_separator_is_used(job: &Delimited, ahead: &mut Ahead<'_>, row: &HeadingRow) -> Result<(), String> {
    let is_unseen = matches!(job.lines.ends, Ends::Exactly(_)) && ahead.line(0).is_some_and(|(line, _)| line.unended);
    if is_unseen && row.matched < row.cells.len() {
        return Err("the file has no `line_separator`, so all of it is a heading row; check that key".into());
    }
    Ok(())
}

/// A job that names no heading cannot vouch for the first row. If a field would read a figure there, it may be a record.
fn check_is_heading(layouts: &[RowType<usize>], cells: &[String]) -> Result<(), String> {
    let is_figure = |cell: &&String| cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
    let mut read = layouts.iter().flat_map(RowType::all_columns).filter_map(|&column| cells.get(column));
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

/// With no headings to go by, the delimiter is a comma. The first rows may speak against that.
fn check_commas(job: &Delimited, ahead: &mut Ahead<'_>, starts: &[usize]) -> Result<(), String> {
    let Some(least) = job.layouts.iter().map(|layout| layout.least).filter(|&least| least > 1).min() else {
        return Ok(());
    };
    let most = job.layouts.iter().map(|layout| layout.most).max().unwrap_or(least);
    // Whether each row has enough cells, and no text past the column `most`.
    let mut fits = |delimiter: char, most: usize| {
        let (marks, mut next) = (job.marks(delimiter), 0);
        starts.iter().all(|&start| {
            start < next
                || ahead.row(start, &marks).is_some_and(|(row, after)| {
                    next = after;
                    let row = row.as_bytes();
                    let spans: Vec<_> = marks.spans(row).collect();
                    spans.len() >= least
                        && !spans.iter().any(|span| span.has_stray(row))
                        && spans.iter().skip(most).all(|&span| marks.is_vacant(row, span))
                })
        })
    };
    let commas_fit = fits(',', usize::MAX);
    // To rival commas that fit, another delimiter must fit exactly.
    let most = if commas_fit { most } else { usize::MAX };
    match USUAL[1..].iter().find(|&&other| fits(other, most)).map(char::to_string) {
        None => Ok(()),
        Some(other) if commas_fit => {
            Err(format!("the first rows fit both commas and {other:?}; with `header = false`, set `delimiter`"))
        }
        Some(other) => Err(format!(
            "the cells seem to be separated by {other:?}, not by commas; with `header = false`, set `delimiter = {other:?}`"
        )),
    }
}
