//! Plans `format = "x12"` and `format = "edifact"`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::envelope::{BODY, MESSAGE, Standard};
use super::syntax::Tag;
use super::{Edi, Read, SegmentType, Test};
use crate::blocks::{Nesting, RecordTree};
use crate::format::{Format, FormatDefinition, FormatRequest};
use crate::job::{At, Checked, Job, Record};
use crate::layout::{Addressing, Layout, LayoutField};
use crate::problem::show::Quoted;
use crate::value::{Syntax, Type};

impl FormatDefinition for Standard {
    fn nesting(&self) -> Nesting {
        Nesting::InEnvelopes
    }

    fn addressing(&self, _: &Job) -> Addressing {
        Addressing::Elements
    }

    fn plan(&self, request: FormatRequest<'_>) -> Checked<Arc<dyn Format>> {
        let FormatRequest { job, layouts, tree, lines, is_reject_file } = request;
        let messages = messages(job)?;
        let own_tags = job.record.iter().enumerate().map(|(index, record)| tag(record, &record_at(index)));
        let own_tags = own_tags.collect::<Checked<Vec<_>>>()?;
        for (own, &tag) in tree.types.iter_mut().zip(&own_tags) {
            own.opens_envelope = self.opens(tag) < BODY;
            own.encloses_documents = self.opens(tag) < MESSAGE;
        }
        let tags: Vec<Tag> = BTreeSet::from_iter(own_tags.iter().copied()).into_iter().collect();
        let types = SegmentTypes { standard: *self, job, tree, own_tags: &own_tags, tags: &tags };
        let planned = layouts.iter().enumerate().map(|(index, layout)| types.plan(index, layout));
        let gives_message_rows = |&index: &usize| types.stands_for_message(index) && !layouts[index].columns.is_empty();
        Ok(Arc::new(Edi {
            layouts: planned.collect::<Checked<_>>()?,
            standard: *self,
            encoding: job.input.encoding.as_ref().map(|_| lines.measure.encoding),
            max_length: lines.max_length as usize,
            on_long: lines.on_long,
            messages,
            needed: needed(*self, tree, &own_tags),
            of_messages: (0..layouts.len()).filter(gives_message_rows).collect(),
            resubmit: is_reject_file,
            tags,
        }))
    }
}

fn record_at(index: usize) -> At {
    At::table("record").item(index)
}

/// The types of message that are read. With none, all are.
fn messages(job: &Job) -> Checked<Vec<String>> {
    let Some(messages) = &job.input.message else { return Ok(Vec::new()) };
    if messages.is_empty() || messages.iter().any(|message| message.trim().is_empty()) {
        return At::table("input").key("message").refuse("`message` is empty; to read all messages, leave it out");
    }
    Ok(messages.to_vec())
}

/// The job's record types, while they are planned.
struct SegmentTypes<'a> {
    standard: Standard,
    job: &'a Job,
    tree: &'a RecordTree,
    /// The tag of each record type.
    own_tags: &'a [Tag],
    /// The same in rising order, each once.
    tags: &'a [Tag],
}

impl SegmentTypes<'_> {
    fn level(&self, record_type: usize) -> usize {
        self.standard.opens(self.own_tags[record_type])
    }

    /// Whether every message has one segment of this type, which is so for its header and its trailer.
    fn stands_for_message(&self, record_type: usize) -> bool {
        self.level(record_type) == MESSAGE || self.standard.closes(self.own_tags[record_type]) == Some(MESSAGE)
    }

    fn plan(&self, index: usize, layout: &Layout<'_>) -> Checked<SegmentType> {
        self.check_parents(index)?;
        let record = &self.job.record[index];
        let is_x12 = self.standard == Standard::X12;
        let when =
            layout.when.iter().zip(record.when.iter().flat_map(|tests| tests.iter())).filter_map(|(test, keys)| {
                Some(Test {
                    place: test.address.element()?,
                    wanted: test.text.clone(),
                    or_whole: is_x12 && keys.component.is_none(),
                })
            });
        let reads = self.reads(layout);
        let element_of =
            |fields: &Vec<usize>| Some(layout.fields[*fields.first()?].address.as_ref()?.element()?.element);
        Ok(SegmentType {
            tag: self.tags.partition_point(|&tag| tag < self.own_tags[index]) as u16,
            level: self.level(index),
            when: when.collect(),
            rivals: self.rivals(index)?,
            whole: if is_x12 { whole_elements(record, &reads) } else { Vec::new() },
            reads,
            repeated: layout.row_columns.iter().filter_map(element_of).collect(),
            width: layout.fields.len(),
        })
    }

    /// For a type that has no `when`: the types of its tag that have one. It is refused if it could never take a segment.
    fn rivals(&self, index: usize) -> Checked<Vec<usize>> {
        let records = &self.job.record;
        if records[index].when.is_some() {
            return Ok(Vec::new());
        }
        let same_tag = (0..records.len()).filter(|&other| self.own_tags[other] == self.own_tags[index]);
        let (rivals, without_when): (Vec<_>, Vec<_>) = same_tag.partition(|&other| records[other].when.is_some());
        match without_when.into_iter().find(|&other| other < index && self.is_open_wherever(other, index)) {
            Some(first) => {
                let (name, first, tag) = (records[index].name(), records[first].name(), self.own_tags[index]);
                record_at(index)
                    .refuse(format!("`{first}` takes every {tag} first; give `{name}` a `when`, or put it above"))
            }
            None => Ok(rivals),
        }
    }

    /// Whether a record of the type `first` can stand wherever one of the type `second` can.
    fn is_open_wherever(&self, first: usize, second: usize) -> bool {
        let (theirs, ours) = (&self.tree.types[first].parents, &self.tree.types[second].parents);
        let is_covered =
            |&parent: &u16| theirs.iter().any(|&above| above == parent || self.tree.is_under(parent, above));
        theirs.is_empty() || (!ours.is_empty() && ours.iter().all(is_covered))
    }

    /// The fields that have cells, in the order in which a segment has those.
    fn reads(&self, layout: &Layout<'_>) -> Vec<Read> {
        let reads =
            layout.fields.iter().enumerate().filter_map(|(index, field)| read(self.job, self.standard, index, field));
        let mut reads: Vec<_> = reads.collect();
        reads.sort_by_key(|read| read.place);
        for element in reads.chunk_by_mut(|a, b| a.place.element == b.place.element) {
            let last_repetition = element[element.len() - 1].place.repetition;
            element.iter_mut().for_each(|read| read.is_last = read.place.repetition == last_repetition);
        }
        reads
    }

    /// Refuses a parent that is never open at the segment, or that another envelope would stand between.
    fn check_parents(&self, index: usize) -> Checked<()> {
        let (own, tag, at) = (&self.tree.types[index], self.own_tags[index], record_at(index));
        if own.trailer && own.parents.is_empty() {
            return at
                .key("trailer")
                .refuse("in EDI input, a `trailer` needs a `parent`; envelopes are checked without one");
        }
        // The level of the interchange or group that the segment closes, if it closes one.
        let closes = self.standard.closes(tag).filter(|&level| level < MESSAGE);
        for parent in own.parents.iter().map(|&parent| usize::from(parent)) {
            let (name, level) = (&self.tree.types[parent].name, self.level(parent));
            if (own.opens_envelope && level >= self.level(index)) || closes.is_some_and(|closed| level > closed) {
                return at.key("parent").refuse(format!("{tag} never stands inside a `{name}`"));
            }
            let parent_holds_many = own.opens_envelope || closes.map_or(level < MESSAGE, |closed| level != closed);
            let needs_one = [("merge", own.merge), ("trailer", own.trailer)].into_iter().find(|(_, is_set)| *is_set);
            if let Some((key, _)) = needs_one.filter(|_| parent_holds_many) {
                let what = format!("{tag} under `{name}`, which can hold many; use an expression for its values");
                return Err(at.inapplicable(key, &what));
            }
        }
        Ok(())
    }
}

/// The outermost types inside a message or, in a job that reads only envelopes, all its types.
fn needed(standard: Standard, tree: &RecordTree, tags: &[Tag]) -> Vec<usize> {
    let is_body = |index: usize| !tree.types[index].opens_envelope && standard.closes(tags[index]).is_none();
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

fn read(job: &Job, standard: Standard, field: usize, laid_out: &LayoutField<'_>) -> Option<Read> {
    let (place, reader) = (laid_out.address.as_ref()?.element()?, laid_out.reader.as_ref()?);
    let is_free = laid_out.keys.decimal_separator.is_none() && job.defaults.decimal_separator.is_none();
    let has_mark = matches!(&reader.syntax, Syntax::Number(number) if number.thousands.is_none());
    let either = standard == Standard::Edifact && is_free && has_mark && reader.kind != Type::Integer;
    Some(Read { field, place, is_last: true, either_mark: either.then(|| reader.nulls.clone()) })
}
