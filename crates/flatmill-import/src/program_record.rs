//! The record that the variables of a SAS or Stata program make.

use std::collections::HashMap;

use crate::draft::{Draft, Table, Value};
use crate::field::{self, UniqueNames};
use crate::missing::MissingCodes;
use crate::variable::Variable;

/// Adds the fields to `record`. `commented` are the codes that stand in comments. `labels` are by lower-case name.
/// `length` is that of a line, where the program states it.
pub(crate) fn record(
    mut record: Table,
    codes: &MissingCodes<'_>,
    commented: &MissingCodes<'_>,
    labels: &HashMap<String, String>,
    length: Option<u32>,
    draft: &mut Draft,
) -> Table {
    let variables = codes.variables;
    let mut unique = UniqueNames::default();
    let names: Vec<_> = variables.iter().map(|variable| unique.noted(&variable.name, variable.line, draft)).collect();
    let hidden: Vec<_> = names.iter().map(|name| unique.free(&format!("_{name}_read"))).collect();
    let mut fields = Vec::new();
    for (index, Variable { name, line, start, width, .. }) in variables.iter().enumerate() {
        let named = Table::named(&names[index]).at(*line);
        let mut field = named.clone().with("start", *start).with("width", *width).and(codes.keys(index));
        if let Some(value) = codes.value(index, &hidden) {
            fields.push(field.with("name", hidden[index].as_str()).with("hidden", true));
            field = named.with("value", value);
        }
        if let Some(label) = labels.get(&name.to_lowercase()).filter(|label| !label.trim().is_empty()) {
            field.remark(label.trim());
        }
        if let Some(remark) = commented.remark(index) {
            field.remark(remark);
        }
        fields.push(field);
    }
    commented.note_comments(draft);
    if let Some(filter) = codes.filter(&hidden, draft) {
        record.set("filter", filter);
    }

    let length = match draft.input().get("record_length") {
        Some(&Value::Number(length)) => u32::try_from(length).ok(),
        _ => length,
    };
    match length {
        Some(length) if variables.iter().all(|variable| variable.after() <= length) => _ = record.set("length", length),
        Some(_) => {}
        None => _ = record.comment(field::ON_PARTIAL_LAYOUTS),
    }
    record.with("fields", fields)
}

/// Sets the keys for what both tools do with every file: they count bytes, and take a point for a missing value.
pub(crate) fn conventions(tool: &str, draft: &mut Draft) {
    draft.input().set_because("unit", "bytes", format!("as {tool} counts columns"));
    draft.table("defaults").set_because("null", vec!["."], "a missing value");
}
