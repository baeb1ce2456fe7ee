//! Makes the job that reads the tables of a [`Job::write`].
//!
//! That job takes each column as it is, and has the caller's job as the `layout` of its output. So writing is a run like
//! any other, with the same rejects, reports and delivery.

use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{self, Check, Column, Field, FieldType, InputFormat, List, Literal, Record, Source};
use flatmill_core::layout::LINE_LIMIT;
use flatmill_core::plan::Plan;
use flatmill_core::value::Type;
use flatmill_core::write::Request;
use flatmill_io::store::Context;

use super::builder::{Run, TableOptions};
use super::table_survey::{Survey, survey};
use crate::job::{Job, Layout};

/// `None` for a run that does not write. It leaves the run's inputs ready to be read from their start.
pub(super) fn table_job(run: &mut Run<'_>, context: &Context<'_>) -> Result<Option<Job>> {
    if !run.writes {
        let why = "`query`, `sheet` and `table_encoding` are for `write`; a job that reads has them in [input]";
        return if run.table == TableOptions::default() { Ok(None) } else { Err(Error::invalid(why)) };
    }
    let own = run.job;
    if own.asked.records.len() > 1 {
        return Err(Error::invalid("`--record` names the one record type of a table's rows"));
    }
    let request = Request { record: own.asked.records.first().cloned(), set: own.asked.set.clone() };
    let layout = Layout::new(own, None, request)?;
    let Survey { format, columns } = survey(run, &layout.writer.heading_test(), context)?;
    let is_text = format == InputFormat::Delimited;
    let mut keys = job::Job {
        input: job::Input {
            // A row has quotes and delimiters that its line lacks.
            max_line_length: is_text.then(|| own.plan.job.input.max_line_length().saturating_mul(4).min(LINE_LIMIT)),
            ..table_input(format, &run.table)
        },
        record: List(vec![record(format, &columns)]),
        cleanse: job::Cleanse {
            max_rejects: own.asked.max_rejects.clone().map(Literal),
            min_records: own.plan.job.cleanse.min_records,
            ..Default::default()
        },
        output: job::Output { layout: Some(own.source.name.clone()), ..Default::default() },
        pgp: job::Pgp { signer: List::default(), ..own.plan.job.pgp.clone() },
        ..Default::default()
    };
    keys.make_sensitive(&|heading| own.plan.is_sensitive(heading));
    let source = Source { name: "the table".into(), text: String::new() };
    let plan = Plan::new(&source, keys)?;
    Ok(Some(Job {
        file: own.file.clone(),
        written_layout: Some(layout),
        layout_job: Some(Arc::new(own.clone())),
        ..Job::of_plan(source, plan)
    }))
}

/// The `[input]` of a job that reads a table.
pub(super) fn table_input(format: InputFormat, options: &TableOptions) -> job::Input {
    job::Input {
        format,
        query: options.query.clone().filter(|_| format == InputFormat::Database),
        sheet: options.sheet.clone().filter(|_| format == InputFormat::Xlsx),
        encoding: options.encoding.clone().filter(|_| format == InputFormat::Delimited),
        ..Default::default()
    }
}

/// The record type of a table's rows, as yet with no fields.
pub(super) fn table_record(format: InputFormat) -> Record {
    Record { path: (format == InputFormat::Json).then(|| "/".into()), ..Record::default() }
}

/// A field for each column. One that has no heading must be empty.
fn record(format: InputFormat, columns: &[(String, Option<Type>)]) -> Record {
    let mut record = table_record(format);
    for ((heading, kind), number) in columns.iter().zip(1..) {
        if heading.trim().is_empty() {
            let name = format!("_column_{number}");
            let message = format!("column {number} has a value, but no heading to say which field it is for");
            record.checks.0.push(Check { test: format!("{name} IS NULL"), message: Some(message) });
            let column = (format != InputFormat::Json).then_some(Column::Number(number));
            record.fields.push(Field { name: Some(name), column, hidden: true, ..Field::default() });
        } else {
            record.fields.push(Field { name: Some(heading.clone()), ..field_of_type(kind.unwrap_or(Type::Text)) });
        }
    }
    record
}

fn field_of_type(kind: Type) -> Field {
    let plain = |kind| Field { kind: Some(kind), ..Field::default() };
    match kind {
        Type::Text => Field { keep_spaces: Some(true), ..Field::default() },
        Type::Integer => plain(FieldType::Integer),
        Type::Decimal { scale, .. } => Field { scale: Some(scale.into()), ..plain(FieldType::Decimal) },
        Type::Float => plain(FieldType::Float),
        Type::Boolean => plain(FieldType::Boolean),
        Type::Date => plain(FieldType::Date),
        Type::Time => plain(FieldType::Time),
        Type::DateTime => plain(FieldType::DateTime),
    }
}
