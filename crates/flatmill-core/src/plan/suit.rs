//! Which keys suit which input format. All others are refused.

use crate::job::InputFormat::{self, *};
use crate::job::{At, Checked, Field, Job};

/// A key, whether it is set, and the formats that it is for.
type Key<'a> = (&'static str, bool, &'a [InputFormat]);

const LINES: &[InputFormat] = &[Fixed, Delimited];
const PATHS: &[InputFormat] = &[Xml, Json];
const EDI: &[InputFormat] = &[X12, Edifact];
/// Those in which a record's type and parent follow from its content and order.
const ORDERED: &[InputFormat] = &[Fixed, Delimited, X12, Edifact, Database];
const FILES: &[InputFormat] = &[Fixed, Delimited, Xml, Json, X12, Edifact];

fn refuse(format: InputFormat, keys: &[Key<'_>], at: &At) -> Checked<()> {
    let Some((key, _, suited)) = keys.iter().find(|(_, set, suited)| *set && !suited.contains(&format)) else {
        return Ok(());
    };
    let suited: Vec<_> = suited.iter().map(|format| format!("\"{format}\"")).collect();
    at.key(key)
        .refuse(format!("`{key}` does not apply to {format} input; it is for `format = {}`", suited.join(" or ")))
}

/// Checks all but the fields.
pub fn job(job: &Job) -> Checked<()> {
    let (input, format) = (&job.input, job.input.format);
    let keys: &[Key<'_>] = &[
        ("query", input.query.is_some(), &[Database]),
        ("once", input.once, FILES),
        ("encoding", input.encoding.is_some(), FILES),
        ("unit", input.unit.is_some(), if job.header.is_empty() { &[Fixed] } else { LINES }),
        ("line_separator", input.line_separator.is_some(), LINES),
        ("record_length", input.record_length.is_some(), &[Fixed]),
        ("rdw", input.rdw.is_some(), &[Fixed]),
        ("header_bytes", input.header_bytes.is_some(), FILES),
        ("footer_bytes", input.footer_bytes.is_some(), FILES),
        ("header_lines", input.header_lines.is_some(), LINES),
        ("footer_lines", input.footer_lines.is_some(), LINES),
        ("blank_lines", input.blank_lines.is_some(), LINES),
        (
            "max_line_length",
            input.max_line_length.is_some(),
            if job.preprocess.rules.is_empty() { &[Fixed, Delimited, X12, Edifact] } else { FILES },
        ),
        ("message", input.message.is_some(), EDI),
        ("delimiter", input.delimiter.is_some(), &[Delimited]),
        ("quote", input.quote.is_some(), &[Delimited]),
        ("escape", input.escape.is_some(), &[Delimited]),
        ("header", input.header.is_some(), &[Delimited]),
    ];
    refuse(format, keys, &At::table("input"))?;
    refuse(
        format,
        &[("context", job.rejects.context == Some(false), &[Fixed, Delimited, Database])],
        &At::table("rejects"),
    )?;
    let crate::job::OnError { action, reject, log } = job.errors.envelope;
    refuse(format, &[("envelope", action.is_some() || reject.or(log).is_some(), EDI)], &At::table("errors"))?;
    if !job.header.is_empty() && !LINES.contains(&format) {
        let why = format!("a [[header]] picks from lines, so it does not apply to {format} input; use a [[record]]");
        return At::table("header").item(0).refuse(why);
    }
    for (index, record) in job.record.iter().enumerate() {
        let at = At::table("record").item(index);
        let keys: &[Key<'_>] = &[
            ("length", record.length.is_some(), LINES),
            ("path", record.path.is_some(), PATHS),
            ("segment", record.segment.is_some(), EDI),
            ("when", record.when.is_some(), ORDERED),
            ("trailer", record.trailer, ORDERED),
            ("ignore", record.ignore, ORDERED),
        ];
        refuse(format, keys, &at)?;
        for (index, when) in record.when.iter().flat_map(|tests| tests.iter()).enumerate() {
            let keys: &[Key<'_>] = &[
                ("start", when.start.is_some(), &[Fixed]),
                ("column", when.column.is_some(), &[Delimited, Database]),
                ("element", when.element.is_some(), EDI),
                ("component", when.component.is_some(), EDI),
            ];
            refuse(format, keys, &at.key("when").item(index))?;
        }
    }
    Ok(())
}

pub fn field(format: InputFormat, field: &Field, at: &At) -> Checked<()> {
    refuse(format, &field.position_keys().map(|(key, set)| (key, set, &[Fixed][..])), at)?;
    let [column, path, element, component] = field.address_keys();
    let keys = [(column, &[Delimited, Database][..]), (path, PATHS), (element, EDI), (component, EDI)];
    refuse(format, &keys.map(|((key, set), suited)| (key, set, suited)), at)
}
