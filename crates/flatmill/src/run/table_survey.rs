//! Finds the format and the columns of a table that is to be written or is a list, from what they hold.

use std::io::{self, IsTerminal, Read, Seek};
use std::path::Path;

use arrow_schema::Schema;
use flatmill_core::encoding::Encoding;
use flatmill_core::error::{Error, Result};
use flatmill_core::foreign::Foreign;
use flatmill_core::format::json::top_keys;
use flatmill_core::job::InputFormat;
use flatmill_core::layout::{self, folded};
use flatmill_core::problem::show::{Escaped, Quoted};
use flatmill_core::value::Type;
use flatmill_io::store::Context;

use super::builder::{Run, TableOptions};
use super::delimited_table::heading_row;
use super::intake::find_inputs;
use crate::inputs::{GivenInput, Input, InputText, LeftBehind, Source, schema_columns, spooled, table_columns};

/// The heading row is sought in this many bytes.
const HEAD_BYTES: u64 = 1 << 20;

pub(super) struct Survey {
    pub format: InputFormat,
    /// Each column's heading, and its type unless it is read as text.
    pub columns: Vec<(String, Option<Type>)>,
}

/// What all of a run's tables have in common. `is_known` says whether the layout has a use for a heading.
pub(super) fn survey(run: &mut Run<'_>, is_known: &dyn Fn(&str) -> bool, context: &Context<'_>) -> Result<Survey> {
    if run.inputs.is_empty() && io::stdin().is_terminal() {
        return Err(Error::invalid("no table: name a file, or pipe one in"));
    } else if run.inputs.is_empty() {
        run.inputs.push(GivenInput::Path("-".into()));
    }
    let mut inputs = find_inputs(run, LeftBehind::Ignore, context)?;
    let survey = survey_inputs(&mut inputs, &run.table, is_known, context);
    run.inputs.extend(inputs.into_iter().map(GivenInput::Found));
    survey
}

/// It leaves the inputs ready to be read from their start.
pub(super) fn survey_inputs(
    inputs: &mut [Input<'_>],
    options: &TableOptions,
    is_known: &dyn Fn(&str) -> bool,
    context: &Context<'_>,
) -> Result<Survey> {
    let mut surveyor = Surveyor { options, is_known, context, first: None };
    inputs.iter_mut().try_for_each(|input| surveyor.add_input(input))?;
    surveyor.first.map(|(_, survey)| survey).ok_or_else(|| Error::stopped("there is no table to write"))
}

struct Surveyor<'s> {
    options: &'s TableOptions,
    is_known: &'s dyn Fn(&str) -> bool,
    context: &'s Context<'s>,
    /// The name of the first table, and what is known of all so far.
    first: Option<(String, Survey)>,
}

impl Surveyor<'_> {
    fn add_input(&mut self, input: &mut Input<'_>) -> Result<()> {
        let name = input.name.clone();
        if let Some(batches) = input.batches() {
            return self.add_typed(&name, InputFormat::Arrow, &batches.schema());
        }
        if let Some(sql) = &self.options.query {
            return input.query(sql, &mut |rows| self.add_typed(&name, InputFormat::Database, &rows.schema));
        }
        if let Source::Postgres(_) = input.source {
            return Err(needs_query(&name));
        }
        let context = self.context;
        let is_stream = input.file().is_none_or(|file| file.location.is_stream());
        let mut copy = None;
        input.open(context)?.each_text(&Default::default(), |text| {
            if !is_stream {
                return self.add_text(text);
            }
            // A pipe can be read only once.
            let file = spooled(&name, text.bytes, context)?;
            let mut file = copy.insert(file).clone();
            let second = Some(file.clone());
            self.add_text(InputText { name: &name, bytes: &mut file, second })
        })?;
        if let Some(copy) = copy {
            input.source = Source::Reader(Box::new(copy));
        }
        Ok(())
    }

    fn add_typed(&mut self, name: &str, format: InputFormat, schema: &Schema) -> Result<()> {
        let columns =
            schema_columns(schema, self.is_known).map_err(|why| Error::stopped(format!("{}: {why}", Escaped(name))))?;
        self.add(name, Survey { format, columns })
    }

    fn add_text(&mut self, InputText { name, bytes, second }: InputText<'_>) -> Result<()> {
        let failed = |cause| Error::reading(Escaped(name), cause);
        let mut head = Vec::new();
        bytes.take(HEAD_BYTES).read_to_end(&mut head).map_err(failed)?;
        let mut whole = (&head[..]).chain(bytes);
        let format = match Foreign::of(&head[..head.len().min(4096)]) {
            _ if head.starts_with(b"SQLite format 3\0") => return Err(needs_query(name)),
            Some(Foreign::Xlsx | Foreign::Xls | Foreign::Ods) => InputFormat::Xlsx,
            // A workbook whose parts stand in an unusual order looks like any archive.
            Some(Foreign::Zip) if has_workbook_extension(name) => InputFormat::Xlsx,
            Some(Foreign::Parquet) => InputFormat::Parquet,
            Some(Foreign::Arrow) => InputFormat::Arrow,
            Some(other) => return Err(failed(other.into())),
            None if is_json(&head) => InputFormat::Json,
            None => InputFormat::Delimited,
        };
        let texts = |headings: Vec<String>| headings.into_iter().map(|heading| (heading, None)).collect();
        let columns = match format {
            InputFormat::Json => texts(top_keys(&mut whole).map_err(failed)?),
            InputFormat::Delimited => {
                let named = self.options.encoding.as_deref().map(layout::encoding).transpose();
                let (encoding, bom) = named.map_err(Error::invalid)?.unwrap_or(Encoding::UTF_8).with_bom(&head);
                texts(heading_row(encoding, &head[bom..], self.is_known).map_err(failed)?)
            }
            _ => {
                let mut file = InputText { name, bytes: &mut whole, second }.into_file(self.context)?;
                file.rewind().map_err(failed)?;
                let columns = table_columns(&mut file, format, self.options.sheet.as_deref(), self.is_known);
                columns.map_err(|error| Error::stopped(format!("{}: {error:#}", Escaped(name))))?
            }
        };
        self.add(name, Survey { format, columns })
    }

    fn add(&mut self, name: &str, survey: Survey) -> Result<()> {
        let refuse = |why: String| Err(Error::stopped(format!("{}: {why}", Escaped(name))));
        let mut headings = folded_headings(&survey);
        if let Some(twice) =
            headings.windows(2).find(|pair| pair[0] == pair[1]).filter(|_| survey.format != InputFormat::Json)
        {
            return refuse(format!("two columns have the heading {}", Quoted(&twice[0])));
        }
        headings.dedup();
        let Some((first_name, first)) = &mut self.first else {
            if headings.is_empty() {
                return refuse("the table has no headings".into());
            }
            self.first = Some((name.into(), survey));
            return Ok(());
        };
        if first.format != survey.format {
            return refuse(format!(
                "it is not the same kind of table as {}; write one kind at a time",
                Escaped(first_name)
            ));
        }
        // A row of JSON may leave out any key.
        if first.format != InputFormat::Json && headings != folded_headings(first) {
            return refuse(format!("it does not have the same columns as {}", Escaped(first_name)));
        }
        for (heading, kind) in survey.columns {
            let is_same = |own: &str| {
                if first.format == InputFormat::Json { own == heading } else { folded(own) == folded(&heading) }
            };
            match first.columns.iter().position(|(own, _)| is_same(own)) {
                Some(index) => _ = first.columns[index].1.take_if(|own| Some(*own) != kind),
                None if heading.is_empty() => return refuse("a column has no heading".into()),
                None => first.columns.push((heading, kind)),
            }
        }
        Ok(())
    }
}

/// The headings that are not blank, in the form in which they are compared, and in order.
fn folded_headings(survey: &Survey) -> Vec<String> {
    let mut all: Vec<_> =
        survey.columns.iter().map(|(heading, _)| folded(heading)).filter(|it| !it.is_empty()).collect();
    all.sort();
    all
}

fn needs_query(name: &str) -> Error {
    Error::invalid(format!(
        "{} is a database: say which rows to take, with `--query` or a list's `query`",
        Escaped(name)
    ))
}

fn has_workbook_extension(name: &str) -> bool {
    Path::new(name)
        .extension()
        .is_some_and(|found| ["xlsx", "xlsm", "ods"].iter().any(|own| found.eq_ignore_ascii_case(own)))
}

/// Whether a text in UTF-8 starts with an object, or with an array of them.
fn is_json(head: &[u8]) -> bool {
    let mut marks =
        head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(head).iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!((marks.next(), marks.next()), (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{')))
}
