//! Finds the job's columns in one table.

use std::collections::HashSet;

use arrow_schema::{Field, Schema};

use super::layout::{TableKind, TableLayout, free_key};
use super::values::{EXTENSION, is_readable};
use crate::job::Column;
use crate::layout::{folded, rival_headings};
use crate::problem::show::{Quoted, counted, suggestion};

pub(super) struct FoundColumns {
    /// For each of [`TableLayout::columns`], its index in the table.
    pub wanted: Vec<usize>,
    /// The table's own name for each of those.
    pub headings: Vec<String>,
    /// Under `extra_columns = "stop"`, the columns that have neither a heading nor a field, and so must be empty.
    pub unnamed: Vec<usize>,
    /// The members of the object that shows a row, in the table's order.
    pub members: Vec<RowMember>,
}

pub(super) struct RowMember {
    pub key: String,
    /// The index in the table of the column that it shows.
    pub column: usize,
}

/// Refuses a table that lacks one of the job's columns, or has a column of a type that no field can read.
pub(super) fn find_columns(layout: &TableLayout, schema: &Schema) -> Result<FoundColumns, String> {
    let names: Vec<&str> = schema.fields().iter().map(|field| field.name().as_str()).collect();
    let folded_names: Vec<String> = names.iter().map(|name| folded(name)).collect();
    let has = if layout.kind == TableKind::Query { "`query` gives" } else { "the table has" };
    let wanted = layout.columns.iter().map(|wanted| find(&wanted.column, &names, &folded_names, has));
    let wanted: Vec<usize> = wanted.collect::<Result<_, _>>()?;
    let mut unnamed = Vec::new();
    if let Some(stop) = &layout.extra_columns {
        let named = stop.named_columns(&names, wanted.iter().copied())?;
        unnamed.extend((0..names.len()).filter(|column| !named.contains(column)));
        unnamed.iter().try_for_each(|&column| check_type(schema.field(column)))?;
    }
    match layout.kind {
        // Even a column that the job does not read must be readable, since a rejected row shows all its columns.
        TableKind::Query => schema.fields().iter().try_for_each(|field| check_type(field))?,
        TableKind::File => wanted.iter().try_for_each(|&column| check_type(schema.field(column)))?,
    }

    let read = layout.columns.iter().zip(&wanted);
    let mut members: Vec<_> = read.map(|(wanted, &column)| RowMember { key: wanted.key.clone(), column }).collect();
    let mut taken: HashSet<_> = members.iter().map(|member| member.key.clone()).collect();
    let is_read: HashSet<_> = wanted.iter().collect();
    let others =
        names.iter().enumerate().filter(|(column, _)| !is_read.contains(column) && is_readable(schema.field(*column)));
    members.extend(others.map(|(column, name)| RowMember { key: free_key(name, &mut taken), column }));
    members.sort_by_key(|member| member.column);
    let headings = wanted.iter().map(|&column| names[column].trim().into()).collect();
    Ok(FoundColumns { wanted, headings, unnamed, members })
}

/// `has` starts a sentence about the table's columns.
fn find(column: &Column, names: &[&str], folded_names: &[String], has: &str) -> Result<usize, String> {
    match column {
        &Column::Number(number) if number as usize <= names.len() => Ok(number as usize - 1),
        Column::Number(number) => {
            let found = counted(names.len() as u64, "column");
            Err(format!("the job reads `column` {number}, but {has} {found}"))
        }
        _ => {
            let wanted: Vec<_> = column.headings().iter().map(|heading| folded(heading)).collect();
            let mut alike = (0..names.len()).filter(|&index| wanted.contains(&folded_names[index]));
            match (alike.next(), alike.next()) {
                (Some(only), None) => Ok(only),
                (Some(one), Some(other)) if folded_names[one] != folded_names[other] => {
                    Err(format!("{has} {}", rival_headings(names[one], names[other])))
                }
                (Some(_), Some(_)) => Err(format!("{has} several columns {column}; give `column` a number")),
                (None, _) => {
                    Err(format!("{has} no column {column}{}", suggestion(&column.headings()[0], names.iter().copied())))
                }
            }
        }
    }
}

fn check_type(field: &Field) -> Result<(), String> {
    match is_readable(field) {
        true => Ok(()),
        false => Err(format!(
            "the column {} is of the type {}, which no field can read; leave it out, or turn it into text",
            Quoted(field.name()),
            field.metadata().get(EXTENSION).cloned().unwrap_or_else(|| field.data_type().to_string())
        )),
    }
}
