//! Checks `[[header]]`, and `filter` in `[input]`.

use std::collections::HashSet;
use std::sync::Arc;

use super::bind::Binder;
use super::mode::Mode;
use super::names::{HeaderField, Names, Site};
use super::rules::{OutputColumn, add_fields, key_of, new_output};
use super::tree::check_name;
use super::writing::bind_writing;
use crate::blocks::{Nesting, RecordTree, RecordType};
use crate::cleanse::{
    Cleanser, ColumnSource, Computation, HeaderPicker, LineSlot, Output, PickedField, RecordRules, WritingRules,
};
use crate::format::fixed::Fixed;
use crate::format::lines::{FOOTER_LIMIT, Lines};
use crate::job::{Action, At, Checked, Job};
use crate::layout::{Addressing, Conventions, Layout, LayoutField, LineLayout, lay_out_headers};
use crate::problem::show::Quoted;
use crate::value::Type;

pub struct HeaderPlan {
    pub picker: HeaderPicker,
    /// Frames and cuts the lines that the picker needs. It has a layout for each of them.
    pub lines: Arc<Fixed>,
    pub(super) fields: Vec<HeaderField>,
}

/// `None` for a job that has nothing to pick.
pub(super) fn plan_headers(job: &Job, mode: Mode, lines: &Lines) -> Checked<Option<HeaderPlan>> {
    if job.header.is_empty() && job.input.filter.is_none() {
        return Ok(None);
    }
    let layouts = [lay_out(job)?];
    let tree =
        Arc::new(RecordTree { types: vec![RecordType::default()], nesting: Nesting::ByOrder, keeps_skipped: false });
    let mut binder = Binder::new(job, Names { tree: &tree, layouts: &layouts, headers: None, writing: None })?;
    let input = At::table("input");
    let filter = job.input.filter.as_ref().map(|text| binder.bind_test(Site::of_record(0, &input), "filter", text));
    // A reject file is not filtered, since its input passed the filter once.
    let filter = filter.transpose()?.filter(|_| mode == Mode::First);
    let fields = header_fields(&binder, mode);
    let output = job.record.is_empty().then(|| output(job, &layouts[0], &fields)).transpose()?;
    let mut rules = vec![RecordRules {
        name: "headers".into(),
        fields: Vec::new(),
        row_group: None,
        checks: Vec::new(),
        unique: Vec::new(),
        filter,
        output,
        writing: WritingRules::default(),
    }];
    bind_writing(&mut binder, &mut rules)?;
    add_fields(&mut binder, &mut rules);

    let ByLine { numbers, line_layouts, picked_fields } = sort_by_line(&layouts[0], &fields);
    let states_total = |header: &str| job.total.iter().any(|it| it.stated.trim_start_matches('"').starts_with(header));
    let picker = HeaderPicker {
        cleanser: Cleanser {
            has_sensitive_fields: job.has_sensitive_fields(),
            ..Cleanser::new(tree.clone(), rules, binder.computations)
        },
        lines: numbers,
        fields: picked_fields,
        numbers_last_lines: fields.iter().any(|field| field.line < Some(0) && states_total(&field.header)),
    };
    // The lines that are passed over need not be kept, and may have any length.
    let lines = Lines {
        keep_blank: false,
        keep_skipped: false,
        keep_long: false,
        on_long: Action::ReadPossible,
        ..lines.clone()
    };
    Ok(Some(HeaderPlan { picker, lines: Arc::new(Fixed::of_header_lines(lines, line_layouts)), fields }))
}

fn lay_out(job: &Job) -> Checked<Layout<'_>> {
    for (index, header) in job.header.iter().enumerate() {
        let at = At::table("header").item(index);
        check_name(&header.name, "header", &at)?;
        if job.header[..index].iter().any(|other| other.name == header.name) {
            return at.key("name").refuse(format!("duplicate header name {}", Quoted(&header.name)));
        }
    }
    let layout = lay_out_headers(&job.header, Conventions::of(job, Addressing::Positions)?)?;
    let is_too_far_back = |field: &&LayoutField<'_>| field.line.is_some_and(|line| line < -i64::from(FOOTER_LIMIT));
    if let Some(field) = layout.fields.iter().find(is_too_far_back) {
        let why = format!("a `line` counts back at most {FOOTER_LIMIT} lines, which is the limit");
        return field.at.key("line").refuse(why);
    }
    Ok(layout)
}

fn header_fields(binder: &Binder<'_>, mode: Mode) -> Vec<HeaderField> {
    let layout = &binder.names.layouts[0];
    let is_on_lost_line =
        |field: &LayoutField<'_>| mode == Mode::Resubmit && field.line.is_some_and(|line| is_lost(binder.job, line));
    let mut lost: Vec<bool> = layout.fields.iter().map(is_on_lost_line).collect();
    // A field that uses a lost one is lost too.
    for computation in &binder.computations {
        let &Computation::Field { field: index, .. } = computation else { continue };
        let rules = binder.field(0, index);
        let mut inputs = rules.value.iter().chain(&rules.only_if).flat_map(|bound| &bound.inputs);
        lost[index] |= inputs.any(|input| matches!(input, &ColumnSource::Field(other) if lost[other]));
    }
    let fields = layout.fields.iter().enumerate().map(|(index, field)| HeaderField {
        header: field.groups[0].header_name().into(),
        label: binder.field(0, index).label.clone(),
        kind: binder.field(0, index).kind,
        line: field.line,
        is_lost: lost[index],
    });
    fields.collect()
}

/// Whether a reject file lacks the line with this number.
fn is_lost(job: &Job, line: i64) -> bool {
    let carried = if line > 0 { job.input.header_lines() } else { job.input.footer_lines().into() };
    !job.record.is_empty() && (line.unsigned_abs() > carried || !job.rejects.context())
}

/// The table of a job that has no records: a row for each input.
fn output(job: &Job, layout: &Layout<'_>, fields: &[HeaderField]) -> Checked<Output> {
    let mut columns = vec![OutputColumn { name: "file".into(), source: ColumnSource::File, kind: Type::Text }];
    let mut names = HashSet::new();
    for (index, field) in layout.fields.iter().enumerate().filter(|(_, field)| !field.hidden) {
        let name = format!("{}_{}", fields[index].header, field.name);
        if !names.insert(name.clone()) {
            return field.at.key("name").refuse(format!("duplicate column name {}", Quoted(&name)));
        }
        columns.push(OutputColumn { name, source: ColumnSource::Field(index), kind: fields[index].kind });
    }
    Ok(Output { key: key_of(job, "headers", &columns)?, ..new_output(0, columns) })
}

struct ByLine {
    /// The numbers of the lines that have fields, in rising order.
    numbers: Vec<i64>,
    /// One for each of those lines.
    line_layouts: Vec<LineLayout>,
    /// One for each field.
    picked_fields: Vec<PickedField>,
}

fn sort_by_line(layout: &Layout<'_>, fields: &[HeaderField]) -> ByLine {
    let line_of = |field: &HeaderField| field.line.filter(|_| !field.is_lost);
    let mut numbers: Vec<_> = fields.iter().filter_map(line_of).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let mut on_line = vec![Vec::new(); numbers.len()];
    let mut picked_fields = Vec::new();
    for (field, laid_out) in fields.iter().zip(&layout.fields) {
        let cell = line_of(field).and_then(|number| numbers.binary_search(&number).ok()).map(|line| {
            on_line[line].push(laid_out);
            LineSlot { line, slot: on_line[line].len() - 1 }
        });
        let header = field.header.as_str().into();
        picked_fields.push(PickedField { header, hidden: laid_out.hidden, is_lost: field.is_lost, cell });
    }
    let line_layouts = on_line.iter().map(|fields| LineLayout::of_fields(fields.iter().copied())).collect();
    ByLine { numbers, line_layouts, picked_fields }
}
