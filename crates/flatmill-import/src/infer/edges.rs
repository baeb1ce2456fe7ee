//! The lines around the records, and how those above them are found: titles, a heading and rules.

use flatmill_core::problem::show::{Quoted, counted};

use super::profile::{BLANK, ColumnProfile, DIGIT, INK, LETTER, Unit};
use super::sample::{Sample, is_blank, is_rule};
use crate::draft::Draft;
use crate::field::snake;

pub(super) const MOST_HEADER_LINES: usize = 20;
const HEADING_WORDS: &str = "name id code city state country type status description address title key value date";
const NULL_WORDS: [&str; 6] = ["na", "n_a", "null", "none", "nan", "unknown"];

#[derive(Default)]
pub(super) struct Edges {
    pub header_lines: usize,
    pub footer_lines: usize,
    /// The heading, and any rule under it.
    pub heading: Option<(String, Option<String>)>,
}

impl Edges {
    pub(super) fn of_fixed(sample: &Sample, unit: Unit, footer_lines: usize) -> Edges {
        let profile = |lines: &[String]| ColumnProfile::of(records(lines), unit);
        let head = &sample.head[..sample.above_footer(footer_lines)];
        let mut edges = Edges { footer_lines, ..Edges::default() };
        for (at, line) in head.iter().enumerate().take(MOST_HEADER_LINES).filter(|(_, line)| is_record(line)) {
            let rule = head.get(at + 1).filter(|line| is_rule(line));
            let below = at + 1 + usize::from(rule.is_some());
            let body = profile(&head[at + 1..]);
            let is_title = |line: &str| misfits(&body, line) || !line.contains(|c: char| c.is_ascii_digit());
            if body.lines == 0 || !records(&head[..at]).all(is_title) {
                break;
            }
            let has_titles = records(&head[..at]).all(|line| misfits(&body, line));
            if is_heading(&body, line, rule.is_some(), has_titles) {
                edges.header_lines = below;
                edges.heading = Some((line.clone(), rule.cloned()));
            } else if edges.heading.is_none() && has_titles && !is_record(&head[at + 1]) && misfits(&body, line) {
                edges.header_lines = below;
            }
        }
        let rules = head.iter().skip(edges.header_lines).take_while(|line| is_rule(line)).count();
        edges.header_lines += if edges.header_lines + rules < head.len() { rules } else { 0 };
        edges
    }

    pub(super) fn write(&self, sample: &Sample, draft: &mut Draft) {
        let footer = &sample.tail[sample.tail.len() - self.footer_lines..];
        for (key, lines) in [("header_lines", &sample.head[..self.header_lines]), ("footer_lines", footer)] {
            let Some(first) = records(lines).chain(lines.iter().map(String::as_str)).next() else { continue };
            let more = records(lines).count().saturating_sub(1);
            let more = if more > 0 { format!(" and {}", counted(more as u64, "more line")) } else { String::new() };
            draft.input().set_because(key, lines.len(), format!("{}{more}", Quoted(first.trim())));
        }
    }
}

pub(super) fn is_record(line: &str) -> bool {
    !is_blank(line) && !is_rule(line)
}

pub(super) fn records(lines: &[String]) -> impl Iterator<Item = &str> + Clone {
    lines.iter().map(String::as_str).filter(|line| is_record(line))
}

/// Whether a line writes across a gap between fields, or lacks a field that is never empty.
fn misfits(body: &ColumnProfile, line: &str) -> bool {
    let own = body.like(line);
    let is_lacking = |run: &std::ops::Range<usize>| {
        run.clone().any(|column| body.at(column) & BLANK == 0) && !own.has(run.clone(), INK)
    };
    body.gaps_filled_by(&own) > 0 || body.runs().iter().any(is_lacking)
}

/// How many fields of numbers or dates have a word in or just beside them in this line.
fn words_over_numbers(body: &ColumnProfile, line: &str) -> usize {
    let own = body.like(line);
    let runs = body.runs();
    let words = own.runs();
    let is_worded = |&at: &usize| {
        let run = &runs[at];
        let from = at.checked_sub(1).map_or(0, |before| runs[before].end + 1);
        let is_beside =
            !own.has(run.clone(), INK) && words.iter().any(|word| from <= word.start && word.end <= run.start);
        let has_digits = run.clone().any(|column| body.at(column) & INK == DIGIT);
        let is_absent = |word: &std::ops::Range<usize>| {
            word.start < run.end && run.start < word.end && is_null(body.cut(line, word.clone()))
        };
        let is_word = own.has(run.clone(), LETTER) && !own.has(run.clone(), DIGIT) && !words.iter().any(is_absent);
        let is_numbered = own.has(run.clone(), LETTER) && !body.has(run.clone(), LETTER) && own.has(run.clone(), DIGIT);
        has_digits && (is_word || is_numbered || is_beside)
    };
    (0..runs.len().min(200)).filter(is_worded).count()
}

pub(super) fn is_null(word: &str) -> bool {
    NULL_WORDS.contains(&snake(word).as_str())
}

/// Whether a word is a number, a date or a time.
pub(super) fn is_figure(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && !word.contains(char::is_alphabetic)
}

/// Whether a cell is a number, a date or a time.
pub(super) fn is_value(cell: &str) -> bool {
    cell.split_whitespace().next().is_some() && cell.split_whitespace().all(is_figure)
}

fn is_heading(body: &ColumnProfile, line: &str, is_ruled: bool, has_titles: bool) -> bool {
    let own = body.like(line);
    let fields = super::spans::bare(body, &[]).len();
    let words = own.runs().len();
    let fits = 2 * body.gaps_filled_by(&own) < body.runs().len() && 2 * words >= fields && (words > 1 || fields == 1);
    if !fits || is_ruled {
        return fits;
    }
    let is_usual = |word: &str| HEADING_WORDS.split(' ').any(|usual| snake(word).split('_').any(|part| part == usual));
    let usual = line.split_whitespace().filter(|word| is_usual(word)).count();
    let is_worded = words_over_numbers(body, line) > 0 || (has_titles && 2 * usual >= words && usual > 0);
    let has_record = |word: &str| is_figure(word) || word.chars().filter(char::is_ascii_digit).count() > 4;
    is_worded && !line.split_whitespace().any(has_record)
}
