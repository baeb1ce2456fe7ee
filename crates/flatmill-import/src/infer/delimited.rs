//! The job for a delimited file. A row with other cells than most is left for the job to reject.

use std::collections::{BTreeMap, HashSet};

use flatmill_core::error::Result;
use flatmill_core::format::delimited::RowSyntax;
use flatmill_core::layout::folded;

use super::edges::{Edges, MOST_HEADER_LINES, is_null, is_value, records};
use super::footer::{self, Division};
use super::input::{InputFile, LONGEST_LINE, Rejects};
use super::profile::{ColumnProfile, Unit};
use super::sample::{Sample, is_blank, is_rule};
use super::tally::{self, Tally};
use crate::draft::{Draft, Table};
use crate::field::{UniqueNames, snake};

const DELIMITERS: [char; 8] = ['\t', '|', ';', ',', '\u{1}', '\u{1F}', '~', '^'];
const MOST_TYPES: usize = 20;

struct SampleRow {
    /// The numbers of its lines, from 0.
    lines: std::ops::Range<usize>,
    cells: Vec<String>,
}

impl SampleRow {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !is_blank(cell))
    }

    /// Whether a job can find its columns by these headings: all differ, and none has odd quotes or escapes.
    fn names_columns_plainly(&self, sample: &Sample) -> bool {
        let distinct: HashSet<_> = self.cells.iter().map(|cell| folded(cell)).filter(|cell| !cell.is_empty()).collect();
        let has_odd_marks = self.cells.iter().any(|cell| cell.contains(['"', '\\', '\r']));
        let quotes = sample.head[self.lines.clone()].concat().matches('"').count();
        distinct.len() == self.cells.len() && !has_odd_marks && quotes % 2 == 0
    }

    /// Whether a line of dashes or the like follows it.
    fn is_ruled(&self, sample: &Sample) -> bool {
        sample.head.get(self.lines.end).is_some_and(|line| is_rule(line))
    }
}

/// A record type: what its first cell holds, and its number of cells.
type DelimitedRecordType = (Option<String>, usize);

pub(super) struct DelimiterGuess {
    syntax: RowSyntax,
    rows: Vec<SampleRow>,
    shapes: Vec<DelimitedRecordType>,
    /// How many rows have their type's number of cells.
    fitting: usize,
}

/// The settings under which the whole file was read, and what that found.
struct Trial {
    draft: Draft,
    /// Each record type's columns.
    tallies: Vec<Vec<Tally>>,
    rejects: Rejects,
}

impl DelimiterGuess {
    /// The delimiter that gives most rows the same number of cells, if any does.
    pub(super) fn of(sample: &Sample) -> Option<DelimiterGuess> {
        let guesses = DELIMITERS.iter().rev().filter_map(|&delimiter| DelimiterGuess::with(sample, delimiter));
        // A comma in every row may be a decimal one, between other delimiters.
        guesses.max_by_key(|guess| {
            (guess.fitting * 10 / guess.rows.len(), guess.syntax.delimiter != ",", guess.shapes[0].1)
        })
    }

    fn with(sample: &Sample, delimiter: char) -> Option<DelimiterGuess> {
        let syntax = RowSyntax::new(delimiter, Some(b'"'), None);
        let rows = rows(&sample.head, &syntax);
        let mut counts = BTreeMap::<usize, usize>::new();
        rows.iter().filter(|row| row.cells.len() > 1).for_each(|row| *counts.entry(row.cells.len()).or_default() += 1);
        let (&width, &fitting) = counts.iter().max_by_key(|&(_, count)| count)?;
        let parted: usize = counts.values().sum();
        let (shapes, fitting) = match types(rows.iter()) {
            // A trailer's type shows only at the file's end.
            Some(first) => (types(rows.iter().chain(&self::rows(&sample.tail, &syntax))).unwrap_or(first), rows.len()),
            None => (vec![(None, width)], fitting),
        };
        let is_steady = (2 * fitting > rows.len() && (fitting > 1 || rows.len() == 1))
            || (parted == rows.len() && (width > 2 || 2 * fitting >= parted));

        let guess = DelimiterGuess { syntax, rows, shapes, fitting };
        (is_steady && !guess.looks_fixed_width(sample, delimiter, width)).then_some(guess)
    }

    /// Whether the delimiter seems to be only a character inside values, which spaces separate.
    /// `width` is the number of cells that most rows have.
    fn looks_fixed_width(&self, sample: &Sample, delimiter: char, width: usize) -> bool {
        let DelimiterGuess { syntax, rows, fitting, .. } = self;
        let is_padded = |row: &&SampleRow| row.cells.iter().any(|cell| cell.trim().contains("  "));
        let is_spaced = 3 * rows.iter().filter(is_padded).count() > rows.len();
        let runs = ColumnProfile::of(records(&sample.head), Unit::Chars).runs().len();
        let is_headed = *fitting == rows.len() && !rows[0].filled().any(|cell| cell.contains(' ') || is_value(cell));
        let lines_up = runs > width && rows.len() > 2 && !is_headed;
        let is_quoted = quoted_cells(&sample.head, syntax).whole > rows.len();
        let is_fixed = ",;~^".contains(delimiter) && runs > 1 && !is_quoted && (is_spaced || lines_up);
        let is_unbroken = sample.is_unbroken && (is_spaced || !sample.is_whole || width > 1000);
        is_fixed || is_unbroken
    }

    /// How many lines stand above the records, and the headings.
    fn header(&self, sample: &Sample) -> (usize, Option<&SampleRow>) {
        let [(None, width)] = self.shapes[..] else { return (0, None) };
        let is_full = |row: &SampleRow| row.cells.len() >= width || 2 * row.cells.len() > width + 1;
        let first = self.rows.iter().take(MOST_HEADER_LINES).position(is_full).unwrap_or(0);
        // A spreadsheet pads its titles with empty cells.
        let is_title = |row: &&SampleRow| 2 * row.filled().count() <= width && !row.filled().any(is_value);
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
        (header_lines, heading)
    }

    fn is_heading(&self, at: usize, sample: &Sample) -> bool {
        let row = &self.rows[at];
        let below = &self.rows[at + 1..];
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

    pub(super) fn job(&self, input: &InputFile<'_>, sample: &Sample, mut base: Draft) -> Result<Draft> {
        base.input().set("format", "delimited").set("delimiter", self.syntax.delimiter.as_str());
        let (header_lines, heading) = self.header(sample);
        let edges_for = |footer_lines| Edges { header_lines, footer_lines, heading: None };
        let mut shapes = self.shapes.clone();
        let mut edges = edges_for(0);
        if let [(None, width)] = &mut shapes[..] {
            // If any row has a cell for each heading, that is the right number of cells, even if most rows differ.
            let is_met = |heading: &&SampleRow| {
                self.rows.iter().filter(|row| row.cells.len() == heading.cells.len()).count() > 1
            };
            *width = heading.filter(is_met).map_or(*width, |heading| heading.cells.len());
            edges = footer::find(
                input,
                sample,
                &mut base,
                Division::Delimited { syntax: &self.syntax, width: *width },
                edges_for,
            );
        }
        let Trial { mut draft, tallies, .. } =
            self.best_quoting(sample, base, |draft| trial(input, sample, draft, &edges, &shapes))?;

        let headings = heading.map_or(&[][..], |row| &row.cells);
        let by_heading = heading.filter(|row| {
            let ends_header = row.lines.end == edges.header_lines;
            let has_usual_quotes = draft.input().get("quote").is_none();
            row.names_columns_plainly(sample) && ends_header && headings.len() == tallies[0].len() && has_usual_quotes
        });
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
            draft.push("record", record(key).with("fields", tallies.iter().enumerate().map(field).collect::<Vec<_>>()));
        }
        Ok(draft)
    }

    /// The trial with the usual quotes, unless another way to read them leaves fewer rows odd.
    fn best_quoting(&self, sample: &Sample, base: Draft, trial: impl Fn(Draft) -> Result<Trial>) -> Result<Trial> {
        let rejected = |outcome: &Result<Trial>| outcome.as_ref().map_or(u64::MAX, |trial| trial.rejects.count);
        let mut best = trial(base.clone());
        let mut try_with = |key, value: &str, why: &str| {
            if rejected(&best) > 0 {
                let mut draft = base.clone();
                draft.input().set_because(key, value, why);
                let other = trial(draft);
                if rejected(&other) < rejected(&best) {
                    best = other;
                }
            }
        };
        try_with("escape", "\\", "a quote in a cell follows a backslash");
        // One broken cell among whole ones is damage, and must not leave the quotes on all the others.
        let QuotedCells { whole, broken } = quoted_cells(&sample.head, &self.syntax);
        if whole <= broken {
            try_with("quote", "", "quotes do not pair, so they are data");
        }
        best
    }
}

/// Reads every row with all its cells as text.
fn trial(
    input: &InputFile<'_>,
    sample: &Sample,
    mut draft: Draft,
    edges: &Edges,
    shapes: &[DelimitedRecordType],
) -> Result<Trial> {
    loop {
        let mut job = draft.clone();
        edges.write(sample, &mut job);
        job.input().set("header", false);
        job.table("errors").set("long_line", Table::default().with("action", "discard"));
        for (key, width) in shapes {
            let fields: Vec<_> = (0..*width).map(|at| Table::named(at.to_string())).collect();
            job.push("record", record(key).with("fields", fields));
        }
        let mut tallies: Vec<_> = shapes.iter().map(|&(_, width)| vec![Tally::default(); width]).collect();
        let rejects = input.scan(&job, |table, batch| tally::add(&mut tallies[table], batch))?;
        match rejects.long_line {
            Some(line) if draft.input().get("max_line_length").is_none() => {
                draft.input().set_because("max_line_length", LONGEST_LINE, format!("line {line} is long"));
            }
            _ => return Ok(Trial { draft, tallies, rejects }),
        }
    }
}

fn record(key: &Option<String>) -> Table {
    let Some(key) = key else { return Table::default() };
    let when = Table::default().with("column", 1).with("equals", key.as_str());
    Table::named(format!("type_{key}")).with("when", when)
}

/// The numbers of cells that open with a quote.
struct QuotedCells {
    /// Those that end with its pair.
    whole: usize,
    broken: usize,
}

fn quoted_cells(lines: &[String], syntax: &RowSyntax) -> QuotedCells {
    let mut whole = 0;
    let mut broken = 0;
    for row in rows(lines, syntax) {
        let text = lines[row.lines].join("\n");
        let cells = syntax.spans(text.as_bytes()).map(|span| text[span.start..span.end].trim_matches(' '));
        for cell in cells.filter(|cell| cell.starts_with('"')) {
            let is_whole = cell.ends_with('"') && cell.matches('"').count() % 2 == 0;
            *(if is_whole { &mut whole } else { &mut broken }) += 1;
        }
    }
    QuotedCells { whole, broken }
}

/// The rows that are not blank or rules. A quote that stays open for many lines is taken for data.
fn rows(lines: &[String], syntax: &RowSyntax) -> Vec<SampleRow> {
    let is_open = |text: &str| {
        let last = syntax.spans(text.as_bytes()).last().map_or("", |span| &text[span.start..span.end]);
        last.trim_start_matches(' ').starts_with('"') && last.matches('"').count() % 2 == 1
    };
    let mut rows = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        let end =
            (at + 1..=lines.len().min(at + 20)).find(|&end| !is_open(&lines[at..end].join("\n"))).unwrap_or(at + 1);
        if !is_blank(&lines[at]) && !is_rule(&lines[at]) {
            rows.push(SampleRow { lines: at..end, cells: syntax.texts(&lines[at..end].join("\n")) });
        }
        at = end;
    }
    rows
}

/// Record types, where a short code in the first cell says how many cells a row has.
fn types<'a>(rows: impl Iterator<Item = &'a SampleRow> + Clone) -> Option<Vec<DelimitedRecordType>> {
    let mut types = BTreeMap::new();
    let count = rows.clone().count();
    for SampleRow { cells, .. } in rows {
        let key = cells[0].trim();
        let is_code =
            (1..=8).contains(&key.len()) && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        if !is_code || cells.len() < 2 || *types.entry(key).or_insert(cells.len()) != cells.len() {
            return None;
        }
    }
    let differ = types.values().collect::<HashSet<_>>().len() > 1;
    let is_few = types.len() <= MOST_TYPES && types.len() < count;
    (differ && is_few).then(|| types.into_iter().map(|(key, width)| (Some(key.into()), width)).collect())
}
