//! Ataccama's Fixed Width File Reader step, alone or in a plan.

mod columns;
mod errors;
mod formats;

use flatmill_core::encoding::Encoding;
use flatmill_core::error::Result;
use flatmill_core::layout::LINE_LIMIT;
use flatmill_core::problem::show::Quoted;
use regex::{Captures, Regex};

use crate::draft::{Draft, Table};
use crate::field;
use crate::layout::LayoutText;
use crate::xml::{Element, Setting, Xml};

const SETTINGS: &str = "fileName encoding lineSeparator lineMaxReadLength numberOfLinesInHeader numberOfLinesInFooter \
    ignoredRowRegEx columns dataFormatParameters shadowColumns errorHandlingStrategy";

/// `encoding` is the one that the user gave in place of the step's.
pub(crate) fn draft(layout: &LayoutText, encoding: Option<&str>) -> Result<Draft> {
    let xml = Xml::parse(layout)?;
    let mut steps: Vec<_> = xml.root().all("step").collect();
    let is_reader = |step: &Element<'_>| step.word("className").is_some_and(|c| c.ends_with("FixedWidthFileReader"));
    let Some(reader) = steps.iter().position(is_reader).map(|index| steps.remove(index)) else {
        return layout.refuse(xml.root().line(), "no <step> has a `className` that ends in FixedWidthFileReader");
    };
    let mut draft = Draft::default();
    for step in steps {
        let advice = if is_reader(&step) { "; save it in a file of its own to import it" } else { "" };
        let id = Quoted(step.word("id").unwrap_or_default());
        draft.note(step.line(), format!("the step {id} is not translated{advice}"));
    }
    if let Some(id) = reader.word("id") {
        draft.root.set("name", id);
    }
    let Some(step) = reader.child("properties") else { return reader.wrong("properties", "the step's settings") };
    step.note_others(SETTINGS, &mut draft);
    let (fields, length) = columns::fields(step, &mut draft)?;
    draft.push("record", Table::default().at(step.line()).with("fields", fields));
    input(step, length, encoding, &mut draft)?;
    if let Some(pattern) = step.setting("ignoredRowRegEx") {
        ignored_rows(pattern, &mut draft);
    }
    errors::translate(step, &mut draft)?;
    Ok(draft)
}

fn input(step: Element<'_>, length: u32, encoding: Option<&str>, draft: &mut Draft) -> Result<()> {
    *draft.input() = Table::default().at(step.line());
    if let Some(Setting { text, line }) = step.setting("fileName") {
        field::set_path(text, line, draft);
    }
    let input = draft.input();
    match encoding.or(step.word("encoding")) {
        Some(name) if Encoding::named(name).is_some() => _ = input.set("encoding", name),
        Some(_) => return step.wrong("encoding", "one that flatmill reads; name another with `--encoding`"),
        None => {}
    }
    let limit = step.number("lineMaxReadLength")?.filter(|&limit| limit > 0 && limit != 65_536);
    if let Some(separator) = step.setting("lineSeparator") {
        input.set("line_separator", unescaped(separator.text));
        if let Some(limit) = limit {
            input.set("max_line_length", limit.min(LINE_LIMIT));
        }
    } else {
        input.set_because("record_length", length, "the step has no lineSeparator");
    }
    for (theirs, ours) in [("numberOfLinesInHeader", "header_lines"), ("numberOfLinesInFooter", "footer_lines")] {
        if let Some(count @ 1..) = step.number(theirs)? {
            input.set(ours, count);
        }
    }
    Ok(())
}

fn unescaped(text: &str) -> String {
    let meaning = |escape: &Captures<'_>| match &escape[1] {
        "n" | "l" => "\n".into(),
        "r" => "\r".into(),
        "t" => "\t".into(),
        "f" => "\x0C".into(),
        other => match u32::from_str_radix(other.trim_start_matches('u'), 16).ok().and_then(char::from_u32) {
            Some(c) if other.len() > 1 => c.to_string(),
            _ => other.to_owned(),
        },
    };
    pattern!(r"\\(u[0-9a-fA-F]{4}|.)").replace_all(text, meaning).into()
}

/// Adds a record type that ignores the matching rows. A pre-processing rule would not do: it could remove a header
/// line, and the first record would then be skipped in its place.
fn ignored_rows(Setting { text, line }: Setting<'_>, draft: &mut Draft) {
    if Regex::new(text).is_err() {
        let why = "flatmill's regular expressions cannot say it, so such rows are read as records";
        return draft.note(line, format!("`ignoredRowRegEx` {} is not translated: {why}", Quoted(text)));
    }
    let when = Table::default().with("start", 1).with("matches", format!("(?:{text})$"));
    draft.push("record", Table::named("ignored_row").at(line).with("when", when).with("ignore", true));
}
