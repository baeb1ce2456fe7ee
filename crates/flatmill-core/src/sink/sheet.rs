//! The rows of a reject sheet, which shows rejected records to the person who sent them.

use std::path::Path;
use std::sync::Arc;

use crate::file::without_pgp_extension;
use crate::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SheetFormat {
    Xlsx,
    Csv,
}

impl SheetFormat {
    /// The format that a path's extension names.
    pub fn of(path: &Path) -> Result<SheetFormat, &'static str> {
        match without_pgp_extension(path).extension() {
            Some(extension) if extension.eq_ignore_ascii_case("xlsx") => Ok(SheetFormat::Xlsx),
            Some(extension) if extension.eq_ignore_ascii_case("csv") => Ok(SheetFormat::Csv),
            _ => Err("the name of a reject sheet must end in .xlsx or .csv"),
        }
    }
}

/// One block's share of a sheet.
#[derive(Default)]
pub struct SheetRows {
    pub rows: Vec<SheetRow>,
    /// Where records may share a line: how many of each type the block has, rejected or not.
    pub type_counts: Vec<u64>,
}

/// One rejected record. All of it is masked already.
#[derive(Default)]
pub struct SheetRow {
    /// Its `_index`. What is rejected without being a record has none.
    pub index: Option<u64>,
    /// Its place in the input, such as "line 5".
    pub place: String,
    /// `None` for a line that no type takes.
    pub record_type: Option<u16>,
    /// Where records may share a line: its number among the block's records of its type, from 1.
    pub number: Option<u64>,
    pub reasons: Vec<String>,
    pub cells: Vec<SheetCell>,
}

pub struct SheetCell {
    pub heading: Arc<str>,
    /// Columns stand in the order of this, which is the index of a record type and of one of its fields.
    pub order: (u16, u32),
    pub text: String,
    pub is_bad: bool,
}

impl SheetRow {
    /// The row of something of which only its problem is known. `unit` is "line" or "row".
    pub fn of_problem(problem: &Problem, unit: &str) -> SheetRow {
        let cell = |name: &str| SheetCell {
            heading: name.into(),
            order: (0, 0),
            text: problem.value().unwrap_or_default().into(),
            is_bad: true,
        };
        SheetRow {
            place: format!("{unit} {}", problem.line()),
            reasons: vec![problem.words_with_field()],
            cells: problem.field().map(cell).into_iter().collect(),
            ..SheetRow::default()
        }
    }
}
