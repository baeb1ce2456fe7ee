//! Builds the layouts of X12 and EDIFACT input.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Mode;
use super::fixed;
use super::shape::{Flat, Level, Shape};
use crate::format::edi::{BODY, Edi, Layout, MESSAGE, Place, Read, Standard, Tag, Test};
use crate::format::lines::Lines;
use crate::format::{Format, Tree};
use crate::job::{At, Checked, Field, InputFormat, Job, Record};
use crate::problem::show::Quoted;
use crate::value::{Syntax, Type};

/// No standard has more than 99 elements in a segment, or components in an element.
const PLACE_LIMIT: u32 = 999;

pub fn standard(job: &Job) -> Option<Standard> {
    match job.input.format {
        InputFormat::X12 => Some(Standard::X12),
        InputFormat::Edifact => Some(Standard::Edifact),
        _ => None,
    }
}

/// Marks the types of `tree` that are envelopes.
pub fn format(job: &Job, mode: Mode, lines: &Lines, tree: &mut Tree, shapes: &[Shape<'_>]) -> Checked<Box<dyn Format>> {
    let (standard, at) = (standard(job).expect("the format is EDI"), |index| At::table("record").item(index));
    let messages = job.input.message.as_ref().map(|messages| messages.to_vec());
    if messages.as_ref().is_some_and(|all| all.is_empty() || all.iter().any(|one| one.trim().is_empty())) {
        return At::table("input").key("message").refuse("`message` is empty; to read all messages, leave it out");
    }
    let own =
        job.record.iter().enumerate().map(|(index, record)| tag(record, &at(index))).collect::<Checked<Vec<_>>>()?;
    let mut tags = own.clone();
    tags.sort();
    tags.dedup();
    tree.types.iter_mut().zip(&own).for_each(|(node, &tag)| node.level = standard.opens(tag));
    let mut layouts = Vec::new();
    for (index, (record, shape)) in job.record.iter().zip(shapes).enumerate() {
        let at = at(index);
        check_parents(standard, tree, index, own[index], &at)?;
        let tests = record.when.iter().flat_map(|tests| tests.iter()).enumerate().map(|(index, when)| {
            let at = at.key("when").item(index);
            let place = numbered(when.element, when.component, "a `when`", &at)?;
            let or_whole = standard == Standard::X12 && when.component.is_none();
            Ok(Test { place, wanted: fixed::wanted(when, lines, &at)?, or_whole })
        });
        let alike = (0..own.len()).filter(|&other| record.when.is_none() && own[other] == own[index]);
        let (rivals, peers): (Vec<_>, Vec<_>) = alike.partition(|&other| job.record[other].when.is_some());
        let covers = |first: &&usize| {
            let (theirs, ours) = (&tree.types[**first].parents, &tree.types[index].parents);
            let covered = |&parent: &u16| theirs.iter().any(|&above| above == parent || tree.is_under(parent, above));
            **first < index && (theirs.is_empty() || (!ours.is_empty() && ours.iter().all(covered)))
        };
        if let Some(&first) = peers.iter().find(covers) {
            let (name, first) = (record.name(), job.record[first].name());
            return at.refuse(format!(
                "`{first}` takes every {} first; give `{name}` a `when`, or put it above",
                own[index]
            ));
        }
        let reads = shape.flats.iter().enumerate().filter_map(|(field, flat)| read(job, standard, field, flat));
        let mut reads: Vec<_> = reads.collect();
        reads.sort_by_key(|read| read.place);
        for element in reads.chunk_by_mut(|a, b| a.place.element == b.place.element) {
            let most = element[element.len() - 1].place.repetition;
            element.iter_mut().for_each(|read| read.is_last = read.place.repetition == most);
        }
        let tag = tags.partition_point(|&tag| tag < own[index]) as u16;
        let members = shape.members.iter().filter_map(|fields| shape.flats[*fields.first()?].element);
        let repeated = members.map(|place| place.element).collect();
        let whole = if standard == Standard::X12 { whole_elements(record, &reads) } else { Vec::new() };
        layouts.push(Layout {
            tag,
            when: tests.collect::<Checked<_>>()?,
            rivals,
            reads,
            whole,
            repeated,
            width: shape.flats.len(),
        });
    }
    let needed = needed(standard, tree, &own);
    let is_message = |index: usize| tree.types[index].level == MESSAGE || standard.closes(own[index]) == Some(MESSAGE);
    let has_output = |index: usize| !shapes[index].columns.is_empty();
    Ok(Box::new(Arc::new(Edi {
        standard,
        encoding: job.input.encoding.as_ref().map(|_| lines.measure.encoding),
        max_length: lines.max_length as usize,
        on_long: lines.on_long,
        messages: messages.unwrap_or_default(),
        tags,
        needed,
        of_messages: (0..own.len()).filter(|&index| is_message(index) && has_output(index)).collect(),
        resubmit: mode == Mode::Resubmit,
        layouts,
    })))
}

/// The outermost types inside a message or, in a job that reads only envelopes, all its types.
fn needed(standard: Standard, tree: &Tree, tags: &[Tag]) -> Vec<usize> {
    let is_body = |index: usize| tree.types[index].level == BODY && standard.closes(tags[index]).is_none();
    let is_outermost = |&index: &usize| {
        let parents = &tree.types[index].parents;
        is_body(index) && (parents.is_empty() || parents.iter().any(|&parent| !is_body(parent.into())))
    };
    let outermost: Vec<_> = (0..tags.len()).filter(is_outermost).collect();
    let reads_bodies = outermost.iter().any(|&index| !tree.types[index].ignore);
    if reads_bodies { outermost } else { (0..tags.len()).collect() }
}

/// The elements that a record reads, and of which none of its fields names a component.
fn whole_elements(record: &Record, reads: &[Read]) -> Vec<u32> {
    let mut whole: BTreeSet<_> = reads.iter().map(|read| read.place.element).collect();
    // Each field, with the element that its groups give it, and whether they give it a component.
    let mut left: Vec<_> = record.fields.iter().map(|field| (field, None, false)).collect();
    while let Some((field, element, has_component)) = left.pop() {
        let element = field.element.or(element);
        let has_component = has_component || field.component.is_some();
        match (&field.fields, element) {
            (Some(members), _) => left.extend(members.iter().map(|member| (member, element, has_component))),
            (None, Some(element)) if has_component => _ = whole.remove(&element),
            (None, _) => {}
        }
    }
    whole.into_iter().collect()
}

fn tag(record: &Record, at: &At) -> Checked<Tag> {
    match record.segment.as_deref() {
        None => at.refuse("a record of EDI input needs a `segment`, such as \"PO1\" or \"LIN\""),
        Some("UNA") => at.key("segment").refuse("UNA only names the separators, and is no `segment`"),
        Some(text) => Tag::parse(text).ok_or_else(|| {
            at.key("segment").refusal(format!("a `segment` is two or three capitals or digits, not {}", Quoted(text)))
        }),
    }
}

/// Refuses a parent that is never open at the segment, or that another envelope would stand between.
fn check_parents(standard: Standard, tree: &Tree, index: usize, tag: Tag, at: &At) -> Checked<()> {
    let (node, closed) = (&tree.types[index], standard.closes(tag).filter(|&level| level < MESSAGE));
    if node.trailer && node.parents.is_empty() {
        return at
            .key("trailer")
            .refuse("in EDI input, a `trailer` needs a `parent`; envelopes are checked without one");
    }
    for parent in node.parents.iter().map(|&parent| &tree.types[usize::from(parent)]) {
        if (node.level < BODY && parent.level >= node.level) || closed.is_some_and(|closed| parent.level > closed) {
            return at.key("parent").refuse(format!("{tag} never stands inside a `{}`", parent.name));
        }
        if node.level < BODY || closed.map_or(parent.level < MESSAGE, |closed| parent.level != closed) {
            let what = format!("{tag} under `{}`, which can hold many; use an expression for its values", parent.name);
            at.forbid(&[("merge", node.merge), ("trailer", node.trailer)], &what)?;
        }
    }
    Ok(())
}

fn read(job: &Job, standard: Standard, field: usize, flat: &Flat<'_>) -> Option<Read> {
    let (place, reader) = (flat.element?, flat.reader.as_ref()?);
    let is_free = flat.field.decimal_separator.is_none() && job.defaults.decimal_separator.is_none();
    let has_mark = matches!(&reader.syntax, Syntax::Number(number) if number.thousands.is_none());
    let either = standard == Standard::Edifact && is_free && has_mark && reader.kind != Type::Integer;
    Some(Read { field, place, is_last: true, either_mark: either.then(|| reader.nulls.clone()) })
}

fn numbered(element: Option<u32>, component: Option<u32>, what: &str, at: &At) -> Checked<Place> {
    let element = element.ok_or_else(|| at.refusal(format!("{what} needs `element`, its number in the segment")))?;
    let component = component.unwrap_or(1);
    for (key, number) in [("element", element), ("component", component)] {
        if !(1..=PLACE_LIMIT).contains(&number) {
            return at.key(key).refuse(format!("`{key}` is from 1 to {PLACE_LIMIT}, not {number}"));
        }
    }
    Ok(Place { element, repetition: 1, component })
}

/// The place of a field that is read. `number` is its repetition's. A group may give its fields their `element`.
pub fn place<'a>(
    field: &Field,
    levels: impl Iterator<Item = &'a Level<'a>> + Clone,
    number: Option<u32>,
    at: &At,
) -> Checked<Place> {
    let groups = || levels.clone().filter_map(|level| level.group);
    let mut numbers = levels.clone().filter_map(|level| level.number).chain(number);
    let repetition = numbers.next().unwrap_or(1);
    if numbers.next().is_some() {
        return at.refuse("the repetitions of an element do not nest, so a field has at most one `repeat` around it");
    }
    let element = field.element.or_else(|| groups().filter_map(|group| group.element).last());
    let component = field.component.or_else(|| groups().filter_map(|group| group.component).last());
    Ok(Place { repetition, ..numbered(element, component, "a field", at)? })
}

/// How messages name a place.
pub fn named(Place { element, repetition, component }: Place) -> String {
    let later = |noun: &str, number: u32| if number > 1 { format!(", {noun} {number}") } else { String::new() };
    format!("element {element}{}{}", later("repetition", repetition), later("component", component))
}
