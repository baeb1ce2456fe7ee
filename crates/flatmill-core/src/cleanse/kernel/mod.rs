//! Column kernels. Each reads the common spelling of its type straight into Arrow's buffers, and only marks the
//! cells that it cannot take. A kernel never finds a cell invalid: that is the work of the general path, which reads
//! the marked cells one by one.
//!
//! | file | what it does |
//! |---|---|
//! | `trim` | trims a column's cells and finds its nulls, before any kernel |
//! | `text` | the kernels for strings |
//! | `digits` | the kernels for integers, decimals and floats that are written in digits |
//! | `stored` | the kernels for packed and binary numbers |
//! | `boolean` | the kernel for booleans |
//! | `temporal` | the kernels for dates and times |
//! | `marked` | the column that a kernel gives, with its marks |
//! | `screen` | also marks the values that may break the field's restrictions |
//! | `automaton` | tests a `pattern` for `screen` |
//!
//! A kernel is several short loops, not one long one, so that each either fetches words from the cells or works on many
//! words at once. A *word* is eight bytes in a `u64`, with the first byte lowest. No loop branches on what a cell
//! holds, which is why conditions are joined with `&` and `|`, not with `&&` and `||`.

mod automaton;
mod boolean;
mod digits;
mod marked;
mod screen;
mod stored;
mod temporal;
mod text;
mod trim;

use boolean::Spellings;
use marked::MarkedColumn;
use screen::Screen;
use trim::{TrimmedColumn, Trimmer};

use crate::blocks::Cell;
use crate::restrictions::Restrictions;
use crate::value::column::Column;
use crate::value::{CellReader, Syntax, Type};
use crate::vector::{GAP, bits};

/// How many bytes must follow the last cell of a block, since kernels read a fixed number of bytes from a cell's start.
pub(super) const PADDING: usize = 64;

/// The most digits that always fit an `i64`.
const MAX_DIGITS: u8 = 18;

/// The fast reader of one field.
pub(super) struct Kernel {
    /// `None` leaves every cell to the general path.
    trimmer: Option<Trimmer>,
    /// Whether the field is one character wide and has no restrictions.
    is_one_letter: bool,
    screen: Option<Screen>,
    /// Empty unless the field is a boolean.
    boolean_spellings: Spellings,
}

impl Kernel {
    pub(super) fn new(reader: &CellReader, restrictions: &Restrictions, width: Option<u32>) -> Kernel {
        let screen = Screen::new(restrictions, reader.kind);
        // The pattern of a stored number applies to its bytes in hex, which only the general path spells out.
        let needs_hex = reader.stored().is_some() && restrictions.pattern.is_some();
        Kernel {
            trimmer: Trimmer::new(reader).filter(|_| !needs_hex),
            is_one_letter: width == Some(1) && screen.is_none(),
            screen,
            boolean_spellings: Spellings::new(&reader.syntax),
        }
    }

    /// The column, and a bit for each row whose value the general path must still find.
    pub(super) fn read(&self, reader: &CellReader, bytes: &[u8], cells: &[Cell]) -> (Column, Vec<u64>) {
        match self.read_if_suited(reader, bytes, cells) {
            Some(MarkedColumn { values, valid, marks }) => {
                (Column::new(reader.kind, cells.len(), values, valid), marks)
            }
            None => (Column::nulls(reader.kind, cells.len()), bits(cells, |_| true)),
        }
    }

    /// `None` if there is no kernel for the field.
    fn read_if_suited(&self, reader: &CellReader, bytes: &[u8], cells: &[Cell]) -> Option<MarkedColumn> {
        let trimmer = self.trimmer.as_ref()?;
        if reader.kind == Type::Text && self.is_one_letter && trimmer.is_default() {
            return Some(text::letters(bytes, cells));
        }
        let trimmed = trimmer.trim(bytes, cells);
        let mut column = match reader.kind {
            Type::Text => text::texts(&trimmed),
            kind => MarkedColumn::from_numbers(kind, &trimmed.cells, self.numbers(reader, &trimmed)?),
        };
        if let Some(screen) = &self.screen {
            screen.mark(bytes, &trimmed.cells, &mut column);
        }
        Some(column)
    }

    /// Reads any type but text, with each value as [`MarkedColumn::from_numbers`] takes it.
    fn numbers(&self, reader: &CellReader, column: &TrimmedColumn<'_>) -> Option<Vec<i64>> {
        let ascii = |c: char| u8::try_from(c).ok().filter(u8::is_ascii);
        let limit_of = |precision: u8| 10u64.pow(precision.min(MAX_DIGITS).into());
        Some(match (&reader.syntax, reader.kind) {
            (Syntax::Text, _) => return None,
            (Syntax::Number(_), Type::Integer) => digits::integers(column, u64::MAX),
            (Syntax::Number(syntax), Type::Decimal { precision, scale }) => match usize::from(scale) {
                _ if syntax.implied => digits::integers(column, limit_of(precision)),
                scale @ ..=digits::MAX_LENGTH => {
                    digits::decimals(column, ascii(syntax.point)?, scale, limit_of(precision))
                }
                _ => return None,
            },
            (Syntax::Number(syntax), _) => digits::floats(column, ascii(syntax.point)?),
            (&Syntax::Overpunch(overpunch), kind) => {
                let precision = if let Type::Decimal { precision, .. } = kind { precision } else { MAX_DIGITS };
                // No cell holds the byte `GAP`, so a zero that is not ASCII is left to the general path.
                let zeros = overpunch.zeros.map(|zero| ascii(zero).unwrap_or(GAP));
                digits::overpunched(column, overpunch.leading, zeros, limit_of(precision))
            }
            (&Syntax::Stored(stored), _) => stored::numbers(column, stored)?,
            (Syntax::Boolean(_), _) => self.boolean_spellings.read(column),
            (Syntax::Temporal(dates), _) => temporal::numbers(column, dates)?,
        })
    }
}
