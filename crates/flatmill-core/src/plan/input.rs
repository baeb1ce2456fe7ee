//! Checks `[input]`.

use crate::cleanse::Policies;
use crate::encoding::Encoding;
use crate::format::Measure;
use crate::format::delimited::USUAL;
use crate::format::lines::{Descriptor, Ends, LINE_LIMIT, Lines};
use crate::job::{Action, At, BlankLines, ByteOrder, Checked, Field, InputFormat, Job, RecordLength};
use crate::preprocess::Margins;
use crate::problem::Kind;
use crate::problem::show::{Quoted, suggestion};

/// Footer lines are held in memory until the input ends.
pub const FOOTER_LIMIT: u32 = 10_000;

pub fn encoding(name: &str) -> Result<Encoding, String> {
    Encoding::named(name)
        .ok_or_else(|| format!("unknown `encoding` {}{}", Quoted(name), suggestion(name, Encoding::names())))
}

pub fn encoding_of(job: &Job) -> Checked<Encoding> {
    let name = job.input.encoding.as_deref().unwrap_or("utf-8");
    encoding(name).map_err(|why| At::table("input").key("encoding").refusal(why))
}

fn bounded(key: &'static str, value: u32, least: u32, most: u32) -> Checked<u32> {
    match value {
        _ if (least..=most).contains(&value) => Ok(value),
        _ => At::table("input").key(key).refuse(format!("`{key}` is from {least} to the limit of {most}, not {value}")),
    }
}

pub fn margins(job: &Job) -> Checked<Margins> {
    let footer = bounded("footer_bytes", job.input.footer_bytes.unwrap_or(0), 0, LINE_LIMIT)? as usize;
    Ok(Margins { header: job.input.header_bytes.unwrap_or(0), footer })
}

fn descriptor(job: &Job, at: &At) -> Checked<Descriptor> {
    if job.preprocess.applies() {
        let why = "descriptors exclude [preprocess] rules, which would change their records' lengths";
        return at.key("record_length").refuse(format!("{why}; `header_bytes` and `footer_bytes` may do"));
    }
    let rdw = job.input.rdw.unwrap_or_default();
    let includes_itself = rdw.includes_itself.unwrap_or(true);
    Ok(Descriptor { little_endian: rdw.byte_order == ByteOrder::Little, includes_itself })
}

pub fn lines(job: &Job) -> Checked<Lines> {
    let (input, policies, at) = (&job.input, Policies(job.errors.clone()), At::table("input"));
    let encoding = encoding_of(job)?;
    let is_delimited = input.format == InputFormat::Delimited;
    let delimiters = input.delimiter.clone().unwrap_or_else(|| String::from_iter(USUAL));
    let is_described = matches!(input.record_length, Some(RecordLength::Described(_)));
    at.forbid(&[("rdw", input.rdw.is_some() && !is_described)], "an input without `record_length = \"rdw\"`")?;
    let fields = job.record.iter().map(|record| &record.fields).chain(job.header.iter().map(|header| &header.fields));
    let ends = match (input.record_length, &input.line_separator) {
        (Some(length), separator) => {
            let keys =
                [("line_separator", separator.is_some()), ("blank_lines", input.blank_lines == Some(BlankLines::Skip))];
            at.forbid(&keys, "an input with `record_length`")?;
            match length {
                RecordLength::Of(length) => Ends::Length(bounded("record_length", length, 1, LINE_LIMIT)?),
                RecordLength::Described(_) => Ends::Described(descriptor(job, &at)?),
            }
        }
        (None, Some(text)) => Ends::Exactly(separator(text, encoding, &at.key("line_separator"))?),
        (None, None) => Ends::Usual,
    };
    let usual_length = if input.format == InputFormat::Database { LINE_LIMIT } else { 65_536 };
    let long_line = policies.of(Kind::LongLine);
    Ok(Lines {
        measure: Measure { encoding, unit: input.unit.unwrap_or_default() },
        ends,
        binary: is_described || fields.flat_map(|fields| fields.iter()).any(Field::is_binary),
        drops_later_boms: input.format == InputFormat::Fixed,
        first_offset: margins(job)?.header,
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
        whole: job.whole.clone(),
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
