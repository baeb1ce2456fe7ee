//! Files are read back with the `parquet` crate, which shares no code with the writer.

use std::cmp::Ordering;
use std::num::NonZeroUsize;

use arrow_array::*;
use arrow_buffer::NullBuffer;
use bytes::Bytes;
use flatmill_core::value::Type;
use parquet::basic::{Encoding, LogicalType, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::statistics::Statistics;
use parquet::record::Field;

use super::*;

const SMALL: Limits = Limits { page_rows: 150, round_bytes: 20_000, group_rows: 700, group_bytes: 1 << 20 };
const TYPES: [Type; 10] = [
    Type::Text,
    Type::Integer,
    Type::Decimal { precision: 9, scale: 2 },
    Type::Decimal { precision: 18, scale: 0 },
    Type::Decimal { precision: 38, scale: 10 },
    Type::Float,
    Type::Boolean,
    Type::Date,
    Type::Time,
    Type::DateTime,
];

#[derive(Clone, Debug, PartialEq, PartialOrd)]
enum Cell {
    Number(i128),
    Float(f64),
    Text(String),
}

type Cells = Vec<Option<Cell>>;

pub(super) fn scramble(n: u64) -> u64 {
    let n = n.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (n ^ n >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9).rotate_left(31)
}

/// A column with a value for each pick, and the cells that it should read back as. Null numbers keep their values.
fn column(ty: Type, picks: &[u64], valid: &[bool]) -> (ArrayRef, Cells) {
    let nulls = valid.contains(&false).then(|| NullBuffer::from(valid));
    let signed = picks.iter().map(|&pick| scramble(pick) as i64);
    let numbers = |numbers: Vec<i128>| numbers.into_iter().map(Cell::Number).collect::<Vec<_>>();
    let longs = || (signed.clone().collect(), numbers(signed.clone().map(i128::from).collect()));
    let (array, cells): (ArrayRef, Vec<Cell>) = match ty {
        Type::Text => {
            let spell = |&pick: &u64| match pick {
                0..4 => ["a", "b", "", "é"][pick as usize].to_owned(),
                4..7 => "\0".repeat(pick as usize - 3),
                _ => format!("{}{pick}", "ü".repeat(pick as usize % 20)),
            };
            let texts: Vec<_> = picks.iter().map(spell).collect();
            let array: StringArray = texts.iter().zip(valid).map(|(text, valid)| valid.then_some(text)).collect();
            (Arc::new(array), texts.into_iter().map(Cell::Text).collect())
        }
        Type::Decimal { precision, scale } => {
            let digits: Vec<_> = signed.map(|n| i128::from(n).pow(2) * i128::from(n.signum())).collect();
            let digits: Vec<_> = digits.iter().map(|n| n % 10i128.pow(precision.into())).collect();
            let array = Decimal128Array::new(digits.clone().into(), nulls);
            (Arc::new(array.with_precision_and_scale(precision, scale as i8).unwrap()), numbers(digits))
        }
        Type::Float => {
            let floats = signed.map(|n| n as f64 / 1e9);
            (Arc::new(Float64Array::new(floats.clone().collect(), nulls)), floats.map(Cell::Float).collect())
        }
        Type::Boolean => {
            let bits = signed.map(|n| n < 0);
            (Arc::new(BooleanArray::new(bits.clone().collect(), nulls)), numbers(bits.map(i128::from).collect()))
        }
        Type::Date => {
            let days = signed.map(|n| (n % 700_000) as i32);
            (Arc::new(Date32Array::new(days.clone().collect(), nulls)), numbers(days.map(i128::from).collect()))
        }
        Type::Integer => (Arc::new(Int64Array::new(longs().0, nulls)), longs().1),
        Type::Time => (Arc::new(Time64MicrosecondArray::new(longs().0, nulls)), longs().1),
        Type::DateTime => (Arc::new(TimestampMicrosecondArray::new(longs().0, nulls)), longs().1),
    };
    (array, cells.into_iter().zip(valid).map(|(cell, valid)| valid.then_some(cell)).collect())
}

fn table(arrays: impl IntoIterator<Item = ArrayRef>) -> RecordBatch {
    let named = arrays.into_iter().enumerate().map(|(index, array)| (format!("c{index}"), array, true));
    RecordBatch::try_from_iter_with_nullable(named).unwrap()
}

fn write<W: Write + Send>(out: W, table: &RecordBatch, codec: Codec, threads: usize, limits: Limits) -> io::Result<W> {
    let pool = Pool::new(NonZeroUsize::new(threads));
    let mut writer = ParquetWriter::with_limits(out, table.schema(), codec, pool, limits)?;
    let mut start = 0;
    for step in 0.. {
        let rows = (scramble(step) as usize % limits.page_rows.min(4000)).min(table.num_rows() - start);
        writer.write(&table.slice(start, rows))?;
        start += rows;
        if start == table.num_rows() {
            break;
        }
    }
    writer.finish()
}

fn round_trip(table: &RecordBatch, limits: Limits) -> SerializedFileReader<Bytes> {
    SerializedFileReader::new(write(Vec::new(), table, Codec::Snappy, 1, limits).unwrap().into()).unwrap()
}

fn big_endian(bytes: &[u8]) -> Cell {
    Cell::Number(bytes[1..].iter().fold((bytes[0] as i8).into(), |n: i128, &byte| n << 8 | i128::from(byte)))
}

fn cell(field: &Field) -> Option<Cell> {
    Some(match field {
        Field::Null => return None,
        Field::Str(text) => Cell::Text(text.clone()),
        Field::Decimal(decimal) => big_endian(decimal.data()),
        &Field::Double(x) => Cell::Float(x),
        &Field::Bool(b) => Cell::Number(b.into()),
        &Field::Date(days) => Cell::Number(days.into()),
        &(Field::Long(n) | Field::TimeMicros(n) | Field::TimestampMicros(n)) => Cell::Number(n.into()),
        other => panic!("unexpected {other:?}"),
    })
}

fn bounds(statistics: &Statistics) -> [Option<Cell>; 2] {
    match statistics {
        Statistics::Boolean(s) => [s.min_opt(), s.max_opt()].map(|b| Some(Cell::Number((*b?).into()))),
        Statistics::Int32(s) => [s.min_opt(), s.max_opt()].map(|n| Some(Cell::Number((*n?).into()))),
        Statistics::Int64(s) => [s.min_opt(), s.max_opt()].map(|n| Some(Cell::Number((*n?).into()))),
        Statistics::Double(s) => [s.min_opt(), s.max_opt()].map(|x| Some(Cell::Float(*x?))),
        Statistics::ByteArray(s) => [s.min_opt(), s.max_opt()].map(|t| Some(Cell::Text(t?.as_utf8().unwrap().into()))),
        Statistics::FixedLenByteArray(s) => [s.min_opt(), s.max_opt()].map(|n| Some(big_endian(n?.data()))),
        other => panic!("unexpected {other:?}"),
    }
}

/// Compares every value and every chunk's statistics.
fn check(reader: &SerializedFileReader<Bytes>, expected: &[Cells]) {
    let mut read = vec![Cells::new(); expected.len()];
    for row in reader.get_row_iter(None).unwrap() {
        read.iter_mut().zip(row.unwrap().get_column_iter()).for_each(|(cells, (_, field))| cells.push(cell(field)));
    }
    assert!(read == expected, "the values differ");
    let order = |a: &&Cell, b: &&Cell| -> Ordering { a.partial_cmp(b).unwrap() };
    let mut start = 0;
    for group in reader.metadata().row_groups() {
        let rows = group.num_rows() as usize;
        for (chunk, cells) in group.columns().iter().zip(expected) {
            let (statistics, present) = (chunk.statistics().unwrap(), cells[start..start + rows].iter().flatten());
            assert_eq!(statistics.null_count_opt(), Some((rows - present.clone().count()) as u64));
            assert_eq!(bounds(statistics), [present.clone().min_by(order).cloned(), present.max_by(order).cloned()]);
        }
        start += rows;
    }
    assert_eq!(reader.metadata().file_metadata().num_rows(), expected[0].len() as i64);
}

#[test]
fn random_tables_read_back_and_are_the_same_for_any_thread_count() {
    for seed in flatmill_testing::seeds(48) {
        let mut state = seed << 32;
        let mut below = |limit: u64| {
            state += 1;
            scramble(state) % limit
        };
        let rows = [0, 1, 9, 2500][below(8).min(3) as usize];
        let (arrays, cells): (Vec<_>, Vec<_>) = (TYPES.iter().chain(&[Type::Text; 5]))
            .map(|&ty| {
                let distinct = [1, 2, 4, 7, 100, 600, 1 << 40][below(7) as usize];
                let (run, null_share) = ([1, 1, 3, 90][below(4) as usize], [0, 0, 10, 97, 100][below(5) as usize]);
                let picks: Vec<_> =
                    (0..rows).flat_map(|_| std::iter::repeat_n(below(distinct), run)).take(rows).collect();
                column(ty, &picks, &(0..rows).map(|_| below(100) >= null_share).collect::<Vec<_>>())
            })
            .unzip();
        let codec = [Codec::None, Codec::Snappy, Codec::Gzip, Codec::Zstd][seed as usize % 4];
        let table = table(arrays);
        let file = write(Vec::new(), &table, codec, 1, SMALL).unwrap();
        assert!(file == write(Vec::new(), &table, codec, 3, SMALL).unwrap(), "seed {seed}");
        let reader = SerializedFileReader::new(Bytes::from(file)).unwrap();
        assert_eq!(reader.num_row_groups() > 1, rows > SMALL.group_rows);
        check(&reader, &cells);
    }
}

/// The encodings of a column's data pages, in order and without repeats.
fn encodings(reader: &SerializedFileReader<Bytes>, column: usize) -> Vec<Encoding> {
    let mut encodings = Vec::new();
    for group in 0..reader.num_row_groups() {
        let pages = reader.get_row_group(group).unwrap().get_column_page_reader(column).unwrap().map(Result::unwrap);
        encodings.extend(pages.filter(|page| page.is_data_page()).map(|page| page.encoding()));
    }
    encodings.dedup();
    encodings
}

#[test]
fn a_column_of_text_keeps_the_encoding_of_its_first_page() {
    let rows = 4000;
    let few_then_distinct: Vec<_> = (0..rows).map(|row| if row < 1000 { row % 3 } else { row }).collect();
    let distinct_then_few: Vec<_> = few_then_distinct.iter().rev().copied().collect();
    let distinct: Vec<_> = (0..rows).collect();
    let (all, late) = (vec![true; rows as usize], Vec::from_iter((0..rows).map(|row| row >= 1000)));
    let (arrays, cells): (Vec<_>, Vec<_>) =
        [(&few_then_distinct, &all), (&distinct_then_few, &all), (&distinct, &late)]
            .into_iter()
            .map(|(picks, valid)| column(Type::Text, picks, valid))
            .unzip();
    let reader = round_trip(&table(arrays), SMALL);
    check(&reader, &cells);
    assert!(reader.num_row_groups() > 2);
    assert_eq!(encodings(&reader, 0), [Encoding::RLE_DICTIONARY]);
    assert_eq!(encodings(&reader, 1), [Encoding::PLAIN]);
    assert_eq!(encodings(&reader, 2), [Encoding::RLE_DICTIONARY]);
}

#[test]
fn a_dictionary_of_numbers_is_dropped_when_mostly_distinct_and_closed_when_full() {
    let rows = 130_000;
    let (arrays, cells): (Vec<_>, Vec<_>) = [1, 2, 1000]
        .map(|run| {
            column(Type::Integer, &(0..rows).map(|row| row / run).collect::<Vec<_>>(), &vec![true; rows as usize])
        })
        .into_iter()
        .unzip();
    let reader = round_trip(&table(arrays), Limits::for_columns(3));
    check(&reader, &cells);
    assert_eq!(encodings(&reader, 0), [Encoding::PLAIN]);
    assert_eq!(encodings(&reader, 1), [Encoding::RLE_DICTIONARY, Encoding::PLAIN]);
    assert_eq!(encodings(&reader, 2), [Encoding::RLE_DICTIONARY]);
}

#[test]
fn a_row_group_ends_when_it_holds_too_much() {
    let (array, cells) = column(Type::Text, &(0..9000).collect::<Vec<_>>(), &[true; 9000]);
    let reader = round_trip(&table([array]), Limits { group_rows: usize::MAX, group_bytes: 10_000, ..SMALL });
    assert!(reader.num_row_groups() > 1);
    check(&reader, &[cells]);
}

#[test]
fn long_texts_are_cut_to_bounds_that_still_hold() {
    let (a, top) = (|n| "a".repeat(n), |n| char::MAX.to_string().repeat(n));
    for (text, expected) in [
        (a(64), [Some(a(64)), Some(a(64))]),
        (a(65), [Some(a(64)), Some(a(63) + "b")]),
        (a(63) + "é", [Some(a(63)), Some(a(62) + "b")]),
        (a(61) + "\u{D7FF}z", [Some(a(61) + "\u{D7FF}"), Some(a(61) + "\u{E000}")]),
        (a(4) + &top(20), [Some(a(4) + &top(15)), Some(a(3) + "b")]),
        (top(20), [None, None]),
    ] {
        let reader = round_trip(&table([Arc::new(StringArray::from(vec![text.as_str()])) as ArrayRef]), SMALL);
        let statistics = reader.metadata().row_group(0).column(0).statistics().unwrap();
        assert_eq!(bounds(statistics), expected.map(|bound| bound.map(Cell::Text)));
        assert_eq!([statistics.min_is_exact(), statistics.max_is_exact()], [text.len() <= 64; 2]);
    }
}

#[test]
fn the_bounds_of_zero_take_in_both_signs() {
    let reader = round_trip(&table([Arc::new(Float64Array::from(vec![0.0])) as ArrayRef]), SMALL);
    let statistics = reader.metadata().row_group(0).column(0).statistics().unwrap();
    assert_eq!(statistics.min_bytes_opt().unwrap(), (-0.0f64).to_le_bytes());
    assert_eq!(statistics.max_bytes_opt().unwrap(), 0.0f64.to_le_bytes());
}

#[test]
fn types_are_declared() {
    let reader = round_trip(&table(TYPES.map(|ty| column(ty, &[], &[]).0)), SMALL);
    let columns = reader.metadata().file_metadata().schema_descr().columns();
    let declared: Vec<_> = columns.iter().filter_map(|column| column.logical_type_ref().cloned()).collect();
    let expected = [
        LogicalType::String,
        LogicalType::decimal(2, 9),
        LogicalType::decimal(0, 18),
        LogicalType::decimal(10, 38),
        LogicalType::Date,
        LogicalType::time(false, TimeUnit::MICROS),
        LogicalType::timestamp(false, TimeUnit::MICROS),
    ];
    assert_eq!(declared, expected);
}

#[test]
fn an_error_keeps_its_kind() {
    let table = table([column(Type::Integer, &(0..50_000).collect::<Vec<_>>(), &[true; 50_000]).0]);
    let size = write(Vec::new(), &table, Codec::None, 2, SMALL).unwrap().len();
    for room in [0, size / 2, size - 1] {
        let error = write(&mut vec![0; room][..], &table, Codec::None, 2, SMALL).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::WriteZero);
    }
}
