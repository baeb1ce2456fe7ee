//! An expression over a field of each type, and rows beyond the usual ones.
#![no_main]

use flatmill_fuzz::{load, parts, quoted, read};

const JOB: &str = "
input = { format = 'delimited', header = false }
[[record]]
fields = [
  { name = 'a', type = 'integer' },
  { name = 'b', type = 'integer' },
  { name = 'm', type = 'decimal', scale = 2 },
  { name = 'f', type = 'float' },
  { name = 's' },
  { name = 'p', type = 'boolean' },
  { name = 'd', type = 'date' },
  { name = 't', type = 'datetime' },
";
const ROWS: &str = "\
7,2,1.25,2.675,12,y,2024-02-29,2024-02-29 12:00:00
-9223372036854775808,-1,-999999999999999999999999999999999999.99,-1e308,Straße İ%,n,0001-01-01,0001-01-01 00:00:00
9223372036854775807,0,0,5e-324,2020-01-31,y,9999-12-31,9999-12-31 23:59:59.999999
,3,,,,,,
";

// Small blocks hold a row each, so `read` checks that no row's value or failure depends on its neighbours.
libfuzzer_sys::fuzz_target!(|sample: &[u8]| {
    let (expression, rows) = parts(sample);
    let Ok(expression) = str::from_utf8(expression) else { return };
    if let Some(plan) = load(format!("{JOB}{{ name = 'x', value = {} }}]", quoted(expression)).as_bytes()) {
        let _ = read(&plan, &[ROWS.as_bytes(), rows].concat());
    }
});
