//! A row as one JSON object, which is how messages show it and how a reject file holds it.

use std::ops::Range;

use super::columns::RowMember;
use super::notes::{TableNotes, slice_with};
use super::values::TableValue;
use crate::blocks::{Block, Record};

pub const ROW_TOO_LARGE: &str = "the row is larger than the limit of 64 MiB";

pub(super) struct RowText {
    pub json: String,
    /// Where each member's value lies in `json`.
    pub values: Vec<Range<usize>>,
}

pub(super) fn row_text(members: &[RowMember], block: &Block, record: &Record) -> RowText {
    let slices = TableNotes::slices(block);
    let slice = &slices[slice_with(slices, record.line)];
    let mut json = String::from("{");
    let mut values = Vec::with_capacity(members.len());
    for (index, member) in members.iter().enumerate() {
        json.extend((index > 0).then_some(','));
        json += &quoted(&member.key);
        json.push(':');
        let start = json.len();
        json += &value_json(&slice.values(member.column)(slice.row(record.line)));
        values.push(start..json.len());
    }
    json.push('}');
    RowText { json, values }
}

fn value_json(value: &TableValue<'_>) -> String {
    let mut text = Vec::new();
    value.spell(&mut text);
    let text = String::from_utf8(text).expect("a value is spelled in UTF-8");
    match value {
        TableValue::Null => "null".into(),
        _ if value.is_number_or_boolean() => text,
        _ => quoted(&text),
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("any text is a JSON string")
}
