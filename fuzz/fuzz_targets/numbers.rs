//! Four bytes that choose a numeric field, then its cells: lines of text, or stored numbers end to end.
#![no_main]

use flatmill_fuzz::{LONG_NULL, read_both_ways};

const STORAGES: [&str; 8] =
    ["text", "overpunch", "overpunch_leading", "packed", "binary", "unsigned_binary", "ieee", "ibm_float"];
const KEYS: [&str; 6] = [
    "implied = true",
    "round = true",
    "decimal_separator = ','",
    "thousands_separator = \"'\"",
    "trim = '*0'",
    "min = -5\nmax = 1000",
];

libfuzzer_sys::fuzz_target!(|sample: &[u8]| {
    let Some((choices, cells)) = sample.split_first_chunk() else { return };
    let [kind, width, scale, flags] = choices.map(usize::from);
    let (storage, width, encoding) = (kind % 8, 1 + width % 44, ["latin1", "cp037"][flags >> 7]);
    let kind = ["'integer'", &format!("'decimal'\nscale = {}", scale % 40), "'float'"][kind / 8 % 3].to_owned();
    let keys: Vec<_> = (0..KEYS.len()).filter(|key| flags >> key & 1 == 1).map(|key| KEYS[key]).collect();
    let field = format!("width = {width}\ntype = {kind}\nstorage = '{}'\n{}", STORAGES[storage], keys.join("\n"));
    if storage < 3 {
        let input = format!("[input]\nencoding = '{encoding}'\n[errors]\nshort_line.action = 'read_possible'");
        read_both_ways(&input, &field, LONG_NULL, cells);
    } else {
        // No kernel matches a stored number with a pattern.
        let input = format!("[input]\nencoding = '{encoding}'\nrecord_length = {width}");
        read_both_ways(&input, &field, "pattern = '.*'", &cells[..cells.len() / width * width]);
    }
});
