//! The statements with which an upsert updates a row.

use flatmill_core::sink::OutputTable;
use rusqlite::Connection;

use crate::sql::{column_names, columns_outside_key, key_names, quote};

/// A column of a unique index, and the collation by which the index compares it.
pub(super) type IndexedColumn = (String, String);

/// The columns of a unique index that has just those of the key, in the key's order.
pub(super) fn unique_index(
    connection: &Connection,
    table: &OutputTable,
) -> rusqlite::Result<Option<Vec<IndexedColumn>>> {
    let mut indexes = connection.prepare("SELECT name FROM pragma_index_list(?) WHERE \"unique\" AND NOT partial")?;
    let mut columns = connection.prepare("SELECT coalesce(name, ''), coll FROM pragma_index_xinfo(?) WHERE key")?;
    for index in indexes.query_map([&*table.name], |row| row.get::<_, String>(0))? {
        let indexed = columns.query_map([index?], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let indexed: Vec<IndexedColumn> = indexed.collect::<Result<_, _>>()?;
        let find = |key: &str| indexed.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).cloned();
        let found: Option<Vec<_>> = key_names(table).map(find).collect();
        if found.is_some() && indexed.len() == table.key.len() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// The parameters of both statements are the values of one row.
pub(super) struct Update {
    /// Updates the row with its key.
    pub statement: String,
    /// If there is such a row, gives whether it has the other values too.
    pub comparison: String,
    /// The indexes of the key's columns.
    pub key: Vec<usize>,
}

/// `index` is what [`unique_index`] gives, or is empty if the key is the row's id.
pub(super) fn update_of(table: &OutputTable, index: &[IndexedColumn]) -> Update {
    let equations: Vec<_> =
        column_names(table).zip(1..).map(|(name, parameter)| format!("{} = ?{parameter}", quote(name))).collect();
    // Where every column is in the key, the row is still updated, which tells that it is there.
    let is_set = |column: &usize| !table.key.contains(column) || table.key.len() == equations.len();
    let changes: Vec<_> = (0..equations.len()).filter(is_set).map(|column| equations[column].as_str()).collect();
    let tests = table.key.iter().enumerate().map(|(place, &column)| match index.get(place) {
        Some((_, collation)) => format!("{} COLLATE {}", equations[column], quote(collation)),
        None => equations[column].clone(),
    });
    let tests = tests.collect::<Vec<_>>().join(" AND ");
    let others = columns_outside_key(table);
    // As one comparison of rows, since a long chain of ANDs would be nested too deeply.
    let (names, parameters): (String, String) = others
        .map(|(column, name)| (format!(", {} COLLATE BINARY", quote(name)), format!(", ?{}", column + 1)))
        .unzip();
    let quoted = quote(&table.name);
    Update {
        statement: format!("UPDATE OR FAIL {quoted} SET {} WHERE {tests}", changes.join(", ")),
        comparison: format!("SELECT (1{names}) IS (1{parameters}) FROM {quoted} WHERE {tests}"),
        key: table.key.clone(),
    }
}
