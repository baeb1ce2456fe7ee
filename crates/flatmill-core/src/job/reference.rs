//! Writes `docs/reference/keys.md` from the declarations.

use crate::problem::show::listed;
use std::fmt::Write;
use std::ptr;

use serde_json::Value;

use super::choice::Choice;
use super::field::inherited_default;
use super::format::InputFormat;
use super::key::{Key, KeyValue, ValueType};
use super::needs::TEXT_TO_READ;
use super::output_format::OutputFormat;
use super::preprocess::RuleName;
use super::requirement::{Condition, Requirement};
use super::top_level::Job;

const OPENING: &str = "\
# Job keys

Every key of a job, by table. A job that sets a key where it does not apply is refused, with the key's line. Where
the column \"Applies\" has several conditions, all must hold; where it is empty, the key applies everywhere. A field
is computed if it has `value`, and is a group if it has `fields`.

This page is generated from the declarations in `crates/flatmill-core/src/job`. `flatmill generate schema` prints
the same keys as a JSON Schema for editors.
";

/// The page, in Markdown.
pub(super) fn reference() -> String {
    let mut page = String::from(OPENING);
    let tables = Job::value_type().tables();
    for &(table, keys) in &tables {
        let _ = write!(page, "\n## {}\n\n", title(table));
        page.push_str("| Key | Type | Default | Applies | Meaning |\n|---|---|---|---|---|\n");
        for key in keys {
            let cells = [
                format!("`{}`", key.name),
                type_in_words(&(key.value_type)()),
                default_in_words(table, key),
                where_it_applies(table, key),
                key.help.to_owned(),
            ];
            let _ = writeln!(page, "| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
        }
    }
    page.push_str("\n## Input formats\n\n| `format` | Reads |\n|---|---|\n");
    for format in InputFormat::CHOICES {
        let _ = writeln!(page, "| `{format}` | {} |", format.help());
    }
    page
}

/// Names a table by the keys that take it.
fn title(table: &str) -> String {
    let mut holders: Vec<&Key> = Vec::new();
    let mut holding_table = "";
    for (name, keys) in Job::value_type().tables() {
        for key in keys.iter().filter(|key| (key.value_type)().table().is_some_and(|(taken, _)| taken == table)) {
            if holders.iter().all(|holder| holder.name != key.name) {
                holders.push(key);
                holding_table = name;
            }
        }
    }
    match (holding_table, &holders[..]) {
        (_, []) => "The top level".into(),
        ("Job", [key]) if matches!((key.value_type)(), ValueType::Table(..)) => format!("`[{}]`", key.name),
        ("Job", [key]) => format!("`[[{}]]`", key.name),
        ("Errors", _) => "Each error".into(),
        _ => listed(holders.iter().map(|key| format!("`{}`", key.name)), "and"),
    }
}

fn type_in_words(value_type: &ValueType) -> String {
    match value_type {
        ValueType::Text => "text".into(),
        ValueType::Number => "whole number".into(),
        ValueType::Flag => "true or false".into(),
        ValueType::Literal => "text or number".into(),
        ValueType::NamedValues => "table of names and values".into(),
        ValueType::Words(words) => listed(words.iter().map(|(word, _)| format!("`{word}`")), "or"),
        ValueType::Either(types) => listed(types.iter().map(type_in_words), "or"),
        ValueType::List(inner) => format!("list, each a {}", type_in_words(inner)),
        ValueType::OneOrList(inner) => format!("{} or list", type_in_words(inner)),
        ValueType::Table(table, _) => {
            let title = title(table).to_lowercase().replace(' ', "-");
            format!("[table](#{})", title.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""))
        }
    }
}

fn default_in_words(table: &str, key: &Key) -> String {
    let default = |key: &Key| key.default.map(|default| format!("`{}`", in_toml(&default())));
    if let Some(inherited) = inherited_default(table, key) {
        return default(inherited).map_or("As in `[defaults]`".into(), |usual| format!("As in `[defaults]`: {usual}"));
    }
    let is_flag = matches!((key.value_type)(), ValueType::Flag);
    key.unset.map(str::to_owned).or_else(|| default(key)).or(is_flag.then(|| "`false`".into())).unwrap_or_default()
}

fn in_toml(value: &Value) -> String {
    toml::Value::try_from(value).expect("a default is a value that a job can hold").to_string()
}

fn where_it_applies(table: &str, key: &Key) -> String {
    let mut conditions: Vec<_> = key.needs.iter().map(|need| requirement_in_words(need)).collect();
    if table == "Rule" && key.name != "rule" {
        let rules = RuleName::CHOICES.iter().filter(|rule| rule.keys().contains(&key.name));
        conditions.push(format!("the rule is {}", one_of(rules)));
    }
    conditions.join("; ")
}

fn requirement_in_words(requirement: &Requirement) -> String {
    if ptr::eq(requirement, &TEXT_TO_READ) {
        return "read, or computed as text".into();
    }
    in_words(&requirement.condition, "")
}

/// `owner` names the table whose keys the condition is about, or is empty for the key's own table.
fn in_words(condition: &Condition, owner: &str) -> String {
    let inner = |condition: &Condition| in_words(condition, owner);
    if let Some(formats) = input_formats(condition) {
        return formats_in_words(&formats);
    }
    if let Some((key, words)) = key_words(condition) {
        return format!("`{owner}{key}` is {}", one_of(words));
    }
    match *condition {
        Condition::Output(test) => {
            format!("{} output", one_of(OutputFormat::CHOICES.iter().filter(|&&format| test(format))))
        }
        Condition::Type(types) => format!("the type is {}", one_of(types)),
        Condition::Has("value") => "computed".into(),
        Condition::Has("fields") => "a group".into(),
        Condition::Has(key) => format!("with `{owner}{key}`"),
        Condition::In(path, condition) => {
            in_words(condition, &path.iter().flat_map(|key| [key, "."]).collect::<String>())
        }
        Condition::Under(key) => format!("in `{key}`"),
        Condition::InGroup => "in a group".into(),
        Condition::Not(condition) => negated(&inner(condition)),
        Condition::Any(conditions) => conditions.iter().map(inner).collect::<Vec<_>>().join(", or "),
        Condition::All(conditions) => {
            let has_clauses = conditions.iter().any(|condition| matches!(condition, Condition::If(..)));
            conditions.iter().map(inner).collect::<Vec<_>>().join(if has_clauses { "; " } else { " and " })
        }
        Condition::If(premise, conclusion) => {
            let premise = inner(premise);
            let opening = if premise.starts_with("with ") || premise.starts_with("in ") { "" } else { "if " };
            format!("{opening}{premise}: {}", inner(conclusion))
        }
        Condition::Input(_) | Condition::Is(..) => unreachable!("these were worded above"),
    }
}

fn formats_in_words(formats: &[InputFormat]) -> String {
    match Vec::from_iter(InputFormat::CHOICES.iter().filter(|format| !formats.contains(format)))[..] {
        [other] => format!("not `{other}` input"),
        _ => format!("{} input", one_of(formats)),
    }
}

fn negated(words: &str) -> String {
    match words.strip_prefix("with ") {
        Some(key) => format!("without {key}"),
        None if words.contains(" is ") => words.replacen(" is ", " is not ", 1),
        None => format!("not {words}"),
    }
}

/// The formats that meet a condition which is about the input's format alone.
fn input_formats(condition: &Condition) -> Option<Vec<InputFormat>> {
    fn is_met(condition: &Condition, format: InputFormat) -> Option<bool> {
        match *condition {
            Condition::Input(feature) => Some(format.has(feature)),
            Condition::Not(condition) => is_met(condition, format).map(|is_met| !is_met),
            Condition::Any(conditions) => {
                conditions.iter().try_fold(false, |any, condition| Some(any | is_met(condition, format)?))
            }
            _ => None,
        }
    }
    let mut formats = Vec::new();
    for &format in InputFormat::CHOICES {
        if is_met(condition, format)? {
            formats.push(format);
        }
    }
    Some(formats)
}

/// The key and its words, for a condition which only says that one key is one of some words.
fn key_words(condition: &Condition) -> Option<(&'static str, Vec<&'static str>)> {
    match *condition {
        Condition::Is(key, words) => Some((key, words.to_vec())),
        Condition::Any(conditions) => {
            let all: Vec<_> = conditions.iter().map(key_words).collect::<Option<_>>()?;
            let key = all.first()?.0;
            let words = all.iter().flat_map(|(_, words)| words.clone()).collect();
            all.iter().all(|(other, _)| *other == key).then_some((key, words))
        }
        _ => None,
    }
}

fn one_of(words: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    listed(words.into_iter().map(|word| format!("`{word}`")), "or")
}
