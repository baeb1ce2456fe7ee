//! Checks `[output]`, and the other keys that say where things go.

use std::path::Path;

use crate::job::{At, Checked, Job, KeyCheck, Mode, Output, OutputFormat, PathToken, Record, Stage, path_tokens};
use crate::layout::one_char;
use crate::problem::show::{Quoted, suggestion};
use crate::sink::SheetFormat;
use crate::sink::text::{TextFormat, TextOptions};
use crate::url::{self, UrlParts, is_unknown};
use crate::value::Type;
use crate::value::date::DateWriter;

pub(super) fn check(job: &Job) -> Checked<()> {
    let output = &job.output;
    let at = At::table("output");
    let by_record = words(&output.to, &at.key("to"))?.contains(&PathToken::Record);
    if let Some(why) = output.own_format().and_then(|format| format.unfit(job, by_record)) {
        return at.key(if by_record { "to" } else { "format" }).refuse(why);
    }
    check_other_paths(job)?;
    job.pgp.passphrase_variable()?;
    if output.table.as_deref() == Some("") {
        return at.key("table").refuse("`table` is empty");
    }
    check_record_names(job, &at.key("record"))?;
    text_options(output, OutputFormat::Csv)?;
    // The keys must suit the job's own format. Where a flag picks another, those that do not suit it are left out.
    if let Some(format) = output.own_format() {
        KeyCheck::of_job(job).with_output(format).table(output, Stage::Output, &at)?;
    }
    if output.mode == Some(Mode::Upsert) && output.key.is_empty() {
        return at.key("mode").refuse("`mode = \"upsert\"` needs `key`, the columns by which a row is found");
    }
    Ok(())
}

/// Checks the paths of the reject file, its sheet, the inputs and `move_to`.
fn check_other_paths(job: &Job) -> Checked<()> {
    words(&job.rejects.to, &At::table("rejects").key("to"))?;
    check_sheet(&job.rejects.sheet, &At::table("rejects").key("sheet"))?;
    job.input.path.iter().try_for_each(|path| check_escapes(path, &At::table("input").key("path")))?;
    let move_to = At::table("input").key("move_to");
    if words(&job.input.move_to, &move_to)?.iter().any(|word| *word != PathToken::Timestamp) {
        return move_to
            .refuse("`move_to` is one folder: it may hold {timestamp}, but not {input}, {folder} or {record}");
    }
    Ok(())
}

fn check_sheet(written: &Option<String>, at: &At) -> Checked<()> {
    words(written, at)?;
    let plain = written.as_deref().filter(|path| !is_unknown(path));
    plain.map_or(Ok(()), |path| SheetFormat::of(Path::new(path)).map(drop).map_err(|why| at.refusal(why)))
}

/// Refuses a name in `[output] record` that no record type has.
fn check_record_names(job: &Job, at: &At) -> Checked<()> {
    let names: Vec<_> = job.record.iter().map(Record::name).collect();
    let Some(unknown) = job.output.record.iter().find(|name| !names.contains(&name.as_str())) else {
        return Ok(());
    };
    let known = names.join(", ");
    let nearest = suggestion(unknown, names);
    at.refuse(format!("no record type is named {}; the job has {known}{nearest}", Quoted(unknown)))
}

/// In double quotes, TOML reads the `\n` of a Windows path as a line end.
fn check_escapes(path: &str, at: &At) -> Checked<()> {
    if !path.contains(char::is_control) {
        return Ok(());
    }
    at.refuse("the path holds a control character; if it has backslashes, put it in single quotes")
}

/// The `{word}`s of a path.
fn words(written: &Option<String>, at: &At) -> Checked<Vec<PathToken<()>>> {
    written.iter().try_for_each(|written| check_escapes(written, at))?;
    // A PostgreSQL URL has no {word}s, and a brace may be part of any URL's password.
    let written = written.as_deref().filter(|text| !url::is_postgres(text)).unwrap_or_default();
    let shown = url::without_passwords(written);
    let path = UrlParts::of(&shown).map_or(&*shown, |url| url.path);
    let words = path_tokens(path).map_err(|why| at.refusal(why))?.into_iter().filter_map(|token| match token {
        PathToken::Text(_) => None,
        PathToken::Input => Some(PathToken::Input),
        PathToken::Folder => Some(PathToken::Folder),
        PathToken::Record => Some(PathToken::Record),
        PathToken::Timestamp => Some(PathToken::Timestamp),
    });
    Ok(words.collect())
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
        header: output.header(),
        escape_formulas: output.escape_formulas(),
        date_format: writer("date_format", Type::Date, &output.date_format)?,
        datetime_format: writer("datetime_format", Type::DateTime, &output.datetime_format)?,
    })
}
