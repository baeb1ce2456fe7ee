//! Why a record has a problem, and the words for it. A message is built only when it is shown.

use std::fmt;
use std::sync::Arc;

use super::show::{Escaped, Quoted};
use super::{Kind, OddLine};

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    ShortLine {
        found: u32,
        expected: u32,
        hint: Hint,
    },
    ExtraData {
        found: u32,
        expected: u32,
        hint: Hint,
    },
    LongLine {
        limit: u32,
        hint: Hint,
    },
    OddLine(OddLine),
    BadBytes {
        encoding: &'static str,
    },
    Invalid(Invalid),
    Required,
    TooShort {
        found: usize,
        least: usize,
    },
    TooLong {
        found: usize,
        most: usize,
    },
    /// An expression failed: its key, and why.
    Failed(&'static str, Box<str>),
    /// Words that follow the offending value.
    Value(Kind, Arc<str>),
    /// Words that stand alone.
    Said(Kind, Arc<str>),
    /// Words that stand alone and name no key of the job, and then advice for the job's author, which may.
    Advised(Kind, Arc<str>, Arc<str>),
}

/// The likely reason for a line of the wrong length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    None,
    CutValue,
    /// The line ends inside a stored or overpunched number.
    CutNumber,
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
    /// It has a mark for its sign that the field does not list.
    Mark,
    TwoSigns,
    Overflow,
    Decimals,
    Packing,
    NotFinite,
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
            Cause::OddLine(odd) => odd.kind(),
            Cause::BadBytes { .. } | Cause::Failed(..) => Kind::ProcessingError,
            Cause::Required => Kind::Required,
            Cause::TooShort { .. } => Kind::TooShort,
            Cause::TooLong { .. } => Kind::TooLong,
            Cause::Value(kind, _) | Cause::Said(kind, _) | Cause::Advised(kind, ..) => *kind,
            Cause::Invalid(Spelling | Separator | Mark | TwoSigns | Overflow | Decimals | Packing | NotFinite) => {
                Kind::UnparsableField
            }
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
                    Hint::CutNumber => write!(f, ", so {value} is cut short"),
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
            Cause::OddLine(odd) => write!(f, "{odd}"),
            Cause::BadBytes { encoding } => write!(
                f,
                "{value} holds bytes that are not {encoding}; if the file has another encoding, set `encoding`"
            ),
            Cause::Required if value.0.is_empty() => f.write_str("it is empty, but `required`"),
            Cause::Required => write!(f, "{value} is read as null, but the field is `required`"),
            Cause::TooShort { found, least } => {
                write!(f, "{value} has a length of {found}, below `min_length`, {least}")
            }
            Cause::TooLong { found, most } => write!(f, "{value} has a length of {found}, above `max_length`, {most}"),
            Cause::Failed(key, ref why) => write!(f, "`{key}` fails: {}", Escaped(why)),
            Cause::Value(_, ref words) => write!(f, "{value} {}", Escaped(words)),
            Cause::Said(_, ref words) => write!(f, "{}", Escaped(words)),
            Cause::Advised(_, ref words, ref advice) => write!(f, "{}; {}", Escaped(words), Escaped(advice)),
            Cause::Invalid(invalid) => {
                write!(f, "{value} is not {}", Escaped(expected))?;
                f.write_str(match invalid {
                    Invalid::Spelling | Invalid::DateSpelling => "",
                    Invalid::Separator => "; check `decimal_separator` and `thousands_separator`",
                    Invalid::Mark => "; list a mark for the sign in `negative` or `positive`",
                    Invalid::TwoSigns => ": it has another sign beside its `negative` or `positive` mark",
                    Invalid::Overflow => ": it is out of range",
                    Invalid::Decimals => ": it has more decimals than `scale` (raise that, or set `round = true`)",
                    Invalid::Packing => "; check the field's position and width, or list these bytes in `null`",
                    Invalid::NotFinite => ": it is NaN or infinite",
                    Invalid::NoSuchDate => ": there is no such day or time",
                    Invalid::AmbiguousDate => ": `format` can read it in two ways",
                    Invalid::Fraction => ": it is finer than a microsecond",
                })
            }
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Hint::None | Hint::CutValue | Hint::CutNumber => "",
            Hint::Tab => "; it holds a tab, which the `expand_tabs` rule turns into spaces",
            Hint::RightInBytes => "; its length is right in bytes, so the job may need `unit = \"bytes\"`",
            Hint::RightInChars => "; its length is right in characters, so the job may need `unit = \"chars\"`",
            Hint::LineEnd => "; it holds a line end of another kind, so check `line_separator`",
        })
    }
}
