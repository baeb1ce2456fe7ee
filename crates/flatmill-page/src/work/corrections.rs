//! The corrections that a test reads its file with, and what comes of each.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use flatmill_core::blocks::KEPT_VALUE_CHARS;
use flatmill_core::cleanse::{CorrectedCell, Correction};
use flatmill_core::job::Feature;
use flatmill_core::plan::Plan;
use flatmill_core::problem::{Excerpt, Place, PlacedCell, Problem, Secrecy};
use flatmill_core::sink::{Settled, Verdict};
use flatmill_core::value::column::value_at;
use serde::{Deserialize, Serialize};

use super::text::LINE_CHARS;
use super::tree::Tree;
use crate::digest::digest;

/// The keys of `[input]` and of a record type on which the number of a line or of a record depends.
const INPUT_KEYS: [&str; 6] = ["format", "header_bytes", "line_separator", "record_length", "message", "sheet"];
const RECORD_KEYS: [&str; 5] = ["path", "segment", "when", "parent", "ignore"];

/// What can be corrected of a problem. The page sends it back with the new text.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Target {
    file: String,
    line: u64,
    index: u64,
    /// In decimal digits, since JavaScript holds no such number exactly.
    fingerprint: String,
    /// See [`numbering`].
    numbering: String,
    cell: Option<TargetCell>,
    /// Whether the whole line can be retyped.
    is_line: bool,
    /// The line with nothing masked, if it can be retyped.
    #[serde(default)]
    text: Option<String>,
    /// Whether the line may hold a sensitive value, and so is shown only in the box in which it is typed.
    #[serde(default)]
    is_sensitive: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetCell {
    record: String,
    field: String,
    source: String,
    /// What there is to type over, with nothing masked.
    text: String,
    /// Whether it is a stored number.
    is_number: bool,
    #[serde(default)]
    is_sensitive: bool,
}

/// With no `cell` in its target, the text is that of the whole line.
#[derive(Deserialize)]
pub(crate) struct AskedCorrection {
    target: Target,
    text: String,
}

#[derive(Clone, Default, Serialize)]
pub(super) struct Outcome {
    refusal: Option<String>,
    /// The verdict on its record, if the run came to that.
    verdict: Option<Verdict>,
    /// The corrected field's value in the record's clean row.
    value: Option<String>,
}

pub(super) struct Corrections {
    pub list: Arc<[Correction]>,
    numbering: String,
    has_lines: bool,
    /// The names of the fields that are masked.
    sensitive: HashSet<String>,
}

/// Tells apart the jobs under which a line's number, or a record's `_index`, may mean another record.
fn numbering(toml: &str, has_lines: bool) -> String {
    let Some(job) = Tree::parse(toml) else { return String::new() };
    let values = |table: &Tree, keys: &[&str]| Vec::from_iter(keys.iter().map(|key| table.get(key).cloned()));
    let records = job.list("record").iter().filter(|_| !has_lines).map(|record| values(record, &RECORD_KEYS));
    let input = job.get("input").map_or(vec![None; INPUT_KEYS.len()], |input| values(input, &INPUT_KEYS));
    digest(serde_json::json!([input, job.get("preprocess"), Vec::from_iter(records)]).to_string())
}

impl Corrections {
    pub(super) fn new(asked: Vec<AskedCorrection>, toml: &str, plan: &Plan) -> Corrections {
        let has_lines = plan.job.input.format.has(Feature::Lines);
        let numbering = numbering(toml, has_lines);
        let correction = |AskedCorrection { target, text }| {
            let Target { file, line, index, fingerprint, numbering: its_numbering, cell, .. } = target;
            let cell =
                cell.map(|cell| CorrectedCell { record_type: cell.record, field: cell.field, source: cell.source });
            let fingerprint = fingerprint.parse().unwrap_or_default();
            let correction = Correction { file, line, index, fingerprint, cell, text, outcome: OnceLock::new() };
            if its_numbering != numbering {
                correction.refuse("the job now divides the file in another way");
            }
            correction
        };
        let labels = plan.cleanser.rules.iter().flat_map(|rules| &rules.fields).map(|field| &field.label);
        let sensitive = labels.filter(|label| label.secrecy != Secrecy::Open).map(|label| label.name.clone()).collect();
        Corrections { list: asked.into_iter().map(correction).collect(), numbering, has_lines, sensitive }
    }

    /// `None` unless the page has all of the problem's cell or line, since the rest would be lost in retyping it.
    pub(super) fn target(&self, problem: &Problem) -> Option<Target> {
        let place = Place::of(problem)?;
        // A box shows no line end, and a problem keeps only the start of a long value.
        let is_typable = |text: &str| !text.contains(['\r', '\n']);
        let cell = || {
            let PlacedCell { source, number } = place.cell.as_ref()?;
            let text = number.as_deref().or(place.value.as_deref()).unwrap_or_default();
            // A layout masks the values of its own sensitive fields, and then the stars are all that is known.
            let is_masked = text.contains('*') && !place.text.contains(text);
            (text.chars().count() < KEPT_VALUE_CHARS && is_typable(text) && !is_masked).then_some(TargetCell {
                record: problem.record()?.into(),
                field: problem.field()?.into(),
                source: source.to_string(),
                text: text.into(),
                is_number: number.is_some(),
                is_sensitive: self.sensitive.contains(problem.field()?) || place.value.as_deref() != problem.value(),
            })
        };
        let is_line = place.is_line && place.text.len() < LINE_CHARS && is_typable(&place.text);
        let target = Target {
            file: problem.file().into(),
            line: problem.line(),
            index: place.index,
            fingerprint: place.fingerprint.to_string(),
            numbering: self.numbering.clone(),
            cell: cell(),
            is_line,
            text: is_line.then(|| place.text.clone()),
            is_sensitive: !self.sensitive.is_empty() || Excerpt::of(problem).is_some_and(|it| it.text != place.text),
        };
        (target.cell.is_some() || target.is_line).then_some(target)
    }

    /// Notes the verdicts on those of a block's records that were corrected.
    pub(super) fn note(&self, settled: &Settled, outcomes: &mut [Outcome]) {
        let detail = &settled.detail;
        for (correction, outcome) in self.list.iter().zip(outcomes).filter(|(it, _)| *it.file == *settled.origin.name) {
            let by_line = || detail.types.binary_search_by_key(&correction.line, |record| record.line).ok();
            let index = match self.has_lines {
                true => by_line().map(|at| detail.first_index + at as u64),
                false => Some(correction.index),
            };
            let Some((index, verdict)) = index.and_then(|index| Some((index, detail.verdict(index)?))) else {
                continue;
            };
            outcome.verdict = Some(verdict);
            outcome.value = settled.batches.iter().zip(&detail.rows).find_map(|(batch, rows)| {
                let row = rows.iter().position(|row| row.index == index)?;
                Some(value_at(batch.column_by_name(&correction.cell.as_ref()?.field)?, row).to_string())
            });
        }
    }

    /// Says why each correction that was not made was not. `is_read` says whether the run came to the file's end.
    pub(super) fn conclude(&self, outcomes: &mut [Outcome], is_read: bool) {
        for (correction, outcome) in self.list.iter().zip(outcomes) {
            if is_read {
                correction.refuse("the job no longer reads its record");
            }
            outcome.refusal = correction.outcome.get().and_then(|made| made.clone().err());
        }
    }

    pub(super) fn any_refused(&self) -> bool {
        self.list.iter().any(Correction::is_refused)
    }
}
