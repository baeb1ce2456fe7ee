//! Why an expression has no value for a row.

use std::fmt;

use crate::problem::show::{Quoted, first_chars};
use crate::value::Type;

/// The most bytes that one text may grow to.
pub(super) const LONGEST_TEXT: usize = 1 << 20;
/// The most bytes that the texts of one column may take together.
pub(super) const LONGEST_COLUMN: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum ExprFailure {
    DivisionByZero,
    OutOfRange,
    /// The start of a text that does not spell a value of the type.
    Unreadable(Box<str>, Type),
    LongText,
    LongColumn,
    LoneEscape,
    /// A backslash in a replacement stands before neither another nor the number of one of the pattern's groups.
    BadReplacement {
        last_group: usize,
    },
}

impl ExprFailure {
    pub(super) fn unreadable(text: &str, kind: Type) -> ExprFailure {
        ExprFailure::Unreadable(first_chars(text, 100).into(), kind)
    }
}

impl fmt::Display for ExprFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ExprFailure::DivisionByZero => f.write_str("division by zero"),
            ExprFailure::OutOfRange => f.write_str("the result is out of range"),
            ExprFailure::Unreadable(text, kind) => {
                let form = match kind {
                    Type::Date => " (yyyy-MM-dd)",
                    Type::Time => " (HH:mm:ss)",
                    Type::DateTime => " (yyyy-MM-dd HH:mm:ss)",
                    _ => "",
                };
                write!(f, "{} is not {}{form}", Quoted(text), with_article(*kind))
            }
            ExprFailure::LongText => write!(f, "the text would be longer than {} MiB", LONGEST_TEXT >> 20),
            ExprFailure::LongColumn => {
                write!(f, "the texts of this and nearby records would take over {} MiB", LONGEST_COLUMN >> 20)
            }
            ExprFailure::LoneEscape => f.write_str("the LIKE pattern ends with its escape character"),
            ExprFailure::BadReplacement { last_group } => write!(
                f,
                "in the replacement, a backslash must stand before another or before a group's number, from 0 to {}",
                last_group.min(&9)
            ),
        }
    }
}

/// A type's name for a message, such as "an integer" or "a date".
pub(super) fn with_article(kind: Type) -> String {
    format!("{} {}", if kind == Type::Integer { "an" } else { "a" }, kind.name())
}
