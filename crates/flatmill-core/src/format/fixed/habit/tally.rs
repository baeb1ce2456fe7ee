//! Finds the length that most lines have, and counts the lines that agree with it.

/// Among at least this many lines, a short one is rare if fewer than one in this many is short.
const RARE: usize = 50;

/// One line of a file's start.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub length: u32,
    /// Its length in the unit that the job does not count in.
    pub other_length: u32,
    pub layout_end: u32,
    pub ends_in_space: bool,
    pub unended: bool,
}

/// The length that most lines have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usual {
    /// Each line is as long as its layout.
    OfLayout,
    Length(u32),
}

impl Usual {
    /// That length for a line whose layout ends at `layout_end`.
    pub(crate) fn of(self, layout_end: u32) -> u32 {
        match self {
            Usual::OfLayout => layout_end,
            Usual::Length(length) => length,
        }
    }
}

/// How some lines stand to a usual length.
#[derive(Clone, Copy)]
pub(crate) struct Tally {
    pub usual: Usual,
    /// The lines that have it in either unit, and how many of those end in a space.
    agreeing: usize,
    padded: usize,
    shorter: usize,
    longer: usize,
}

impl Tally {
    fn new(usual: Usual, samples: &[Sample]) -> Tally {
        let mut tally = Tally { usual, agreeing: 0, padded: 0, shorter: 0, longer: 0 };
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
    fn of_commonest(samples: &[Sample], length: fn(&Sample) -> u32) -> Option<Tally> {
        let mut lengths: Vec<_> = samples.iter().map(length).collect();
        lengths.sort_unstable();
        let commonest = lengths.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
        Some(Tally::new(Usual::Length(commonest[0]), samples))
    }

    /// The habit of one record type's lines, if they have one.
    pub(crate) fn own(samples: &[Sample]) -> Option<Tally> {
        let by_layout = Tally::new(Usual::OfLayout, samples);
        let by_length = Tally::of_commonest(samples, |sample| sample.length)?;
        if by_layout.is_habit() && by_layout.agreeing >= by_length.agreeing {
            return Some(by_layout);
        }
        let by_other_unit = Tally::of_commonest(samples, |sample| sample.other_length)?;
        // Lines that fill their layout in the job's unit agree in the other one only by chance.
        let layout_end = samples[0].layout_end;
        let fills_layout = by_length.is_habit() && by_length.usual.of(layout_end) >= layout_end;
        let best = if by_other_unit.agreeing > by_length.agreeing && !fills_layout { by_other_unit } else { by_length };
        Some(best).filter(|best| best.is_habit() && best.agreeing > 1)
    }

    /// The habits of the lines of all record types together. They may have their layouts' lengths, one length, or both.
    pub(crate) fn shared(samples: &[Sample]) -> Vec<Tally> {
        let tallies =
            [Some(Tally::new(Usual::OfLayout, samples)), Tally::of_commonest(samples, |sample| sample.length)];
        // Where several types go their own ways, the file has no habit that a rare one could be held to.
        let is_strict = |tally: &Tally| tally.lines() - tally.agreeing <= (tally.lines() / RARE).max(1);
        tallies.into_iter().flatten().filter(Tally::is_habit).filter(is_strict).collect()
    }

    fn lines(&self) -> usize {
        self.agreeing + self.shorter + self.longer
    }

    /// Whether most lines agree. The layout settles a tie.
    fn is_habit(&self) -> bool {
        let others = self.shorter + self.longer;
        self.agreeing > others || (self.usual == Usual::OfLayout && self.agreeing == others && others > 0)
    }

    pub(crate) fn is_uniform(&self) -> bool {
        self.agreeing == self.lines()
    }

    /// Whether the file keeps its trailing spaces. A few stray ones do not outweigh many lines that are longer.
    pub(crate) fn is_padded(&self) -> bool {
        self.padded >= self.longer.max(1) || self.is_mostly_padded()
    }

    pub(crate) fn is_mostly_padded(&self) -> bool {
        2 * self.padded > self.agreeing
    }

    pub(crate) fn is_rarely_short(&self) -> bool {
        self.lines() >= RARE && self.shorter * RARE < self.lines()
    }
}
