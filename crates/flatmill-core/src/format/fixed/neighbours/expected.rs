//! The length that a record type's lines are expected to have, and the verdict on a line of another length.

use std::sync::Arc;

use super::measured_line::MeasuredLine;
use super::tally::{LengthSample, LengthTally};
use crate::format::lines::RejectedLengths;
use crate::layout::LineLayout;
use crate::problem::{OddLine, Oddity};

/// A record type with no more lines than this says too little about itself, and is judged by the other types.
const FEW_LINES: usize = 2;

/// What is expected of the lines of one record type in one input.
#[derive(Clone, Default)]
pub(crate) enum ExpectedLength {
    /// The lines have no length in common, as in a file that was stripped of its trailing spaces.
    #[default]
    Ragged,
    /// The job has `exact_length`, so a line is judged by its layout alone.
    Exact,
    /// Most lines of the type have one length.
    OfOwnType(LengthTally),
    /// The type is rare, as a header or a trailer is, and these are the tallies of all the file's lines together.
    OfAllTypes(Vec<LengthTally>),
    /// The input is a reject file. Its lines are not typical of the original file, so its reasons give the length.
    /// The tally of its own lines counts too, if it has the same usual length.
    FromReasons(Arc<RejectedLengths>, Option<LengthTally>),
}

impl ExpectedLength {
    /// One for each record type, from the samples of each.
    pub(crate) fn of_each<'a>(
        layouts: impl Iterator<Item = &'a LineLayout>,
        samples: &[Vec<LengthSample>],
    ) -> Vec<ExpectedLength> {
        let shared = LengthTally::of_all_types(&samples.concat());
        let expected = |(layout, own): (&LineLayout, &Vec<LengthSample>)| match LengthTally::of_one_type(own) {
            _ if layout.is_exact => ExpectedLength::Exact,
            Some(tally) => ExpectedLength::OfOwnType(tally),
            None if own.len() <= FEW_LINES && !layout.open_ended => ExpectedLength::OfAllTypes(shared.clone()),
            None => ExpectedLength::Ragged,
        };
        layouts.zip(samples).map(expected).collect()
    }

    /// Whether a line that is exactly as long as its layout is never odd, so that it need not be judged.
    pub(crate) fn accepts_layout_length(&self, layout: &LineLayout) -> bool {
        let fits = |tally: &LengthTally| tally.usual.of(layout.length) == layout.length;
        match self {
            ExpectedLength::Ragged | ExpectedLength::Exact => true,
            ExpectedLength::OfOwnType(tally) => fits(tally),
            ExpectedLength::OfAllTypes(tallies) => tallies.is_empty() || tallies.iter().any(fits),
            ExpectedLength::FromReasons(..) => false,
        }
    }

    /// What to expect of a reject file's lines. `self` is what a sample of those lines gave.
    pub(crate) fn with_reasons(&self, rejected: Arc<RejectedLengths>) -> ExpectedLength {
        let own = match self {
            ExpectedLength::Exact => return ExpectedLength::Exact,
            ExpectedLength::OfOwnType(tally) => Some(*tally),
            _ => None,
        };
        ExpectedLength::FromReasons(rejected, own)
    }

    /// The length to which the line's neighbours are padded, if they are.
    pub(crate) fn padded_length(&self, line: &MeasuredLine<'_>) -> Option<u32> {
        let padded = |tally: &LengthTally| {
            let is_padded = if line.layout.open_ended { tally.is_mostly_padded() } else { tally.is_padded() };
            is_padded.then(|| tally.usual.of(line.layout_end))
        };
        match self {
            ExpectedLength::Ragged | ExpectedLength::Exact => None,
            ExpectedLength::OfOwnType(tally) => padded(tally),
            ExpectedLength::OfAllTypes(tallies) => {
                tallies.iter().filter_map(padded).find(|&length| length == line.length)
            }
            ExpectedLength::FromReasons(rejected, _) => rejected.nearest_usual(line.length),
        }
    }

    /// Why a line does not belong among its neighbours, if it does not.
    pub(crate) fn judge(&self, line: &MeasuredLine<'_>) -> Option<OddLine> {
        let (usual, oddity) = match self {
            ExpectedLength::Ragged | ExpectedLength::Exact => return None,
            ExpectedLength::OfOwnType(tally) => (tally.usual.of(line.layout_end), judge_by_own(tally, line)?),
            ExpectedLength::OfAllTypes(tallies) => {
                let distance = |tally: &&LengthTally| tally.usual.of(line.layout_end).abs_diff(line.length);
                let nearest = tallies.iter().min_by_key(distance)?;
                (nearest.usual.of(line.layout_end), judge_by_others(nearest, line)?)
            }
            ExpectedLength::FromReasons(rejected, own) => {
                let usual = rejected.nearest_usual(line.length)?;
                let agreeing = own.filter(|tally| tally.usual.of(line.layout_end) == usual);
                (usual, judge_by_reasons(rejected, line, usual).or_else(|| judge_by_own(&agreeing?, line))?)
            }
        };
        let is_excused = line.is_blank() || line.fits_its_counts();
        (!is_excused).then_some(OddLine { found: line.length, usual, oddity })
    }
}

/// Judges a line of a reject file.
/// An editor may have stripped a corrected line, so one that ends in text is let through.
fn judge_by_reasons(rejected: &RejectedLengths, line: &MeasuredLine<'_>, usual: u32) -> Option<Oddity> {
    if line.length == usual {
        None
    } else if rejected.was_rejected(&line.measure.encoding.decode_lossy(line.raw)) {
        Some(Oddity::Uncorrected)
    } else if !line.ends_in_space() {
        None
    } else if line.length < usual {
        Some(Oddity::Unstripped)
    } else {
        Some(Oddity::Longer)
    }
}

/// Judges a line by the tally of its own record type.
fn judge_by_own(tally: &LengthTally, line: &MeasuredLine<'_>) -> Option<Oddity> {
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
        // In a padded file, a gained character may have pushed only a space past the layout's end.
        let may_have_gained = tally.is_padded() && (!line.layout.open_ended || line.ends_in_space());
        return may_have_gained.then_some(Oddity::Longer);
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

/// Judges a line of a rare record type by the tally of all types.
/// A header or trailer is often padded in its own way, so it is odd only if it is off by one character, or cut short.
fn judge_by_others(tally: &LengthTally, line: &MeasuredLine<'_>) -> Option<Oddity> {
    let is_one_off = line.length.abs_diff(tally.usual.of(line.layout_end)) == 1;
    match judge_by_own(tally, line)? {
        Oddity::Cut if line.length < line.layout_end && tally.is_padded() => Some(Oddity::Cut),
        Oddity::Cut => (is_one_off && line.ends_in_space()).then_some(Oddity::Unstripped),
        Oddity::Rare if !tally.is_padded() => None,
        oddity @ Oddity::OtherUnit { .. } => Some(oddity),
        oddity => is_one_off.then_some(oddity),
    }
}
