//! Keeps JSON valid where values are left out of it.

pub(super) fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Passes JSON on, and drops the comma that belongs to each value that is left out.
#[derive(Default)]
pub(super) struct Pruner {
    /// A comma and the space after it. They are held back until it is known that the next value is written.
    held_comma: Vec<u8>,
    /// The last byte passed on that is not a space.
    last_byte: u8,
    /// Whether a value with no comma before it was left out, so that the comma and space after it must be dropped.
    drops_next_comma: bool,
}

impl Pruner {
    pub(super) fn write(&mut self, mut text: &[u8], out: &mut Vec<u8>) {
        if self.drops_next_comma {
            let dropped = text.iter().take_while(|&byte| is_space(byte) || *byte == b',').count();
            text = &text[dropped..];
            self.drops_next_comma = text.is_empty();
        }
        let Some(last) = text.iter().rposition(|byte| !is_space(byte)) else {
            let destination = if self.held_comma.is_empty() { out } else { &mut self.held_comma };
            destination.extend_from_slice(text);
            return;
        };
        let (passed, held) = text.split_at(if text[last] == b',' { last } else { text.len() });
        out.append(&mut self.held_comma);
        out.extend_from_slice(passed);
        self.held_comma.extend_from_slice(held);
        self.last_byte = passed.iter().copied().rfind(|byte| !is_space(byte)).unwrap_or(self.last_byte);
    }

    /// Says that a value is left out here. A key keeps `null` in its place.
    pub(super) fn leave_out(&mut self, out: &mut Vec<u8>) {
        if !self.held_comma.is_empty() {
            self.held_comma.clear();
        } else if self.last_byte == b':' {
            self.write(b"null", out);
        } else {
            self.drops_next_comma = true;
        }
    }
}
