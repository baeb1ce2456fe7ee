//! What tells a problem's record from every other in its input.

/// Only a detailed reading gives its problems one. A line will not do, since in XML, JSON and EDI many records share it.
#[derive(Clone, Debug)]
pub struct Place {
    /// The record's `_index`.
    pub index: u64,
    /// A hash of the record's text, by which a correction makes sure that it has found the same record.
    pub fingerprint: u64,
    /// `None` unless the problem is that of a field with a cell.
    pub cell: Option<PlacedCell>,
    /// Whether the record is a line, and so can be corrected as a whole.
    pub is_line: bool,
    /// The problem's value and its record's text with nothing masked, which are what a correction starts from.
    pub value: Option<Box<str>>,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct PlacedCell {
    /// Tells it from the record's other cells, even once its field has another name.
    pub source: Box<str>,
    /// For a stored number, which is corrected as a number and not in hex: its value, or else an empty text.
    pub number: Option<Box<str>>,
}
