//! The INPUT statements of a DATA step, and the record types that the IF statements around them make.

use flatmill_core::error::Result;

use super::declared::Declared;
use super::input;
use super::recodes::RecordReads;
use super::syntax::input_at;
use crate::draft::{Draft, Table};
use crate::field::{self, Padding, UniqueNames};
use crate::layout::LayoutText;
use crate::tokens::{Cursor, Token, split_at_word};
use crate::variable::Variable;

/// A test that a variable has a value, under which an INPUT may stand.
#[derive(Clone)]
struct Condition {
    name: String,
    value: String,
    when: Table,
}

/// Variables, each with the index of the statement that reads it.
type Reads = Vec<(usize, Variable)>;

/// One type of record that the step reads.
pub(super) struct RecordType {
    /// Its name and its `when`, if there are several types.
    pub head: Table,
    pub variables: Vec<Variable>,
    pub reading: RecordReads,
}

pub(super) struct InputStep {
    /// What is read from every line.
    shared: Reads,
    types: Vec<(Condition, Reads)>,
    /// Each statement that starts by testing the record type: its index, and the test.
    tests: Vec<(usize, Condition)>,
    /// The open DO blocks, each with its condition if that is translated.
    blocks: Vec<Option<Condition>>,
    /// Where the shared INPUT left the pointer, and whether it kept the line.
    column: u32,
    holds_line: bool,
}

impl InputStep {
    pub(super) fn new() -> InputStep {
        InputStep {
            shared: Vec::new(),
            types: Vec::new(),
            tests: Vec::new(),
            blocks: Vec::new(),
            column: 1,
            holds_line: true,
        }
    }

    /// The variables of all record types.
    pub(super) fn variables(&self) -> impl Iterator<Item = &Variable> {
        let of_types = self.types.iter().flat_map(|(_, reads)| reads);
        self.shared.iter().chain(of_types).map(|(_, variable)| variable)
    }

    /// Follows one statement of the step, and says whether it is translated: an INPUT, or a block that may hold one.
    pub(super) fn follow(
        &mut self,
        layout: &LayoutText,
        index: usize,
        statement: &[Token<'_>],
        declared: &Declared,
        draft: &mut Draft,
    ) -> Result<bool> {
        if let (test, [_, action @ ..]) = split_at_word(statement, "then")
            && !action.iter().any(|word| word.is("then"))
        {
            self.tests.extend(self.condition(&statement[..=test.len()]).map(|condition| (index, condition)));
        }
        let Some(at) = input_at(statement) else {
            let opens = statement[0].is("do select") || statement[statement.len() - 1].is("do");
            if opens {
                self.blocks.push(self.condition(&statement[..statement.len() - 1]));
            } else if statement[0].is("end") {
                self.blocks.pop();
            }
            return Ok(opens && matches!(self.blocks.last(), Some(Some(_))));
        };
        let mut cursor = Cursor::new(layout, &statement[at..]);
        cursor.eat("input");
        let own = (at > 0).then(|| self.condition(&statement[..at]));
        let condition = match &self.blocks.iter().cloned().chain(own).collect::<Vec<_>>()[..] {
            [] if self.types.is_empty() => None,
            [Some(condition)] => Some(condition.clone()),
            _ => return cursor.refuse("this INPUT is not translated: only those under IF variable = value THEN are"),
        };
        let is_again = |new: &Condition| self.types.iter().any(|(other, _)| other.value == new.value);
        if !self.holds_line || condition.as_ref().is_some_and(is_again) {
            return cursor.refuse_several_lines();
        }
        let mut read = input::read(cursor, self.column, declared, draft)?;
        for variable in &mut read.variables {
            variable.is_altered |= declared.cuts(&variable.name, variable.width);
        }
        let reads = read.variables.into_iter().map(|variable| (index, variable));
        match condition {
            Some(condition) => self.types.push((condition, reads.collect())),
            None => {
                self.shared.extend(reads);
                self.column = read.column;
                self.holds_line = read.holds_line;
            }
        }
        Ok(true)
    }

    fn condition(&self, tokens: &[Token<'_>]) -> Option<Condition> {
        let tokens: Vec<_> = tokens.iter().filter(|token| !token.is("else ( )")).collect();
        let [word, name, equals, value, then] = tokens[..] else { return None };
        let (_, tested) = self.shared.iter().find(|(_, variable)| variable.name.eq_ignore_ascii_case(name.text))?;
        (word.is("if") && equals.is("= eq") && then.is("then")).then_some(())?;
        let name = tested.name.clone();
        if let Some(number) = value.number() {
            let padding = (tested.width as usize).checked_sub(number.to_string().len())?;
            let test = Table::default().with("start", tested.start);
            let when = test.with("matches", format!("[ 0]{{{padding}}}{number}"));
            return Some(Condition { name, value: number.to_string(), when });
        }
        let value = value.string()?.trim().to_owned();
        let when = field::cell_is(tested.start, tested.width, &value, Padding::default());
        Some(Condition { name, value, when })
    }

    pub(super) fn records(self) -> Vec<RecordType> {
        if self.types.is_empty() {
            let (statements, variables) = self.shared.into_iter().unzip();
            return vec![RecordType {
                head: Table::default(),
                variables,
                reading: RecordReads { statements, ..RecordReads::default() },
            }];
        }
        let mut names = UniqueNames::default();
        let record = |(Condition { name, value, when }, own): (Condition, Reads)| {
            let is_reread = |shared: &Variable| own.iter().any(|(_, one)| one.name.eq_ignore_ascii_case(&shared.name));
            let shared = self.shared.iter().filter(|(_, shared)| !is_reread(shared));
            let (statements, variables) = shared.chain(&own).cloned().unzip();
            let of_type = self.tests.iter().filter(|(_, test)| test.name == name);
            let branches = of_type.map(|(at, test)| (*at, test.value == value)).collect();
            let head = Table::named(names.of_record(&format!("type_{value}"))).with("when", when);
            RecordType { head, variables, reading: RecordReads { statements, branches } }
        };
        self.types.into_iter().map(record).collect()
    }
}
