//! Where a field lies in a line.

use std::fmt;

/// No line is longer, and no field ends past this.
pub const LINE_LIMIT: u32 = 64 << 20;

/// A field's positions in a line. Without a width, the field takes the rest of the line.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub offset: u32,
    pub width: Option<u32>,
}

/// How messages name it.
impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.width {
            Some(1) => write!(f, "column {}", self.offset + 1),
            Some(width) => write!(f, "columns {}-{}", self.offset + 1, self.offset + width),
            None => write!(f, "columns {} on", self.offset + 1),
        }
    }
}

impl Slot {
    /// The slot of a field that reads nothing.
    pub const EMPTY: Slot = Slot { offset: 0, width: Some(0) };

    pub fn end(self) -> usize {
        self.width.map_or(usize::MAX, |width| (self.offset + width) as usize)
    }
}
