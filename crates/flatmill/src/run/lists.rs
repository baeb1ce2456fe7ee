//! Reads the table of a `[[lookup]]`, by a run of a job that takes its used columns as text.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Schema};
use arrow_select::concat::concat_batches;
use flatmill_core::error::{Error, Result};
use flatmill_core::job::{self, Field, IfNone, List, Literal, Lookup, Pgp, Source};
use flatmill_core::layout::folded;
use flatmill_core::lookup::ListRows;
use flatmill_core::plan::Plan;
use flatmill_core::problem::Secrecy;
use flatmill_core::problem::show::{Escaped, Quoted, suggestion};
use flatmill_io::store::Context;

use super::builder::TableOptions;
use super::table_job::{table_input, table_record};
use super::table_survey::{Survey, survey_inputs};
use crate::inputs::{self, GivenInput, Input, LeftBehind, OwnFiles, Search};
use crate::job::Job;
use crate::pgp::{InputOrigin, load_keys};

/// The most bytes that the used columns of a list may take in memory.
const BYTE_LIMIT: usize = 1 << 30;

pub(super) fn read_list(job: &Job, lookup: &Lookup, cancel: Option<&AtomicBool>) -> Result<ListRows> {
    let pgp = Pgp { signer: List::default(), recipients: List::default(), ..job.plan.job.pgp.clone() };
    let context = Context::new(cancel, None).with_keys(load_keys(&pgp, &job.folder, InputOrigin::User)?);
    let options =
        TableOptions { query: lookup.query.clone(), sheet: lookup.sheet.clone(), encoding: lookup.encoding.clone() };
    let wanted: Vec<_> = [lookup.key.clone()].into_iter().chain(lookup.list.used_columns()).collect();
    let is_wanted = |heading: &str| wanted.iter().any(|name| folded(name) == folded(heading));
    let mut input = find(job, lookup, &context)?;
    let survey = survey_inputs(std::slice::from_mut(&mut input), &options, &is_wanted, &context)?;
    let file = input.name.clone();
    let headings = wanted.iter().map(|name| heading_for(name, &survey, &file)).collect::<Result<Vec<_>>>()?;

    let secrecy = key_secrecy(job);
    let reader = reading_job(&survey, &options, &headings, secrecy, pgp)?.in_folder(&job.folder);
    let table = read_table(&reader, input, cancel)?;
    let line_field = arrow_schema::Field::new("line", DataType::Int64, true);
    let fields =
        [line_field].into_iter().chain(wanted.iter().map(|it| arrow_schema::Field::new(it, DataType::Utf8, true)));
    let columns = [table.column(0)].into_iter().chain(headings.iter().map(|heading| &table[*heading])).cloned();
    let table = RecordBatch::try_new(Arc::new(Schema::new(Vec::from_iter(fields))), columns.collect());
    Ok(ListRows { file, table: table.expect("the job gives a line and then texts"), secrecy })
}

/// How messages show the keys of a job's lists, which may be the values of a sensitive field.
pub(super) fn key_secrecy(job: &Job) -> Secrecy {
    if job.plan.cleanser.has_sensitive_fields { Secrecy::OnlyEnd } else { Secrecy::Open }
}

fn find<'a>(job: &Job, lookup: &Lookup, context: &Context<'_>) -> Result<Input<'a>> {
    let own = &OwnFiles::default;
    let search = Search { folder: &job.folder, if_none: IfNone::Stop, left_behind: LeftBehind::Ignore, own, context };
    match <[_; 1]>::try_from(inputs::find(vec![GivenInput::Path(lookup.path.as_str().into())], &search)?) {
        Ok([only]) => Ok(only),
        Err(several) => Err(Error::invalid(format!("its `path` matches {} files, and a list is one", several.len()))),
    }
}

/// The table's own spelling of a heading.
fn heading_for<'s>(name: &str, survey: &'s Survey, file: &str) -> Result<&'s str> {
    let headings = || survey.columns.iter().map(|(heading, _)| heading.as_str());
    headings().find(|heading| *heading == name).or_else(|| headings().find(|it| folded(it) == folded(name))).ok_or_else(
        || Error::invalid(format!("{} has no column {}{}", Escaped(file), Quoted(name), suggestion(name, headings()))),
    )
}

/// A job that gives each row's line, and a text for each of the headings. Any problem stops it.
fn reading_job(survey: &Survey, options: &TableOptions, headings: &[&str], secrecy: Secrecy, pgp: Pgp) -> Result<Job> {
    let mut record = table_record(survey.format);
    record.fields.push(Field {
        name: Some("_line_of_list".into()),
        value: Some(Literal("_line".into())),
        ..Field::default()
    });
    for (index, &heading) in headings.iter().enumerate() {
        let field = Field { name: Some(heading.into()), sensitive: secrecy != Secrecy::Open, ..Field::default() };
        record.fields.extend((!headings[..index].contains(&heading)).then_some(field));
    }
    let keys =
        job::Job { input: table_input(survey.format, options), record: List(vec![record]), pgp, ..Default::default() };
    let source = Source { name: "the list".into(), text: String::new() };
    Plan::new(&source, keys).map(|plan| Job::of_plan(source, plan))
}

fn read_table(reader: &Job, input: Input<'_>, cancel: Option<&AtomicBool>) -> Result<RecordBatch> {
    let (mut batches, mut rows, mut bytes) = (Vec::new(), 0, 0);
    let mut run = cancel.into_iter().fold(reader.run(), |run, flag| run.cancel_on(flag));
    run.inputs.push(GivenInput::Found(input));
    let outcome = run.stream(|records| {
        if let Some(problem) = records.problems().first() {
            return Err(Error::stopped(problem.message().to_string()));
        }
        for batch in records.into_batches() {
            rows += batch.num_rows();
            bytes += batch
                .columns()
                .iter()
                .map(|column| column.to_data().get_slice_memory_size().unwrap_or(0))
                .sum::<usize>();
            batches.push(batch);
        }
        if rows > ListRows::LIMIT || bytes > BYTE_LIMIT {
            return Err(Error::stopped(
                "it has more than 20,000,000 rows or 1 GiB in its used columns, which is the limit",
            ));
        }
        Ok(())
    });
    outcome.map_err(|error| Error::new(error.kind(), format!("{error:#}")))?;
    Ok(concat_batches(&reader.plan.outputs[0].schema, &batches)
        .expect("the batches are of one table, and small enough"))
}
