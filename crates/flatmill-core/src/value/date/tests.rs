//! The rules of reading and writing, case by case, and the tuned path against the general one.

use proptest::prelude::*;

use super::InvalidDate::*;
use super::*;
use crate::value::Type::{self, Date, DateTime, Time};
use crate::value::civil::{DAY_RANGE, MICROS_PER_DAY};

/// Patterns are separated by `|`.
fn try_reader(kind: Type, patterns: &str, locale: &str) -> Result<DateReader, PatternError> {
    let patterns: Vec<String> = patterns.split_terminator('|').map(String::from).collect();
    DateReader::new(kind, &patterns, &Locale::named(locale).unwrap(), 1969)
}

fn reader(kind: Type, patterns: &str) -> DateReader {
    try_reader(kind, patterns, "en").unwrap()
}

/// The value of an ISO text, by jiff.
fn value(kind: Type, iso: &str) -> i64 {
    let stamp = match kind {
        Date => format!("{iso}T00:00"),
        Time => format!("1970-01-01T{iso}"),
        _ => iso.into(),
    };
    let since = stamp.parse::<jiff::civil::DateTime>().unwrap().duration_since(jiff::civil::date(1970, 1, 1).into());
    since.as_micros() as i64 / if kind == Date { MICROS_PER_DAY } else { 1 }
}

fn written(kind: Type, pattern: &str, value: i64) -> Vec<u8> {
    let mut out = Vec::new();
    DateWriter::new(kind, pattern).unwrap().write(value, &mut out);
    out
}

fn assert_reads(kind: Type, cases: &[(&str, &str, Result<&str, InvalidDate>)]) {
    for &(patterns, text, expected) in cases {
        assert_eq!(reader(kind, patterns).read(text), expected.map(|iso| value(kind, iso)), "{text} as {patterns}");
    }
}

#[test]
fn dates() {
    let cases = [
        ("", "2024-02-29", Ok("2024-02-29")),
        ("", "2024-2-9", Err(Mismatch)),
        ("", "2024-02-29T00:00", Err(Mismatch)),
        ("", "0000-01-01", Err(Impossible)),
        ("yyyyMMdd", "19000229", Err(Impossible)),
        ("yyyyMMdd", "2024011", Err(Mismatch)),
        ("yyyyMMdd", "202401é", Err(Mismatch)),
        ("yyyyMMdd", "202401011", Err(Mismatch)),
        ("dd/MM/yyyy", "1/2/2024", Ok("2024-02-01")),
        ("dd/MM/yyyy", "1/2/24", Err(Mismatch)),
        ("dd/MM/yyyy", "001/2/2024", Err(Mismatch)),
        ("dd/MM/yy", "1/2/68", Ok("2068-02-01")),
        ("dd/MM/yy", "1/2/69", Ok("1969-02-01")),
        ("dd/MM/yy", "1/2/1868", Ok("1868-02-01")),
        ("dd/MM/yy", "1/2/868", Err(Mismatch)),
        ("dd/MM/yy", "1/2/8", Err(Mismatch)),
        ("ddMMyy", "01022024", Err(Mismatch)),
        ("yyyy-MMdd", "2024-111", Err(Mismatch)),
        ("d.MMyyyy", "1.022024", Ok("2024-02-01")),
        ("Mdyyyy", "1252024", Err(InvalidDate::Ambiguous)),
        ("Mdyyyy", "1092024", Err(InvalidDate::Ambiguous)),
        ("Mdyyyy", "152024", Ok("2024-01-05")),
        ("dMyyyy", "2512024", Ok("2024-01-25")),
        ("Mddyyyy", "1112024", Ok("2024-01-11")),
        ("Mddyyyy", "11012024", Ok("2024-11-01")),
        ("yyyy-MM-dd00", "2024-01-1000", Ok("2024-01-10")),
        ("yyyyDDD", "2024366", Ok("2024-12-31")),
        ("yyyyDDD", "2023366", Err(Impossible)),
        ("yyyyDDD", "2023000", Err(Impossible)),
        ("ddMMMyy", "5SEPT2024", Ok("2024-09-05")),
        ("dd.MMM.yyyy", "05.jan.2024", Ok("2024-01-05")),
        ("dd.MMM.yyyy", "05.jan..2024", Ok("2024-01-05")),
        ("yyyy dd MMM'T'HH", "2024 05 SEPT10", Ok("2024-09-05")),
        ("d MMM yyyy", "5 Ju 2024", Err(Mismatch)),
        ("EEEMMMddyyyy", "SunDec012024", Ok("2024-12-01")),
        ("EEE d MMM ''yy", "Mon 1 Dec '24", Err(Impossible)),
        ("yyyy-MM-dd HH:mm", "2024-01-31 25:00", Err(Impossible)),
        ("yyyy-MM-dd HH:mmX", "2024-01-31 23:00-02", Ok("2024-02-01")),
        ("yyyy-MM-ddXXX", "2024-01-31+02:00", Ok("2024-01-31")),
        ("dd/MM/yyyy|MM/dd/yyyy", "01/02/2024", Err(Ambiguous)),
        ("dd/MM/yyyy|MM/dd/yyyy", "02/02/2024", Ok("2024-02-02")),
        ("dd/MM/yyyy|MM/dd/yyyy", "02/13/2024", Ok("2024-02-13")),
        ("dd/MM/yyyy|MM/dd/yyyy", "13/02/2024", Ok("2024-02-13")),
    ];
    assert_reads(Date, &cases);
}

#[test]
fn times() {
    let cases = [
        ("", "13:45", Ok("13:45")),
        ("", "13:45:01,5", Ok("13:45:01.5")),
        ("", "13:45:01.123456000", Ok("13:45:01.123456")),
        ("", "13:45:01.1234567", Err(TooPrecise)),
        ("", "13:45:01.", Err(Mismatch)),
        ("", "13:45Z", Err(Mismatch)),
        ("HHmmss", "240000", Err(Impossible)),
        ("HHmmss", "235960", Err(Impossible)),
        ("HHmmssSS", "12000005", Ok("12:00:00.05")),
        ("H:m:s.SSS", "1:2:3.5", Ok("01:02:03.5")),
        ("Hmm", "930", Ok("09:30")),
        ("Hmm", "1030", Ok("10:30")),
        ("h:mm a", "12:05 am", Ok("00:05")),
        ("h:mm a", "12:05 P.M.", Ok("12:05")),
        ("h:mm a", "0:05 AM", Err(Impossible)),
        ("h:mm a", "13:05 PM", Err(Impossible)),
        ("HH:mm a", "01:05 PM", Err(Impossible)),
        ("HH:mmXXX", "00:30+01:00", Ok("23:30")),
        ("yyyyMMddHHmm", "202402301200", Err(Impossible)),
    ];
    assert_reads(Time, &cases);
}

#[test]
fn datetimes() {
    let cases = [
        ("", "2024-01-31 13:45", Ok("2024-01-31T13:45")),
        ("", "1969-12-31T23:59:59.999999Z", Ok("1969-12-31T23:59:59.999999")),
        ("", "2024-01-31T23:45-00:30", Ok("2024-02-01T00:15")),
        ("", "2024-01-31T13:45+1", Err(Mismatch)),
        ("", "2024-01-31T13:45+01:60", Err(Impossible)),
        ("", "2024-01-31T13:45+18:01", Err(Impossible)),
        ("", "0001-01-01T00:00+01", Err(Impossible)),
        ("", "9999-12-31T23:00-0100", Err(Impossible)),
        ("yyyyMMdd", "20240131", Ok("2024-01-31T00:00")),
        ("yyyyMMdd HH Z", "20240131 10 GMT+02:00", Ok("2024-01-31T08:00")),
        ("yyyyMMdd HH Z", "20240131 10 EST", Err(Mismatch)),
    ];
    assert_reads(DateTime, &cases);
}

#[test]
fn reading_what_is_possible() {
    for (kind, patterns, text, expected) in [
        (Date, "yyyyMMdd", "20230231", Some("2023-03-03")),
        (Date, "yyyyMMdd", "20240131999", Some("2024-01-31")),
        (Date, "yyyyMMdd", "20241301", None),
        (Date, "yyyyMMdd", "00000000", None),
        (Date, "yyyyMMdd", "99991232", None),
        (Date, "yyyyMMdd", "00010100", None),
        (Date, "yyyyDDD", "2023366", Some("2024-01-01")),
        (Date, "", "2024-01-31T10:00", Some("2024-01-31")),
        (Date, "dd/MM/yyyy", "31/01/20245", None),
        (Date, "dd/MM/yyyy|MM/dd/yyyy", "01/02/2024 x", None),
        (Date, "yyMMdd|ddMMyy", "310130 x", None),
        (Date, "yyMMdd|ddMMyy", "150199 x", Some("1999-01-15")),
        (Time, "HH:mm|HH:mm:ss", "10:20:30 x", Some("10:20:30")),
        (Time, "HH:mm", "24:00", None),
        (Time, "", "10:20:30.1234567", Some("10:20:30.123456")),
        (DateTime, "", "2024-01-31T10:00+01:3", None),
    ] {
        let expected = expected.map(|iso| value(kind, iso));
        assert_eq!(reader(kind, patterns).read_possible(text), expected, "{text} as {patterns}");
    }
}

#[test]
fn names_of_a_locale() {
    for (locale, name, month) in [
        ("de", "MÄRZ", Some(3)),
        ("DE-de", "Mrz.", Some(3)),
        ("de_AT", "Jän", Some(1)),
        ("de", "October", None),
        ("cs", "červen", Some(6)),
        ("cs", "ČERVENEC", Some(7)),
        ("cs", "července", Some(7)),
        ("cs", "čer", None),
        ("fr", "jui", None),
        ("tr", "MAYIS", Some(5)),
        ("tr", "NİSAN", Some(4)),
        ("ja", "11月", Some(11)),
        ("no", "des", Some(12)),
    ] {
        let found = try_reader(Date, "d MMM yyyy", locale).unwrap().read(&format!("1 {name} 2024")).ok();
        assert_eq!(found, month.map(|month| value(Date, &format!("2024-{month:02}-01"))), "{name} in {locale}");
    }
    assert!(["", "xx", "de_XX", "de_", "german"].iter().all(|name| Locale::named(name).is_none()));
}

#[test]
fn two_digit_years_follow_first_year() {
    let read = |first_year, text| {
        DateReader::new(Date, &["yyMMdd".into()], &Locale::default(), first_year).unwrap().read(text)
    };
    assert_eq!(read(1900, "000101"), Ok(value(Date, "1900-01-01")));
    assert_eq!(read(1950, "490101"), Ok(value(Date, "2049-01-01")));
    for first_year in [9950, -70, i32::MAX, i32::MIN] {
        assert_eq!(read(first_year, "490101"), Err(Impossible));
    }
}

#[test]
fn a_mistaken_pattern_names_its_fix() {
    for (kind, pattern, fix) in [
        (Date, "yyyy-mm-dd", "MM is the month"),
        (Date, "yyyy-MM-DD", "the day of the month is dd"),
        (Date, "YYYY-MM-dd", "the year is yyyy"),
        (Date, "yyyy-MM", "needs a year, month and day"),
        (Date, "%Y-%m-%d", "strftime"),
        (Date, "ddd MM yyyy", "EEE"),
        (Date, "yyyy-MM-dd'", "not closed"),
        (Date, "'today'", "no pattern letters"),
        (Date, "XyyyyMMdd", "zone"),
        (DateTime, "yyyy-MM-ddTHH:mm", "as in 'T'"),
        (DateTime, "yyyy-MM-dd HH:MM", "mm the minute"),
        (DateTime, "yyyy-MM-dd hh:mm", "needs a for AM or PM"),
        (DateTime, "yyyy-MM-dd a", "no hour"),
        (Time, "HH:MM", "mm the minute"),
        (Time, "HH:mm:SS", "the second is ss"),
        (Time, "HH:ss", "no minutes"),
        (Time, "HH hh a", "hour twice"),
        (Time, "mm:ss", "needs an hour"),
    ] {
        let error = try_reader(kind, &format!("yyyyMMddHH|{pattern}"), "en").err().expect(pattern);
        assert!(error.index == 1 && error.message.contains(pattern) && error.message.contains(fix), "{error:?}");
    }
    for (kind, pattern) in [(Date, "yyyy-mm-dd"), (Date, "yyyy-MM-DD"), (Time, "HH:MM"), (Time, "hh:mm"), (Date, "")] {
        assert!(DateWriter::new(kind, pattern).is_err(), "{pattern}");
    }
}

#[test]
fn says_what_it_expects() {
    assert_eq!(reader(Time, "HH:mm|HHmm").expected(), "a time like HH:mm or HHmm");
    assert_eq!(reader(Date, "").expected(), "an ISO 8601 date such as 2024-01-31");
}

#[test]
fn a_written_pattern_may_leave_out_or_add_parts() {
    assert_eq!(written(Date, "MMMM yyyy", value(Date, "0987-03-04")), b"March 0987");
    assert_eq!(written(Date, "d/M/yy HH:mm", value(Date, "1969-03-04")), b"4/3/69 00:00");
}

#[test]
fn only_fixed_places_are_quick() {
    for patterns in
        ["d/M/yyyy", "ddMMMyyyy", "yyyyMMdd|yyMMdd", "yyyy年MM月dd日", "yyyyMMdd'a tail that makes it long'"]
    {
        assert!(reader(Date, patterns).quick().is_none(), "{patterns}");
    }
}

/// The type, the pattern to read by, and the pattern to write by if that is another.
const QUICK: &[(Type, &str, Option<&str>)] = &[
    (Date, "yyyyMMdd", None),
    (Date, "ddMMyyyy", None),
    (Date, "--yyMMdd", None),
    (Date, "MM/dd/yy", None),
    (Date, "yyyyDDD", None),
    (Date, "yyyyMMddHHmm", None),
    (Date, "yyyyMMdd'a tail that fills it all'", None),
    (Date, "", Some("yyyy-MM-dd")),
    (Time, "HHmm", None),
    (Time, "HHmmssS", None),
    (Time, "HH:mm:ss.SSSSSSSSS", None),
    (Time, "", Some("HH:mm:ss")),
    (DateTime, "yyyyMMdd", None),
    (DateTime, "yyyyMMddHHmmssSSS", None),
    (DateTime, "'since 'yyyy-MM-dd-HH.mm.ss.SSSSSS", None),
    (DateTime, "", Some("yyyy-MM-dd HH:mm:ss")),
    (DateTime, "", Some("yyyy-MM-dd'T'HH:mm:ss")),
];

proptest! {
    #![proptest_config(flatmill_testing::config(1500))]

    #[test]
    fn quick_agrees_with_read(
        days in DAY_RANGE,
        time in 0..MICROS_PER_DAY,
        noise in any::<[u8; 32]>(),
        damage in prop::collection::vec((0..32usize, prop_oneof![b'/'..=b':', any::<u8>()]), 0..3),
    ) {
        for &(kind, pattern, spelling) in QUICK {
            let reader = reader(kind, pattern);
            let quick = reader.quick().expect(pattern);
            let cell = written(DateTime, spelling.unwrap_or(pattern), i64::from(days) * MICROS_PER_DAY + time);
            prop_assert_eq!(cell.len(), quick.width());
            let mut window = noise;
            window[..cell.len()].copy_from_slice(&cell);
            for &(at, byte) in &damage {
                window[at % cell.len()] = byte;
            }
            let text = String::from_utf8_lossy(&window[..cell.len()]);
            let found = quick.read(&window);
            let words = [0, 1].map(|at| u64::from_le_bytes(window.as_chunks().0[at]));
            if let Some((days, sure)) = quick.days_only().map(|days| days.read(words)) {
                let in_leap_century = found.is_some_and(|days| crate::value::civil::date(days as i32).0.is_multiple_of(400));
                prop_assert!(sure.then_some(i64::from(days)) == found || (!sure && in_leap_century), "{}", pattern);
            }
            if found.is_some() || (damage.is_empty() && !(pattern.ends_with('D') && text.ends_with("366"))) {
                prop_assert_eq!(found, reader.read(&text).ok(), "{} as {}", text, pattern);
            }
        }
    }
}
