//! Column kernels. Each reads the common spelling of its type straight into Arrow's buffers, and only marks the
//! cells that it cannot take. A kernel never finds a cell invalid: that is the general path's work.
//!
//! A kernel is several short loops, not one long one, so that each either fetches words from the cells or works on many
//! words at once. No loop branches on what a cell holds.

mod automaton;
mod digits;
mod screen;
mod stored;
mod text;
mod trim;

use screen::Screen;
use trim::{Trimmed, Trimmer};

use crate::blocks::Cell;
use crate::restrictions::Restrictions;
use crate::value::column::{Column, Values};
use crate::value::{CellReader, Syntax, Type};
use crate::vector::{GAP, bits, first_bytes, lanes, tuned, window};

/// Bytes that must follow the last cell of a block, since kernels read whole windows.
pub(super) const PADDING: usize = 64;

/// In place of a value: the general path must read this cell.
const UNSURE: i64 = i64::MIN;

pub(super) struct Kernel {
    /// `None` leaves every cell to the general path.
    trimmer: Option<Trimmer>,
    one_letter: bool,
    screen: Option<Screen>,
    /// For a boolean: the usual spellings of its words, each with its length and its value.
    words: Vec<(u64, u32, bool)>,
}

/// A column, with a bit for each row that is not null and for each that is marked.
struct Taken {
    values: Values,
    valid: Vec<u64>,
    marks: Vec<u64>,
}

impl Kernel {
    pub(super) fn new(reader: &CellReader, restrictions: &Restrictions, width: Option<u32>) -> Kernel {
        let listed = if let Syntax::Boolean(words) = &reader.syntax { &words[..] } else { &[] };
        let mut words = Vec::new();
        for (word, value) in listed.iter().filter(|(word, _)| word.is_ascii() && (1..=8).contains(&word.len())) {
            let capital = word[..1].to_ascii_uppercase() + &word[1..];
            let packed = |text: &String| {
                (text.bytes().rfold(0, |word, byte| word << 8 | u64::from(byte)), text.len() as u32, *value)
            };
            words.extend([word.clone(), capital, word.to_ascii_uppercase()].iter().map(packed));
        }
        words.dedup();
        let screen = Screen::new(restrictions, reader.kind);
        // The pattern of a stored number is for its hex, which only the general path has.
        let trimmer = Trimmer::new(reader).filter(|_| reader.stored().is_none() || restrictions.pattern.is_none());
        Kernel { trimmer, one_letter: width == Some(1) && screen.is_none(), screen, words }
    }

    /// The column, with marks on the rows whose values are still to be found.
    pub(super) fn read(&self, reader: &CellReader, bytes: &[u8], cells: &[Cell]) -> (Column, Vec<u64>) {
        let taken = self.trimmer.as_ref().and_then(|trimmer| match reader.kind {
            Type::Text if self.one_letter && trimmer.is_plain() => Some(text::letters(bytes, cells)),
            _ => {
                let column = trimmer.trim(bytes, cells);
                let mut taken = match reader.kind {
                    Type::Text => text::texts(&column),
                    kind => Taken::of(kind, &column.cells, self.numbers(reader, &column)?),
                };
                if let Some(screen) = &self.screen {
                    screen.mark(bytes, &column.cells, &mut taken);
                }
                Some(taken)
            }
        });
        match taken {
            Some(taken) => (Column::new(reader.kind, cells.len(), taken.values, taken.valid), taken.marks),
            None => (Column::nulls(reader.kind, cells.len()), bits(cells, |_| true)),
        }
    }

    /// Each value as one word, or [`UNSURE`].
    fn numbers(&self, reader: &CellReader, column: &Trimmed<'_>) -> Option<Vec<i64>> {
        let ascii = |point: char| u8::try_from(point).ok().filter(u8::is_ascii);
        let (bytes, cells) = (column.bytes, column.cells.iter());
        Some(match (&reader.syntax, reader.kind) {
            (Syntax::Text, _) => return None,
            (Syntax::Number(_), Type::Integer) => digits::wholes(column, u64::MAX),
            (Syntax::Number(syntax), Type::Decimal { precision, scale }) => {
                let limit = 10u64.pow(precision.min(18).into());
                match usize::from(scale) {
                    _ if syntax.implied => digits::wholes(column, limit),
                    scale @ ..=16 => digits::decimals(column, ascii(syntax.point)?, scale, limit),
                    _ => return None,
                }
            }
            (Syntax::Number(syntax), _) => digits::floats(column, ascii(syntax.point)?),
            (&Syntax::Overpunch(overpunch), kind) => {
                let digits = if let Type::Decimal { precision, .. } = kind { precision.min(18) } else { 18 };
                let zeros = overpunch.zeros.map(|zero| ascii(zero).unwrap_or(GAP));
                digits::punched(column, overpunch.leading, zeros, 10u64.pow(digits.into()))
            }
            (&Syntax::Stored(stored), _) => stored::numbers(column, stored)?,
            (Syntax::Boolean(_), _) => {
                let (heads, mut values, mut row) = (column.heads(), vec![UNSURE; cells.len()], 0);
                // Each round settles every cell that is spelled like the first one still open.
                while let Some(open) =
                    (row..values.len()).find(|&row| values[row] == UNSURE && column.cells[row].len > 0)
                {
                    let is_spelling = |&&(word, len, _): &&(u64, u32, bool)| {
                        column.cells[open].len == len && heads[open] & first_bytes(len) == word
                    };
                    if let Some(&(word, len, value)) = self.words.iter().find(is_spelling) {
                        values = lanes(cells.clone().zip(heads).zip(&values), move |((cell, &head), &found)| {
                            if (cell.len == len) & (head & first_bytes(len) == word) { value.into() } else { found }
                        });
                    }
                    row = open + 1;
                }
                values
            }
            (Syntax::Temporal(dates), _) => {
                let quick = dates.quick()?;
                let width = quick.width() as u32;
                if let Some(days) = quick.days_only() {
                    let tails = if width > 8 { column.words(|cell| cell.start + 8) } else { Vec::new() };
                    let words = cells.zip(column.heads()).zip(if width > 8 { &tails } else { column.heads() });
                    return Some(lanes(
                        words,
                        #[inline(always)]
                        move |((cell, &head), &tail)| {
                            let (days, sure) = days.read([head, tail]);
                            if sure & (cell.len == width) { days.into() } else { UNSURE }
                        },
                    ));
                }
                lanes(
                    cells,
                    #[inline(always)]
                    move |cell| {
                        quick.read(window(bytes, cell.start as usize)).filter(|_| cell.len == width).unwrap_or(UNSURE)
                    },
                )
            }
        })
    }
}

impl Taken {
    fn of(kind: Type, cells: &[Cell], mut numbers: Vec<i64>) -> Taken {
        let (valid, mut marks) = (bits(cells, |cell| cell.len > 0), bits(&numbers, |&number| number == UNSURE));
        marks.iter_mut().zip(&valid).for_each(|(marks, valid)| *marks &= valid);
        let sure = |&number: &i64| if number == UNSURE { 0 } else { number };
        let values = match kind {
            Type::Decimal { .. } => Values::Decimal(lanes(numbers.iter(), |number| sure(number).into())),
            Type::Float => Values::Float(lanes(numbers.iter(), |bits| f64::from_bits(sure(bits) as u64))),
            Type::Boolean => Values::Boolean(lanes(numbers.iter(), |&number| number == 1)),
            Type::Date => Values::Days(lanes(numbers.iter(), |&days| days as i32)),
            _ => {
                tuned(
                    #[inline(always)]
                    || numbers.iter_mut().for_each(|number| *number = sure(number)),
                );
                Values::Whole(numbers)
            }
        };
        Taken { values, valid, marks }
    }
}
