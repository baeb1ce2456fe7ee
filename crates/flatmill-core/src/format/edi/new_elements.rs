//! Stops at a value in a segment that its record type does not name, under `extra_columns = "stop"`.
//!
//! A segment's type depends on the records that are open, and only a framer can stop between two messages. So the watch
//! outlines each block for itself, and leaves it as it was.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::handler::SegmentHandler;
use super::outline::SegmentOutliner;
use super::settings::{Edi, KnownElements, NamedElements, SegmentType};
use super::values::RawValue;
use crate::blocks::{Block, Outline, Outliner, Record, RecordTree};
use crate::format::extra_columns::unnamed;
use crate::layout::Layout;

/// A message lists at most this many values.
const VALUES_LISTED: usize = 20;

pub(super) fn known_elements(
    segment_types: &[SegmentType],
    layouts: &[Layout<'_>],
    tree: &RecordTree,
) -> KnownElements {
    let types = segment_types.iter().zip(layouts);
    let of_types = types.map(|(own, layout)| (layout.cell_count > 0).then(|| named_by(own, layout))).collect();
    KnownElements { tree: Arc::new(tree.clone()), of_types }
}

fn named_by(segment_type: &SegmentType, layout: &Layout<'_>) -> NamedElements {
    let read = segment_type.fields.iter().map(|field| (field.address.element, Some(field.address.component)));
    let whole = segment_type.whole_elements.iter().map(|&element| (element, None));
    let mut named: HashSet<_> = read.chain(whole).chain(layout.ignored_elements.iter().copied()).collect();
    let of_fields: HashSet<_> = named.iter().map(|&(element, _)| element).collect();
    named.extend(segment_type.when.iter().map(|test| {
        let is_whole = test.tries_whole_element && !of_fields.contains(&test.address.element);
        (test.address.element, (!is_whole).then_some(test.address.component))
    }));
    named
}

/// Follows one input.
pub(super) struct ElementWatch {
    known: Arc<KnownElements>,
    handler: SegmentHandler,
    outliner: SegmentOutliner,
    outline: Outline,
    /// The records that earlier blocks have left open.
    held: Vec<Record>,
}

impl ElementWatch {
    /// `None` for a job that passes over such values.
    pub(super) fn new(edi: &Arc<Edi>) -> Option<ElementWatch> {
        let known = edi.known_elements.clone()?;
        let taken = vec![false; known.of_types.len()];
        Some(ElementWatch {
            handler: SegmentHandler { edi: edi.clone() },
            outliner: SegmentOutliner { edi: edi.clone() },
            outline: Outline { tree: known.tree.clone(), open: Vec::new(), taken, is_open_ended: false },
            held: Vec::new(),
            known,
        })
    }

    /// The first segment of the input's next block that has a new value, and why it stops the run.
    pub(super) fn first_new(&mut self, block: &mut Block) -> Option<(Record, String)> {
        let segments = block.records.clone();
        self.outliner.outline(block, &self.held, &mut self.outline);
        let records = std::mem::replace(&mut block.records, segments);
        block.problems.clear();
        let found = records.iter().find_map(|record| Some((*record, self.why_new(block, record)?)));

        self.held.extend(records);
        self.held = self.outline.open.iter().map(|&index| self.held[index as usize]).collect();
        self.outline.open = (0..self.held.len() as u32).collect();
        found
    }

    fn why_new(&self, block: &Block, record: &Record) -> Option<String> {
        let edi = &self.handler.edi;
        let named = self.known.of_types[usize::from(record.record_type)].as_ref()?;
        let (syntax, segment_type) = self.handler.syntax_and_type(block, record)?;
        let content = &block.bytes[record.content()];
        // A segment that is too long may be several that lack their terminators, and has a problem of its own.
        if syntax.excess_start(content, edi.max_length).is_some() {
            return None;
        }
        let mut new = BTreeSet::new();
        for RawValue { address, bytes, .. } in syntax.values(content, edi.split_of(segment_type)).skip(1) {
            let (element, component) = (address.element, address.component);
            let is_named = || element == 0 || [Some(component), None].iter().any(|&it| named.contains(&(element, it)));
            if !bytes.is_empty() && !is_named() && !syntax.decode(&content[bytes]).text.trim().is_empty() {
                // An element of which the job knows nothing is new as a whole.
                new.insert((element, named.iter().any(|&(other, _)| other == element).then_some(component)));
            }
        }
        let keys = |&(element, component): &(u32, Option<u32>)| match component {
            Some(component) => format!("element = {element}, component = {component}"),
            None => format!("element = {element}"),
        };
        let advice = format!("to pass over a value, add a field such as {{ {}, ignore = true }}", keys(new.first()?));
        let listed = new.iter().take(VALUES_LISTED).map(|&(element, component)| match component {
            Some(component) => format!("component {component} of element {element}"),
            None => format!("element {element}"),
        });
        let listed = Vec::from_iter(listed).join(", ") + if new.len() > VALUES_LISTED { " and more" } else { "" };
        let name = &self.known.tree.types[usize::from(record.record_type)].name;
        Some(unnamed(&format!("{listed} of {} in the record `{name}`", edi.tag_of(segment_type)), &advice))
    }
}
