//! Follows the data that was read through the steps after it, by the names of their data sets.

use std::collections::HashSet;
use std::ops::Range;

use flatmill_core::error::Result;

use super::recodes::{Recodes, RecordReads};
use super::syntax::{is_assignment, is_boundary, step_end};
use crate::missing;
use crate::tokens::{Token, split_at_word, written};

/// A data set as a statement names it.
struct DataSet<'a> {
    /// In lower case, and without the library WORK.
    name: String,
    options: &'a [Token<'a>],
}

/// The data sets that come from the data that was read.
#[derive(Default)]
struct Descendants {
    /// The names of those that hold it just as the statements so far have left it.
    current: HashSet<String>,
    /// The names of all that may hold some of it, without their libraries.
    related: HashSet<String>,
}

/// Runs the step that has the INPUT, and each later one that works on its data.
pub(super) fn follow(recodes: &mut Recodes<'_>, first: Range<usize>, reading: RecordReads) -> Result<()> {
    let statements = recodes.statements;
    let mut descendants = Descendants::default();
    let mut end = first.end;
    let is_sure = true;
    descendants.data_step(recodes, first, reading, is_sure)?;
    recodes.reads_file = false;
    while let Some(start) = (end..statements.len()).find(|&at| is_boundary(&statements[at])) {
        end = step_end(statements, start);
        if statements[start][0].is("data") {
            descendants.later_step(recodes, start..end)?;
        } else if statements[start][0].is("proc") {
            descendants.procedure(recodes, start..end);
        }
    }
    Ok(())
}

impl Descendants {
    fn later_step(&mut self, recodes: &mut Recodes<'_>, step: Range<usize>) -> Result<()> {
        let statements = recodes.statements;
        let sources = |at: usize| source_list(&statements[at]).map(data_sets).unwrap_or_default();
        let sets: Vec<_> = step.clone().flat_map(|at| sources(at).into_iter().map(move |set| (at, set))).collect();
        let Some((at, ours)) = sets.iter().find(|(_, set)| self.may_hold(&set.name)) else {
            self.current.remove(LAST);
            self.related.remove(LAST);
            for DataSet { name, .. } in data_sets(&statements[step.start][1..]) {
                if self.current.remove(&name) {
                    self.related.remove(member(&name));
                }
            }
            return Ok(());
        };
        let is_plain = statements[*at][0].is("set") && sets.len() == 1;
        let is_sure = is_plain && self.current.contains(&ours.name);
        let before = recodes.codes.revision;
        recodes.apply_options(ours.options);
        recodes.is_subset = statements[step.clone()].iter().flatten().any(|word| word.is("where"));
        self.outdate(recodes, before);
        let reading = RecordReads { statements: vec![*at; recodes.codes.variables.len()], ..RecordReads::default() };
        self.data_step(recodes, step, reading, is_sure)
    }

    fn data_step(
        &mut self,
        recodes: &mut Recodes<'_>,
        step: Range<usize>,
        reading: RecordReads,
        is_sure: bool,
    ) -> Result<()> {
        let statements = &recodes.statements[step.clone()];
        let before = recodes.codes.revision;
        recodes.step(step, reading, is_sure)?;
        let made = if statements[0][0].is("data") { data_sets(&statements[0][1..]) } else { Vec::new() };
        if let [only] = &made[..] {
            recodes.apply_options(only.options);
        } else if made.iter().any(|set| set.options.iter().any(|word| word.is("rename"))) {
            recodes.codes.lose_names(|_| true);
        }
        self.outdate(recodes, before);
        let is_whole = is_sure && !recodes.is_subset && made.len() == 1;
        for name in made.into_iter().map(|set| set.name).chain([LAST.into()]) {
            self.related.insert(member(&name).into());
            _ = if is_whole { self.current.insert(name) } else { self.current.remove(&name) };
        }
        Ok(())
    }

    /// Once a statement has changed something, the data sets that were made before it are no longer current.
    fn outdate(&mut self, recodes: &Recodes<'_>, revision: usize) {
        if recodes.codes.revision != revision {
            self.current.clear();
        }
    }

    /// A procedure is not translated, so whatever it names may hold the data, and SQL may have changed it.
    fn procedure(&mut self, recodes: &mut Recodes<'_>, step: Range<usize>) {
        let statements = &recodes.statements[step];
        let words = || statements.iter().flatten();
        let names_data = words().any(|word| self.related.contains(&word.text.to_lowercase()));
        if !names_data && statements[0].iter().any(|word| word.is("data format sql")) {
            return;
        }
        self.related.extend(words().filter_map(|word| word.name()).map(str::to_lowercase));
        if words().any(|word| word.is("out create update change")) {
            self.current.remove(LAST);
        }
        if statements[0].iter().any(|word| word.is("sql")) {
            for statement in statements.iter().filter(|statement| statement[0].is("create update")) {
                self.current.clear();
                if gives_null(statement) {
                    recodes.refusals.push((statement[0].line, missing::untranslated("a variable")));
                }
            }
        }
        if words().any(|word| word.is("rename as")) {
            recodes.codes.lose_names(|_| true);
        }
    }

    /// Whether a data set may hold some of the data. A name with a macro variable or a range may mean any data set.
    fn may_hold(&self, name: &str) -> bool {
        let is_vague = |name: &str| name.contains(['&', '%', ':', '-', '"', '\'']);
        self.related.contains(member(name)) || is_vague(name) || self.related.iter().any(|name| is_vague(name))
    }
}

/// What SAS calls the data set that was made last.
const LAST: &str = "_last_";

fn member(name: &str) -> &str {
    name.rsplit_once('.').filter(|_| !name.contains('&')).map_or(name, |(_, member)| member)
}

/// Whether an SQL statement has a missing value as a result.
fn gives_null(statement: &[Token<'_>]) -> bool {
    let (results, _) = split_at_word(statement, "from where");
    let is_null = |word: &Token<'_>| word.is(". null") || word.string().is_some_and(|text| text.trim().is_empty());
    results.windows(2).any(|two| two[0].is("nullif") || (two[0].is("= then else ,") && is_null(&two[1])))
}

/// The list of data sets that a SET, MERGE, UPDATE or MODIFY statement reads.
fn source_list<'a>(statement: &'a [Token<'a>]) -> Option<&'a [Token<'a>]> {
    let starts_action = |at: usize| statement[..at].last().is_none_or(|before| before.is("then else"));
    let reads = |&at: &usize| statement[at].is("set merge update modify") && !is_assignment(&statement[at..]);
    (0..statement.len()).filter(reads).find(|&at| starts_action(at)).map(|at| &statement[at + 1..])
}

/// A list such as `work.a (drop = x) b end = last`. With no name, it is the data set that was made last.
fn data_sets<'a>(mut list: &'a [Token<'a>]) -> Vec<DataSet<'a>> {
    let mut sets = Vec::new();
    while list.first().is_some_and(|first| !first.is("/")) && !is_assignment(list) {
        let length = list.chunk_by(|token, next| token.touches(*next) && !next.is("(")).next().map_or(1, <[_]>::len);
        let name = written(&list[..length]).to_lowercase();
        let mut options = &list[..0];
        list = &list[length..];
        if list.first().is_some_and(|open| open.is("(")) {
            (options, list) = split_at_word(&list[1..], ")");
            list = list.get(1..).unwrap_or_default();
        }
        sets.push(DataSet { name: name.strip_prefix("work.").unwrap_or(&name).into(), options });
    }
    if sets.is_empty() {
        sets.push(DataSet { name: LAST.into(), options: &[] });
    }
    sets
}
