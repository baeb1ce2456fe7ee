//! A Stata dictionary for `infile` or `infix`, or a do-file with an `infix` command.

mod commands;
mod variables;

use std::collections::HashMap;

use flatmill_core::error::Result;

use crate::draft::{Draft, Table};
use crate::field;
use crate::layout::Layout;
use crate::tokens::{Cursor, Skipped, Token};
use crate::variable::{self, Variable};

/// Commands that say nothing of the records.
const IDLE: &str = "clear set log cd version save saveold compress describe desc format exit";

pub fn draft(layout: &Layout) -> Result<Draft> {
    let commands = commands::split(layout);
    let (mut draft, mut labels) = (Draft::default(), HashMap::new());
    let is_dictionary = |command: &Vec<Token<'_>>| {
        command.iter().find(|token| !token.is("infile infix")).is_some_and(|token| token.is("dictionary"))
    };
    let variables = match commands.iter().position(is_dictionary) {
        Some(first) => dictionary(layout, &commands[first..].concat(), &mut labels, &mut draft)?,
        None => do_file(layout, &commands, &mut labels, &mut draft)?,
    };
    variable::conventions("Stata", &mut draft);
    let fields = variable::fields(&variables, &labels, &mut draft);
    draft.push("record", Table::default().with("fields", fields));
    Ok(draft)
}

fn dictionary(
    layout: &Layout,
    tokens: &[Token<'_>],
    labels: &mut HashMap<String, String>,
    draft: &mut Draft,
) -> Result<Vec<Variable>> {
    let open = tokens.iter().position(|token| token.is("{"));
    let Some((open, close)) =
        open.and_then(|open| Some((open, open + tokens[open..].iter().position(|token| token.is("}"))?)))
    else {
        return layout.refuse(tokens[0].line, "the dictionary needs its variables between { and }; is the file whole?");
    };
    data_file(&tokens[..open], draft);
    if let Some(data) = tokens.get(close + 1) {
        draft.note(
            data.line,
            "what follows the dictionary is not translated; if it is the data, save it in a file of its own",
        );
    }
    let cursor = Cursor::new(layout, &tokens[open + 1..close]);
    if tokens[0].is("infix") { variables::infix(cursor, draft) } else { variables::infile(cursor, labels, draft) }
}

/// The file after `using`. Stata adds `.raw` to a name with no extension.
fn data_file(tokens: &[Token<'_>], draft: &mut Draft) {
    let words = tokens.iter().skip_while(|token| !token.is("using")).skip(1).take_while(|token| !token.is(", if in"));
    let path: String = words.map(|token| token.string().unwrap_or(token.text.into())).collect();
    if !path.is_empty() {
        field::set_path(&if path.contains('.') { path } else { path + ".raw" }, tokens[0].line, draft);
    }
}

fn do_file(
    layout: &Layout,
    commands: &[Vec<Token<'_>>],
    labels: &mut HashMap<String, String>,
    draft: &mut Draft,
) -> Result<Vec<Variable>> {
    let (mut variables, mut skipped) = (Vec::new(), Skipped::default());
    for command in commands {
        let using = command.iter().position(|token| token.is("using if in")).unwrap_or(command.len());
        match command[..] {
            [infix, ..] if infix.is("infix") && using > 1 && variables.is_empty() => {
                variables = variables::infix(Cursor::new(layout, &command[1..using]), draft)?;
                data_file(command, draft);
                if let Some(filter) = command.iter().find(|token| token.is("if in")) {
                    draft.note(
                        filter.line,
                        "this condition is not translated, so every line is read; see a record's `when` and `filter`",
                    );
                }
            }
            [label, variable, name, text] if label.is("label lab la") && variable.is("variable var") => {
                labels.extend(text.string().map(|text| (name.text.to_lowercase(), text)));
            }
            _ if command[0].is(IDLE) || imply_decimals(command, &mut variables) => {}
            _ => skipped.add(command[0]),
        }
    }
    if variables.is_empty() {
        return layout.refuse(
            None,
            "there is no dictionary, and no `infix` with columns; if this file names a .dct file, import that",
        );
    }
    skipped.note(draft);
    Ok(variables)
}

/// `replace x = x / 100` is how a do-file says that `x` has two implied decimals.
fn imply_decimals(command: &[Token<'_>], variables: &mut [Variable]) -> bool {
    let [replace, name, equals, same, over, divisor] = command else { return false };
    let is_division = replace.is("replace") && equals.is("=") && same.text == name.text && over.is("/");
    if !is_division || !pattern!("^10+$").is_match(divisor.text) {
        return false;
    }
    let is_plain = |variable: &Variable| variable.keys.get("type").is_some() && variable.keys.get("implied").is_none();
    let variable = variables.iter_mut().find(|variable| variable.name == name.text && is_plain(variable));
    // Stata would divide a value with a written point too, which `implied` does not, so such a value is rejected.
    let keys = field::decimal(divisor.text.len() as u32 - 1, true).with("pattern", "[^.]*");
    variable.map(|variable| variable.keys = keys).is_some()
}
