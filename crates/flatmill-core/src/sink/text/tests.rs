//! Exact outputs, and the renderer against a plain twin.

use std::sync::Arc;

use arrow_array::*;
use proptest::prelude::*;

use super::renderer::interleave;
use super::*;
use crate::value::civil::{DAY_RANGE, MICROS_PER_DAY};
use crate::value::date::DateWriter;
use crate::value::{Type, Value};

fn options(format: TextFormat) -> TextOptions {
    TextOptions {
        format,
        delimiter: ',',
        header: true,
        escape_formulas: false,
        date_format: None,
        datetime_format: None,
    }
}

fn output(columns: Vec<(&str, ArrayRef)>, options: &TextOptions, tag: Option<&str>) -> String {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let table = TextTable::new(&batch.schema(), options, tag);
    let mut writer = TextWriter::new(Vec::new(), options.format, &table.heading()).unwrap();
    writer.write(&table.render(&batch.slice(0, 0), None)).unwrap();
    for row in 0..batch.num_rows() {
        writer.write(&table.render(&batch.slice(row, 1), None)).unwrap();
    }
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

fn texts(texts: &[Option<&str>]) -> ArrayRef {
    Arc::new(StringArray::from(texts.to_vec()))
}

#[test]
fn each_format_is_written_exactly() {
    let columns = || vec![("=a", texts(&[Some("-\""), None])), ("n", Arc::new(Int64Array::from(vec![-1, 2])) as _)];
    let written = |format, tag| output(columns(), &TextOptions { escape_formulas: true, ..options(format) }, tag);
    assert_eq!(written(TextFormat::Csv, Some("t")), "'=a,n\n\"'-\"\"\",-1\n,2\n");
    assert_eq!(written(TextFormat::Json, None), "[\n{\"=a\":\"-\\\"\",\"n\":-1},\n{\"=a\":null,\"n\":2}\n]\n");
    assert_eq!(
        written(TextFormat::JsonLines, Some("t")),
        "{\"_record\":\"t\",\"=a\":\"-\\\"\",\"n\":-1}\n{\"_record\":\"t\",\"=a\":null,\"n\":2}\n"
    );
    assert_eq!(output(vec![("a", texts(&[]))], &options(TextFormat::Json), None), "[]\n");
}

#[test]
fn a_lone_null_is_not_a_blank_line_and_a_row_may_outgrow_a_tile() {
    let long = "x".repeat(2 << 20);
    let options = TextOptions { header: false, ..options(TextFormat::Csv) };
    assert!(output(vec![("a", texts(&[None, Some(&long)]))], &options, None) == format!("\"\"\n{long}\n"));
}

#[test]
fn a_date_format_is_quoted_where_needed() {
    let written = |format| {
        let options = TextOptions {
            date_format: Some(DateWriter::new(Type::Date, "dd,MM,yyyy").unwrap()),
            datetime_format: Some(DateWriter::new(Type::DateTime, "yyyy HH\"mm").unwrap()),
            ..options(format)
        };
        let dates = Arc::new(Date32Array::from(vec![Some(1), None]));
        let times = Arc::new(TimestampMicrosecondArray::from(vec![None, Some(60_000_000)]));
        output(vec![("d", dates), ("t", times)], &options, None)
    };
    assert_eq!(written(TextFormat::Csv), "d,t\n\"02,01,1970\",\n,\"1970 00\"\"01\"\n");
    assert_eq!(
        written(TextFormat::JsonLines),
        "{\"d\":\"02,01,1970\",\"t\":null}\n{\"d\":null,\"t\":\"1970 00\\\"01\"}\n"
    );
}

/// A column of the given kind and its values, made from random bits. Where it is null, the array holds any number.
/// Kinds 0 to 6 are the types other than text, and the higher ones are texts of three different lengths.
fn column(kind: u8, seeds: &[u128], has_nulls: bool) -> (ArrayRef, Vec<Value<'static>>) {
    let present = |seed: u128| !has_nulls || !seed.is_multiple_of(3);
    let number = |seed: u128, bits: u128| seed as i128 >> (127 - seed % bits);
    let day = |seed: u128| DAY_RANGE.start() + (seed % (DAY_RANGE.end() - DAY_RANGE.start() + 1) as u128) as i32;
    let time = |seed: u128| {
        let unit = 1000i64.pow((seed % 7 % 3) as u32);
        ((seed >> 64) as i64).rem_euclid(MICROS_PER_DAY) / unit * unit
    };
    let text = |seed: u128| {
        let odd: Vec<char> = ",\"\n\r\t\\\0=+-@' .:é§¨".chars().collect();
        let letter = |at: u32| *odd.get((seed.rotate_left(3 * at) % 211) as usize).unwrap_or(&'x');
        (0..(seed % [2, 17, 41][usize::from(kind) % 3]) as u32).map(letter).collect::<String>()
    };
    let values = |make: &dyn Fn(u128) -> Value<'static>| {
        seeds.iter().map(|&seed| if present(seed) { make(seed) } else { Value::Null }).collect()
    };
    macro_rules! primitive {
        ($array:ty, $value:expr, $make:expr) => {{
            let slots: Vec<_> = seeds.iter().map(|&seed| if present(seed) { $make(seed) } else { seed as _ }).collect();
            let array = <$array>::new(slots.into(), Some(seeds.iter().map(|&seed| present(seed)).collect()));
            (Arc::new(array) as ArrayRef, values(&|seed| $value($make(seed))))
        }};
    }
    match kind {
        0 => primitive!(Int64Array, Value::Integer, |seed| number(seed, 64) as i64),
        1 => primitive!(Decimal128Array, |n| Value::Decimal(n, 10), |seed| number(seed, 125)),
        2 => primitive!(Float64Array, Value::Float, |seed| number(seed, 125) as f64 / 1e9),
        3 => primitive!(Date32Array, Value::Date, day),
        4 => primitive!(Time64MicrosecondArray, Value::Time, time),
        5 => primitive!(TimestampMicrosecondArray, Value::DateTime, |seed| i64::from(day(seed)) * MICROS_PER_DAY
            + time(seed)),
        6 => {
            let array: BooleanArray = seeds.iter().map(|&seed| present(seed).then_some(seed & 1 == 1)).collect();
            (Arc::new(array), values(&|seed| Value::Boolean(seed & 1 == 1)))
        }
        _ => {
            let array: StringArray = seeds.iter().map(|&seed| present(seed).then(|| text(seed))).collect();
            (Arc::new(array), values(&|seed| Value::Text(text(seed).into())))
        }
    }
}

/// One row, written in the simplest way.
fn plain_row(values: &[&Value], options: &TextOptions) -> String {
    if options.format == TextFormat::JsonLines {
        let members: Vec<_> =
            values.iter().enumerate().map(|(at, value)| format!("\"{at}\":{}", value.json())).collect();
        return format!("{{{}}}\n", members.join(","));
    }
    let cell = |value: &&Value| {
        let mut text = value.to_string();
        if options.escape_formulas
            && matches!(value, Value::Text(_))
            && text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        {
            text.insert(0, '\'');
        }
        let quoted_empty = text.is_empty() && (values.len() == 1 || **value != Value::Null);
        if quoted_empty || text.contains([options.delimiter, '"', '\n', '\r']) {
            text = format!("\"{}\"", text.replace('"', "\"\""));
        }
        text
    };
    values.iter().map(cell).collect::<Vec<_>>().join(&options.delimiter.to_string()) + "\n"
}

proptest! {
    #![proptest_config(flatmill_testing::config(400))]

    #[test]
    fn rows_agree_with_a_plain_twin(
        kinds in prop::collection::vec((0u8..13, any::<bool>()), 1..6),
        seeds in prop::collection::vec(any::<u128>(), 10..150),
        skip in 0usize..10,
        format in prop::sample::select(vec![TextFormat::Csv, TextFormat::Csv, TextFormat::JsonLines]),
        delimiter in prop::sample::select(",,,,\t\t|.-: e0'§".chars().collect::<Vec<_>>()),
        formulas: bool,
    ) {
        let options = TextOptions { delimiter, escape_formulas: formulas, ..options(format) };
        let columns: Vec<_> = kinds.iter().map(|&(kind, has_nulls)| column(kind, &seeds, has_nulls)).collect();
        let arrays = columns.iter().enumerate().map(|(at, column)| (at.to_string(), column.0.clone()));
        let batch = RecordBatch::try_from_iter(arrays).unwrap().slice(skip, seeds.len() - skip - 1);
        let mut expected = String::new();
        let mut expected_ends = Vec::new();
        for row in skip..seeds.len() - 1 {
            expected += &plain_row(&columns.iter().map(|column| &column.1[row]).collect::<Vec<_>>(), &options);
            expected_ends.push(expected.len());
        }
        let mut ends = Vec::new();
        let rendered = TextTable::new(&batch.schema(), &options, None).render(&batch, Some(&mut ends));
        prop_assert_eq!(String::from_utf8(rendered).unwrap(), expected);
        prop_assert_eq!(ends, expected_ends);
    }
}

#[test]
fn several_tables_keep_input_order() {
    let batch = |name, values: &[_]| RecordBatch::try_from_iter([(name, texts(values))]).unwrap();
    let batches = [batch("a", &[Some("1"), None]), batch("none", &[]), batch("b", &[Some("2")])];
    let options = options(TextFormat::Json);
    let tables: Vec<_> =
        batches.iter().zip(["x", "y", "z"]).map(|(b, tag)| TextTable::new(&b.schema(), &options, Some(tag))).collect();
    let mut writer = TextWriter::new(Vec::new(), options.format, &[]).unwrap();
    writer.write(&interleave(&tables, &batches, &[0, 2, 0])).unwrap();
    let rows = [r#"{"_record":"x","a":"1"}"#, r#"{"_record":"z","b":"2"}"#, r#"{"_record":"x","a":null}"#];
    assert_eq!(String::from_utf8(writer.finish().unwrap()).unwrap(), format!("[\n{}\n]\n", rows.join(",\n")));
}
