//! Decides whether an output with no row may replace one that has rows.

use flatmill_core::sink::Counts;

/// What one text of an input held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TextContent {
    Something,
    Nothing,
    /// `filter` in `[input]` skipped it.
    Unwanted,
}

/// What has been read for some outputs.
#[derive(Default)]
pub(super) struct Tally {
    rows: u64,
    discarded: u64,
    /// Whether any text was empty, was skipped by `filter`, or was not skipped.
    has_empty: bool,
    has_unwanted: bool,
    has_wanted: bool,
}

/// What becomes of an older output that has rows.
pub(super) enum OlderOutput {
    IsReplaced,
    Stays,
    /// It stays, and the run stops for this reason.
    StopsRun(&'static str),
}

impl Tally {
    pub(super) fn count(&mut self, counts: Counts) {
        self.rows += counts.clean;
        self.discarded += counts.discarded;
    }

    pub(super) fn note_text(&mut self, content: TextContent) {
        self.has_empty |= content == TextContent::Nothing;
        self.has_unwanted |= content == TextContent::Unwanted;
        self.has_wanted |= content != TextContent::Unwanted;
    }

    pub(super) fn verdict(self) -> OlderOutput {
        match self {
            Tally { rows: 0, discarded: 1.., .. } => OlderOutput::StopsRun("every record was discarded"),
            Tally { rows: 0, has_empty: true, .. } => OlderOutput::StopsRun("the input is empty"),
            Tally { rows: 0, has_unwanted: true, has_wanted: false, .. } => OlderOutput::Stays,
            _ => OlderOutput::IsReplaced,
        }
    }
}
