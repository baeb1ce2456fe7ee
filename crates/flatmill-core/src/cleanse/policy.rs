//! What each kind of error does to its record.

use crate::job::{Action, Errors};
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
        let errors = &self.0;
        let (stated, handling) = match kind {
            Kind::ShortLine => (errors.short_line, errors.short_line()),
            Kind::ExtraData => (errors.extra_data, errors.extra_data()),
            Kind::LongLine => (errors.long_line, errors.long_line()),
            Kind::UnparsableField => (errors.unparsable_field, errors.unparsable_field()),
            Kind::InvalidDate => (errors.invalid_date, errors.invalid_date()),
            Kind::ProcessingError => (errors.processing_error, errors.processing_error()),
            Kind::UnknownRecord => (errors.unknown_record, errors.unknown_record()),
            Kind::ControlTotal => (errors.control_total, errors.control_total()),
            Kind::Envelope => (errors.envelope, errors.envelope()),
            // `[errors]` has no say in these.
            Kind::Required
            | Kind::TooShort
            | Kind::TooLong
            | Kind::NotAllowed
            | Kind::Duplicate
            | Kind::UnreadableFile => {
                return Policy { action: Action::Discard, reject: true, log: true };
            }
        };
        let action = handling.action;
        Policy { action, reject: stated.reject.unwrap_or(action >= Action::Discard), log: stated.log() }
    }
}
