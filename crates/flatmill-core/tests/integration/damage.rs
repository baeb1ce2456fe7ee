//! Tests how line lengths are judged, on random padded files. A damaged file must deliver no wrong row, and a clean
//! file that is stripped of its trailing spaces must lose no row.
//!
//! The exceptions are those of "What flatmill cannot notice" in the manual's page on limits.

use std::cell::Cell;
use std::sync::Arc;

use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::run::{Options, Reading};
use flatmill_core::value::column::value_at;
use proptest::prelude::*;

use crate::common::{Dice, runner};

/// Short lines are rare if fewer than one line in this many is short.
const RARE_ONE_IN: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Damage {
    LostCharacter,
    GainedCharacter,
    FileCutShort,
}

#[derive(Clone, Copy, PartialEq)]
enum LastLine {
    Ended,
    Unended,
}

struct Field {
    width: usize,
    is_number: bool,
}

/// A clean file. Its first field, which no damage empties, starts with a letter.
struct PaddedFile {
    encoding: &'static str,
    fields: Vec<Field>,
    lines: Vec<Vec<char>>,
    line_end: &'static str,
}

impl PaddedFile {
    fn new(dice: &mut Dice) -> PaddedFile {
        let mut fields = vec![Field { width: 2 + dice.below(4), is_number: false }];
        for _ in 0..=dice.below(5) {
            fields.push(Field { width: 1 + dice.below(12), is_number: dice.one_in(2) });
        }
        let encoding = dice.pick(&["utf-8", "utf-8", "windows-1252", "cp037", "utf-16le"]);
        let letters = dice.pick(&["abcXYZ0189", "abcXYZ0189", "abcXYZ0189éñ"]);
        let beyond_layout = dice.rarely(4, &[1, 2, 20]);
        let line = |dice: &mut Dice| {
            let cells: String = fields.iter().enumerate().map(|(at, field)| cell(dice, field, at, letters)).collect();
            cells.chars().chain(std::iter::repeat_n(' ', beyond_layout)).collect()
        };
        let count = dice.pick(&[3, 4, 10, 60, 130]);
        let lines = (0..count).map(|_| line(dice)).collect();
        PaddedFile { encoding, fields, lines, line_end: dice.pick(&["\n", "\r\n"]) }
    }

    fn layout_end(&self) -> usize {
        self.fields.iter().map(|field| field.width).sum()
    }

    fn ends_inside_a_field(&self, line: &[char]) -> bool {
        let mut ends = (1..=self.fields.len()).map(|count| self.fields[..count].iter().map(|field| field.width).sum());
        !ends.any(|end: usize| end == line.len())
    }

    /// The rows that `lines` deliver, and whether any was discarded.
    fn read(&self, dice: &mut Dice, lines: &[Vec<char>], last_line: LastLine) -> (Vec<Vec<String>>, bool) {
        let field = |(at, field): (usize, &Field)| {
            let kind = if field.is_number { "integer" } else { "string" };
            format!("{{ name = 'f{at}', width = {}, type = '{kind}' }},", field.width)
        };
        let fields: String = self.fields.iter().enumerate().map(field).collect();
        let job = format!("input.encoding = '{}'\n[[record]]\nfields = [{fields}]", self.encoding);
        let source = Source::new("job".into(), job.into()).unwrap();
        let plan = source.parse().and_then(|job| Plan::new(&source, job)).unwrap();

        let lines: Vec<String> = lines.iter().map(String::from_iter).collect();
        let text = lines.join(self.line_end) + if last_line == LastLine::Ended { self.line_end } else { "" };
        let input = flatmill_core::layout::encoding(self.encoding).unwrap().encode(&text).unwrap();
        let options = Options { block_bytes: dice.pick(&[30, 500, 1 << 18]), ..Options::new(dice.pool().clone()) };
        let mut rows = Vec::new();
        let mut discarded = 0;
        for settled in Reading::new(Arc::new(plan), "input", &input[..], options) {
            let settled = settled.unwrap();
            discarded += settled.counts.discarded;
            for batch in &settled.batches {
                let row = |row| batch.columns().iter().map(|column| value_at(column, row).json()).collect();
                rows.extend((0..batch.num_rows()).map(row));
            }
        }
        (rows, discarded > 0)
    }
}

fn cell(dice: &mut Dice, field: &Field, field_index: usize, letters: &str) -> String {
    let width = field.width;
    let size = if dice.one_in(4) { width } else { dice.below(width + 1) };
    match field.is_number {
        _ if field_index == 0 => format!("K{}", dice.text(letters, width - 1)),
        true if dice.one_in(2) => dice.text("0123456789", width),
        true => format!("{:>width$}", dice.text("123456789", size)),
        false => format!("{:width$}", dice.text(letters, size)),
    }
}

fn ends_in_space(line: &[char]) -> bool {
    line.last() == Some(&' ')
}

#[test]
fn a_damaged_padded_file_delivers_no_wrong_row() {
    let caught = Cell::new(0);
    let excused = Cell::new(0);
    let check = |seed| {
        let dice = &mut Dice::new(seed);
        let file = PaddedFile::new(dice);
        let (right, was_discarded) = file.read(dice, &file.lines, LastLine::Ended);
        prop_assert!(!was_discarded && right.len() == file.lines.len());

        let mut lines = file.lines.clone();
        let mut last_line = LastLine::Ended;
        let damage = dice.pick(&[Damage::LostCharacter, Damage::GainedCharacter, Damage::FileCutShort]);
        // A file that is cut in its first two lines has too few neighbours left to judge by.
        let first = if damage == Damage::FileCutShort { 2 } else { 0 };
        let at = first + dice.below(lines.len() - first);
        let column = dice.below(lines[at].len());
        let others = || file.lines.iter().enumerate().filter(|&(other, _)| other != at).map(|(_, line)| line);
        let others_have_spaces = others().any(|line| ends_in_space(line));
        let cannot_be_noticed = match damage {
            Damage::LostCharacter => {
                lines[at].remove(column);
                // It looks like a line that an editor has stripped.
                let is_rare = lines.len() > RARE_ONE_IN && (others_have_spaces || file.ends_inside_a_field(&lines[at]));
                !ends_in_space(&lines[at]) && !is_rare
            }
            Damage::GainedCharacter => {
                lines[at].insert(column, dice.pick(&['7', 'x', ' ', 'é']));
                // It looks like a line with one trailing space too many.
                ends_in_space(&lines[at]) && !others_have_spaces
            }
            Damage::FileCutShort => {
                lines.truncate(at + 1);
                lines[at].truncate(column);
                last_line = LastLine::Unended;
                false
            }
        };

        let (mut rows, was_discarded) = file.read(dice, &lines, last_line);
        let mut wanted = right[..lines.len()].to_vec();
        if rows.len() < wanted.len() {
            // A cut at a line's very start leaves nothing of it.
            prop_assert!(was_discarded || lines[at].is_empty(), "a line is lost in silence");
            wanted.remove(at);
            caught.set(caught.get() + 1);
        } else if cannot_be_noticed {
            excused.set(excused.get() + u32::from(rows.remove(at) != wanted.remove(at)));
        }
        prop_assert_eq!(
            rows,
            wanted,
            "line {} of {:?}",
            at + 1,
            lines.iter().map(String::from_iter).collect::<Vec<_>>()
        );
        Ok(())
    };
    runner().run(&any::<u64>(), check).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(caught.get() > 10 * excused.get(), "{} caught and {} excused", caught.get(), excused.get());
}

#[test]
fn stripping_a_clean_file_changes_nothing() {
    let compared = Cell::new(0);
    let check = |seed| {
        let dice = &mut Dice::new(seed);
        let file = PaddedFile::new(dice);
        let strip = |line: &Vec<char>| String::from_iter(line).trim_end().chars().collect::<Vec<_>>();
        let stripped: Vec<_> = file.lines.iter().map(strip).collect();
        let (right, _) = file.read(dice, &file.lines, LastLine::Ended);
        let (rows, was_discarded) = file.read(dice, &stripped, LastLine::Ended);

        // By chance, a stripped line can look just like one that is padded in bytes, or like a rare damaged one.
        let count = |length: usize| stripped.iter().filter(|line| line.len() == length).count();
        let count_in_bytes =
            |length: usize| stripped.iter().filter(|line| String::from_iter(*line).len() == length).count();
        let looks_damaged = |line: &Vec<char>| {
            let bytes = if file.encoding == "utf-8" { String::from_iter(line).len() } else { line.len() };
            let is_usual = bytes == file.layout_end() || 2 * (count(bytes) + count_in_bytes(bytes)) > stripped.len();
            let is_rare = RARE_ONE_IN * stripped.iter().filter(|other| other.len() <= line.len()).count()
                < stripped.len()
                && (line.len() + 1..=file.layout_end()).any(|length| 2 * count(length) >= stripped.len());
            (bytes != line.len() && is_usual) || is_rare
        };
        let mut left = rows.iter().peekable();
        for (line, row) in stripped.iter().zip(&right) {
            let is_delivered = left.next_if_eq(&row).is_some();
            prop_assert!(is_delivered || (was_discarded && looks_damaged(line)), "{:?} in {:?}", line, stripped);
        }
        prop_assert_eq!(left.next(), None);
        compared.set(compared.get() + u32::from(stripped != file.lines && rows == right));
        Ok(())
    };
    runner().run(&any::<u64>(), check).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(compared.get() > 500, "only {} files were changed by stripping and read alike", compared.get());
}
