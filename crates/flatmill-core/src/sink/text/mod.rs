//! Batches as CSV, TSV, JSON and JSON Lines.

mod column;
mod digits;
mod escape;
mod tables;
#[cfg(test)]
mod tests;
mod tile;
mod writer;

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use crate::value::date::DateWriter;
use crate::value::{Type, Value};
use escape::Escape;
pub use tables::{TextRenderer, interleave};
use tile::Tile;
pub use writer::TextWriter;

/// TSV is `Csv` with a tab for its delimiter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFormat {
    Csv,
    Json,
    JsonLines,
}

#[derive(Clone)]
pub struct TextOptions {
    pub format: TextFormat,
    /// This, `header` and `escape_formulas` apply to CSV alone.
    pub delimiter: char,
    pub header: bool,
    pub escape_formulas: bool,
    pub date_format: Option<DateWriter>,
    pub datetime_format: Option<DateWriter>,
}

/// Renders the batches of one record type, on any thread.
pub struct TextTable {
    heading: Vec<u8>,
    /// What a row starts with.
    opening: Vec<u8>,
    fields: Vec<FieldStyle>,
}

/// How one field's values are written.
struct FieldStyle {
    kind: Type,
    pattern: Option<DateWriter>,
    escape: Escape,
    /// Whether each value stands in quotes.
    quoted: bool,
    /// At most four bytes.
    null: &'static str,
    after: Vec<u8>,
}

impl TextTable {
    /// In JSON, `tag` is the value of a first member `_record` on every row.
    pub fn new(schema: &Schema, options: &TextOptions, tag: Option<&str>) -> TextTable {
        let csv = options.format == TextFormat::Csv;
        let count = schema.fields().len();
        let escape = |formulas| match options.format {
            TextFormat::Csv => Escape::Csv { delimiter: options.delimiter, formulas },
            _ => Escape::Json,
        };
        let json = |text: &str| Value::Text(text.into()).json();
        // What stands before a field's value or, past the last field, ends the row.
        let joint = |index: usize| match (options.format, schema.fields().get(index)) {
            (TextFormat::Csv, Some(_)) if index == 0 => String::new(),
            (TextFormat::Csv, Some(_)) => options.delimiter.to_string(),
            (_, Some(field)) if index == 0 && tag.is_none() => format!("{}:", json(field.name())),
            (_, Some(field)) => format!(",{}:", json(field.name())),
            (TextFormat::Csv, None) => "\n".into(),
            (TextFormat::Json, None) => "}".into(),
            (TextFormat::JsonLines, None) => "}\n".into(),
        };
        let tag = tag.map(|tag| format!("\"_record\":{}", json(tag))).unwrap_or_default();
        let opening = match options.format {
            TextFormat::Csv => joint(0),
            TextFormat::Json => format!(",\n{{{tag}{}", joint(0)),
            TextFormat::JsonLines => format!("{{{tag}{}", joint(0)),
        };
        let null = match (csv, count) {
            (false, _) => "null",
            (true, 1) => "\"\"",
            (true, _) => "",
        };
        let (mut heading, mut fields) = (Vec::new(), Vec::new());
        for (index, field) in schema.fields().iter().enumerate() {
            let (kind, after) = (Type::of(field.data_type()), joint(index + 1).into_bytes());
            if csv && options.header {
                escape(options.escape_formulas).write(field.name().as_bytes(), &mut heading);
                heading.extend(&after);
            }
            let pattern = match kind {
                Type::Date => options.date_format.clone(),
                Type::DateTime => options.datetime_format.clone(),
                _ => None,
            };
            let quoted = !csv && (kind == Type::Text || kind.is_temporal());
            fields.push(FieldStyle {
                kind,
                pattern,
                escape: escape(options.escape_formulas && kind == Type::Text),
                quoted,
                null,
                after,
            });
        }
        TextTable { heading, opening: opening.into_bytes(), fields }
    }

    /// The heading row, or nothing if the output has none.
    pub fn heading(&self) -> Vec<u8> {
        self.heading.clone()
    }

    /// The rows as text, for a [`TextWriter`]. Each row's end offset is pushed to `row_ends`.
    pub fn render(&self, batch: &RecordBatch, row_ends: Option<&mut Vec<usize>>) -> Vec<u8> {
        let (rows, mut tile) = (batch.num_rows(), Tile::default());
        tile.constant(&self.opening);
        for (style, array) in self.fields.iter().zip(batch.columns()) {
            column::lay_out(style, array, &mut tile);
            tile.constant(&style.after);
        }
        tile.write(rows, row_ends)
    }
}
