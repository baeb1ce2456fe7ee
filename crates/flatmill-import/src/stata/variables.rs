//! The variables of an `infile` dictionary and of an `infix` one.

use std::collections::HashMap;

use flatmill_core::error::Result;
use flatmill_core::problem::show::Quoted;

use crate::draft::{Draft, Table};
use crate::field;
use crate::tokens::{Cursor, Token};
use crate::variable::{self, Variable};

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Text,
    Whole,
    Float,
}

fn storage(token: Token<'_>) -> Option<Storage> {
    match token.text {
        "byte" | "int" | "long" => Some(Storage::Whole),
        "float" | "double" => Some(Storage::Float),
        text => pattern!("^str([0-9]*|L)$").is_match(text).then_some(Storage::Text),
    }
}

fn keys(name: &str, storage: Option<Storage>, width: u32, decimals: u32, line: usize, draft: &mut Draft) -> Table {
    match storage {
        Some(Storage::Text) => variable::exact_text(),
        Some(Storage::Whole) if decimals == 0 => field::integer(width),
        _ => variable::number(name, width, decimals, Table::default(), line, draft),
    }
}

fn skip_lines(first: u32, draft: &mut Draft) {
    if first > 1 {
        draft.input().set("header_lines", first - 1);
    }
}

/// Directives such as `_column(5)`, and variables as `[type] name [:labels] %format ["label"]`.
pub(super) fn infile(
    mut cursor: Cursor<'_>,
    labels: &mut HashMap<String, String>,
    draft: &mut Draft,
) -> Result<Vec<Variable>> {
    let mut variables = Vec::new();
    let mut column = 1u32;
    let directives = "_column _col _skip _lines _line _newline _lrecl _firstlineoffile _firstline _first";
    while !cursor.rest.is_empty() {
        if let Some(directive) = cursor.take(|token| token.is(directives).then_some(token.text)) {
            column = follow_directive(directive, &mut cursor, column, draft)?;
            continue;
        }
        let variable = infile_variable(&mut cursor, column, labels, draft)?;
        column = variable.after();
        variables.push(variable);
    }
    Ok(variables)
}

/// Carries out a directive, and gives the column at which the next variable starts.
fn follow_directive(directive: &str, cursor: &mut Cursor<'_>, column: u32, draft: &mut Draft) -> Result<u32> {
    let mut number = 1;
    if cursor.eat("(") {
        number = cursor.number("a number")?;
        cursor.expect(")")?;
    }
    match directive {
        "_column" | "_col" => return Ok(number),
        "_skip" => return Ok(column.saturating_add(number)),
        "_lrecl" => _ = draft.input().set("record_length", number),
        "_lines" | "_line" if number == 1 => {}
        "_lines" | "_line" | "_newline" => return cursor.refuse_several_lines(),
        _ => skip_lines(number, draft),
    }
    Ok(column)
}

fn infile_variable(
    cursor: &mut Cursor<'_>,
    column: u32,
    labels: &mut HashMap<String, String>,
    draft: &mut Draft,
) -> Result<Variable> {
    let mut storage = cursor.take(storage);
    let Some(name) = cursor.take(Token::name) else { return cursor.expected("a variable's name") };
    let line = cursor.line;
    if cursor.eat(":") {
        cursor.take(Token::name);
    }
    let format = cursor.take(|token| pattern!(r"^%([0-9]*)\.?([0-9]*)([fgesS])$").captures(token.text));
    let [width, decimals, letter] = format.map_or([""; 3], |format| format.extract().1);
    storage = storage.or(letter.eq_ignore_ascii_case("s").then_some(Storage::Text));
    labels.extend(cursor.take(Token::string).map(|label| (name.to_lowercase(), label)));
    // A label is not always well quoted.
    if cursor.rest.first().is_some_and(|token| token.line == line && token.is("\"")) {
        while cursor.take(|token| (token.line == line).then_some(())).is_some() {}
    }
    let width = match (width.parse(), cursor.rest) {
        (Ok(width), _) => width,
        (_, [next, _, start, ..]) if next.is("_column _col") && start.number() > Some(column) => {
            draft.note(line, format!("{} has no width, so it is read up to the next variable", Quoted(name)));
            start.number().unwrap_or(column) - column
        }
        _ => {
            return cursor.layout.refuse(line, format!("{} has no width; give it a format such as %8f", Quoted(name)));
        }
    };
    let keys = keys(name, storage, width, decimals.parse().unwrap_or(0), line, draft);
    let is_number = storage != Some(Storage::Text);
    Ok(Variable { name: name.into(), line, start: column, width, is_number, is_altered: false, keys })
}

/// Directives such as `2 firstlineoffile`, and variables as `[type] name [line:]start[-end]`.
pub(super) fn infix(mut cursor: Cursor<'_>, draft: &mut Draft) -> Result<Vec<Variable>> {
    let mut variables = Vec::new();
    while !cursor.rest.is_empty() {
        match cursor.take(Token::number) {
            Some(first) if cursor.eat("firstlineoffile firstline first") => skip_lines(first, draft),
            Some(1) if cursor.eat("lines line :") => {}
            Some(_) if cursor.eat("lines :") => return cursor.refuse_several_lines(),
            Some(_) => return cursor.expected("`firstlineoffile`, `lines` or `:`"),
            None if cursor.eat("/") => return cursor.refuse_several_lines(),
            None => variables.push(infix_variable(&mut cursor, draft)?),
        }
    }
    Ok(variables)
}

fn infix_variable(cursor: &mut Cursor<'_>, draft: &mut Draft) -> Result<Variable> {
    let storage = cursor.take(storage);
    let Some(name) = cursor.take(Token::name) else { return cursor.expected("a variable's name") };
    let line = cursor.line;
    let columns = format!("the columns of {}, such as 1-4", Quoted(name));
    let mut start = cursor.number(&columns)?;
    if cursor.eat(":") {
        start = if start == 1 { cursor.number(&columns)? } else { return cursor.refuse_several_lines() };
    }
    let end = if cursor.eat("-") { cursor.number("the last column")? } else { start };
    let width = cursor.width(start, end)?;
    let keys = keys(name, storage, width, 0, line, draft);
    Ok(Variable {
        name: name.into(),
        line,
        start,
        width,
        is_number: storage != Some(Storage::Text),
        is_altered: false,
        keys,
    })
}
