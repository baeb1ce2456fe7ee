//! A line whose length does not fit among those of its neighbours, and the words for it.

use std::fmt;

use super::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OddLine {
    pub found: u32,
    /// The length of its neighbours.
    pub usual: u32,
    pub oddity: Oddity,
}

/// What shows that the line has not simply lost or gained trailing spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    /// It is shorter, and still ends in a space.
    Unstripped,
    /// It is longer, and the others end in spaces.
    Longer,
    /// It is shorter, and the file ends in it.
    Cut,
    /// It is shorter and ends inside a field, where hardly any line is short.
    Rare,
    /// It has their length in the unit that the job does not count in, which is bytes if this is true.
    OtherUnit { bytes: bool },
    /// It was rejected for its length, and is resubmitted as it was.
    Uncorrected,
}

impl OddLine {
    pub fn kind(&self) -> Kind {
        if self.found < self.usual { Kind::ShortLine } else { Kind::ExtraData }
    }
}

impl fmt::Display for OddLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let OddLine { found, usual, oddity } = *self;
        write!(f, "the line ends at column {found}")?;
        match oddity {
            Oddity::Unstripped => write!(
                f,
                ", in a space, but its neighbours end at column {usual}; it may have lost a character, which would \
                 shift its fields"
            ),
            Oddity::Longer => write!(
                f,
                ", but its neighbours are padded with spaces to column {usual}; it may have gained a character, which \
                 would shift its fields"
            ),
            Oddity::Cut => {
                write!(f, ", with no line end, but its neighbours end at column {usual}; the file may be cut short")
            }
            Oddity::Rare => write!(
                f,
                ", but nearly all its neighbours end at column {usual}; it may have lost a character, which would \
                 shift its fields"
            ),
            Oddity::OtherUnit { bytes } => {
                let unit = if bytes { "bytes" } else { "characters" };
                write!(f, ", but its neighbours end at column {usual}; it has their length in {unit}")
            }
            Oddity::Uncorrected => write!(
                f,
                ", and is as it was rejected; its neighbours ended at column {usual}, so correct it or, if it is \
                 whole, give it that length"
            ),
        }
    }
}
