//! Runs a do-file's commands, and keeps track of whether they run and of which data they work on.

use std::collections::HashMap;

use super::prefixes::{self, abbreviates};
use super::{names, recodes};
use crate::layout::LayoutText;
use crate::missing::{MissingCodes, Test, UNKNOWN_LINES};
use crate::tokens::{Cursor, Token, split_at_word};

/// The commands that replace the data in memory.
const LOADING: &str = "infix infile insheet import sysuse webuse odbc collapse contract xpose stack";

/// The data in memory.
#[derive(Clone, Copy, PartialEq)]
enum DataInMemory {
    /// That of the layout, as the commands so far have left it.
    Ours,
    /// It may hold some of ours.
    InDoubt,
    Other,
}

/// What a `preserve` keeps.
#[derive(Clone)]
struct Preserved<'a> {
    line: usize,
    data: DataInMemory,
    codes: MissingCodes<'a>,
}

pub(super) struct DoFileRun<'a> {
    layout: &'a LayoutText,
    /// The line of the command that reads our data.
    reading_line: usize,
    /// The variables as that command leaves them.
    codes_as_read: MissingCodes<'a>,
    /// How often that command has run.
    readings: usize,
    data: DataInMemory,
    /// Whether the commands from here on are sure to run.
    is_reached: bool,
    has_exited: bool,
    is_in_program: bool,
    programs: Vec<String>,
    preserved: Option<Preserved<'a>>,
    /// The files that our data was saved in, each with its revision if that is known.
    saved: HashMap<String, Option<usize>>,
}

impl<'a> DoFileRun<'a> {
    pub(super) fn new(layout: &'a LayoutText, reading_line: usize, codes: &MissingCodes<'a>) -> DoFileRun<'a> {
        DoFileRun {
            layout,
            reading_line,
            codes_as_read: codes.clone(),
            readings: 0,
            data: DataInMemory::Other,
            is_reached: true,
            has_exited: false,
            is_in_program: false,
            programs: Vec::new(),
            preserved: None,
            saved: HashMap::new(),
        }
    }

    fn is_reading(&self, command: &[Token<'_>]) -> bool {
        command[0].line == self.reading_line && command[0].is("infix infile")
    }

    /// Carries out a command, and says whether all of it is translated. An error is why it must be refused.
    pub(super) fn act(
        &mut self,
        command: &[Token<'_>],
        is_sure: bool,
        codes: &mut MissingCodes<'a>,
    ) -> Result<bool, String> {
        let (command, is_plain) = prefixes::bare(command);
        if command.is_empty() || self.has_exited {
            return Ok(false);
        }
        if self.is_reading(command) {
            return self.read_data(command, codes);
        }
        let is_sure = is_sure && is_plain && self.is_reached && !self.is_in_program;
        // A program may be called on any data.
        let is_ours = self.data != DataInMemory::Other || self.is_in_program;
        self.follow_flow(command, is_sure);
        if !self.is_in_program {
            self.follow_data(command, is_sure, codes);
        }
        if !is_ours {
            return Ok(false);
        }
        let is_sure = is_sure && self.data == DataInMemory::Ours;
        codes.has_unseen_code |= command[0].is("do run include");
        if let [word, condition @ ..] = command
            && word.is("keep drop")
            && condition.first().is_some_and(|first| first.is("if in"))
        {
            if self.saved.is_empty() && self.preserved.is_none() {
                let test = self.test(condition, codes).filter(|_| is_sure);
                return Ok(codes.keep_lines(if word.is("keep") { test } else { test.map(Test::negated) }, word.line));
            }
            // The data was kept whole, so this is a subset of the records, and what follows is not meant for all.
            self.data = DataInMemory::InDoubt;
        }
        names::act(command, is_sure, codes);
        recodes::act(self.layout, command, is_sure, codes)
    }

    /// Carries out the command that reads our data, which starts everything afresh.
    fn read_data(&mut self, command: &[Token<'_>], codes: &mut MissingCodes<'a>) -> Result<bool, String> {
        *codes = self.codes_as_read.clone();
        self.readings += 1;
        self.data = DataInMemory::Ours;
        self.is_reached = true;
        self.is_in_program = false;
        self.preserved = None;
        let (_, condition) = split_at_word(split_at_word(command, ",").0, "if in");
        let (condition, _) = split_at_word(condition, "using");
        let is_translated = condition.is_empty() || codes.keep_lines(self.test(condition, codes), command[0].line);
        if is_translated { Ok(true) } else { Err(UNKNOWN_LINES.into()) }
    }

    /// The test that `if` and its condition make. There is none once the file has been read twice, since each reading
    /// may keep other lines.
    fn test(&self, words: &[Token<'_>], codes: &MissingCodes<'_>) -> Option<Test> {
        let (_, condition) = words.split_first().filter(|(word, _)| word.is("if") && self.readings == 1)?;
        codes.condition(Cursor::new(self.layout, condition))
    }

    fn follow_flow(&mut self, command: &[Token<'_>], is_sure: bool) {
        match command {
            [word, kind, ..] if abbreviates(*word, "program", 2) && !kind.is("drop dir list") => {
                self.is_in_program = true;
                self.programs.extend(split_at_word(command, ",").0.last().map(|name| name.text.to_owned()));
            }
            [word] if word.is("end") => self.is_in_program = false,
            _ if self.is_in_program => {}
            [word, ..] if word.is("exit") && is_sure && self.readings > 0 => self.has_exited = true,
            [word, ..] if word.is("exit continue") || self.programs.iter().any(|name| name == word.text) => {
                self.is_reached = false;
            }
            _ => {}
        }
    }

    fn follow_data(&mut self, command: &[Token<'_>], is_sure: bool, codes: &mut MissingCodes<'a>) {
        let (main, options) = split_at_word(command, ",");
        let has_option = |name| options.iter().any(|option| option.is(name));
        let data = match main {
            [word, rest @ ..] if abbreviates(*word, "save", 2) || word.is("saveold") => {
                let file = file(rest);
                if self.data != DataInMemory::Other {
                    self.saved.insert(file, Some(codes.revision).filter(|_| self.data == DataInMemory::Ours));
                } else if is_sure {
                    self.saved.remove(&file);
                }
                return;
            }
            [word] if word.is("preserve") => {
                self.preserved = Some(Preserved { line: word.line, data: self.data, codes: codes.clone() });
                return;
            }
            [word] if word.is("restore") => {
                let kept = if has_option("preserve") { self.preserved.clone() } else { self.preserved.take() };
                let Some(Preserved { data, codes: kept, .. }) = kept.filter(|_| !has_option("not")) else { return };
                // Revision numbers will be used again from here, so those of the files saved since no longer tell.
                let outdated = self.saved.values_mut().filter(|revision| **revision > Some(kept.revision));
                outdated.for_each(|revision| *revision = None);
                *codes = kept;
                data
            }
            [word, rest @ ..] if abbreviates(*word, "use", 1) => self.saved_data(rest, codes),
            [word, rest @ ..] if word.is("append merge joinby cross") && self.data == DataInMemory::Other => {
                let files = split_at_word(rest, "using").1.get(1..).unwrap_or_default();
                let mut files = files.chunk_by(|token, next| token.touches(*next));
                if files.all(|file| self.saved_data(file, codes) == DataInMemory::Other) {
                    DataInMemory::Other
                } else {
                    DataInMemory::InDoubt
                }
            }
            [word, ..] if word.is("merge") && has_option("update") => DataInMemory::InDoubt,
            [word, ..] if word.is("frame cwf") => DataInMemory::InDoubt,
            [word, ..] if word.is(LOADING) => DataInMemory::Other,
            [word, rest @ ..] if word.is("clear") && rest.iter().all(|what| what.is("all *")) => DataInMemory::Other,
            _ => return,
        };
        self.data = if is_sure || data == self.data { data } else { DataInMemory::InDoubt };
    }

    /// What a file holds. A name with a macro in it may be that of any file.
    fn saved_data(&self, words: &[Token<'_>], codes: &MissingCodes<'_>) -> DataInMemory {
        let file = file(words);
        let is_vague = |name: &String| name.contains(['`', '$']);
        match self.saved.get(&file) {
            Some(&revision) if revision == Some(codes.revision) => DataInMemory::Ours,
            Some(_) => DataInMemory::InDoubt,
            None if self.saved.keys().any(|name| is_vague(name) || is_vague(&file)) => DataInMemory::InDoubt,
            None => DataInMemory::Other,
        }
    }

    /// The line of a `preserve` that is never restored, if something has changed since.
    pub(super) fn unrestored(&self, codes: &MissingCodes<'_>) -> Option<usize> {
        let Preserved { line, codes: kept, .. } = self.preserved.as_ref()?;
        (kept.revision != codes.revision).then_some(*line)
    }
}

/// The name of the file that `save` or `use` names, without its folders and its extension.
fn file(words: &[Token<'_>]) -> String {
    let words = split_at_word(words, "using").1.get(1..).unwrap_or(words);
    let words = split_at_word(words, "if in").0;
    let path: String = words.iter().map(|word| word.string().unwrap_or(word.text.into())).collect();
    path.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".dta").to_owned()
}
