//! Finds, in each table of an upsert, the columns that `key` in `[output]` names.

use crate::job::{At, Checked, Job, Mode};
use crate::problem::show::{Quoted, suggestion};

/// The indexes of the key among the `columns` of one table. A plain name is a column of every table, and
/// `record.column` is one of that record type's table alone. Without an upsert there are none.
pub(super) fn key_columns(job: &Job, table: &str, columns: &[&str]) -> Checked<Vec<usize>> {
    if job.output.mode != Some(Mode::Upsert) {
        return Ok(Vec::new());
    }
    let at = At::table("output").key("key");
    let mut key = Vec::new();
    for name in job.output.key.iter() {
        let of_type = |record: &str| name.strip_prefix(record)?.strip_prefix('.');
        let column = match of_type(table) {
            _ if columns.contains(&name.as_str()) => name.as_str(),
            Some(column) => column,
            None if job.record.iter().any(|record| of_type(record.name()).is_some()) => continue,
            None => name,
        };
        let Some(index) = columns.iter().position(|&known| known == column) else {
            let advice = match suggestion(column, columns.iter().copied()) {
                _ if job.record.len() > 1 && column == name => {
                    "; name one record type's column as `type.column`".into()
                }
                nearest => nearest,
            };
            return at.refuse(format!("the table `{table}` has no column {}{advice}", Quoted(column)));
        };
        if key.contains(&index) {
            return at.refuse(format!("`key` names the column {} of `{table}` twice", Quoted(column)));
        }
        key.push(index);
    }
    if key.is_empty() {
        let advice = format!("add one as `{table}.column`, or leave that type out with `record`");
        return at.refuse(format!("`key` names no column of the table `{table}`; {advice}"));
    }
    Ok(key)
}
