//! Trims a column's cells and looks them up in the null list, a vector at a time.

use std::borrow::Cow;
use std::cell::OnceCell;

use crate::blocks::Cell;
use crate::value::CellReader;
use crate::vector::{first_bytes, lanes, matching_under, tuned, window};

/// Spaces and NULs are *blank*. They are the only two bytes that have none of these bits.
pub(super) const BLANK_MASK: u8 = !b' ';

pub(super) struct Trimmer {
    keep_spaces: bool,
    nulls: Vec<NullText>,
    /// A flag for each byte of the characters that the field trims besides blanks, if there are any.
    custom_trim_bytes: Option<Box<[bool; 256]>>,
}

/// An entry of the null list, in a form that is compared in one step.
#[derive(Clone, Copy)]
struct NullText {
    /// Its bytes, with zeros behind them.
    bytes: u128,
    /// All bits of the first `len` bytes.
    mask: u128,
    len: u32,
}

/// A column's cells after trimming. A null cell is empty. A cell that only the general path can trim is not plain.
pub(super) struct TrimmedColumn<'a> {
    pub bytes: &'a [u8],
    pub cells: Cow<'a, [Cell]>,
    /// No cell's `len` is greater.
    pub longest: u32,
    heads: OnceCell<Vec<u64>>,
}

impl Trimmer {
    /// `None` if the null list has a text too long to compare in one step.
    pub(super) fn new(reader: &CellReader) -> Option<Trimmer> {
        let nulls = reader.nulls.iter().map(|text| NullText::new(text, reader)).collect::<Option<_>>()?;
        let custom_chars: String = reader.trim.start.iter().chain(&reader.trim.end).collect();
        let is_custom = |byte| custom_chars.as_bytes().contains(&(byte as u8));
        let custom_trim_bytes = (!custom_chars.is_empty()).then(|| Box::new(std::array::from_fn(is_custom)));
        Some(Trimmer { keep_spaces: reader.trim.keep_spaces, nulls, custom_trim_bytes })
    }

    /// Whether it trims blanks, and does nothing else.
    pub(super) fn is_default(&self) -> bool {
        self.nulls.is_empty() && self.custom_trim_bytes.is_none() && !self.keep_spaces
    }

    pub(super) fn trim<'a>(&self, bytes: &'a [u8], cells: &'a [Cell]) -> TrimmedColumn<'a> {
        let longest = tuned(
            #[inline(always)]
            || cells.iter().fold(0, |longest, cell| cell.len.max(longest)),
        );
        let mut column = TrimmedColumn { bytes, cells: cells.into(), longest, heads: OnceCell::new() };
        match longest {
            _ if self.keep_spaces => {}
            ..=8 => column.trim_words(),
            9..=16 => column.cells = trim_up_to::<16>(bytes, cells).into(),
            17..=32 => column.cells = trim_up_to::<32>(bytes, cells).into(),
            33..=64 => column.cells = trim_up_to_64(bytes, cells).into(),
            _ => column.cells = trim_any_length(bytes, cells).into(),
        }
        if let Some(custom_trim_bytes) = &self.custom_trim_bytes {
            column.leave_custom_trims(custom_trim_bytes);
        }
        for &null in &self.nulls {
            column.empty_cells_that_are(null);
        }
        column
    }
}

impl NullText {
    fn new(text: &str, reader: &CellReader) -> Option<NullText> {
        let text = match reader.stored() {
            Some(stored) => stored.bytes(text)?,
            None => text.as_bytes().to_vec(),
        };
        let mut padded = [0; 16];
        padded.get_mut(..text.len())?.copy_from_slice(&text);
        let mask = u128::MAX >> (128 - 8 * text.len());
        Some(NullText { bytes: u128::from_le_bytes(padded), mask, len: text.len() as u32 })
    }
}

impl TrimmedColumn<'_> {
    /// The word at the start of each cell.
    pub(super) fn heads(&self) -> &[u64] {
        self.heads.get_or_init(|| self.words_at(|cell| cell.start))
    }

    /// One word for each cell, from the offset in the block's bytes that `offset_of` gives.
    #[inline(always)]
    pub(super) fn words_at(&self, offset_of: impl Fn(Cell) -> u32) -> Vec<u64> {
        let bytes = self.bytes;
        lanes(self.cells.iter(), move |&cell| u64::from_le_bytes(*window(bytes, offset_of(cell) as usize)))
    }

    /// Trims cells of up to eight bytes. Their heads then need only be shifted, not fetched again.
    fn trim_words(&mut self) {
        let words = self.words_at(|cell| cell.start);
        let trimmed = lanes(
            self.cells.iter().zip(&words),
            #[inline(always)]
            |(&cell, &word)| trim_word(cell, word),
        );
        let shift = |((old, new), word): ((&Cell, &Cell), &u64)| word >> (8 * (new.start.wrapping_sub(old.start) & 7));
        self.heads = lanes(self.cells.iter().zip(&trimmed).zip(&words), shift).into();
        self.cells = trimmed.into();
    }

    /// Leaves a cell to the general path if it starts or ends with a byte that the field's own trims might take.
    fn leave_custom_trims(&mut self, is_custom: &[bool; 256]) {
        let bytes = self.bytes;
        for cell in self.cells.to_mut().iter_mut().filter(|cell| cell.len > 0 && cell.is_plain()) {
            let text = &bytes[cell.range()];
            if is_custom[usize::from(text[0])] || is_custom[usize::from(text[text.len() - 1])] {
                *cell = Cell::VOID;
                self.longest = u32::MAX;
            }
        }
    }

    fn empty_cells_that_are(&mut self, NullText { bytes: null, mask, len }: NullText) {
        let bytes = self.bytes;
        let emptied_unless = move |cell: &Cell, differs: bool| Cell {
            len: if (cell.len != len) | differs { cell.len } else { 0 },
            ..*cell
        };
        self.cells = Cow::Owned(match len {
            ..=8 => lanes(self.cells.iter().zip(self.heads()), move |(cell, &head)| {
                emptied_unless(cell, head & mask as u64 != null as u64)
            }),
            _ => lanes(self.cells.iter(), move |cell| {
                emptied_unless(cell, u128::from_le_bytes(*window(bytes, cell.start as usize)) & mask != null)
            }),
        });
    }
}

/// A bit for each byte that is not blank, among the `WINDOW` bytes from `start` on.
#[inline(always)]
fn non_blanks<const WINDOW: usize>(bytes: &[u8], start: usize) -> u64 {
    !matching_under(window::<WINDOW>(bytes, start), BLANK_MASK, 0)
}

/// Trims a cell of up to eight bytes, which `word` starts with.
#[inline(always)]
fn trim_word(cell: Cell, word: u64) -> Cell {
    let non_blank = word & u64::from_le_bytes([BLANK_MASK; 8]) & first_bytes(cell.len);
    // For a blank cell, the remainder makes `start` 0, as `end` is. The functions below do the same.
    let start = non_blank.trailing_zeros() / 8 % 8;
    let end = 8 - non_blank.leading_zeros() / 8;
    Cell { start: cell.start + start, len: end - start }
}

/// Trims cells of up to `WINDOW` bytes, which is at most 32.
fn trim_up_to<const WINDOW: usize>(bytes: &[u8], cells: &[Cell]) -> Vec<Cell> {
    let bitmaps = lanes(
        cells.iter(),
        #[inline(always)]
        move |cell| non_blanks::<WINDOW>(bytes, cell.start as usize) as u32,
    );
    lanes(
        cells.iter().zip(&bitmaps),
        #[inline(always)]
        |(&cell, &bitmap)| {
            let non_blank = bitmap & !u32::MAX.unbounded_shl(cell.len);
            let start = non_blank.trailing_zeros() % 32;
            let end = 32 - non_blank.leading_zeros();
            Cell { start: cell.start + start, len: end - start }
        },
    )
}

/// Trims cells of up to 64 bytes, whose bitmaps need a `u64`.
fn trim_up_to_64(bytes: &[u8], cells: &[Cell]) -> Vec<Cell> {
    lanes(
        cells.iter(),
        #[inline(always)]
        move |cell| {
            let non_blank = non_blanks::<64>(bytes, cell.start as usize) & !u64::MAX.unbounded_shl(cell.len);
            let start = non_blank.trailing_zeros() % 64;
            let end = 64 - non_blank.leading_zeros();
            Cell { start: cell.start + start, len: end - start }
        },
    )
}

fn trim_any_length(bytes: &[u8], cells: &[Cell]) -> Vec<Cell> {
    lanes(
        cells.iter(),
        #[inline(always)]
        |&cell| trim_cell(bytes, cell),
    )
}

/// Trims one cell, 32 bytes at a time.
#[inline(always)]
fn trim_cell(bytes: &[u8], cell: Cell) -> Cell {
    if !cell.is_plain() {
        return Cell::VOID;
    }
    let range = cell.range();
    let mut start = usize::MAX;
    let mut end = 0;
    for at in range.clone().step_by(32) {
        let non_blank = non_blanks::<32>(bytes, at) as u32 & !u32::MAX.unbounded_shl((range.end - at) as u32);
        if non_blank != 0 {
            start = start.min(at + non_blank.trailing_zeros() as usize);
            end = at + non_blank.ilog2() as usize + 1;
        }
    }
    Cell::new(start.min(end)..end)
}
