//! Why a record has a problem, and the words for it. A message is built only when it is shown.

use std::fmt;
use std::sync::Arc;

use super::show::{Bare, Escaped, Quoted};
use super::{Kind, OddLine, Oddity};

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
    /// A rule about the whole record is broken: words that stand alone, and the indexes of the fields that it names.
    Rule(Kind, Arc<str>, Arc<[usize]>),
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
    /// The indexes of the fields that it is about: those that a rule names, or else the problem's `own`.
    pub(crate) fn fields(&self, own: Option<usize>) -> Vec<usize> {
        match self {
            Cause::Rule(_, _, named) => named.to_vec(),
            _ => own.into_iter().collect(),
        }
    }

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
            Cause::Value(kind, _) | Cause::Said(kind, _) | Cause::Advised(kind, ..) | Cause::Rule(kind, ..) => *kind,
            Cause::Invalid(Spelling | Separator | Mark | TwoSigns | Overflow | Decimals | Packing | NotFinite) => {
                Kind::UnparsableField
            }
            Cause::Invalid(DateSpelling | NoSuchDate | AmbiguousDate | Fraction) => Kind::InvalidDate,
        }
    }

    /// What is wrong, in words that name no key of the job. `expected` is what the field's text should have been.
    pub fn word(&self, f: &mut fmt::Formatter<'_>, text: &str, expected: &str) -> fmt::Result {
        let value = Quoted(text);
        match *self {
            Cause::ShortLine { found, expected, hint } => {
                write!(f, "the line ends at column {found}, and its layout at {expected}")?;
                match hint {
                    Hint::CutValue => write!(f, ", so {value} may be cut short"),
                    Hint::CutNumber => write!(f, ", so {value} is cut short"),
                    _ => write!(f, "{hint}"),
                }
            }
            Cause::ExtraData { expected, hint, .. } => {
                write!(f, "{value} lies past the layout, which ends at column {expected}{hint}")
            }
            Cause::LongLine { limit, hint } => write!(f, "the line is longer than the limit, {limit}{hint}"),
            Cause::OddLine(odd) => write!(f, "{odd}"),
            Cause::BadBytes { encoding } => write!(f, "{value} holds bytes that are not {encoding}"),
            Cause::Required if text.is_empty() => f.write_str("it is empty, but a value is required"),
            Cause::Required => write!(f, "{value} counts as empty, but a value is required"),
            Cause::TooShort { found, least } => {
                write!(f, "{value} has a length of {found}, below the minimum, {least}")
            }
            Cause::TooLong { found, most } => write!(f, "{value} has a length of {found}, above the maximum, {most}"),
            Cause::Failed(_, ref why) => write!(f, "a calculation fails: {}", Escaped(why)),
            Cause::Value(_, ref words) => write!(f, "{} {}", Bare(text), Escaped(words)),
            Cause::Advised(_, ref words, _) if !text.is_empty() => write!(f, "{} (found {value})", Escaped(words)),
            Cause::Said(_, ref words) | Cause::Advised(_, ref words, _) | Cause::Rule(_, ref words, _) => {
                write!(f, "{}", Escaped(words))
            }
            Cause::Invalid(invalid) => {
                write!(f, "{value} is not {}", Escaped(expected))?;
                f.write_str(match invalid {
                    Invalid::Spelling
                    | Invalid::DateSpelling
                    | Invalid::Separator
                    | Invalid::Mark
                    | Invalid::Packing => "",
                    Invalid::TwoSigns => ": it has two signs",
                    Invalid::Overflow => ": it is out of range",
                    Invalid::Decimals => ": it has too many decimals",
                    Invalid::NotFinite => ": it is NaN or infinite",
                    Invalid::NoSuchDate => ": there is no such day or time",
                    Invalid::AmbiguousDate => ": it can be read in two ways",
                    Invalid::Fraction => ": it is finer than a microsecond",
                })
            }
        }
    }

    /// What follows those words for the job's author, who may have a key to change.
    pub fn advise(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Cause::ExtraData { found, hint, .. } => {
                write!(f, "{} (to read only part of each line, give the record `length = {found}`)", hint.advice())
            }
            Cause::LongLine { hint: Hint::None, .. } => {
                f.write_str("; raise `max_line_length` or, if the file has no line ends, set `record_length`")
            }
            Cause::ShortLine { hint, .. } | Cause::LongLine { hint, .. } => f.write_str(hint.advice()),
            Cause::OddLine(OddLine { oddity, .. }) => f.write_str(match oddity {
                Oddity::Rare => " (if it is whole, pad it, or give `short_line` the action `read_possible`)",
                Oddity::OtherUnit { bytes: true } => Hint::RightInBytes.advice(),
                Oddity::OtherUnit { bytes: false } => Hint::RightInChars.advice(),
                _ => "",
            }),
            Cause::BadBytes { .. } => f.write_str("; if the file has another encoding, set `encoding`"),
            Cause::Failed(key, _) => write!(f, " (in `{key}`)"),
            Cause::Advised(_, _, ref advice) => write!(f, "; {}", Escaped(advice)),
            Cause::Invalid(invalid) => f.write_str(match invalid {
                Invalid::Separator => "; check `decimal_separator` and `thousands_separator`",
                Invalid::Mark => "; list a mark for the sign in `negative` or `positive`",
                Invalid::TwoSigns => ", one of them a `negative` or `positive` mark",
                Invalid::Decimals => " (raise `scale`, or set `round = true`)",
                Invalid::Packing => "; check the field's position and width, or list these bytes in `null`",
                Invalid::AmbiguousDate => " by its `format`",
                _ => "",
            }),
            _ => Ok(()),
        }
    }
}

impl Hint {
    /// What follows its words for the job's author.
    pub fn advice(self) -> &'static str {
        match self {
            Hint::None | Hint::CutNumber => "",
            Hint::CutValue => " (if it is whole, give the field `align = \"left\"`)",
            Hint::Tab => ", which the `expand_tabs` rule turns into spaces",
            Hint::RightInBytes => ", so the job may need `unit = \"bytes\"`",
            Hint::RightInChars => ", so the job may need `unit = \"chars\"`",
            Hint::LineEnd => ", so check `line_separator`",
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Hint::None | Hint::CutValue | Hint::CutNumber => "",
            Hint::Tab => "; it holds a tab",
            Hint::RightInBytes => "; its length is right in bytes",
            Hint::RightInChars => "; its length is right in characters",
            Hint::LineEnd => "; it holds a line end of another kind",
        })
    }
}
