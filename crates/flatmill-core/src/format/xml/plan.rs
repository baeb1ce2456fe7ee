//! Plans `format = "xml"`.

use super::settings::{JobEncoding, Xml, XmlField};
use super::token::is_name;
use crate::format::FormatRequest;
use crate::format::nested::{NameRole, PathStep, plan_paths, written_path};
use crate::job::{At, Checked, Field};
use crate::layout::LayoutField;
use crate::value::Type;

pub(super) fn plan(request: FormatRequest<'_>) -> Checked<Xml> {
    let FormatRequest { job, layouts, tree, lines, is_reject_file } = request;
    let (paths, known_names) = plan_paths(job, tree, layouts, name_to_match)?;
    if let Some(record_type) = paths.branches[0].record_type {
        let at = At::table("record").item(record_type.into()).key("path");
        return at.refuse("a `path` starts with the root element's name, such as \"/orders/order\"");
    }
    Ok(Xml {
        paths,
        known_names,
        fields: layouts.iter().map(|layout| xml_fields(&layout.fields)).collect::<Checked<_>>()?,
        encoding: JobEncoding {
            stated: job.input.encoding.as_ref().map(|_| lines.measure.encoding),
            has_rules: job.preprocess.applies() && !is_reject_file,
        },
        keeps_all_bytes: job.output.is_source(),
        is_reject_file,
    })
}

/// Checks a name in a path. It gives an element's name without its prefix, and an attribute's as it is written.
fn name_to_match(written: &str, role: NameRole) -> Result<String, String> {
    let is_attribute = written.starts_with('@');
    let name = written.strip_prefix('@').unwrap_or(written);
    let local = name.split_once(':').filter(|(prefix, _)| is_name(prefix)).map_or(name, |(_, local)| local);
    if !is_name(local) {
        Err("it is XML names with / between them, and has no wildcards or tests".into())
    } else if !is_attribute {
        Ok(local.into())
    } else if role != NameRole::Value {
        Err("an attribute can only end a field's path".into())
    } else if name == "xmlns" || name.starts_with("xmlns:") {
        Err("a namespace declaration is no attribute".into())
    } else {
        Ok(written.into())
    }
}

fn xml_fields(fields: &[LayoutField<'_>]) -> Checked<Vec<XmlField>> {
    let mut xml_fields = Vec::new();
    let mut repetition = 0;
    for (index, field) in fields.iter().enumerate() {
        let Some(reader) = &field.reader else {
            xml_fields.push(XmlField::default());
            continue;
        };
        // A field's own repetitions follow each other, and point to the same keys in the job.
        let repeats_previous = index > 0 && std::ptr::eq(fields[index - 1].keys, field.keys);
        repetition = if repeats_previous { (repetition + 1) % field.keys.repeat.unwrap_or(1) } else { 0 };
        let path = path_from_record(field, repetition);
        if field.keys.repeat.is_some() && path.last().is_some_and(|last| last.name.starts_with('@')) {
            return field
                .at
                .key("repeat")
                .refuse("an attribute cannot repeat; give `repeat` to a group for its element");
        }
        xml_fields.push(XmlField {
            path: Some(path),
            trims: !reader.trim.keep_spaces,
            has_default: field.keys.if_empty.is_some(),
            is_typed: reader.kind != Type::Text,
        });
    }
    Ok(xml_fields)
}

/// The paths of a field's groups, and then its own.
fn path_from_record(field: &LayoutField<'_>, repetition: u32) -> Vec<PathStep> {
    let groups = field.groups.iter().filter_map(|group| Some((group.keys?, group.number.map_or(0, |n| n - 1))));
    groups.chain([(field.keys, repetition)]).flat_map(|(keys, repetition)| own_path(keys, repetition)).collect()
}

/// The steps of a path that has been checked. A `.` is no name, so it is dropped. Only the last step can repeat.
fn own_path(keys: &Field, repetition: u32) -> Vec<PathStep> {
    let names = written_path(keys).split('/').filter_map(|name| name_to_match(name, NameRole::Value).ok());
    let mut steps: Vec<_> = names.map(|name| PathStep { name, repetition: Some(0) }).collect();
    if let Some(last) = steps.last_mut() {
        last.repetition = Some(repetition);
    }
    steps
}
