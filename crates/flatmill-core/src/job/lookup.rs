//! `[[lookup]]`.

use std::sync::Arc;

use super::key::Section::More;
use super::key::{Control, table};
use crate::lookup::ReferenceList;

table! {
    #[serde(expecting = "a table")]
    pub struct Lookup {
        /// What fields and expressions call the list.
        name: String => { label: "List name", needed: true },
        /// The table: delimited text, JSON Lines, a workbook, Parquet, Arrow, or a database with a `query`.
        path: String => { label: "Table or database", needed: true, wide: true },
        /// The heading of the column that values are sought in.
        key: String => { label: "Key column", needed: true },
        /// The SQL query that gives the rows of a database.
        query: Option<String> => { label: "Query", section: More, control: Some(Control::Code), wide: true },
        /// The name of the workbook's sheet to read.
        sheet: Option<String> => { label: "Sheet", unset: Some("The one with the headings"), section: More },
        /// The encoding of delimited text.
        encoding: Option<String> = "utf-8" => { label: "Encoding", section: More },
    }
    not_keys {
        /// It has no rows until a run reads them.
        list: Arc<ReferenceList>,
    }
}
