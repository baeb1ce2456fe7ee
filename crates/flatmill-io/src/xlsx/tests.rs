use std::io::Cursor;

use flatmill_core::value::{Type, Value};

use super::*;
use crate::samples::{batch, table, wide};

#[test]
fn a_value_is_typed_only_where_excel_holds_it() {
    let text = |text: &'static str| Cell::Text(text.into());
    for (value, cell) in [
        (Value::Integer(-999_999_999_999_999), Cell::Number(-999_999_999_999_999.0)),
        (Value::Integer(10i64.pow(15)), text("1000000000000000")),
        (Value::Decimal(123_456_789_012_345, 2), Cell::Number(1_234_567_890_123.45)),
        (Value::Decimal(1_234_567_890_123_456, 2), text("12345678901234.56")),
        (Value::Decimal(15 * 10i128.pow(29), 30), Cell::Number(1.5)),
        (Value::Date(-25_568), text("1899-12-31")),
        (Value::Date(-25_567), text("1900-01-01")),
        (Value::Date(-25_509), text("1900-02-28")),
        (Value::Date(-25_508), Cell::Number(61.0)),
        (Value::Date(2_932_896), Cell::Number(2_958_465.0)),
        (Value::DateTime(-21_600_000_000), Cell::Number(25_568.75)),
        (Value::Time(337_500_000), Cell::Fractional(1.0 / 256.0)),
        (Value::Time(1), text("00:00:00.000001")),
    ] {
        assert_eq!(Cell::of(value), cell);
    }
}

#[test]
fn each_table_has_its_sheet_and_text_is_no_formula() {
    let tables = [table("a & b", &[("=name", Type::Text)]), wide(1)];
    let mut writer = XlsxWriter::new(Vec::new(), &tables, true, RowPlace::Disk).unwrap();
    for (n, text) in [(7, "=1+1"), (8, "https://example.com")] {
        writer.write(0, &batch(&tables[0], 1, |_, _| Value::Text(text.into()))).unwrap();
        writer.write(1, &batch(&tables[1], 1, |_, _| Value::Integer(n))).unwrap();
    }
    let mut zip = zip::ZipArchive::new(Cursor::new(writer.finish().unwrap())).unwrap();
    let [book, first, second] = ["workbook", "worksheets/sheet1", "worksheets/sheet2"]
        .map(|part| io::read_to_string(zip.by_name(&format!("xl/{part}.xml")).unwrap()).unwrap());
    assert!(book.contains("name=\"a &amp; b\""));
    assert!(first.contains("<t>=1+1</t>") && first.contains("state=\"frozen\""));
    assert!(!first.contains("<f>") && !first.contains("hyperlink"));
    assert!(second.contains("<v>7</v></c></row><row r=\"3\""), "{second}");
}

#[test]
fn what_no_workbook_holds_is_refused() {
    let named = |name: &str| table(name, &[("a", Type::Text)]);
    for name in ["", &"x".repeat(32), "a/b", "'a", "a\n", "HISTORY"] {
        assert!(check(&[named(name)]).unwrap_err().contains("cannot name a sheet"));
    }
    assert!(check(&[named("é"), named("É")]).unwrap_err().contains("one name"));
    assert!(check(&[wide(MAX_COLUMNS + 1)]).unwrap_err().contains("16385 columns"));
    assert_eq!(check(&[named(&"é".repeat(31)), wide(MAX_COLUMNS)]), Ok(()));
}

#[test]
fn a_full_cell_or_sheet_is_refused() {
    let tables = [table("t", &[("a", Type::Text)])];
    let mut writer = XlsxWriter::new(io::sink(), &tables, true, RowPlace::Disk).unwrap();
    let mut write = |rows, value: Value| writer.write(0, &batch(&tables[0], rows, |_, _| value.clone()));
    write(1, Value::Text("é".repeat(MAX_TEXT).into())).unwrap();
    let long = write(1, Value::Text("😀".repeat(MAX_TEXT / 2 + 1).into())).unwrap_err().to_string();
    assert!(long.contains("\"a\" in row 3 of \"t\" has more than the 32767 characters"), "{long}");
    write(MAX_ROWS - 3, Value::Null).unwrap();
    assert!(write(1, Value::Null).unwrap_err().to_string().contains("1048576 rows"));
}

#[test]
fn no_cell_takes_more_xml_than_its_estimate() {
    let texts =
        [" a ", "&<>", "\u{1}\u{ffff}", "_x0041_"].map(|text| (Type::Text, Value::Text(text.repeat(50).into())));
    let floats = [-f64::MAX, -f64::MIN_POSITIVE, -1.234_567_890_123_456_7e-5].map(|x| (Type::Float, Value::Float(x)));
    for (kind, value) in texts.into_iter().chain(floats) {
        let tables = [table("t", &[("a", kind)])];
        let mut writer = XlsxWriter::new(Vec::new(), &tables, false, RowPlace::Disk).unwrap();
        writer.write(0, &batch(&tables[0], 1, |_, _| value.clone())).unwrap();
        let mut zip = zip::ZipArchive::new(Cursor::new(writer.finish().unwrap())).unwrap();
        let xml = io::read_to_string(zip.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
        let written = &xml[xml.find("<c ").unwrap()..xml.find("</row>").unwrap()];
        assert!(written.len() as u64 <= Cell::of(value).max_xml_bytes(), "{written}");
    }
}
