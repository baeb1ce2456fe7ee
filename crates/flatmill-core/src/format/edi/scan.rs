//! Reads one section at a time, and checks that envelopes nest and that their trailers are right.

use std::sync::Arc;

use super::census::Census;
use super::envelope::{BODY, Due, GROUP, INTERCHANGE, MESSAGE, NOUNS};
use super::opening::{self, EDIFACT, Halt};
use super::syntax::{Segment, Syntax, Tag};
use super::values::Split;
use super::{Edi, EdiSection, SectionKind, Standard, too_long};
use crate::blocks::{EnvelopeProblem, HELD_LIMIT, Record};
use crate::encoding::Encoding;
use crate::problem::show::{Quoted, first_chars};

/// The segments of X12 that may stand between ISA and its first group.
const LOOSE: [Tag; 3] = [Tag::of("TA1"), Tag::of("ISB"), Tag::of("ISE")];

pub(super) struct Scanner {
    job: Arc<Edi>,
    /// Whether the job or a BOM gives the encoding.
    stated: bool,
    /// That of the input, outside any interchange.
    outside: Syntax,
    /// The open interchange and group.
    open: Vec<Open>,
    pub census: Census,
}

struct Open {
    due: Due,
    line: u64,
    /// The level of what it holds.
    inner: usize,
    syntax: Arc<Syntax>,
}

/// A place in the bytes that are read so far.
pub(super) struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub at_end: bool,
    pub at: usize,
    pub line: u64,
    /// The line of the last segment.
    pub segment_line: u64,
    /// A segment of more characters stops the run.
    pub limit: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn segment(&mut self, syntax: &Syntax) -> Result<(Segment, Tag), Halt> {
        let Some(segment) = syntax.segment(self.bytes, self.at, self.at_end) else {
            syntax.segment(self.bytes, self.at, true).map_or(Ok(()), |start| self.measure(syntax, &start))?;
            return Err(Halt::More);
        };
        self.measure(syntax, &segment)?;
        (self.at, self.segment_line) = (segment.next, self.line + segment.lines.0);
        self.line += segment.lines.1;
        let content = &self.bytes[segment.content()];
        match syntax.tag(content) {
            Some(tag) if segment.terminated => Ok((segment, tag)),
            // A file's last line need not have its end.
            Some(tag) if matches!(syntax.separators.terminator, '\n' | '\r') && is_last(tag) => Ok((segment, tag)),
            _ if !segment.terminated => Err(Halt::More),
            _ => Err(untagged(syntax, content)),
        }
    }

    #[inline(always)]
    fn measure(&mut self, syntax: &Syntax, segment: &Segment) -> Result<(), Halt> {
        if syntax.excess(&self.bytes[segment.content()], self.limit).is_none() {
            return Ok(());
        }
        self.segment_line = self.line + segment.lines.0;
        Err(Halt::Wrong(format!("long_line: {}", too_long(self.limit))))
    }
}

fn is_last(tag: Tag) -> bool {
    [Standard::X12, Standard::Edifact].iter().any(|standard| standard.closes(tag) == Some(INTERCHANGE))
}

#[cold]
fn untagged(syntax: &Syntax, content: &[u8]) -> Halt {
    let (text, terminator) =
        (syntax.encoding.decode_lossy(&content[..content.len().min(200)]), syntax.separators.terminator);
    Halt::Wrong(format!(
        "the segment {} does not start with a tag of capitals and digits; the value before it may hold the terminator, \
         {terminator:?}",
        Quoted(first_chars(&text, 40))
    ))
}

impl Scanner {
    pub(super) fn new(job: Arc<Edi>, encoding: Encoding, stated: bool) -> Scanner {
        Scanner { job, stated, outside: Syntax::new(EDIFACT, encoding), open: Vec::new(), census: Census::default() }
    }

    /// The next section, whose segments are added to `records` if a type may take them.
    /// After [`Halt::More`], the same section can be tried again.
    pub(super) fn section(&mut self, cursor: &mut Cursor<'_>, records: &mut Vec<Record>) -> Result<EdiSection, Halt> {
        let (standard, start) = (self.job.standard, cursor.at);
        let syntax = match self.open.last() {
            Some(open) => open.syntax.clone(),
            None => {
                cursor.at = self.outside.blanks(cursor.bytes, start, &mut cursor.line).1.ok_or(Halt::More)?;
                cursor.segment_line = cursor.line;
                let (rest, encoding) = (&cursor.bytes[cursor.at..], self.outside.encoding);
                let (syntax, advice) = opening::syntax(standard, rest, encoding, self.stated)?;
                cursor.at += advice;
                Arc::new(syntax)
            }
        };
        let (segment, tag) = cursor.segment(&syntax)?;
        let (content, line, level) = (&cursor.bytes[segment.content()], cursor.segment_line, standard.opens(tag));
        let own = |level| Due { level, control: standard.control(level, &syntax, content), count: 0 };
        let (part, problem) = match self.open.last() {
            Some(open) if standard.closes(tag) == Some(open.due.level) => {
                let problem = standard.check(&syntax, content, &open.due, open.inner);
                let part = SectionKind::Trailer(open.due.level, open.due.count == 0);
                self.note(&segment, tag, line, records);
                self.open.pop();
                (part, problem.map(|words| EnvelopeProblem { line, words }))
            }
            _ if !self.admits(level) => return Err(self.misplaced(tag)),
            _ if level == MESSAGE => {
                let mut buffer = String::new();
                let kind = syntax.read(content, Split::ALL, standard.message_type(), &mut buffer);
                let is_listed = self.job.messages.iter().any(|listed| listed.eq_ignore_ascii_case(kind));
                let wanted = is_listed || self.job.messages.is_empty();
                if wanted {
                    self.note(&segment, tag, line, records);
                } else {
                    self.census.note_other_message(kind);
                }
                let problem = self.message(cursor, &syntax, own(MESSAGE), wanted.then_some(records))?;
                self.count(MESSAGE);
                (if wanted { SectionKind::Message } else { SectionKind::Other }, problem)
            }
            _ => {
                self.note(&segment, tag, line, records);
                let is_isa = level == INTERCHANGE && standard == Standard::X12;
                if is_isa {
                    self.loose(cursor, &syntax, records)?;
                }
                self.count(level);
                let inner = if is_isa { GROUP } else { MESSAGE };
                self.open.push(Open { due: own(level), line, inner, syntax: syntax.clone() });
                (SectionKind::Header(level), None)
            }
        };
        Ok(EdiSection { kind: part, bytes: start..cursor.at, first: segment.start, syntax, problem })
    }

    /// Reads the [`LOOSE`] segments behind an ISA.
    fn loose(&self, cursor: &mut Cursor<'_>, syntax: &Syntax, records: &mut Vec<Record>) -> Result<(), Halt> {
        loop {
            let mut ahead = Cursor { ..*cursor };
            match ahead.segment(syntax) {
                Ok((loose, tag)) if LOOSE.contains(&tag) => self.note(&loose, tag, ahead.segment_line, records),
                Err(Halt::More) if !cursor.at_end => return Err(Halt::More),
                _ => return Ok(()),
            }
            *cursor = ahead;
        }
    }

    /// Reads a message from behind its header, and says what is wrong with its trailer.
    fn message(
        &mut self,
        cursor: &mut Cursor<'_>,
        syntax: &Syntax,
        mut due: Due,
        mut records: Option<&mut Vec<Record>>,
    ) -> Result<Option<EnvelopeProblem>, Halt> {
        let (standard, line) = (self.job.standard, cursor.segment_line);
        let [outer, middle, own] = *standard.envelopes();
        let envelopes = [own.trailer, own.header, middle.header, middle.trailer, outer.header, outer.trailer];
        due.count = 1;
        loop {
            let (segment, tag) = match cursor.segment(syntax) {
                Err(Halt::More) if cursor.at_end => return Err(Halt::Wrong(self.cut_short(MESSAGE, line))),
                found => found?,
            };
            due.count += 1;
            if let Some(records) = &mut records {
                // One record more would double the list's memory.
                if size_of_val(&records[..]) >= HELD_LIMIT {
                    return Err(Halt::Wrong(format!("the message of line {line} passes the limit of 256 MiB")));
                }
                self.note(&segment, tag, cursor.segment_line, records);
                if tag != own.trailer {
                    self.census.note_segment(tag);
                }
            }
            if tag == own.trailer {
                let problem = standard.check(syntax, &cursor.bytes[segment.content()], &due, BODY);
                return Ok(problem.map(|words| EnvelopeProblem { line: cursor.segment_line, words }));
            } else if envelopes.contains(&tag) {
                return Err(Halt::Wrong(format!(
                    "{tag} comes before the {} of the message of line {line}",
                    own.trailer
                )));
            }
        }
    }

    #[inline(always)]
    fn note(&self, segment: &Segment, tag: Tag, line: u64, records: &mut Vec<Record>) {
        if let Some(record_type) = self.job.tags.iter().position(|&wanted| wanted == tag) {
            let [start, end, next] = [segment.tag, segment.end, segment.next].map(|at| at as u32);
            records.push(Record { start, end, next, record_type: record_type as u16, line, ..Record::default() });
        }
    }

    /// Whether a header of that level can stand here. An interchange of EDIFACT holds either groups or messages.
    fn admits(&self, level: usize) -> bool {
        let Some(Open { due, inner, .. }) = self.open.last() else { return level == INTERCHANGE };
        level == *inner || (level == GROUP && due.level == INTERCHANGE && due.count == 0)
    }

    fn count(&mut self, level: usize) {
        if let Some(open) = self.open.last_mut() {
            (open.due.count, open.inner) = (open.due.count + 1, level);
        }
    }

    fn misplaced(&self, tag: Tag) -> Halt {
        let envelopes = self.job.standard.envelopes();
        Halt::Wrong(match self.open.last() {
            None => format!("{tag} stands where {} must", envelopes[INTERCHANGE].header),
            Some(Open { due, inner, line, .. }) => {
                let (header, trailer, noun) =
                    (envelopes[*inner].header, envelopes[due.level].trailer, NOUNS[due.level]);
                format!("{tag} stands where the {noun} of line {line} needs {header} or {trailer}")
            }
        })
    }

    fn cut_short(&self, level: usize, line: u64) -> String {
        let (trailer, noun) = (self.job.standard.envelopes()[level].trailer, NOUNS[level]);
        format!("the input ends before the {trailer} of the {noun} of line {line}, so it is truncated")
    }

    /// What is wrong, if the input ends with `rest` behind its last section.
    pub(super) fn unfinished(&self, rest: &[u8]) -> Option<String> {
        let header = self.job.standard.envelopes()[INTERCHANGE].header;
        match self.open.last() {
            Some(open) => Some(self.cut_short(open.due.level, open.line)),
            None if self.outside.is_blank(rest) => None,
            None => Some(format!("the input ends at or inside its {header}, so it is truncated")),
        }
    }
}
