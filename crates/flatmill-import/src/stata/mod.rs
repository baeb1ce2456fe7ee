//! A Stata dictionary for `infile` or `infix`, or a do-file that has an `infix` command or names a dictionary.

mod commands;
mod lists;
mod macros;
mod names;
mod prefixes;
mod recodes;
mod session;
mod variables;

use std::collections::HashMap;

use flatmill_core::error::Result;

use crate::draft::{Draft, Table};
use crate::field;
use crate::folders::{self, Folders};
use crate::layout::{FileRange, LayoutText};
use crate::missing::{Language, MissingCodes, UNREAD_COMMENT};
use crate::program_record;
use crate::tokens::{Cursor, Skipped, Token};
use crate::variable::Variable;
use commands::DoFile;
use macros::Macros;
use session::DoFileRun;

/// Commands that say nothing of the records.
const IDLE: &str = "clear set log cd version save saveold compress describe desc format exit";

pub(crate) fn draft(layout: &mut LayoutText, folders: Folders<'_>) -> Result<Draft> {
    let own = layout.whole();
    let named = named_dictionary(layout, folders)?;
    let layout = &*layout;
    let mut program = commands::split(layout, own);
    let mut draft = Draft::default();
    let mut labels = HashMap::new();
    // A dictionary has no commands, and so no line that reads it.
    let mut reading_line = 0;
    let variables = if let Some(first) = program.commands.iter().position(|command| is_dictionary(command)) {
        dictionary(layout, &std::mem::take(&mut program.commands)[first..].concat(), &mut labels, &mut draft)?
    } else if let Some((line, range)) = named {
        reading_line = line;
        let commands = commands::split(layout, range).commands;
        let Some(first) = commands.iter().position(|command| is_dictionary(command)) else {
            return layout.refuse(line, "the file that this names is no dictionary");
        };
        dictionary(layout, &commands[first..].concat(), &mut labels, &mut draft)?
    } else {
        infix(layout, &program.commands, &mut reading_line, &mut draft)?
    };
    let (codes, commented) = do_file(layout, &program, reading_line, &variables, &mut labels, &mut draft)?;
    program_record::conventions("Stata", &mut draft);
    let record = program_record::record(Table::default(), &codes, &commented, &labels, None, &mut draft);
    draft.push("record", record);
    Ok(draft)
}

fn is_dictionary(command: &[Token<'_>]) -> bool {
    command.iter().find(|token| !token.is("infile infix")).is_some_and(|token| token.is("dictionary"))
}

/// Adds the dictionary that `infile using` or `infix using` names to the layout. Gives that command's line too.
fn named_dictionary(layout: &mut LayoutText, mut folders: Folders<'_>) -> Result<Option<(usize, FileRange)>> {
    let mut macros = Macros::default();
    let program = commands::split(layout, layout.whole());
    let mut others = program.commands.iter().filter(|command| !macros.define(command));
    let reading = others.find(|command| command[0].is("infile infix"));
    let Some(command) = reading.filter(|command| command.get(1).is_some_and(|word| word.is("using"))) else {
        return Ok(None);
    };
    let line = command[0].line;
    let name = file_after_using(&commands::tokens(&macros.expanded(command), line));
    // The folders in a name are those of its author's machine.
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let found = folders.find(name, &[".dct", ""]);
    let Some(path) = found.map_err(|why| layout.refusal(line, format!("the dictionary is in doubt: {why}")))? else {
        return layout.refuse(line, format!("the dictionary {name} {}", folders.not_found()));
    };
    Ok(Some((line, layout.append(folders::read(&path)?))))
}

fn dictionary(
    layout: &LayoutText,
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

fn file_after_using(tokens: &[Token<'_>]) -> String {
    let words = tokens.iter().skip_while(|token| !token.is("using")).skip(1).take_while(|token| !token.is(", if in"));
    words.map(|token| token.string().unwrap_or(token.text.into())).collect()
}

/// Stata adds `.raw` to a data file's name if it has no extension.
fn data_file(tokens: &[Token<'_>], draft: &mut Draft) {
    let path = file_after_using(tokens);
    if !path.is_empty() {
        field::set_path(&if path.contains('.') { path } else { path + ".raw" }, tokens[0].line, draft);
    }
}

/// The variables of a do-file's first `infix` command, whose line is put in `line`.
fn infix(
    layout: &LayoutText,
    commands: &[Vec<Token<'_>>],
    line: &mut usize,
    draft: &mut Draft,
) -> Result<Vec<Variable>> {
    let using =
        |command: &[Token<'_>]| command.iter().position(|token| token.is("using if in")).unwrap_or(command.len());
    let Some(command) = commands.iter().find(|command| command[0].is("infix") && using(command) > 1) else {
        return layout.refuse(None, "there is no dictionary, and no `infix` with columns");
    };
    *line = command[0].line;
    data_file(command, draft);
    variables::infix(Cursor::new(layout, &command[1..using(command)]), draft)
}

/// What a do-file does to the variables once they are read, and what its comments would do.
fn do_file<'a>(
    layout: &'a LayoutText,
    program: &DoFile<'_>,
    reading_line: usize,
    variables: &'a [Variable],
    labels: &mut HashMap<String, String>,
    draft: &mut Draft,
) -> Result<(MissingCodes<'a>, MissingCodes<'a>)> {
    let mut codes = MissingCodes::new(variables, Language::Stata);
    let mut macros = Macros::default();
    let mut skipped = Skipped::default();
    let mut refusal = None;
    let mut session = DoFileRun::new(layout, reading_line, &codes);
    macros.run(layout, &program.commands, &mut codes, &mut |command, is_sure, codes| {
        if let [label, variable, name, text] = *command
            && label.is("label lab la")
            && variable.is("variable var")
        {
            labels.extend(text.string().map(|text| (name.text.to_lowercase(), text)));
            return;
        }
        match session.act(command, is_sure, codes) {
            Ok(false) if !command[0].is(IDLE) => skipped.add(command[0]),
            Ok(_) => {}
            Err(why) => _ = refusal.get_or_insert((command[0].line, why)),
        }
    })?;
    if let Some((line, why)) = refusal {
        return layout.refuse(line, why);
    }
    if let Some(line) = session.unrestored(&codes) {
        return layout
            .refuse(line, "it is not known whether the changes after this count; add `restore`, or remove it");
    }
    skipped.note(draft);

    let mut commented = codes.for_comments();
    macros.run(layout, &program.commented, &mut commented, &mut |command, is_sure, codes| {
        if recodes::act(layout, command, is_sure, codes).is_err() {
            draft.note(command[0].line, UNREAD_COMMENT);
        }
    })?;
    Ok((codes, commented))
}
