//! The record length of a file with no line ends: the distance at which its text repeats its shape.

use flatmill_core::error::Result;

use super::input::{InputFile, LONGEST_LINE};
use super::sample::Sample;

const LONGEST_RECORD: usize = 32_760;
const COMPARED: usize = 128 << 10;
const NACHA: usize = 94;

pub(super) fn record_length(input: &InputFile<'_>, sample: &Sample) -> Result<Option<usize>> {
    let total = characters(input, sample)?;
    let text: Vec<char> = sample.head[0].chars().take(COMPARED).collect();
    let is_nacha = text.starts_with(&['1', '0', '1']) && text.iter().step_by(NACHA).all(|c| "156789".contains(*c));
    if is_nacha && total.is_multiple_of(NACHA) && total > 2 * NACHA {
        return Ok(Some(NACHA));
    }
    let classes: Vec<u8> = text.iter().map(|&c| class(c)).collect();
    let changes: Vec<u8> =
        classes.windows(2).map(|two| if two[0] == two[1] { 0 } else { two[0] * 4 + two[1] }).collect();
    // How often a character, and a change between kinds of character, is found again at a distance.
    let likeness = |distance: usize| {
        let pairs = || changes.iter().zip(changes.iter().skip(distance)).filter(|(change, _)| **change != 0);
        let same = text.iter().zip(text.iter().skip(distance)).filter(|(a, b)| a == b).count();
        let share = |count: usize, of: usize| count as f64 / (of + 2) as f64;
        share(same, text.len().saturating_sub(distance))
            + share(pairs().filter(|(a, b)| a == b).count(), pairs().count())
    };
    let lengths = (3..=LONGEST_RECORD.min(text.len() / 2)).filter(|&length| total.is_multiple_of(length));
    let peaks: Vec<_> = lengths.map(|at| (at, likeness(at) - likeness(at - 1).max(likeness(at + 1)))).collect();
    let best = peaks.iter().map(|&(_, peak)| peak).fold(0.0, f64::max);
    // Chance makes higher peaks in a shorter text.
    let least = 0.05 + 2.5 / (text.len() as f64).sqrt();
    Ok(peaks.into_iter().find(|&(_, peak)| peak >= least && peak >= 0.75 * best).map(|(length, _)| length))
}

fn class(c: char) -> u8 {
    match c {
        ' ' => 0,
        _ if c.is_ascii_digit() => 1,
        _ if c.is_alphabetic() => 2,
        _ => 3,
    }
}

/// How many characters the file has, without the line end and Ctrl-Z that may close it.
fn characters(input: &InputFile<'_>, sample: &Sample) -> Result<usize> {
    let size = input.size()?;
    let mut at = sample.bom as u64;
    let mut count = 0;
    loop {
        let bytes = input.bytes(at, LONGEST_LINE)?;
        let (chars, passed) = sample.encoding.advance(&bytes, usize::MAX, bytes.len() < LONGEST_LINE);
        at += passed as u64;
        count += chars;
        if bytes.len() < LONGEST_LINE {
            break;
        }
    }
    let last = sample.encoding.decode_lossy(&input.bytes(size.saturating_sub(8), 8)?);
    Ok(count.saturating_sub(last.chars().rev().take_while(|c| "\r\n\u{85}\u{1A}".contains(*c)).count()))
}
