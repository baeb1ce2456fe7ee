//! Why an expression has no value for a row.

use std::fmt;

use super::machine::{LONGEST_COLUMN, LONGEST_TEXT};
use crate::problem::show::{Quoted, first_chars};
use crate::value::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    DivisionByZero,
    OutOfRange,
    /// The start of a text that does not spell a value of the type.
    Unreadable(Box<str>, Type),
    LongText,
    LongColumn,
    LoneEscape,
}

impl Failure {
    pub(super) fn unreadable(text: &str, kind: Type) -> Failure {
        Failure::Unreadable(first_chars(text, 100).into(), kind)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::DivisionByZero => f.write_str("division by zero"),
            Failure::OutOfRange => f.write_str("the result is out of range"),
            Failure::Unreadable(text, kind) => {
                let form = match kind {
                    Type::Date => " (yyyy-MM-dd)",
                    Type::Time => " (HH:mm:ss)",
                    Type::DateTime => " (yyyy-MM-dd HH:mm:ss)",
                    _ => "",
                };
                write!(f, "{} is not {}{form}", Quoted(text), a(*kind))
            }
            Failure::LongText => write!(f, "the text would be longer than {} MiB", LONGEST_TEXT >> 20),
            Failure::LongColumn => {
                write!(f, "the texts of this and nearby records would take over {} MiB", LONGEST_COLUMN >> 20)
            }
            Failure::LoneEscape => f.write_str("the LIKE pattern ends with its escape character"),
        }
    }
}

/// "an integer", "a date".
pub(super) fn a(kind: Type) -> String {
    format!("{} {}", if kind == Type::Integer { "an" } else { "a" }, kind.name())
}
