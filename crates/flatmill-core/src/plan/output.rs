//! Checks `[output]`, and the other keys that say where things go.

use super::one_char;
use crate::job::{At, Checked, Job, Mode, Output, OutputFormat, Piece, Record, pieces};
use crate::problem::show::{Quoted, suggestion};
use crate::sink::text::{TextFormat, TextOptions};
use crate::url::{self, Parts};
use crate::value::Type;
use crate::value::date::DateWriter;

pub fn check(job: &Job) -> Checked<()> {
    let (output, at) = (&job.output, At::table("output"));
    let by_record = words(&output.to, &at.key("to"))?.contains(&Piece::Record);
    if let Some(why) = output.own_format().and_then(|format| format.unfit(job, by_record)) {
        return at.key(if by_record { "to" } else { "format" }).refuse(why);
    }
    words(&job.rejects.to, &At::table("rejects").key("to"))?;
    job.input.path.iter().try_for_each(|path| check_escapes(path, &At::table("input").key("path")))?;
    let move_to = At::table("input").key("move_to");
    if words(&job.input.move_to, &move_to)?
        .iter()
        .any(|piece| matches!(piece, Piece::Input | Piece::Folder | Piece::Record))
    {
        return move_to
            .refuse("`move_to` is one folder: it may hold {timestamp}, but not {input}, {folder} or {record}");
    }
    if job.input.once && output.mode == Some(Mode::Replace) {
        let why = "a run that skips its input would empty the table";
        return at.key("mode").refuse(format!("`once` cannot be combined with `mode = \"replace\"`: {why}"));
    }
    if output.table.as_deref() == Some("") {
        return at.key("table").refuse("`table` is empty");
    }
    let names: Vec<_> = job.record.iter().map(Record::name).collect();
    if let Some(name) = output.record.iter().find(|name| !names.contains(&name.as_str())) {
        let (known, nearest) = (names.join(", "), suggestion(name, names));
        return at
            .key("record")
            .refuse(format!("no record type is named {}; the job has {known}{nearest}", Quoted(name)));
    }
    text_options(output, OutputFormat::Csv)?;
    output.own_format().map_or(Ok(()), |format| check_keys(output, format))
}

/// In double quotes, TOML reads the `\n` of a Windows path as a line end.
fn check_escapes(path: &str, at: &At) -> Checked<()> {
    if !path.contains(char::is_control) {
        return Ok(());
    }
    at.refuse("the path holds a control character; if it has backslashes, put it in single quotes")
}

/// The `{word}`s of a path.
fn words(written: &Option<String>, at: &At) -> Checked<Vec<Piece<()>>> {
    written.iter().try_for_each(|written| check_escapes(written, at))?;
    // A PostgreSQL URL has no {word}s, and a brace may be part of any URL's password.
    let written = written.as_deref().filter(|text| !url::is_postgres(text)).unwrap_or_default();
    let shown = url::without_passwords(written);
    let path = Parts::of(&shown).map_or(&*shown, |url| url.path);
    let words = pieces(path).map_err(|why| at.refusal(why))?.into_iter().filter_map(|piece| match piece {
        Piece::Text(_) => None,
        Piece::Input => Some(Piece::Input),
        Piece::Folder => Some(Piece::Folder),
        Piece::Record => Some(Piece::Record),
        Piece::Timestamp => Some(Piece::Timestamp),
    });
    Ok(words.collect())
}

/// Keys are checked against the job's own format. A flag that picks another leaves out those that do not suit it.
fn check_keys(output: &Output, format: OutputFormat) -> Checked<()> {
    let (at, what) = (At::table("output"), format!("{format} output"));
    let is_csv = matches!(format, OutputFormat::Csv | OutputFormat::Tsv);
    let keys = [
        ("delimiter", output.delimiter.is_some() && !is_csv),
        ("header", output.header.is_some() && !is_csv && format != OutputFormat::Xlsx),
        ("escape_formulas", output.escape_formulas.is_some() && !is_csv),
        ("table", output.table.is_some() && !format.is_database()),
        ("mode", output.mode.is_some() && !format.is_database()),
        ("compression", output.compression.is_some() && format.compressions().is_empty()),
    ];
    at.forbid(&keys, &what)?;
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
