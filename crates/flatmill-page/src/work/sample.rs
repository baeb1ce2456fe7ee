//! The first rows, problems and repairs of a reading.

use flatmill_core::plan::Plan;
use flatmill_core::problem::show::first_chars;
use flatmill_core::problem::{Excerpt, Place, Problem, Repair};
use flatmill_core::sink::{OutputTable, Settled};
use flatmill_core::value::column::value_at;
use flatmill_core::value::{Type, Value as Cell};
use serde::Serialize;
use serde_json::{Value, json};

use super::text::{LINE_CHARS, LINES, span};

/// A list takes no more items once they hold about this much.
const BYTES: usize = 512 << 10;

/// The first items of a list.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct CappedList<T> {
    items: Vec<T>,
    #[serde(skip)]
    bytes: usize,
}

impl<T> Default for CappedList<T> {
    fn default() -> CappedList<T> {
        CappedList { items: Vec::new(), bytes: 0 }
    }
}

impl<T> CappedList<T> {
    /// Takes as many as there is room for. Each comes with its size.
    pub(super) fn offer(&mut self, mut items: impl Iterator<Item = (T, usize)>) {
        while self.items.len() < LINES
            && self.bytes < BYTES
            && let Some((item, bytes)) = items.next()
        {
            self.items.push(item);
            self.bytes += bytes;
        }
    }
}

#[derive(Serialize)]
struct Table {
    record: String,
    columns: Vec<Value>,
    rows: CappedList<Row>,
}

#[derive(Serialize)]
struct Row {
    line: Option<u64>,
    index: Option<u64>,
    cells: Vec<Option<String>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sample {
    pub header_values: Vec<HeaderValue>,
    tables: Vec<Table>,
    repairs: CappedList<Value>,
}

#[derive(Serialize)]
pub(super) struct HeaderValue {
    pub header: String,
    pub field: String,
    pub value: Option<String>,
}

impl Sample {
    pub(super) fn new(plan: &Plan) -> Sample {
        let table = |table: &OutputTable| {
            let fields = table.schema.fields().iter();
            let columns =
                fields.map(|field| json!({ "name": field.name(), "type": Type::of(field.data_type()).name() }));
            Table { record: table.name.to_string(), columns: columns.collect(), rows: CappedList::default() }
        };
        Sample { tables: plan.outputs.iter().map(table).collect(), ..Sample::default() }
    }

    /// Takes as many of a block's rows and repairs as it has room for.
    pub(super) fn add(&mut self, settled: &Settled) {
        if let Some(headers) = settled.headers.as_ref().filter(|_| self.header_values.is_empty()) {
            let picked = |(header, field, value): (&str, &str, _)| HeaderValue {
                header: header.into(),
                field: field.into(),
                value,
            };
            self.header_values.extend(headers.iter().map(picked));
        }
        for (index, (table, batch)) in self.tables.iter_mut().zip(&settled.batches).enumerate() {
            table.rows.offer((0..batch.num_rows()).map(|row| {
                let values = batch.columns().iter().map(|column| value_at(column, row));
                let cells: Vec<_> = values.map(|value| (value != Cell::Null).then(|| value.to_string())).collect();
                let bytes = 4 * cells.len() + cells.iter().flatten().map(String::len).sum::<usize>();
                let source = settled.detail.rows.get(index).map(|rows| rows[row]);
                (Row { line: source.map(|it| it.line), index: source.map(|it| it.index), cells }, bytes)
            }));
        }
        self.repairs.offer(settled.repairs.iter().map(shown_repair));
    }
}

/// A problem as the page shows it, and its size.
pub(super) fn shown_problem(problem: &Problem) -> (Value, usize) {
    let (mut shown, bytes) =
        with_record(json!(problem), Place::of(problem).map(|place| place.index), Excerpt::of(problem));
    // The page gets each of the other faults as a problem of its own.
    shown.as_object_mut().and_then(|members| members.remove("others"));
    (shown, bytes + problem.value().map_or(0, str::len))
}

/// A repair as the page shows it, and its size.
pub(super) fn shown_repair(repair: &Repair) -> (Value, usize) {
    let (shown, bytes) = with_record(json!(repair), repair.index, repair.excerpt.as_deref());
    (shown, bytes + repair.repaired.len())
}

/// Adds what identifies and shows the record of a problem or a repair, and gives the size of that.
fn with_record(mut shown: Value, index: Option<u64>, excerpt: Option<&Excerpt>) -> (Value, usize) {
    let (text, mark) = excerpt.map(marked).unzip();
    shown["index"] = json!(index);
    shown["text"] = json!(text);
    shown["mark"] = json!(mark);
    (shown, text.map_or(0, str::len))
}

/// An excerpt's text, and its marked range in characters. Of a very long record, only the text around the mark is kept.
fn marked(Excerpt { text, mark }: &Excerpt) -> (&str, [usize; 2]) {
    let from = if mark.start < LINE_CHARS { 0 } else { text.floor_char_boundary(mark.start - LINE_CHARS / 2) };
    let part = first_chars(&text[from..], LINE_CHARS);
    (part, span(part, mark.start - from..mark.end.saturating_sub(from)))
}
