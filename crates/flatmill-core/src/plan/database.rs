//! Plans `format = "database"`. Whoever runs the query gives its rows as JSON Lines, with the keys that are chosen here.

use std::collections::HashSet;
use std::sync::Arc;

use super::shape::Shape;
use super::{delimited, fixed, json};
use crate::format::Format;
use crate::format::delimited::folded;
use crate::format::json::rows::{Layout, Rows};
use crate::format::lines::Lines;
use crate::job::{At, Checked, Column, InputFormat, Job};
use crate::problem::show::{Quoted, counted, suggestion};

pub struct Query {
    pub sql: String,
    /// Each column that the job reads, and its key. Keys depend on the job alone, so that rejects can be read again.
    wanted: Vec<(Column, String)>,
}

/// Refuses what is only for files.
pub fn check(job: &Job) -> Checked<()> {
    let (input, at) = (&job.input, At::table("input"));
    if input.format != InputFormat::Database {
        return Ok(());
    }
    At::default().forbid(&[("preprocess", !job.preprocess.rules.is_empty())], "database input")?;
    match &input.query {
        _ if job.output.is_source() => {
            At::table("output").key("format").refuse("database input has no `source` to write")
        }
        Some(sql) if !sql.trim().is_empty() && !sql.contains('\0') => Ok(()),
        _ => at.key("query").refuse("database input needs a `query`, such as \"SELECT * FROM orders\""),
    }
}

/// Also sets `to_run`.
pub fn format(job: &Job, lines: Lines, shapes: &[Shape<'_>], to_run: &mut Option<Query>) -> Checked<Box<dyn Format>> {
    let mut query = Query { sql: job.input.query.clone().unwrap_or_default(), wanted: Vec::new() };
    let (mut layouts, mut taken) = (Vec::new(), HashSet::new());
    let mut key = |column: &Column, name: &str| {
        query.wanted.iter().position(|(known, _)| known == column).unwrap_or_else(|| {
            let key = free_key(if let Column::Heading(heading) = column { heading } else { name }, &mut taken);
            query.wanted.push((column.clone(), key));
            query.wanted.len() - 1
        })
    };
    for (index, (record, shape)) in job.record.iter().zip(shapes).enumerate() {
        let at = At::table("record").item(index);
        let keys = shape.flats.iter().map(|flat| Some(key(flat.column.as_ref()?, &flat.name))).collect();
        let when = record.when.iter().flat_map(|tests| tests.iter()).enumerate().map(|(index, when)| {
            let at = at.key("when").item(index);
            Ok((key(&delimited::tested(job, when, &at)?, "when"), fixed::wanted(when, &lines, &at)?))
        });
        layouts.push(Layout { fields: json::fields(shape), keys, when: when.collect::<Checked<_>>()? });
    }
    let keys = query.wanted.iter().map(|(_, key)| key.clone().into_bytes()).zip(0..).collect();
    *to_run = Some(query);
    Ok(Box::new(Arc::new(Rows { lines, keys, layouts })))
}

fn free_key(name: &str, taken: &mut HashSet<String>) -> String {
    let mut keys = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}_{number}")));
    keys.find(|key| taken.insert(key.clone())).expect("the numbers do not end")
}

impl Query {
    /// From the names of the result's columns: each key of a row's object, and the column that it shows.
    pub fn keys(&self, names: &[&str]) -> Result<Vec<(String, usize)>, String> {
        let folds: Vec<_> = names.iter().map(|name| folded(name)).collect();
        let mut keys = Vec::new();
        for (column, key) in &self.wanted {
            let place = match column {
                &Column::Number(number) if number as usize <= names.len() => number as usize - 1,
                Column::Number(number) => {
                    let found = counted(names.len() as u64, "column");
                    return Err(format!("the job reads `column` {number}, but `query` gives {found}"));
                }
                Column::Heading(heading) => {
                    let (fold, shown) = (folded(heading), Quoted(heading));
                    let mut alike = (0..names.len()).filter(|&place| folds[place] == fold);
                    let nearest = || suggestion(heading, names.iter().copied());
                    let place = alike.next().ok_or_else(|| format!("`query` gives no column {shown}{}", nearest()))?;
                    if alike.next().is_some() {
                        return Err(format!("`query` gives several columns {shown}; give `column` a number"));
                    }
                    place
                }
            };
            keys.push((key.clone(), place));
        }
        let (mut taken, read): (HashSet<_>, HashSet<_>) = keys.iter().cloned().unzip();
        let others = names.iter().enumerate().filter(|(place, _)| !read.contains(place));
        keys.extend(others.map(|(place, name)| (free_key(name, &mut taken), place)));
        keys.sort_by_key(|&(_, place)| place);
        Ok(keys)
    }
}
