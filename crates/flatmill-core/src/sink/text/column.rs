//! Lays one column of a batch out in a tile.

use std::borrow::Cow;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Int64Type};

use super::tile::{Part, Tile, WIDEST};
use super::{FieldStyle, digits};
use crate::value::column::value_at;
use crate::value::{Type, Value};
use crate::vector::{GAP, lanes, ones, pack, tuned};

/// A text of up to eight bytes, with gaps behind it.
fn word(text: &str) -> u64 {
    text.bytes().rfold(u64::MAX, |word, byte| word << 8 | u64::from(byte))
}

pub(super) fn lay_out<'a>(style: &FieldStyle, array: &'a dyn Array, tile: &mut Tile<'a>) {
    let rows = array.len();
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
    // Where a null is spelled as nothing, a null text needs no telling apart.
    let nulls = nulls.filter(|_| style.kind != Type::Text || !style.null.is_empty());
    let nulls: Vec<u64> = nulls.map_or(Vec::new(), |nulls| (!nulls.inner()).bit_chunks().iter_padded().collect());
    let quote = |tile: &mut Tile<'a>| match style.quoted {
        true if nulls.is_empty() => tile.constant(b"\""),
        true => tile.part(Part::Bytes(replaced(vec![b'"'; rows], &nulls, GAP))),
        false => {}
    };
    if !nulls.is_empty() && !style.null.is_empty() {
        tile.part(Part::Words(replaced(vec![u64::MAX; rows], &nulls, word(style.null))));
    }
    quote(tile);
    if style.kind == Type::Text {
        let strings = array.as_string::<i32>();
        texts(style, array, strings.value_data().into(), strings.value_offsets().into(), tile);
    } else if let Some(words) = words(style, array) {
        words.into_iter().for_each(|words| tile.part(Part::Words(replaced(words, &nulls, u64::MAX))));
    } else {
        let (mut bytes, mut offsets) = (Vec::new(), vec![0]);
        for row in 0..rows {
            match (&style.pattern, value_at(array, row)) {
                (Some(pattern), Value::Date(days)) => pattern.write(days.into(), &mut bytes),
                (Some(pattern), Value::DateTime(micros)) => pattern.write(micros, &mut bytes),
                (_, value) => value.spell(&mut bytes),
            }
            offsets.push(i32::try_from(bytes.len()).expect("a batch's column is under 2 GiB"));
        }
        texts(style, array, bytes.into(), offsets.into(), tile);
    }
    quote(tile);
}

/// `values`, with `other` in the rows whose bits are set.
fn replaced<T: Copy>(mut values: Vec<T>, rows: &[u64], other: T) -> Vec<T> {
    for (values, &rows) in values.chunks_mut(64).zip(rows) {
        tuned(
            #[inline(always)]
            move || {
                for (at, value) in values.iter_mut().enumerate() {
                    *value = std::hint::select_unpredictable(rows >> (at % 64) & 1 == 1, other, *value);
                }
            },
        );
    }
    values
}

/// The usual values of the usual types, which need no escaping, as words with gaps.
fn words(style: &FieldStyle, array: &dyn Array) -> Option<Vec<Vec<u64>>> {
    match style.kind {
        _ if style.pattern.is_some() || style.escape.touches_spellings() => None,
        Type::Integer => digits::numbers(array.as_primitive::<Int64Type>().values(), 0),
        Type::Decimal { scale, .. } => {
            let values = array.as_primitive::<Decimal128Type>().values().iter();
            digits::numbers(&lanes(values, |&digits| i64::try_from(digits).unwrap_or(i64::MAX)), scale.into())
        }
        Type::Date => Some(digits::dates(array.as_primitive::<Date32Type>().values())),
        Type::Boolean => {
            let trues: Vec<u64> = array.as_boolean().values().bit_chunks().iter_padded().collect();
            Some(vec![replaced(vec![word("false"); array.len()], &trues, word("true"))])
        }
        _ => None,
    }
}

/// Copies every text as it is, but for the few that need escaping or are very long.
fn texts<'a>(
    style: &FieldStyle,
    array: &dyn Array,
    mut bytes: Cow<'a, [u8]>,
    offsets: Cow<'a, [i32]>,
    tile: &mut Tile<'a>,
) {
    let lengths = || offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start);
    let (longest, empty) = tuned(
        #[inline(always)]
        || lengths().fold((0, 0u32), |(longest, empty), n| (n.max(longest), empty + u32::from(n == 0))),
    );
    let mut rows = style.escape.suspects(&bytes, &offsets);
    if empty as usize > array.null_count() || longest as usize > WIDEST {
        let is_odd = |&(row, length): &(usize, i32)| (length == 0 || length as usize > WIDEST) && array.is_valid(row);
        rows.extend(lengths().enumerate().filter(is_odd).map(|(row, _)| row));
        rows.sort_unstable();
        rows.dedup();
    }
    for row in rows {
        tile.insert(row, |out| {
            let start = out.len();
            style.escape.write(&bytes[offsets[row] as usize..offsets[row + 1] as usize], out);
            // These quotes stand in the tile already.
            if style.quoted {
                out.pop();
                out.remove(start);
            }
        });
    }
    if longest <= 1 {
        let (mut letters, present) = (vec![GAP; array.len()], pack(&lanes(lengths(), |length| length as u8)));
        let mut own = bytes[offsets[0] as usize..].iter();
        ones(&present).for_each(|row| letters[row] = own.next().copied().unwrap_or(GAP));
        return tile.part(Part::Bytes(letters));
    }
    // In a sparse column many rows start too near the end for a wide copy.
    if bytes.len() < array.len() {
        bytes = [&bytes[..], &[0; 32]].concat().into();
    }
    let width = if longest <= 16 { 16 } else { (longest as usize).min(WIDEST).next_multiple_of(32) };
    tile.part(Part::Texts { bytes, offsets, width });
}
