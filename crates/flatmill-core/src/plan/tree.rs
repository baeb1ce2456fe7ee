//! Checks how record types stand to each other, and what a document is.

use crate::blocks::{Nesting, RecordTree, RecordType, SMALLER_DOCUMENT};
use crate::cleanse::Document;
use crate::job::{self, At, Checked, Job};
use crate::layout::Layout;
use crate::problem::show::{Quoted, suggestion};

/// Each line is tried against every type.
const TYPE_LIMIT: usize = 1_000;
const NESTING_LIMIT: usize = 128;

/// `what` is "record" or "header".
pub(super) fn check_name(name: &str, what: &str, at: &At) -> Checked<()> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return at.key("name").refuse(format!("a {what}'s `name` is letters, digits and _, not {}", Quoted(name)));
    }
    Ok(())
}

/// The index of a record type that is not ignored.
pub(super) fn type_named(job: &Job, name: &str, at: &At) -> Checked<u16> {
    match job.record.iter().position(|record| record.name() == name) {
        Some(index) if job.record[index].ignore => at.refuse(format!("the record type `{name}` has `ignore = true`")),
        Some(index) => Ok(index as u16),
        None => {
            let advice = suggestion(name, job.record.iter().map(job::Record::name));
            at.refuse(format!("no record type is named {}{advice}", Quoted(name)))
        }
    }
}

pub(super) fn plan_tree(job: &Job, nesting: Nesting) -> Checked<RecordTree> {
    let records = At::table("record");
    if job.record.len() > TYPE_LIMIT {
        let why = format!("the job has more than {TYPE_LIMIT} record types, which is the limit");
        return records.item(TYPE_LIMIT).refuse(why);
    }
    // In envelopes, what is not read stays among the bytes of its section, and so need not be kept apart.
    let keeps_skipped = job.output.is_source() && nesting != Nesting::InEnvelopes;
    let mut tree = RecordTree { types: Vec::new(), nesting, keeps_skipped };
    for (index, record) in job.record.iter().enumerate() {
        let own = record_type(job, record, &tree, &records.item(index))?;
        tree.types.push(own);
    }
    check_depths(&tree)?;
    note_children(&mut tree);
    Ok(tree)
}

/// `tree` has the types before this one.
fn record_type(job: &Job, record: &job::Record, tree: &RecordTree, at: &At) -> Checked<RecordType> {
    let name = record.name();
    check_name(name, "record", at)?;
    if tree.types.iter().any(|other| *other.name == *name) || job.header.iter().any(|header| header.name == name) {
        return at
            .key("name")
            .refuse(format!("duplicate name {}: each record type and header needs its own", Quoted(name)));
    }
    let parents = record.parent.iter().map(|parent| parent_named(job, parent, &at.key("parent")));
    let parents = parents.collect::<Checked<Vec<_>>>()?;
    if record.when.as_ref().is_some_and(|tests| tests.is_empty()) {
        return at.key("when").refuse("`when` is an empty list");
    }
    // In envelopes, every type tests at least a record's tag.
    let has_when = record.when.is_some() || tree.nesting == Nesting::InEnvelopes;
    let takes_the_rest = tree.types.iter().find(|other| !other.has_when && other.parents.is_empty());
    if let Some(first) = takes_the_rest.filter(|_| !has_when && tree.nesting == Nesting::ByOrder) {
        return at.refuse(format!(
            "`{name}` needs a `when`, since `{}` takes every line that no `when` matches",
            first.name
        ));
    }
    let job::Record { trailer, merge, ignore, .. } = *record;
    Ok(RecordType { name: name.into(), has_when, parents, trailer, merge, ignore, ..RecordType::default() })
}

fn parent_named(job: &Job, name: &str, at: &At) -> Checked<u16> {
    let index = type_named(job, name, at)?;
    if job.record[usize::from(index)].trailer {
        return at.refuse(format!("`{name}` is a trailer, so nothing is under it"));
    }
    Ok(index)
}

/// Refuses a type that nests too deep, or is its own ancestor.
fn check_depths(tree: &RecordTree) -> Checked<()> {
    // Each round finds depths one greater. Only those past the limit, or in a circle, are still growing at the end.
    let mut depths = vec![0; tree.types.len()];
    for _ in 0..=NESTING_LIMIT {
        let depth = |own: &RecordType| own.parents.iter().map(|&parent| depths[usize::from(parent)] + 1).max();
        depths = tree.types.iter().map(|own| depth(own).unwrap_or(0)).collect();
    }
    let Some(too_deep) = depths.iter().position(|&depth| depth > NESTING_LIMIT) else { return Ok(()) };
    let (index, why) = match (0..depths.len()).find(|&own| tree.is_under(own as u16, own as u16)) {
        Some(in_circle) => (in_circle, "is its own ancestor"),
        None => (too_deep, "nests deeper than 128, which is the limit"),
    };
    At::table("record").item(index).key("parent").refuse(format!("`{}` {why}", tree.types[index].name))
}

fn note_children(tree: &mut RecordTree) {
    for child in 0..tree.types.len() {
        let RecordType { parents, merge, .. } = tree.types[child].clone();
        for parent in parents {
            let parent = &mut tree.types[usize::from(parent)];
            parent.has_children = true;
            if merge {
                parent.held_whole = Some("it waits for its merged records, so read those without `merge`");
            }
        }
    }
}

/// What is rejected together. The types that make up a document are marked in `tree`.
pub(super) fn plan_document(job: &Job, tree: &mut RecordTree, layouts: &[Layout<'_>]) -> Checked<Document> {
    let at = At::table("cleanse").key("document");
    let is_type = |name: &str| job.record.iter().any(|record| record.name() == name);
    match &job.cleanse.document {
        None if tree.records_stand_alone() => Ok(Document::Record),
        None => Ok(Document::Section),
        Some(job::Document::Named(name)) if name == "record" => Ok(Document::Record),
        Some(job::Document::Named(name)) if name == "file" && !is_type(name) => Ok(Document::File),
        Some(job::Document::Named(name)) => {
            let record_type = type_named(job, name, &at)?;
            tree.types[usize::from(record_type)].held_whole.get_or_insert(SMALLER_DOCUMENT);
            Ok(Document::Type(record_type))
        }
        Some(job::Document::Keyed { key }) => plan_keys(key, tree, layouts, &at).map(|()| Document::Keyed),
    }
}

/// Gives the key to each type that has all its fields.
fn plan_keys(key: &[String], tree: &mut RecordTree, layouts: &[Layout<'_>], at: &At) -> Checked<()> {
    let cell =
        |layout: &Layout<'_>, name: &str| layout.field_named(name).filter(|&it| layout.fields[it].reader.is_some());
    for (own, layout) in tree.types.iter_mut().zip(layouts).filter(|(own, _)| !own.ignore) {
        own.document_key = key.iter().map(|name| cell(layout, name)).collect::<Option<_>>().unwrap_or_default();
        if !own.document_key.is_empty() {
            own.held_whole.get_or_insert(SMALLER_DOCUMENT);
        }
    }
    if tree.is_keyed() {
        return Ok(());
    }
    let Some(missing) = key.iter().find(|name| layouts.iter().all(|layout| cell(layout, name).is_none())) else {
        return at.refuse("a `key` needs one or more fields, all in one record type");
    };
    let read = layouts.iter().flat_map(|layout| &layout.fields).filter(|field| field.reader.is_some());
    let advice = suggestion(missing, read.map(|field| field.name.as_str()));
    at.refuse(format!("the `key` {} is no field that is read from the input{advice}", Quoted(missing)))
}
