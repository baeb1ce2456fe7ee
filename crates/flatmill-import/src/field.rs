//! What every importer writes into a field: its type's keys, and a name of its own.

use std::collections::{HashMap, HashSet};

use flatmill_core::problem::show::Quoted;
use flatmill_core::value::Type;
use flatmill_core::value::date::{DateReader, Locale};

use crate::draft::{Draft, Table, Value};

/// The digits that an integer, a float and a decimal always hold.
const INTEGER_DIGITS: u32 = 18;
const FLOAT_DIGITS: u32 = 15;
const DECIMAL_DIGITS: u32 = 38;
const NUMBER: &str = "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([EeDd][-+]?[0-9]+)?";

/// A comment for the layouts of tools that read only the columns that they are given.
pub(crate) const ON_PARTIAL_LAYOUTS: &str =
    "A line with text past the last field is rejected. If the layout reads only part of each line, give its `length`.";

pub(crate) fn typed(kind: &str) -> Table {
    Table::default().with("type", kind)
}

pub(crate) fn integer(width: u32) -> Table {
    if width > INTEGER_DIGITS { decimal(0) } else { typed("integer") }
}

pub(crate) fn decimal(scale: u32) -> Table {
    typed("decimal").with("scale", scale)
}

/// A decimal whose last `scale` digits are its decimals if it is written with no point.
pub(crate) fn implied_decimal(scale: u32) -> Table {
    decimal(scale).with("implied", true)
}

/// A number whose decimals the layout does not give, as a type that loses none of its digits. `width` is `None` where
/// it is unbounded, and `spelling` has the keys for its separators and signs, if it has any.
pub(crate) fn any_number(name: &str, width: Option<u32>, spelling: Table, line: usize, draft: &mut Draft) -> Table {
    match width {
        Some(..=FLOAT_DIGITS) => typed("float").and(spelling),
        Some(width) if spelling != Table::default() => decimal(spare_decimals(width)).and(spelling),
        _ => {
            let why = format!(
                "it may have more than a float's {FLOAT_DIGITS} digits, and its decimals are not given; if it is a \
                 quantity, make it a decimal"
            );
            kept_as_text(name, &why, line, draft).with("pattern", NUMBER)
        }
    }
}

/// The decimals for which a number of this width leaves room, up to as many as a measure is likely to have.
pub(crate) fn spare_decimals(width: u32) -> u32 {
    DECIMAL_DIGITS.saturating_sub(width).clamp(2, 10)
}

/// A date, time or datetime, as the letters of its patterns say, or why it cannot be read.
pub(crate) fn temporal(patterns: &[String]) -> Result<Table, String> {
    let letters: String = patterns.iter().flat_map(|pattern| pattern.split('\'').step_by(2)).collect();
    let kind = match (letters.contains(['y', 'M', 'd', 'D']), letters.contains(['H', 'h'])) {
        (true, true) => Type::DateTime,
        (false, true) => Type::Time,
        _ => Type::Date,
    };
    check_patterns(kind, patterns)?;
    Ok(typed(kind.name()).with("format", one_or_list(patterns)))
}

pub(crate) fn check_patterns(kind: Type, patterns: &[String]) -> Result<(), String> {
    DateReader::new(kind, patterns, &Locale::default(), 1969).map(drop).map_err(|error| error.message)
}

pub(crate) fn has_short_year(pattern: &str) -> bool {
    pattern.contains("yy") && !pattern.contains("yyy")
}

fn one_or_list(texts: &[String]) -> Value {
    if let [text] = texts { text.as_str().into() } else { texts.to_vec().into() }
}

/// The keys of a field that stays text, which are none. The user is told why.
pub(crate) fn kept_as_text(name: &str, why: &str, line: usize, draft: &mut Draft) -> Table {
    draft.note(line, format!("{} is kept as text: {why}", Quoted(name)));
    Table::default()
}

/// A path as a job writes it. Gives `None` for one with a drive, a server, a variable or a wildcard, which only the
/// other tool or its machine could follow.
pub(crate) fn portable(path: &str) -> Option<String> {
    let is_foreign = path.contains([':', '$', '{', '}', '%', '&', '`', '?', '*', '[', '<', '~']);
    (!is_foreign && !path.starts_with(r"\\") && !path.trim().is_empty()).then(|| path.trim().replace('\\', "/"))
}

/// Makes the data file that a layout names the job's input, if its path is portable.
pub(crate) fn set_path(path: &str, line: usize, draft: &mut Draft) {
    match portable(path) {
        Some(path) => _ = draft.input().set("path", path),
        None => draft.note(line, "the data file's place is not translated; name the file when you run the job"),
    }
}

/// The text in lower case, with one `_` for whatever is between its runs of letters and digits.
pub(crate) fn snake(text: &str) -> String {
    let words = pattern!(r"[\pL\pN][\pL\pN\pM]*").find_iter(text).map(|word| word.as_str());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// The names given so far, whatever their letter case.
#[derive(Default)]
pub(crate) struct UniqueNames {
    taken: HashSet<String>,
    last_number: HashMap<String, usize>,
}

impl UniqueNames {
    /// Takes and gives `name`, with a number added if it is taken already.
    pub(crate) fn free(&mut self, name: &str) -> String {
        let number = self.last_number.entry(name.to_lowercase()).or_insert(1);
        let mut free = name.to_owned();
        while !self.taken.insert(free.to_lowercase()) {
            *number += 1;
            free = format!("{name}_{number}");
        }
        free
    }

    /// Like [`UniqueNames::free`], but tells the user if the name had to change.
    pub(crate) fn noted(&mut self, name: &str, line: usize, draft: &mut Draft) -> String {
        let free = self.free(name);
        if free != name {
            draft.note(line, format!("the name {} is taken, so this field is {}", Quoted(name), Quoted(&free)));
        }
        free
    }

    /// Takes and gives a name for a record type, made of only the characters that such a name may have.
    pub(crate) fn of_record(&mut self, name: &str) -> String {
        let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
        self.free(&if words.is_empty() { "record".into() } else { words.join("_") })
    }
}

/// The characters, besides spaces, that may pad a value on each side.
#[derive(Clone, Copy, Default)]
pub(crate) struct Padding<'a> {
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

/// A `when` test that the cell at `start` holds `value`, wherever in the cell its padding puts it.
pub(crate) fn cell_is(start: u32, width: u32, value: &str, padding: Padding<'_>) -> Table {
    let test = Table::default().with("start", start);
    let spare = (width as usize).saturating_sub(value.chars().count()).min(64);
    if spare == 0 {
        return test.with("equals", value);
    }
    let value = regex::escape(value);
    let [before, after] =
        [padding.before, padding.after].map(|pad| pad.map_or(" ".into(), |pad| format!("[ {}]", regex::escape(pad))));
    let alternatives = (0..=spare).map(|lead| {
        let start = if lead == 0 { String::new() } else { format!("{before}{{{lead}}}") };
        let end = if lead == spare { String::new() } else { format!("({after}{{{}}}| *$)", spare - lead) };
        format!("{start}{value}{end}")
    });
    test.with("matches", alternatives.collect::<Vec<_>>().join("|"))
}

pub(crate) fn note_short_year(name: &str, line: usize, draft: &mut Draft) {
    let years = "are taken to be from 1969 to 2068; `first_year` changes that";
    draft.note(line, format!("the two-digit years of {} {years}", Quoted(name)));
}
