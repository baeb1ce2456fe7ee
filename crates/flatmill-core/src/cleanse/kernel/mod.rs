//! Column kernels. Each reads the common spelling of its type straight into Arrow's buffers, and only marks the
//! cells that it cannot take. A kernel never finds a cell invalid: that is the general path's work.

mod digits;
mod text;
mod trim;

use trim::{Trimmed, Trimmer};

use crate::format::Cell;
use crate::value::column::{Column, Values};
use crate::value::{Reader, Syntax, Type};

/// Bytes that must follow the last cell of a block, since kernels read whole windows.
pub const PADDING: usize = 64;

pub struct Kernel {
    /// `None` leaves every cell to the general path.
    trimmer: Option<Trimmer>,
    width: usize,
    /// For a boolean, the value of each one-letter word.
    letters: Vec<Option<bool>>,
}

/// What a kernel makes of one cell. Flags, not an enum, so that nulls cost no branch.
#[derive(Clone, Copy)]
struct Taken<T> {
    value: T,
    present: bool,
    sure: bool,
}

/// A bit for each row.
type Bits = Vec<u64>;

impl Kernel {
    pub fn new(reader: &Reader, width: Option<u32>) -> Kernel {
        let letter = |byte: u8| {
            let value =
                byte.is_ascii().then(|| reader.value(char::from(byte).encode_utf8(&mut [0])).map(|v| v.is_true()));
            value?.ok()
        };
        let letters = if reader.kind == Type::Boolean { (0..=255).map(letter).collect() } else { Vec::new() };
        Kernel { trimmer: Trimmer::new(reader), width: width.map_or(usize::MAX, |width| width as usize), letters }
    }

    /// The column, with marks on the rows whose values are still to be found.
    pub fn read(&self, reader: &Reader, bytes: &[u8], cells: &[Cell]) -> (Column, Bits) {
        let taken = self.trimmer.as_ref().and_then(|trimmer| match self.width {
            1 if reader.kind == Type::Text && trimmer.is_plain() => Some(text::letters(bytes, cells)),
            ..=16 => self.typed::<1>(trimmer, reader, bytes, cells),
            _ => self.typed::<2>(trimmer, reader, bytes, cells),
        });
        match taken {
            Some((values, valid, marks)) => (Column::new(reader.kind, cells.len(), values, valid), marks),
            None => {
                let marks = cells.chunks(64).map(|chunk| u64::MAX >> (64 - chunk.len())).collect();
                (Column::nulls(reader.kind, cells.len()), marks)
            }
        }
    }

    /// `N` is the number of 16-byte vectors that a cell usually fits.
    fn typed<const N: usize>(
        &self,
        trimmer: &Trimmer,
        reader: &Reader,
        bytes: &[u8],
        cells: &[Cell],
    ) -> Option<(Values, Bits, Bits)> {
        let source = Source::<N> { trimmer, bytes, cells };
        Some(match (&reader.syntax, reader.kind) {
            (Syntax::Text, _) if self.width <= 16 => text::texts::<1, 16>(trimmer, bytes, cells),
            (Syntax::Text, _) => text::texts::<2, 32>(trimmer, bytes, cells),
            (Syntax::Number(_), Type::Integer) if self.width <= 8 => {
                source.read(Values::Whole, |cell| digits::whole::<1>(bytes, cell))
            }
            (Syntax::Number(_), Type::Integer) => source.read(Values::Whole, |cell| digits::whole::<2>(bytes, cell)),
            (Syntax::Number(syntax), Type::Decimal { precision, scale }) => {
                let limit = 10u64.pow(precision.min(19).into());
                let fit = |(digits, sure): (i64, bool)| (i128::from(digits), sure & (digits.unsigned_abs() < limit));
                if syntax.implied {
                    source.read(Values::Decimal, |cell| fit(digits::whole::<2>(bytes, cell)))
                } else {
                    let point = u8::try_from(syntax.point).ok().filter(u8::is_ascii)?;
                    let scale = Some(usize::from(scale)).filter(|&scale| scale <= 16)?;
                    source.read(Values::Decimal, |cell| fit(digits::decimal(bytes, cell, point, scale)))
                }
            }
            (Syntax::Number(syntax), _) => {
                let point = u8::try_from(syntax.point).ok().filter(u8::is_ascii)?;
                source.read(Values::Float, |cell| digits::float(bytes, cell, point))
            }
            (Syntax::Boolean(_), _) => source.read(Values::Boolean, |cell| {
                let value = self.letters[usize::from(bytes[cell.start])];
                (value == Some(true), value.is_some() & (cell.len == 1))
            }),
            (Syntax::Temporal(dates), kind) => {
                let quick = dates.quick()?;
                let read = |cell: Trimmed| {
                    let value = quick.read(window(bytes, cell.start));
                    (value.unwrap_or(0), value.is_some() & (cell.len == quick.width()))
                };
                match kind {
                    Type::Date => source.read(Values::Days, |cell| {
                        let (days, sure) = read(cell);
                        (days as i32, sure)
                    }),
                    _ => source.read(Values::Whole, read),
                }
            }
        })
    }
}

struct Source<'a, const N: usize> {
    trimmer: &'a Trimmer,
    bytes: &'a [u8],
    cells: &'a [Cell],
}

impl<const N: usize> Source<'_, N> {
    /// `parse` gives a trimmed cell's value, and whether it is sure of it.
    #[inline(never)]
    fn read<T: Copy + Default>(
        &self,
        wrap: fn(Vec<T>) -> Values,
        parse: impl Fn(Trimmed) -> (T, bool),
    ) -> (Values, Bits, Bits) {
        let mut values = vec![T::default(); self.cells.len()];
        let (valid, marks) = each(self.cells, &mut values, |cell| {
            let Taken { value: trimmed, present, sure } = self.trimmer.trim::<N>(self.bytes, cell);
            let (value, parsed) = parse(trimmed);
            Taken { value, present, sure: sure & (parsed | !present) }
        });
        (wrap(values), valid, marks)
    }
}

/// Takes every cell into `values`, and returns the rows that are present and those that are marked.
#[inline(always)]
fn each<T>(cells: &[Cell], values: &mut [T], mut take: impl FnMut(Cell) -> Taken<T>) -> (Bits, Bits) {
    let words = cells.len().div_ceil(64);
    let (mut valid, mut marks) = (Vec::with_capacity(words), Vec::with_capacity(words));
    for (cells, values) in cells.chunks(64).zip(values.chunks_mut(64)) {
        let (mut present, mut unsure) = (0u64, 0u64);
        for (cell, value) in cells.iter().zip(values) {
            let taken = take(*cell);
            *value = taken.value;
            present = 2 * present + u64::from(taken.present);
            unsure = 2 * unsure + u64::from(!taken.sure);
        }
        valid.push(present.reverse_bits() >> (64 - cells.len()));
        marks.push(unsure.reverse_bits() >> (64 - cells.len()));
    }
    (valid, marks)
}

#[inline(always)]
fn window<const LEN: usize>(bytes: &[u8], start: usize) -> &[u8; LEN] {
    bytes[start..start + LEN].try_into().expect("a slice of that length")
}

pub fn marked_rows(marks: &[u64]) -> impl Iterator<Item = usize> {
    marks.iter().enumerate().flat_map(|(index, &word)| {
        let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
        rest.take_while(|&word| word != 0).map(move |word| 64 * index + word.trailing_zeros() as usize)
    })
}
