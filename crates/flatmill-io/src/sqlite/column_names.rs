//! The names of a query's columns.
//!
//! SQLite allows any bytes in a name, but the library panics when asked for one that is not UTF-8. So the names are
//! first read as ordinary values, from a temporary view of the query.

use rusqlite::{Connection, Statement};

/// Gives `None` if a name is not UTF-8.
pub(super) fn column_names<'s>(connection: &Connection, statement: &'s Statement<'_>) -> Option<Vec<&'s str>> {
    // A PRAGMA or an EXPLAIN cannot be a view, but SQLite names their columns itself.
    let all_utf8 = view_has_utf8_names(connection, statement).unwrap_or(true);
    all_utf8.then(|| statement.column_names().collect())
}

fn view_has_utf8_names(connection: &Connection, statement: &Statement<'_>) -> rusqlite::Result<bool> {
    // A view may have no parameters, and this spelling of the query has NULL in their place.
    let sql = statement.expanded_sql().unwrap_or_default();
    connection.execute(&format!("CREATE TEMP VIEW _flatmill_query AS {sql}"), [])?;
    let all_utf8 = connection.prepare("PRAGMA temp.table_info(_flatmill_query)").and_then(|mut columns| {
        let mut each = columns.query_map([], |column| Ok(column.get_ref("name")?.as_str().is_ok()))?;
        each.try_fold(true, |all, is_utf8| Ok(is_utf8? && all))
    });
    connection.execute("DROP VIEW temp._flatmill_query", [])?;
    all_utf8
}
