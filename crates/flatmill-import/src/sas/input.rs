//! One INPUT statement: pointers, columns, informats and lists of them.

use flatmill_core::error::Result;
use flatmill_core::problem::show::Quoted;

use super::declared::{Declared, NumberedName, numbered};
use super::informat::Informat;
use crate::draft::Draft;
use crate::tokens::{Cursor, Token};
use crate::variable::Variable;

const VARIABLE_LIMIT: usize = 20_000;

/// What one INPUT statement reads.
pub(super) struct InputResult {
    pub variables: Vec<Variable>,
    /// Where it leaves the pointer.
    pub column: u32,
    /// Whether a trailing `@` keeps the line for the next INPUT.
    pub holds_line: bool,
}

/// One thing that an INPUT statement does.
#[derive(Clone)]
enum InputAction {
    /// `@n` moves the pointer to a column.
    MoveTo(u32),
    /// `+n` moves it by some columns.
    MoveBy(i64),
    /// An informat reads a variable.
    Informat(Informat),
}

struct InputParser<'a> {
    cursor: Cursor<'a>,
    read: InputResult,
    declared: &'a Declared,
    draft: &'a mut Draft,
}

pub(super) fn read<'a>(
    cursor: Cursor<'a>,
    column: u32,
    declared: &'a Declared,
    draft: &'a mut Draft,
) -> Result<InputResult> {
    let mut input =
        InputParser { cursor, read: InputResult { variables: Vec::new(), column, holds_line: false }, declared, draft };
    while !input.cursor.rest.is_empty() {
        let rest = input.cursor.rest;
        match rest {
            [at] if at.is("@") => return Ok(InputResult { holds_line: true, ..input.read }),
            [at, again] if at.is("@") && again.is("@") => {
                return input.cursor.layout.refuse(at.line, "`@@`, for several records on a line, is not translated");
            }
            _ if input.cursor.eat("(") => input.lists()?,
            _ => match input.pointer()? {
                Some(action) => input.apply(&action, "")?,
                None => input.variable()?,
            },
        }
    }
    Ok(input.read)
}

impl InputParser<'_> {
    fn pointer(&mut self) -> Result<Option<InputAction>> {
        let cursor = &mut self.cursor;
        if cursor.eat("/") || cursor.eat("#") && cursor.number("a line's number")? != 1 {
            return cursor.refuse_several_lines();
        }
        let Some(mark) = cursor.take(|token| token.is("@ +").then_some(token.text)) else { return Ok(None) };
        let in_parentheses = cursor.eat("(");
        let sign = if mark == "+" && cursor.eat("-") { -1 } else { 1 };
        let number = cursor.number("a number of columns")?;
        if in_parentheses {
            cursor.expect(")")?;
        }
        Ok(Some(if mark == "@" {
            InputAction::MoveTo(number.max(1))
        } else {
            InputAction::MoveBy(sign * i64::from(number))
        }))
    }

    fn variable(&mut self) -> Result<()> {
        let quoted = self.cursor.take(Token::string).filter(|_| self.cursor.eat("n"));
        let Some(name) = quoted.or_else(|| self.cursor.take(Token::name).map(String::from)) else {
            return self.cursor.expected("a variable's name");
        };
        while self.cursor.eat("?") {
            let ours = "rejects its record here; `if_invalid` or [errors] can make it null";
            self.draft.note(self.cursor.line, format!("an invalid value of {} {ours}", Quoted(&name)));
        }
        let is_text = self.cursor.eat("$");
        if let Some(informat) = self.cursor.take(Informat::of) {
            return self
                .apply(&InputAction::Informat(Informat { is_text: is_text || informat.is_text, ..informat }), &name);
        }
        let Some(start) = self.cursor.take(Token::number) else {
            let why =
                "has no columns and no informat; list input is not translated, so try `flatmill infer` on the data";
            return self.cursor.refuse(format!("{} {why}", Quoted(&name)));
        };
        // `1-5.2` has its decimals in the same token as its end.
        let mut end = start;
        let mut decimals = 0;
        if self.cursor.eat("-") {
            let joined = self.cursor.take(|token| Informat::of(token).filter(|informat| informat.name.is_empty()));
            (end, decimals) = match joined {
                Some(Informat { width: Some(end), decimals, .. }) => (end, decimals),
                _ => (self.cursor.number("the last column")?, 0),
            };
        }
        let decimals = self.cursor.take(|token| token.text.strip_prefix('.')?.parse().ok()).unwrap_or(decimals);
        let is_text = is_text || self.declared.is_text(&name);
        let informat = Informat { is_text, name: String::new(), width: Some(self.cursor.width(start, end)?), decimals };
        self.read.column = start;
        self.apply(&InputAction::Informat(informat), &name)
    }

    /// `(names) (informats)`, in which the informats are used again until the names run out.
    fn lists(&mut self) -> Result<()> {
        let names = self.names()?;
        self.cursor.expect("(")?;
        let mut actions = Vec::new();
        while !self.cursor.eat(")") {
            let count = self.cursor.take(Token::number).map(|count| self.cursor.expect("*").map(|()| count));
            let count = count.transpose()?.unwrap_or(1) as usize;
            let is_text = self.cursor.eat("$");
            let action = match self.cursor.take(Informat::of) {
                Some(informat) => InputAction::Informat(Informat { is_text: is_text || informat.is_text, ..informat }),
                None => self.pointer()?.map_or_else(|| self.cursor.expected("an informat"), Ok)?,
            };
            self.check_count(actions.len() + count)?;
            actions.extend(std::iter::repeat_n(action, count));
            self.cursor.eat(",");
        }
        if !actions.iter().any(|action| matches!(action, InputAction::Informat(_))) {
            return self.cursor.refuse("the list has no informat");
        }
        let mut actions = actions.iter().cycle();
        for name in names {
            for action in actions.by_ref() {
                self.apply(action, &name)?;
                if matches!(action, InputAction::Informat(_)) {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Names up to `)`, with ranges such as `q1-q9` written out.
    fn names(&mut self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        while !self.cursor.eat(")") {
            let Some(name) = self.cursor.take(Token::name) else { return self.cursor.expected("a variable's name") };
            if !self.cursor.eat("-") {
                names.push(name.into());
                continue;
            }
            match numbered(name).zip(self.cursor.take(Token::name).and_then(numbered)) {
                Some((first, last)) if first.stem.eq_ignore_ascii_case(last.stem) && first.number <= last.number => {
                    self.check_count(names.len() + last.number - first.number)?;
                    let NumberedName { stem, digits, .. } = first;
                    names.extend((first.number..=last.number).map(|number| format!("{stem}{number:0digits$}")));
                }
                _ => return self.cursor.refuse("a range of variables is written like q1-q9"),
            }
        }
        Ok(names)
    }

    fn check_count(&self, count: usize) -> Result<()> {
        if count > VARIABLE_LIMIT {
            return self.cursor.refuse(format!("there are more than {VARIABLE_LIMIT} variables, which is the limit"));
        }
        Ok(())
    }

    fn apply(&mut self, action: &InputAction, name: &str) -> Result<()> {
        let start = self.read.column;
        let line = self.cursor.line;
        self.read.column = match action {
            InputAction::MoveTo(column) => *column,
            InputAction::MoveBy(distance) => (i64::from(start) + distance).clamp(1, u32::MAX.into()) as u32,
            InputAction::Informat(informat) => {
                let Some(variable) = informat.translate(name, start, line, self.declared, self.draft) else {
                    return self
                        .cursor
                        .refuse(format!("the informat of {} gives no width; write one, as in $CHAR8.", Quoted(name)));
                };
                self.check_count(self.read.variables.len() + 1)?;
                let after = variable.after();
                self.read.variables.push(variable);
                after
            }
        };
        Ok(())
    }
}
