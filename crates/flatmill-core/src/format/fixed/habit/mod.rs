//! Judges a line's length against the habit of its file.
//!
//! A short line may only have lost its trailing spaces, or it may have lost a character, so that every later field has
//! shifted. The line alone does not tell which. The other lines of its record type do.

mod line;
mod tally;

use std::sync::Arc;

pub(super) use line::Line;
pub(super) use tally::Sample;
use tally::Tally;

use crate::format::lines::RejectedLengths;
use crate::layout::LineLayout;
use crate::problem::{OddLine, Oddity};

/// A record type with no more lines than this says too little about itself, and is judged by the other types.
const FEW_LINES: usize = 2;

/// What is expected of the lines of one record type in one input.
#[derive(Clone, Default)]
pub(super) enum Habit {
    /// The lines have no length in common, as in a file that was stripped of its trailing spaces.
    #[default]
    Ragged,
    /// Most lines of the type have one length.
    Own(Tally),
    /// The type is rare, as a header or a trailer is, and these are the habits of all the file's lines together.
    Borrowed(Vec<Tally>),
    /// The input is a reject file. Its lines are no sample of their file, so its reasons say what that was like.
    /// Where its own lines bear that out, their tally counts too.
    Recalled(Arc<RejectedLengths>, Option<Tally>),
}

impl Habit {
    /// The habit of each record type, from the samples of each.
    pub(super) fn of_each<'a>(layouts: impl Iterator<Item = &'a LineLayout>, samples: &[Vec<Sample>]) -> Vec<Habit> {
        let shared = Tally::shared(&samples.concat());
        let habit = |(layout, own): (&LineLayout, &Vec<Sample>)| match Tally::own(own) {
            Some(tally) => Habit::Own(tally),
            None if own.len() <= FEW_LINES && !layout.open_ended => Habit::Borrowed(shared.clone()),
            None => Habit::Ragged,
        };
        layouts.zip(samples).map(habit).collect()
    }

    /// Whether a line that is exactly as long as its layout is never odd, so that it need not be judged.
    pub(super) fn trusts(&self, layout: &LineLayout) -> bool {
        let fits = |tally: &Tally| tally.usual.of(layout.length) == layout.length;
        match self {
            Habit::Ragged => true,
            Habit::Own(tally) => fits(tally),
            Habit::Borrowed(tallies) => tallies.is_empty() || tallies.iter().any(fits),
            Habit::Recalled(..) => false,
        }
    }

    /// The habit of a reject file's lines, given this one, which they have among themselves.
    pub(super) fn recalling(&self, recalled: Arc<RejectedLengths>) -> Habit {
        let own = if let Habit::Own(tally) = self { Some(*tally) } else { None };
        Habit::Recalled(recalled, own)
    }

    /// The length to which the line's neighbours are padded, if they are.
    pub(super) fn padded_length(&self, line: &Line<'_>) -> Option<u32> {
        let padded = |tally: &Tally| {
            let is_padded = if line.layout.open_ended { tally.is_mostly_padded() } else { tally.is_padded() };
            is_padded.then(|| tally.usual.of(line.layout_end))
        };
        match self {
            Habit::Ragged => None,
            Habit::Own(tally) => padded(tally),
            Habit::Borrowed(tallies) => tallies.iter().filter_map(padded).find(|&length| length == line.length),
            Habit::Recalled(recalled, _) => recalled.nearest_usual(line.length),
        }
    }

    /// Why a line does not belong among its neighbours, if it does not.
    pub(super) fn judge(&self, line: &Line<'_>) -> Option<OddLine> {
        let (usual, oddity) = match self {
            Habit::Ragged => return None,
            Habit::Own(tally) => (tally.usual.of(line.layout_end), judge_by_own(tally, line)?),
            Habit::Borrowed(tallies) => {
                let distance = |tally: &&Tally| tally.usual.of(line.layout_end).abs_diff(line.length);
                let nearest = tallies.iter().min_by_key(distance)?;
                (nearest.usual.of(line.layout_end), judge_by_others(nearest, line)?)
            }
            Habit::Recalled(recalled, own) => {
                let usual = recalled.nearest_usual(line.length)?;
                let agreeing = own.filter(|tally| tally.usual.of(line.layout_end) == usual);
                (usual, judge_by_reasons(recalled, line, usual).or_else(|| judge_by_own(&agreeing?, line))?)
            }
        };
        let is_excused = line.is_blank() || line.fits_its_counts();
        (!is_excused).then_some(OddLine { found: line.length, usual, oddity })
    }
}

/// Judges a line of a reject file. A corrected one may have been stripped of its trailing spaces.
fn judge_by_reasons(recalled: &RejectedLengths, line: &Line<'_>, usual: u32) -> Option<Oddity> {
    if line.length == usual {
        None
    } else if recalled.was_rejected(&line.measure.encoding.decode_lossy(line.raw)) {
        Some(Oddity::Uncorrected)
    } else if !line.ends_in_space() {
        None
    } else if line.length < usual {
        Some(Oddity::Unstripped)
    } else {
        Some(Oddity::Longer)
    }
}

fn judge_by_own(tally: &Tally, line: &Line<'_>) -> Option<Oddity> {
    let usual = tally.usual.of(line.layout_end);
    if line.length == usual {
        return None;
    }
    // A field that takes the rest of the line is expected to vary, unless the file pads it.
    let varies = line.layout.open_ended && line.length >= line.layout_end && !tally.is_mostly_padded();
    if varies {
        let is_cut = line.unended && line.length < usual && tally.is_uniform() && tally.is_rarely_short();
        return is_cut.then_some(Oddity::Cut);
    }
    if line.is_padded_in_other_unit(usual) {
        return Some(Oddity::OtherUnit { bytes: !line.measure.counts_bytes() });
    }
    if line.length > usual {
        let may_hide = tally.is_padded() && (!line.layout.open_ended || line.ends_in_space());
        return may_hide.then_some(Oddity::Longer);
    }
    if line.unended && (tally.is_uniform() || tally.is_padded()) {
        return Some(Oddity::Cut);
    }
    if line.ends_in_space() {
        return Some(Oddity::Unstripped);
    }
    // Where the last field is one column wide, a lost character leaves the line's end between two fields.
    let may_have_lost = || line.ends_inside_a_field() || (tally.is_padded() && line.length + 1 == usual);
    (tally.is_rarely_short() && may_have_lost()).then_some(Oddity::Rare)
}

/// A header or trailer is often padded in a way of its own, so only one character more or less, or a cut, counts.
fn judge_by_others(tally: &Tally, line: &Line<'_>) -> Option<Oddity> {
    let is_one_off = line.length.abs_diff(tally.usual.of(line.layout_end)) == 1;
    match judge_by_own(tally, line)? {
        Oddity::Cut if line.length < line.layout_end && tally.is_padded() => Some(Oddity::Cut),
        Oddity::Cut => (is_one_off && line.ends_in_space()).then_some(Oddity::Unstripped),
        Oddity::Rare if !tally.is_padded() => None,
        oddity @ Oddity::OtherUnit { .. } => Some(oddity),
        oddity => is_one_off.then_some(oddity),
    }
}
