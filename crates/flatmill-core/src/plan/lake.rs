//! Checks `partition_by`, as far as that can be done without knowing where a run writes.

use crate::job::{At, Checked, Job};
use crate::problem::show::{Quoted, suggestion};
use crate::sink::OutputTable;

pub(super) fn check(job: &Job, tables: &[OutputTable]) -> Checked<()> {
    let at = At::table("output").key("partition_by");
    let names = &job.output.partition_by;
    for (index, name) in names.iter().enumerate() {
        if names[..index].contains(name) {
            return at.refuse(format!("`partition_by` names {} twice", Quoted(name)));
        }
        if !can_name_folders(name) {
            let rule = "start with a letter or a digit, and hold only those, spaces, `_`, `-` and `.`";
            return at.refuse(format!("{} cannot name a lake's folders: a column's name must {rule}", Quoted(name)));
        }
        // A record type that is left out may have the column, and a run that takes only others need not be a lake.
        if job.output.record.is_empty() && tables.iter().all(|table| table.schema.index_of(name).is_err()) {
            let columns = tables.iter().flat_map(|table| table.schema.fields()).map(|field| field.name().as_str());
            return at.refuse(format!("no output column is named {}{}", Quoted(name), suggestion(name, columns)));
        }
    }
    Ok(())
}

/// Readers pass over a folder whose name starts with `_` or `.`, and do not all decode the part before its `=`.
fn can_name_folders(column: &str) -> bool {
    column.starts_with(char::is_alphanumeric) && column.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c))
}
