//! The `[errors]` table.

use serde::Serialize;

use super::choice::choices;
use super::key::{OrDefault, table};
use super::needs::{ACTION_OF_CONTROL_TOTAL, ACTION_OF_ENVELOPE, ACTION_OF_UNKNOWN_RECORD, SEGMENTS};

const DISCARD: Handling = Handling { action: Action::Discard };
const STOP: Handling = Handling { action: Action::Stop };

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Errors {
        /// A record that ends before its layout does.
        short_line: OnError = DISCARD => { label: "Line too short", unset: Some("Read it if that is safe") },
        /// Data after the end of the layout.
        extra_data: OnError = DISCARD => { label: "Data past the layout" },
        /// A line longer than `max_line_length`.
        long_line: OnError = STOP => { label: "Line too long" },
        /// A number or boolean that is not valid.
        unparsable_field: OnError = DISCARD => { label: "Invalid number" },
        /// A date or time that is not valid.
        invalid_date: OnError = DISCARD => { label: "Invalid date" },
        /// Bytes that the encoding forbids, an expression that fails, or a value that its table cannot hold.
        processing_error: OnError = DISCARD => { label: "Bad bytes or expression" },
        /// A line that no record type takes.
        unknown_record: OnError = DISCARD => { label: "Unknown record", unset: Some("Discard; stop with parents") },
        /// A wrong total, or a missing trailer.
        control_total: OnError = STOP => { label: "Wrong total" },
        /// A wrong count or control number in an EDI envelope.
        envelope: OnError = STOP => { label: "Wrong EDI envelope", needs: &[&SEGMENTS] },
    }
}

table! {
    #[derive(Copy, Default)]
    #[serde(default, expecting = "a table such as { action = \"null\" }")]
    pub struct OnError {
        /// Whether the record is kept, is discarded, or stops the run.
        action: Option<Action> => {
            label: "Action",
            needs: &[&ACTION_OF_UNKNOWN_RECORD, &ACTION_OF_CONTROL_TOTAL, &ACTION_OF_ENVELOPE],
            unset: Some("That of the error"),
        },
        /// Copies the record to the reject file; true by default for `stop` and `discard`.
        reject: Option<bool> => { label: "Copy to rejects", unset: Some("If discarded") },
        /// Prints the problem.
        log: Option<bool> = true => { label: "Log" },
    }
}

choices! {
    // The actions are in rising order of force. Where a record has several errors, the strongest action is taken.
    #[derive(PartialOrd, Ord)]
    pub enum Action {
        ReadPossible = "read_possible" as "Read what is possible",
        Null = "null" as "Leave it empty",
        Discard = "discard" as "Discard the record",
        Stop = "stop" as "Stop the run",
    }
}

/// The part of an `OnError` whose default depends on the kind of error.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Handling {
    pub action: Action,
}

impl OrDefault for OnError {
    type Value<'a> = Handling;

    fn or_default(&self, default: Handling) -> Handling {
        Handling { action: self.action.unwrap_or(default.action) }
    }
}
