//! Puts the values of one column into a tile.

use std::borrow::Cow;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Int64Type};

use super::digits::{self, WordColumns};
use super::escape::Escape;
use super::tile::{MAX_TEXT_WIDTH, NARROW_COPY, Slot, Tile, WIDE_COPY};
use crate::value::column::value_at;
use crate::value::date::DateWriter;
use crate::value::{Type, Value};
use crate::vector::{GAP, lanes, ones, pack, tuned};

/// A word that leaves nothing in the text.
const ALL_GAPS: u64 = u64::from_le_bytes([GAP; 8]);

/// How the values of one column are written.
pub(super) struct ColumnStyle {
    pub kind: Type,
    pub date_format: Option<DateWriter>,
    pub escape: Escape,
    /// Whether every value but null stands in quotes.
    pub is_always_quoted: bool,
    /// How null is written. It must fit a word.
    pub null: &'static str,
    /// What follows each value, up to the next value or the end of the row.
    pub after: Vec<u8>,
}

/// A column of texts, as Arrow holds strings.
struct Texts<'a> {
    bytes: Cow<'a, [u8]>,
    offsets: Cow<'a, [i32]>,
}

/// Adds the slots of a column: for the word `null` and for quotes, where it needs them, and for its values.
pub(super) fn add_to_tile<'a>(style: &ColumnStyle, array: &'a dyn Array, tile: &mut Tile<'a>) {
    let rows = array.len();
    let nulls = null_rows(style, array);
    let add_quote = |tile: &mut Tile<'a>| match style.is_always_quoted {
        true if nulls.is_empty() => tile.add_constant(b"\""),
        true => tile.add_slot(Slot::Bytes(replace_rows(vec![b'"'; rows], &nulls, GAP))),
        false => {}
    };
    if !nulls.is_empty() && !style.null.is_empty() {
        tile.add_slot(Slot::Words(replace_rows(vec![ALL_GAPS; rows], &nulls, word_of(style.null))));
    }
    add_quote(tile);
    if style.kind == Type::Text {
        let strings = array.as_string::<i32>();
        let texts = Texts { bytes: strings.value_data().into(), offsets: strings.value_offsets().into() };
        add_texts(style, array, texts, tile);
    } else if let Some(word_columns) = spell_as_words(style, array) {
        for words in word_columns {
            tile.add_slot(Slot::Words(replace_rows(words, &nulls, ALL_GAPS)));
        }
    } else {
        add_texts(style, array, spell_one_by_one(style, array), tile);
    }
    add_quote(tile);
}

/// A bit for each null row. It is empty if no row needs anything done because it is null.
fn null_rows(style: &ColumnStyle, array: &dyn Array) -> Vec<u64> {
    // A null in a column of texts has no bytes, so it is already right where null is written as nothing.
    if style.kind == Type::Text && style.null.is_empty() {
        return Vec::new();
    }
    match array.nulls() {
        Some(valid) if valid.null_count() > 0 => (!valid.inner()).bit_chunks().iter_padded().collect(),
        _ => Vec::new(),
    }
}

/// A text of up to eight bytes, with gaps behind it.
fn word_of(text: &str) -> u64 {
    text.bytes().rfold(ALL_GAPS, |word, byte| word << 8 | u64::from(byte))
}

/// `values`, with `replacement` in the rows whose bits are set.
fn replace_rows<T: Copy>(mut values: Vec<T>, rows: &[u64], replacement: T) -> Vec<T> {
    for (values, &rows) in values.chunks_mut(64).zip(rows) {
        tuned(
            #[inline(always)]
            move || {
                for (at, value) in values.iter_mut().enumerate() {
                    *value = std::hint::select_unpredictable(rows >> (at % 64) & 1 == 1, replacement, *value);
                }
            },
        );
    }
    values
}

/// Spells the whole column at once, or gives `None` if its type, its values or their escaping do not allow that.
fn spell_as_words(style: &ColumnStyle, array: &dyn Array) -> Option<WordColumns> {
    match style.kind {
        _ if style.date_format.is_some() || style.escape.may_quote_non_texts() => None,
        Type::Integer => digits::numbers(array.as_primitive::<Int64Type>().values(), 0),
        Type::Decimal { scale, .. } => {
            let values = array.as_primitive::<Decimal128Type>().values().iter();
            // `numbers` declines a column with `i64::MAX` in it.
            digits::numbers(&lanes(values, |&digits| i64::try_from(digits).unwrap_or(i64::MAX)), scale.into())
        }
        Type::Date => Some(digits::dates(array.as_primitive::<Date32Type>().values())),
        Type::Boolean => {
            let trues: Vec<u64> = array.as_boolean().values().bit_chunks().iter_padded().collect();
            Some(vec![replace_rows(vec![word_of("false"); array.len()], &trues, word_of("true"))])
        }
        _ => None,
    }
}

fn spell_one_by_one(style: &ColumnStyle, array: &dyn Array) -> Texts<'static> {
    let mut bytes = Vec::new();
    let mut offsets = vec![0];
    for row in 0..array.len() {
        match (&style.date_format, value_at(array, row)) {
            (Some(format), Value::Date(days)) => format.write(days.into(), &mut bytes),
            (Some(format), Value::DateTime(micros)) => format.write(micros, &mut bytes),
            (_, value) => value.spell(&mut bytes),
        }
        offsets.push(i32::try_from(bytes.len()).expect("a batch's column is under 2 GiB"));
    }
    Texts { bytes: bytes.into(), offsets: offsets.into() }
}

/// Adds a slot that copies each text as it is. The few texts for which that will not do are written one by one.
fn add_texts<'a>(style: &ColumnStyle, array: &dyn Array, texts: Texts<'a>, tile: &mut Tile<'a>) {
    let (longest, empty_count) = tuned(
        #[inline(always)]
        || texts.lengths().fold((0, 0u32), |(longest, empty), len| (len.max(longest), empty + u32::from(len == 0))),
    );
    let mut special_rows = style.escape.suspect_rows(&texts.bytes, &texts.offsets);
    // An empty text needs quotes to differ from null, and a very long one fits no slot.
    if empty_count as usize > array.null_count() || longest as usize > MAX_TEXT_WIDTH {
        let is_special =
            |&(row, len): &(usize, i32)| (len == 0 || len as usize > MAX_TEXT_WIDTH) && array.is_valid(row);
        special_rows.extend(texts.lengths().enumerate().filter(is_special).map(|(row, _)| row));
        special_rows.sort_unstable();
        special_rows.dedup();
    }
    for row in special_rows {
        tile.override_next_slot(row, |out| {
            let start = out.len();
            style.escape.write(texts.get(row), out);
            // The tile already has the quotes around this slot.
            if style.is_always_quoted {
                out.pop();
                out.remove(start);
            }
        });
    }
    tile.add_slot(if longest <= 1 { texts.into_byte_slot() } else { texts.into_text_slot(longest as usize) });
}

impl<'a> Texts<'a> {
    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    #[inline(always)]
    fn lengths(&self) -> impl ExactSizeIterator<Item = i32> {
        self.offsets.iter().zip(&self.offsets[1..]).map(|(start, end)| end - start)
    }

    /// The slot for texts of at most one byte.
    fn into_byte_slot(self) -> Slot<'a> {
        let mut letters = vec![GAP; self.rows()];
        let non_empty_rows = pack(&lanes(self.lengths(), |len| len as u8));
        let mut bytes = self.bytes[self.offsets[0] as usize..].iter();
        ones(&non_empty_rows).for_each(|row| letters[row] = bytes.next().copied().unwrap_or(GAP));
        Slot::Bytes(letters)
    }

    fn into_text_slot(mut self, longest: usize) -> Slot<'a> {
        // A text too near the end of the bytes is copied slowly. In a column that is mostly null, many rows start
        // there, so it is worth padding the bytes.
        if self.bytes.len() < self.rows() {
            self.bytes = [&self.bytes[..], &[0; WIDE_COPY]].concat().into();
        }
        let width =
            if longest <= NARROW_COPY { NARROW_COPY } else { longest.min(MAX_TEXT_WIDTH).next_multiple_of(WIDE_COPY) };
        Slot::Texts { bytes: self.bytes, offsets: self.offsets, width }
    }
}
