use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::TestRunner;

use super::*;
use crate::cleanse::kernel::PADDING;
use crate::job::Source;
use crate::plan::Plan;
use crate::value::column::value_at;

/// A type, a pattern for its cells, and restrictions that suit it.
const KINDS: [(&str, &str, &[&str]); 12] = [
    ("type = 'string'", "[abé0]{0,3}", &["one_of = ['a', 'ab', 'é', '0']", "min = 'ab'", "max = 'bé'"]),
    ("keep_spaces = true", "[ab]{0,2}", &["one_of = ['a', ' a', 'b ']", "min = ' b'", "pattern = ' ?[ab]+'"]),
    ("trim = '*'", "\\*?a{6,9}b?", &["one_of = ['aaaaaaa', 'aaaaaaab']", "max = 'aaaaaaab'", "pattern = '(aa)*b?'"]),
    ("type = 'integer'", "-?0?[0-9]{1,2}-?", &["one_of = ['0', '-1', '07', '12']", "min = -5", "max = 12"]),
    ("type = 'decimal', scale = 1", "-?[01]?\\.?[05]{0,2}", &["one_of = ['0.5', '1', '-5']", "min = -0.5", "max = 5"]),
    ("type = 'decimal', scale = 1, implied = true", "-?[015]{1,3}", &["one_of = ['0.5', '1']", "min = 0", "max = 5.1"]),
    (
        "type = 'integer', negative = ['CR', '<'], positive = 'DR', trim = '*CR'",
        "[*<]?-?[0-9]{1,2} ?(CR|cr|DR|DB|C)?",
        &["min = -5", "max = 12"],
    ),
    ("type = 'float'", "-?[01]\\.?[05]?(e1)?", &["one_of = ['0', '1.5']", "min = 0", "max = 1.5"]),
    ("type = 'integer', storage = 'overpunch'", "-?[0-9]{0,17}[0-9@-S{}]", &["min = -5", "max = 12"]),
    ("type = 'decimal', scale = 1, storage = 'overpunch_leading'", "[0-9@-S{}][0-9]{0,17}J?", &["min = 0"]),
    ("type = 'boolean'", "[ynYt]|no", &["one_of = ['true']"]),
    (
        "type = 'date', format = 'yyMMdd'",
        "2[45]0[12][23][019]",
        &["one_of = ['2024-02-29']", "min = '2024-01-30'", "max = '2025-01-21'"],
    ),
];
const FOR_ALL: [&str; 6] = [
    "required = true",
    "null = ['0', 'b']",
    "min_length = 2",
    "max_length = 3",
    "pattern = '[^1b]\\w*'",
    "pattern = '(?i)[A-Z0-9]{2,}'",
];

fn problems(log: BlockLog) -> Vec<(u32, Cause)> {
    log.problems.into_iter().map(|problem| (problem.record, problem.cause)).collect()
}

/// Reads some cells of a field by its kernel, and then each by the general path. With odds of 0 a cell is void, and
/// with 1 it is damaged.
fn compare<'a>(keys: &str, texts: impl Iterator<Item = (&'a [u8], u8)>) -> Result<(), TestCaseError> {
    let toml =
        format!("input = {{ unit = 'bytes', record_length = 99 }}\n[[record]]\nfields = [{{ name = 'x', {keys} }}]");
    let source = Source::new("job".into(), toml.into()).unwrap();
    let Plan { cleanser, .. } = Plan::new(&source, source.parse().unwrap()).unwrap();
    let (reader, policies) = (cleanser.rules[0].fields[0].reader.as_ref().unwrap(), &cleanser.policies);
    let mut bytes = Vec::new();
    let cell = |(text, odds): (&[u8], u8)| {
        bytes.extend(text);
        let cell = Cell::new(bytes.len() - text.len()..bytes.len());
        if odds == 0 { Cell::VOID } else { cell.damaged_if(odds == 1 && !text.trim_ascii().is_empty()) }
    };
    let cells: Vec<_> = texts.map(cell).collect();
    bytes.extend([0; PADDING]);
    let records: Vec<_> = (0..cells.len() as u32).collect();
    let from = FieldCells {
        field: 0,
        bytes: &bytes,
        cells: &cells,
        records: &records,
        active: None,
        encoding: "",
        short_records: &[],
    };
    let (mut quick, mut plain) = (BlockLog::default(), BlockLog::default());
    let column = reader.read(&from, policies, &mut quick);
    for (&cell, record) in cells.iter().zip(0..) {
        let value = reader.read_cell(cell, &from, &mut CellObserver { record, field: 0, policies, log: &mut plain });
        prop_assert_eq!(value_at(&column, record as usize), value);
    }
    prop_assert_eq!(problems(quick), problems(plain));
    Ok(())
}

fn run<S: Strategy>(cases: &S, test: impl Fn(S::Value) -> Result<(), TestCaseError>) {
    let config = flatmill_testing::config(500);
    TestRunner::new(config).run(cases, test).unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn kernels_find_what_the_general_path_finds() {
    let cases = select(&KINDS[..]).prop_flat_map(|(kind, cell, own)| {
        let cell = prop::string::string_regex(&format!(" ?({cell}|{cell}|{cell}|[x0b]?) ?")).unwrap();
        let cells = prop::collection::vec((cell, 0..30u8), 0..150);
        (Just(kind), subsequence([own, &FOR_ALL].concat(), 1..=3), cells)
    });
    run(&cases, |(kind, mut keys, texts)| {
        let mut seen = std::collections::HashSet::new();
        keys.retain(|key| seen.insert(key.split(' ').next()));
        let keys = format!("width = 12, {kind}, {}", keys.join(", "));
        compare(&keys, texts.iter().map(|(text, odds)| (text.as_bytes(), *odds)))
    });
}

/// The longest cell of a column picks the window in which all are trimmed and copied, so each length is tried.
#[test]
fn kernels_read_texts_of_any_length_as_the_general_path_does() {
    let cases = (1..=70usize).prop_flat_map(|longest| {
        let length = prop_oneof![Just(longest), 0..=longest];
        let cell = length.prop_flat_map(|length| {
            let text = prop::collection::vec(select(&b"ab "[..]), length);
            (text, 0..=length, 0..=length).prop_map(|(mut text, start, end)| {
                text[..start].fill(b' ');
                text[end.max(start)..].fill(b' ');
                text
            })
        });
        let keys = select(&["type = 'string'", "required = true", "keep_spaces = true", "max_length = 20"][..]);
        (keys, prop::collection::vec((cell, 0..30u8), 0..40))
    });
    run(&cases, |(keys, cells)| {
        compare(&format!("width = 70, {keys}"), cells.iter().map(|(text, odds)| (&text[..], *odds)))
    });
}

#[test]
fn kernels_read_stored_numbers_as_the_general_path_does() {
    let whole = |storage, most: usize| (Just(storage), select(&["'integer'", "'decimal', scale = 3"][..]), 1..=most);
    let float = (select(&["ieee", "ibm_float"][..]), Just("'float'"), select(&[4, 8][..]));
    let fields = prop_oneof![whole("packed", 20), whole("binary", 16), whole("unsigned_binary", 16), float];
    let cases = fields.prop_flat_map(|(storage, kind, width)| {
        let digits = (0..10u8, 0..10u8).prop_map(|(high, low)| high << 4 | low);
        let byte = prop_oneof![12 => digits, 1 => any::<u8>(), 1 => select(&[0, 0x20, 0x40, 0x7F, 0x80, 0xFF][..])];
        let cell = (prop::collection::vec(byte, width), 0..=width, select(&[0, 0, 0x40, 0xFF][..]), 8..16u8);
        let cell = cell.prop_map(move |(mut bytes, leading, filler, sign)| {
            bytes[width - 1] = bytes[width - 1] & 0xF0 | sign;
            bytes[..leading].fill(filler);
            bytes
        });
        let null = format!("null = '{}'", "40".repeat(width));
        let more =
            vec![null, "required = true".into(), "min = -5".into(), "max = 900".into(), "pattern = '.*C'".into()];
        let keys = subsequence(more, 0..=2).prop_map(move |more| {
            format!("width = {width}, storage = '{storage}', type = {kind}, {}", more.join(", "))
        });
        (keys, prop::collection::vec((cell, 0..30u8), 0..100))
    });
    run(&cases, |(keys, cells)| {
        let cells =
            cells.iter().map(|(bytes, odds)| (if *odds == 2 { &[] } else { &bytes[..] }, u8::min(*odds, 1) * 2));
        compare(keys.trim_end_matches(", "), cells)
    });
}
