//! Plans `format = "xml"`.

use std::sync::Arc;

use super::Mode;
use super::paths::{paths, written};
use super::shape::{Flat, Shape};
use crate::format::lines::Lines;
use crate::format::xml::{Place, Xml, is_name};
use crate::format::{Format, Tree};
use crate::job::{At, Checked, Field, Job};
use crate::value::Type;

pub fn format(job: &Job, mode: Mode, lines: &Lines, tree: &Tree, shapes: &[Shape<'_>]) -> Checked<Box<dyn Format>> {
    let paths = paths(job, tree, shapes, name)?;
    if let Some(table) = paths.branches[0].record {
        let at = At::table("record").item(table.into()).key("path");
        return at.refuse("a `path` starts with the root element's name, such as \"/orders/order\"");
    }
    let places = shapes.iter().map(|shape| places(&shape.flats)).collect::<Checked<_>>()?;
    Ok(Box::new(Arc::new(Xml {
        paths,
        places,
        stated: job.input.encoding.as_ref().map(|_| lines.measure.encoding),
        has_rules: !job.preprocess.rules.is_empty() && job.preprocess.enabled != Some(false) && mode == Mode::First,
        keeps_all: job.output.is_source(),
        resubmit: mode == Mode::Resubmit,
    })))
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

fn places(flats: &[Flat<'_>]) -> Checked<Vec<Place>> {
    let mut number = 0;
    let places = flats.iter().enumerate().map(|(index, flat)| {
        let Some(reader) = &flat.reader else { return Ok(Place::default()) };
        // A field's own repetitions follow each other.
        let goes_on = index > 0 && std::ptr::eq(flats[index - 1].field, flat.field);
        number = if goes_on { (number + 1) % flat.field.repeat.unwrap_or(1) } else { 0 };
        let groups = flat.levels.iter().filter_map(|level| Some((level.group?, level.number.map_or(0, |n| n - 1))));
        let way: Vec<_> =
            groups.chain([(flat.field, number)]).flat_map(|(field, before)| steps(field, before)).collect();
        if flat.field.repeat.is_some() && way.last().is_some_and(|(name, _)| name.starts_with('@')) {
            return flat
                .at
                .key("repeat")
                .refuse("an attribute cannot repeat; give `repeat` to a group for its element");
        }
        Ok(Place {
            way: Some(way),
            trims: !reader.trim.keep_spaces,
            has_default: flat.field.if_empty.is_some(),
            is_typed: reader.kind != Type::Text,
        })
    });
    places.collect()
}

/// The names of a path that is valid, of which the last has `before` others in front of it.
fn steps(field: &Field, before: u32) -> Vec<(String, u32)> {
    let mut steps: Vec<_> = written(field).split('/').filter_map(|step| Some((name(step, true).ok()?, 0))).collect();
    steps.last_mut().into_iter().for_each(|last| last.1 = before);
    steps
}
