//! Plans `format = "x12"` and `format = "edifact"`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::envelope::{BODY, MESSAGE, Standard};
use super::new_elements::known_elements;
use super::settings::{DecimalComma, Edi, SegmentField, SegmentType, WhenTest};
use super::tag::Tag;
use crate::blocks::{Nesting, RecordTree};
use crate::format::{Format, FormatDefinition, FormatRequest};
use crate::job::{At, Checked, ExtraColumns, Field, Job, Record};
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
        let messages = message_types(job)?;
        let type_tags = job.record.iter().enumerate().map(|(index, record)| tag_of(record, &record_at(index)));
        let type_tags = type_tags.collect::<Checked<Vec<_>>>()?;
        for (record_type, &tag) in tree.types.iter_mut().zip(&type_tags) {
            let level = self.level_opened_by(tag);
            record_type.opens_envelope = level < BODY;
            record_type.encloses_documents = level < MESSAGE;
        }
        let tags: Vec<Tag> = BTreeSet::from_iter(type_tags.iter().copied()).into_iter().collect();
        let planner = TypePlanner { standard: *self, job, tree, type_tags: &type_tags, distinct_tags: &tags };
        let segment_types = layouts.iter().enumerate().map(|(index, layout)| planner.plan(index, layout));
        let segment_types = segment_types.collect::<Checked<Vec<_>>>()?;
        let stops_at_new = job.input.extra_columns() == ExtraColumns::Stop;
        let gives_message_rows =
            |&index: &usize| planner.is_in_every_message(index) && !layouts[index].columns.is_empty();
        Ok(Arc::new(Edi {
            known_elements: stops_at_new.then(|| Arc::new(known_elements(&segment_types, layouts, tree))),
            segment_types,
            standard: *self,
            encoding: job.input.encoding.as_ref().map(|_| lines.measure.encoding),
            max_length: lines.max_length as usize,
            on_long: lines.on_long,
            messages,
            needed_types: planner.needed_types(),
            message_row_types: (0..layouts.len()).filter(gives_message_rows).collect(),
            is_reject_file,
            tags,
        }))
    }
}

fn record_at(index: usize) -> At {
    At::table("record").item(index)
}

/// The types of message that are read. An empty list stands for all types.
fn message_types(job: &Job) -> Checked<Vec<String>> {
    let Some(messages) = &job.input.message else { return Ok(Vec::new()) };
    if messages.is_empty() || messages.iter().any(|message| message.trim().is_empty()) {
        return At::table("input").key("message").refuse("`message` is empty; to read all messages, leave it out");
    }
    Ok(messages.to_vec())
}

/// Plans the job's record types.
struct TypePlanner<'a> {
    standard: Standard,
    job: &'a Job,
    tree: &'a RecordTree,
    /// The tag of each record type.
    type_tags: &'a [Tag],
    /// The same tags in rising order, each once.
    distinct_tags: &'a [Tag],
}

impl TypePlanner<'_> {
    fn level(&self, record_type: usize) -> usize {
        self.standard.level_opened_by(self.type_tags[record_type])
    }

    /// Whether every message has one segment of this type, which is so for its header and its trailer.
    fn is_in_every_message(&self, record_type: usize) -> bool {
        self.level(record_type) == MESSAGE
            || self.standard.level_closed_by(self.type_tags[record_type]) == Some(MESSAGE)
    }

    fn plan(&self, index: usize, layout: &Layout<'_>) -> Checked<SegmentType> {
        self.check_parents(index)?;
        let record = &self.job.record[index];
        let is_x12 = self.standard == Standard::X12;
        let fields = self.segment_fields(layout);
        let element_of_column =
            |column: &Vec<usize>| Some(layout.fields[*column.first()?].address.as_ref()?.element()?.element);
        Ok(SegmentType {
            tag_index: self.distinct_tags.partition_point(|&tag| tag < self.type_tags[index]) as u16,
            level: self.level(index),
            when: self.when_tests(record, layout),
            preferred_types: self.preferred_types(index)?,
            whole_elements: if is_x12 { whole_elements(record, &fields) } else { Vec::new() },
            fields,
            row_elements: layout.row_columns.iter().filter_map(element_of_column).collect(),
            field_count: layout.fields.len(),
        })
    }

    fn when_tests(&self, record: &Record, layout: &Layout<'_>) -> Vec<WhenTest> {
        let keys_of_tests = record.when.iter().flat_map(|tests| tests.iter());
        let tests = layout.when.iter().zip(keys_of_tests).filter_map(|(test, keys)| {
            Some(WhenTest {
                address: test.address.element()?,
                wanted: test.text.clone(),
                tries_whole_element: self.standard == Standard::X12 && keys.component.is_none(),
            })
        });
        tests.collect()
    }

    /// See [`SegmentType::preferred_types`]. A type without `when` is refused if an earlier one without `when` would
    /// take all its segments.
    fn preferred_types(&self, index: usize) -> Checked<Vec<usize>> {
        let records = &self.job.record;
        if records[index].when.is_some() {
            return Ok(Vec::new());
        }
        let same_tag = (0..records.len()).filter(|&other| self.type_tags[other] == self.type_tags[index]);
        let (with_when, without_when): (Vec<_>, Vec<_>) = same_tag.partition(|&other| records[other].when.is_some());
        match without_when.into_iter().find(|&other| other < index && self.can_stand_wherever(other, index)) {
            Some(first) => {
                let name = records[index].name();
                let first = records[first].name();
                let tag = self.type_tags[index];
                record_at(index)
                    .refuse(format!("`{first}` takes every {tag} first; give `{name}` a `when`, or put it above"))
            }
            None => Ok(with_when),
        }
    }

    /// Whether a record of the type `first` can stand wherever one of the type `second` can.
    fn can_stand_wherever(&self, first: usize, second: usize) -> bool {
        let first_parents = &self.tree.types[first].parents;
        let second_parents = &self.tree.types[second].parents;
        let is_covered =
            |&parent: &u16| first_parents.iter().any(|&above| above == parent || self.tree.is_under(parent, above));
        first_parents.is_empty() || (!second_parents.is_empty() && second_parents.iter().all(is_covered))
    }

    /// The fields that are read from the segment, in the order in which the segment has their values.
    fn segment_fields(&self, layout: &Layout<'_>) -> Vec<SegmentField> {
        let fields = layout.fields.iter().enumerate().filter_map(|(index, field)| self.segment_field(index, field));
        let mut fields: Vec<_> = fields.collect();
        fields.sort_by_key(|field| field.address);
        for of_element in fields.chunk_by_mut(|a, b| a.address.element == b.address.element) {
            let last_repetition = of_element[of_element.len() - 1].address.repetition;
            for field in of_element {
                field.is_last_repetition = field.address.repetition == last_repetition;
            }
        }
        fields
    }

    /// `None` for a field that is computed.
    fn segment_field(&self, index: usize, field: &LayoutField<'_>) -> Option<SegmentField> {
        let address = field.address.as_ref()?.element()?;
        let reader = field.reader.as_ref()?;
        // EDIFACT allows both decimal marks. Both are read, unless the job says anything about a number's separators.
        let names_decimal_mark =
            field.keys.decimal_separator.is_some() || self.job.defaults.decimal_separator.is_some();
        let is_ungrouped_number = matches!(&reader.syntax, Syntax::Number(number) if number.thousands.is_none());
        let may_have_comma = self.standard == Standard::Edifact
            && !names_decimal_mark
            && is_ungrouped_number
            && reader.kind != Type::Integer;
        let decimal_comma = may_have_comma.then(|| DecimalComma { nulls: reader.nulls.clone() });
        Some(SegmentField { index, address, is_last_repetition: true, decimal_comma })
    }

    /// Refuses a parent that the segment never stands inside. Also refuses `merge` and `trailer` under a parent that
    /// can hold many such segments, as an interchange holds many messages.
    fn check_parents(&self, index: usize) -> Checked<()> {
        let own = &self.tree.types[index];
        let tag = self.type_tags[index];
        let at = record_at(index);
        if own.trailer && own.parents.is_empty() {
            return at
                .key("trailer")
                .refuse("in EDI input, a `trailer` needs a `parent`; envelopes are checked without one");
        }
        // The level of the interchange or group that the segment closes, if it closes one.
        let closed_level = self.standard.level_closed_by(tag).filter(|&level| level < MESSAGE);
        for parent in own.parents.iter().map(|&parent| usize::from(parent)) {
            let name = &self.tree.types[parent].name;
            let parent_level = self.level(parent);
            let opens_outside_parent = own.opens_envelope && parent_level >= self.level(index);
            let closes_outside_parent = closed_level.is_some_and(|closed| parent_level > closed);
            if opens_outside_parent || closes_outside_parent {
                return at.key("parent").refuse(format!("{tag} never stands inside a `{name}`"));
            }
            let parent_holds_many =
                own.opens_envelope || closed_level.map_or(parent_level < MESSAGE, |closed| parent_level != closed);
            let key_for_one_child =
                [("merge", own.merge), ("trailer", own.trailer)].into_iter().find(|(_, is_set)| *is_set);
            if let Some((key, _)) = key_for_one_child.filter(|_| parent_holds_many) {
                let what = format!("{tag} under `{name}`, which can hold many; use an expression for its values");
                return Err(at.inapplicable(key, &what));
            }
        }
        Ok(())
    }

    /// The outermost types inside a message or, in a job that reads only envelopes, all its types.
    fn needed_types(&self) -> Vec<usize> {
        let types = &self.tree.types;
        let all_types = 0..self.type_tags.len();
        let is_in_body = |index: usize| {
            !types[index].opens_envelope && self.standard.level_closed_by(self.type_tags[index]).is_none()
        };
        let is_outermost = |&index: &usize| {
            let parents = &types[index].parents;
            is_in_body(index) && (parents.is_empty() || parents.iter().any(|&parent| !is_in_body(parent.into())))
        };
        let outermost: Vec<_> = all_types.clone().filter(is_outermost).collect();
        let reads_bodies = outermost.iter().any(|&index| !types[index].ignore);
        if reads_bodies { outermost } else { all_types.collect() }
    }
}

/// The elements that a record reads, and of which none of its fields names a component.
fn whole_elements(record: &Record, fields: &[SegmentField]) -> Vec<u32> {
    let mut whole: BTreeSet<_> = fields.iter().map(|field| field.address.element).collect();
    for field in record.fields.iter() {
        remove_split_elements(field, GroupKeys::default(), &mut whole);
    }
    whole.into_iter().collect()
}

/// What a field takes over from the groups that it is in.
#[derive(Clone, Copy, Default)]
struct GroupKeys {
    element: Option<u32>,
    names_component: bool,
}

/// Takes out of `whole` each element of which this field, or a member of it, names a component.
fn remove_split_elements(field: &Field, inherited: GroupKeys, whole: &mut BTreeSet<u32>) {
    let keys = GroupKeys {
        element: field.element.or(inherited.element),
        names_component: inherited.names_component || field.component.is_some(),
    };
    match (&field.fields, keys.element) {
        (Some(members), _) => members.iter().for_each(|member| remove_split_elements(member, keys, whole)),
        (None, Some(element)) if keys.names_component => _ = whole.remove(&element),
        (None, _) => {}
    }
}

fn tag_of(record: &Record, at: &At) -> Checked<Tag> {
    match record.segment.as_deref() {
        None => at.refuse("a record of EDI input needs a `segment`, such as \"PO1\" or \"LIN\""),
        Some("UNA") => at.key("segment").refuse("UNA only names the separators, and is no `segment`"),
        Some(text) => Tag::parse(text).ok_or_else(|| {
            at.key("segment").refusal(format!("a `segment` is two or three capitals or digits, not {}", Quoted(text)))
        }),
    }
}
