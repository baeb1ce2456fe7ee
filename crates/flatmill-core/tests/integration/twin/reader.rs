//! The twin: a naive reader that holds the whole input and shares no logic with the engine.

use flatmill_core::job::Action;
use flatmill_core::problem::Kind;
use flatmill_core::value::Value;

use super::charset::{BAD, Charset};
use super::habit::{Habits, is_right_in_other_unit, oddity};
use super::job::{Field, Job};
use super::values::{self, SPACES};

/// All that a reading gives.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Outcome {
    pub rows: Vec<Vec<Value<'static>>>,
    pub problems: Vec<(u64, Option<String>, Kind)>,
    pub read: u64,
    pub clean: u64,
    pub discarded: u64,
    pub rejected: u64,
    pub padded: u64,
    pub stopped: bool,
    pub reject_file: Vec<u8>,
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
    let (mut start, mut at) = (0, 0);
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

pub(super) fn read(job: &Job, input: &[u8]) -> Outcome {
    let mark = if job.charset == Charset::Utf8 || job.charset.is_wide() { "\u{feff}" } else { "" };
    let bom = Some(job.charset.encode(mark)).filter(|bom| input.starts_with(bom)).unwrap_or_default();
    let (lines, partial) = lines(job, &input[bom.len()..]);
    let is_long = |line: &Line| job.record_length.is_none() && positions(job, &line.bytes).len() > job.max_line_length;
    let is_blank = |line: &Line| {
        job.record_length.is_none() && !is_long(line) && job.charset.decode(&line.bytes).chars().all(|c| c == ' ')
    };
    let (header, rest) = lines.split_at(job.header_lines.min(lines.len()));
    let filled = rest.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1);
    let (body, footer) =
        rest.split_at(if job.footer_lines == 0 { rest.len() } else { filled.saturating_sub(job.footer_lines) });
    let footer = &footer[..filled.saturating_sub(body.len()).min(footer.len())];
    let whole = |line: &Line| [&line.bytes[..], &line.ending].concat();
    let is_whole_file = |line: &Line| {
        let (length, text) = (positions(job, &line.bytes).len(), job.charset.decode(&line.bytes));
        let is_like_records = length > 133
            || length.is_multiple_of(job.layout_end())
            || text.chars().any(|c| c.is_control() && c != '\t');
        line.number == 1 && line.unended && (is_long(line) || (length >= 2 * job.layout_end() && is_like_records))
    };
    let is_too_long = |line: &Line| job.action(Kind::LongLine) == Action::Stop && is_long(line);
    let stops = |edge: &[Line]| edge.iter().any(|line| is_too_long(line) || is_whole_file(line));
    let habits = Habits::new(job, body.iter().filter(|line| !is_long(line)));

    let mut outcome = Outcome { stopped: stops(header), ..Outcome::default() };
    let mut rejects = Vec::new();
    for line in body.iter().filter(|line| job.keep_blank || !is_blank(line)) {
        if outcome.stopped {
            break;
        }
        let odd = if is_long(line) { None } else { oddity(job, &habits, line) };
        let Record { row, problems, padded } = record(job, &line.bytes, is_long(line), odd);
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
        outcome.problems.extend(problems.into_iter().map(|(field, kind)| (line.number, field, kind)));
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
struct Record {
    row: Vec<Value<'static>>,
    problems: Vec<(Option<String>, Kind)>,
    padded: bool,
}

fn record(job: &Job, bytes: &[u8], long: bool, odd: Option<Kind>) -> Record {
    let fields = || job.fields.iter().filter(|field| !field.ignore);
    let mut record = Record::default();
    let mut line = positions(job, bytes);
    if long {
        record.problems.push((None, Kind::LongLine));
        if job.action(Kind::LongLine) != Action::ReadPossible {
            return Record { row: fields().map(|_| Value::Null).collect(), ..record };
        }
        line.truncate(job.max_line_length);
    }
    let cut = |from: usize, to: usize| {
        let part = &line[from.min(line.len())..to.min(line.len())];
        job.charset.decode(&part.concat())
    };
    let (end, on_short) = (job.layout_end(), job.errors[Kind::ShortLine as usize].0);
    let right_in_bytes = !job.by_bytes && is_right_in_other_unit(job, &line.concat(), end);
    let lenient = on_short.is_none() && !right_in_bytes && !cut(0, end).contains('\t');
    let lenient = lenient && odd != Some(Kind::ShortLine);
    let may_be_cut = |field: &Field| {
        let has_digits = cut(field.offset, end).contains(|c: char| c.is_ascii_digit());
        let counts = !field.left && (field.kind.is_number() || field.kind.format().is_some());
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
        let mut problem = |kind| record.problems.push((Some(field.name.clone()), kind));
        let damaged = cell.contains(BAD);
        if damaged {
            problem(Kind::ProcessingError);
            let kept = job.action(Kind::ProcessingError) == Action::ReadPossible;
            cell = if kept { cell.replace(BAD, "\u{fffd}") } else { String::new() };
        }
        let value = values::read(field, &cell, false).or_else(|| {
            if damaged {
                return None;
            }
            let kind = if field.kind.format().is_some() { Kind::InvalidDate } else { Kind::UnparsableField };
            problem(kind);
            values::read(field, &cell, job.action(kind) == Action::ReadPossible)
        });
        record.row.push(value.unwrap_or(Value::Null));
    }
    record
}
