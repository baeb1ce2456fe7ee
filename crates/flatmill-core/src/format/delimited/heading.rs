//! Finds the heading row, and each field's column in it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::dialect::Unfit;
use super::framer::Ahead;
use super::{Delimited, Marks, RowType};
use crate::job::Column;
use crate::layout::folded;
use crate::problem::Hint;
use crate::problem::show::{Quoted, counted, suggestion};

pub(super) struct HeadingRow {
    pub marks: Marks,
    pub cells: Vec<String>,
    /// Its lines' places, from 0.
    pub lines: Range<usize>,
    text: String,
    /// How many of the job's headings it has.
    pub matched: usize,
}

fn headings(layout: &RowType<Column>) -> impl Iterator<Item = &str> {
    layout.all_columns().filter_map(|column| match column {
        Column::Heading(heading) => Some(heading.as_str()),
        Column::Number(_) => None,
    })
}

/// The job's headings, folded.
pub(super) fn wanted(job: &Delimited) -> HashSet<String> {
    job.layouts.iter().flat_map(headings).map(folded).collect()
}

/// The first of the rows at `starts` that has the job's headings under one of the delimiters `tried`.
pub(super) fn find(
    job: &Delimited,
    ahead: &mut Ahead<'_>,
    starts: &[usize],
    tried: &[char],
) -> Result<HeadingRow, Unfit> {
    let wanted = wanted(job);
    let mut nearest: Option<HeadingRow> = None;
    for &start in if job.heading_is_placed { &starts[..1] } else { starts } {
        let rows = tried.iter().filter_map(|&delimiter| {
            let marks = job.marks(delimiter);
            let (text, end) = ahead.row(start, &marks)?;
            let cells = marks.texts(&text);
            let matched = cells.iter().map(|cell| folded(cell)).collect::<HashSet<_>>().intersection(&wanted).count();
            Some(HeadingRow { marks, cells, lines: start..end, text, matched })
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|row| std::cmp::Reverse((row.matched, row.cells.len())));
        let (mut rows, line) = (rows.into_iter(), start as u64 + 1);
        let Some(row) = rows.next() else {
            if wanted.is_empty() {
                break;
            }
            continue;
        };
        let (marks, text) = (&row.marks, row.text.as_bytes());
        let is_broken = |cell: &[u8]| !marks.is_quoted(cell) && memchr::memchr2(b'\r', b'\n', cell).is_some();
        let mut cells = marks.spans(text).flat_map(|span| [&text[span.value()], &text[span.closed..span.end]]);
        if (row.matched > 0 || wanted.is_empty()) && cells.any(is_broken) {
            return Err((line, format!("the heading row cannot be read{}", Hint::LineEnd)));
        }
        drop(cells);
        if row.matched < wanted.len() {
            let rank = |row: &HeadingRow| (row.matched, row.cells.len());
            nearest = nearest.filter(|nearest| rank(nearest) >= rank(&row)).or(Some(row));
            continue;
        }
        let is_rival = |other: &HeadingRow| {
            let least = if wanted.is_empty() { row.cells.len().max(2) } else { 2 };
            other.matched == row.matched && other.cells.len() >= least
        };
        let Some(rival) = rows.find(is_rival) else { return Ok(row) };
        let (one, other) = (Quoted(&marks.delimiter), Quoted(&rival.marks.delimiter));
        return Err((line, format!("the heading row fits both {one} and {other}; set `delimiter`")));
    }
    let unread = starts.first().filter(|&&start| tried.iter().all(|&c| ahead.row(start, &job.marks(c)).is_none()));
    match nearest.filter(|row| row.matched > 0 || unread.is_none()) {
        Some(row) => Err((row.lines.start as u64 + 1, missing(job, &row, ahead.origin.encoding.name()))),
        None => Err((
            starts[0] as u64 + 1,
            format!(
                "the heading row has an unclosed quote, or is longer than `max_line_length`, {}",
                job.lines.max_length
            ),
        )),
    }
}

/// Names the first heading that the likeliest row lacks.
fn missing(job: &Delimited, row: &HeadingRow, encoding: &str) -> String {
    let (found, all) = (row.cells.iter().map(|cell| folded(cell)), || job.layouts.iter().flat_map(headings));
    let (found, wanted): (HashSet<_>, HashSet<_>) = (found.collect(), all().map(folded).collect());
    let lacking: Vec<_> = all().filter(|heading| !found.contains(&folded(heading))).collect();
    let spare = row.cells.iter().map(|cell| cell.trim()).filter(|cell| !wanted.contains(&folded(cell)));
    let hint = match row.matched {
        _ if row.text.contains(['\0', char::REPLACEMENT_CHARACTER]) => {
            format!("; it does not seem to be {encoding}, so set `encoding`")
        }
        0 if row.cells.len() == 1 && wanted.len() > 1 => "; check `delimiter`".into(),
        _ => suggestion(lacking[0], spare),
    };
    let hint = match row.matched {
        0 if hint.is_empty() && job.lines.header_lines > 0 => "; the heading row comes after `header_lines`",
        0 if hint.is_empty() => {
            "; if the file has no heading row, set `header = false`, and if that is below row 20, `header_lines`"
        }
        _ => &hint,
    };
    let more = if lacking.len() > 1 { format!(" (and {} more)", lacking.len() - 1) } else { String::new() };
    format!("the heading {}{more} is missing from {}{hint}", Quoted(lacking[0]), Quoted(&row.text))
}

fn placed<E>(layout: &RowType<Column>, place: impl Fn(&str) -> Result<usize, E>) -> Result<RowType<usize>, E> {
    let place = |column: &Column| match column {
        Column::Number(number) => Ok(*number as usize - 1),
        Column::Heading(heading) => place(heading),
    };
    let columns = layout.columns.iter().map(|column| column.as_ref().map(place).transpose());
    let when = layout.when.iter().map(|(column, wanted)| Ok((place(column)?, wanted.clone())));
    let (columns, when) = (columns.collect::<Result<_, E>>()?, when.collect::<Result<_, E>>()?);
    Ok(RowType { columns, when, least: layout.least, most: layout.most })
}

/// The layouts of an input with no heading row. If the job names headings, such an input has no rows either.
pub(super) fn by_place(job: &Delimited) -> Vec<RowType<usize>> {
    let layouts = job.layouts.iter().filter_map(|layout| placed(layout, |_| Ok::<_, ()>(0)).ok());
    layouts.map(|layout| RowType { least: layout.least.max(1), ..layout }).collect()
}

/// The layouts under a heading row that has all the job's headings.
pub(super) fn layouts(job: &Delimited, cells: &[String]) -> Result<Vec<RowType<usize>>, String> {
    let mut places = HashMap::<_, Vec<_>>::new();
    cells.iter().enumerate().for_each(|(place, cell)| places.entry(folded(cell)).or_default().push(place));
    let place = |heading: &str| {
        let alike = &places[&folded(heading)];
        let exact: Vec<_> = alike.iter().copied().filter(|&place| cells[place].trim() == heading).collect();
        let is_named = |&place: &usize| job.layouts.iter().flat_map(headings).any(|name| name == cells[place].trim());
        match (&alike[..], &exact[..]) {
            (&[only], _) => Ok(only),
            // The job tells them apart by their spelling.
            (_, &[only]) if alike.iter().all(is_named) => Ok(only),
            _ => Err(format!(
                "the heading {} is ambiguous, as columns {} and {} both have it; give `column` a number",
                Quoted(heading),
                alike[0] + 1,
                alike[1] + 1
            )),
        }
    };
    let count = cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
    let layout = |layout: &RowType<Column>| {
        let own = placed(layout, place)?;
        // Among several record types, one that names no heading has a width of its own.
        let follows = job.layouts.len() == 1 || layout.columns.iter().any(|c| matches!(c, Some(Column::Heading(_))));
        if follows && own.least > cells.len() {
            let found = counted(cells.len() as u64, "cell");
            return Err(format!(
                "the job reads `column` {}, but the heading row has {found}; check `delimiter` and `header_lines`",
                own.least
            ));
        }
        let least = if follows { count.max(own.least) } else { own.least };
        Ok(RowType { least, most: count.max(own.most), ..own })
    };
    job.layouts.iter().map(layout).collect()
}
