//! Arrow batches as input: each usual type gives its value, however the rows fall into batches and blocks.

use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};
use flatmill_core::value::column::value_at;

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    /// The clean rows of all record types, with a comma between their values.
    rows: Vec<String>,
    problems: Vec<String>,
    rejects: String,
}

/// `job` lacks only its `[input]`. The result is the message if the reading stops.
fn read(job: &str, batches: &[RecordBatch], block_records: usize) -> Result<Outcome, String> {
    let job = format!("input = {{ format = 'database', query = 'unused' }}\n{job}");
    let source = Source::new("job".into(), job.into()).unwrap();
    let plan = Arc::new(source.parse().and_then(|job| Plan::new(&source, job)).unwrap_or_else(|why| panic!("{why}")));
    let mut rejects = plan.reject_file();
    let options = Options { block_records, ..Options::new(Pool::new(NonZeroUsize::new(2))) };
    let reading = Reading::of_batches(plan, "table", batches[0].schema(), batches.iter().cloned().map(Ok), options);

    let mut outcome = Outcome::default();
    for settled in reading.map_err(|stop| stop.to_string())? {
        let settled = settled.map_err(|stop| stop.to_string())?;
        outcome.rows.extend(settled.batches.iter().flat_map(rows_of));
        outcome.problems.extend(settled.problems.iter().map(ToString::to_string));
        rejects.write(&settled, || Ok(Vec::new())).unwrap();
    }
    outcome.rejects = String::from_utf8(rejects.close().unwrap().unwrap_or_default()).unwrap();
    // Blocks hold their rows table by table, so the order across tables depends on the size of a block.
    outcome.rows.sort();
    Ok(outcome)
}

fn rows_of(batch: &RecordBatch) -> Vec<String> {
    let row =
        |row| batch.columns().iter().map(|column| value_at(column, row).to_string()).collect::<Vec<_>>().join(",");
    (0..batch.num_rows()).map(row).collect()
}

fn table(columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

/// Reads a table of one column with a field that has these keys.
fn read_column(keys: &str, column: impl Array + 'static) -> Result<Outcome, String> {
    read(&format!("record = [{{ fields = [{{ name = 'a', {keys} }}] }}]"), &[table(vec![("a", Arc::new(column))])], 100)
}

#[track_caller]
fn assert_gives(keys: &str, column: impl Array + 'static, expected: &[&str]) {
    let outcome = read_column(keys, column).unwrap();
    assert_eq!(outcome.problems, [""; 0]);
    assert_eq!(outcome.rows, expected);
}

/// Asserts that the column's one row is rejected, and that the message shows its value.
#[track_caller]
fn assert_rejects(keys: &str, column: impl Array + 'static, shown: &str) {
    let outcome = read_column(keys, column).unwrap();
    assert_eq!(outcome.rows, [""; 0]);
    assert!(outcome.problems[0].contains(shown), "{:?}", outcome.problems);
    assert_eq!(outcome.rejects.lines().count(), 1);
}

fn decimals(digits: i128, precision: u8, scale: i8) -> Decimal128Array {
    Decimal128Array::from(vec![digits]).with_precision_and_scale(precision, scale).unwrap()
}

#[test]
fn numbers_of_any_width_keep_their_values() {
    assert_gives("type = 'integer'", Int8Array::from(vec![None, Some(-128)]), &["", "-128"]);
    assert_gives("type = 'integer'", UInt32Array::from(vec![u32::MAX]), &["4294967295"]);
    assert_gives("type = 'decimal', scale = 0", UInt64Array::from(vec![u64::MAX]), &["18446744073709551615"]);
    assert_gives("type = 'float'", Float32Array::from(vec![0.1]), &["0.1"]);
    assert_gives("type = 'decimal', scale = 2", Int16Array::from(vec![7]), &["7.00"]);
    assert_gives("type = 'decimal', scale = 2", decimals(-1250, 6, 2), &["-12.50"]);
    assert_gives("type = 'decimal', scale = 2", decimals(125, 6, 1), &["12.50"]);
    assert_gives("type = 'decimal', scale = 2", decimals(12, 6, -2), &["1200.00"]);
    assert_gives("type = 'decimal', scale = 2, decimal_separator = ','", decimals(125, 6, 1), &["12.50"]);
    assert_gives("type = 'boolean', true_values = 'J', false_values = 'N'", BooleanArray::from(vec![true]), &["true"]);
}

#[test]
fn a_number_that_its_field_cannot_hold_is_rejected() {
    assert_rejects("type = 'integer'", UInt64Array::from(vec![u64::MAX]), "18446744073709551615");
    assert_rejects("type = 'integer'", decimals(125, 6, 1), "12.5");
    assert_rejects("type = 'decimal', scale = 2", decimals(1255, 6, 3), "1.255");
    assert_rejects("type = 'float'", Float64Array::from(vec![f64::NAN]), "NaN");
}

#[test]
fn text_is_read_alike_in_each_of_its_forms() {
    let texts = vec![Some(" 12"), None, Some("007")];
    let expected = ["", "12", "7"];
    assert_gives("type = 'integer'", StringArray::from(texts.clone()), &expected);
    assert_gives("type = 'integer'", LargeStringArray::from(texts.clone()), &expected);
    assert_gives("type = 'integer'", StringViewArray::from(texts.clone()), &expected);
    assert_gives("type = 'integer'", DictionaryArray::<Int8Type>::from_iter(texts), &expected);
    assert_gives("type = 'integer'", DictionaryArray::<Int8Type>::from_iter([None::<&str>]), &[""]);
    assert_gives("type = 'integer'", NullArray::new(1), &[""]);
    assert_gives("type = 'string'", BinaryArray::from(vec![&b"\x00\xff"[..]]), &["\\x00ff"]);
}

#[test]
fn dates_and_times_of_any_unit_keep_their_values() {
    assert_gives("type = 'date', format = 'dd.MM.yy'", Date32Array::from(vec![-1]), &["1969-12-31"]);
    assert_gives("type = 'date'", Date64Array::from(vec![86_400_000]), &["1970-01-02"]);
    assert_gives("type = 'time'", Time32SecondArray::from(vec![3661]), &["01:01:01"]);
    assert_gives("type = 'time'", Time64NanosecondArray::from(vec![1_000]), &["00:00:00.000001"]);
    assert_gives("type = 'datetime'", TimestampSecondArray::from(vec![60]), &["1970-01-01 00:01:00"]);
    assert_gives("type = 'datetime'", TimestampNanosecondArray::from(vec![-1_000]), &["1969-12-31 23:59:59.999999"]);
    let in_prague = TimestampMillisecondArray::from(vec![0]).with_timezone("Europe/Prague");
    assert_gives("type = 'datetime'", in_prague, &["1970-01-01 00:00:00"]);
}

#[test]
fn a_moment_that_no_field_can_hold_is_rejected_and_never_rounded() {
    assert_rejects("type = 'datetime'", TimestampNanosecondArray::from(vec![-1]), "23:59:59.999999999");
    assert_rejects("type = 'datetime'", TimestampSecondArray::from(vec![i64::MAX]), "days from 1970-01-01");
    assert_rejects("type = 'time'", Time64NanosecondArray::from(vec![1]), "00:00:00.000000001");
    assert_rejects("type = 'date'", Date32Array::from(vec![i32::MAX]), "days from 1970-01-01");
}

#[test]
fn a_rejected_row_shows_the_values_of_a_dictionary() {
    let words = DictionaryArray::<Int8Type>::from_iter([Some("1"), Some("x"), None, Some("y"), Some("x")]);
    let outcome = read_column("type = 'integer', required = true", words).unwrap();
    assert_eq!(outcome.rejects, "{\"a\":\"x\"}\n{\"a\":null}\n{\"a\":\"y\"}\n{\"a\":\"x\"}\n");
}

#[test]
fn a_table_that_does_not_suit_the_job_stops_it() {
    let lists = ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1)])]);
    assert!(read_column("type = 'integer'", lists).unwrap_err().contains("which no field can read"));

    let job = "record = [{ fields = [{ name = 'a' }] }]";
    let numbers = table(vec![("a", Arc::new(Int8Array::from(vec![1])))]);
    let texts = table(vec![("a", Arc::new(StringArray::from(vec!["1"])))]);
    assert!(read(job, &[numbers, texts], 100).unwrap_err().contains("the columns change"));
}

const ORDERS: &str = "
[[record]]
name = 'order'
when = { column = 'kind', equals = 'O' }
fields = [{ name = 'id', type = 'integer', column = 'n' }]
[[record]]
name = 'item'
parent = 'order'
when = { column = 'kind', equals = 'I' }
fields = [{ name = 'of', value = '\"order\".id' }, { name = 'n', type = 'integer', required = true }]
";

/// Two orders with two items each. Without `last`, the last item lacks its number.
fn orders(last: Option<i32>) -> RecordBatch {
    let kinds = DictionaryArray::<Int8Type>::from_iter(["O", "I", "I", "O", "I", "I"]);
    let numbers = Int32Array::from(vec![Some(1), Some(11), Some(12), Some(2), Some(21), last]);
    table(vec![("kind", Arc::new(kinds)), ("n", Arc::new(numbers))])
}

/// Reads the table in batches and blocks of each size, and gives the one outcome that they must all have.
fn read_in_all_sizes(job: &str, whole: &RecordBatch) -> Outcome {
    let expected = read(job, std::slice::from_ref(whole), 100).unwrap();
    let count = whole.num_rows();
    for batch_rows in 1..=count {
        let batch_at = |start: usize| whole.slice(start, batch_rows.min(count - start));
        let mut batches: Vec<_> = (0..count).step_by(batch_rows).map(batch_at).collect();
        batches.insert(1, whole.slice(0, 0));
        for block_records in 1..=count {
            let outcome = read(job, &batches, block_records).unwrap();
            assert_eq!(outcome, expected, "batches of {batch_rows}, blocks of {block_records}");
        }
    }
    expected
}

#[test]
fn parents_reach_their_children_across_batches() {
    let outcome = read_in_all_sizes(ORDERS, &orders(None));
    assert_eq!(outcome.rows, ["1", "1,11", "1,12", "2", "2,21"]);
    assert_eq!(outcome.rejects, "{\"kind\":\"O\",\"n\":2}\n{\"kind\":\"I\",\"n\":null}\n");
}

#[test]
fn a_document_is_rejected_whole_across_batches() {
    let outcome = read_in_all_sizes(&format!("cleanse.document = 'order'{ORDERS}"), &orders(None));
    assert_eq!(outcome.rows, ["1", "1,11", "1,12"]);
    assert_eq!(outcome.rejects.lines().count(), 3);
}

#[test]
fn rows_with_one_key_are_rejected_together_across_batches() {
    let job = "cleanse.document.key = 'id'\nrecord = [{ fields = [{ name = 'id' }, { name = 'n', required = true }] }]";
    let ids = Int8Array::from(vec![1, 2, 2, 2, 3]);
    let numbers = Int8Array::from(vec![Some(5), Some(6), None, Some(7), Some(8)]);
    let outcome = read_in_all_sizes(job, &table(vec![("id", Arc::new(ids)), ("n", Arc::new(numbers))]));
    assert_eq!(outcome.rows, ["1,5", "3,8"]);
    assert_eq!(outcome.rejects.lines().count(), 3);
}

#[test]
fn a_table_that_is_one_document_is_delivered_or_rejected_whole() {
    let job = format!("cleanse.document = 'file'{ORDERS}");
    let clean = read_in_all_sizes(&job, &orders(Some(22)));
    assert_eq!(clean.rows, ["1", "1,11", "1,12", "2", "2,21", "2,22"]);

    let spoilt = read_in_all_sizes(&job, &orders(None));
    assert_eq!(spoilt.rows, [""; 0]);
    assert_eq!(spoilt.rejects.lines().count(), 6);
}
