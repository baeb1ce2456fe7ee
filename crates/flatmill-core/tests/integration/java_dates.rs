//! Date patterns against Java's own reading and writing. Needs `java`, 17 or later.

use std::cell::Cell;
use std::collections::HashMap;
use std::process::Command;
use std::sync::LazyLock;

use flatmill_core::value::Type;
use flatmill_core::value::date::{DateReader, DateWriter, Locale};

static ORACLE: LazyLock<String> = LazyLock::new(|| {
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java/Dates.java");
    let seed = flatmill_testing::seed().to_string();
    let output = Command::new("java").args(["-Dfile.encoding=UTF-8", program, &seed]).output();
    let output = output.expect("java is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
});

#[derive(Debug)]
struct Case {
    kind: Type,
    pattern: &'static str,
    locale: &'static str,
    text: &'static str,
    value: i64,
}

fn cases(table: &str) -> Vec<Case> {
    // Only one test starts Java, but each must name the seed if it fails.
    flatmill_testing::seed();
    let rows = ORACLE.lines().filter_map(|line| line.strip_prefix(table)?.strip_prefix('\t'));
    let cases = Vec::from_iter(rows.map(|row| {
        let [kind, pattern, locale, text, value] = Vec::from_iter(row.split('\t'))[..] else { panic!("{row}") };
        let kind = [Type::Date, Type::Time, Type::DateTime].into_iter().find(|each| each.name() == kind).unwrap();
        Case { kind, pattern, locale, text, value: value.parse().unwrap() }
    }));
    assert!(cases.len() > 1000, "{table} has only {} cases", cases.len());
    cases
}

fn assert_all_read(cases: &[Case], agrees: impl Fn(&DateReader, &Case) -> bool) {
    let mut readers = HashMap::new();
    let wrong = Vec::from_iter(cases.iter().filter(|case| {
        let reader = readers.entry((case.pattern, case.locale)).or_insert_with(|| {
            DateReader::new(case.kind, &[case.pattern.into()], &Locale::named(case.locale).unwrap(), 2000).unwrap()
        });
        !agrees(reader, case)
    }));
    let lines = Vec::from_iter(wrong.iter().map(|case| format!("{case:?}")));
    assert!(wrong.is_empty(), "{} of {} differ:\n{}", wrong.len(), cases.len(), lines.join("\n"));
}

#[test]
fn reads_what_java_writes() {
    assert_all_read(&cases("read"), |reader, case| {
        [case.text, &case.text.to_uppercase()]
            .iter()
            // Only names may change their case, and quoted text may not.
            .take(if case.pattern.contains("clock") { 1 } else { 2 })
            .all(|text| reader.read(text) == Ok(case.value))
    });
}

#[test]
fn writes_what_java_writes() {
    for case in cases("write") {
        let mut out = Vec::new();
        DateWriter::new(case.kind, case.pattern).unwrap().write(case.value, &mut out);
        assert_eq!(String::from_utf8(out).unwrap(), case.text, "{case:?}");
    }
}

#[test]
fn rolls_over_as_lenient_java_does() {
    assert_all_read(&cases("lenient"), |reader, case| reader.read_possible(case.text) == Some(case.value));
}

#[test]
fn no_locale_reads_a_month_of_java_as_another() {
    let mut cases = cases("month");
    cases.retain(|case| Locale::named(case.locale).is_some());
    let read = Cell::new(0);
    assert_all_read(&cases, |reader, case| {
        reader.read(case.text).ok().inspect(|_| read.set(read.get() + 1)).is_none_or(|value| value == case.value)
    });
    println!("{} of {} names are read", read.get(), cases.len());
    assert!(read.get() > 5000 && read.get() * 4 > cases.len() * 3);
}
