//! Files that hold a table: workbooks, Parquet and Arrow. They are read as Arrow batches, and so are their rejects written.

mod arrow;
mod kind;
mod open;
mod parquet;
mod prefetch;
mod rejects;
mod text;
mod workbook;

pub use kind::table_format_of;
pub use open::{TableFile, table_schema};
pub use rejects::TableJoiner;
pub use text::table_text;
pub use workbook::{Cell, HeadingRow, SheetRow, SheetTop, likeliest_heading_row, sheet_tops};
