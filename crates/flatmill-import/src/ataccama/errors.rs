//! A step's error instructions and reject file.

use flatmill_core::error::Result;
use flatmill_core::problem::show::Quoted;

use crate::draft::{Draft, Table};
use crate::field;
use crate::xml::{Element, Setting};

const ERRORS: [&str; 6] =
    ["short_line", "extra_data", "long_line", "unparsable_field", "invalid_date", "processing_error"];
const ACTIONS: [(&str, &str); 4] =
    [("STOP", "stop"), ("SKIP_LINE", "discard"), ("NULL_VALUE", "null"), ("READ_POSSIBLE", "read_possible")];

pub(super) fn translate(step: Element<'_>, draft: &mut Draft) -> Result<()> {
    for instruction in step.all("errorInstruction") {
        instruction.note_others("errorType dataStrategy putToLog putToReject", draft);
        let theirs = instruction.word("errorType").unwrap_or_default();
        let Some(error) = ERRORS.into_iter().find(|error| error.eq_ignore_ascii_case(theirs)) else {
            draft.note(instruction.line(), format!("the instruction for {} is not translated", Quoted(theirs)));
            continue;
        };
        let Some(action) = instruction.choice("dataStrategy", &ACTIONS)? else {
            return instruction.wrong("dataStrategy", "what to do with the row");
        };
        let mut keys = Table::default().at(instruction.line()).with("action", action);
        if let Some(reject) = instruction.flag("putToReject")? {
            keys.set("reject", reject);
        }
        if instruction.flag("putToLog")? == Some(false) {
            keys.set("log", false);
        }
        draft.table("errors").set(error, keys);
    }
    let unnamed: Vec<_> = ERRORS.into_iter().filter(|error| draft.table("errors").get(error).is_none()).collect();
    if !unnamed.is_empty() {
        draft
            .table("errors")
            .comment(format!("With no instruction, these keep their defaults: {}.", unnamed.join(", ")));
    }
    if let Some(strategy) = step.child("errorHandlingStrategy") {
        strategy.note_others("rejectFileName errorInstructions", draft);
        if let Some(file) = strategy.setting("rejectFileName") {
            reject_file(file, draft);
        }
    }
    draft.table("rejects").set_because("context", false, "only the rejected rows, as Ataccama writes them");
    Ok(())
}

fn reject_file(Setting { text, line }: Setting<'_>, draft: &mut Draft) {
    let path = field::portable(text).or_else(|| {
        draft.note(line, "the reject file's folder is not translated; see `to` in [rejects]");
        field::portable(text.rsplit(['/', '\\']).next()?)
    });
    if let Some(path) = path {
        *draft.table("rejects") = Table::default().at(line).with("to", path);
    }
}

pub(super) fn forgives_dates(step: Element<'_>) -> bool {
    step.all("errorInstruction").any(|instruction| {
        (instruction.word("errorType"), instruction.word("dataStrategy"))
            == (Some("INVALID_DATE"), Some("READ_POSSIBLE"))
    })
}
