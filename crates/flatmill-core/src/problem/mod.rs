//! Problems are data: each is a row that is routed, counted, shown and exported.

mod cause;
mod odd_line;
mod repair;
pub mod show;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Serialize, Serializer};

pub use cause::{Cause, Hint, Invalid};
pub use odd_line::{OddLine, Oddity};
pub use repair::Repair;
use show::Quoted;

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
    /// Bytes that the encoding forbids, or an expression that fails.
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
    /// A value breaks `one_of`, `pattern`, `min` or `max`, or a record fails a check.
    NotAllowed,
    /// Under `document = "file"`: the input cannot be divided into records.
    UnreadableFile,
}

impl Kind {
    /// Whether it is a restriction's, which `[errors]` has no say in.
    pub(crate) fn is_violation(self) -> bool {
        matches!(self, Kind::Required | Kind::TooShort | Kind::TooLong | Kind::NotAllowed)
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

/// How messages name a field.
#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    /// Such as "columns 3-5"; empty for a field that has no place.
    pub place: String,
    /// Such as "an integer".
    pub expected: String,
}

/// One thing that is wrong with one record. Its [`Display`](fmt::Display) is the whole message.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) file: Arc<str>,
    pub(crate) line: u64,
    /// Where its record starts, in a file that a text editor cannot show.
    pub(crate) offset: Option<u64>,
    pub(crate) record: Option<Arc<str>>,
    pub(crate) field: Option<Arc<Label>>,
    pub(crate) value: Option<Box<str>>,
    pub(crate) cause: Cause,
    /// The length of its line's neighbours, by which `--resubmit` judges the corrected line.
    pub(crate) usual_length: Option<u32>,
    pub(crate) logged: bool,
    pub(crate) excerpt: Option<Box<Excerpt>>,
}

/// A record's text, and the bytes of that text to which a problem points.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub mark: Range<usize>,
}

impl Excerpt {
    pub fn of(problem: &Problem) -> Option<&Excerpt> {
        problem.excerpt.as_deref()
    }

    /// Only the line on which the mark starts.
    pub(crate) fn marked_line(self) -> Excerpt {
        let at = self.text.floor_char_boundary(self.mark.start);
        let start = self.text[..at].rfind(['\r', '\n']).map_or(0, |end| end + 1);
        let end = self.text[at..].find(['\r', '\n']).map_or(self.text.len(), |len| at + len);
        Excerpt { text: self.text[start..end].into(), mark: at - start..self.mark.end.clamp(at, end) - start }
    }
}

impl Problem {
    /// The problem of an input that has no records to speak of. `why` is the stop that reading it gave.
    #[doc(hidden)]
    pub fn unreadable(file: &str, why: &str) -> Problem {
        Problem {
            file: file.into(),
            line: 1,
            offset: None,
            record: None,
            field: None,
            value: None,
            cause: Cause::Said(Kind::UnreadableFile, why.into()),
            usual_length: None,
            logged: true,
            excerpt: None,
        }
    }

    /// What kind of problem it is.
    pub fn kind(&self) -> Kind {
        self.cause.kind()
    }

    /// The input's name.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The record type's name.
    pub fn record(&self) -> Option<&str> {
        self.record.as_deref()
    }

    /// The field's name, unless the problem is the whole record's.
    pub fn field(&self) -> Option<&str> {
        self.field.as_deref().map(|label| label.name.as_str())
    }

    /// The offending text.
    pub fn value(&self) -> Option<&str> {
        self.value.as_deref()
    }

    /// False where the job says `log = false` for this kind, and for the problem that stops a run, whose error says it.
    pub fn is_logged(&self) -> bool {
        self.logged
    }

    /// The line with a mark under the columns. The first problems of a check have one.
    pub fn excerpt(&self) -> Option<String> {
        self.excerpt.as_ref().map(|excerpt| show::marked(self.line, &excerpt.text, excerpt.mark.clone()))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Cause::Said(Kind::UnreadableFile, why) = &self.cause {
            return f.write_str(why);
        }
        write!(f, "{}, line {}", show::Escaped(&self.file), self.line)?;
        if let Some(offset) = self.offset {
            write!(f, " at byte offset {offset}")?;
        }
        if let Some(label) = &self.field {
            if !label.place.is_empty() {
                write!(f, ", {}", label.place)?;
            }
            write!(f, ", field {}", Quoted(&label.name))?;
        }
        f.write_str(": ")?;
        let expected = self.field.as_ref().map_or("", |label| &label.expected);
        self.cause.word(f, Quoted(self.value().unwrap_or_default()), expected)
    }
}

/// A line of the reasons file.
impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Reason<'a> {
            file: &'a str,
            line: u64,
            record: Option<&'a str>,
            field: Option<&'a str>,
            error: Kind,
            value: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            usual_length: Option<u32>,
            message: fmt::Arguments<'a>,
        }
        let (file, line, record, field) = (self.file(), self.line, self.record(), self.field());
        let (error, value, usual_length) = (self.kind(), self.value(), self.usual_length);
        Reason { file, line, record, field, error, value, usual_length, message: format_args!("{self}") }
            .serialize(serializer)
    }
}
