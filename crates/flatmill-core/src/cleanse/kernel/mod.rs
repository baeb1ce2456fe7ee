//! Column kernels. Each reads the common spelling of its type straight into Arrow's buffers, and only marks the
//! cells that it cannot take. A kernel never finds a cell invalid: that is the general path's work.
//!
//! A kernel is several short loops, not one long one, so that each keeps its state in registers. No loop branches on
//! what a cell holds.

mod automaton;
mod digits;
mod screen;
mod text;
mod trim;

use screen::Screen;
use trim::Trimmer;

use super::Restrictions;
use crate::format::Cell;
use crate::value::column::{Column, Values};
use crate::value::{Reader, Syntax, Type};
use crate::vector::{bits, tuned};

/// Bytes that must follow the last cell of a block, since kernels read whole windows.
pub const PADDING: usize = 64;

pub struct Kernel {
    /// `None` leaves every cell to the general path.
    trimmer: Option<Trimmer>,
    one_letter: bool,
    screen: Option<Screen>,
    /// For a boolean, the value of each one-letter word.
    letters: Vec<Option<bool>>,
}

/// A column, with a bit for each row that is not null and for each that is marked.
struct Taken {
    values: Values,
    valid: Vec<u64>,
    marks: Vec<u64>,
}

impl Kernel {
    pub fn new(reader: &Reader, restrictions: &Restrictions, width: Option<u32>) -> Kernel {
        let letter = |byte: u8| Some(reader.value(str::from_utf8(&[byte]).ok()?).ok()?.is_true());
        let letters = if reader.kind == Type::Boolean { (0..=255).map(letter).collect() } else { Vec::new() };
        let screen = Screen::new(restrictions, reader.kind);
        Kernel { trimmer: Trimmer::new(reader), one_letter: width == Some(1) && screen.is_none(), screen, letters }
    }

    /// The column, with marks on the rows whose values are still to be found.
    pub fn read(&self, reader: &Reader, bytes: &[u8], cells: &[Cell]) -> (Column, Vec<u64>) {
        let taken = self.trimmer.as_ref().and_then(|trimmer| match reader.kind {
            Type::Text if self.one_letter && trimmer.is_plain() => Some(text::letters(bytes, cells)),
            _ => {
                let cells = trimmer.trim(bytes, cells);
                let mut taken = self.typed(reader, bytes, &cells)?;
                if let Some(screen) = &self.screen {
                    screen.mark(bytes, &cells, &mut taken);
                }
                Some(taken)
            }
        });
        match taken {
            Some(taken) => (Column::new(reader.kind, cells.len(), taken.values, taken.valid), taken.marks),
            None => (Column::nulls(reader.kind, cells.len()), bits(cells, |_| true)),
        }
    }

    fn typed(&self, reader: &Reader, bytes: &[u8], cells: &[Cell]) -> Option<Taken> {
        /// The closure gives a cell's value, and whether it is sure of it.
        macro_rules! parse {
            ($values:path, |$cell:ident| $body:expr) => {
                parse(
                    cells,
                    $values,
                    #[inline(always)]
                    move |$cell: Cell| $body,
                )
            };
        }
        let short = || cells.iter().fold(0, |longest, cell| cell.size().max(longest)) <= 8;
        Some(match (&reader.syntax, reader.kind) {
            (Syntax::Text, _) => text::texts(bytes, cells),
            (Syntax::Number(_), Type::Integer) if short() => {
                parse!(Values::Whole, |cell| digits::whole::<1>(bytes, cell))
            }
            (Syntax::Number(_), Type::Integer) => parse!(Values::Whole, |cell| digits::whole::<2>(bytes, cell)),
            (Syntax::Number(syntax), Type::Decimal { precision, scale }) => {
                let limit = 10u64.pow(precision.min(19).into());
                let fit =
                    move |(digits, sure): (i64, bool)| (i128::from(digits), sure & (digits.unsigned_abs() < limit));
                if syntax.implied {
                    parse!(Values::Decimal, |cell| fit(digits::whole::<2>(bytes, cell)))
                } else {
                    let point = u8::try_from(syntax.point).ok().filter(u8::is_ascii)?;
                    let scale = Some(usize::from(scale)).filter(|&scale| scale <= 16)?;
                    parse!(Values::Decimal, |cell| fit(digits::decimal(bytes, cell, point, scale)))
                }
            }
            (Syntax::Number(syntax), _) => {
                let point = u8::try_from(syntax.point).ok().filter(u8::is_ascii)?;
                parse!(Values::Float, |cell| digits::float(bytes, cell, point))
            }
            (Syntax::Boolean(_), _) => {
                let letters: &[_; 256] = self.letters[..].try_into().ok()?;
                parse!(Values::Boolean, |cell| {
                    let value = letters[usize::from(bytes[cell.start as usize])];
                    (value == Some(true), value.is_some() & (cell.len == 1))
                })
            }
            (Syntax::Temporal(dates), kind) => {
                let quick = dates.quick()?;
                let width = quick.width() as u32;
                // A null cell reads the first that is not null, so that `quick` never meets a surprise.
                let usual = cells.iter().find(|cell| cell.len == width).map_or(0, |cell| cell.start);
                let start =
                    move |cell: Cell| std::hint::select_unpredictable(cell.len == width, cell.start, usual) as usize;
                match kind {
                    Type::Date => parse!(Values::Days, |cell| {
                        let days = quick.read(window(bytes, start(cell)));
                        (days.unwrap_or(0) as i32, days.is_some() & (cell.len == width))
                    }),
                    _ => parse!(Values::Whole, |cell| {
                        let micros = quick.read(window(bytes, start(cell)));
                        (micros.unwrap_or(0), micros.is_some() & (cell.len == width))
                    }),
                }
            }
        })
    }
}

#[inline(never)]
fn parse<T: Copy + Default>(cells: &[Cell], wrap: fn(Vec<T>) -> Values, parse: impl Fn(Cell) -> (T, bool)) -> Taken {
    let (mut values, mut sure) = (vec![T::default(); cells.len()], vec![false; cells.len()]);
    tuned(
        #[inline(always)]
        move || {
            for ((cell, value), sure) in cells.iter().zip(&mut values).zip(&mut sure) {
                (*value, *sure) = parse(*cell);
            }
            let (valid, mut marks) = (bits(cells, |cell| cell.len > 0), bits(&sure, |sure| !sure));
            marks.iter_mut().zip(&valid).for_each(|(marks, valid)| *marks &= valid);
            Taken { values: wrap(values), valid, marks }
        },
    )
}

#[inline(always)]
fn window<const LEN: usize>(bytes: &[u8], start: usize) -> &[u8; LEN] {
    bytes[start..start + LEN].try_into().expect("a slice of that length")
}
