//! The lines that a program keeps as it reads. The others may have another layout, and must not pass for records.

use super::codes::{LONGEST_TEST, MissingCodes, in_sql};
use super::comparison::Test;
use crate::draft::Draft;

/// Why a choice of lines that decides what is read is refused.
pub(crate) const UNKNOWN_LINES: &str = "this decides which lines have the layout, but it is not translated, so others would \
    pass for records; remove it, and say it in the job with a record's `when` or `filter`";

impl MissingCodes<'_> {
    /// Keeps only the lines for which a test holds, and says whether that is translated.
    pub(crate) fn keep_lines(&mut self, test: Option<Test>, line: usize) -> bool {
        match &test {
            Some(test) if test.is_always() => return true,
            // A program drops every record of a type after copying its values to other records. A job does not copy
            // them, so it must keep that type.
            Some(Test::Not(test)) if test.is_always() => return false,
            _ => {}
        }
        let Some(sql) = test.filter(|_| !self.has_unseen_code).and_then(|test| self.sql(&test, None)) else {
            return false;
        };
        let length: usize = self.selections.iter().map(|(_, sql)| sql.len()).sum();
        let fits = length + sql.len() <= LONGEST_TEST;
        self.selections.extend(fits.then_some((line, sql)));
        fits
    }

    /// The record's `filter`, of which the user is told. `hidden` are the names that are read.
    pub(crate) fn filter(&self, hidden: &[String], draft: &mut Draft) -> Option<String> {
        let sql = match &self.selections[..] {
            [] => return None,
            [(_, only)] => only.clone(),
            several => several.iter().map(|(_, sql)| format!("({sql})")).collect::<Vec<_>>().join(" AND "),
        };
        draft.note(self.selections[0].0, "the program leaves lines out here, and so does the record's `filter`");
        Some(self.with_names(&sql, |index| in_sql(&hidden[index])))
    }
}
