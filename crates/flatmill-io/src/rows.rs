//! The rows of a query as JSON Lines: an object for each row.

use std::fmt::Display;
use std::io::{self, Read, Write};

use flatmill_core::error::Result;

/// From the names of a query's columns: each key of a row's object, and the column that it shows.
pub type Keys<'a> = &'a dyn Fn(&[&str]) -> Result<Vec<(String, usize)>>;
/// Reads the lines.
pub type Take<'a> = &'a mut dyn FnMut(&mut dyn Read) -> Result<()>;

pub(crate) const NO_ROWS: &str = "`query` must be one statement that gives rows and changes nothing, such as a SELECT";

/// One row while it is written.
#[derive(Default)]
pub(crate) struct Row {
    /// Each column's value as JSON, one after another.
    values: Vec<u8>,
    ends: Vec<usize>,
}

impl Row {
    pub fn push(&mut self, value: Option<&str>) {
        serde_json::to_writer(&mut self.values, &value).expect("memory takes any text");
        self.ends.push(self.values.len());
    }

    /// A finite number or a boolean, as JSON spells it. A job's separators and words do not apply to these.
    pub fn push_bare(&mut self, value: impl Display) {
        write!(self.values, "{value}").expect("memory takes any text");
        self.ends.push(self.values.len());
    }

    fn value(&self, column: usize) -> &[u8] {
        &self.values[column.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[column]]
    }
}

/// `next` pushes each value of the next row, or gives false at the end.
pub(crate) fn lines<F: FnMut(&mut Row) -> io::Result<bool>>(keys: Vec<(String, usize)>, next: F) -> impl Read {
    let keys = keys.into_iter().map(|(key, column)| (format!("{}:", serde_json::Value::from(key)), column)).collect();
    Lines { keys, next: Some(next), row: Row::default(), line: Vec::new(), at: 0 }
}

struct Lines<F> {
    keys: Vec<(String, usize)>,
    /// None after the last row: SQLite would start again.
    next: Option<F>,
    row: Row,
    line: Vec<u8>,
    at: usize,
}

impl<F: FnMut(&mut Row) -> io::Result<bool>> Lines<F> {
    fn advance(&mut self) -> io::Result<bool> {
        self.row.values.clear();
        self.row.ends.clear();
        if !self.next.as_mut().map_or(Ok(false), |next| next(&mut self.row))? {
            self.next = None;
            return Ok(false);
        }
        self.line.clear();
        self.line.push(b'{');
        for (index, (key, column)) in self.keys.iter().enumerate() {
            self.line.extend((index > 0).then_some(b','));
            self.line.extend_from_slice(key.as_bytes());
            self.line.extend_from_slice(self.row.value(*column));
        }
        self.line.extend_from_slice(b"}\n");
        self.at = 0;
        Ok(true)
    }
}

impl<F: FnMut(&mut Row) -> io::Result<bool>> Read for Lines<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at == self.line.len() && !self.advance()? {
            return Ok(0);
        }
        let count = (&self.line[self.at..]).read(buffer)?;
        self.at += count;
        Ok(count)
    }
}
