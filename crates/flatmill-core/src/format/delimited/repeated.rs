//! Notices a heading row among the records, where `cat` leaves one when it joins files.

use std::collections::HashSet;

use super::heading::wanted;
use super::{Delimited, Marks};
use crate::encoding::Encoding;
use crate::layout::folded;

/// How a later heading row compares with the first.
pub(super) enum Repeated {
    Same,
    /// Its columns are not those of the first, so the rows below it would be misread.
    Different,
}

/// An input's first heading row.
pub(super) struct Headings {
    marks: Marks,
    cells: Vec<String>,
    /// What a heading row has, unless it has most of `cells`: the job's headings or, if it names none, those of the first row.
    needed: HashSet<String>,
    /// The bytes that may stand before a heading, that may start one, and that a row of them may hold.
    padding: [bool; 256],
    initials: [bool; 256],
    alphabet: [bool; 256],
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

impl Headings {
    /// `None` if the row has no text.
    pub(super) fn new(job: &Delimited, marks: &Marks, row: &[String], encoding: Encoding) -> Option<Headings> {
        let cells = Some(comparable(row)).filter(|cells| !cells.is_empty())?;
        let mut needed = wanted(job);
        if needed.is_empty() {
            needed.extend(cells.iter().cloned());
        }
        let spelled = |text: &str| encoding.encode(text).unwrap_or_default();
        let quotes: String = marks.quote.into_iter().chain(marks.escape).map(char::from).collect();
        let around = spelled(&format!(" \t{quotes}{}", marks.delimiter));
        let [mut padding, mut initials, mut alphabet] = [[false; 256]; 3];
        for &byte in &around {
            padding[usize::from(byte)] = true;
        }
        for byte in around.into_iter().chain(spelled("-_")) {
            alphabet[usize::from(byte)] = true;
        }
        for heading in row.iter().flat_map(|cell| [cell.clone(), cell.to_lowercase(), cell.to_uppercase()]) {
            let bytes = spelled(&heading);
            if let Some(&byte) = unpadded(&padding, &bytes).first() {
                initials[usize::from(byte)] = true;
            }
            for byte in bytes {
                alphabet[usize::from(byte)] = true;
            }
        }
        let mut texts = row.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
        let bare = |heading: &str| unpadded(&padding, &spelled(heading)).to_vec();
        let (first, last) = (bare(texts.clone().next()?), bare(texts.next_back()?));
        Some(Headings { marks: marks.clone(), cells, needed, padding, initials, alphabet, first, last })
    }

    /// A quick test on a row's raw bytes, which few records pass.
    #[inline(always)]
    pub(super) fn may_be(&self, raw: &[u8]) -> bool {
        let text = unpadded(&self.padding, raw);
        let [first, .., last] = *text else { return false };
        let is_edge = |byte: Option<&u8>| byte.is_none_or(|&byte| self.padding[usize::from(byte)]);
        let starts_alike = || text.strip_prefix(&self.first[..]).is_some_and(|rest| is_edge(rest.first()));
        let ends_alike = || text.strip_suffix(&self.last[..]).is_some_and(|rest| is_edge(rest.last()));
        let is_spelled_alike = || text.iter().all(|&byte| self.alphabet[usize::from(byte)]);
        (self.initials[usize::from(first)] && (starts_alike() || is_spelled_alike()))
            || (self.last.last() == Some(&last) && ends_alike())
    }

    /// Whether a row is a heading row. One word may as well be a value, unless a BOM shows that a file starts there.
    #[cold]
    pub(super) fn compare(&self, row: &str, has_bom: bool) -> Option<Repeated> {
        let cells = comparable(&self.marks.texts(row));
        let distinct: HashSet<_> = cells.iter().collect();
        let has_most = 2 * self.cells.iter().filter(|cell| distinct.contains(cell)).count() > self.cells.len();
        if !has_most && !self.needed.iter().all(|heading| distinct.contains(heading)) {
            return None;
        }
        let words = self.cells.iter().filter(|cell| distinct.contains(cell) && cell.contains(char::is_alphabetic));
        if !has_bom && words.count() < 2 {
            return None;
        }
        Some(if cells == self.cells { Repeated::Same } else { Repeated::Different })
    }
}

#[inline(always)]
fn unpadded<'a>(padding: &[bool; 256], bytes: &'a [u8]) -> &'a [u8] {
    let is_text = |&byte: &u8| !padding[usize::from(byte)];
    let start = bytes.iter().position(is_text).unwrap_or(bytes.len());
    &bytes[start..bytes.iter().rposition(is_text).map_or(start, |last| last + 1)]
}
