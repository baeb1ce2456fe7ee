//! Finds the length that most lines have, and counts the lines that agree with it.

/// Short lines are rare if fewer than one line in this many is short. It takes at least this many lines to tell.
const RARE_ONE_IN: usize = 50;

/// What is noted of one line at a file's start. [`MeasuredLine`](super::MeasuredLine) explains the fields.
#[derive(Clone, Copy)]
pub(crate) struct LengthSample {
    pub length: u32,
    /// Its length in the unit that the job does not count in.
    pub other_length: u32,
    pub layout_end: u32,
    pub ends_in_space: bool,
    pub unended: bool,
}

/// The length that most lines have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UsualLength {
    /// Each line is as long as its layout.
    OfLayout,
    Length(u32),
}

impl UsualLength {
    /// The usual length of a line whose layout ends at `layout_end`.
    pub(crate) fn of(self, layout_end: u32) -> u32 {
        match self {
            UsualLength::OfLayout => layout_end,
            UsualLength::Length(length) => length,
        }
    }
}

/// How many lines have a usual length, and how many are shorter or longer.
#[derive(Clone, Copy)]
pub(crate) struct LengthTally {
    pub usual: UsualLength,
    /// The lines that have the usual length in bytes or in characters.
    agreeing: usize,
    /// The agreeing lines that end in a space.
    padded: usize,
    shorter: usize,
    longer: usize,
}

impl LengthTally {
    fn new(usual: UsualLength, samples: &[LengthSample]) -> LengthTally {
        let mut tally = LengthTally { usual, agreeing: 0, padded: 0, shorter: 0, longer: 0 };
        for sample in samples {
            let wanted = usual.of(sample.layout_end);
            if sample.length == wanted || sample.other_length == wanted {
                tally.agreeing += 1;
                tally.padded += usize::from(sample.ends_in_space);
            } else if sample.length > wanted {
                tally.longer += 1;
            } else if !sample.unended {
                // A last line that may be cut off is no evidence against the others.
                tally.shorter += 1;
            }
        }
        tally
    }

    /// The tally of the commonest length, if there is any line.
    fn of_commonest(samples: &[LengthSample], length: fn(&LengthSample) -> u32) -> Option<LengthTally> {
        let mut lengths: Vec<_> = samples.iter().map(length).collect();
        lengths.sort_unstable();
        let commonest = lengths.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
        Some(LengthTally::new(UsualLength::Length(commonest[0]), samples))
    }

    /// The tally of one record type's lines, if most of them have one length.
    pub(crate) fn of_one_type(samples: &[LengthSample]) -> Option<LengthTally> {
        let by_layout = LengthTally::new(UsualLength::OfLayout, samples);
        let by_length = LengthTally::of_commonest(samples, |sample| sample.length)?;
        if by_layout.has_majority() && by_layout.agreeing >= by_length.agreeing {
            return Some(by_layout);
        }
        let by_other_unit = LengthTally::of_commonest(samples, |sample| sample.other_length)?;
        // Lines that fill their layout in the job's unit agree in the other one only by chance.
        let layout_end = samples[0].layout_end;
        let fills_layout = by_length.has_majority() && by_length.usual.of(layout_end) >= layout_end;
        let best = if by_other_unit.agreeing > by_length.agreeing && !fills_layout { by_other_unit } else { by_length };
        Some(best).filter(|best| best.has_majority() && best.agreeing > 1)
    }

    /// The tallies that nearly all lines of all record types agree with: by their layouts' lengths, by one length,
    /// or both.
    pub(crate) fn of_all_types(samples: &[LengthSample]) -> Vec<LengthTally> {
        let tallies = [
            Some(LengthTally::new(UsualLength::OfLayout, samples)),
            LengthTally::of_commonest(samples, |sample| sample.length),
        ];
        // If the record types differ among themselves, nothing can be expected of a rare one.
        let is_nearly_uniform =
            |tally: &LengthTally| tally.line_count() - tally.agreeing <= (tally.line_count() / RARE_ONE_IN).max(1);
        tallies.into_iter().flatten().filter(LengthTally::has_majority).filter(is_nearly_uniform).collect()
    }

    fn line_count(&self) -> usize {
        self.agreeing + self.shorter + self.longer
    }

    /// Whether most lines agree. Half of them are enough if the usual length is the layout's.
    fn has_majority(&self) -> bool {
        let others = self.shorter + self.longer;
        self.agreeing > others || (self.usual == UsualLength::OfLayout && self.agreeing == others && others > 0)
    }

    pub(crate) fn is_uniform(&self) -> bool {
        self.agreeing == self.line_count()
    }

    /// Whether the file keeps its trailing spaces. A few stray ones do not outweigh many lines that are longer.
    pub(crate) fn is_padded(&self) -> bool {
        self.padded >= self.longer.max(1) || self.is_mostly_padded()
    }

    pub(crate) fn is_mostly_padded(&self) -> bool {
        2 * self.padded > self.agreeing
    }

    pub(crate) fn is_rarely_short(&self) -> bool {
        self.line_count() >= RARE_ONE_IN && self.shorter * RARE_ONE_IN < self.line_count()
    }
}
