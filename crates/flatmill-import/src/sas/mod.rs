//! A SAS setup file: the first DATA step that has column or formatted INPUT.

mod arrays;
mod datasets;
mod declared;
mod infile;
mod informat;
mod informat_field;
mod input;
mod input_step;
mod macros;
mod naming;
mod recodes;
mod statements;
mod syntax;

use flatmill_core::error::Result;

use crate::draft::{Draft, Value};
use crate::layout::LayoutText;
use crate::missing::{Language, MissingCodes, UNREAD_COMMENT};
use crate::program_record;
use crate::tokens::{Cursor, Skipped, Token, written};
use declared::Declared;
use input_step::{InputStep, RecordType};
use recodes::{Recodes, RecordReads};
use statements::SasProgram;
use syntax::{input_at, is_assignment, is_boundary, is_missing_statement, step_end};

/// Statements that say nothing of the records.
const IDLE: &str = "data run quit libname filename options option title title1 title2 footnote label length attrib \
    invalue missing output end";

pub(crate) fn draft(layout: &LayoutText) -> Result<Draft> {
    let SasProgram { statements, commented } = statements::split(layout)?;
    let has_input = |statement: &Vec<Token<'_>>| input_at(statement).is_some();
    let Some(first) = statements.iter().position(has_input) else {
        return layout.refuse(None, "there is no INPUT statement");
    };
    let start = statements[..first].iter().rposition(|statement| is_boundary(statement)).unwrap_or(0);
    let end = step_end(&statements, first);
    let declared = Declared::of(layout, &statements);
    let mut draft = Draft::default();
    let mut step = InputStep::new();
    let mut lrecl = None;
    // The indices of the statements that are not translated, unless they turn out to make values missing.
    let mut others = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        let is_inside = (start..end).contains(&index);
        if is_inside && step.follow(layout, index, statement, &declared, &mut draft)? {
            continue;
        } else if is_inside && statement[0].is("infile") {
            lrecl = infile::translate(Cursor::new(layout, &statement[1..]), &declared, &mut draft)?;
        } else if statement[0].is("data") && statement.iter().any(|token| token.is("drop keep rename where")) {
            draft.note(statement[0].line, "the data set's options are not translated, except for a simple WHERE");
        } else if !statement[0].is(IDLE) || is_assignment(statement) {
            others.push(index);
        }
    }
    assume_length_for_stored_numbers(&step, lrecl, &mut draft);
    program_record::conventions("SAS", &mut draft);

    let length = lrecl.filter(|&length| !is_buffer_size(length));
    for RecordType { head, variables, reading } in step.records() {
        let mut recodes = Recodes::new(layout, &statements, MissingCodes::new(&variables, Language::Sas));
        datasets::follow(&mut recodes, start..end, reading)?;
        if let Some((line, why)) = recodes.refusals.first() {
            return layout.refuse(*line, why);
        }
        let comments = codes_in_comments(layout, &commented, &recodes.codes, &mut draft)?;
        let record = program_record::record(head, &recodes.codes, &comments, &declared.labels, length, &mut draft);
        draft.push("record", record);
        others.retain(|index| !recodes.translated.contains(index));
    }
    for statement in commented.iter().filter(|statement| is_missing_statement(statement)) {
        let text = format!("`{}` stands in a comment, so a number with such a letter is rejected", written(statement));
        draft.note(statement[0].line, text);
    }
    let mut skipped = Skipped::default();
    for index in others {
        skipped.add(statements[index][0]);
    }
    skipped.note(&mut draft);
    Ok(draft)
}

/// A packed or binary number may hold the bytes of a line end, so a file with one needs a `record_length`.
fn assume_length_for_stored_numbers(step: &InputStep, lrecl: Option<u32>, draft: &mut Draft) {
    let is_text = |storage: &Value| ["overpunch", "overpunch_leading"].map(Value::from).contains(storage);
    let Some(stored) = step.variables().find(|variable| !variable.keys.get("storage").is_none_or(is_text)) else {
        return;
    };
    if draft.input().get("record_length").is_some() {
        return;
    }
    let last_column = step.variables().map(|variable| variable.after() - 1).max();
    let length = lrecl.or(last_column).unwrap_or(1);
    draft.input().set("record_length", length);
    let note = format!("this is not stored as text, so records are taken to be {length} bytes with no line ends");
    draft.note(stored.line, note);
}

/// What the statements in comments would do to the variables. One that cannot be translated gets a note.
fn codes_in_comments<'a>(
    layout: &'a LayoutText,
    commented: &'a [Vec<Token<'a>>],
    codes: &MissingCodes<'a>,
    draft: &mut Draft,
) -> Result<MissingCodes<'a>> {
    let mut comments = Recodes::new(layout, commented, codes.for_comments());
    let is_sure = true;
    comments.step(0..commented.len(), RecordReads::default(), is_sure)?;
    for (line, _) in &comments.refusals {
        draft.note(*line, UNREAD_COMMENT);
    }
    Ok(comments.codes)
}

/// Whether an LRECL is a round number that only makes room for any line, and so is not the lines' length.
fn is_buffer_size(length: u32) -> bool {
    length.is_multiple_of(256) || length.is_multiple_of(500) || length > 32_000
}
