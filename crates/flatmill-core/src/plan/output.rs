//! Checks `[output]`.

use super::one_char;
use crate::job::{At, Checked, Output, OutputFormat};
use crate::problem::show::Quoted;
use crate::sink::text::{TextFormat, TextOptions};
use crate::value::Type;
use crate::value::date::DateWriter;

/// Keys are checked against the job's own format. A flag that picks another leaves out those that do not suit it.
pub fn check(output: &Output) -> Checked<()> {
    let at = At::table("output");
    text_options(output, OutputFormat::Csv)?;
    let Some(format) = output.format.or_else(|| OutputFormat::of(output.to.as_deref()?)) else { return Ok(()) };
    let what = format!("{format} output");
    if !matches!(format, OutputFormat::Csv | OutputFormat::Tsv) {
        let keys = [
            ("delimiter", output.delimiter.is_some()),
            ("header", output.header.is_some()),
            ("escape_formulas", output.escape_formulas.is_some()),
        ];
        at.forbid(&keys, &what)?;
    }
    if !format.is_text() {
        let keys =
            [("date_format", output.date_format.is_some()), ("datetime_format", output.datetime_format.is_some())];
        at.forbid(&keys, &what)?;
    }
    match output.compression.filter(|compression| !format.compressions().contains(compression)) {
        Some(compression) => {
            let known: Vec<_> = format.compressions().iter().map(ToString::to_string).collect();
            at.key("compression")
                .refuse(format!("`compression` of {what} is one of {}, not {compression}", known.join(", ")))
        }
        None => Ok(()),
    }
}

pub fn text_options(output: &Output, format: OutputFormat) -> Checked<TextOptions> {
    let at = At::table("output");
    let delimiter = match (format, &output.delimiter) {
        (OutputFormat::Tsv, Some(_)) if output.format != Some(format) => '\t',
        (OutputFormat::Tsv, None) => '\t',
        (_, Some(text)) => one_char(text, "delimiter", &at)?,
        (_, None) => ',',
    };
    if matches!(delimiter, '"' | '\r' | '\n') {
        return at.key("delimiter").refuse(format!("{} cannot be a `delimiter`", Quoted(&delimiter.to_string())));
    }
    let writer = |key, kind, pattern: &Option<String>| {
        let writer = pattern.as_deref().map(|pattern| DateWriter::new(kind, pattern));
        writer.transpose().map_err(|why| at.key(key).refusal(why))
    };
    Ok(TextOptions {
        format: match format {
            OutputFormat::Json => TextFormat::Json,
            OutputFormat::Jsonl => TextFormat::JsonLines,
            _ => TextFormat::Csv,
        },
        delimiter,
        header: output.header.unwrap_or(true),
        escape_formulas: output.escape_formulas.unwrap_or(false),
        date_format: writer("date_format", Type::Date, &output.date_format)?,
        datetime_format: writer("datetime_format", Type::DateTime, &output.datetime_format)?,
    })
}
