//! What the page offers in its lists.

use flatmill_core::encoding::Encoding;
use flatmill_core::job::RuleName;
use flatmill_import::Kind;
use serde_json::{Value, json};

pub(crate) fn catalogue() -> Value {
    let layouts = flatmill::layouts().map(|(name, job)| json!({ "name": name, "title": flatmill::layout_title(job) }));
    let rule = |(name, keys): (&str, &[&str])| json!({ "name": name, "keys": Vec::from_iter(keys.iter().map(key)) });
    json!({
        "layouts": Vec::from_iter(layouts),
        "imports": Kind::ALL.map(Kind::name),
        "encodings": Vec::from_iter(Encoding::names()),
        "rules": RuleName::ALL.map(RuleName::spelling).map(rule),
    })
}

fn key(&name: &&str) -> Value {
    let (kind, choices) = match name {
        "count" | "from_offset" | "to_offset" | "offset" | "length" | "width" => ("number", &[][..]),
        "to" => ("choice", &["lf", "crlf", "cr"][..]),
        _ => ("text", &[][..]),
    };
    let required = !matches!(name, "char" | "width" | "replacement");
    json!({ "name": name, "type": kind, "required": required, "choices": choices })
}
