//! Reads one section at a time, and checks that envelopes nest and that their trailers are right.

use std::sync::Arc;

use super::cursor::{Cursor, TaggedSegment};
use super::envelope::{BODY, ExpectedTrailer, GROUP, INTERCHANGE, LEVEL_NAMES, MESSAGE, Standard};
use super::failure::ScanFailure;
use super::inventory::Inventory;
use super::opening::{EDIFACT_SEPARATORS, InputEncoding, read_opening};
use super::section::{EdiSection, SectionKind};
use super::settings::Edi;
use super::syntax::Syntax;
use super::tag::Tag;
use super::values::Split;
use crate::blocks::{EnvelopeProblem, HELD_LIMIT, Record};

/// The segments of X12 that may stand between ISA and its first group. They are part of the ISA's section.
const ISA_FOLLOWERS: [Tag; 3] = [Tag::of("TA1"), Tag::of("ISB"), Tag::of("ISE")];

pub(super) struct Scanner {
    edi: Arc<Edi>,
    input_encoding: InputEncoding,
    /// The syntax by which white space is skipped outside any interchange. Only its encoding matters.
    outer_syntax: Syntax,
    /// The interchange and the group that are open, outermost first.
    open: Vec<OpenEnvelope>,
    pub inventory: Inventory,
}

/// An interchange or group whose trailer has not come yet.
struct OpenEnvelope {
    expected: ExpectedTrailer,
    header_line: u64,
    /// The level of what it holds: groups or messages.
    content_level: usize,
    syntax: Arc<Syntax>,
}

/// What a section turned out to be, and what is wrong with its trailer.
type ScannedSection = (SectionKind, Option<EnvelopeProblem>);

impl Scanner {
    pub(super) fn new(edi: Arc<Edi>, input_encoding: InputEncoding) -> Scanner {
        Scanner {
            edi,
            input_encoding,
            outer_syntax: Syntax::new(EDIFACT_SEPARATORS, input_encoding.encoding),
            open: Vec::new(),
            inventory: Inventory::default(),
        }
    }

    /// Reads the next section, and adds those of its segments to `records` whose tags a record type names.
    /// After [`ScanFailure::NeedsMoreInput`], the same section can be tried again.
    pub(super) fn next_section(
        &mut self,
        cursor: &mut Cursor<'_>,
        records: &mut Vec<Record>,
    ) -> Result<EdiSection, ScanFailure> {
        let standard = self.edi.standard;
        let start = cursor.at;
        let syntax = match self.open.last() {
            Some(envelope) => envelope.syntax.clone(),
            None => self.read_syntax(cursor)?,
        };
        let first = cursor.next_segment(&syntax)?;
        let level = standard.level_opened_by(first.tag);
        let is_closed =
            |envelope: &mut OpenEnvelope| standard.level_closed_by(first.tag) == Some(envelope.expected.level);
        let (kind, problem) = if let Some(envelope) = self.open.pop_if(is_closed) {
            self.read_trailer(cursor, &envelope, &first, records)
        } else if !self.admits_header(level) {
            return Err(self.misplaced(first.tag));
        } else if level == MESSAGE {
            self.read_message(cursor, &syntax, &first, records)?
        } else {
            self.read_header(cursor, &syntax, &first, level, records)?
        };
        Ok(EdiSection { kind, bytes: start..cursor.at, first_segment: first.segment.start, syntax, problem })
    }

    /// Finds the syntax of the next interchange, and moves the cursor past any UNA.
    fn read_syntax(&self, cursor: &mut Cursor<'_>) -> Result<Arc<Syntax>, ScanFailure> {
        let blanks = self.outer_syntax.skip_blanks(cursor.bytes, cursor.at, &mut cursor.line);
        cursor.at = blanks.following.ok_or(ScanFailure::NeedsMoreInput)?;
        cursor.segment_line = cursor.line;
        let opening = read_opening(self.edi.standard, &cursor.bytes[cursor.at..], self.input_encoding)?;
        cursor.at += opening.una_length;
        Ok(Arc::new(opening.syntax))
    }

    /// Opens an interchange or a group.
    fn read_header(
        &mut self,
        cursor: &mut Cursor<'_>,
        syntax: &Arc<Syntax>,
        header: &TaggedSegment,
        level: usize,
        records: &mut Vec<Record>,
    ) -> Result<ScannedSection, ScanFailure> {
        let standard = self.edi.standard;
        self.add_record(header, records);
        let is_isa = level == INTERCHANGE && standard == Standard::X12;
        if is_isa {
            self.read_isa_followers(cursor, syntax, records)?;
        }
        self.count_in_envelope(level);
        self.open.push(OpenEnvelope {
            expected: standard.expected_trailer(level, syntax, cursor.content(&header.segment)),
            header_line: header.line,
            content_level: if is_isa { GROUP } else { MESSAGE },
            syntax: syntax.clone(),
        });
        Ok((SectionKind::Header { level }, None))
    }

    fn read_isa_followers(
        &self,
        cursor: &mut Cursor<'_>,
        syntax: &Syntax,
        records: &mut Vec<Record>,
    ) -> Result<(), ScanFailure> {
        loop {
            // Any other segment starts the next section, so the cursor must stay before it.
            let mut trial_cursor = cursor.clone();
            match trial_cursor.next_segment(syntax) {
                Ok(follower) if ISA_FOLLOWERS.contains(&follower.tag) => self.add_record(&follower, records),
                Err(ScanFailure::NeedsMoreInput) if !cursor.at_end => return Err(ScanFailure::NeedsMoreInput),
                _ => return Ok(()),
            }
            *cursor = trial_cursor;
        }
    }

    /// Checks the trailer of an interchange or a group.
    fn read_trailer(
        &self,
        cursor: &Cursor<'_>,
        envelope: &OpenEnvelope,
        trailer: &TaggedSegment,
        records: &mut Vec<Record>,
    ) -> ScannedSection {
        let OpenEnvelope { expected, content_level, syntax, .. } = envelope;
        let wrong = self.edi.standard.check_trailer(syntax, cursor.content(&trailer.segment), expected, *content_level);
        self.add_record(trailer, records);
        let kind = SectionKind::Trailer { level: expected.level, is_empty: expected.count == 0 };
        (kind, wrong.map(|words| EnvelopeProblem { line: trailer.line, words }))
    }

    /// Reads a whole message. One of a type that the job leaves out is checked too, but gives no records.
    fn read_message(
        &mut self,
        cursor: &mut Cursor<'_>,
        syntax: &Syntax,
        header: &TaggedSegment,
        records: &mut Vec<Record>,
    ) -> Result<ScannedSection, ScanFailure> {
        let standard = self.edi.standard;
        let content = cursor.content(&header.segment);
        let mut buffer = String::new();
        let message_type = syntax.read(content, Split::ALL, standard.message_type_address(), &mut buffer);
        let is_listed = self.edi.messages.iter().any(|listed| listed.eq_ignore_ascii_case(message_type));
        let is_read = is_listed || self.edi.messages.is_empty();
        if is_read {
            self.add_record(header, records);
        } else {
            self.inventory.note_skipped_message(message_type);
        }
        let expected = standard.expected_trailer(MESSAGE, syntax, content);
        let problem = self.read_rest_of_message(cursor, syntax, expected, is_read.then_some(records))?;
        self.count_in_envelope(MESSAGE);
        Ok((if is_read { SectionKind::Message } else { SectionKind::SkippedMessage }, problem))
    }

    /// Reads a message from behind its header, and says what is wrong with its trailer.
    fn read_rest_of_message(
        &mut self,
        cursor: &mut Cursor<'_>,
        syntax: &Syntax,
        mut expected: ExpectedTrailer,
        mut records: Option<&mut Vec<Record>>,
    ) -> Result<Option<EnvelopeProblem>, ScanFailure> {
        let standard = self.edi.standard;
        let header_line = cursor.segment_line;
        let [interchange, group, message] = *standard.envelopes();
        let trailer = message.trailer;
        let envelope_tags =
            [trailer, message.header, group.header, group.trailer, interchange.header, interchange.trailer];
        // A message's count includes its header and its trailer.
        expected.count = 1;
        loop {
            let next = match cursor.next_segment(syntax) {
                Err(ScanFailure::NeedsMoreInput) if cursor.at_end => {
                    return Err(ScanFailure::Malformed(self.truncated(MESSAGE, header_line)));
                }
                found => found?,
            };
            let tag = next.tag;
            expected.count += 1;
            if let Some(records) = &mut records {
                // This is tested before the record is added, since a full list would double its memory to take it.
                if size_of_val(&records[..]) >= HELD_LIMIT {
                    let why = format!("the message of line {header_line} passes the limit of 256 MiB");
                    return Err(ScanFailure::Malformed(why));
                }
                self.add_record(&next, records);
                if tag != trailer {
                    self.inventory.note_segment(tag);
                }
            }
            if tag == trailer {
                let wrong = standard.check_trailer(syntax, cursor.content(&next.segment), &expected, BODY);
                return Ok(wrong.map(|words| EnvelopeProblem { line: next.line, words }));
            } else if envelope_tags.contains(&tag) {
                let why = format!("{tag} comes before the {trailer} of the message of line {header_line}");
                return Err(ScanFailure::Malformed(why));
            }
        }
    }

    /// Adds a segment to `records`, if any record type names its tag.
    #[inline(always)]
    fn add_record(&self, &TaggedSegment { segment, tag, line }: &TaggedSegment, records: &mut Vec<Record>) {
        if let Some(tag_index) = self.edi.tags.iter().position(|&named| named == tag) {
            records.push(Record {
                start: segment.tag_start as u32,
                end: segment.end as u32,
                next: segment.next as u32,
                record_type: tag_index as u16,
                line,
                ..Record::default()
            });
        }
    }

    /// Whether a header of this level can come next.
    fn admits_header(&self, level: usize) -> bool {
        let Some(OpenEnvelope { expected, content_level, .. }) = self.open.last() else { return level == INTERCHANGE };
        // An interchange of EDIFACT holds either groups or messages, and the first thing in it decides which.
        let is_first_group = level == GROUP && expected.level == INTERCHANGE && expected.count == 0;
        level == *content_level || is_first_group
    }

    /// Counts a group or a message in the envelope around it.
    fn count_in_envelope(&mut self, level: usize) {
        if let Some(envelope) = self.open.last_mut() {
            envelope.expected.count += 1;
            envelope.content_level = level;
        }
    }

    fn misplaced(&self, tag: Tag) -> ScanFailure {
        let envelopes = self.edi.standard.envelopes();
        ScanFailure::Malformed(match self.open.last() {
            None => format!("{tag} stands where {} must", envelopes[INTERCHANGE].header),
            Some(OpenEnvelope { expected, content_level, header_line, .. }) => {
                let header = envelopes[*content_level].header;
                let trailer = envelopes[expected.level].trailer;
                let envelope = LEVEL_NAMES[expected.level];
                format!("{tag} stands where the {envelope} of line {header_line} needs {header} or {trailer}")
            }
        })
    }

    fn truncated(&self, level: usize, header_line: u64) -> String {
        let trailer = self.edi.standard.envelopes()[level].trailer;
        let envelope = LEVEL_NAMES[level];
        format!("the input ends before the {trailer} of the {envelope} of line {header_line}, so it is truncated")
    }

    /// Says why the input cannot end here, if it cannot. `rest` is what follows its last section.
    pub(super) fn check_end(&self, rest: &[u8]) -> Option<String> {
        let header = self.edi.standard.envelopes()[INTERCHANGE].header;
        match self.open.last() {
            Some(envelope) => Some(self.truncated(envelope.expected.level, envelope.header_line)),
            None if self.outer_syntax.is_blank(rest) => None,
            None => Some(format!("the input ends at or inside its {header}, so it is truncated")),
        }
    }
}
