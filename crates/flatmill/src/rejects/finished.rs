//! A reject file that is whole, and waits to be published.

use std::time::SystemTime;

use flatmill_io::file::Access;
use flatmill_io::store::Stamp;

use super::reasons::RunNote;
use super::spool::SpooledReasons;
use crate::endpoint::{Endpoint, EndpointWriter, Naming};

/// Where some inputs' rejects go.
#[derive(Clone)]
pub(crate) struct RejectRoute {
    pub endpoint: Endpoint,
    pub naming: Naming,
    /// Who may read those inputs.
    pub access: Access,
}

/// An input of which a reject file holds records.
pub(super) struct RejectedInput {
    pub name: String,
    /// A time by which it had its present name and contents, if that is known.
    pub arrived: Option<SystemTime>,
}

pub(super) struct FinishedRejects {
    pub route: RejectRoute,
    pub target: EndpointWriter,
    pub sha256: String,
    pub note: RunNote,
    pub reasons: SpooledReasons,
    pub sources: Vec<RejectedInput>,
    /// The name of the resubmitted file whose identity it takes over.
    pub succeeds: Option<String>,
    /// Whether an earlier run delivered the very same rejects. Its files then stay until this run has delivered too.
    pub is_waiting: bool,
    pub published: Option<Endpoint>,
    /// The stamp of its reasons file when that was published.
    pub stamp: Option<Stamp>,
}
