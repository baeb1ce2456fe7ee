//! What a program has done so far to its variables, and the SQL that does the same.

use std::collections::{HashMap, HashSet};
use std::fmt;

use flatmill_core::problem::show::{Quoted, counted};

use super::comparison::Test;
use crate::draft::{Draft, Table};
use crate::field;
use crate::variable::Variable;

/// The most bytes of SQL for one variable.
pub(super) const LONGEST_TEST: usize = 50_000;
/// The most statements that are run for one record, with loops written out.
pub(crate) const MOST_STATEMENTS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    /// A missing number is below all others.
    Sas,
    /// A missing number is above all others.
    Stata,
}

/// What a program has done so far to the variables of one record. A variable is known by its index in `variables`.
#[derive(Clone)]
pub(crate) struct MissingCodes<'a> {
    pub variables: &'a [Variable],
    pub(super) language: Language,
    /// Each variable's index, by its present name, which is in lower case for SAS.
    /// A variable that the program makes, and does not read, has none.
    pub(super) indices: HashMap<String, Option<usize>>,
    /// Whether some variables have names that are not known.
    pub(super) has_lost_names: bool,
    /// For each variable, whether the statement that reads it has run.
    pub is_read: Vec<bool>,
    /// For each variable, whether it may have been given a value that is not the file's.
    pub(super) is_changed: Vec<bool>,
    /// The changed variables, in the order of their first change.
    changes: Vec<usize>,
    /// Grows with each statement that does something to the variables.
    pub revision: usize,
    /// For each variable, the SQL tests under which it is missing.
    pub(super) tests: Vec<Vec<String>>,
    /// The variables that others' tests read.
    tested: HashSet<usize>,
    /// For each variable, the zeros of the power of ten by which it has been divided.
    pub(super) divisions: Vec<u32>,
    /// The line of each statement that leaves records out, and the SQL test that a record must pass.
    pub(super) selections: Vec<(usize, String)>,
    /// Whether code from another file has run, which may have changed what a later choice of lines tests.
    pub has_unseen_code: bool,
    /// The first line that made a variable missing.
    first_line: Option<usize>,
}

impl<'a> MissingCodes<'a> {
    pub(crate) fn new(variables: &'a [Variable], language: Language) -> MissingCodes<'a> {
        let mut codes = MissingCodes {
            variables,
            language,
            indices: HashMap::new(),
            has_lost_names: false,
            is_read: vec![true; variables.len()],
            is_changed: variables.iter().map(|variable| variable.is_altered).collect(),
            changes: Vec::new(),
            revision: 0,
            tests: vec![Vec::new(); variables.len()],
            tested: HashSet::new(),
            divisions: vec![0; variables.len()],
            selections: Vec::new(),
            has_unseen_code: false,
            first_line: None,
        };
        codes.indices = variables.iter().zip(0..).map(|(one, index)| (codes.key(&one.name), Some(index))).collect();
        codes
    }

    /// Records that a variable may get a value that the job does not compute. No later test of it can be translated.
    pub(crate) fn change(&mut self, index: usize) {
        if self.is_read[index] && !std::mem::replace(&mut self.is_changed[index], true) {
            self.changes.push(index);
            self.revision += 1;
        }
    }

    pub(crate) fn change_count(&self) -> usize {
        self.changes.len()
    }

    /// Takes back all changes but the first `count`, and gives their indices.
    pub(crate) fn undo_changes(&mut self, count: usize) -> Vec<usize> {
        let indices = self.changes.split_off(count);
        indices.iter().for_each(|&index| self.is_changed[index] = false);
        indices
    }

    /// Carries out `x = x / 100`, by which a program gives `x` two implied decimals. Says whether that is translated.
    pub(super) fn divide(&mut self, index: usize, zeros: u32) -> bool {
        let Variable { keys, is_number, .. } = &self.variables[index];
        let is_plain = *is_number && keys.get("implied").is_none() && keys.get("storage").is_none();
        let can_be_said = is_plain && self.divisions[index] == 0;
        if can_be_said {
            self.divisions[index] = zeros;
            self.revision += 1;
        }
        can_be_said
    }

    /// Makes a variable missing where the test holds. With no test, the error says why that must be refused.
    pub(crate) fn make_missing(&mut self, index: usize, test: Option<Test>, line: usize) -> Result<(), String> {
        if !self.is_read[index] {
            return Ok(());
        }
        let sql = test.and_then(|test| self.sql(&test, Some(index))).ok_or_else(|| self.refusal(index))?;
        // Setups often say that a blank is missing, which it is already.
        if sql == format!("{} IS NULL", Placeholder { index, is_divided: self.divisions[index] > 0, is_exact: false }) {
            return Ok(());
        }
        let length: usize = self.tests[index].iter().map(String::len).sum();
        if length + sql.len() > LONGEST_TEST {
            return Err(self.refusal(index));
        }
        self.tests[index].push(sql);
        self.first_line.get_or_insert(line);
        self.revision += 1;
        Ok(())
    }

    /// A test as SQL that is true where it holds, and false or null elsewhere. A variable stands as a placeholder.
    pub(super) fn sql(&mut self, test: &Test, target: Option<usize>) -> Option<String> {
        let mut joined = |tests: &[Test], word: &str| {
            let mut sql = String::new();
            for test in tests {
                let part = self.sql(test, target)?;
                let is_bare = tests.len() == 1 || word == " OR " || !part.contains(" OR ");
                sql += if sql.is_empty() { "" } else { word };
                sql += &if is_bare { part } else { format!("({part})") };
                (sql.len() <= LONGEST_TEST).then_some(())?;
            }
            Some(sql)
        };
        match test {
            Test::All(tests) if tests.is_empty() => Some("TRUE".into()),
            Test::Any(tests) if tests.is_empty() => Some("FALSE".into()),
            Test::All(tests) => joined(tests, " AND "),
            Test::Any(tests) => joined(tests, " OR "),
            Test::Not(test) => Some(format!("({}) IS NOT TRUE", self.sql(test, target)?)),
            Test::Value { index, earlier_tests, is_divided, sql, if_missing } => {
                let is_exact = pattern!("[0-9.]{16}").is_match(sql);
                let read = Placeholder { index: *index, is_divided: *is_divided, is_exact }.to_string();
                // A variable that is missing already stays so, whatever its own test says.
                if Some(*index) == target {
                    return Some(format!("{read} {sql}"));
                }
                self.tested.insert(*index);
                let value = null_if_any(&self.tests[*index][..*earlier_tests], &read);
                Some(if *if_missing { format!("({value} {sql}) IS NOT FALSE") } else { format!("{value} {sql}") })
            }
        }
    }

    /// Puts each variable's field, as `name` gives it, where its placeholders are.
    pub(super) fn with_names(&self, sql: &str, name: impl Fn(usize) -> String) -> String {
        let operand = |found: &regex::Captures<'_>| {
            let index: usize = found[1].parse().expect("a placeholder holds an index");
            let Variable { keys, is_number, width, .. } = &self.variables[index];
            let zeros = self.divisions[index] as usize;
            if zeros > 0 && &found[2] == "0" {
                format!("{} * 1{}", name(index), "0".repeat(zeros))
            } else if zeros == 0 && *is_number && keys.get("type").is_none() {
                wide_number(&name(index), *width, &found[3] == "1")
            } else {
                name(index)
            }
        };
        pattern!("\u{1}([0-9]+),([01]),([01])\u{2}").replace_all(sql, operand).into()
    }

    /// The keys that read a variable.
    pub(crate) fn keys(&self, index: usize) -> Table {
        let keys = &self.variables[index].keys;
        if self.divisions[index] == 0 {
            return keys.clone();
        }
        // The program would divide a value with a written point too, which `implied` does not, so that is rejected.
        let point = if keys.get("decimal_separator").is_some() { "[^,]*" } else { "[^.]*" };
        field::implied_decimal(self.divisions[index]).with("pattern", point).or(keys.clone())
    }

    /// For a variable that has codes or is tested: the expression for its value. `hidden` are the names that are read.
    pub(crate) fn value(&self, index: usize, hidden: &[String]) -> Option<String> {
        if self.tests[index].is_empty() && !self.tested.contains(&index) {
            return None;
        }
        let sql = null_if_any(&self.tests[index], &in_sql(&hidden[index]));
        Some(self.with_names(&sql, |index| in_sql(&hidden[index])))
    }

    /// The state in which to run the statements that stand in comments.
    /// They may call a variable by the name that it was read by, or by its last one.
    pub(crate) fn for_comments(&self) -> MissingCodes<'a> {
        let mut codes =
            MissingCodes { divisions: self.divisions.clone(), ..MissingCodes::new(self.variables, self.language) };
        codes.indices.extend(self.names().map(|(name, index)| (name.to_owned(), Some(index))));
        codes
    }

    /// The remark for a field whose missing codes stand in comments. Call it on the result of `for_comments`.
    pub(crate) fn remark(&self, index: usize) -> Option<String> {
        let tests = Some(self.tests[index].join(" OR ")).filter(|tests| !tests.is_empty())?;
        Some(format!("not applied: missing if {}", self.with_names(&tests, |index| self.variables[index].name.clone())))
    }

    /// Tells the user if any missing codes stand in comments. Call it on the result of `for_comments`.
    pub(crate) fn note_comments(&self, draft: &mut Draft) {
        let Some(line) = self.first_line else { return };
        let count = counted(self.tests.iter().filter(|tests| !tests.is_empty()).count() as u64, "variable");
        let advice = "they are named beside the fields; to make them null, remove the comment marks and import again";
        draft.note(line, format!("the missing codes of {count} stand in comments, so they stay values; {advice}"));
    }

    /// Why a statement that makes a variable missing is refused.
    pub(crate) fn refusal(&self, index: usize) -> String {
        untranslated(&Quoted(&self.variables[index].name).to_string())
    }
}

/// Why a statement that makes `what` missing is refused.
pub(crate) fn untranslated(what: &str) -> String {
    format!(
        "this can make {what} missing, but it is not translated, or depends on an earlier statement that is not, so \
         codes would pass for values; remove the statement, and say it in the job with `null` or a computed field"
    )
}

/// What a statement in a comment gets instead of a refusal.
pub(crate) const UNREAD_COMMENT: &str =
    "this comment gives missing codes in a way that is not translated; they stay values";

/// Stands for a variable in SQL until the end of the program, when its field's name and its decimals are known.
struct Placeholder {
    index: usize,
    /// Whether the variable had been divided by then.
    is_divided: bool,
    /// Whether it is compared with a constant that has more digits than a float.
    is_exact: bool,
}

/// This spelling is read back by [`MissingCodes::with_names`].
impl fmt::Display for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\u{1}{},{},{}\u{2}", self.index, u8::from(self.is_divided), u8::from(self.is_exact))
    }
}

/// The number that a text field spells, perhaps with an exponent, as a float or as a decimal.
fn wide_number(name: &str, width: u32, is_exact: bool) -> String {
    let float = format!("CAST({name} AS DOUBLE)");
    if !is_exact {
        return float;
    }
    // Only a float reads an exponent, and it may be too large for a decimal.
    let decimal = format!("DECIMAL(38, {})", field::spare_decimals(width));
    let bounded = format!("CAST(greatest(-9.9e27, least({float}, 9.9e27)) AS {decimal})");
    format!("CASE WHEN {name} ILIKE '%e%' OR {name} ILIKE '%d%' THEN {bounded} ELSE CAST({name} AS {decimal}) END")
}

/// SQL for `value`, or for null if any of the tests holds.
fn null_if_any(tests: &[String], value: &str) -> String {
    if tests.is_empty() { value.into() } else { format!("CASE WHEN {} THEN NULL ELSE {value} END", tests.join(" OR ")) }
}

/// A name as SQL spells it: in quotes, unless it is a plain word.
pub(super) fn in_sql(name: &str) -> String {
    if pattern!("^[A-Za-z0-9_]+$").is_match(name) { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}
