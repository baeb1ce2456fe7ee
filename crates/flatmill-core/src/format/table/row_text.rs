//! A row as one JSON object, which is how messages show it and how a reject file holds it.

use std::ops::Range;

use super::columns::RowMember;
use super::notes::{RowSlice, TableNotes, slice_with};
use super::values::TableValue;
use crate::blocks::{Block, Record};

pub const ROW_TOO_LARGE: &str = "the row is larger than the limit of 64 MiB";
const USUAL_MEMBER_BYTES: usize = 32;

pub(super) struct RowText {
    pub json: String,
    /// Where each member's value lies in `json`.
    pub values: Vec<Range<usize>>,
}

impl RowText {
    pub(super) fn of_record(members: &[RowMember], block: &Block, record: &Record) -> RowText {
        let slices = TableNotes::slices(block);
        RowText::new(members, &slices[slice_with(slices, record.line)], record.line)
    }

    pub(super) fn new(members: &[RowMember], slice: &RowSlice, line: u64) -> RowText {
        let mut json = Vec::with_capacity(USUAL_MEMBER_BYTES * members.len());
        let mut values = Vec::with_capacity(members.len());
        json.push(b'{');
        for (index, member) in members.iter().enumerate() {
            json.extend((index > 0).then_some(b','));
            write_string(&member.key, &mut json);
            json.push(b':');
            let start = json.len();
            write_value(&slice.value(member.column, line), &mut json);
            values.push(start..json.len());
        }
        json.push(b'}');
        RowText { json: String::from_utf8(json).expect("JSON is UTF-8"), values }
    }
}

fn write_value(value: &TableValue<'_>, json: &mut Vec<u8>) {
    match value {
        TableValue::Null => json.extend_from_slice(b"null"),
        TableValue::Text(text) => write_string(text, json),
        _ if value.is_number_or_boolean() => value.spell(json),
        _ => {
            let mut text = Vec::new();
            value.spell(&mut text);
            write_string(str::from_utf8(&text).expect("a value is spelled in UTF-8"), json);
        }
    }
}

fn write_string(text: &str, json: &mut Vec<u8>) {
    serde_json::to_writer(json, text).expect("any text is a JSON string");
}
