//! Renders the rows of one record type.

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use super::column::{self, ColumnStyle};
use super::escape::Escape;
use super::options::{TextFormat, TextOptions};
use super::tile::Tile;
use crate::value::{Type, Value};

/// Renders the batches of one record type, on any thread.
pub struct TextTable {
    heading: Vec<u8>,
    /// What stands before the first value of each row.
    row_start: Vec<u8>,
    columns: Vec<ColumnStyle>,
}

impl TextTable {
    /// In JSON, `tag` is the value of a first member `_record` on every row.
    pub fn new(schema: &Schema, options: &TextOptions, tag: Option<&str>) -> TextTable {
        let columns: Vec<_> = (0..schema.fields().len()).map(|index| column_style(schema, index, options)).collect();
        let mut heading = Vec::new();
        if options.format == TextFormat::Csv && options.header {
            let escape = Escape::of(options, Type::Text);
            for (field, style) in schema.fields().iter().zip(&columns) {
                escape.write(field.name().as_bytes(), &mut heading);
                heading.extend(&style.after);
            }
        }
        TextTable { heading, row_start: row_start(schema, options, tag).into_bytes(), columns }
    }

    /// The heading row, or nothing if the output has none.
    pub fn heading(&self) -> Vec<u8> {
        self.heading.clone()
    }

    /// The rows as text, for a [`TextWriter`](super::TextWriter). Each row's end offset is pushed to `row_ends`.
    pub fn render(&self, batch: &RecordBatch, row_ends: Option<&mut Vec<usize>>) -> Vec<u8> {
        let mut tile = Tile::default();
        tile.add_constant(&self.row_start);
        for (style, array) in self.columns.iter().zip(batch.columns()) {
            column::add_to_tile(style, array, &mut tile);
            tile.add_constant(&style.after);
        }
        tile.render(batch.num_rows(), row_ends)
    }
}

fn column_style(schema: &Schema, index: usize, options: &TextOptions) -> ColumnStyle {
    let kind = Type::of(schema.field(index).data_type());
    let is_json = options.format != TextFormat::Csv;
    let null = match schema.fields().len() {
        _ if is_json => "null",
        // A row with nothing in it would be a blank line, which readers skip.
        1 => "\"\"",
        _ => "",
    };
    let date_format = match kind {
        Type::Date => options.date_format.clone(),
        Type::DateTime => options.datetime_format.clone(),
        _ => None,
    };
    let after = match schema.fields().get(index + 1) {
        Some(next) if is_json => format!(",{}:", json_string(next.name())),
        Some(_) => options.delimiter.to_string(),
        None => row_end(options.format).into(),
    };
    ColumnStyle {
        kind,
        date_format,
        escape: Escape::of(options, kind),
        is_always_quoted: is_json && (kind == Type::Text || kind.is_temporal()),
        null,
        after: after.into_bytes(),
    }
}

/// What stands before a row's first value. In a table without fields, that is the whole row.
fn row_start(schema: &Schema, options: &TextOptions, tag: Option<&str>) -> String {
    let mut start = String::from(match options.format {
        TextFormat::Csv => "",
        // The writer takes the comma off the file's first row.
        TextFormat::Json => ",\n{",
        TextFormat::JsonLines => "{",
    });
    if options.format != TextFormat::Csv {
        let tag_member = tag.map(|tag| format!("\"_record\":{}", json_string(tag)));
        let first_key = schema.fields().first().map(|first| format!("{}:", json_string(first.name())));
        start += &Vec::from_iter(tag_member.into_iter().chain(first_key)).join(",");
    }
    if schema.fields().is_empty() {
        start += row_end(options.format);
    }
    start
}

fn row_end(format: TextFormat) -> &'static str {
    match format {
        TextFormat::Csv => "\n",
        TextFormat::Json => "}",
        TextFormat::JsonLines => "}\n",
    }
}

fn json_string(text: &str) -> String {
    Value::Text(text.into()).json()
}
