//! The result of decoding one character.

/// What some bytes start with. Decoding, counting and searching all go by this, so they agree on boundaries.
pub(super) enum Decoded {
    /// A character and its length in bytes.
    Char(char, usize),
    /// One forbidden unit.
    Forbidden,
    /// The start of a character. If no more bytes come, its first unit is forbidden.
    Cut,
}
