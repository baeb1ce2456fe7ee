//! Checks the keys of `[input]` that say how a file falls into lines.

use super::descriptor::Descriptor;
use super::measure::Measure;
use super::settings::{LineEnds, Lines};
use crate::encoding::Encoding;
use crate::job::{Action, At, BlankLines, ByteOrder, Checked, Field, Job, RecordLength};
use crate::layout::{LINE_LIMIT, encoding_of};
use crate::problem::show::Quoted;

/// The greatest `footer_lines`. There is a limit because footer lines are held in memory until the input ends.
pub const FOOTER_LIMIT: u32 = 10_000;

/// Refuses a key of `[input]` whose number is out of bounds.
pub fn bounded(key: &'static str, value: u32, least: u32, most: u32) -> Checked<u32> {
    if (least..=most).contains(&value) {
        return Ok(value);
    }
    At::table("input").key(key).refuse(format!("`{key}` is from {least} to the limit of {most}, not {value}"))
}

/// How the job's inputs fall into lines.
pub fn plan_lines(job: &Job) -> Checked<Lines> {
    let input = &job.input;
    let encoding = encoding_of(job)?;
    let ends = ends(job, encoding)?;
    let field_lists =
        job.record.iter().map(|record| &record.fields).chain(job.header.iter().map(|header| &header.fields));
    Ok(Lines {
        measure: Measure { encoding, unit: input.unit() },
        binary: matches!(ends, LineEnds::Described(_)) || field_lists.flatten().any(Field::is_binary),
        ends,
        drops_later_boms: false,
        first_offset: input.header_bytes(),
        header_lines: input.header_lines(),
        footer_lines: bounded("footer_lines", input.footer_lines(), 0, FOOTER_LIMIT)? as usize,
        keep_blank: input.blank_lines() == BlankLines::Keep,
        fillers: String::new(),
        keep_skipped: job.output.is_source(),
        max_length: bounded("max_line_length", input.max_line_length(), 1, LINE_LIMIT)?,
        on_long: job.errors.long_line().action,
        keep_long: may_reject_long_lines(job),
        whole: job.whole.clone(),
    })
}

fn ends(job: &Job, encoding: Encoding) -> Checked<LineEnds> {
    let at = At::table("input");
    Ok(match (job.input.record_length, &job.input.line_separator) {
        (Some(RecordLength::Of(length)), _) => LineEnds::Length(bounded("record_length", length, 1, LINE_LIMIT)?),
        (Some(RecordLength::Described(_)), _) => LineEnds::Described(descriptor(job, &at)?),
        (None, Some(text)) => LineEnds::Exactly(separator(text, encoding, &at.key("line_separator"))?),
        (None, None) => LineEnds::Usual,
    })
}

fn descriptor(job: &Job, at: &At) -> Checked<Descriptor> {
    if job.preprocess.applies() {
        let why = "descriptors exclude [preprocess] rules, which would change their records' lengths";
        return at.key("record_length").refuse(format!("{why}; `header_bytes` and `footer_bytes` may do"));
    }
    let rdw = job.input.rdw.unwrap_or_default();
    Ok(Descriptor { little_endian: rdw.byte_order == ByteOrder::Little, includes_itself: rdw.includes_itself() })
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

/// Whether a long line can reach the reject file, so that all of it must be kept.
fn may_reject_long_lines(job: &Job) -> bool {
    let is_dropped = job.errors.long_line().action >= Action::Discard;
    let is_rejected_for_its_length = job.errors.long_line.reject.unwrap_or(is_dropped);
    // If the line is not dropped, the part that is read may be rejected for another problem.
    let is_read = !is_dropped;
    // A line is also rejected together with its document, or copied as a rejected record's ancestor.
    let may_go_with_others = job.record.len() > 1 || job.cleanse.document.is_some();
    // Header and footer lines are copied around the rejected records.
    let may_be_context = job.input.header_lines() > 0 || job.input.footer_lines() > 0;
    is_rejected_for_its_length || is_read || may_go_with_others || may_be_context
}
