//! Damages random padded files, and strips clean ones. No wrong row may be delivered, and no right one lost to stripping.
//!
//! The exceptions are those of "What flatmill cannot notice" in the manual's page on limits.

use std::cell::Cell;
use std::sync::Arc;

use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::run::{Options, Reading};
use flatmill_core::value::column::value_at;
use proptest::prelude::*;

use crate::common::{Dice, POOLS, runner};

#[derive(Clone, Copy, PartialEq)]
enum Damage {
    Lost,
    Gained,
    Cut,
}

struct Field {
    width: usize,
    is_number: bool,
}

/// A clean file. Its first field, which no damage empties, starts with a letter.
struct File {
    encoding: &'static str,
    fields: Vec<Field>,
    lines: Vec<Vec<char>>,
    line_end: &'static str,
}

impl File {
    fn new(dice: &mut Dice) -> File {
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
        File { encoding, fields, lines, line_end: dice.pick(&["\n", "\r\n"]) }
    }

    fn layout_end(&self) -> usize {
        self.fields.iter().map(|field| field.width).sum()
    }

    fn ends_inside_a_field(&self, line: &[char]) -> bool {
        let mut ends = (1..=self.fields.len()).map(|count| self.fields[..count].iter().map(|field| field.width).sum());
        !ends.any(|end: usize| end == line.len())
    }

    /// The rows that `lines` deliver, and whether any was discarded. The last has its line end if `is_ended`.
    fn read(&self, dice: &mut Dice, lines: &[Vec<char>], is_ended: bool) -> (Vec<Vec<String>>, bool) {
        let field = |(at, field): (usize, &Field)| {
            let kind = if field.is_number { "integer" } else { "string" };
            format!("{{ name = 'f{at}', width = {}, type = '{kind}' }},", field.width)
        };
        let fields: String = self.fields.iter().enumerate().map(field).collect();
        let job = format!("input.encoding = '{}'\n[[record]]\nfields = [{fields}]", self.encoding);
        let source = Source::new("job".into(), job.into()).unwrap();
        let plan = source.parse().and_then(|job| Plan::new(&source, job)).unwrap();

        let lines: Vec<String> = lines.iter().map(String::from_iter).collect();
        let text = lines.join(self.line_end) + if is_ended { self.line_end } else { "" };
        let input = flatmill_core::layout::encoding(self.encoding).unwrap().encode(&text).unwrap();
        let options =
            Options { block_bytes: dice.pick(&[30, 500, 1 << 18]), ..Options::new(POOLS[dice.below(3)].clone()) };
        let (mut rows, mut discarded) = (Vec::new(), 0);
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

fn cell(dice: &mut Dice, field: &Field, place: usize, letters: &str) -> String {
    let width = field.width;
    let size = if dice.one_in(4) { width } else { dice.below(width + 1) };
    match field.is_number {
        _ if place == 0 => format!("K{}", dice.text(letters, width - 1)),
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
    let (caught, excused) = (Cell::new(0), Cell::new(0));
    let check = |seed| {
        let dice = &mut Dice::new(seed);
        let file = File::new(dice);
        let (right, was_discarded) = file.read(dice, &file.lines, true);
        prop_assert!(!was_discarded && right.len() == file.lines.len());

        let (mut lines, mut is_ended) = (file.lines.clone(), true);
        let damage = dice.pick(&[Damage::Lost, Damage::Gained, Damage::Cut]);
        // A file that is cut in its first two lines has no habit left.
        let first = if damage == Damage::Cut { 2 } else { 0 };
        let at = first + dice.below(lines.len() - first);
        let column = dice.below(lines[at].len());
        let others = || file.lines.iter().enumerate().filter(|&(other, _)| other != at).map(|(_, line)| line);
        let others_have_spaces = others().any(|line| ends_in_space(line));
        let cannot_be_noticed = match damage {
            Damage::Lost => {
                lines[at].remove(column);
                // It looks like a line that an editor has stripped.
                let is_rare = lines.len() > 50 && (others_have_spaces || file.ends_inside_a_field(&lines[at]));
                !ends_in_space(&lines[at]) && !is_rare
            }
            Damage::Gained => {
                lines[at].insert(column, dice.pick(&['7', 'x', ' ', 'é']));
                // It looks like a line with one trailing space too many.
                ends_in_space(&lines[at]) && !others_have_spaces
            }
            Damage::Cut => {
                lines.truncate(at + 1);
                lines[at].truncate(column);
                is_ended = false;
                false
            }
        };

        let (mut rows, was_discarded) = file.read(dice, &lines, is_ended);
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
        let file = File::new(dice);
        let strip = |line: &Vec<char>| String::from_iter(line).trim_end().chars().collect::<Vec<_>>();
        let stripped: Vec<_> = file.lines.iter().map(strip).collect();
        let (right, _) = file.read(dice, &file.lines, true);
        let (rows, was_discarded) = file.read(dice, &stripped, true);

        // By chance, a stripped line can look just like one that is padded in bytes, or like a rare damaged one.
        let count = |length: usize| stripped.iter().filter(|line| line.len() == length).count();
        let count_in_bytes =
            |length: usize| stripped.iter().filter(|line| String::from_iter(*line).len() == length).count();
        let looks_damaged = |line: &Vec<char>| {
            let bytes = if file.encoding == "utf-8" { String::from_iter(line).len() } else { line.len() };
            let is_usual = bytes == file.layout_end() || 2 * (count(bytes) + count_in_bytes(bytes)) > stripped.len();
            let is_rare = 50 * stripped.iter().filter(|other| other.len() <= line.len()).count() < stripped.len()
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
