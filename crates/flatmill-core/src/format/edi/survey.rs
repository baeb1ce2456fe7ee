//! Lists the segments at the start of an interchange, for someone who is writing its job.

use serde::Serialize;

use super::envelope::Standard;
use super::opening::{InputEncoding, Opening, read_opening};
use super::syntax::Syntax;
use super::tag::Tag;
use super::values::{RawValue, Split};

/// The segments that have one tag.
#[derive(Serialize)]
pub struct SegmentSummary {
    /// The tag.
    segment: String,
    count: u64,
    /// The elements of the first such segment, each as a list of its components.
    elements: Vec<Vec<String>>,
}

#[derive(Default, Serialize)]
pub struct SegmentSurvey {
    /// One for each tag, in the order in which the tags first appear.
    pub segments: Vec<SegmentSummary>,
    /// For each segment in turn, the index of its tag's summary.
    order: Vec<usize>,
}

/// It is empty if `bytes` do not start with an interchange of this standard.
pub fn survey(standard: Standard, bytes: &[u8], encoding: InputEncoding) -> SegmentSurvey {
    let bytes = bytes.trim_ascii_start();
    let mut survey = SegmentSurvey::default();
    let Ok(Opening { syntax, una_length }) = read_opening(standard, bytes, encoding) else { return survey };
    let mut tags: Vec<Tag> = Vec::new();
    let mut at = una_length;
    while let Some(segment) = syntax.segment_in_whole(bytes, at).filter(|segment| segment.is_terminated) {
        let content = &bytes[segment.content()];
        at = segment.next;
        let Some(tag) = syntax.tag(content) else { continue };
        let index = tags.iter().position(|known| *known == tag).unwrap_or(tags.len());
        if index == tags.len() {
            tags.push(tag);
            let elements = elements(&syntax, tag, content);
            survey.segments.push(SegmentSummary { segment: tag.to_string(), count: 0, elements });
        }
        survey.segments[index].count += 1;
        survey.order.push(index);
    }
    survey
}

/// The components of each element's first repetition.
fn elements(syntax: &Syntax, tag: Tag, content: &[u8]) -> Vec<Vec<String>> {
    let is_shown = |value: &RawValue| value.address.element > 0 && value.address.repetition == 1;
    let text = |value: &RawValue| syntax.decode(&content[value.bytes.clone()]).text;
    let values: Vec<_> = syntax.values(content, Split::of(tag)).filter(is_shown).collect();
    let elements = values.chunk_by(|a, b| a.address.element == b.address.element);
    elements.map(|components| components.iter().map(text).collect()).collect()
}
