//! Builds all that reads records: the input's format, and the cleanser behind it.

use std::sync::Arc;

use super::bind::Binder;
use super::names::HeaderField;
use super::shape::{Around, Shape};
use super::{Mode, Query, database, delimited, fixed, json, table, total, tree, xml};
use crate::cleanse::{Cleanser, Picker, Policies, Stated, Total};
use crate::format::lines::Lines;
use crate::format::{Format, Tree};
use crate::job::{Action, At, Checked, InputFormat, Job};
use crate::problem::Kind;

pub struct Records {
    pub format: Box<dyn Format>,
    pub query: Option<Query>,
    pub cleanser: Cleanser,
    pub used_headers: Vec<usize>,
}

pub fn build(
    job: &Job,
    mode: Mode,
    lines: Lines,
    picker: Option<&Picker>,
    headers: &[HeaderField],
) -> Checked<Records> {
    let mut tree = tree::tree(job)?;
    let mut shapes = Vec::new();
    for (index, record) in job.record.iter().enumerate() {
        let (mut shape, around) =
            (Shape::default(), Around::record(job, job.input.format == InputFormat::Fixed, record.length));
        shape.add(&record.fields, &around, &At::table("record").item(index))?;
        shapes.push(shape);
    }
    let mut query = None;
    let format = match job.input.format {
        InputFormat::Fixed => fixed::format(job, lines, &tree, &shapes)?,
        InputFormat::Delimited => delimited::format(job, lines, &shapes)?,
        InputFormat::Json => json::format(job, mode, lines.measure.encoding, &tree, &shapes)?,
        InputFormat::X12 | InputFormat::Edifact => super::edi::format(job, mode, &lines, &mut tree, &shapes)?,
        InputFormat::Database => database::format(job, lines, &shapes, &mut query)?,
        InputFormat::Xml => xml::format(job, mode, &lines, &tree, &shapes)?,
    };
    let (document, policies) = (tree::document(job, &mut tree, &shapes)?, policies(job, &tree)?);

    let mut binder = Binder::new(job, &tree, &shapes, Some(headers))?;
    let mut outputs = 0;
    let mut tables = (0..shapes.len())
        .map(|index| table::table(&mut binder, mode, index, &mut outputs))
        .collect::<Checked<Vec<_>>>()?;
    let labels: Vec<_> =
        picker.iter().flat_map(|picker| &picker.cleanser.tables[0].fields).map(|field| field.label.clone()).collect();
    let totals = job
        .total
        .iter()
        .enumerate()
        .map(|(index, total)| total::total(&mut binder, total, &labels, &At::table("total").item(index)));
    // The job was checked whole before, so all that can fail now is a header line that a reject file lacks.
    let can_be_checked = |total: &Checked<Total>| {
        total.as_ref().is_ok_and(|total| !matches!(total.stated, Stated::Header(field) if headers[field].lost))
    };
    let totals = totals.filter(|total| mode == Mode::First || can_be_checked(total));
    let totals: Vec<_> = totals.collect::<Checked<_>>()?;
    table::complete(&mut binder, &mut tables);
    let Binder { steps, used_headers, numbers_records, .. } = binder;

    if policies.of(Kind::ControlTotal).action == Action::Discard {
        let closed = tree.types.iter().filter(|node| node.trailer).flat_map(|node| &node.parents);
        let judged: Vec<u16> = closed.chain(totals.iter().flat_map(|total| &total.scopes)).copied().collect();
        let advice = "it waits for its totals and trailer, so give `control_total` another action than \"discard\"";
        for table in judged {
            tree.types[usize::from(table)].held.get_or_insert(advice);
        }
    }
    let cleanser = Cleanser {
        policies,
        document,
        totals,
        wants_trailers: tree.types.iter().any(|node| node.trailer),
        context: job.rejects.context.unwrap_or(true),
        copies_source: job.output.is_source(),
        numbers_records,
        file: job.whole.as_ref().map(|whole| whole.name.clone()),
        ..Cleanser::new(Arc::new(tree), tables, steps)
    };
    // A reject file holds the rows of a query as text.
    let query = query.filter(|_| mode == Mode::First);
    Ok(Records { format, query, cleanser, used_headers })
}

fn policies(job: &Job, tree: &Tree) -> Checked<Policies> {
    let mut errors = job.errors.clone();
    let refuse = |key, allowed: &str| {
        At::table("errors").key(key).key("action").refuse(format!("the `action` of `{key}` is {allowed}"))
    };
    match errors.unknown_record.action {
        Some(Action::Null | Action::ReadPossible) => return refuse("unknown_record", "\"discard\" or \"stop\""),
        None if tree.has_parents() => errors.unknown_record.action = Some(Action::Stop),
        _ => {}
    }
    for (key, error) in [("control_total", errors.control_total), ("envelope", errors.envelope)] {
        if error.action == Some(Action::Null) {
            return refuse(key, "\"stop\", \"discard\" or \"read_possible\"");
        }
    }
    Ok(Policies(errors))
}
