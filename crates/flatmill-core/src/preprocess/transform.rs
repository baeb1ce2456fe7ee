//! What every rule is at run time: a transform from bytes to bytes.

/// The error says why a rule cannot apply.
pub(super) type RuleResult<T = ()> = Result<T, String>;

/// One rule at work on one input.
pub(super) trait Transform: Send {
    /// Transforms as much of the start of `text` as it can, appends the result to `out`, and returns how many bytes it
    /// used. The rest is offered again, with more behind it.
    ///
    /// `text` holds whole characters, and so must the bytes that are used. `last` says that the input ends with `text`.
    /// A transform that uses all of that text has finished.
    fn feed(&mut self, text: &[u8], last: bool, out: &mut Vec<u8>) -> RuleResult<usize>;
}

/// Whether a transform has written so much for one text that it should pause, to keep its buffer small.
pub(super) fn is_plenty(written: usize, text: &[u8]) -> bool {
    written > 2 * text.len()
}
