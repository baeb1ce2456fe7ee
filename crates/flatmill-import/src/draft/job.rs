//! A job being written: ordered tables and keys, comments, and notes of what was not translated.

use super::table::Table;

#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The keys and comments above the first table.
    pub root: Table,
    /// Each `[table]` and `[[table]]` under its heading.
    pub(super) tables: Vec<(String, Table)>,
    pub(super) notes: Vec<Note>,
}

/// Something that was assumed or left out, which the user should check.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Note {
    /// The line of the layout that it is about, if there is one.
    pub line: Option<usize>,
    pub text: String,
}

impl Draft {
    /// Sets the comment on the job's first line.
    pub fn title(&mut self, text: impl Into<String>) {
        self.root.comments.insert(0, text.into());
    }

    pub fn input(&mut self) -> &mut Table {
        self.table("input")
    }

    /// The `[name]` table, which is made at first use. Tables are printed in the manual's order.
    pub fn table(&mut self, name: &str) -> &mut Table {
        let heading = format!("[{name}]");
        let index = self.tables.iter().position(|(other, _)| *other == heading).unwrap_or(self.tables.len());
        if index == self.tables.len() {
            self.tables.push((heading, Table::default()));
        }
        &mut self.tables[index].1
    }

    /// Adds a `[[name]]` table.
    pub fn push(&mut self, name: &str, table: Table) {
        self.tables.push((format!("[[{name}]]"), table));
    }

    /// Tells the user, in a warning and in a comment, what was assumed or left out at a line of the layout.
    pub fn note(&mut self, line: impl Into<Option<usize>>, text: impl Into<String>) {
        self.notes.push(Note { line: line.into(), text: text.into() });
    }
}
