//! Problems are data: each is a row that is routed, counted, shown and exported.

mod cause;
mod kind;
mod label;
mod odd_line;
mod place;
mod repair;
mod secrecy;
pub mod show;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Serialize, Serializer};

pub use cause::{Cause, Hint, Invalid};
pub use kind::Kind;
pub use label::Label;
pub use odd_line::{OddLine, Oddity};
pub use place::{Place, PlacedCell};
pub use repair::Repair;
pub use secrecy::{Secrecy, mask_quoted_numbers};
use show::Quoted;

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
    /// If its line was rejected for its length and `value` is masked: the hash by which `--resubmit` knows that line.
    pub(crate) line_hash: Option<u64>,
    pub(crate) logged: bool,
    /// Whether it may only follow from an earlier problem of its record.
    pub(crate) is_consequence: bool,
    pub(crate) others: Vec<Problem>,
    pub(crate) excerpt: Option<Box<Excerpt>>,
    pub(crate) place: Option<Box<Place>>,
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
}

impl Place {
    pub fn of(problem: &Problem) -> Option<&Place> {
        problem.place.as_deref()
    }
}

impl Problem {
    /// A problem at a line, of no record or field in particular.
    pub(crate) fn new(file: Arc<str>, line: u64, cause: Cause) -> Problem {
        Problem {
            file,
            line,
            offset: None,
            record: None,
            field: None,
            value: None,
            cause,
            usual_length: None,
            line_hash: None,
            logged: true,
            is_consequence: false,
            others: Vec::new(),
            excerpt: None,
            place: None,
        }
    }

    /// The problem of an input that cannot be divided into records. `why` is the stop that reading it gave.
    #[doc(hidden)]
    pub fn unreadable(file: &str, why: &str) -> Problem {
        Problem::new(file.into(), 1, Cause::Said(Kind::UnreadableFile, why.into()))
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

    /// The offending text. That of a `sensitive` field is masked.
    pub fn value(&self) -> Option<&str> {
        self.value.as_deref()
    }

    /// If it is the reason for which a record is rejected: that record's other faults.
    pub fn others(&self) -> &[Problem] {
        &self.others
    }

    /// The message for someone who has no job. It lacks the advice about the job's keys that [`Display`](fmt::Display) adds.
    pub fn message(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            if self.kind() != Kind::UnreadableFile {
                self.write_place(f)?;
            }
            fmt::Display::fmt(&self.words(), f)
        })
    }

    /// What is wrong, behind the name of the field if there is one.
    pub(crate) fn words_with_field(&self) -> String {
        self.field().map_or_else(|| self.words().to_string(), |name| format!("{name}: {}", self.words()))
    }

    /// What is wrong, without the file, the line and the field.
    pub fn words(&self) -> impl fmt::Display {
        fmt::from_fn(|f| match (self.own_words(), &self.cause) {
            (Some(words), _) => fmt::Display::fmt(&words, f),
            (None, Cause::Said(Kind::UnreadableFile, why)) => f.write_str(why),
            (None, cause) => {
                let expected = self.field.as_ref().map_or("", |label| &label.expected);
                cause.word(f, self.value().unwrap_or_default(), expected)
            }
        })
    }

    fn own_words(&self) -> Option<impl fmt::Display> {
        self.field.as_ref()?.own_words(self.kind(), self.value().unwrap_or_default())
    }

    fn write_place(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", show::Escaped(&self.file), self.line)?;
        if let Some(offset) = self.offset {
            write!(f, " at byte offset {offset}")?;
        }
        if let Some(label) = &self.field {
            if !label.position.is_empty() {
                write!(f, ", {}", label.position)?;
            }
            write!(f, ", field {}", Quoted(&label.name))?;
        }
        f.write_str(": ")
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
        self.message().fmt(f)?;
        if self.own_words().is_some() { Ok(()) } else { self.cause.advise(f) }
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
            #[serde(skip_serializing_if = "Option::is_none")]
            line_hash: Option<String>,
            message: fmt::Arguments<'a>,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            others: &'a [Problem],
        }
        let (file, line, record, field) = (self.file(), self.line, self.record(), self.field());
        let (error, value, usual_length) = (self.kind(), self.value(), self.usual_length);
        let (line_hash, others) = (self.line_hash.map(|hash| format!("{hash:016x}")), self.others());
        let message = format_args!("{}", self.message());
        Reason { file, line, record, field, error, value, usual_length, line_hash, message, others }
            .serialize(serializer)
    }
}
