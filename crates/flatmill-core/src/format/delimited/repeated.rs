//! Notices a heading row among the records, where `cat` leaves one when it joins files.

use std::collections::HashSet;

use super::byte_set::ByteSet;
use super::settings::Delimited;
use super::syntax::RowSyntax;
use crate::encoding::Encoding;
use crate::job::Column;
use crate::layout::{WantedHeadings, folded};

/// How a later heading row compares with the first.
pub(super) enum RepeatedHeadings {
    Same,
    /// Its columns are not those of the first, so the rows below it would be misread.
    Different,
}

/// An input's first heading row.
pub(super) struct FirstHeadings {
    syntax: RowSyntax,
    cells: Vec<String>,
    /// The job's headings. A row that has them all is a heading row, and so is one that has most of `cells`.
    wanted: WantedHeadings,
    /// The bytes that may stand around a heading.
    padding: ByteSet,
    /// The bytes that may start a heading, in upper or lower case.
    initials: ByteSet,
    /// The bytes that a row of these headings may hold, in any order and case.
    alphabet: ByteSet,
    /// The first and the last heading. A row that has gained a column still starts or ends as this one does.
    first: Vec<u8>,
    last: Vec<u8>,
}

/// The cells as they are compared, without the empty ones at the end.
fn comparable(cells: &[String]) -> Vec<String> {
    let mut cells: Vec<_> = cells.iter().map(|cell| folded(cell)).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

impl FirstHeadings {
    /// `None` if the row has no text.
    pub(super) fn new(
        job: &Delimited,
        syntax: &RowSyntax,
        row: &[String],
        encoding: Encoding,
    ) -> Option<FirstHeadings> {
        let cells = Some(comparable(row)).filter(|cells| !cells.is_empty())?;
        let encode = |text: &str| encoding.encode(text).unwrap_or_default();
        let quotes: String = syntax.quote.into_iter().chain(syntax.escape).map(char::from).collect();
        let around = encode(&format!(" \t{quotes}{}", syntax.delimiter));
        let padding = ByteSet::of(&around);
        let mut initials = ByteSet::of(&[]);
        let mut alphabet = ByteSet::of(&[around, encode("-_")].concat());
        // A later file may have another of the headings that a `column` lists.
        let listed = job.columns().map(Column::headings).filter(|headings| headings.len() > 1).flatten();
        for heading in
            row.iter().chain(listed).flat_map(|cell| [cell.clone(), cell.to_lowercase(), cell.to_uppercase()])
        {
            let bytes = encode(&heading);
            initials.extend(unpadded(&padding, &bytes).first());
            alphabet.extend(&bytes);
        }
        let mut texts = row.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
        let bare = |heading: &str| unpadded(&padding, &encode(heading)).to_vec();
        let first = bare(texts.clone().next()?);
        let last = bare(texts.next_back()?);
        Some(FirstHeadings {
            syntax: syntax.clone(),
            cells,
            wanted: job.wanted.clone(),
            padding,
            initials,
            alphabet,
            first,
            last,
        })
    }

    /// Whether a row may be a heading row. This is a quick test on its raw bytes, which few records pass.
    #[inline(always)]
    pub(super) fn may_be_repeated_by(&self, raw: &[u8]) -> bool {
        let text = unpadded(&self.padding, raw);
        let [first, .., last] = *text else { return false };
        let is_edge = |byte: Option<&u8>| byte.is_none_or(|&byte| self.padding.contains(byte));
        let starts_alike = || text.strip_prefix(&self.first[..]).is_some_and(|rest| is_edge(rest.first()));
        let ends_alike = || text.strip_suffix(&self.last[..]).is_some_and(|rest| is_edge(rest.last()));
        let is_spelled_alike = || text.iter().all(|&byte| self.alphabet.contains(byte));
        (self.initials.contains(first) && (starts_alike() || is_spelled_alike()))
            || (self.last.last() == Some(&last) && ends_alike())
    }

    /// How a row compares with the first heading row. `None` if it is not a heading row.
    #[cold]
    pub(super) fn compare(&self, row: &str, has_bom: bool) -> Option<RepeatedHeadings> {
        let cells = comparable(&self.syntax.texts(row)).into_iter();
        let cells: Vec<_> = cells.map(|cell| self.wanted.as_in_first_row(cell, &self.cells)).collect();
        let distinct: HashSet<_> = cells.iter().cloned().collect();
        let has_most = 2 * self.cells.iter().filter(|&cell| distinct.contains(cell)).count() > self.cells.len();
        if !has_most && (self.wanted.columns().is_empty() || !self.wanted.are_all_in(&distinct)) {
            return None;
        }
        // One matching word may as well be a value, unless a BOM shows that a file starts here.
        let words = self.cells.iter().filter(|&cell| distinct.contains(cell) && cell.contains(char::is_alphabetic));
        if !has_bom && words.count() < 2 {
            return None;
        }
        Some(if cells == self.cells { RepeatedHeadings::Same } else { RepeatedHeadings::Different })
    }
}

/// `bytes` without the padding at either end.
#[inline(always)]
fn unpadded<'a>(padding: &ByteSet, bytes: &'a [u8]) -> &'a [u8] {
    let is_text = |&byte: &u8| !padding.contains(byte);
    let start = bytes.iter().position(is_text).unwrap_or(bytes.len());
    &bytes[start..bytes.iter().rposition(is_text).map_or(start, |last| last + 1)]
}
