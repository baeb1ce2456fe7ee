//! The clean path: what goes where, in which format.

mod delivery;
mod file;
mod format;
mod source;
#[cfg(test)]
mod tests;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Compression, Mode, OutputFormat};
use flatmill_core::plan::{Plan, text_options};
use flatmill_core::sink::text::{TextOptions, TextTable, interleave};
use flatmill_core::sink::{OutputTable, Render};
use flatmill_io::store::Context;
use flatmill_io::xlsx;
use jiff::Timestamp;

use crate::Job;
use crate::place::{Place, Template, Words};
pub use delivery::{Content, Delivery};

pub struct Output {
    /// The plan that gives what the format takes.
    pub plan: Arc<Plan>,
    pub to: Template,
    pub format: OutputFormat,
}

pub fn table_names(tables: &[OutputTable]) -> String {
    tables.iter().map(|table| &*table.name).collect::<Vec<_>>().join(", ")
}

impl Output {
    /// `to` and `format` are the caller's, which win over the job's.
    pub fn new(
        job: &Job,
        to: Option<&Path>,
        format: Option<&str>,
        started: Timestamp,
        context: &Context<'_>,
    ) -> Result<Output> {
        let (settings, by_flag) = (&job.plan.job.output, to.is_some());
        let to = Template::choose(to, &job.folder, settings.to.as_deref(), started, context)?;
        let to = to.map_or_else(|| Template::new(Path::new(""), Path::new("-"), started, context), Ok)?;
        let format = format::format(settings, &to.pattern(), by_flag, format)?;
        if let Some(why) = format.unfit(&job.plan.job, to.by_record()) {
            return Err(Error::invalid(why));
        }
        let plan = job.plan_for(format, format::compression(settings, &to.pattern(), format))?;
        let output = Output { plan, to, format };
        output.check_place().and_then(|()| output.check_tables()).map_err(Error::invalid)?;
        Ok(output)
    }

    fn check_place(&self) -> Result<(), String> {
        let (job, place) = (&self.plan.job, self.to.pattern());
        if (self.format == OutputFormat::Postgres) != matches!(place, Place::Postgres(_)) {
            return Err(format!(
                "{} cannot be written to {place}: postgres, and only that, takes a postgres:// URL",
                self.format
            ));
        }
        if self.format.is_database() && (place.is_stream() || place.file().is_some_and(|file| !file.is_local())) {
            return Err(format!("a database cannot be written to {place}: name a local file with `-o`"));
        }
        if job.input.once && (!self.format.is_database() || self.to.by_input() || self.to.by_record()) {
            return Err(format!("`once` needs one database as the output, such as out.db, not {place}"));
        }
        let packed = format::compression(&job.output, &place, self.format).is_some_and(|c| c != Compression::None);
        if place == Place::Standard && (packed || !self.format.is_plain()) && io::stdout().is_terminal() {
            return Err("this output is not for a terminal: name a file with `-o`, or pipe it".into());
        }
        Ok(())
    }

    fn check_tables(&self) -> Result<(), String> {
        let (tables, format) = (&self.plan.outputs, self.format);
        if tables.len() > 1 && !self.to.by_record() {
            let names = table_names(tables);
            let refuse = |why: &str| {
                let advice = "pick one with `--record NAME`, or put {record} in the output's path";
                Err(format!("{why}, and the job has several record types ({names}): {advice}"))
            };
            if !format.holds_several_tables() {
                return refuse(&format!("{format} holds one table"));
            }
            if format.is_database() && self.plan.job.output.table.is_some() {
                return refuse("`table` names one table");
            }
            if format.is_text() && tables.iter().any(|table| table.schema.index_of("_record").is_ok()) {
                return refuse("a field is named `_record`");
            }
        }
        match format {
            OutputFormat::Xlsx => self.groups().try_for_each(xlsx::check),
            _ => Ok(()),
        }
    }

    /// The tables that share a file or database.
    fn groups(&self) -> impl Iterator<Item = &[OutputTable]> {
        self.plan.outputs.chunks(if self.to.by_record() { 1 } else { usize::MAX })
    }

    /// The place of each group of tables, for one input.
    pub fn places(&self, words: &Words) -> impl Iterator<Item = Place> {
        self.groups().map(move |tables| self.to.fill(words, &tables[0].name))
    }

    /// The schema and the table that `table` in `[output]` names.
    fn named_table(&self) -> (Option<&str>, Option<&str>) {
        let named = self.plan.job.output.table.as_deref();
        let qualified = named.filter(|_| self.format == OutputFormat::Postgres).and_then(|name| name.split_once('.'));
        qualified.map_or((None, named), |(schema, name)| (Some(schema), Some(name)))
    }

    /// What tells its database, and the schema in that, from others.
    pub fn home(&self) -> String {
        let place = self.to.pattern();
        let database = place.file().map_or_else(|| place.to_string(), |file| file.canonical());
        format!("{database} {}", self.schema().unwrap_or_default())
    }

    pub fn schema(&self) -> Option<&str> {
        self.named_table().0
    }

    /// What a database calls one of the plan's tables.
    pub fn table_name<'o>(&'o self, table: &'o OutputTable) -> &'o str {
        self.named_table().1.unwrap_or(&table.name)
    }

    /// What a database calls each of the plan's tables, in their order.
    pub fn table_names(&self) -> Vec<&str> {
        self.plan.outputs.iter().map(|table| self.table_name(table)).collect()
    }

    /// Whether its rows join those that are there.
    pub fn appends(&self) -> bool {
        self.format.is_database() && self.plan.job.output.mode != Some(Mode::Replace)
    }

    fn text_options(&self) -> TextOptions {
        text_options(&self.plan.job.output, self.format).expect("the plan checked [output]")
    }

    /// For a text format, what gives one text for each group of tables.
    pub fn render(&self) -> Option<Render> {
        if !self.format.is_text() {
            return None;
        }
        let (options, mixed) = (self.text_options(), self.groups().any(|tables| tables.len() > 1));
        let table = |table: &OutputTable| TextTable::new(&table.schema, &options, mixed.then_some(&table.name));
        let tables: Vec<_> = self.plan.outputs.iter().map(table).collect();
        Some(Arc::new(move |settled| match mixed {
            true => vec![interleave(&tables, &settled.batches, &settled.order)],
            false => tables.iter().zip(&settled.batches).map(|(table, batch)| table.render(batch, None)).collect(),
        }))
    }
}
