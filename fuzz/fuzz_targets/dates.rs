//! Date patterns, one to a line, and lines to read with them.
#![no_main]

use flatmill_fuzz::{LONG_NULL, load, parts, quoted, read, read_both_ways};

libfuzzer_sys::fuzz_target!(|sample: &[u8]| {
    let (patterns, cells) = parts(sample);
    let Ok(patterns) = str::from_utf8(patterns) else { return };
    let formats = patterns.lines().map(quoted).collect::<Vec<_>>().join(", ");
    let locale = ["en_US", "de_DE", "cs_CZ", "ja_JP", "tr_TR"][cells.len() % 5];
    let errors = format!("[errors]\ninvalid_date.action = '{}'", ["discard", "read_possible"][cells.len() % 2]);
    for kind in ["date", "time", "datetime"] {
        let field = format!("width = 'rest'\ntype = '{kind}'\nformat = [{formats}]");
        read_both_ways(&format!("{errors}\n[defaults]\nlocale = '{locale}'"), &field, LONG_NULL, cells);
    }
    let fields = "[{ name = 'x', width = 'rest', type = 'datetime' }]";
    let writer = format!("output.datetime_format = {}\nrecord.fields = {fields}", quoted(patterns));
    if let Some(plan) = load(writer.as_bytes()) {
        let written = read(&plan, b"0001-01-01 00:00:00\n9999-12-31 23:59:59.999999").expect("both are valid");
        assert_eq!(written.rows[0].lines().count(), 2);
    }
});
