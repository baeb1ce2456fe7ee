//! Why a record has a problem, and the words for it. A message is built only when it is shown.

use std::fmt;

use super::Kind;
use super::show::Quoted;

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    ShortLine { found: u32, expected: u32, hint: Hint },
    ExtraData { found: u32, expected: u32, hint: Hint },
    LongLine { limit: u32, hint: Hint },
    BadBytes { encoding: &'static str },
    Invalid(Invalid),
}

/// The likely reason for a line of the wrong length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    None,
    CutValue,
    Tab,
    RightInBytes,
    RightInChars,
    /// The line holds a line end that is not the separator in force.
    LineEnd,
}

/// Why a cell is not a value of its field's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invalid {
    Spelling,
    Separator,
    Overflow,
    Decimals,
    DateSpelling,
    NoSuchDate,
    AmbiguousDate,
    Fraction,
}

impl Cause {
    pub fn kind(&self) -> Kind {
        use Invalid::*;
        match self {
            Cause::ShortLine { .. } => Kind::ShortLine,
            Cause::ExtraData { .. } => Kind::ExtraData,
            Cause::LongLine { .. } => Kind::LongLine,
            Cause::BadBytes { .. } => Kind::ProcessingError,
            Cause::Invalid(Spelling | Separator | Overflow | Decimals) => Kind::UnparsableField,
            Cause::Invalid(DateSpelling | NoSuchDate | AmbiguousDate | Fraction) => Kind::InvalidDate,
        }
    }

    pub fn word(&self, f: &mut fmt::Formatter<'_>, value: Quoted<'_>, expected: &str) -> fmt::Result {
        match *self {
            Cause::ShortLine { found, expected, hint } => {
                write!(f, "the line ends at column {found}, and its layout at {expected}")?;
                match hint {
                    Hint::CutValue => {
                        write!(f, ", so {value} may be cut short (if it is whole, give the field `align = \"left\"`)")
                    }
                    _ => write!(f, "{hint}"),
                }
            }
            Cause::ExtraData { found, expected, hint } => {
                write!(f, "{value} lies past the layout, which ends at column {expected}{hint}")?;
                write!(f, " (to read only part of each line, give the record `length = {found}`)")
            }
            Cause::LongLine { limit, hint } => {
                write!(f, "the line is longer than `max_line_length`, {limit}")?;
                match hint {
                    Hint::None => f.write_str("; raise it or, if the file has no line ends, set `record_length`"),
                    _ => write!(f, "{hint}"),
                }
            }
            Cause::BadBytes { encoding } => write!(
                f,
                "{value} holds bytes that are not {encoding}; if the file has another encoding, set `encoding`"
            ),
            Cause::Invalid(invalid) => {
                write!(f, "{value} is not {expected}")?;
                f.write_str(match invalid {
                    Invalid::Spelling | Invalid::DateSpelling => "",
                    Invalid::Separator => "; check `decimal_separator` and `thousands_separator`",
                    Invalid::Overflow => ": it is out of range",
                    Invalid::Decimals => ": it has more decimals than `scale` (raise that, or set `round = true`)",
                    Invalid::NoSuchDate => ": there is no such day or time",
                    Invalid::AmbiguousDate => ": the patterns of `format` read it differently",
                    Invalid::Fraction => ": it is finer than a microsecond",
                })
            }
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Hint::None | Hint::CutValue => "",
            Hint::Tab => "; it holds a tab, which the `expand_tabs` rule turns into spaces",
            Hint::RightInBytes => "; its length is right in bytes, so the job may need `unit = \"bytes\"`",
            Hint::RightInChars => "; its length is right in characters, so the job may need `unit = \"chars\"`",
            Hint::LineEnd => "; it holds a line end of another kind, so check `line_separator`",
        })
    }
}
