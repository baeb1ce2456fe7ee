//! What XML and JSON share in explaining problems.

use std::ops::Range;

use crate::blocks::{Block, BlockProblem, Misfit};
use crate::problem::{Cause, Excerpt, Kind};

pub fn misfit_problem(misfit: Misfit, record: u32) -> BlockProblem {
    let (words, advice) = match misfit {
        Misfit::Scattered => {
            ("its rows stand in several places", "make what holds the group with `rows = true` a record type")
        }
        Misfit::Scalar => ("it has a plain value where an object belongs", "check each `path` that goes on into one"),
    };
    BlockProblem::of_record(record, Cause::Advised(Kind::ExtraData, words.into(), advice.into()))
}

/// A record may take many lines, so only the one on which the mark starts is shown.
pub fn marked_line(block: &Block, problem: &BlockProblem, mark: Range<usize>) -> Excerpt {
    let text = block.text(block.record(problem.record));
    let at = text.floor_char_boundary(mark.start);
    let start = text[..at].rfind(['\r', '\n']).map_or(0, |end| end + 1);
    let end = text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length);
    Excerpt { text: text[start..end].into(), mark: at - start..mark.end.clamp(at, end) - start }
}
