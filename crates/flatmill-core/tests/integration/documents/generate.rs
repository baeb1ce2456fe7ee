//! Random jobs, and inputs that fit them but for some damage.

use super::job::{Document, Job, Line, RecordType, Total, letter};
use super::twin::{Input, Outline};
use crate::common::Dice;

pub(super) fn job(dice: &mut Dice) -> Job {
    let mut types = Vec::<RecordType>::new();
    let flat = dice.one_in(5);
    for _ in 0..=dice.below(6) {
        let possible_parents: Vec<_> =
            (0..types.len()).filter(|&table| !types[table].trailer && !types[table].merge).collect();
        let count = if flat || possible_parents.is_empty() { 0 } else { dice.pick(&[0, 1, 1, 1, 1, 2]) };
        let mut parents: Vec<_> = (0..count).map(|_| dice.pick(&possible_parents)).collect();
        parents.dedup();
        let trailer = !types.is_empty() && dice.one_in(4);
        let merge = count > 0 && dice.one_in(5);
        let keyed = !merge && (types.is_empty() || dice.one_in(2));
        types.push(RecordType { parents, trailer, merge, keyed, filtered: !merge && dice.one_in(5) });
    }
    let count = types.len();
    let framed = dice.one_in(3);
    let table = dice.below(count);
    let mut job = Job {
        types,
        document: dice.pick(&[Document::Record, Document::Type(table), Document::Keyed, Document::File]),
        total: None,
        on_total: dice.pick(&["discard", "discard", "read_possible", "stop"]),
        on_unknown: dice.pick(&["discard", "discard", "discard", "stop"]),
        on_amount: dice.pick(&["discard", "discard", "discard", "null", "stop"]),
        repairs_code: dice.one_in(4),
        repairs_amount: dice.one_in(4),
        max_rejects: dice.one_in(6).then(|| dice.below(12)),
        framed,
        indexed: dice.one_in(3),
    };
    if job.document == Document::Keyed && dice.one_in(2) {
        job.types[0].keyed = !job.types[1..].iter().any(|own| own.keyed);
    }
    let stated = (!framed || dice.one_in(2)).then(|| dice.below(count));
    let total = Total { stated, of: dice.below(count), sums: dice.one_in(2) };
    let scopes = job.scopes(&total);
    let fits = scopes.is_empty() || scopes.iter().any(|&scope| scope == total.of || job.is_under(total.of, scope));
    job.total = (fits && !dice.one_in(4)).then_some(total);
    job
}

/// Appends the types of the records under one record of the type `parent`, or of those of a whole file.
fn add_descendants(dice: &mut Dice, job: &Job, parent: Option<usize>, tables: &mut Vec<usize>) {
    let (trailers, others): (Vec<_>, Vec<_>) =
        job.children(parent).into_iter().partition(|&child| job.types[child].trailer);
    let mut merged = Vec::new();
    for _ in 0..dice.below(if parent.is_none() { 9 } else { 5 }) {
        let Some(child) = (!others.is_empty() && tables.len() < 80).then(|| dice.pick(&others)) else { break };
        if !merged.contains(&child) {
            merged.extend(job.types[child].merge.then_some(child));
            tables.push(child);
            add_descendants(dice, job, Some(child), tables);
        }
    }
    tables.extend((!trailers.is_empty()).then(|| dice.pick(&trailers)));
}

pub(super) fn input(dice: &mut Dice, job: &Job) -> Input {
    let mut tables = Vec::new();
    add_descendants(dice, job, None, &mut tables);
    let line = |table| Line {
        letter: letter(table),
        key: dice.text("aab", 1).remove(0),
        bad_code: false,
        amount: Some(dice.below(30) as i64 - 9),
        id: 0,
        stated: 0,
    };
    let mut lines: Vec<_> = tables.into_iter().map(line).collect();
    let outline = Outline::new(job, &lines);
    let figure = |scope| job.total.as_ref().map_or(0, |total| outline.figure(total, scope));
    let figures: Vec<_> = (0..lines.len()).map(|record| figure(outline.scope_of(record))).collect();
    let stated = figure(None);
    lines.iter_mut().zip(figures).for_each(|(line, figure)| line.stated = figure);
    damage(dice, &mut lines);
    lines.iter_mut().zip(1..).for_each(|(line, id)| line.id = id);
    Input { stated, lines }
}

/// Spoils values, and changes, removes or adds lines.
fn damage(dice: &mut Dice, lines: &mut Vec<Line>) {
    let most = dice.rarely(5, &[6]) + 4;
    for _ in 0..dice.below(most) {
        let Some(at) = (!lines.is_empty()).then(|| dice.below(lines.len())) else { break };
        match dice.below(16) {
            0..=4 => lines[at].bad_code = true,
            5..=7 => lines[at].amount = None,
            8 | 9 => lines[at].stated += 1,
            10 => lines[at].letter = dice.pick(&['?', 'A', 'B']),
            11 => _ = lines.remove(at),
            12 => lines.insert(at, lines[dice.below(lines.len())].clone()),
            13 => lines.truncate(at),
            _ => lines.insert(at, Line { letter: '#', ..lines[at].clone() }),
        }
    }
}
