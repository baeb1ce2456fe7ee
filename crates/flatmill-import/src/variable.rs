//! A variable of a SAS or Stata program, and the record that such variables make.

use std::collections::HashMap;

use crate::draft::{Draft, Table};
use crate::field::{self, UniqueNames};

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub line: usize,
    pub start: u32,
    pub width: u32,
    /// Those of its type.
    pub keys: Table,
}

impl Variable {
    /// The column after it.
    pub fn after(&self) -> u32 {
        self.start.saturating_add(self.width)
    }
}

/// A number whose decimals, if it has any, are written in the data or are `implied`.
pub fn number(name: &str, width: u32, implied: u32, line: usize, draft: &mut Draft) -> Table {
    match implied {
        // Too narrow for a digit on each side of a point.
        0 if width <= 2 => field::integer(width),
        0 => field::float(name, Some(width), line, draft),
        scale => field::decimal(scale, true),
    }
}

/// Text in which a lone point is a value.
pub fn exact_text() -> Table {
    Table::default().with("null", Vec::<String>::new())
}

/// `labels` are by lower-case name.
pub fn fields(variables: &[Variable], labels: &HashMap<String, String>, draft: &mut Draft) -> Vec<Table> {
    let mut names = UniqueNames::default();
    let field = |Variable { name, line, start, width, keys }: &Variable| {
        let place = Table::named(names.noted(name, *line, draft)).at(*line).with("start", *start).with("width", *width);
        let mut field = place.and(keys.clone());
        if let Some(label) = labels.get(&name.to_lowercase()).filter(|label| !label.trim().is_empty()) {
            field.remark(label.trim());
        }
        field
    };
    variables.iter().map(field).collect()
}

/// What both tools do with every file.
pub fn conventions(tool: &str, draft: &mut Draft) {
    draft.input().set_because("unit", "bytes", format!("as {tool} counts columns"));
    draft.table("defaults").set_because("null", vec!["."], "a missing value");
    field::allow_extra_data(tool, draft);
}
