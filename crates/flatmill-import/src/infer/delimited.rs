//! The job for a delimited file. A trial job reads it, and gives way wherever a row does not fit.

use std::collections::{BTreeMap, HashSet};

use flatmill_core::error::Result;
use flatmill_core::format::delimited::{Marks, folded};
use flatmill_core::problem::Kind;

use super::edges::{self, Edges, MOST_HEADER_LINES, is_figure, is_null, records};
use super::input::{Input, LONGEST_LINE, allow_short_lines};
use super::profile::Profile;
use super::sample::{Sample, is_blank, is_rule};
use super::tally::{self, Tally};
use crate::draft::{Draft, Table};
use crate::field::{UniqueNames, snake};

const DELIMITERS: [char; 8] = ['\t', '|', ';', ',', '\u{1}', '\u{1F}', '~', '^'];
/// What is tried in turn when quotes do not close as usual.
const QUOTING: [(&str, &str, &str); 2] =
    [("escape", "\\", "a quote in a cell follows a backslash"), ("quote", "", "quotes do not pair, so they are data")];
const MOST_TYPES: usize = 20;
const MOST_COLUMNS: usize = 20_000;

struct Row {
    /// Its lines' places, from 0.
    lines: std::ops::Range<usize>,
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !is_blank(cell))
    }

    fn is_ruled(&self, sample: &Sample) -> bool {
        sample.head.get(self.lines.end).is_some_and(|line| is_rule(line))
    }
}

/// Whether a cell is a number, a date or a time.
fn is_value(cell: &str) -> bool {
    cell.split_whitespace().next().is_some() && cell.split_whitespace().all(is_figure)
}

/// A record type: what its first cell holds, and its number of cells.
type Shape = (Option<String>, usize);

pub struct Guess {
    marks: Marks,
    rows: Vec<Row>,
    shapes: Vec<Shape>,
    /// How many rows have their type's number of cells.
    fitting: usize,
}

impl Guess {
    /// The delimiter that gives most rows the same number of cells, if any does.
    pub fn of(sample: &Sample) -> Option<Guess> {
        let guesses = DELIMITERS.iter().rev().filter_map(|&delimiter| Guess::with(sample, delimiter));
        // A comma in every row may be a decimal one, between other delimiters.
        guesses.max_by_key(|guess| {
            (guess.fitting * 10 / guess.rows.len(), guess.marks.delimiter != ",", guess.shapes[0].1)
        })
    }

    fn with(sample: &Sample, delimiter: char) -> Option<Guess> {
        let marks = Marks::new(delimiter, Some(b'"'), None);
        let rows = rows(&sample.head, &marks);
        let mut counts = BTreeMap::<usize, usize>::new();
        rows.iter().filter(|row| row.cells.len() > 1).for_each(|row| *counts.entry(row.cells.len()).or_default() += 1);
        let (&width, &fitting) = counts.iter().max_by_key(|&(_, count)| count)?;
        let parted: usize = counts.values().sum();
        let (shapes, fitting) = types(&rows).map_or((vec![(None, width)], fitting), |types| (types, rows.len()));
        let is_steady = (2 * fitting > rows.len() && (fitting > 1 || rows.len() == 1))
            || (parted == rows.len() && (width > 2 || 2 * fitting >= parted));

        // In a fixed-width file, the mark is inside values, and spaces part them.
        let is_padded = |row: &&Row| row.cells.iter().any(|cell| cell.trim().contains("  "));
        let is_spaced = 3 * rows.iter().filter(is_padded).count() > rows.len();
        let runs = Profile::of(records(&sample.head), false).runs().len();
        let is_headed = fitting == rows.len() && !rows[0].filled().any(|cell| cell.contains(' ') || is_value(cell));
        let lines_up = runs > width && rows.len() > 2 && !is_headed;
        let is_fixed = ",;~^".contains(delimiter) && runs > 1 && (is_spaced || lines_up);
        let is_unbroken = sample.is_unbroken && (is_spaced || !sample.is_whole || width > 1000);
        (is_steady && !is_fixed && !is_unbroken).then_some(Guess { marks, rows, shapes, fitting })
    }

    /// The lines around the records, and the headings.
    fn edges(&self, sample: &Sample) -> (Edges, Option<&Row>) {
        let [(None, width)] = self.shapes[..] else { return (Edges::default(), None) };
        let is_odd = |line: &str| self.marks.spans(line.as_bytes()).count() != width && !line.contains('"');
        let footer_lines = edges::footer(sample, |_| is_odd);
        let is_full = |row: &Row| row.cells.len() >= width || 2 * row.cells.len() > width + 1;
        let first = self.rows.iter().take(MOST_HEADER_LINES).position(is_full).unwrap_or(0);
        // A spreadsheet pads its titles with empty cells.
        let is_title = |row: &&Row| 2 * row.filled().count() <= width && !row.filled().any(is_value);
        let padded = first + self.rows[first..].iter().take(MOST_HEADER_LINES).take_while(is_title).count();
        let is_named = |at: usize| match &self.rows[at..] {
            [row, below, ..] => {
                row.filled().count() == width && below.filled().any(is_value) && self.is_heading(at, sample)
            }
            _ => false,
        };
        let at = if is_named(padded) { padded } else { first };
        let row = &self.rows[at];
        let heading = self.is_heading(at, sample).then_some(row);
        let header_lines = match heading {
            Some(row) => row.lines.end + usize::from(row.is_ruled(sample)),
            // With no heading below it, a row of several cells may be a record.
            None => self.rows[..at].iter().find(|row| row.cells.len() > 1).unwrap_or(row).lines.start,
        };
        (Edges { header_lines, footer_lines, heading: None }, heading)
    }

    fn is_heading(&self, at: usize, sample: &Sample) -> bool {
        let (row, below) = (&self.rows[at], &self.rows[at + 1..]);
        let recurs =
            |(at, cell): (usize, &String)| !cell.is_empty() && below.iter().any(|row| row.cells.get(at) == Some(cell));
        let next = below.first().map_or(&[][..], |row| &row.cells);
        let figures: Vec<_> = (0..next.len()).filter(|&column| is_value(&next[column])).collect();
        // A first column of row numbers often has no heading.
        let is_word = |&column: &usize| {
            row.cells.get(column).is_some_and(|cell| !is_null(cell) && (column == 0 || !is_blank(cell)))
        };
        let is_unlike =
            if figures.is_empty() { !row.cells.iter().enumerate().any(recurs) } else { figures.iter().any(is_word) };
        row.is_ruled(sample) || (is_unlike && !row.filled().any(is_value))
    }

    pub fn job(&self, input: &Input<'_>, sample: &Sample, mut base: Draft) -> Result<Draft> {
        base.input().set("format", "delimited").set("delimiter", self.marks.delimiter.as_str());
        let (mut edges, heading) = self.edges(sample);
        let mut outcome = self.trials(input, sample, base.clone(), &edges);
        for (key, value, why) in QUOTING {
            if outcome.is_err() {
                let mut draft = base.clone();
                draft.input().set_because(key, value, why);
                outcome = self.trials(input, sample, draft, &edges);
            }
        }
        let (mut draft, shapes, tallies) = outcome?;

        let headings = heading.map_or(&[][..], |row| &row.cells);
        let distinct: HashSet<_> = headings.iter().map(|cell| folded(cell)).filter(|cell| !cell.is_empty()).collect();
        let is_plain = |row: &&Row| {
            let is_clear =
                distinct.len() == headings.len() && !headings.iter().any(|cell| cell.contains(['"', '\\', '\r']));
            is_clear
                && sample.head[row.lines.clone()].concat().matches('"').count() % 2 == 0
                && row.lines.end == edges.header_lines
                && headings.len() == tallies[0].len()
                && draft.input().get("quote").is_none()
        };
        let by_heading = heading.filter(is_plain);
        match by_heading {
            Some(row) => edges.header_lines = row.lines.start,
            None => _ = draft.input().set("header", false),
        }
        edges.write(sample, &mut draft);
        if heading.is_some() && !tallies[0].iter().any(|tally| tally.describe(&mut Table::default())) {
            draft.note(None, "the first row is taken for headings, though the rows below are text too");
        } else if heading.is_none() {
            draft.note(None, "no heading row was found, so the fields are numbered");
        }
        for ((key, _), tallies) in shapes.iter().zip(&tallies) {
            let mut names = UniqueNames::default();
            let field = |(at, tally): (usize, &Tally)| {
                let cell = headings.get(at).map_or("", |cell| cell.trim());
                let name = Some(snake(cell)).filter(|name| !name.is_empty()).unwrap_or(format!("field_{}", at + 1));
                let name = names.free(&name);
                let mut field = Table::named(&name);
                if by_heading.is_some() && folded(&name) != folded(cell) {
                    field.set("column", cell);
                }
                tally.describe(&mut field);
                field
            };
            draft.push(
                "record",
                record(key, shapes.len()).with("fields", tallies.iter().enumerate().map(field).collect::<Vec<_>>()),
            );
        }
        Ok(draft)
    }

    /// The job's settings, its record types and their columns, once every row is read.
    fn trials(
        &self,
        input: &Input<'_>,
        sample: &Sample,
        mut draft: Draft,
        edges: &Edges,
    ) -> Result<(Draft, Vec<Shape>, Vec<Vec<Tally>>)> {
        let mut shapes = self.shapes.clone();
        loop {
            let mut trial = draft.clone();
            edges.write(sample, &mut trial);
            trial.input().set("header", false);
            trial.table("errors").set("long_line", Table::default().with("action", "discard"));
            for (key, width) in &shapes {
                let fields: Vec<_> = (0..*width).map(|at| Table::named(at.to_string())).collect();
                trial.push("record", record(key, shapes.len()).with("fields", fields));
            }
            let mut tallies: Vec<_> = shapes.iter().map(|&(_, width)| vec![Tally::default(); width]).collect();
            let Some(problem) = input.scan(&trial, |table, batch| tally::add(&mut tallies[table], batch))? else {
                for (at, tallies) in tallies.iter_mut().enumerate() {
                    let least = self.shapes.get(at).map_or(1, |&(_, width)| width);
                    tallies.truncate(
                        tallies.iter().rposition(|tally| tally.is_filled).map_or(0, |last| last + 1).max(least),
                    );
                }
                return Ok((draft, shapes, tallies));
            };
            let (line, is_stray) = (problem.line(), problem.to_string().contains("closing quote"));
            match problem.kind() {
                Kind::ShortLine if draft.table("errors").get("short_line").is_none() => {
                    allow_short_lines(&mut draft, "rows differ in their number of cells".into());
                }
                Kind::LongLine if draft.input().get("max_line_length").is_none() => {
                    draft.input().set_because("max_line_length", LONGEST_LINE, format!("line {line} is long"));
                }
                Kind::ExtraData if !is_stray && shapes.iter().all(|&(_, width)| width < MOST_COLUMNS) => {
                    shapes.iter_mut().for_each(|(_, width)| *width = MOST_COLUMNS.min(*width * 2 + 8));
                    draft.note(line as usize, "this row has more cells than most");
                }
                Kind::UnknownRecord => shapes.push((None, 1)),
                _ => return Err(input.refusal(&format!("no layout was found that fits: {problem}"))),
            }
        }
    }
}

fn record(key: &Option<String>, types: usize) -> Table {
    match key {
        Some(key) => {
            let when = Table::default().with("column", 1).with("equals", key.as_str());
            Table::named(format!("type_{key}")).with("when", when)
        }
        None if types > 1 => Table::named("other"),
        None => Table::default(),
    }
}

/// The rows that are not blank or rules. A quote that stays open for many lines is taken for data.
fn rows(lines: &[String], marks: &Marks) -> Vec<Row> {
    let is_open = |text: &str| {
        let last = marks.spans(text.as_bytes()).last().map_or("", |span| &text[span.start..span.end]);
        last.starts_with('"') && last.matches('"').count() % 2 == 1
    };
    let (mut rows, mut at) = (Vec::new(), 0);
    while at < lines.len() {
        let end =
            (at + 1..=lines.len().min(at + 20)).find(|&end| !is_open(&lines[at..end].join("\n"))).unwrap_or(at + 1);
        if !is_blank(&lines[at]) && !is_rule(&lines[at]) {
            rows.push(Row { lines: at..end, cells: marks.texts(&lines[at..end].join("\n")) });
        }
        at = end;
    }
    rows
}

/// Record types, where a short code in the first cell says how many cells a row has.
fn types(rows: &[Row]) -> Option<Vec<Shape>> {
    let mut types = BTreeMap::new();
    for Row { cells, .. } in rows {
        let key = cells[0].trim();
        let is_code =
            (1..=8).contains(&key.len()) && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        if !is_code || cells.len() < 2 || *types.entry(key).or_insert(cells.len()) != cells.len() {
            return None;
        }
    }
    let differ = types.values().collect::<HashSet<_>>().len() > 1;
    let is_few = types.len() <= MOST_TYPES && types.len() < rows.len();
    (differ && is_few).then(|| types.into_iter().map(|(key, width)| (Some(key.into()), width)).collect())
}
