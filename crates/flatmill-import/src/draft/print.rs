//! A draft as aligned, commented TOML.

use flatmill_core::problem::show::Escaped;

use super::job::{Draft, Note};
use super::table::{KeyValue, Table, Value};
use crate::layout::FileNames;

const ORDER: [&str; 10] =
    ["input", "preprocess", "defaults", "header", "record", "total", "cleanse", "errors", "rejects", "output"];
/// The lists that are printed with a table on each line.
pub const TALL: [&str; 4] = ["fields", "rules", "checks", "notes"];
/// How many keys of a field are aligned: its name and position.
const ALIGNED_KEYS: usize = 3;
/// Wider keys and lines are left out of the alignment, so that they do not push all the others.
const WIDEST_KEY: usize = 48;
const WIDEST_LINE: usize = 100;

#[derive(Default)]
pub(super) struct Printed {
    pub text: String,
    /// For each line of the text, the line of the layout that it came from.
    pub origins: Vec<Option<usize>>,
}

pub(super) fn print(draft: &Draft, files: &FileNames) -> Printed {
    let mut out = Printed::default();
    out.comments("", &draft.root.comments);
    if !draft.notes.is_empty() {
        out.comments("", &["".into(), "To check:".into()]);
    }
    for Note { line, text } in &draft.notes {
        let line = match line.map(|line| files.locate(line)) {
            Some((Some(file), line)) => format!("{file}, line {line}: "),
            Some((None, line)) => format!("line {line}: "),
            None => String::new(),
        };
        out.comments("", &[format!("- {line}{text}")]);
    }
    out.entries(&draft.root);
    let mut tables: Vec<_> = draft.tables.iter().collect();
    tables.sort_by_key(|(heading, _)| ORDER.iter().position(|name| *name == heading.trim_matches(['[', ']'])));
    for (heading, table) in tables {
        if table.entries.is_empty() && table.comments.is_empty() && heading != "[input]" {
            continue;
        }
        if !out.text.is_empty() {
            out.line("", &[], 0, None);
        }
        out.comments("", &table.comments);
        out.line(heading, &table.remarks, 0, table.line);
        out.entries(table);
    }
    out
}

impl Printed {
    /// Adds a line. `remarks` start after `column`, or after `code` if that is longer.
    fn line(&mut self, code: &str, remarks: &[String], column: usize, origin: Option<usize>) {
        self.text += &match remarks {
            [] => format!("{code}\n"),
            _ => format!("{code:column$}  # {}\n", Escaped(remarks.join("; ").trim_end())),
        };
        self.origins.push(origin);
    }

    fn comments(&mut self, indent: &str, comments: &[String]) {
        for comment in comments {
            self.line(format!("{indent}# {}", Escaped(comment)).trim_end(), &[], 0, None);
        }
    }

    fn entries(&mut self, table: &Table) {
        let remarked = table.entries.iter().filter(|entry| entry.remark.is_some() && tall_items(entry).is_none());
        let column = widest(remarked.map(pair), WIDEST_LINE);
        for entry in &table.entries {
            let Some(rows) = tall_items(entry) else {
                let origin = if let Value::Table(inner) = &entry.value { inner.line } else { None };
                self.line(&pair(entry), entry.remark.as_slice(), column, origin.or(table.line));
                continue;
            };
            self.line(&format!("{} = [", entry.key), entry.remark.as_slice(), 0, table.line);
            self.rows(rows, "  ");
            self.line("]", &[], 0, table.line);
        }
    }

    /// Adds a list of tables, one to a line, with their first keys and their remarks aligned.
    fn rows(&mut self, items: &[Value], indent: &str) {
        let tables = items.iter().filter_map(|item| if let Value::Table(table) = item { Some(table) } else { None });
        let tables: Vec<_> = tables.collect();
        let keys: Vec<Vec<String>> = tables.iter().map(|table| inline_pairs(table)).collect();
        let widths: [usize; ALIGNED_KEYS] = std::array::from_fn(|index| {
            // A table's last key is not padded, so it does not count.
            let padded = keys.iter().filter(|keys| index + 1 < keys.len()).map(|keys| &keys[index]);
            widest(padded, WIDEST_KEY) + 1
        });
        let codes: Vec<String> =
            tables.iter().zip(&keys).map(|(table, keys)| row_code(table, keys, &widths, indent)).collect();
        let column = widest(&codes, WIDEST_LINE);
        for (table, code) in tables.iter().zip(&codes) {
            self.comments(indent, &table.comments);
            let of_keys = table.entries.iter().filter_map(|entry| entry.remark.as_ref());
            let remarks: Vec<_> = table.remarks.iter().chain(of_keys).cloned().collect();
            self.line(code, &remarks, column, table.line);
            if let Some(inner) = table.entries.iter().find_map(tall_items) {
                self.rows(inner, &format!("{indent}  "));
                self.line(&format!("{indent}] }},"), &[], 0, table.line);
            }
        }
    }
}

/// The `key = value` pairs that stand on a table's own line.
fn inline_pairs(table: &Table) -> Vec<String> {
    table.entries.iter().filter(|entry| tall_items(entry).is_none()).map(pair).collect()
}

/// A table's line in a list, without its remarks. If the table holds a list of tables, the line ends by opening that.
fn row_code(table: &Table, keys: &[String], widths: &[usize], indent: &str) -> String {
    let (last, others) = match (table.entries.iter().find(|entry| tall_items(entry).is_some()), keys.split_last()) {
        (Some(inner), _) => (format!("{} = [", inner.key), keys),
        (None, Some((last, others))) => (format!("{last} }},"), others),
        (None, None) => (" },".into(), keys),
    };
    let mut code = format!("{indent}{{ ");
    for (index, key) in others.iter().enumerate() {
        let width = widths.get(index).copied().unwrap_or(0);
        code += &format!("{:width$} ", format!("{key},"));
    }
    code + &last
}

/// The items of an entry that is printed with a table on each line.
fn tall_items(entry: &KeyValue) -> Option<&[Value]> {
    match &entry.value {
        Value::List(items) if TALL.contains(&entry.key) => Some(items),
        _ => None,
    }
}

/// The width of the widest text that is not wider than `limit`.
fn widest(texts: impl IntoIterator<Item = impl AsRef<str>>, limit: usize) -> usize {
    texts.into_iter().map(|text| text.as_ref().chars().count()).filter(|&width| width <= limit).max().unwrap_or(0)
}

fn pair(entry: &KeyValue) -> String {
    format!("{} = {}", entry.key, inline(&entry.value))
}

fn inline(value: &Value) -> String {
    match value {
        Value::Text(text) => quoted(text),
        Value::Number(number) => number.to_string(),
        Value::Flag(flag) => flag.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Table(table) => format!("{{ {} }}", table.entries.iter().map(pair).collect::<Vec<_>>().join(", ")),
    }
}

/// A string on one line, with nothing invisible in it.
pub fn quoted(text: &str) -> String {
    let hides = |text: &str| Escaped(text).to_string() != text;
    if text.contains(['\\', '"']) && !text.contains('\'') && !hides(text) {
        return format!("'{text}'");
    }
    let escaped = |c: char| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if hides(c.encode_utf8(&mut [0; 4])) => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}
