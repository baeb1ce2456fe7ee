//! Plans `format = "database"`.

use std::sync::Arc;

use super::reject_keys::KeyCheckingFramer;
use super::reject_lines::RejectLines;
use crate::format::json::json_fields;
use crate::format::lines::{LineFramer, Lines, plan_lines};
use crate::format::table::{TableKind, TableLayout};
use crate::format::{Format, FormatDefinition, FormatRequest, Framer, FramerSettings};
use crate::job::{At, Checked, Job};
use crate::layout::{Addressing, LINE_LIMIT};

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
        let table = Arc::new(TableLayout::new(request.job, request.layouts, request.tree, TableKind::Query));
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
        let lines = LineFramer::new(name, self.lines.clone(), size, self.rejects.clone());
        match self.rejects.table.extra_columns.clone() {
            Some(stop) => Box::new(KeyCheckingFramer { lines, rejects: self.rejects.clone(), stop }),
            None => Box::new(lines),
        }
    }

    fn table(&self) -> Option<&Arc<TableLayout>> {
        self.table.as_ref()
    }
}
