//! A variable of a SAS or Stata program.

use crate::draft::{Draft, Table};
use crate::field;

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub line: usize,
    pub start: u32,
    pub width: u32,
    /// A number that is too wide for a float has the keys of a text.
    pub is_number: bool,
    /// Whether the program gives it another value than its field gives, as `$UPCASE` does.
    pub is_altered: bool,
    /// The keys of its field's type.
    pub keys: Table,
}

impl Variable {
    /// The column after it.
    pub(crate) fn after(&self) -> u32 {
        self.start.saturating_add(self.width)
    }

    pub(crate) fn is_text(&self) -> bool {
        !self.is_number && self.keys.get("type").is_none()
    }
}

/// The keys of a number that has `implied` decimals, or else any that are written in the data.
/// `spelling` has the keys for its separators.
pub(crate) fn number(name: &str, width: u32, implied: u32, spelling: Table, line: usize, draft: &mut Draft) -> Table {
    match implied {
        // Too narrow for a digit on each side of a point.
        0 if width <= 2 => field::integer(width).and(spelling),
        0 => field::any_number(name, Some(width), spelling, line, draft),
        scale => field::implied_decimal(scale).and(spelling),
    }
}

/// The keys of a text in which a lone point is a value, and not a missing one.
pub(crate) fn exact_text() -> Table {
    Table::default().with("null", Vec::<String>::new())
}
