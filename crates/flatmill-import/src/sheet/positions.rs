//! A start and a width for each row, from whichever of start, end, length and position the sheet gives.

use flatmill_core::error::Result;
use flatmill_core::problem::show::{Quoted, counted};

use super::grid::{Row, Sheet};
use super::heading::Role;
use super::types;
use crate::draft::Draft;

pub struct Place {
    pub start: i64,
    /// `None` is the rest of the line.
    pub width: Option<u32>,
}

/// A row's numbers as written.
#[derive(Clone, Copy)]
struct Given {
    start: Option<i64>,
    end: Option<i64>,
    length: Option<i64>,
}

pub fn places(sheet: &Sheet<'_>, draft: &mut Draft) -> Result<Vec<Place>> {
    let given = given(sheet, draft)?;
    let shift = i64::from(counts_from_zero(sheet, &given, draft));
    let past = i64::from(ends_are_exclusive(sheet, &given, shift == 1, draft)?);
    let (mut places, mut next) = (Vec::new(), 1);
    for (index, (row, &Given { start, end, length })) in sheet.rows.iter().zip(&given).enumerate() {
        let refuse = |message: String| sheet.layout.refuse(row.line, message);
        let after = end.map(|end| end + shift + 1 - past);
        let first = start.map(|start| start + shift).or(after.zip(length).map(|(after, length)| after - length));
        let first = first.unwrap_or(next);
        let following = given.get(index + 1).map(|given| given.start.map(|start| start + shift - first));
        let width = match (after.map(|after| after - first), length) {
            (Some(span), Some(length)) if span != length => {
                let (start, end) = (first - shift, end.unwrap_or(0));
                return refuse(format!(
                    "start {start} and end {end} make a length of {span}, but the length is {length}"
                ));
            }
            (Some(width), _) | (_, Some(width)) => Some(width),
            _ if start.is_some() && following.is_none() && given.iter().all(|g| g.end.or(g.length).is_none()) => {
                draft.note(row.line, "the sheet gives only starts, so the last field takes the rest of the line");
                None
            }
            _ => match following.flatten() {
                Some(width) if start.is_some() => Some(width),
                _ => return refuse("the field needs an end or a length".into()),
            },
        };
        if first < 1 {
            return refuse("the field starts before the line does".into());
        }
        let Ok(width) = width.map(|width| u32::try_from(width).ok().filter(|&width| width > 0).ok_or(())).transpose()
        else {
            return refuse("the field ends before it starts".into());
        };
        if row.follows_headings && first == 1 && index > 0 {
            return sheet.refuse_second_record(row);
        }
        places.push(Place { start: first, width });
        next = first + i64::from(width.unwrap_or(0));
    }
    note_gaps_and_overlaps(sheet, &places, draft);
    Ok(places)
}

fn note_gaps_and_overlaps(sheet: &Sheet<'_>, places: &[Place], draft: &mut Draft) {
    let mut in_order: Vec<_> = places.iter().zip(&sheet.rows).collect();
    in_order.sort_by_key(|(place, _)| place.start);
    let mut next = 1;
    for (&Place { start, width }, row) in in_order {
        if start < next {
            draft.note(row.line, format!("this field starts at {start}, inside another that ends at {}", next - 1));
        } else if start > next && !sheet.headings.is_csvkit {
            draft.note(
                row.line,
                format!("no field reads the {} before this one", counted((start - next) as u64, "position")),
            );
        }
        next = next.max(start + i64::from(width.unwrap_or(0)));
    }
}

fn given(sheet: &Sheet<'_>, draft: &mut Draft) -> Result<Vec<Given>> {
    let has = |role| sheet.headings.column(role).is_some();
    let role = if has(Role::Start) { Role::Start } else { Role::Position };
    let range = pattern!(r"(?i)^\(?([0-9]+) ?(?:\p{Pd}|−|to|thru|through|\.\.|:) ?([0-9]+)\)?$");
    let has_ranges = sheet.rows.iter().any(|row| range.is_match(sheet.cell(row, role)));
    let mut given = Vec::new();
    for row in &sheet.rows {
        let read = |text| number(sheet, row, text);
        let (mut length, end) = (read(sheet.cell(row, Role::Length))?, read(sheet.cell(row, Role::End))?);
        let (start, end) = match range.captures(sheet.cell(row, role)).map(|found| found.extract().1) {
            Some([_, last]) if end.is_some() && end != read(last)? => {
                return sheet.layout.refuse(row.line, "the position and the end disagree");
            }
            Some([first, last]) => (read(first)?, read(last)?),
            None => (read(sheet.cell(row, role))?, end),
        };
        if end.is_none() && length.is_none() {
            length = if has_ranges && start.is_some() { Some(1) } else { types::width(sheet, row).map(i64::from) };
        }
        given.push(Given { start, end, length });
    }
    let counts_rows = given.iter().zip(1..).all(|(given, number)| given.start == Some(number) && given.end.is_none());
    if role == Role::Position && counts_rows && given.iter().rev().skip(1).any(|given| given.length > Some(1)) {
        draft
            .note(sheet.line, "the positions are taken to number the fields, which follow each other by their lengths");
        given.iter_mut().for_each(|given| given.start = None);
    }
    Ok(given)
}

pub fn number(sheet: &Sheet<'_>, row: &Row, text: &str) -> Result<Option<i64>> {
    let digits = pattern!(r"(?i)^([0-9]{1,9})(?:[.,]00?)? ?(?:bytes?|chars?|characters?|digits?)?$").captures(text);
    match digits {
        Some(digits) => Ok(digits[1].parse().ok()),
        None if matches!(text, "" | "-") => Ok(None),
        None => {
            sheet.layout.refuse(row.line, format!("{} is not a whole number, or a range such as 1-10", Quoted(text)))
        }
    }
}

fn counts_from_zero(sheet: &Sheet<'_>, given: &[Given], draft: &mut Draft) -> bool {
    let Some(least) = given.iter().filter_map(|given| given.start).min() else { return false };
    let heading = sheet.headings.text(Role::Start) + &sheet.headings.text(Role::Position);
    let (from_zero, why) = match least {
        _ if pattern!(r"(1|one).(based|indexed)|from 1").is_match(&heading) => return false,
        _ if pattern!(r"(0|zero).(based|indexed)|from 0").is_match(&heading) => (true, "as the heading says"),
        _ if sheet.headings.is_csvkit && given[0].start == Some(1) => return false,
        0 => (true, "since one of them is 0"),
        _ if sheet.headings.is_csvkit => (true, "as in csvkit, since the first is not 1"),
        1 if heading.contains("offset") => (false, "since the least is 1"),
        1 => return false,
        _ if heading.contains("offset") => (true, "since they are called offsets"),
        _ => (false, "although none of them is 1"),
    };
    let base = if from_zero { "0 (the job's count from 1)" } else { "1" };
    draft.note(sheet.line, format!("the sheet's starts are taken to count from {base}, {why}"));
    from_zero
}

/// Whether an end is the position after its field, which only lengths or the next starts can show.
fn ends_are_exclusive(sheet: &Sheet<'_>, given: &[Given], from_zero: bool, draft: &mut Draft) -> Result<bool> {
    let by_length: Vec<_> = given.iter().filter_map(|g| Some(g.start? + g.length? - g.end?)).collect();
    let by_next: Vec<_> = given.windows(2).filter_map(|pair| Some(pair[1].start? - pair[0].end?)).collect();
    // One row that is out by one is as likely to be a slip.
    let is_enough = |steps: &[i64]| steps.len() > usize::from(!from_zero) && steps.iter().all(|&step| step == 0);
    let steps = if by_length.is_empty() { &by_next } else { &by_length };
    if is_enough(steps) {
        draft.note(sheet.line, "each end is taken to be the position after its field, since every row fits that");
        return Ok(true);
    }
    let is_unclear = !by_next.contains(&1) || by_next.contains(&0);
    if from_zero && by_length.is_empty() && is_unclear && given.iter().any(|given| given.end.is_some()) {
        let message =
            "the starts count from 0, and nothing shows whether an end is part of its field; add a length column";
        return sheet.layout.refuse(sheet.line, message);
    }
    Ok(false)
}
