//! Plans `format = "database"`.

use std::collections::HashSet;
use std::sync::Arc;

use super::reject_lines::RejectLines;
use crate::format::json::{NativeSpelling, json_fields};
use crate::format::lines::{LineFramer, Lines, plan_lines};
use crate::format::table::{TableField, TableLayout, TableRecord, WantedColumn, free_key};
use crate::format::{Format, FormatDefinition, FormatRequest, Framer, FramerSettings};
use crate::job::{At, Checked, Column, Job};
use crate::layout::{Addressing, LINE_LIMIT, Layout, LayoutField};
use crate::value::{Syntax, Type};

pub struct Definition;

impl FormatDefinition for Definition {
    fn check(&self, job: &Job) -> Checked<()> {
        if job.output.is_source() {
            return At::table("output").key("format").refuse("database input has no `source` to write");
        }
        match &job.input.query {
            Some(sql) if !sql.trim().is_empty() && !sql.contains('\0') => Ok(()),
            _ => At::table("input")
                .key("query")
                .refuse("database input needs a `query`, such as \"SELECT * FROM orders\""),
        }
    }

    /// The lines are those of its reject files.
    fn lines(&self, job: &Job) -> Checked<Lines> {
        Ok(Lines { max_length: LINE_LIMIT, ..plan_lines(job)? })
    }

    fn addressing(&self, _: &Job) -> Addressing {
        Addressing::Columns { has_headings: true }
    }

    fn plan(&self, request: FormatRequest<'_>) -> Checked<Arc<dyn Format>> {
        let mut columns = WantedColumns::default();
        let records = request.layouts.iter().map(|layout| table_record(layout, &mut columns)).collect();
        let table = Arc::new(TableLayout { columns: columns.all, records });
        let rejects = Arc::new(RejectLines::new(table.clone(), request.layouts.iter().map(json_fields).collect()));
        Ok(Arc::new(Database { table: (!request.is_reject_file).then_some(table), lines: request.lines, rejects }))
    }
}

struct Database {
    /// `None` where the inputs are reject files.
    table: Option<Arc<TableLayout>>,
    lines: Lines,
    rejects: Arc<RejectLines>,
}

impl Format for Database {
    fn framer(self: Arc<Self>, FramerSettings { name, size, .. }: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(LineFramer::new(name, self.lines.clone(), size, self.rejects.clone()))
    }

    fn table(&self) -> Option<&Arc<TableLayout>> {
        self.table.as_ref()
    }
}

#[derive(Default)]
struct WantedColumns {
    all: Vec<WantedColumn>,
    keys: HashSet<String>,
}

impl WantedColumns {
    /// The index of a column, which is added if it is new. A column that is known by its number takes `name` for its key.
    fn index_of(&mut self, column: &Column, name: &str) -> usize {
        self.all.iter().position(|known| known.column == *column).unwrap_or_else(|| {
            let key = free_key(if let Column::Heading(heading) = column { heading } else { name }, &mut self.keys);
            self.all.push(WantedColumn { column: column.clone(), key });
            self.all.len() - 1
        })
    }
}

fn table_record(layout: &Layout<'_>, columns: &mut WantedColumns) -> TableRecord {
    let fields = layout.fields.iter().map(|field| {
        let column = columns.index_of(field.address.as_ref()?.column()?, &field.name);
        Some(TableField { column, takes_values_of: takes_values_of(field), spelling: NativeSpelling::of(field) })
    });
    let fields = fields.collect();
    let when = layout
        .when
        .iter()
        .filter_map(|test| Some((columns.index_of(test.address.column()?, "when"), test.text.clone())));
    TableRecord { fields, when: when.collect() }
}

/// The field's type, if a value that has this type already would be read as itself.
fn takes_values_of(field: &LayoutField<'_>) -> Option<Type> {
    let reader = field.reader.as_ref()?;
    let is_trimmed = !reader.trim.start.is_empty() || !reader.trim.end.is_empty();
    // The keys of a document are compared as text, so a number must be spelled like the texts in its column.
    let has_rules_for_text = is_trimmed || !reader.nulls.is_empty() || NativeSpelling::of(field).is_own();
    let is_restricted = field.keys.is_restricted() || field.greatest_count.is_some();
    let takes_values = match &reader.syntax {
        // The usual spelling of a date need not fit the field's `format`, so a date is never read from that.
        Syntax::Temporal(_) => true,
        Syntax::Number(number) => !number.implied && !has_rules_for_text && !is_restricted,
        Syntax::Boolean(_) => !has_rules_for_text && !is_restricted,
        Syntax::Text | Syntax::Overpunch(_) | Syntax::Stored(_) => false,
    };
    takes_values.then_some(reader.kind)
}
