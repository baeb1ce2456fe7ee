//! The ways in which a job can say where a cell is.

use std::fmt;

use super::slot::Slot;
use crate::job::Column;
use crate::problem::show::Quoted;

/// Where a cell is in its record.
#[derive(Clone, Debug)]
pub enum Address {
    Slot(Slot),
    Column(Column),
    Element(ElementAddress),
    /// The field's `path` says, or else its name, together with those of the groups around it.
    Path(Option<String>),
}

impl Address {
    pub fn slot(&self) -> Option<Slot> {
        if let Address::Slot(slot) = self { Some(*slot) } else { None }
    }

    pub fn column(&self) -> Option<&Column> {
        if let Address::Column(column) = self { Some(column) } else { None }
    }

    pub fn element(&self) -> Option<ElementAddress> {
        if let Address::Element(element) = self { Some(*element) } else { None }
    }
}

/// How messages name it. That is empty for a field that is found by its name, which they give anyway.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Address::Slot(slot) => slot.fmt(f),
            Address::Column(column) => write!(f, "column {column}"),
            Address::Element(element) => element.fmt(f),
            Address::Path(Some(path)) => write!(f, "path {}", Quoted(path)),
            Address::Path(None) => Ok(()),
        }
    }
}

/// Where a value stands in a segment. All three numbers count from 1, and the segment's tag is element 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ElementAddress {
    pub element: u32,
    pub repetition: u32,
    pub component: u32,
}

impl ElementAddress {
    /// The first component of an element's first repetition.
    pub const fn element(element: u32) -> ElementAddress {
        ElementAddress { element, repetition: 1, component: 1 }
    }
}

impl fmt::Display for ElementAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "element {}", self.element)?;
        if self.repetition > 1 {
            write!(f, ", repetition {}", self.repetition)?;
        }
        if self.component > 1 {
            write!(f, ", component {}", self.component)?;
        }
        Ok(())
    }
}

/// A heading as it is compared: trimmed, in lower case, and with one `_` for each run of spaces, `-` and `_`.
pub fn folded(heading: &str) -> String {
    let heading = heading.trim_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}').to_lowercase();
    let mut chars: Vec<_> = heading.chars().map(|c| if c.is_whitespace() || c == '-' { '_' } else { c }).collect();
    chars.dedup_by(|a, b| (*a, *b) == ('_', '_'));
    chars.into_iter().collect()
}

/// Whether a row's first cell says that the row is a total.
#[inline]
pub fn is_total_label(cell: &str) -> bool {
    const LABELS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sub-total", "sub total", "sum"];
    // Most cells are told by their first letter.
    matches!(cell.as_bytes(), [b'T' | b't' | b'G' | b'g' | b'S' | b's' | b' ', ..])
        && LABELS.iter().any(|label| cell.trim_matches([' ', ':']).eq_ignore_ascii_case(label))
}
