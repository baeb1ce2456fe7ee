//! Why some bytes could not be scanned.

pub(super) enum ScanFailure {
    /// The bytes end too early. The same scan can be tried again when more have been read.
    NeedsMoreInput,
    /// The bytes are not valid EDI, for this reason, and the run stops.
    Malformed(String),
}
