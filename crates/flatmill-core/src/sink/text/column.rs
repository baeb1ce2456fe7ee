//! One column of a batch, measured and made ready to be written to tiles.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_buffer::NullBuffer;

use super::FieldStyle;
use super::tile::Tile;
use crate::value::spell::{self, OVERRUN, Pen};
use crate::value::{Type, Value};

pub struct Column<'a> {
    style: &'a FieldStyle,
    array: &'a dyn Array,
    /// For text, and for other values whose spelling might need escaping.
    texts: Option<Texts<'a>>,
}

struct Texts<'a> {
    bytes: Cow<'a, [u8]>,
    offsets: Cow<'a, [i32]>,
    longest: usize,
    /// The rows that cannot just be copied, in order, each with its place in `escaped`.
    amendments: Vec<(usize, Range<usize>)>,
    escaped: Vec<u8>,
}

impl<'a> Column<'a> {
    pub fn new(style: &'a FieldStyle, array: &'a dyn Array) -> Self {
        let texts = if style.kind == Type::Text {
            let strings = array.as_string::<i32>();
            Some((strings.value_data().into(), strings.value_offsets().into()))
        } else if style.pattern.is_some() || style.escape.touches_spellings() {
            let (mut bytes, mut offsets) = (Vec::new(), vec![0]);
            for row in 0..array.len() {
                if array.is_valid(row) {
                    spell_one(style, array, row, &mut bytes);
                }
                offsets.push(i32::try_from(bytes.len()).expect("a batch's column is under 2 GiB"));
            }
            Some((bytes.into(), offsets.into()))
        } else {
            None
        };
        Column { style, array, texts: texts.map(|(bytes, offsets)| Texts::new(style, array, bytes, offsets)) }
    }

    /// The most bytes that the column adds to a row.
    pub fn widest(&self) -> usize {
        self.style.frame.widest() + self.texts.as_ref().map_or(spell::widest(self.style.kind), |texts| texts.longest)
    }

    /// A generous guess at the bytes that the column adds to all rows.
    pub fn likely_size(&self) -> usize {
        let rows = self.array.len();
        let values = match &self.texts {
            Some(texts) => (texts.offsets[rows] - texts.offsets[0]) as usize + texts.escaped.len(),
            None if self.style.kind == Type::Integer => rows * 10,
            None => rows * spell::widest(self.style.kind).min(20),
        };
        values + rows * self.style.frame.widest()
    }

    pub fn write(&self, tile: &mut Tile) {
        match (&self.texts, self.style.kind) {
            (Some(texts), _) if texts.longest <= 16 => self.copy::<16>(texts, tile),
            (Some(texts), _) => self.copy::<OVERRUN>(texts, tile),
            (None, Type::Text) => unreachable!("a text column has texts"),
            (None, Type::Integer) => self.spell::<Int64Type>(
                tile,
                #[inline(always)]
                |pen, n| pen.integer(n),
            ),
            (None, Type::Decimal { scale, .. }) => self.spell::<Decimal128Type>(
                tile,
                #[inline(always)]
                move |pen, n| pen.decimal(n, scale),
            ),
            (None, Type::Float) => self.spell::<Float64Type>(tile, |pen, x| pen.float(x)),
            (None, Type::Date) => self.spell::<Date32Type>(
                tile,
                #[inline(always)]
                |pen, days| pen.date(days),
            ),
            (None, Type::Time) => self.spell::<Time64MicrosecondType>(tile, |pen, micros| pen.time(micros)),
            (None, Type::DateTime) => self.spell::<TimestampMicrosecondType>(tile, |pen, micros| pen.datetime(micros)),
            (None, Type::Boolean) => {
                let bits = self.array.as_boolean().values();
                let values = tile.rows.clone().map(|row| bits.value(row));
                tile.column(&self.style.frame, self.nulls(), values, |pen, b| pen.boolean(b));
            }
        }
    }

    fn nulls(&self) -> Option<&NullBuffer> {
        self.array.nulls().filter(|nulls| nulls.null_count() > 0)
    }

    fn spell<T: ArrowPrimitiveType>(&self, tile: &mut Tile, spell: impl Fn(&mut Pen, T::Native)) {
        let values = &self.array.as_primitive::<T>().values()[tile.rows.clone()];
        tile.column(&self.style.frame, self.nulls(), values.iter().copied(), spell);
    }

    /// Copies every text as it is, `N` bytes at a stroke, and then amends the few that need escaping.
    fn copy<const N: usize>(&self, texts: &Texts, tile: &mut Tile) {
        let (bytes, frame, rows) = (&*texts.bytes, &self.style.frame, tile.rows.clone());
        let offsets = &texts.offsets[rows.start..=rows.end];
        let spans = offsets.iter().zip(&offsets[1..]).map(|(&start, &end)| (start as u32, (end - start) as u32));
        // A null has no bytes, so where it is spelled as nothing it needs no telling apart.
        let nulls = self.nulls().filter(|_| !frame.null.is_empty());
        tile.column(
            frame,
            nulls,
            spans,
            #[inline(always)]
            move |pen, (start, length)| {
                let (start, length) = (start as usize, length as usize);
                match bytes.get(start..start + N) {
                    Some(wide) if length <= N => pen.put::<N>(wide.try_into().expect("N bytes"), length),
                    _ => {
                        std::hint::cold_path();
                        pen.bytes(&bytes[start..start + length]);
                    }
                }
            },
        );
        let first = texts.amendments.partition_point(|(row, _)| *row < rows.start);
        for (row, place) in texts.amendments[first..].iter().take_while(|(row, _)| *row < rows.end) {
            let length = (texts.offsets[row + 1] - texts.offsets[*row]) as usize;
            tile.amend(*row, frame, length, &texts.escaped[place.clone()]);
        }
    }
}

impl<'a> Texts<'a> {
    fn new(style: &FieldStyle, array: &dyn Array, mut bytes: Cow<'a, [u8]>, offsets: Cow<'a, [i32]>) -> Self {
        let lengths = offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start);
        let (longest, empty) =
            lengths.fold((0, 0u32), |(longest, empty), n| (n.max(longest), empty + u32::from(n == 0)));
        let mut rows = style.escape.suspects(&bytes, &offsets);
        if empty as usize > array.null_count() {
            rows.extend((0..array.len()).filter(|&row| offsets[row] == offsets[row + 1] && array.is_valid(row)));
            rows.sort();
        }
        let (mut longest, mut escaped, mut amendments) = (longest as usize, Vec::new(), Vec::new());
        for row in rows {
            let start = escaped.len();
            style.escape.write(&bytes[offsets[row] as usize..offsets[row + 1] as usize], &mut escaped);
            longest = longest.max(escaped.len() - start);
            amendments.push((row, start..escaped.len()));
        }
        // In a sparse column many rows start too near the end for a wide copy.
        if bytes.len() < array.len() {
            bytes = [&bytes[..], &[0; OVERRUN]].concat().into();
        }
        Texts { bytes, offsets, longest, amendments, escaped }
    }
}

fn spell_one(style: &FieldStyle, array: &dyn Array, row: usize, out: &mut Vec<u8>) {
    let value = match style.kind {
        Type::Text => Value::Text(array.as_string::<i32>().value(row).into()),
        Type::Integer => Value::Integer(array.as_primitive::<Int64Type>().value(row)),
        Type::Decimal { scale, .. } => Value::Decimal(array.as_primitive::<Decimal128Type>().value(row), scale),
        Type::Float => Value::Float(array.as_primitive::<Float64Type>().value(row)),
        Type::Boolean => Value::Boolean(array.as_boolean().value(row)),
        Type::Date => Value::Date(array.as_primitive::<Date32Type>().value(row)),
        Type::Time => Value::Time(array.as_primitive::<Time64MicrosecondType>().value(row)),
        Type::DateTime => Value::DateTime(array.as_primitive::<TimestampMicrosecondType>().value(row)),
    };
    match (&style.pattern, value) {
        (Some(pattern), Value::Date(days)) => pattern.write(days.into(), out),
        (Some(pattern), Value::DateTime(micros)) => pattern.write(micros, out),
        (_, value) => write!(out, "{value}").expect("a Vec takes any bytes"),
    }
}
