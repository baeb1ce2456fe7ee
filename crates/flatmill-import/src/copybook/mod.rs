//! COBOL copybooks: text to sentences, sentences to entries, entries to placed items, and items to fields.

mod entry;
mod fields;
mod item;
mod names;
mod picture;
mod reading;
mod sentence;

use flatmill_core::error::{Error, Result};
use flatmill_core::plan;

use crate::draft::{Draft, Table};
use crate::layout::Layout;
use fields::Writer;
use item::Item;

const USUAL_ENCODING: &str = "cp037";
const USUAL_LINE_LENGTH: u64 = 65_536;

pub fn draft(layout: &Layout, encoding: Option<&str>) -> Result<Draft> {
    let mut draft = Draft::default();
    let entries = entry::entries(layout, &sentence::sentences(layout, &mut draft)?, &mut draft)?;
    let records = item::records(layout, entries)?;
    let length = records.iter().map(Item::end).max().unwrap_or(0);

    let charset = plan::encoding(encoding.unwrap_or(USUAL_ENCODING)).map_err(Error::invalid)?;
    let input = draft.input();
    match encoding {
        Some(name) => input.set("encoding", name),
        None => {
            input.set_because("encoding", USUAL_ENCODING, "assumed: EBCDIC, US and Canada; `--encoding` changes it")
        }
    };
    if !charset.is_single_byte() {
        input.set("unit", "bytes");
    }
    let others = "assumed: the layout's size; \"rdw\" if records have descriptors, and leave it out if they are lines";
    input.set_because("record_length", length, others);
    if length > USUAL_LINE_LENGTH {
        input.set("max_line_length", length);
    }

    let tests = tests(&records).filter(|tests| tests.iter().all(|(_, text)| charset.encode(text).is_ok()));
    let has_views = fields::has_views(&records) || (records.len() > 1 && tests.is_none());
    let mut writer = Writer::new(layout, &mut draft, charset.is_ebcdic(), has_views);
    let mut tables = Vec::new();
    if let Some(tests) = tests {
        for ((record, (start, text)), name) in records.iter().zip(tests).zip(names::of_records(&records)) {
            let when = Table::default().with("start", start + 1).with("equals", text);
            let table = Table::named(name).at(record.entry.line).with("when", when).with("length", length);
            tables.push(table.with("fields", writer.record(std::slice::from_ref(record))?));
        }
    } else {
        let name = if records.len() == 1 { names::of_records(&records).remove(0) } else { "record".into() };
        tables.push(Table::named(name).at(records[0].entry.line).with("fields", writer.record(&records)?));
    }
    if has_views {
        explain_views(&mut draft);
    }
    tables.into_iter().for_each(|table| draft.push("record", table));
    Ok(draft)
}

/// Where several records each have a different constant in the same place: that place, and each one's constant.
fn tests(records: &[Item]) -> Option<Vec<(u64, String)>> {
    let constants: Vec<_> = records.iter().map(Item::constants).collect();
    constants.first().filter(|_| records.len() > 1)?.iter().find_map(|(start, _)| {
        let own = |found: &Vec<(u64, String)>| found.iter().find(|(other, _)| other == start).cloned();
        let tests: Vec<_> = constants.iter().map(own).collect::<Option<_>>()?;
        let mut texts: Vec<_> = tests.iter().map(|(_, text)| text).collect();
        texts.sort();
        texts.windows(2).all(|pair| !pair[1].starts_with(pair[0])).then_some(tests)
    })
}

fn explain_views(draft: &mut Draft) {
    let logged = |action: &str| Table::default().with("action", action).with("log", true);
    let errors = draft.table("errors");
    for line in [
        "Some fields are views of the same bytes, and every view is output. A value that does not fit its view is",
        "null, and is logged and counted. A binary or text view fits any bytes, so choose the view that applies:",
        "- give its fields a test of an earlier field, such as only_if = \"kind = 'A'\"; or",
        "- give each view a [[record]] of its own, with a test such as when = { start = 1, equals = \"A\" }.",
        "Then remove this table, so that a bad value rejects its record.",
    ] {
        errors.comment(line);
    }
    errors.set("unparsable_field", logged("null")).set("processing_error", logged("null"));
    errors.set_because("short_line", logged("read_possible"), "a record may end with one of its shorter views");
}
