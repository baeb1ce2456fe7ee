//! A run's clean output: its path and its format, checked against the job.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Compression, Mode, OutputFormat};
use flatmill_core::plan::{Plan, text_options};
use flatmill_core::sink::text::{TextOptions, TextRenderer, TextTable};
use flatmill_core::sink::{OutputTable, Renderer};
use flatmill_core::write::LayoutComposer;
use flatmill_io::store::{Context, Location};
use flatmill_io::xlsx;
use jiff::Timestamp;

use super::format::{self, NamedBy};
use super::lake::Partitioning;
use crate::endpoint::{Endpoint, InputWords, Template};
use crate::job::{Job, Layout};

/// Stands in a path for the start of a word. No path in a job holds a control character.
const MARK: &str = "\u{1}";

pub(crate) struct Output {
    /// The job's plan for this format: one that gives columns, or one that gives `source` text.
    pub plan: Arc<Plan>,
    pub to: Template,
    pub format: OutputFormat,
    /// What writes the rows, if the format is a layout.
    pub composer: Option<Arc<LayoutComposer>>,
    /// How the rows fall into folders, if the output is a lake.
    pub lake: Option<Arc<Partitioning>>,
}

pub(crate) fn table_names(tables: &[OutputTable]) -> String {
    tables.iter().map(|table| &*table.name).collect::<Vec<_>>().join(", ")
}

impl Output {
    /// `to` and `format` are the caller's, which win over the job's.
    pub(crate) fn new(
        job: &Job,
        to: Option<&Path>,
        format: Option<&str>,
        started: Timestamp,
        context: &Context<'_>,
    ) -> Result<Output> {
        let settings = &job.plan.job.output;
        let named_by = if to.is_some() { NamedBy::Caller } else { NamedBy::Job };
        let to = Template::choose(to, &job.folder, settings.to.as_deref(), started, context)?;
        let to = to.map_or_else(|| Template::new(Path::new(""), Path::new("-"), started, context), Ok)?;
        let is_lake = format::is_lake(settings, &to.pattern(), named_by);
        if !is_lake && !settings.partition_by.is_empty() && named_by == NamedBy::Job {
            return Err(Error::invalid("`partition_by` needs a folder: name one with `to` in [output], or with `-o`"));
        }
        let format = format::format(settings, &to.pattern(), format, named_by, is_lake)?;
        if let Some(why) = format.unfit(&job.plan.job, to.by_record()) {
            return Err(Error::invalid(why));
        }
        let plan = job.plan_for(format, format::compression(settings, &to.pattern(), format))?;
        let lake =
            is_lake.then(|| Partitioning::new(&plan, format).map(Arc::new)).transpose().map_err(Error::invalid)?;
        let output = Output { composer: Layout::composer(job, &plan)?, plan, to, format, lake };
        output.check_endpoint().and_then(|()| output.check_tables()).map_err(Error::invalid)?;
        Ok(output)
    }

    fn check_endpoint(&self) -> Result<(), String> {
        let job = &self.plan.job;
        let endpoint = self.to.pattern();
        if (self.format == OutputFormat::Postgres) != matches!(endpoint, Endpoint::Postgres(_)) {
            return Err(format!(
                "{} cannot be written to {endpoint}: postgres, and only that, takes a postgres:// URL",
                self.format
            ));
        }
        if self.format.is_database() && (endpoint.is_stream() || endpoint.file().is_some_and(|file| !file.is_local())) {
            return Err(format!("a database cannot be written to {endpoint}: name a local file with `-o`"));
        }
        let packed = format::compression(&job.output, &endpoint, self.format).is_some_and(|c| c != Compression::None);
        if endpoint == Endpoint::Standard && (packed || !self.format.is_plain()) && io::stdout().is_terminal() {
            return Err("this output is not for a terminal: name a file with `-o`, or pipe it".into());
        }
        Ok(())
    }

    /// Refuses an output that cannot remember which inputs it has.
    pub(crate) fn check_once(&self) -> Result<()> {
        let to = &self.to;
        let need = if self.format.is_database() {
            (to.by_input() || to.by_record()).then_some("one database for all inputs and record types, such as out.db")
        } else {
            self.root().is_none().then_some("a database, a lake or a file")
        };
        need.map_or(Ok(()), |need| {
            Err(Error::invalid(format!("`once` cannot write to {}: it needs {need}", to.pattern())))
        })
    }

    fn check_tables(&self) -> Result<(), String> {
        let tables = &self.plan.outputs;
        let format = self.format;
        if tables.len() > 1 && !self.to.by_record() {
            let names = table_names(tables);
            let refuse = |why: &str| {
                let advice = "pick one with `--record NAME`, or put {record} in the output's path";
                Err(format!("{why}, and the job has several record types ({names}): {advice}"))
            };
            if self.lake.is_some() {
                return refuse("a lake holds one table");
            }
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
    pub(super) fn groups(&self) -> impl Iterator<Item = &[OutputTable]> {
        self.plan.outputs.chunks(if self.to.by_record() { 1 } else { usize::MAX })
    }

    /// The endpoint of each group of tables, for one input.
    pub(crate) fn endpoints(&self, words: &InputWords) -> impl Iterator<Item = Endpoint> {
        self.groups().map(move |tables| self.to.fill(words, &tables[0].name))
    }

    /// The schema and the table that `table` in `[output]` names.
    fn named_table(&self) -> (Option<&str>, Option<&str>) {
        let named = self.plan.job.output.table.as_deref();
        let qualified = named.filter(|_| self.format == OutputFormat::Postgres).and_then(|name| name.split_once('.'));
        qualified.map_or((None, named), |(schema, name)| (Some(schema), Some(name)))
    }

    /// The deepest folder that holds all the files that its path can name, which is where a manifest lies.
    pub(crate) fn root(&self) -> Option<Location> {
        let path = self.marked(MARK).filter(|_| !self.format.is_database())?;
        let mut root = if self.lake.is_some() { path } else { Some(path).filter(|it| !it.is_stream())?.folder() };
        while root.path().to_string_lossy().contains(MARK) {
            root = root.folder();
        }
        Some(root)
    }

    /// Its path with [`MARK`] for each word, and `record` for `{record}`.
    fn marked(&self, record: &str) -> Option<Location> {
        let words = InputWords { input: format!("{MARK}input}}"), folder: format!("{MARK}folder}}") };
        self.to.fill_all(&words, record, &format!("{MARK}timestamp}}")).location().cloned()
    }

    /// What `once` calls each of the plan's tables. For files that is their path from the root, such as `{input}.csv`.
    pub(crate) fn ledger_names(&self) -> Vec<String> {
        let Some(root) = self.root() else { return self.table_names().into_iter().map(String::from).collect() };
        let may_share = self.format.holds_several_tables() && self.lake.is_none() && !self.to.by_record();
        let name = |table: &OutputTable| {
            let marked = self.marked(&table.name).expect("an output with a root has a location");
            let parts = marked.path().strip_prefix(root.path()).unwrap_or(marked.path()).iter();
            let path = parts.map(|part| part.to_string_lossy().replace(MARK, "{")).collect::<Vec<_>>().join("/");
            match may_share {
                true => format!("{} in {path}", table.name),
                false if path.is_empty() => ".".into(),
                false => path,
            }
        };
        self.plan.outputs.iter().map(name).collect()
    }

    /// A text that identifies the folder of its files, or else its database and the schema in that.
    pub(crate) fn home(&self) -> String {
        let endpoint = self.root().map_or_else(|| self.to.pattern(), Endpoint::File);
        let database = endpoint.location().map_or_else(|| endpoint.to_string(), |file| file.canonical());
        format!("{database} {}", self.schema().unwrap_or_default())
    }

    pub(crate) fn schema(&self) -> Option<&str> {
        self.named_table().0
    }

    /// What a database calls one of the plan's tables.
    pub(crate) fn table_name<'o>(&'o self, table: &'o OutputTable) -> &'o str {
        self.named_table().1.unwrap_or(&table.name)
    }

    /// What a database calls each of the plan's tables, in their order.
    pub(crate) fn table_names(&self) -> Vec<&str> {
        self.plan.outputs.iter().map(|table| self.table_name(table)).collect()
    }

    /// Whether its rows join those that are there.
    pub(crate) fn appends(&self) -> bool {
        self.lake.is_some() || self.format.is_database() && self.plan.job.output.mode != Some(Mode::Replace)
    }

    /// Whether it is a database or a lake, which many runs write to under one name.
    pub(crate) fn holds_tables(&self) -> bool {
        self.lake.is_some() || self.format.is_database()
    }

    pub(super) fn text_options(&self) -> TextOptions {
        text_options(&self.plan.job.output, self.format).expect("the plan checked [output]")
    }

    /// For a lake or a text format: what renders a block's rows, for each group of tables.
    pub(crate) fn renderer(&self) -> Option<Arc<dyn Renderer>> {
        if let Some(lake) = &self.lake {
            return Some(lake.clone());
        }
        if !self.format.is_text() {
            return None;
        }
        let options = self.text_options();
        let mixed = self.groups().any(|tables| tables.len() > 1);
        let table = |table: &OutputTable| TextTable::new(&table.schema, &options, mixed.then_some(&table.name));
        let tables: Vec<_> = self.plan.outputs.iter().map(table).collect();
        Some(Arc::new(TextRenderer { tables, is_mixed: mixed }))
    }
}
