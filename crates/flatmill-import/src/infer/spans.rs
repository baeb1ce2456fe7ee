//! Where the fields are. A column that is blank in every line parts two fields, unless it is a space in a value.

use std::ops::Range;

use super::profile::{BLANK, CLOSES, ColumnProfile, DIGIT, INK, LETTER, LOWER_CASE, OPENS};
use super::tally::Tally;

type Span = Range<usize>;

/// The fields of a table without a heading. `lines` are some of its lines.
pub(super) fn bare(body: &ColumnProfile, lines: &[&str]) -> Vec<Span> {
    let mut runs = joined(body.runs(), |a, b| is_one_value(body, a, b));
    let mut at = 0;
    while at < runs.len().min(200) {
        let is_date = |count: &usize| {
            let parts =
                runs.get(at..at + count).filter(|parts| parts.windows(2).all(|two| two[0].end + 1 == two[1].start));
            parts.is_some_and(|parts| {
                Tally::of(lines.iter().map(|line| body.cut(line, parts[0].start..parts[count - 1].end))).is_temporal()
            })
        };
        if let Some(count) = [4, 3, 2].into_iter().find(is_date) {
            runs[at].end = runs[at + count - 1].end;
            runs.drain(at + 1..at + count);
        }
        at += 1;
    }
    widened(body, runs)
}

/// The fields of a table with a heading. The gaps in the heading, or in a line of dashes under it, show the borders.
pub(super) fn headed(body: &ColumnProfile, heading: &str, rule: Option<&str>) -> Vec<Span> {
    let words = body.like(heading);
    let mut all = body.clone();
    all.merge(&words);
    if let Some(rule) = rule.map(|rule| body.like(rule)).filter(|rule| rule.runs().len() > 1) {
        all.merge(&rule);
        return widened(body, all.runs());
    }
    let named = |run: &Span| words.has(run.clone(), INK);
    let filled = |run: &Span| body.has(run.clone(), INK);
    let touch = |profile: &ColumnProfile, a: &Span, b: &Span| {
        b.start == a.end + 1 && profile.at(a.end - 1) & INK != 0 && profile.at(b.start) & INK != 0
    };
    // Join a heading to values that stand beside it, and not under it.
    let runs = joined(all.runs(), |a, b| !filled(a) && !named(b) && !body.is_ragged_right(b));
    let runs = joined(runs, |a, b| !named(a) && !filled(b));
    // Join the earlier and the later words of a value.
    let runs = joined(runs, |a, b| !named(a) && filled(b) && is_one_value(body, a, &inked(body, b)));
    let runs = joined(runs, |a, b| {
        let is_text = body.has(a.start..b.end, LETTER) || !body.is_ragged_left(b);
        !named(b) && (!filled(a) || (inked(body, a).end + 1 == b.start && is_text))
    });
    // Join the further words of a heading, which follow left-aligned values and precede right-aligned ones.
    let leans_left = |run: &Span| !filled(run) || inked(body, run).start == run.start;
    let is_right =
        |run: &Span| filled(run) && inked(body, run).end == run.end && !body.is_ragged_right(&inked(body, run));
    let runs = joined(runs, |a, b| {
        !filled(b) && touch(&words, a, b) && leans_left(a) && !body.is_ragged_left(&inked(body, a))
    });
    let runs = joined(runs, |a, b| !filled(a) && touch(&words, a, b) && is_right(b));
    widened(body, runs)
}

/// The part of a span that holds values, or all of it.
fn inked(body: &ColumnProfile, span: &Span) -> Span {
    let mut columns = span.clone().filter(|&column| body.at(column) & INK != 0);
    columns.next().map_or(span.clone(), |first| first..columns.next_back().unwrap_or(first) + 1)
}

/// Merges each run into the one before it, if `are_one` says so.
fn joined(runs: Vec<Span>, are_one: impl Fn(&Span, &Span) -> bool) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for run in runs {
        match spans.last_mut() {
            Some(last) if are_one(last, &run) => last.end = run.end,
            _ => spans.push(run),
        }
    }
    spans
}

/// Whether two runs that are one space apart are the words of one value. One of them must never be filled without
/// the other, and that other must vary in length, as a code does not.
fn is_one_value(body: &ColumnProfile, a: &Span, b: &Span) -> bool {
    let is_words = |run: &Span| body.has(run.clone(), LOWER_CASE) && !body.has(run.clone(), DIGIT);
    let is_name = is_words(a) && is_words(b) && body.has(b.clone(), BLANK);
    let goes_on = !body.has(b.clone(), OPENS) && (is_name || (body.is_ragged_right(a) && body.has(a.clone(), LETTER)));
    let leads_in = !body.has(a.clone(), CLOSES) && body.is_ragged_left(b) && body.has(b.clone(), LETTER);
    b.start == a.end + 1 && ((goes_on && !body.is_ragged_left(a)) || (leads_in && !body.is_ragged_right(b)))
}

/// Gives each gap to the field that may grow into it, so that no column goes unread in another file.
fn widened(body: &ColumnProfile, mut spans: Vec<Span>) -> Vec<Span> {
    for at in 1..spans.len() {
        let a = inked(body, &spans[at - 1]);
        let b = inked(body, &spans[at]);
        let is_number = !body.has(b.clone(), LETTER) && !body.is_ragged_right(&b);
        let border = match (body.is_ragged_right(&a), body.is_ragged_left(&b) || is_number) {
            (false, true) => spans[at - 1].end,
            (true, true) => spans[at - 1].end.midpoint(spans[at].start),
            (_, false) => spans[at].start,
        };
        spans[at - 1].end = border;
        spans[at].start = border;
    }
    spans.first_mut().into_iter().for_each(|first| first.start = 0);
    spans
}

/// Whether a span looks like several fields: a long stretch that is never blank, with digits in fixed places.
pub(super) fn may_touch(body: &ColumnProfile, span: &Span) -> bool {
    let columns: Vec<_> = span.clone().map(|column| body.at(column) & (INK | BLANK)).collect();
    let is_several = |stretch: &[u8]| {
        let digits = stretch.iter().filter(|&&column| column == DIGIT).count();
        let meets_text = stretch.windows(2).any(|two| two.contains(&DIGIT) && two.iter().any(|c| c & INK == LETTER));
        digits >= 12 || (digits >= 3 && meets_text)
    };
    columns.split(|column| column & INK == 0).any(is_several)
}
