//! Plans `format = "fixed"`.

use std::sync::Arc;

use super::framer::FixedFormat;
use super::settings::{CountReader, Fixed, LineType};
use crate::format::lines::{Lines, plan_lines};
use crate::format::{Format, FormatDefinition, FormatRequest};
use crate::job::{At, Checked, Job};
use crate::layout::{Addressing, LINE_LIMIT, Layout, LayoutField};
use crate::restrictions::{FirstProblem, restrictions_of};

pub struct Definition;

impl FormatDefinition for Definition {
    fn lines(&self, job: &Job) -> Checked<Lines> {
        Ok(Lines { drops_later_boms: true, ..plan_lines(job)? })
    }

    fn addressing(&self, _: &Job) -> Addressing {
        Addressing::Positions
    }

    fn plan(&self, FormatRequest { job, layouts, tree, lines, .. }: FormatRequest<'_>) -> Checked<Arc<dyn Format>> {
        let types =
            layouts.iter().enumerate().map(|(index, layout)| line_type(job, layout, &At::table("record").item(index)));
        let fixed = Arc::new(Fixed::new(lines, types.collect::<Checked<_>>()?, job.errors.short_line.action));
        Ok(Arc::new(FixedFormat { fixed, tree: Arc::new(tree.clone()) }))
    }
}

fn line_type(job: &Job, layout: &Layout<'_>, at: &At) -> Checked<LineType> {
    let length = layout.length();
    let most = job.input.fixed_length().unwrap_or(LINE_LIMIT);
    if length > most {
        return at.key("length").refuse(format!("`length` is {length}, but no record is longer than {most}"));
    }
    let mut counters = Vec::new();
    for field in layout.optional.iter().map(|optional| optional.presence.count_field) {
        counters.resize(counters.len().max(field + 1), None);
        if counters[field].is_none() {
            counters[field] = Some(counter(&layout.fields[field], job)?);
        }
    }
    Ok(LineType { layout: layout.of_line(), when: layout.when.clone(), counters })
}

/// Makes what reads a count before its record is cut. That gives the value which the field will have after any repair.
fn counter(field: &LayoutField<'_>, job: &Job) -> Checked<CountReader> {
    let reader = field.reader.clone().expect("a count that moves fields is read");
    let restrictions = restrictions_of(field, &reader, job)?;
    Ok(Arc::new(move |cell: &[u8]| {
        let untrimmed = reader.spelling(cell);
        let mut problem = FirstProblem::default();
        let value = match reader.text(&untrimmed) {
            Some(text) => restrictions.value(&reader, text, &mut problem),
            None => restrictions.empty(&reader, &untrimmed, &mut problem),
        };
        problem.0.is_none().then(|| value.digits().map_or(0, |(count, _)| count as u32))
    }))
}
