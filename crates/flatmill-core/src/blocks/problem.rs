//! A problem as framing, cutting and typing note it.

use super::listing::fingerprint;
use crate::problem::Cause;
use crate::problem::show::first_chars;

/// A problem keeps at most this many characters of the offending value.
pub const KEPT_VALUE_CHARS: usize = 1000;

/// A problem that knows its record and field only by their indexes in a block.
///
/// It is cheap to make. It becomes a [`Problem`](crate::problem::Problem), with names and a line, when its block is judged.
#[derive(Clone, Debug)]
pub struct BlockProblem {
    pub record: u32,
    /// `None` for a problem of the whole record.
    pub field: Option<u32>,
    pub value: Option<Box<str>>,
    pub cause: Cause,
}

impl BlockProblem {
    pub fn of_record(record: u32, cause: Cause) -> BlockProblem {
        BlockProblem { record, field: None, value: None, cause }
    }

    pub fn of_field(record: u32, field: u32, cause: Cause) -> BlockProblem {
        BlockProblem { record, field: Some(field), value: None, cause }
    }

    /// Adds the offending text.
    pub fn with_value(self, text: &str) -> BlockProblem {
        BlockProblem { value: Some(shown_value(text)), ..self }
    }
}

/// As much of an offending text as a problem keeps.
pub fn shown_value(text: &str) -> Box<str> {
    first_chars(text, KEPT_VALUE_CHARS).into()
}

/// The hash by which a line that was rejected for its length is known again. It takes the part that a problem keeps,
/// without the trailing spaces that an editor may strip. Reasons files store it, so it must never change.
pub fn line_hash(text: &str) -> u64 {
    fingerprint(first_chars(text, KEPT_VALUE_CHARS).trim_end_matches([' ', '\0']))
}
