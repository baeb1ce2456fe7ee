//! Reads what earlier runs have left in a reject file's reasons.

use std::collections::HashSet;
use std::io::{self, Read};
use std::sync::Arc;

use flatmill_core::blocks::{ListedRecord, Nesting, identity_fingerprint, line_hash};
use flatmill_core::cleanse::{Cleanser, Document};
use flatmill_core::plan::Plan;
use flatmill_core::problem::Kind;
use flatmill_core::resubmit::{EarlierRun, KnownRecords};
use flatmill_core::unique::{ClaimedKey, FirstPlace};

use crate::rejects::reasons::{self, Ancestor, Claimed, Holds, Line, ResubmissionMark, RunNote, RunState};

/// All that a reasons file says. Files that were joined with `cat` have several notes and marks.
#[derive(Default)]
pub(super) struct RecalledReasons {
    pub earlier: EarlierRun,
    pub notes: Vec<RunNote>,
    pub marks: Vec<ResubmissionMark>,
    /// The record types that its reasons name. A line of no type gives `None`.
    blamed: HashSet<Option<String>>,
}

/// What lines of format 1 say.
#[derive(Default)]
struct FirstFormat {
    lines: u64,
    texts: Vec<Option<u64>>,
    seen: HashSet<AncestorPosition>,
    /// Whether a reason speaks of a whole file's total or trailer.
    blames_file: bool,
}

/// What tells one listed parent from another.
#[derive(PartialEq, Eq, Hash)]
struct AncestorPosition {
    file: Option<String>,
    line: u64,
    before: Option<u64>,
}

impl RecalledReasons {
    /// For a reject file with no reasons. Where a file is one document, none of it can have been delivered.
    pub(super) fn nothing(cleanser: &Cleanser) -> RecalledReasons {
        let is_whole = cleanser.document == Document::File && !cleanser.keeps_rejected();
        RecalledReasons { earlier: EarlierRun { is_whole, ..EarlierRun::default() }, ..RecalledReasons::default() }
    }

    /// Whether the file is from a run that delivered to a database or a lake, or holds a record that gave a row.
    pub(super) fn needs_resubmit(&self) -> bool {
        let has_row = match &self.earlier.records {
            KnownRecords::Places(entries) => entries.iter().any(|entry| entry.standing.has_row()),
            KnownRecords::Texts(texts) => texts.iter().any(Option::is_some),
            KnownRecords::Undelivered | KnownRecords::Nothing => false,
        };
        let is_of_tables = self.notes.iter().any(|note| note.origin.is_some());
        (has_row || is_of_tables) && self.notes.iter().all(|note| note.state != RunState::Stopped)
    }

    /// A record type that the first run delivered and `plan` leaves out, of which the file may hold rejects.
    pub(super) fn rejected_but_not_asked_for<'p>(&self, plan: &'p Plan) -> Option<&'p str> {
        let cleanser = &plan.cleanser;
        let is_blamed = |table: u16| self.blamed.contains(&Some(cleanser.rules[usize::from(table)].name.to_string()));
        let takes_others_along =
            cleanser.document != Document::Record || cleanser.has_totals() || self.blamed.contains(&None);
        let mut tables = 0..cleanser.rules.len() as u16;
        let all = tables.clone();
        let is_lost = |&table: &u16| {
            let name = cleanser.rules[usize::from(table)].name.to_string();
            let is_rejected = || {
                all.clone().any(|other| is_blamed(other) && (other == table || cleanser.tree.is_under(table, other)))
            };
            plan.job.output.leaves_out(&name)
                && self.notes.iter().any(|note| note.tables.contains(&name))
                && (takes_others_along || is_rejected())
        };
        tables.find(is_lost).map(|table| &*cleanser.rules[usize::from(table)].name)
    }

    pub(super) fn read(file: impl Read, cleanser: &Cleanser) -> io::Result<RecalledReasons> {
        let mut recalled = RecalledReasons::default();
        let mut entries = Vec::new();
        let mut first_format = FirstFormat::default();
        let mut lacks_end = false;
        for line in reasons::lines(file)? {
            let mut line = line?;
            match line.format {
                None => first_format.add(&mut line, cleanser)?,
                Some(2) => lacks_end = line.run.is_none(),
                Some(format) => {
                    return Err(io::Error::other(format!("it is of format {format}, from a later flatmill")));
                }
            }
            entries.extend(self::entries(&line, cleanser)?);
            recalled.blamed.extend(line.error.is_some().then(|| line.record.clone()));
            if let (Some(record), Some(usual)) = (line.record, line.usual_length) {
                let odd_text = line.value.filter(|_| line.field.is_none());
                let odd_hash = line.line_hash.or(odd_text.as_deref().map(line_hash));
                Arc::make_mut(recalled.earlier.odd_lines.entry(record).or_default()).add(usual, odd_hash);
            }
            let claimed = line.claimed.into_iter().map(|Claimed(digest, file, line)| ClaimedKey {
                digest,
                first: FirstPlace { file: file.into(), line },
            });
            recalled.earlier.claimed.extend(claimed);
            recalled.notes.extend(line.run);
            recalled.marks.extend(line.resubmitted);
        }
        if lacks_end || first_format.texts.iter().any(Option::is_some) && !recalled.notes.is_empty() {
            return Err(io::Error::other("its last line is missing, or lines of another file have been added"));
        }
        (recalled.earlier.records, recalled.earlier.is_whole) = match &recalled.notes[..] {
            [] if first_format.lines == 0 => {
                (KnownRecords::Undelivered, RecalledReasons::nothing(cleanser).earlier.is_whole)
            }
            [] => {
                let is_document = cleanser.document == Document::File || first_format.blames_file;
                let is_whole = first_format.lines == 1 && is_document && !cleanser.keeps_rejected();
                (KnownRecords::Texts(first_format.texts), is_whole)
            }
            [note] => (KnownRecords::Places(entries), note.holds == Some(Holds::AllRecords)),
            _ => (KnownRecords::Places(entries), false),
        };
        Ok(recalled)
    }
}

/// The records that a line lists, with the job's own numbers for their types.
fn entries(line: &Line, cleanser: &Cleanser) -> io::Result<Vec<ListedRecord>> {
    let number_of = |name: &String| cleanser.rules.iter().position(|table| *table.name == **name);
    let numbers: Vec<_> = line.types.iter().map(number_of).collect();
    let mut entries = Vec::new();
    for &reasons::ListedRecord(listed, standing, fingerprint) in &line.records {
        match (numbers.get(usize::from(listed)).copied().flatten(), line.types.get(usize::from(listed))) {
            (Some(table), _) => entries.push(ListedRecord { record_type: table as u16, standing, fingerprint }),
            (None, Some(_)) if !standing.has_row() => {}
            (None, name) => {
                let name = name.map_or("", String::as_str).escape_debug();
                return Err(io::Error::other(format!(
                    "it lists delivered records of the type `{name}`, which the job lacks"
                )));
            }
        }
    }
    Ok(entries)
}

impl FirstFormat {
    fn add(&mut self, line: &mut Line, cleanser: &Cleanser) -> io::Result<()> {
        let Some(error) = &line.error else { return Ok(()) };
        if cleanser.policies.kept_and_rejected().any(|kind| kind.name() == error) {
            return Err(io::Error::other(
                "it is from a flatmill that did not note which rejects were also kept; take the records that the \
                 output has out of the reject file, and empty this one",
            ));
        }
        self.lines += 1;
        let says = |words: &str| line.message.as_ref().is_some_and(|message| message.contains(words));
        self.blames_file |=
            error == Kind::ControlTotal.name() && (says(" in the file is ") || says(": the file ends "));
        let mut context = std::mem::take(&mut line.context);
        // They are listed innermost first.
        context.reverse();
        for Ancestor { line: number, text, before } in context {
            // A line is listed again for each block under it. In XML and JSON, several parents may share a line.
            if cleanser.tree.nesting == Nesting::Inside
                || self.seen.insert(AncestorPosition { file: line.file.clone(), line: number, before })
            {
                self.texts.push(Some(identity_fingerprint(&text)));
            }
        }
        let table = cleanser.rules.iter().position(|table| Some(&*table.name) == line.record.as_deref());
        if table.is_some_and(|table| cleanser.may_be_context(table as u16)) {
            self.texts.push(None);
        }
        Ok(())
    }
}
