//! Finds line ends in raw bytes.

use super::measure::Measure;
use crate::encoding::Finder;

/// How much of an input decides whether its lines end in CR.
pub const SNIFF_BYTES: usize = 128 << 10;
/// The "new line" character of EBCDIC, which ends a line as LF does.
const EBCDIC_NL: u8 = 0x15;
/// The length of CRLF in UTF-16.
const LONGEST_USUAL: usize = 4;

/// What ends the lines of one input, in its encoding.
#[derive(Clone)]
pub enum Separator {
    /// The byte `lf` or the byte `nl`, with any CR before it. Outside EBCDIC the two are the same.
    Newline {
        lf: u8,
        nl: u8,
        cr: u8,
    },
    /// LF in UTF-16, with any CR before it.
    Wide {
        lf: Finder,
        cr: Vec<u8>,
    },
    Exactly(Finder),
}

impl Separator {
    pub fn newline(measure: Measure) -> Separator {
        match (&measure.ascii("\n")[..], measure.ascii("\r")) {
            (&[lf], cr) => {
                Separator::Newline { lf, nl: if measure.encoding.is_ebcdic() { EBCDIC_NL } else { lf }, cr: cr[0] }
            }
            (lf, cr) => Separator::Wide { lf: Finder::new(measure.encoding, lf.to_vec()), cr },
        }
    }

    fn carriage_return(measure: Measure) -> Separator {
        Separator::Exactly(Finder::new(measure.encoding, measure.ascii("\r")))
    }

    /// The separator of an input that starts with `head`, where the job states none.
    pub fn usual(measure: Measure, head: &[u8]) -> Separator {
        let newline = Separator::newline(measure);
        let cr = Separator::carriage_return(measure);
        let is_seen = |separator: &Separator| separator.find(head).is_some_and(|(end, _)| end < SNIFF_BYTES);
        if !is_seen(&newline) && is_seen(&cr) { cr } else { newline }
    }

    /// The start and end of the first separator.
    #[inline]
    pub fn find(&self, bytes: &[u8]) -> Option<(usize, usize)> {
        match self {
            &Separator::Newline { lf, nl, cr } => {
                let at = if lf == nl { memchr::memchr(lf, bytes) } else { memchr::memchr2(lf, nl, bytes) }?;
                Some((at - usize::from(at > 0 && bytes[at - 1] == cr), at + 1))
            }
            Separator::Wide { lf, cr } => {
                let at = lf.find(bytes)?;
                Some((if bytes[..at].ends_with(cr) { at - cr.len() } else { at }, at + lf.needle().len()))
            }
            Separator::Exactly(finder) => finder.find(bytes).map(|at| (at, at + finder.needle().len())),
        }
    }

    /// The separator's shortest form. It is given to the only line of an input that has no separator at all.
    pub fn plain(&self) -> Vec<u8> {
        match self {
            &Separator::Newline { lf, .. } => vec![lf],
            Separator::Wide { lf: finder, .. } | Separator::Exactly(finder) => finder.needle().to_vec(),
        }
    }

    /// No separator has more bytes than this.
    pub fn longest(&self) -> usize {
        match self {
            Separator::Exactly(finder) => finder.needle().len(),
            _ => LONGEST_USUAL,
        }
    }
}
