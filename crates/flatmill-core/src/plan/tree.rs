//! Checks how record types stand to each other, and what a document is.

use super::shape::Shape;
use crate::cleanse::{Document, Source};
use crate::format::{Node, SMALLER_DOCUMENT, Tree};
use crate::job::{self, At, Checked, Job};
use crate::problem::show::{Quoted, suggestion};

/// Each line is tried against every type.
const TYPE_LIMIT: usize = 1_000;
const NESTING_LIMIT: usize = 128;

pub fn check_name(name: &str, what: &str, at: &At) -> Checked<()> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return at.key("name").refuse(format!("a {what}'s `name` is letters, digits and _, not {}", Quoted(name)));
    }
    Ok(())
}

/// The place of a record type that is read.
pub fn type_named(job: &Job, name: &str, at: &At) -> Checked<u16> {
    match job.record.iter().position(|record| record.name() == name) {
        Some(index) if job.record[index].ignore => at.refuse(format!("the record type `{name}` has `ignore = true`")),
        Some(index) => Ok(index as u16),
        None => {
            let advice = suggestion(name, job.record.iter().map(job::Record::name));
            at.refuse(format!("no record type is named {}{advice}", Quoted(name)))
        }
    }
}

pub fn tree(job: &Job) -> Checked<Tree> {
    let records = At::table("record");
    if job.record.len() > TYPE_LIMIT {
        return records
            .item(TYPE_LIMIT)
            .refuse(format!("the job has more than {TYPE_LIMIT} record types, which is the limit"));
    }
    let standard = super::edi::standard(job);
    let (mut types, outlined) = (Vec::<Node>::new(), job.input.format.is_enclosed() && standard.is_none());
    for (index, record) in job.record.iter().enumerate() {
        let (at, name) = (records.item(index), record.name());
        check_name(name, "record", &at)?;
        if types.iter().any(|node| *node.name == *name) || job.header.iter().any(|header| header.name == name) {
            return at
                .key("name")
                .refuse(format!("duplicate name {}: each record type and header needs its own", Quoted(name)));
        }
        let parents = record.parent.iter().map(|parent| match type_named(job, parent, &at.key("parent"))? {
            index if job.record[usize::from(index)].trailer => {
                at.key("parent").refuse(format!("`{parent}` is a trailer, so nothing is under it"))
            }
            index => Ok(index),
        });
        let parents = parents.collect::<Checked<Vec<_>>>()?;
        if record.ignore {
            let keys = [
                ("parent", !parents.is_empty()),
                ("trailer", record.trailer),
                ("filter", record.filter.is_some()),
                ("checks", !record.checks.is_empty()),
            ];
            at.forbid(&keys, "a record type with `ignore = true`")?;
        }
        at.forbid(&[("merge", record.merge && parents.is_empty())], "a record type with no `parent`")?;
        at.forbid(&[("filter", record.merge && record.filter.is_some())], "a merged record; give it to its parent")?;
        if record.when.as_ref().is_some_and(|tests| tests.is_empty()) {
            return at.key("when").refuse("`when` is an empty list");
        }
        let job::Record { trailer, merge, ignore, .. } = *record;
        let node = Node {
            name: name.into(),
            has_when: record.when.is_some() || standard.is_some(),
            parents,
            trailer,
            merge,
            ignore,
            ..Node::default()
        };
        if let Some(first) = types.iter().find(|first| !node.has_when && !first.has_when && first.parents.is_empty())
            && !outlined
        {
            return at.refuse(format!(
                "`{name}` needs a `when`, since `{}` takes every line that no `when` matches",
                first.name
            ));
        }
        types.push(node);
    }
    let mut depths = vec![0; types.len()];
    for _ in 0..=NESTING_LIMIT {
        let below = |node: &Node| node.parents.iter().map(|&parent| depths[usize::from(parent)] + 1).max().unwrap_or(0);
        depths = types.iter().map(below).collect();
    }
    let mut tree = Tree { types, outlined, standard, keeps_skipped: job.output.is_source() && standard.is_none() };
    if let Some(deep) = depths.iter().position(|&depth| depth > NESTING_LIMIT) {
        let looped = (0..depths.len()).find(|&table| tree.is_under(table as u16, table as u16));
        let why = if looped.is_some() { "is its own ancestor" } else { "nests deeper than 128, which is the limit" };
        let index = looped.unwrap_or(deep);
        return records.item(index).key("parent").refuse(format!("`{}` {why}", tree.types[index].name));
    }
    for child in 0..tree.types.len() {
        let Node { parents, merge, .. } = tree.types[child].clone();
        for parent in parents {
            let parent = &mut tree.types[usize::from(parent)];
            let advice = "it waits for its merged records, so read those without `merge`";
            (parent.has_children, parent.held) = (true, parent.held.or(merge.then_some(advice)));
        }
    }
    Ok(tree)
}

/// What is rejected together. The types that make up a document are marked in `tree`.
pub fn document(job: &Job, tree: &mut Tree, shapes: &[Shape<'_>]) -> Checked<Document> {
    let at = At::table("cleanse").key("document");
    let keys = match &job.cleanse.document {
        None => return Ok(if job.input.format.is_enclosed() { Document::Top } else { Document::Record }),
        Some(job::Document::Named(name)) if name == "record" => return Ok(Document::Record),
        Some(job::Document::Named(name)) if name == "file" && job.record.iter().all(|record| record.name() != name) => {
            return Ok(Document::File);
        }
        Some(job::Document::Named(name)) => {
            let table = type_named(job, name, &at)?;
            tree.types[usize::from(table)].held.get_or_insert(SMALLER_DOCUMENT);
            return Ok(Document::Type(table));
        }
        Some(job::Document::Keyed { key }) => key,
    };
    let cell = |shape: &Shape<'_>, key: &String| match shape.names.get(key) {
        Some(&Source::Field(field)) if shape.flats[field].reader.is_some() => Some(field),
        _ => None,
    };
    for (node, shape) in tree.types.iter_mut().zip(shapes).filter(|(node, _)| !node.ignore) {
        node.key = keys.iter().map(|key| cell(shape, key)).collect::<Option<_>>().unwrap_or_default();
        node.held = node.held.or((!node.key.is_empty()).then_some(SMALLER_DOCUMENT));
    }
    match keys.iter().find(|key| shapes.iter().all(|shape| cell(shape, key).is_none())) {
        _ if tree.is_keyed() => Ok(Document::Keyed),
        Some(key) => {
            let names = shapes
                .iter()
                .flat_map(|shape| &shape.flats)
                .filter(|flat| flat.reader.is_some())
                .map(|flat| flat.name.as_str());
            at.refuse(format!(
                "the `key` {} is no field that is read from the input{}",
                Quoted(key),
                suggestion(key, names)
            ))
        }
        None => at.refuse("a `key` needs one or more fields, all in one record type"),
    }
}
