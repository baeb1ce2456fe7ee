//! Random layouts, and inputs that mostly fit them.

use flatmill_core::job::Action;

use super::charset::{BAD, Charset};
use super::job::{ErrorKeys, Field, Job, KINDS, Type};
use super::reader::positions;
use crate::common::Dice;

pub(super) fn job(dice: &mut Dice) -> Job {
    use {Action::*, Charset::*};
    let charset = dice.pick(&[Utf8, Utf8, Utf8, Utf8, Utf16Le, Utf16Be, Windows1252, Ebcdic, ShiftJis]);
    let mut fields = Vec::new();
    let mut last_field_end = 0;
    let mut end = 0;
    for index in 0..=dice.below(5) {
        let offset = if dice.one_in(20) { dice.below(last_field_end + 1) } else { end + dice.rarely(6, &[1, 3]) };
        let field = field(dice, index, offset);
        last_field_end = offset + field.width;
        end = end.max(last_field_end);
        fields.push(field);
    }
    let length = dice.one_in(6).then(|| end + dice.below(4));
    let end = length.unwrap_or(end);
    let record_length = dice.one_in(6).then(|| end + dice.rarely(3, &[1, 2]));
    let has_lines = record_length.is_none();
    let actions = [None, None, Some(Null), Some(Null), Some(ReadPossible), Some(ReadPossible), Some(Discard)];
    Job {
        charset,
        by_bytes: !charset.is_wide() && dice.one_in(3),
        separator: (has_lines && dice.one_in(3)).then(|| dice.pick(&["\n", "\r\n", "\r", "|", "<>", "||"])),
        record_length,
        header_lines: dice.rarely(4, &[1, 2]),
        footer_lines: dice.rarely(4, &[1, 2]),
        keep_blank: dice.one_in(4),
        max_line_length: if has_lines && dice.one_in(3) { end + dice.below(4) } else { 65_536 },
        length,
        fields,
        errors: KINDS.map(|_| {
            let action = if dice.one_in(25) { Some(Stop) } else { dice.pick(&actions) };
            ErrorKeys { action, reject: dice.rarely(4, &[Some(true), Some(false)]) }
        }),
    }
}

fn field(dice: &mut Dice, index: usize, offset: usize) -> Field {
    let most = dice.pick(&[4, 8, 16, 20, 44]);
    let width = 1 + dice.below(most);
    let kind = match dice.below(13) {
        0..3 => Type::Text,
        3..5 => Type::Integer,
        5..8 => Type::Decimal { scale: dice.below(width.min(6) + 1), implied: dice.one_in(2), round: dice.one_in(3) },
        8 => Type::Float,
        9 => Type::Boolean,
        10 => Type::Date(dice.pick(&["yyyyMMdd", "yyyy-MM-dd", "dd/MM/yyyy", "MMddyyyy"])),
        11 => Type::Time(dice.pick(&["HHmmss", "HH:mm:ss", "HHmm"])),
        _ => Type::DateTime(dice.pick(&["yyyyMMddHHmmss", "yyyy-MM-dd HH:mm:ss"])),
    };
    let width = kind.format().map_or(width, |format| format.len() + dice.rarely(3, &[1, 2, 9]));
    let point = if kind.is_number() && dice.one_in(5) { ',' } else { '.' };
    let nulls = ["9".repeat(width), "0".repeat(width), "NA".into(), "-1".into(), "0".into()];
    Field {
        name: format!("f{index}"),
        kind,
        offset,
        width,
        ignore: index > 0 && dice.one_in(12),
        left_aligned: dice.one_in(6),
        keep_spaces: kind == Type::Text && dice.one_in(4),
        trim: dice.rarely(8, &["*", "*0", "é-"]),
        trim_start: dice.rarely(10, &["0", "$"]),
        trim_end: dice.rarely(10, &["_", "0."]),
        null: nulls.into_iter().filter(|_| dice.one_in(12)).collect(),
        point,
        thousands: (kind.is_number() && dice.one_in(5)).then_some(if point == '.' { ',' } else { '.' }),
    }
}

fn number(dice: &mut Dice, field: &Field) -> String {
    let size = if dice.one_in(4) { field.width } else { 1 + dice.below(field.width) };
    let alphabet = dice.pick(&["0123456789", "0123456789", "0123456789", "9", "0", "0005"]);
    let mut text = dice.text(alphabet, size);
    if dice.one_in(20) {
        text = dice.pick(&["9223372036854775807", "9223372036854775808", "9007199254740993"]).into();
    }
    let mut whole = text.len();
    if field.kind != Type::Integer && dice.one_in(2) {
        let usual = if let Type::Decimal { scale, .. } = field.kind { scale } else { 2 };
        whole = if dice.one_in(3) { dice.below(whole + 1) } else { whole.saturating_sub(usual) };
        text.insert(whole, field.point);
    }
    if let Some(thousands) = field.thousands.filter(|_| dice.one_in(2)) {
        (1..whole).rev().skip(2).step_by(3).for_each(|at| text.insert(at, thousands));
    }
    if field.kind == Type::Float {
        text += dice.rarely(3, &["e5", "E-3", "D+02", "d1", "E400", "e-30"]);
    }
    let (before, after) =
        dice.rarely(2, &[("-", ""), ("-", ""), ("+", ""), ("-  ", ""), ("", "-"), ("", "+"), ("(", ")")]);
    format!("{before}{text}{after}")
}

fn date_or_time(dice: &mut Dice, format: &str) -> String {
    let mut text = format.replace("yyyy", dice.pick(&["1900", "1969", "2000", "2023", "2024", "0001", "9999"]));
    for (letters, least, most) in [("MM", 1, 12), ("dd", 1, 31), ("HH", 0, 23), ("mm", 0, 59), ("ss", 0, 59)] {
        let part = if dice.one_in(12) { dice.pick(&[0, most, most + 1]) } else { least + dice.below(most + 1 - least) };
        text = text.replace(letters, &if dice.one_in(20) { part.to_string() } else { format!("{part:02}") });
    }
    text
}

/// A field's cell, which is damaged once in `odds` times.
fn cell(dice: &mut Dice, job: &Job, field: &Field, odds: usize) -> String {
    let letters = if dice.one_in(odds / 2) { job.charset.letters() } else { "" };
    let size = dice.below(field.width + 1);
    let mut text = match field.kind {
        _ if dice.one_in(15) => String::new(),
        _ if !field.null.is_empty() && dice.one_in(4) => field.null[dice.below(field.null.len())].clone(),
        Type::Text => dice.text(&format!("abXY 019*_-{letters}"), size),
        Type::Boolean => dice.pick(&["true", "T", "Yes", "y", "1", "FALSE", "f", "no", "N", "0"]).into(),
        Type::Date(format) | Type::Time(format) | Type::DateTime(format) => date_or_time(dice, format),
        _ => number(dice, field),
    };
    if dice.one_in(4) {
        text = format!("{}{}{text}{}{}", field.trim_start, field.trim, field.trim_end, field.trim);
    }
    if dice.one_in(odds) {
        let mut characters: Vec<char> = text.chars().collect();
        let stray = dice.text(&format!(" \0\t-+.,/:x(0{BAD}{BAD}{letters}"), 1);
        let at = dice.below(characters.len() + 1);
        characters.splice(at..(at + dice.below(2)).min(characters.len()), stray.chars());
        text = characters.into_iter().collect();
    }
    let text = fit(job, &text, field.width);
    let room = field.width - width_of(job, &text);
    let before = [room, room, 0, room / 2][dice.below(4)];
    let pad = if dice.one_in(20) { "\0" } else { " " };
    pad.repeat(before) + &text + &pad.repeat(room - before)
}

fn width_of(job: &Job, text: &str) -> usize {
    if job.by_bytes { job.charset.encode(text).len() } else { text.chars().count() }
}

/// As much of `text` as fits in `width`.
fn fit(job: &Job, text: &str, width: usize) -> String {
    let mut size = 0;
    let fits = |c: &char| {
        size += width_of(job, &c.to_string());
        size <= width
    };
    text.chars().take_while(fits).collect()
}

fn line(dice: &mut Dice, job: &Job, odds: usize) -> String {
    let pad_to = |line: &str, size: usize| line.to_owned() + &" ".repeat(size.saturating_sub(width_of(job, line)));
    let mut line = String::new();
    for field in &job.fields {
        if width_of(job, &line) <= field.offset {
            line = pad_to(&line, field.offset) + &cell(dice, job, field, odds);
        }
    }
    let end = job.layout_end();
    line = pad_to(&line, end);
    if dice.one_in(odds) {
        line = match dice.below(7) {
            0 => line.trim_end().into(),
            1 | 2 => fit(job, &line, dice.below(end)),
            3 => " ".repeat(dice.below(end + 1)),
            4 => dice.text(job.charset.letters(), 1) + &fit(job, &line, end.saturating_sub(2)),
            _ => line + dice.pick(&[" ", "\0 ", "x", "  12", "    surplus text"]),
        };
    }
    job.record_length.map_or(line.clone(), |length| pad_to(&fit(job, &line, length), length))
}

pub(super) fn input(dice: &mut Dice, job: &Job) -> Vec<u8> {
    let endings: &[&str] = match job.separator {
        _ if job.record_length.is_some() => &[""],
        Some(separator) => &[separator],
        None if job.charset == Charset::Ebcdic => dice.pick(&[&["\u{85}"][..], &["\n"], &["\u{85}", "\n"]]),
        None => dice.pick(&[&["\n"][..], &["\n"], &["\r\n"], &["\r"], &["\n", "\r\n"]]),
    };
    let has_bom = (job.charset == Charset::Utf8 || job.charset.is_wide()) && dice.one_in(3);
    let mut text = String::from(if has_bom { "\u{feff}" } else { "" });
    let most = dice.pick(&[4, 12, 12, 12, 30, 90]);
    let odds = dice.pick(&[3, 8, 1000]);
    for left in (0..dice.below(most)).rev() {
        text += &line(dice, job, odds);
        if left > 0 || !dice.one_in(3) {
            text += dice.pick(endings);
        }
    }
    if job.record_length.is_some_and(|length| length > 2) && positions(job, &job.charset.encode(&text)).len() > 3 {
        text += dice.rarely(3, &["\n", "\r\n", "x"]);
    }
    job.charset.encode(&(text + dice.rarely(8, &["\x1a"])))
}
