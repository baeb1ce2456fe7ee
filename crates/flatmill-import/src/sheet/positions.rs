//! A start and a width for each row, from whichever of start, end, length and position the sheet gives.

use flatmill_core::error::Result;
use flatmill_core::problem::show::counted;

use super::grid::Sheet;
use super::heading::Role;
use super::types;
use crate::draft::Draft;

pub(super) struct FieldPosition {
    pub start: i64,
    /// `None` is the rest of the line.
    pub width: Option<u32>,
}

/// A row's numbers as written.
#[derive(Clone, Copy)]
struct WrittenPosition {
    start: Option<i64>,
    end: Option<i64>,
    length: Option<i64>,
}

/// How the sheet counts.
#[derive(Clone, Copy)]
struct Counting {
    /// What to add to a written start so that it counts from 1.
    start_shift: i64,
    /// What to add to a written end to get the position after the field, counted from 1.
    end_shift: i64,
}

/// The position of the field in each row.
pub(super) fn of_rows(sheet: &Sheet<'_>, draft: &mut Draft) -> Result<Vec<FieldPosition>> {
    let given = written_positions(sheet, draft)?;
    let from_zero = counts_from_zero(sheet, &given, draft);
    let ends_are_inclusive = !ends_are_exclusive(sheet, &given, from_zero, draft)?;
    let start_shift = i64::from(from_zero);
    let counting = Counting { start_shift, end_shift: start_shift + i64::from(ends_are_inclusive) };

    let mut positions = Vec::new();
    let mut next = 1;
    for (index, row) in sheet.rows.iter().enumerate() {
        let refusal = |message: &str| sheet.layout.refusal(row.line, message);
        let start = given[index].first_position(counting).unwrap_or(next);
        let width = width_of_row(&given, index, start, counting).map_err(|why| refusal(&why))?;
        if width.is_none() {
            draft.note(row.line, "the sheet gives only starts, so the last field takes the rest of the line");
        }
        if start < 1 {
            return Err(refusal("the field starts before the line does"));
        }
        let width = match width.map(u32::try_from) {
            None => None,
            Some(Ok(width @ 1..)) => Some(width),
            Some(_) => return Err(refusal("the field ends before it starts")),
        };
        if row.follows_headings && start == 1 && index > 0 {
            return sheet.refuse_second_record(row);
        }
        positions.push(FieldPosition { start, width });
        next = start + i64::from(width.unwrap_or(0));
    }
    note_gaps_and_overlaps(sheet, &positions, draft);
    Ok(positions)
}

impl WrittenPosition {
    /// Where the field starts, counted from 1, if the row's own numbers tell.
    fn first_position(self, counting: Counting) -> Option<i64> {
        match self.start {
            Some(start) => Some(start + counting.start_shift),
            None => Some(self.end? + counting.end_shift - self.length?),
        }
    }
}

/// The width of the field in row `index`, which starts at `first`. `None` is the rest of the line.
fn width_of_row(rows: &[WrittenPosition], index: usize, first: i64, counting: Counting) -> Result<Option<i64>, String> {
    let WrittenPosition { start, end, length } = rows[index];
    if let Some(end) = end {
        let span = end + counting.end_shift - first;
        if let Some(length) = length.filter(|&length| length != span) {
            let start = first - counting.start_shift;
            return Err(format!("start {start} and end {end} make a length of {span}, but the length is {length}"));
        }
        return Ok(Some(span));
    }
    if length.is_some() {
        return Ok(length);
    }
    // With only a start, the field runs up to the next one.
    match (start, rows.get(index + 1)) {
        (Some(_), Some(WrittenPosition { start: Some(next), .. })) => Ok(Some(next + counting.start_shift - first)),
        (Some(_), None) if rows.iter().all(|row| row.end.or(row.length).is_none()) => Ok(None),
        _ => Err("the field needs an end or a length".into()),
    }
}

fn note_gaps_and_overlaps(sheet: &Sheet<'_>, positions: &[FieldPosition], draft: &mut Draft) {
    let mut in_order: Vec<_> = positions.iter().zip(&sheet.rows).collect();
    in_order.sort_by_key(|(position, _)| position.start);
    let mut next = 1;
    for (&FieldPosition { start, width }, row) in in_order {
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

fn written_positions(sheet: &Sheet<'_>, draft: &mut Draft) -> Result<Vec<WrittenPosition>> {
    let has = |role| sheet.headings.column(role).is_some();
    let role = if has(Role::Start) { Role::Start } else { Role::Position };
    let range = pattern!(r"(?i)^\(?([0-9]+) ?(?:\p{Pd}|−|to|thru|through|\.\.|:) ?([0-9]+)\)?$");
    let has_ranges = sheet.rows.iter().any(|row| range.is_match(sheet.cell(row, role)));
    let mut given = Vec::new();
    for row in &sheet.rows {
        let read = |text| sheet.number(row, text);
        let mut length = read(sheet.cell(row, Role::Length))?;
        let end = read(sheet.cell(row, Role::End))?;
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
        given.push(WrittenPosition { start, end, length });
    }
    let counts_rows = given.iter().zip(1..).all(|(given, number)| given.start == Some(number) && given.end.is_none());
    if role == Role::Position && counts_rows && given.iter().rev().skip(1).any(|given| given.length > Some(1)) {
        draft
            .note(sheet.line, "the positions are taken to number the fields, which follow each other by their lengths");
        given.iter_mut().for_each(|given| given.start = None);
    }
    Ok(given)
}

fn counts_from_zero(sheet: &Sheet<'_>, given: &[WrittenPosition], draft: &mut Draft) -> bool {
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
fn ends_are_exclusive(
    sheet: &Sheet<'_>,
    given: &[WrittenPosition],
    from_zero: bool,
    draft: &mut Draft,
) -> Result<bool> {
    let by_length: Vec<_> = given.iter().filter_map(|g| Some(g.start? + g.length? - g.end?)).collect();
    let by_next: Vec<_> = given.windows(2).filter_map(|pair| Some(pair[1].start? - pair[0].end?)).collect();
    // If starts count from 1, a single row that fits may just as well be a typing error, so two are needed.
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
