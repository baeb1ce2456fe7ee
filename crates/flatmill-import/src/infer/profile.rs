//! What some lines hold in each column. Its size does not grow with their number.

use std::ops::Range;

pub(super) const DIGIT: u8 = 1;
pub(super) const LETTER: u8 = 2;
const MARK: u8 = 4;
/// Any character that is not blank.
pub(super) const INK: u8 = DIGIT | LETTER | MARK;
pub(super) const BLANK: u8 = 8;
/// A word starts here, or ends here, with no other word just one space away.
pub(super) const OPENS: u8 = 16;
pub(super) const CLOSES: u8 = 32;
pub(super) const LOWER_CASE: u8 = 64;

/// What a column of a line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Chars,
    Bytes,
}

impl Unit {
    /// Its word in a job.
    pub(super) fn name(self) -> &'static str {
        match self {
            Unit::Chars => "chars",
            Unit::Bytes => "bytes",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct ColumnProfile {
    pub lines: u64,
    pub shortest: usize,
    /// For each column, the flags of all that any line has there.
    columns: Vec<u8>,
    unit: Unit,
    /// Room for the flags of one line, kept so that each line needs no allocation.
    kinds: Vec<u8>,
}

#[inline]
fn kind(byte: u8) -> u8 {
    let digit = byte.is_ascii_digit();
    let blank = (byte == b' ') | (byte == 0);
    let letter = byte.is_ascii_alphabetic() | !byte.is_ascii();
    (u8::from(digit) * DIGIT)
        | (u8::from(letter) * LETTER)
        | (u8::from(blank) * BLANK)
        | (u8::from(byte.is_ascii_lowercase()) * LOWER_CASE)
        | (u8::from(!(digit | letter | blank)) * MARK)
}

impl ColumnProfile {
    pub(super) fn new(unit: Unit) -> ColumnProfile {
        ColumnProfile { lines: 0, shortest: usize::MAX, columns: Vec::new(), unit, kinds: Vec::new() }
    }

    pub(super) fn of(lines: impl IntoIterator<Item = impl AsRef<str>>, unit: Unit) -> ColumnProfile {
        let mut profile = ColumnProfile::new(unit);
        lines.into_iter().for_each(|line| profile.add(line.as_ref()));
        profile
    }

    /// The profile of one line, in the same unit as this one.
    pub(super) fn like(&self, line: &str) -> ColumnProfile {
        ColumnProfile::of([line], self.unit)
    }

    pub(super) fn add(&mut self, line: &str) {
        let kinds = &mut self.kinds;
        kinds.clear();
        kinds.extend([BLANK; 2]);
        if self.unit == Unit::Bytes || line.is_ascii() {
            kinds.extend(line.bytes().map(kind));
        } else {
            kinds.extend(line.bytes().filter(|byte| byte & 0xC0 != 0x80).map(kind));
        }
        let length = kinds.len() - 2;
        kinds.extend([BLANK; 2]);
        self.columns.resize(self.columns.len().max(length), 0);
        let columns = &mut self.columns[..length];
        let [far_left, left, own, right, far_right] = std::array::from_fn(|shift| &kinds[shift..shift + length]);
        for at in 0..length {
            let ink = !own[at] & BLANK;
            let ends = !own[at] & right[at] & BLANK;
            let opens = ink & left[at] & far_left[at];
            columns[at] |= own[at] | (opens * (OPENS / BLANK)) | ((ends & far_right[at]) * (CLOSES / BLANK));
        }
        self.lines += 1;
        self.shortest = self.shortest.min(length);
    }

    pub(super) fn merge(&mut self, other: &ColumnProfile) {
        self.columns.resize(self.longest().max(other.longest()), 0);
        self.columns.iter_mut().zip(&other.columns).for_each(|(own, other)| *own |= other);
        self.lines += other.lines;
        self.shortest = self.shortest.min(other.shortest);
    }

    pub(super) fn longest(&self) -> usize {
        self.columns.len()
    }

    pub(super) fn at(&self, column: usize) -> u8 {
        self.columns.get(column).copied().unwrap_or(0) | if column >= self.shortest { BLANK } else { 0 }
    }

    /// Whether any line has any of `what` in these columns.
    pub(super) fn has(&self, columns: Range<usize>, what: u8) -> bool {
        columns.into_iter().any(|column| self.at(column) & what != 0)
    }

    /// The stretches of columns between those that are blank in every line.
    pub(super) fn runs(&self) -> Vec<Range<usize>> {
        let mut runs = Vec::new();
        let mut at = 0;
        for stretch in self.columns.chunk_by(|a, b| (a & INK == 0) == (b & INK == 0)) {
            runs.extend((stretch[0] & INK != 0).then_some(at..at + stretch.len()));
            at += stretch.len();
        }
        runs
    }

    /// How many of the gaps between its runs `other` writes right across.
    pub(super) fn gaps_filled_by(&self, other: &ColumnProfile) -> usize {
        let is_filled = |two: &&[Range<usize>]| (two[0].end..two[1].start).all(|column| other.at(column) & INK != 0);
        self.runs().windows(2).filter(is_filled).count()
    }

    /// Whether values end in different columns of the run, as left-aligned ones do.
    pub(super) fn is_ragged_right(&self, run: &Range<usize>) -> bool {
        self.has(run.start..run.end - 1, CLOSES)
    }

    pub(super) fn is_ragged_left(&self, run: &Range<usize>) -> bool {
        self.has(run.start + 1..run.end, OPENS)
    }

    /// A line's text in some columns, trimmed.
    pub(super) fn cut<'a>(&self, line: &'a str, columns: Range<usize>) -> &'a str {
        let offset = |column: usize| match self.unit {
            Unit::Bytes => line.ceil_char_boundary(column),
            Unit::Chars => line.char_indices().nth(column).map_or(line.len(), |(at, _)| at),
        };
        line[offset(columns.start)..offset(columns.end)].trim_matches([' ', '\0'])
    }
}
