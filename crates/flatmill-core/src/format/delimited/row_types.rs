//! Turns the columns that a job names into indexes in one input's rows.

use std::collections::HashMap;
use std::convert::Infallible;

use super::settings::{Delimited, RowType};
use crate::job::Column;
use crate::layout::{folded, rival_headings};
use crate::problem::show::{Quoted, counted};

/// The row types of an input that has no heading row.
pub(super) fn without_headings(job: &Delimited) -> Vec<RowType<usize>> {
    let row_type = |stated: &RowType<Column>| {
        // If the job names headings, such an input has no rows either, so any index will do.
        let Ok(row_type) = with_indexes(stated, |_| Ok::<_, Infallible>(0));
        RowType { least_cells: row_type.least_cells.max(1), ..row_type }
    };
    job.row_types.iter().map(row_type).collect()
}

/// The row types under a heading row that has all the job's headings.
pub(super) fn under_headings(job: &Delimited, cells: &[String]) -> Result<Vec<RowType<usize>>, String> {
    let mut indexes = HashMap::<_, Vec<_>>::new();
    for (index, cell) in cells.iter().enumerate() {
        indexes.entry(folded(cell)).or_default().push(index);
    }
    let width = cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
    let row_type = |stated: &RowType<Column>| {
        let own = with_indexes(stated, |column| {
            let mut present = column.headings().iter().filter_map(|it| Some((it, indexes.get(&folded(it))?)));
            let (heading, alike) = present.next().expect("the row has all the job's headings");
            match present.next() {
                None => choose_column(job, cells, heading, alike),
                Some((_, other)) => {
                    Err(format!("the heading row has {}", rival_headings(&cells[alike[0]], &cells[other[0]])))
                }
            }
        })?;
        // Among several record types, one that names no heading has a width of its own.
        let names_a_heading = stated.columns.iter().flatten().any(|column| column.number().is_none());
        let follows_headings = job.row_types.len() == 1 || names_a_heading;
        if follows_headings && own.least_cells > cells.len() {
            let found = counted(cells.len() as u64, "cell");
            return Err(format!(
                "the job reads `column` {}, but the heading row has {found}; check `delimiter` and `header_lines`",
                own.least_cells
            ));
        }
        let least_cells = if follows_headings { width.max(own.least_cells) } else { own.least_cells };
        Ok(RowType { least_cells, most_cells: width.max(own.most_cells), ..own })
    };
    job.row_types.iter().map(row_type).collect()
}

/// The column that `heading` means. `alike` has the indexes of the cells that equal it once both are folded.
fn choose_column(job: &Delimited, cells: &[String], heading: &str, alike: &[usize]) -> Result<usize, String> {
    let exact: Vec<_> = alike.iter().copied().filter(|&index| cells[index].trim() == heading).collect();
    let is_named = |&index: &usize| job.columns().flat_map(Column::headings).any(|name| name == cells[index].trim());
    match (alike, &exact[..]) {
        (&[only], _) => Ok(only),
        // The job names each of them exactly, and so tells them apart by their spelling.
        (_, &[only]) if alike.iter().all(is_named) => Ok(only),
        _ => Err(format!(
            "the heading {} is ambiguous, as columns {} and {} both have it; give `column` a number",
            Quoted(heading),
            alike[0] + 1,
            alike[1] + 1
        )),
    }
}

fn with_indexes<E>(
    stated: &RowType<Column>,
    index_of_heading: impl Fn(&Column) -> Result<usize, E>,
) -> Result<RowType<usize>, E> {
    let index_of = |column: &Column| match column {
        Column::Number(number) => Ok(*number as usize - 1),
        _ => index_of_heading(column),
    };
    let columns = stated.columns.iter().map(|column| column.as_ref().map(index_of).transpose());
    let when = stated.when.iter().map(|(column, test)| Ok((index_of(column)?, test.clone())));
    Ok(RowType {
        columns: columns.collect::<Result<_, E>>()?,
        when: when.collect::<Result<_, E>>()?,
        least_cells: stated.least_cells,
        most_cells: stated.most_cells,
    })
}
