//! Checks `[input]`.

use crate::cleanse::Policies;
use crate::encoding::Encoding;
use crate::format::Measure;
use crate::format::delimited::USUAL;
use crate::format::lines::{Ends, LINE_LIMIT, Lines};
use crate::job::{Action, At, BlankLines, Checked, InputFormat, Job};
use crate::problem::Kind;
use crate::problem::show::{Quoted, suggestion};

/// Footer lines are held in memory until the input ends.
pub const FOOTER_LIMIT: u32 = 10_000;

pub fn encoding(name: &str) -> Result<Encoding, String> {
    Encoding::named(name)
        .ok_or_else(|| format!("unknown `encoding` {}{}", Quoted(name), suggestion(name, Encoding::names())))
}

pub fn lines(job: &Job) -> Checked<Lines> {
    let (input, policies, at) = (&job.input, Policies(job.errors.clone()), At::table("input"));
    let encoding =
        encoding(input.encoding.as_deref().unwrap_or("utf-8")).map_err(|why| at.key("encoding").refusal(why))?;
    let is_delimited = input.format == InputFormat::Delimited;
    let delimiters = input.delimiter.clone().unwrap_or_else(|| String::from_iter(USUAL));
    let bounded = |key: &'static str, value: u32, least: u32, most: u32| match value {
        _ if (least..=most).contains(&value) => Ok(value),
        _ => at.key(key).refuse(format!("`{key}` is from {least} to the limit of {most}, not {value}")),
    };
    let ends = match (input.record_length, &input.line_separator) {
        (Some(length), separator) => {
            let keys =
                [("line_separator", separator.is_some()), ("blank_lines", input.blank_lines == Some(BlankLines::Skip))];
            at.forbid(&keys, "an input with `record_length`")?;
            Ends::Length(bounded("record_length", length, 1, LINE_LIMIT)?)
        }
        (None, Some(text)) => Ends::Exactly(separator(text, encoding, &at.key("line_separator"))?),
        (None, None) => Ends::Usual,
    };
    let usual_length = if input.format == InputFormat::Database { LINE_LIMIT } else { 65_536 };
    let long_line = policies.of(Kind::LongLine);
    Ok(Lines {
        measure: Measure { encoding, unit: input.unit.unwrap_or_default() },
        ends,
        header_lines: input.header_lines.unwrap_or(0),
        footer_lines: bounded("footer_lines", input.footer_lines.unwrap_or(0), 0, FOOTER_LIMIT)? as usize,
        keep_blank: input.blank_lines == Some(BlankLines::Keep),
        fillers: if is_delimited { delimiters + input.quote.as_deref().unwrap_or("\"") } else { String::new() },
        keep_skipped: job.output.is_source(),
        max_length: bounded("max_line_length", input.max_line_length.unwrap_or(usual_length), 1, LINE_LIMIT)?,
        on_long: long_line.action,
        // A long line also reaches the reject file for a problem in the part that is read, with its document, or as context.
        keep_long: long_line.reject
            || long_line.action == Action::Null
            || job.record.len() > 1
            || job.cleanse.document.is_some()
            || long_line.action == Action::ReadPossible
            || input.header_lines > Some(0)
            || input.footer_lines > Some(0),
    })
}

fn separator(text: &str, encoding: Encoding, at: &At) -> Checked<String> {
    if text.is_empty() {
        return at.refuse("`line_separator` is empty; for records with no separators, set `record_length`");
    }
    if ["\\n", "\\r", "\\r\\n", "lf", "cr", "crlf"].contains(&text.to_lowercase().as_str()) {
        let text = Quoted(text);
        return at.refuse(format!(
            "`line_separator` is the letters {text}; write \"\\n\", \"\\r\\n\" or \"\\r\" in double quotes"
        ));
    }
    match encoding.encode(text) {
        Ok(_) => Ok(text.into()),
        Err(c) => at.refuse(format!("`line_separator` holds {c:?}, which {} does not have", encoding.name())),
    }
}
