//! Gathers the rows of a run's sheets.

use std::io::{self, Write};

use flatmill_core::blocks::CopiedRecord;
use flatmill_core::error::{Error, Result};
use flatmill_core::file::Spool;
use flatmill_core::plan::Plan;
use flatmill_core::problem::Problem;
use flatmill_core::sink::{SheetRow, SheetRows};

use super::draft::{DraftRow, DraftSheet};
use super::places::Places;
use crate::endpoint::Endpoint;
use crate::rejects::collector::InputFacts;
use crate::rejects::finished::RejectRoute;

/// Rows wait in memory up to this size, and then on disk.
const IN_MEMORY: usize = 1 << 20;

pub(crate) struct Sheets {
    /// Rows go to the last. There is none in a run that asks for no sheet.
    pub(super) drafts: Vec<DraftSheet>,
    pub(super) spool: Spool,
    pub(super) has_several_types: bool,
    pub(super) published: Vec<Endpoint>,
    places: Places,
    /// The input that is being read.
    input_facts: InputFacts,
}

impl Sheets {
    pub(crate) fn new(plan: &Plan) -> Sheets {
        let types = &plan.cleanser.rules;
        Sheets {
            drafts: Vec::new(),
            spool: Spool::new(IN_MEMORY),
            has_several_types: types.len() > 1,
            published: Vec::new(),
            places: Places::new(types.iter().map(|rules| rules.name.clone()).collect()),
            input_facts: InputFacts::default(),
        }
    }

    /// Sends the rows that follow to `route`.
    pub(crate) fn turn_to(&mut self, route: RejectRoute) {
        let start = self.drafts.last().map_or(0, |draft| draft.bytes.end);
        self.drafts.push(DraftSheet::new(route, start));
    }

    pub(crate) fn begin_text(&mut self, input_facts: InputFacts) {
        self.input_facts = input_facts;
        self.places.begin_input();
    }

    /// Takes a block's rows. `copied` has the records of that block that went to the reject file with this index.
    pub(crate) fn write(
        &mut self,
        input: &str,
        block: SheetRows,
        reject_file: Option<usize>,
        copied: &[CopiedRecord],
    ) -> Result<()> {
        let Some(draft) = self.drafts.last_mut() else { return Ok(()) };
        let mut in_reject_file = reject_file.map(|file| self.places.in_reject_file(file, copied)).unwrap_or_default();
        let mut lines = Vec::new();
        for row in block.rows {
            let row = DraftRow {
                input: input.into(),
                place: self.places.in_input(&row),
                reject_file,
                reject_place: row.index.and_then(|index| in_reject_file.remove(&index)).unwrap_or_default(),
                record_type: self.places.type_name(row.record_type).into(),
                reasons: row.reasons.join("\n"),
                cells: row.cells.into_iter().map(|cell| draft.place(cell)).collect(),
            };
            serde_json::to_writer(&mut lines, &row).expect("a row is plain data");
            lines.push(b'\n');
        }
        self.places.end_block(&block.type_counts);
        let lines = self.input_facts.without_login(&lines);
        draft.bytes.end += lines.len() as u64;
        let written = self.spool.write_all(&lines).map_err(|error| failure(&draft.route.endpoint, error));
        if written.is_err() {
            // A sheet that lacks some rejects must never be published.
            draft.bytes.end = draft.bytes.start;
        }
        written
    }

    /// Gives a row to an input that cannot be read, and is all that the reject file with this index holds.
    pub(crate) fn write_whole(&mut self, problem: &Problem, reject_file: Option<usize>) -> Result<()> {
        let reasons = vec![problem.words().to_string()];
        let row = SheetRow { place: "the whole file".into(), reasons, ..SheetRow::default() };
        self.write(problem.file(), SheetRows { rows: vec![row], ..SheetRows::default() }, reject_file, &[])
    }

    pub(crate) fn published(&self) -> &[Endpoint] {
        &self.published
    }
}

pub(super) fn failure(endpoint: &Endpoint, cause: io::Error) -> Error {
    Error::stopped(format!("cannot write the reject sheet to {endpoint}")).because(cause)
}
