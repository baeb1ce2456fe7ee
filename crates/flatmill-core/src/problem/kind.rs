//! The kinds of problem, as jobs and reports name them.

use std::fmt;

use serde::{Serialize, Serializer};

/// What kind of problem a record has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// The line ends before its layout does.
    ShortLine,
    /// Something lies past the layout.
    ExtraData,
    /// The line is longer than `max_line_length`.
    LongLine,
    /// Not a valid number or boolean.
    UnparsableField,
    /// Not a valid date or time.
    InvalidDate,
    /// Bytes that the encoding forbids, an expression that fails, or a value that its table cannot hold.
    ProcessingError,
    /// No record type fits, its parent is not open, or the file's trailer has passed.
    UnknownRecord,
    /// A total is wrong, or a trailer is missing or fails a check.
    ControlTotal,
    /// An EDI envelope's count or control number is wrong.
    Envelope,
    /// A `required` field is null.
    Required,
    /// A value is shorter than `min_length`.
    TooShort,
    /// A value is longer than `max_length`.
    TooLong,
    /// A value breaks `one_of`, `pattern`, `min`, `max`, `checksum` or `lookup`, or a record fails a check.
    NotAllowed,
    /// An earlier clean record has the same `unique` key.
    Duplicate,
    /// Under `document = "file"`: the input cannot be divided into records.
    UnreadableFile,
}

impl Kind {
    /// Whether it is a restriction's, which `[errors]` has no say in.
    pub(crate) fn is_violation(self) -> bool {
        matches!(self, Kind::Required | Kind::TooShort | Kind::TooLong | Kind::NotAllowed | Kind::Duplicate)
    }

    /// Whether it leaves in doubt where its record's fields are.
    pub(crate) fn is_structural(self) -> bool {
        matches!(self, Kind::ShortLine | Kind::ExtraData | Kind::LongLine | Kind::UnknownRecord)
    }

    /// Its name in jobs, reports and reasons, such as `short_line`.
    pub fn name(self) -> &'static str {
        match self {
            Kind::ShortLine => "short_line",
            Kind::ExtraData => "extra_data",
            Kind::LongLine => "long_line",
            Kind::UnparsableField => "unparsable_field",
            Kind::InvalidDate => "invalid_date",
            Kind::ProcessingError => "processing_error",
            Kind::UnknownRecord => "unknown_record",
            Kind::ControlTotal => "control_total",
            Kind::Envelope => "envelope",
            Kind::Required => "required",
            Kind::TooShort => "too_short",
            Kind::TooLong => "too_long",
            Kind::NotAllowed => "not_allowed",
            Kind::Duplicate => "duplicate",
            Kind::UnreadableFile => "unreadable_file",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
