//! What tells a problem's record from every other in its input.

/// Only a detailed reading gives its problems one. A line will not do, since in XML, JSON and EDI many records share it.
#[derive(Clone, Debug)]
pub struct Place {
    /// The record's `_index`.
    pub index: u64,
    /// A hash of the record's text, by which a correction makes sure that it has found the same record.
    pub fingerprint: u64,
    /// Where the job has the problem's field, such as "columns 3-5". `None` unless that field has a cell.
    pub position: Option<Box<str>>,
    /// Whether the record is a line, and so can be corrected as a whole.
    pub is_line: bool,
}
