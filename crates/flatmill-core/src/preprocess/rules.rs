//! A job's pre-processing rules, as the plan has checked them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::margins::Margins;
use crate::format::lines::LineEnds;
use crate::format::lines::Measure;
use crate::value::Pattern;

/// The plan has checked that the input's encoding can spell every character in these rules.
#[derive(Clone, Debug)]
pub struct Rules {
    pub(crate) margins: Margins,
    pub(crate) list: Vec<Rule>,
    pub(crate) measure: Measure,
    pub(crate) separator: Option<String>,
    pub(crate) max_line_length: usize,
    /// Whether a BOM at the start of a later line is not data, so that no rule may count it.
    pub(crate) drops_later_boms: bool,
    /// Whether `slice` leaves a short last row without a line end, so that the reader can see that the input was cut.
    pub(crate) shows_cut_row: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub name: &'static str,
    pub effect: RuleEffect,
}

/// Counts, lengths and offsets are in characters.
#[derive(Clone, Debug)]
pub(crate) enum RuleEffect {
    Replace {
        old: String,
        new: String,
    },
    Remove(Range<u64>),
    RemoveLast(usize),
    Insert {
        text: String,
        offset: u64,
    },
    /// With `spares_lines`, nothing is cut if the first line needs no cut.
    Slice {
        length: usize,
        spares_lines: bool,
    },
    RemoveLinesStartingWith(String),
    RemoveLinesContaining(String),
    RemoveLinesMatching(Pattern),
    PadLineStart {
        length: usize,
        with: char,
    },
    PadLineEnd {
        length: usize,
        with: char,
    },
    TruncateLineStart(usize),
    TruncateLineEnd(usize),
    ExpandTabs(usize),
    Uppercase,
    LineEndings(&'static str),
    AllowOnly {
        chars: BTreeSet<char>,
        replacement: char,
    },
}

impl RuleEffect {
    /// Whether it does the same to a last line with a line end and to one without.
    fn works_by_line(&self) -> bool {
        !matches!(
            self,
            RuleEffect::Replace { .. } | RuleEffect::Remove(_) | RuleEffect::RemoveLast(_) | RuleEffect::Insert { .. }
        )
    }

    /// What it turns every line end into, if it rewrites them.
    pub(super) fn written_end(&self) -> Option<&'static str> {
        match self {
            RuleEffect::Slice { .. } => Some("\r\n"),
            RuleEffect::LineEndings(end) => Some(end),
            _ => None,
        }
    }
}

impl Rules {
    /// Whether they leave every input as it is.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.margins == Margins::default()
    }

    /// The first `count` rules, or all if there are fewer.
    pub fn first(&self, count: usize) -> Rules {
        let mut rules = self.clone();
        rules.list.truncate(count);
        rules
    }

    /// A reject file holds records as they were after pre-processing, so nothing is done to it again.
    pub fn for_rejects(&self) -> Rules {
        Rules { margins: Margins::default(), ..self.first(0) }
    }

    /// The rules for a run that reads their result. It must be able to see that a sliced input is cut short.
    pub fn for_reading(&self) -> Rules {
        let from_slice = self.list.iter().skip_while(|rule| !matches!(rule.effect, RuleEffect::Slice { .. }));
        let shows_cut_row = from_slice.map(|rule| &rule.effect).all(RuleEffect::works_by_line);
        Rules { shows_cut_row, ..self.clone() }
    }

    /// How lines end after the rules: `slice` and `line_endings` rewrite a stated separator, unless a later rule
    /// writes that again.
    pub fn ends_after(&self, before: LineEnds) -> LineEnds {
        let LineEnds::Exactly(separator) = &before else { return before };
        let written = self.list.iter().rev().find_map(|rule| match &rule.effect {
            RuleEffect::Replace { new, .. } if new.contains(separator) => Some(separator.as_str()),
            effect => effect.written_end(),
        });
        LineEnds::Exactly(written.unwrap_or(separator).into())
    }
}
