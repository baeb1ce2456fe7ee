//! As much of a job as can be read, valid or not.

use flatmill_core::format::lines::{Lines, Measure};
use flatmill_core::format::xml;
use flatmill_core::job::{At, Column, Feature, Field, Input, InputFormat, Rule, When};
use flatmill_core::layout::{TextTest, compile_pattern, sketch_slots};
use flatmill_core::plan::sketch;
use flatmill_core::preprocess::Rules;
use flatmill_core::value::Reach;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::check::check;
use super::input_file::{FileKind, InputFile};
use super::tree::{Entries, Tree};

pub(crate) struct Sketch {
    pub input: Input,
    pub lines: Lines,
    /// The pre-processing rules up to the first invalid one, whether or not pre-processing is enabled.
    pub rules: Rules,
    pub enabled: bool,
    /// The headings that a valid job looks for in a workbook.
    pub headings: Vec<String>,
    /// For each record type of a fixed-width job: the tests of its `when`, or `None` if they are not finished.
    codes: Vec<Option<Vec<CodeTest>>>,
}

struct CodeTest {
    offset: usize,
    wanted: TextTest,
}

impl Sketch {
    /// `head` is the start of the file, which may name its own encoding.
    pub(crate) fn new(text: &str, file: &InputFile, head: &[u8]) -> Sketch {
        let tree = Tree::parse(text).unwrap_or(Tree::Table(Entries::default()));
        let mut input = input_of(&tree);
        if input.format == InputFormat::Xml && input.encoding.is_none() {
            input.encoding = xml::encoding(head).map(|encoding| encoding.name().into());
        }
        let preprocess = tree.get("preprocess");
        let rules: Vec<Rule> = preprocess.iter().flat_map(|table| table.list("rules")).map_while(read).collect();
        let (mut lines, mut rules) = sketch::text(&input, &rules);
        let enabled = preprocess.and_then(|table| table.get("enabled")) != Some(&Tree::Flag(false));

        let is_unread = || check(text).ok().and_then(|plan| file.recall(&plan).ok()?).is_some_and(|it| it.is_unread);
        if file.kind == FileKind::Rejects && !is_unread() {
            lines.ends = if enabled { rules.ends_after(lines.ends) } else { lines.ends };
            rules = rules.for_rejects();
        }
        let records = if input.format == InputFormat::Fixed { tree.list("record") } else { &[] };
        let codes = records.iter().map(|record| record.list("when").iter().map(CodeTest::new).collect()).collect();
        let plan = input.format.has(Feature::Sheets).then(|| check(text).ok()).flatten();
        let headings = plan.iter().flat_map(|plan| plan.wanted_columns()).flat_map(Column::headings).cloned();
        Sketch { input, lines, rules, enabled, headings: headings.collect(), codes }
    }

    /// The record type that a line's code gives it. It serves where the engine has not said, and knows no parents.
    pub(super) fn type_by_code(&self, line: &[u8], measure: Measure) -> Option<u16> {
        let passes = |test: &CodeTest| {
            test.passes(&measure.encoding.decode_lossy(&line[measure.offset_or_end(line, test.offset)..]))
        };
        let first_with =
            |fits: &dyn Fn(&[CodeTest]) -> bool| self.codes.iter().position(|tests| tests.as_deref().is_some_and(fits));
        let by_code = first_with(&|tests| !tests.is_empty() && tests.iter().all(passes));
        by_code.or_else(|| first_with(&<[CodeTest]>::is_empty))?.try_into().ok()
    }
}

impl CodeTest {
    fn new(when: &Tree) -> Option<CodeTest> {
        let when: When = read(when)?;
        let wanted = match (when.equals, when.matches) {
            (Some(texts), _) => TextTest::OneOf(texts.to_vec()),
            (_, pattern) => {
                TextTest::Matches(compile_pattern(&pattern?, Reach::Start, "matches", &At::default()).ok()?)
            }
        };
        Some(CodeTest { offset: when.start?.checked_sub(1)? as usize, wanted })
    }

    /// `rest` is the line from the test's offset on.
    fn passes(&self, rest: &str) -> bool {
        match &self.wanted {
            TextTest::OneOf(texts) => texts.iter().any(|text| format!("{rest:0$}", text.len()).starts_with(text)),
            TextTest::Matches(pattern) => pattern.is_match(rest),
        }
    }
}

fn input_of(job: &Tree) -> Input {
    job.get("input").map(readable).unwrap_or_default()
}

/// Where the fields of each table of a section lie. The section is "record" or "header".
pub(crate) fn field_positions(job: &Tree, section: &str) -> Vec<Vec<Value>> {
    let has_positions = section == "header" || input_of(job).format == InputFormat::Fixed;
    job.list(section).iter().map(|table| positions_in(table, has_positions)).collect()
}

/// `holder` is a record, a header or a group.
fn positions_in(holder: &Tree, has_positions: bool) -> Vec<Value> {
    let written = holder.list("fields");
    let fields: Vec<Field> = written.iter().map(readable).collect();
    let positions = written.iter().zip(sketch_slots(&fields)).map(|(field, slot)| {
        let slot = slot.filter(|_| has_positions);
        json!({
            "start": slot.map(|slot| slot.offset + 1),
            "width": slot.and_then(|slot| slot.width),
            "fields": positions_in(field, has_positions),
        })
    });
    positions.collect()
}

fn read<T: DeserializeOwned>(tree: &Tree) -> Option<T> {
    T::deserialize(json!(tree)).ok()
}

/// A table without the keys that cannot be read.
fn readable<T: DeserializeOwned + Default>(table: &Tree) -> T {
    let of = |entries: Vec<(String, Tree)>| read::<T>(&Tree::Table(Entries(entries)));
    let is_readable = |entry: &&(String, Tree)| of(vec![(*entry).clone()]).is_some();
    read(table).or_else(|| of(table.entries().iter().filter(is_readable).cloned().collect())).unwrap_or_default()
}
