//! Plans `format = "xml"`.

use std::sync::Arc;

use super::{Xml, XmlField, is_name};
use crate::blocks::Nesting;
use crate::format::nested::{plan_paths, written_path};
use crate::format::{Format, FormatDefinition, FormatRequest};
use crate::job::{At, Checked, Field, Job};
use crate::layout::{Addressing, LayoutField};
use crate::value::Type;

pub struct Definition;

impl FormatDefinition for Definition {
    fn nesting(&self) -> Nesting {
        Nesting::Inside
    }

    fn addressing(&self, _: &Job) -> Addressing {
        Addressing::Paths
    }

    fn plan(&self, request: FormatRequest<'_>) -> Checked<Arc<dyn Format>> {
        let FormatRequest { job, layouts, tree, lines, is_reject_file } = request;
        let paths = plan_paths(job, tree, layouts, name)?;
        if let Some(record_type) = paths.branches[0].record {
            let at = At::table("record").item(record_type.into()).key("path");
            return at.refuse("a `path` starts with the root element's name, such as \"/orders/order\"");
        }
        Ok(Arc::new(Xml {
            paths,
            places: layouts.iter().map(|layout| places(&layout.fields)).collect::<Checked<_>>()?,
            stated: job.input.encoding.as_ref().map(|_| lines.measure.encoding),
            has_rules: job.preprocess.applies() && !is_reject_file,
            keeps_all: job.output.is_source(),
            resubmit: is_reject_file,
        }))
    }
}

/// An element's name without its prefix, or an attribute's as it is written.
fn name(written: &str, ends_field: bool) -> Result<String, String> {
    let (mark, name) = written.strip_prefix('@').map_or(("", written), |name| ("@", name));
    let bare = name.split_once(':').filter(|(prefix, _)| is_name(prefix)).map_or(name, |(_, bare)| bare);
    match mark {
        _ if !is_name(bare) => Err("it is XML names with / between them, and has no wildcards or tests".into()),
        "@" if !ends_field => Err("an attribute can only end a field's path".into()),
        "@" if name == "xmlns" || name.starts_with("xmlns:") => Err("a namespace declaration is no attribute".into()),
        "@" => Ok(written.into()),
        _ => Ok(bare.into()),
    }
}

fn places(fields: &[LayoutField<'_>]) -> Checked<Vec<XmlField>> {
    let mut number = 0;
    let places = fields.iter().enumerate().map(|(index, laid_out)| {
        let Some(reader) = &laid_out.reader else { return Ok(XmlField::default()) };
        // A field's own repetitions follow each other.
        let goes_on = index > 0 && std::ptr::eq(fields[index - 1].keys, laid_out.keys);
        number = if goes_on { (number + 1) % laid_out.keys.repeat.unwrap_or(1) } else { 0 };
        let groups = laid_out.groups.iter().filter_map(|group| Some((group.keys?, group.number.map_or(0, |n| n - 1))));
        let way: Vec<_> =
            groups.chain([(laid_out.keys, number)]).flat_map(|(field, before)| steps(field, before)).collect();
        if laid_out.keys.repeat.is_some() && way.last().is_some_and(|(name, _)| name.starts_with('@')) {
            return laid_out
                .at
                .key("repeat")
                .refuse("an attribute cannot repeat; give `repeat` to a group for its element");
        }
        Ok(XmlField {
            way: Some(way),
            trims: !reader.trim.keep_spaces,
            has_default: laid_out.keys.if_empty.is_some(),
            is_typed: reader.kind != Type::Text,
        })
    });
    places.collect()
}

/// The names of a path that is valid, of which the last has `before` others in front of it.
fn steps(field: &Field, before: u32) -> Vec<(String, u32)> {
    let mut steps: Vec<_> =
        written_path(field).split('/').filter_map(|step| Some((name(step, true).ok()?, 0))).collect();
    steps.last_mut().into_iter().for_each(|last| last.1 = before);
    steps
}
