//! What kind of input a run reads.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// An input as its sender wrote it.
    #[default]
    First,
    /// A corrected reject file, whose records have been pre-processed already.
    Resubmit,
}
