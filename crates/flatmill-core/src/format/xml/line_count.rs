//! Finds the line of a byte.

/// Counts the lines of a buffer from front to back. LF, CRLF and CR each end one.
#[derive(Default)]
pub(super) struct LineCount {
    /// The bytes before this offset have been counted.
    counted_to: usize,
    line_ends: u64,
    /// Whether the last of those bytes is a CR.
    after_cr: bool,
}

/// The line ends in this many bytes can be summed in one byte, and such sums become vector instructions.
const CHUNK: usize = 224;

impl LineCount {
    /// The line, from 1, of an offset that is not before the last one asked for.
    pub(super) fn line_at(&mut self, bytes: &[u8], at: usize) -> u64 {
        if let Some(passed @ [first, ..]) = bytes.get(self.counted_to..at) {
            self.line_ends += u64::from(line_ends_at(*first, self.after_cr));
            for (previous, current) in passed.chunks(CHUNK).zip(passed[1..].chunks(CHUNK)) {
                let each = previous.iter().zip(current).map(|(&previous, &byte)| line_ends_at(byte, previous == b'\r'));
                self.line_ends += u64::from(each.fold(0, u8::wrapping_add));
            }
            self.counted_to = at;
            self.after_cr = bytes[at - 1] == b'\r';
        }
        self.line_ends + 1
    }

    /// Counts the bytes before `at`, which are about to leave the buffer. Later offsets start from there.
    pub(super) fn drop_before(&mut self, bytes: &[u8], at: usize) {
        self.line_at(bytes, at);
        self.counted_to -= at;
    }
}

/// Gives 1 for a byte that ends a line, and otherwise 0, without a branch. The LF of a CRLF does not count again.
#[inline(always)]
fn line_ends_at(byte: u8, after_cr: bool) -> u8 {
    u8::from(byte == b'\r') | (u8::from(byte == b'\n') & u8::from(!after_cr))
}
