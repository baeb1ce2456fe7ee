//! Plans `format = "xlsx"`, `"parquet"` and `"arrow"`.

use std::io::Read;
use std::sync::Arc;

use crate::blocks::Block;
use crate::error::{Error, Result};
use crate::format::table::{TableKind, TableLayout};
use crate::format::{Format, FormatDefinition, FormatRequest, Framer, FramerSettings};
use crate::job::{At, Checked, Job};
use crate::layout::Addressing;
use crate::problem::show::Escaped;

pub struct Definition;

impl FormatDefinition for Definition {
    fn check(&self, job: &Job) -> Checked<()> {
        let format = job.input.format;
        if job.output.is_source() {
            let why = format!("{format} input has no `source` to write; give the output `format = \"{format}\"`");
            return At::table("output").key("format").refuse(why);
        }
        Ok(())
    }

    fn addressing(&self, job: &Job) -> Addressing {
        Addressing::Columns { has_headings: job.input.header() }
    }

    fn plan(&self, request: FormatRequest<'_>) -> Checked<Arc<dyn Format>> {
        Ok(Arc::new(TableFile(Arc::new(TableLayout::new(request.job, request.layouts, request.tree, TableKind::File)))))
    }
}

struct TableFile(Arc<TableLayout>);

impl Format for TableFile {
    fn framer(self: Arc<Self>, settings: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(NoText(settings.name))
    }

    fn table(&self) -> Option<&Arc<TableLayout>> {
        Some(&self.0)
    }
}

/// Refuses a caller that asks for the text of the named input.
struct NoText(Arc<str>);

impl Framer for NoText {
    fn next(&mut self, _: &mut dyn Read) -> Result<Option<Block>> {
        Err(Error::invalid(format!("{} is a table, so it has no lines of text", Escaped(&self.0))))
    }
}
