//! What a run tells the code that publishes its reject files.

use std::collections::HashMap;
use std::time::SystemTime;

use super::reasons::{Origin, RunState};
use crate::receipts::Load;

/// What holds for all of a run's reject files.
pub(crate) struct Publishing<'p> {
    pub state: RunState,
    pub run_id: &'p str,
    /// By the name of a resubmitted file: the identity that a successor would take over.
    pub heritable: HashMap<String, String>,
    /// See [`RunNote::load`](super::reasons::RunNote::load).
    pub load: Load,
    /// Whether inputs are moved, so that none that was delivered is read again.
    pub moves: bool,
    pub destination: Destination,
}

/// Where a run sends its clean output.
pub(crate) enum Destination {
    /// A database or a lake.
    Tables {
        origin: Origin,
        replaces: bool,
    },
    /// With the time at which the newest file that it replaces was published, if it replaces any.
    Files {
        replaced: Option<SystemTime>,
    },
    Stream,
}
