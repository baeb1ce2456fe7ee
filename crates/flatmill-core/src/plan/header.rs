//! Checks `[[header]]` and `[input] filter`.

use std::collections::HashSet;
use std::sync::Arc;

use super::bind::{Binder, Site};
use super::input::FOOTER_LIMIT;
use super::names::HeaderField;
use super::shape::{Around, Shape};
use super::{Mode, fixed, table, tree};
use crate::cleanse::{Cleanser, Picker, Picks, Source, Step, Table};
use crate::format::fixed::Fixed;
use crate::format::lines::Lines;
use crate::format::{Node, Tree};
use crate::job::{Action, At, Checked, Job};
use crate::problem::show::Quoted;
use crate::value::Type;

/// Whether a reject file lacks the line.
fn is_lost(job: &Job, line: i64) -> bool {
    let carried =
        if line > 0 { job.input.header_lines.unwrap_or(0) } else { job.input.footer_lines.unwrap_or(0).into() };
    !job.record.is_empty() && (line.unsigned_abs() > carried || job.rejects.context == Some(false))
}

/// `None` for a job with nothing to pick.
pub fn picker(job: &Job, mode: Mode, lines: &Lines) -> Checked<Option<(Picker, Vec<HeaderField>)>> {
    if job.header.is_empty() && job.input.filter.is_none() {
        return Ok(None);
    }
    let (mut shape, mut owners) = (Shape::default(), Vec::<Arc<str>>::new());
    for (index, header) in job.header.iter().enumerate() {
        let at = At::table("header").item(index);
        tree::check_name(&header.name, "header", &at)?;
        if job.header[..index].iter().any(|other| other.name == header.name) {
            return at.key("name").refuse(format!("duplicate header name {}", Quoted(&header.name)));
        }
        shape.add(&header.fields, &Around::header(job, &header.name, &at), &at)?;
        if shape.flats.len() == owners.len() {
            return at.key("fields").refuse(format!("the header {} has no `fields`", Quoted(&header.name)));
        }
        owners.resize(shape.flats.len(), header.name.as_str().into());
    }
    if let Some(far) = shape.flats.iter().find(|flat| flat.line.is_some_and(|line| line < -i64::from(FOOTER_LIMIT))) {
        return far
            .at
            .key("line")
            .refuse(format!("a `line` counts back at most {FOOTER_LIMIT} lines, which is the limit"));
    }
    let tree = Arc::new(Tree { types: vec![Node::default()], outlined: false, standard: None, keeps_skipped: false });
    let shapes = [shape];
    let (flats, mut binder) = (&shapes[0].flats, Binder::new(job, &tree, &shapes, None)?);
    let filter = job
        .input
        .filter
        .as_ref()
        .map(|text| binder.test(Site { table: 0, levels: &[], at: &At::table("input") }, "filter", text));
    let filter = filter.transpose()?.filter(|_| mode == Mode::First);

    let mut lost: Vec<_> =
        flats.iter().map(|flat| flat.line.is_some_and(|line| mode == Mode::Resubmit && is_lost(job, line))).collect();
    for step in &binder.steps {
        let &Step::Field(_, index) = step else { continue };
        let field = binder.field(0, index);
        let mut inputs = field.value.iter().chain(&field.only_if).flat_map(|bound| &bound.inputs);
        lost[index] |= inputs.any(|input| matches!(input, &Source::Field(other) if lost[other]));
    }
    let fields: Vec<_> = (0..flats.len())
        .map(|index| HeaderField {
            header: owners[index].to_string(),
            name: flats[index].name.clone(),
            kind: binder.field(0, index).kind,
            line: flats[index].line,
            lost: lost[index],
        })
        .collect();
    let output = job
        .record
        .is_empty()
        .then(|| columns(&shapes[0], &fields))
        .transpose()?
        .map(|columns| table::output(0, columns));
    let mut tables =
        vec![Table { name: "headers".into(), fields: Vec::new(), rows: None, checks: Vec::new(), filter, output }];
    table::complete(&mut binder, &mut tables);

    let line_of = |index: usize| flats[index].line.filter(|_| !lost[index]);
    let mut numbers: Vec<_> = (0..flats.len()).filter_map(line_of).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let mut on_line = vec![Vec::new(); numbers.len()];
    let picks = (0..flats.len()).map(|index| {
        let cell = line_of(index).and_then(|line| numbers.binary_search(&line).ok()).map(|line| {
            on_line[line].push(&flats[index]);
            (line, on_line[line].len() - 1)
        });
        Picks { header: owners[index].clone(), hidden: flats[index].hidden, lost: lost[index], cell }
    });
    let picks = picks.collect();
    let layouts = on_line.iter().map(|flats| fixed::layout(flats.iter().copied())).collect();
    // Lines that are passed over need not be kept, or even be short.
    let lines = Lines {
        keep_blank: false,
        keep_skipped: false,
        keep_long: false,
        on_long: Action::ReadPossible,
        ..lines.clone()
    };
    let fixed = Arc::new(Fixed::new(lines, layouts, Some(Action::ReadPossible)));
    let cleanser = Cleanser::new(tree.clone(), tables, binder.steps);
    let states = |header: &str| job.total.iter().any(|total| total.stated.trim_start_matches('"').starts_with(header));
    let numbers_lines = fields.iter().any(|field| field.line < Some(0) && states(&field.header));
    Ok(Some((Picker { cleanser, lines: numbers, fixed, picks, numbers_lines }, fields)))
}

/// The columns of a job with no records.
fn columns(shape: &Shape<'_>, fields: &[HeaderField]) -> Checked<Vec<(String, Source, Type)>> {
    let (mut columns, mut names) = (vec![("file".to_owned(), Source::File, Type::Text)], HashSet::new());
    for (index, (flat, field)) in shape.flats.iter().zip(fields).enumerate().filter(|(_, (flat, _))| !flat.hidden) {
        let name = format!("{}_{}", field.header, field.name);
        if !names.insert(name.clone()) {
            return flat.at.key("name").refuse(format!("duplicate column name {}", Quoted(&name)));
        }
        columns.push((name, Source::Field(index), field.kind));
    }
    Ok(columns)
}
