//! Finds a sheet's separator, its heading row and the rows that are fields.

use flatmill_core::error::Result;
use flatmill_core::problem::show::Quoted;

use super::heading::{Headings, Role};
use crate::draft::Draft;
use crate::layout::LayoutText;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many rows may stand above the headings.
const TITLE_LIMIT: usize = 50;
const POSITION_ROLES: [Role; 4] = [Role::Start, Role::End, Role::Length, Role::Position];

pub(super) struct Row {
    pub line: usize,
    cells: Vec<String>,
    /// Whether the headings are repeated just above it.
    pub follows_headings: bool,
}

impl Row {
    fn get(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

pub(super) struct Sheet<'a> {
    pub layout: &'a LayoutText,
    pub headings: Headings,
    /// The line of the headings.
    pub line: usize,
    pub rows: Vec<Row>,
}

pub(super) fn has_headings(layout: &LayoutText) -> bool {
    find_headings(layout).is_some()
}

struct HeadingRow {
    separator: u8,
    /// How many rows stand above it.
    index: usize,
    headings: Headings,
}

/// The earliest row that reads as headings under any separator.
fn find_headings(layout: &LayoutText) -> Option<HeadingRow> {
    let under = |separator| {
        let rows: Vec<_> = rows(layout, separator).take(TITLE_LIMIT).collect();
        (0..rows.len()).find_map(|index| {
            let is_numbers = |column| {
                let cells = rows[index + 1..].iter().filter(|row| row.filled().count() > 1).map(|row| row.get(column));
                let (numbers, words): (Vec<_>, Vec<_>) = cells.partition(|cell| !cell.contains(char::is_alphabetic));
                numbers.iter().filter(|cell| !cell.is_empty()).count() > words.len()
            };
            Some(HeadingRow { separator, index, headings: Headings::of(&rows[index].cells, is_numbers)? })
        })
    };
    SEPARATORS.into_iter().filter_map(under).min_by_key(|row| row.index)
}

/// The rows that have a letter or a digit.
fn rows(layout: &LayoutText, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(separator).has_headers(false).flexible(true).from_reader(layout.text.as_bytes());
    let rows = reader.into_records().map_while(|record| record.ok()).map(|record| {
        // A record's position is before the empty lines that lead to it.
        let rest = &layout.text[record.position().map_or(0, |position| position.byte() as usize)..];
        let line = layout.line_at(layout.text.len() - rest.trim_start_matches('\n').len());
        Row { line, cells: record.iter().map(tidy).collect(), follows_headings: false }
    });
    rows.filter(|row| row.filled().any(|cell| cell.contains(char::is_alphanumeric)))
}

/// Refuses a quote that is never closed, which would swallow the rows below it.
fn check_quotes(layout: &LayoutText, separator: u8) -> Result<()> {
    let bytes = layout.text.as_bytes();
    let mut at = 0;
    while let Some(quote) = layout.text[at..].find('"').map(|offset| at + offset) {
        at = quote + 1;
        if quote == 0 || [separator, b'\n'].contains(&bytes[quote - 1]) {
            let Some(cell) = pattern!(r#"^(?:[^"]|"")*"(?:[^"]|$)"#).find(&layout.text[at..]) else {
                return layout.refuse(layout.line_at(quote), "this quote is never closed");
            };
            at += cell.end();
            let last = cell.as_str().as_bytes()[cell.len() - 1];
            if cell.as_str().trim_end().contains('\n') && ![separator, b'\n', b'"'].contains(&last) {
                return layout.refuse(layout.line_at(quote), "this quote is not closed at the end of its cell");
            }
        }
    }
    Ok(())
}

/// A cell on one line, without the marks that make a spreadsheet keep it as text.
fn tidy(cell: &str) -> String {
    let cell = cell.split_whitespace().collect::<Vec<_>>().join(" ");
    pattern!(r#"^=?"(.*)"$|^'([^']*)$"#).replace(&cell, "$1$2").into()
}

impl<'a> Sheet<'a> {
    pub(super) fn read(layout: &'a LayoutText, draft: &mut Draft) -> Result<Sheet<'a>> {
        let Some(HeadingRow { separator, index, headings }) = find_headings(layout) else {
            let wanted = "a `name`, and a `start`, `end`, `length` or `position`";
            return layout
                .refuse(None, format!("none of the first {TITLE_LIMIT} rows has the headings of a layout: {wanted}"));
        };
        check_quotes(layout, separator)?;
        let mut rows = rows(layout, separator);
        for title in rows.by_ref().take(index).filter(|row| !row.get(0).starts_with("sep=")) {
            draft.root.comment(title.filled().collect::<Vec<_>>().join(" "));
        }
        let line = rows.next().map_or(1, |row| row.line);
        let mut sheet = Sheet { layout, headings, line, rows: Vec::new() };
        let mut follows_headings = false;
        let mut unplaced = None;
        for row in rows {
            if row.cells == sheet.headings.texts {
                follows_headings = true;
            } else if !sheet.is_field(&row) {
                let text = row.filled().collect::<Vec<_>>().join(" ");
                draft.note(row.line, format!("the row {} is no field, and is left out", Quoted(&text)));
                unplaced = unplaced.or(Some(row.line).filter(|_| !sheet.cell(&row, Role::Name).is_empty()));
            } else if let Some(line) = unplaced.filter(|_| sheet.has_only_lengths()) {
                return layout.refuse(
                    line,
                    "this row has no length, so the fields after it have no place; give it one or remove it",
                );
            } else {
                sheet.check_cells(&row)?;
                sheet.rows.push(Row { follows_headings: std::mem::take(&mut follows_headings), ..row });
            }
        }
        if sheet.rows.is_empty() {
            return layout.refuse(line, "no field stands under the headings");
        }
        for column in sheet.headings.others().filter(|&column| sheet.rows.iter().any(|row| !row.get(column).is_empty()))
        {
            draft.note(line, format!("the column {} is not translated", Quoted(&sheet.headings.texts[column])));
        }
        Ok(sheet)
    }

    pub(super) fn cell<'r>(&self, row: &'r Row, role: Role) -> &'r str {
        self.headings.column(role).map_or("", |column| row.get(column))
    }

    /// Reads a cell's text as a whole number, which may be followed by a unit. An empty cell or a dash has none.
    pub(super) fn number(&self, row: &Row, text: &str) -> Result<Option<i64>> {
        let digits = pattern!(r"(?i)^([0-9]{1,9})(?:[.,]00?)? ?(?:bytes?|chars?|characters?|digits?)?$").captures(text);
        match digits {
            Some(digits) => Ok(digits[1].parse().ok()),
            None if matches!(text, "" | "-") => Ok(None),
            None => {
                self.layout.refuse(row.line, format!("{} is not a whole number, or a range such as 1-10", Quoted(text)))
            }
        }
    }

    fn has_only_lengths(&self) -> bool {
        [Role::Start, Role::End, Role::Position].iter().all(|&role| self.headings.column(role).is_none())
    }

    /// Whether a row describes a field, and is not a title, a footnote or a total.
    fn is_field(&self, row: &Row) -> bool {
        let given = |role| !self.cell(row, role).is_empty();
        let is_total = pattern!(r"(?i)^((grand )?totals?|sum|(total|record|total record) (length|size))\W*$");
        if row.filled().any(|cell| is_total.is_match(cell)) && !given(Role::Type) {
            let length = |row| self.cell(row, Role::Length).parse::<u32>().ok().map(u64::from);
            let is_sum = || self.rows.len() > 1 && length(row) == Some(self.rows.iter().filter_map(length).sum());
            // A field may be called "total" too.
            let is_placed = given(Role::Start) || given(Role::Position);
            if !given(Role::Name) || !is_placed && (!self.has_only_lengths() && !given(Role::End) || is_sum()) {
                return false;
            }
        }
        match row.filled().count() {
            1 => POSITION_ROLES.iter().any(|&role| pattern!(r"^[0-9][-0-9 ]*$").is_match(self.cell(row, role))),
            _ => POSITION_ROLES.into_iter().any(given) || given(Role::Type) && given(Role::Name),
        }
    }

    /// Refuses a row of a second record type, or one with too many cells, which an unquoted separator has shifted.
    fn check_cells(&self, row: &Row) -> Result<()> {
        let last = self.headings.texts.len() - 1;
        if row.cells.iter().skip(last + 1).any(|cell| !cell.is_empty())
            && self.headings.column(Role::Description) != Some(last)
        {
            return self.layout.refuse(
                row.line,
                "the row has more cells than there are headings; put a cell that holds the separator in quotes",
            );
        }
        match self.rows.first().map(|first| (self.cell(first, Role::Record), self.cell(row, Role::Record))) {
            Some((first, this)) if !this.is_empty() && this != first => self.refuse_second_record(row),
            _ => Ok(()),
        }
    }

    pub(super) fn refuse_second_record<T>(&self, row: &Row) -> Result<T> {
        let advice = "import each from a sheet of its own, then give each [[record]] a `when`";
        self.layout.refuse(row.line, format!("a second record type starts here; {advice}"))
    }
}
