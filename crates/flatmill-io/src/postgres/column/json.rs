//! Which texts `json` and `jsonb` hold.

use serde_json::Value;

pub(super) fn parse(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| format!("is not JSON: {error}"))
}

/// Unlike `json`, `jsonb` keeps the values and not their text.
pub(super) fn check_jsonb(text: &str) -> Result<(), String> {
    match count_keys(&parse(text)?) {
        None => Err("has a NUL".into()),
        Some(keys) if keys < count_colons(text) => Err("has a key twice, and would lose one of its values".into()),
        Some(_) => Ok(()),
    }
}

/// How many keys all the objects in a value have. `None` if a key or a text has a NUL.
fn count_keys(value: &Value) -> Option<usize> {
    let count_in_member =
        |(key, value): (&String, &Value)| Some(1 + count_keys(value).filter(|_| !key.contains('\0'))?);
    match value {
        Value::Object(members) => members.iter().map(count_in_member).sum(),
        Value::Array(items) => items.iter().map(count_keys).sum(),
        Value::String(text) if text.contains('\0') => None,
        _ => Some(0),
    }
}

/// Outside its strings, valid JSON has one colon for each key that is written.
fn count_colons(text: &str) -> usize {
    let mut bytes = text.bytes();
    let mut is_in_string = false;
    let mut colons = 0;
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b':' if !is_in_string => colons += 1,
            _ => {}
        }
    }
    colons
}
