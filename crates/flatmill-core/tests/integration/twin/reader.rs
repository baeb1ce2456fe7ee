//! The twin: a naive reader that holds the whole input and shares no logic with the engine.

use flatmill_core::job::Action;
use flatmill_core::problem::Kind;
use flatmill_core::value::Value;

use super::charset::{BAD, Charset};
use super::job::{Field, Job};
use super::neighbours::{Neighbours, is_right_in_other_unit, oddity};
use super::values::{self, Dates, SPACES};

/// The widest first line that may be a title, and not records that lack their line ends.
const WIDEST_TITLE: usize = 133;

/// All that a reading gives.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Outcome {
    pub rows: Vec<Vec<Value<'static>>>,
    pub problems: Vec<NotedProblem>,
    pub read: u64,
    pub clean: u64,
    pub discarded: u64,
    pub rejected: u64,
    pub padded: u64,
    pub stopped: bool,
    pub reject_file: Vec<u8>,
}

#[derive(Debug, PartialEq)]
pub(super) struct NotedProblem {
    pub line: u64,
    pub field: Option<String>,
    pub kind: Kind,
}

pub(super) struct Line {
    number: u64,
    pub bytes: Vec<u8>,
    ending: Vec<u8>,
    pub unended: bool,
}

/// The bytes of each position.
pub(super) fn positions<'a>(job: &Job, bytes: &'a [u8]) -> Vec<&'a [u8]> {
    if job.by_bytes { bytes.chunks(1).collect() } else { job.charset.split(bytes).iter().map(|c| c.1).collect() }
}

/// The lines, and whether a partial record follows them.
fn lines(job: &Job, input: &[u8]) -> (Vec<Line>, bool) {
    let encode = |text: &str| job.charset.encode(text);
    let input = input.strip_suffix(&encode("\x1a")[..]).unwrap_or(input);
    let mut lines = Vec::new();
    let mut add = |bytes, ending| lines.push(Line { number: lines.len() as u64 + 1, bytes, ending, unended: false });
    if let Some(length) = job.record_length {
        let input = ["\r\n", "\n"].iter().find_map(|end| input.strip_suffix(&encode(end)[..])).unwrap_or(input);
        let positions = positions(job, input);
        positions.chunks_exact(length).for_each(|record| add(record.concat(), Vec::new()));
        return (lines, !positions.len().is_multiple_of(length));
    }
    let text = job.charset.decode(input);
    let separators = match job.separator {
        Some(separator) => vec![separator],
        None if job.charset == Charset::Ebcdic => vec!["\u{85}", "\r\n", "\n"],
        None if text.contains('\r') && !text.contains('\n') => vec!["\r"],
        None => vec!["\r\n", "\n"],
    };
    let separators: Vec<Vec<u8>> = separators.into_iter().map(encode).collect();
    let mut start = 0;
    let mut at = 0;
    for (_, bytes) in job.charset.split(input) {
        if let Some(ending) = separators.iter().find(|ending| at >= start && input[at..].starts_with(ending)) {
            add(input[start..at].to_vec(), ending.clone());
            start = at + ending.len();
        }
        at += bytes.len();
    }
    if start < input.len() {
        let usual = encode(job.separator.unwrap_or("\n"));
        let ending = lines.first().map_or(usual, |first| first.ending.clone());
        lines.push(Line { number: lines.len() as u64 + 1, bytes: input[start..].to_vec(), ending, unended: true });
    }
    (lines, false)
}

fn is_long(job: &Job, line: &Line) -> bool {
    job.record_length.is_none() && positions(job, &line.bytes).len() > job.max_line_length
}

fn is_blank(job: &Job, line: &Line) -> bool {
    job.record_length.is_none() && !is_long(job, line) && job.charset.decode(&line.bytes).chars().all(|c| c == ' ')
}

struct Sections<'a> {
    header: &'a [Line],
    body: &'a [Line],
    /// Without the blank lines below it.
    footer: &'a [Line],
}

fn sections<'a>(job: &Job, lines: &'a [Line]) -> Sections<'a> {
    let (header, rest) = lines.split_at(job.header_lines.min(lines.len()));
    let filled = rest.iter().rposition(|line| !is_blank(job, line)).map_or(0, |last| last + 1);
    let body_len = if job.footer_lines == 0 { rest.len() } else { filled.saturating_sub(job.footer_lines) };
    let (body, footer) = rest.split_at(body_len);
    Sections { header, body, footer: &footer[..filled.saturating_sub(body.len()).min(footer.len())] }
}

/// Whether a header or footer line stops the run: it is too long, or seems to be a whole file that lacks line ends.
fn stops_as_header_or_footer(job: &Job, line: &Line) -> bool {
    let length = positions(job, &line.bytes).len();
    let is_like_records = length > WIDEST_TITLE
        || length.is_multiple_of(job.layout_end())
        || job.charset.decode(&line.bytes).chars().any(|c| c.is_control() && c != '\t');
    let may_hold_records = is_long(job, line) || (length >= 2 * job.layout_end() && is_like_records);
    let is_whole_file = line.number == 1 && line.unended && may_hold_records;
    is_whole_file || (job.action(Kind::LongLine) == Action::Stop && is_long(job, line))
}

pub(super) fn read(job: &Job, input: &[u8]) -> Outcome {
    let mark = if job.charset == Charset::Utf8 || job.charset.is_wide() { "\u{feff}" } else { "" };
    let bom = Some(job.charset.encode(mark)).filter(|bom| input.starts_with(bom)).unwrap_or_default();
    let (lines, partial) = lines(job, &input[bom.len()..]);
    let Sections { header, body, footer } = sections(job, &lines);
    let whole = |line: &Line| [&line.bytes[..], &line.ending].concat();
    let stops = |section: &[Line]| section.iter().any(|line| stops_as_header_or_footer(job, line));
    let neighbours = Neighbours::new(job, body.iter().filter(|line| !is_long(job, line)));

    let mut outcome = Outcome { stopped: stops(header), ..Outcome::default() };
    let mut rejects = Vec::new();
    for line in body.iter().filter(|line| job.keep_blank || !is_blank(job, line)) {
        if outcome.stopped {
            break;
        }
        let odd = if is_long(job, line) { None } else { oddity(job, &neighbours, line) };
        let ReadRecord { row, problems, padded } = record(job, line, odd);
        let has = |action| problems.iter().any(|&(_, kind)| job.action(kind) == action);
        outcome.read += 1;
        outcome.padded += u64::from(padded);
        outcome.stopped = has(Action::Stop);
        if has(Action::Stop) || has(Action::Discard) {
            outcome.discarded += 1;
        } else {
            outcome.clean += 1;
            outcome.rows.push(row);
        }
        if problems.iter().any(|&(_, kind)| job.rejects(kind)) {
            outcome.rejected += 1;
            rejects.extend(whole(line));
        }
        outcome.problems.extend(problems.into_iter().map(|(field, kind)| NotedProblem {
            line: line.number,
            field,
            kind,
        }));
    }
    outcome.stopped |= partial || stops(footer);
    if outcome.rejected > 0 {
        let footer = footer.iter().filter(|_| !outcome.stopped).flat_map(whole);
        outcome.reject_file =
            bom.into_iter().chain(header.iter().flat_map(whole)).chain(rejects).chain(footer).collect();
    }
    outcome
}

#[derive(Default)]
struct ReadRecord {
    row: Vec<Value<'static>>,
    problems: Vec<(Option<String>, Kind)>,
    padded: bool,
}

fn record(job: &Job, source: &Line, odd: Option<Kind>) -> ReadRecord {
    let fields = || job.fields.iter().filter(|field| !field.ignore);
    let mut record = ReadRecord::default();
    let mut line = positions(job, &source.bytes);
    if is_long(job, source) {
        record.problems.push((None, Kind::LongLine));
        if job.action(Kind::LongLine) != Action::ReadPossible {
            return ReadRecord { row: fields().map(|_| Value::Null).collect(), ..record };
        }
        line.truncate(job.max_line_length);
    }
    let cut = |from: usize, to: usize| {
        let part = &line[from.min(line.len())..to.min(line.len())];
        job.charset.decode(&part.concat())
    };
    let end = job.layout_end();
    let on_short = job.errors[Kind::ShortLine as usize].action;
    let right_in_bytes = !job.by_bytes && is_right_in_other_unit(job, &line.concat(), end);
    // Whether a short line is read as if it had only lost its trailing spaces.
    let lenient = on_short.is_none() && !right_in_bytes && !cut(0, end).contains('\t');
    let lenient = lenient && odd != Some(Kind::ShortLine);
    let may_be_cut = |field: &Field| {
        let has_digits = cut(field.offset, end).contains(|c: char| c.is_ascii_digit());
        let counts = !field.left_aligned && (field.kind.is_number() || field.kind.format().is_some());
        lenient && counts && has_digits && line.len() < field.offset + field.width
    };
    if line.len() < end && !lenient {
        record.problems.push((None, Kind::ShortLine));
    } else if !cut(end, line.len()).trim_matches(SPACES).is_empty() {
        record.problems.push((None, Kind::ExtraData));
    }
    if let Some(kind) = odd.filter(|&kind| !record.problems.contains(&(None, kind))) {
        record.problems.push((None, kind));
    }
    if line.len() < end && lenient {
        let cut_values = fields().filter(|field| may_be_cut(field));
        record.problems.extend(cut_values.map(|field| (Some(field.name.clone()), Kind::ShortLine)));
        record.padded = odd.is_none() && !fields().any(may_be_cut);
    }
    for field in fields() {
        let mut cell = cut(field.offset, field.offset + field.width);
        let missing = (field.offset + field.width).saturating_sub(line.len()).min(field.width);
        if lenient && !may_be_cut(field) {
            cell += &" ".repeat(missing);
        } else if missing > 0 && on_short != Some(Action::ReadPossible) {
            cell.clear();
        }
        let value = cell_value(job, field, cell, |kind| record.problems.push((Some(field.name.clone()), kind)));
        record.row.push(value.unwrap_or(Value::Null));
    }
    record
}

fn cell_value(job: &Job, field: &Field, mut cell: String, mut report: impl FnMut(Kind)) -> Option<Value<'static>> {
    let damaged = cell.contains(BAD);
    if damaged {
        report(Kind::ProcessingError);
        let kept = job.action(Kind::ProcessingError) == Action::ReadPossible;
        cell = if kept { cell.replace(BAD, "\u{fffd}") } else { String::new() };
    }
    let value = values::read(field, &cell, Dates::Strict);
    if value.is_some() || damaged {
        return value;
    }
    let kind = if field.kind.format().is_some() { Kind::InvalidDate } else { Kind::UnparsableField };
    report(kind);
    values::read(field, &cell, if job.action(kind) == Action::ReadPossible { Dates::Lenient } else { Dates::Strict })
}
