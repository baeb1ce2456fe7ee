//! The job for a fixed-width file whose user states part of its layout, as `pandas.read_fwf` takes it.

use std::ops::Range;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::counted;

use super::edges::records;
use super::fixed::{FixedRecordType, survey, typed};
use super::input::{InputFile, USUAL_LINE};
use super::prefix::RecordTypes;
use super::profile::{ColumnProfile, INK, Unit};
use super::sample::{Sample, is_blank};
use super::spans;
use crate::draft::Draft;
use crate::field::UniqueNames;

/// What is not stated is inferred, but no line is taken for a title, a footer or another record type.
pub struct Known {
    /// Each field's first column, from 0, and the one after its last; without that, it takes the rest.
    pub spans: Option<Vec<(usize, Option<usize>)>>,
    pub names: Option<Vec<String>>,
    /// How many lines to pass over at the file's start.
    pub skip: usize,
    /// Which of the lines that follow them and are not blank is the heading, from 0.
    pub heading: Option<usize>,
}

impl Known {
    pub(super) fn job(&self, input: &InputFile<'_>, sample: &Sample, mut draft: Draft) -> Result<Draft> {
        let mut filled = sample.head.iter().enumerate().skip(self.skip).filter(|(_, line)| !is_blank(line));
        let missing = || input.refusal(&format!("the heading is not in its first {} lines", sample.head.len()));
        let heading = self.heading.map(|number| filled.nth(number).ok_or_else(missing)).transpose()?;
        let header_lines = heading.map_or(self.skip, |(at, _)| at + 1);
        if header_lines > 0 {
            draft.input().set("header_lines", header_lines);
        }
        let profile = survey(input, &draft, RecordTypes::One, Unit::Chars)?.prefixes.whole();
        if profile.longest() > USUAL_LINE {
            draft.input().set("max_line_length", profile.longest());
        }
        let heading = heading.map(|(_, line)| line.as_str());
        let spans = match (&self.spans, heading) {
            (Some(stated), _) => checked(stated, &profile)?,
            (None, Some(heading)) => spans::headed(&profile, heading, None),
            (None, None) => {
                let lines = records(sample.head.get(header_lines..).unwrap_or_default());
                spans::bare(&profile, &lines.take(50).collect::<Vec<_>>())
            }
        };
        let end = spans.iter().map(|span| span.end).max().ok_or_else(|| input.refusal("it has no columns"))?;
        if profile.has(end..profile.longest().max(end), INK) {
            draft.note(None, format!("lines go on past the last column, which ends at {end}; that text is not read"));
        }
        let names = self.names(&spans, heading, &profile)?;
        let fields = names.into_iter().zip(spans).collect();
        typed(input, &[FixedRecordType { prefix: None, profile, fields, is_stated: self.spans.is_some() }], draft)
    }

    fn names(&self, spans: &[Range<usize>], heading: Option<&str>, profile: &ColumnProfile) -> Result<Vec<String>> {
        if let Some(names) = &self.names {
            let given = counted(names.len() as u64, "name");
            let needed = counted(spans.len() as u64, "column");
            let unequal = || Error::invalid(format!("`names` has {given}, for {needed}"));
            return (names.len() == spans.len()).then(|| names.clone()).ok_or_else(unequal);
        }
        let mut names = UniqueNames::default();
        let name = |(at, span): (usize, &Range<usize>)| match profile.cut(heading.unwrap_or_default(), span.clone()) {
            "" => names.free(&format!("field_{}", at + 1)),
            name => names.free(name),
        };
        Ok(spans.iter().enumerate().map(name).collect())
    }
}

fn checked(stated: &[(usize, Option<usize>)], profile: &ColumnProfile) -> Result<Vec<Range<usize>>> {
    let span =
        |&(start, end): &(usize, Option<usize>)| match end.unwrap_or(profile.longest().max(start.saturating_add(1))) {
            end if end <= start => Err(Error::invalid(format!("the column ({start}, {end}) has no width"))),
            end if end > USUAL_LINE.max(profile.longest()) => {
                Err(Error::invalid(format!("the column ({start}, {end}) ends far past the longest line")))
            }
            end => Ok(start..end),
        };
    stated.iter().map(span).collect()
}
