//! Which texts `json` and `jsonb` hold.

use serde_json::Value;

use super::number::check_written_size;

pub(super) fn parse(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| format!("is not JSON: {error}"))
}

/// Unlike `json`, `jsonb` keeps the values and not their text.
pub(super) fn check_jsonb(text: &str) -> Result<(), String> {
    let keys = count_keys(&parse(text)?);
    let written_keys = check_spelling(text)?;
    match keys {
        None => Err("has a NUL".into()),
        Some(keys) if keys < written_keys => Err("has a key twice, and would lose one of its values".into()),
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

/// Checks the size of each number in valid JSON, and gives how many keys are written: each has a colon.
fn check_spelling(text: &str) -> Result<usize, String> {
    let bytes = text.as_bytes();
    let mut is_in_string = false;
    let mut colons = 0;
    let mut at = 0;
    while let Some(byte) = bytes.get(at) {
        let mut length = 1;
        match byte {
            b'\\' => length = 2,
            b'"' => is_in_string = !is_in_string,
            b':' if !is_in_string => colons += 1,
            b'0'..=b'9' if !is_in_string => {
                length = bytes[at..]
                    .iter()
                    .take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'))
                    .count();
                check_written_size(&text[at..at + length]).map_err(|why| format!("has a number that {why}"))?;
            }
            _ => {}
        }
        at += length;
    }
    Ok(colons)
}
