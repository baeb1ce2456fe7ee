//! Makes the transform for each rule, in the encoding that is in force for one input.

use super::boms::DropBoms;
use super::chars::{Tail, spell};
use super::lengths::{Cutting, ExpandTabs, LengthCounter, PadEnd, PadStart, Slice, TruncateEnd, TruncateStart};
use super::offsets::{RemoveLast, Splice};
use super::recode::Recode;
use super::remove_lines::{RemoveByPrefix, RemoveByTest};
use super::rules::{RuleEffect, Rules};
use super::split::{RewriteSeparator, Separators};
use super::transform::Transform;
use crate::encoding::{Encoding, Finder};
use crate::job::Unit;
use crate::value::Pattern;

/// Makes one transform for each rule. If later BOMs are dropped, the transform that does so comes first.
pub(super) fn transforms(rules: &Rules, encoding: Encoding) -> Vec<Box<dyn Transform>> {
    // Lines end with the job's separator or with one of `others`. Without a separator they end in the usual ways.
    let line_ends = |others: &[&str]| {
        let named = rules.separator.as_deref().map(|separator| [&[separator], others].concat());
        Separators::line_ends(encoding, named.as_deref())
    };
    let mut transforms = Vec::new();
    if let Some(bom) = later_bom(rules, encoding) {
        transforms.push(line_ends(&[]).feeding(DropBoms::new(bom)));
    }
    // The line end that an earlier rule has written in place of the job's separator.
    let mut written_end = None;
    for rule in &rules.list {
        let mut others = Vec::from_iter(written_end);
        // `slice` also knows the line end that it writes, so that slicing a sliced file changes nothing.
        if matches!(rule.effect, RuleEffect::Slice { .. }) {
            others.push("\r\n");
        }
        transforms.push(transform_for(rule.effect.clone(), line_ends(&others), rules, encoding));
        written_end = rule.effect.written_end().or(written_end);
    }
    transforms
}

fn later_bom(rules: &Rules, encoding: Encoding) -> Option<Vec<u8>> {
    rules.drops_later_boms.then(|| spell(encoding, '\u{FEFF}'))
}

fn transform_for(effect: RuleEffect, lines: Separators, rules: &Rules, encoding: Encoding) -> Box<dyn Transform> {
    let counter = |length| LengthCounter::new(encoding, length);
    let limit = rules.max_line_length;
    match effect {
        RuleEffect::Replace { old, new } => {
            Separators::exactly(encoding, &[&old]).feeding(RewriteSeparator(spell(encoding, new)))
        }
        RuleEffect::Remove(range) => Box::new(Splice { encoding, range, insert: None, passed: 0 }),
        RuleEffect::Insert { text, offset } => {
            Box::new(Splice { encoding, range: offset..offset, insert: Some(spell(encoding, text)), passed: 0 })
        }
        RuleEffect::RemoveLast(count) => Box::new(RemoveLast(Tail::new(encoding, count))),
        RuleEffect::Slice { length, spares_lines } => lines.feeding(Slice {
            cutting: if spares_lines { Cutting::IfFirstLineIsLong } else { Cutting::Always },
            counter: counter(length),
            crlf: spell(encoding, "\r\n"),
            bom: later_bom(rules, encoding),
            shows_cut_row: rules.shows_cut_row,
        }),
        RuleEffect::RemoveLinesStartingWith(text) => lines.feeding(RemoveByPrefix::new(spell(encoding, text))),
        RuleEffect::RemoveLinesContaining(text) => {
            let finder = Finder::new(encoding, spell(encoding, text));
            lines.feeding(RemoveByTest::new(encoding, limit, move |line: &[u8]| finder.find(line).is_some()))
        }
        RuleEffect::RemoveLinesMatching(pattern) => {
            lines.feeding(RemoveByTest::new(encoding, limit, matcher(pattern, encoding)))
        }
        RuleEffect::PadLineStart { length, with } => {
            lines.feeding(PadStart { counter: counter(length), with: spell(encoding, with), held: Vec::new() })
        }
        RuleEffect::PadLineEnd { length, with } => {
            lines.feeding(PadEnd { counter: counter(length), with: spell(encoding, with) })
        }
        RuleEffect::TruncateLineStart(length) => {
            lines.feeding(TruncateStart { tail: Tail::new(encoding, length), limit })
        }
        RuleEffect::TruncateLineEnd(length) => lines.feeding(TruncateEnd(counter(length))),
        RuleEffect::ExpandTabs(width) => lines.feeding(ExpandTabs::new(encoding, width)),
        RuleEffect::LineEndings(end) => lines.feeding(RewriteSeparator(spell(encoding, end))),
        RuleEffect::Uppercase => {
            let unit = rules.measure.unit;
            lines.feeding(Recode::new(encoding, move |char: char, bytes: &[u8]| capital(char, bytes, encoding, unit)))
        }
        RuleEffect::AllowOnly { chars, replacement } => lines
            .feeding(Recode::new(encoding, move |char: char, _: &[u8]| {
                (!chars.contains(&char)).then(|| spell(encoding, replacement))
            })),
    }
}

/// Makes a test of whether a line, which is not yet decoded, matches `pattern`.
fn matcher(pattern: Pattern, encoding: Encoding) -> impl FnMut(&[u8]) -> bool + Send {
    let mut decoded = Vec::new();
    move |line| {
        if encoding.is_utf8()
            && let Ok(line) = simdutf8::basic::from_utf8(line)
        {
            return pattern.is_match(line);
        }
        decoded.clear();
        encoding.decode(line, &mut decoded, &mut Vec::new());
        pattern.is_match(&String::from_utf8_lossy(&decoded))
    }
}

/// The bytes of a character's capital. There are none if the capital is the character itself, is not in the encoding,
/// or has another width in `unit`, which would move the fields after it.
fn capital(char: char, bytes: &[u8], encoding: Encoding, unit: Unit) -> Option<Vec<u8>> {
    let capital = char.to_uppercase();
    if capital.len() != 1 || capital.clone().eq([char]) {
        return None;
    }
    let encoded = encoding.encode(&capital.to_string()).ok()?;
    (unit != Unit::Bytes || encoded.len() == bytes.len()).then_some(encoded)
}
