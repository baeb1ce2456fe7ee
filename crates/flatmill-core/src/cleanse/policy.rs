//! What each kind of error does to its record.

use crate::job::{Action, Errors, OnError};
use crate::problem::Kind;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub action: Action,
    pub reject: bool,
    pub log: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Policies(pub Errors);

impl Policies {
    /// The kinds of error whose records are delivered, and copied to the reject file too.
    pub fn kept_and_rejected(&self) -> impl Iterator<Item = Kind> {
        use Kind::{
            ControlTotal, Envelope, ExtraData, InvalidDate, LongLine, ProcessingError, ShortLine, UnparsableField,
        };
        let kinds =
            [ShortLine, ExtraData, LongLine, UnparsableField, InvalidDate, ProcessingError, ControlTotal, Envelope];
        kinds.into_iter().filter(|&kind| self.of(kind).reject && self.of(kind).action < Action::Discard)
    }

    pub fn of(&self, kind: Kind) -> Policy {
        let (OnError { action, reject, log }, usual) = match kind {
            Kind::ShortLine => (self.0.short_line, Action::Discard),
            Kind::ExtraData => (self.0.extra_data, Action::Discard),
            Kind::LongLine => (self.0.long_line, Action::Stop),
            Kind::UnparsableField => (self.0.unparsable_field, Action::Discard),
            Kind::InvalidDate => (self.0.invalid_date, Action::Discard),
            Kind::ProcessingError => (self.0.processing_error, Action::Discard),
            Kind::UnknownRecord => (self.0.unknown_record, Action::Discard),
            Kind::ControlTotal => (self.0.control_total, Action::Stop),
            Kind::Envelope => (self.0.envelope, Action::Stop),
            Kind::Required | Kind::TooShort | Kind::TooLong | Kind::NotAllowed | Kind::UnreadableFile => {
                (OnError::default(), Action::Discard)
            }
        };
        let action = action.unwrap_or(usual);
        Policy { action, reject: reject.unwrap_or(action >= Action::Discard), log: log.unwrap_or(true) }
    }
}
