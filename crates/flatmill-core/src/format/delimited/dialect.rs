//! Finds an input's delimiter, and where its records start.

use super::framer::Ahead;
use super::{Delimited, Layout, Marks, USUAL, heading};

/// How many rows are looked at.
const ROWS: usize = 20;

pub struct Dialect {
    pub marks: Marks,
    pub headings: Vec<String>,
    pub layouts: Vec<Layout<usize>>,
    /// How many lines stand above the records.
    pub above: usize,
    pub heading_lines: Vec<u64>,
    pub warning: Option<&'static str>,
}

/// A line, and what is wrong there.
pub type Unfit = (u64, String);

pub fn find(job: &Delimited, ahead: &mut Ahead<'_>) -> Result<Dialect, Unfit> {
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
        layouts: heading::by_place(job),
        above,
        heading_lines: named.map(|_| 1).into_iter().collect(),
        warning: None,
    };
    if job.header && starts.is_empty() {
        dialect.above = usize::MAX;
    } else if job.header {
        let row = heading::find(job, ahead, &starts, &tried)?;
        dialect.layouts = heading::layouts(job, &row.cells).map_err(|why| (row.lines.start as u64 + 1, why))?;
        // A row that no heading vouches for may be a record.
        dialect.heading_lines.extend(row.lines.clone().filter(|_| row.matched > 0).map(|index| index as u64 + 1));
        (dialect.marks, dialect.headings, dialect.above) = (row.marks, row.cells, row.lines.end);
    } else if let (None, Some(&first)) = (stated, starts.first()) {
        dialect.warning = doubt(job, ahead, &starts).map_err(|why| (first as u64 + 1, why))?;
    }
    Ok(dialect)
}

/// The delimiter that a first line such as `sep=;` names, as it does for Excel.
fn named_delimiter(job: &Delimited, line: &str) -> Option<char> {
    let (key, rest) = line.trim_matches('"').split_once('=')?;
    let named = rest.chars().next().filter(|&c| c.is_ascii_punctuation() || c == '\t')?;
    let is_free = ![job.quote, job.escape].contains(&Some(named as u8));
    (key.eq_ignore_ascii_case("sep") && is_free && rest.chars().all(|c| c == named)).then_some(named)
}

/// With no headings to go by, the delimiter is a comma. The first rows may speak against that.
fn doubt(job: &Delimited, ahead: &mut Ahead<'_>, starts: &[usize]) -> Result<Option<&'static str>, String> {
    let Some(least) = job.layouts.iter().map(|layout| layout.least).filter(|&least| least > 1).min() else {
        return Ok(None);
    };
    let mut fits = |delimiter: char| {
        let (marks, mut next) = (job.marks(delimiter), 0);
        starts.iter().all(|&start| {
            start < next
                || ahead.row(start, &marks).is_some_and(|(row, after)| {
                    next = after;
                    let spans: Vec<_> = marks.spans(row.as_bytes()).collect();
                    spans.len() >= least && !spans.iter().any(|span| span.has_stray(row.as_bytes()))
                })
        })
    };
    match USUAL[1..].iter().find(|&&other| fits(other)) {
        None => Ok(None),
        Some(_) if fits(',') => {
            Ok(Some("it is read with commas, but its first rows fit another delimiter too; set `delimiter`"))
        }
        Some(other) => Err(format!(
            "the cells seem to be separated by {0:?}, not by commas; with `header = false`, set `delimiter = {0:?}`",
            other.to_string()
        )),
    }
}
