//! Knows the files that a job writes, on any night, so that no glob takes one for an input.

use std::collections::HashSet;
use std::sync::LazyLock;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::Piece;
use flatmill_io::file::{Identity, standard_identities};
use flatmill_io::store::{Glob, Location, Wildcard};
use regex::Regex;

use crate::place::{Place, Template, Words};
use crate::rejects::{REASONS, reasons_of};

/// What stands for each word while a path is made canonical. No path in a job holds a control character.
const INPUT: &str = "\u{1}";
const FOLDER: &str = "\u{2}";
const RECORD: &str = "\u{3}";
const TIMESTAMP: &str = "\u{4}";

/// A name with something that a run adds before its first dot: a number, a time or `resubmitted`.
static SUFFIXED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.*/[^/.]+)-(\d+|\d{8}T\d{6}Z|resubmitted)((?:\.[^/]*)?)$").expect("the pattern is valid")
});

#[derive(Default)]
pub struct OwnFiles {
    /// The job, the report, the repairs, and what standard output and standard error lead to.
    files: HashSet<Identity>,
    paths: Vec<OwnPath>,
    archive: Option<Template>,
    /// Whether the run is there to read reject files, so that only their reasons are passed over.
    pub resubmits: bool,
    /// The last part of each input's path, which says what an input may be called.
    input_names: Vec<Wildcard>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Output,
    Rejects,
}

struct OwnPath {
    template: Template,
    role: Role,
    /// The parts of its canonical path, but for the last.
    folders: Vec<String>,
    pattern: Regex,
}

/// The pattern of the canonical paths that `template` can give, and the path with its words marked.
fn pattern_of(template: &Template, records: &[&str]) -> Option<(Regex, String)> {
    let words = Words { input: INPUT.into(), folder: FOLDER.into() };
    let marked = template.fill_all(&words, RECORD, TIMESTAMP).location()?.canonical();
    let records: Vec<_> = records.iter().map(|name| regex::escape(name)).collect();
    let pattern = regex::escape(&marked)
        .replace(INPUT, "([^/]+)")
        .replace(FOLDER, "[^/]+")
        .replace(RECORD, &format!("(?i:{})", records.join("|")))
        .replace(TIMESTAMP, r"(?i:\d{8}T\d{9}Z)");
    Some((Regex::new(&format!("^{pattern}$")).ok()?, marked))
}

impl OwnFiles {
    pub fn new(archive: Option<Template>) -> OwnFiles {
        OwnFiles { files: [1, 2].into_iter().flat_map(standard_identities).collect(), archive, ..OwnFiles::default() }
    }

    pub fn add_file(&mut self, place: &Place) {
        self.files.extend(place.file().into_iter().flat_map(Location::identities));
    }

    /// `records` are what `{record}` may stand for.
    pub fn add_output(&mut self, template: Template, records: &[&str]) {
        self.add_path(template, Role::Output, records);
    }

    pub fn add_rejects(&mut self, template: Template, records: &[&str]) {
        self.add_path(template, Role::Rejects, records);
    }

    fn add_path(&mut self, template: Template, role: Role, records: &[&str]) {
        let Some((pattern, marked)) = pattern_of(&template, records) else { return };
        let mut folders: Vec<_> = marked.split('/').map(String::from).collect();
        folders.pop();
        self.paths.push(OwnPath { template, role, folders, pattern });
    }

    pub(super) fn among<'g>(self, globs: impl Iterator<Item = &'g Glob>) -> OwnFiles {
        OwnFiles { input_names: globs.map(|glob| glob.last.clone()).collect(), ..self }
    }

    /// Whether a file that `glob` matches is one of them. It is an error if that cannot be told.
    pub(super) fn has(&self, file: &Location, glob: &Glob) -> Result<bool> {
        if file.identities().iter().any(|identity| self.files.contains(identity)) || self.is_archived(file) {
            return Ok(true);
        }
        if self.resubmits {
            return Ok(file.name().to_string_lossy().ends_with(REASONS)
                && !reasons_of(file).exists().unwrap_or(false)
                && self.is_paired(file, true));
        }
        let canonical = file.canonical();
        for path in &self.paths {
            if self.wrote(path, file, &canonical, glob)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_archived(&self, file: &Location) -> bool {
        let Some(archive) = self.archive.as_ref().map(|archive| archive.beside(file)) else { return false };
        let folder = file.folder().canonical();
        match archive.has(Piece::Timestamp) {
            true => pattern_of(&archive, &[]).is_some_and(|(pattern, _)| pattern.is_match(&folder)),
            false => archive.pattern().location().is_some_and(|archive| archive.canonical() == folder),
        }
    }

    fn wrote(&self, path: &OwnPath, file: &Location, canonical: &str, glob: &Glob) -> Result<bool> {
        let companions: &[&str] = if path.role == Role::Rejects { &[REASONS] } else { &["-journal", "-wal", "-shm"] };
        let main = companions.iter().find_map(|ending| canonical.strip_suffix(ending));
        // Each name that the file may have had before a run added to it, and whether only a number was added.
        let mut names: Vec<_> = main.into_iter().chain([canonical]).map(|name| (name.to_owned(), false)).collect();
        let mut next = 0;
        while let Some((name, _)) = names.get(next) {
            let shorter = SUFFIXED
                .captures(name)
                .map(|parts| (format!("{}{}", &parts[1], &parts[3]), parts[2].parse::<u64>().is_ok()));
            names.extend(shorter);
            next += 1;
        }
        let matches: Vec<_> =
            names.iter().filter_map(|(name, is_numbered)| Some((path.pattern.captures(name)?, *is_numbered))).collect();
        if matches.is_empty() {
            return Ok(false);
        }
        let depth = glob.start.canonical().split('/').count();
        let has_own_folder =
            path.folders.iter().skip(depth).any(|part| !part.contains(INPUT) && !part.contains(FOLDER));
        if has_own_folder && path.template.by_input()
            || path.role == Role::Rejects && self.is_paired(file, main.is_some())
        {
            return Ok(true);
        }
        if !path.template.by_input() {
            // A sender may number its files too.
            return Ok(matches.iter().any(|(_, is_numbered)| !is_numbered));
        }
        let unclear = || {
            let (path, advice) = (path.template.pattern(), "write to a folder of its own, or narrow the glob");
            Err(Error::stopped(format!("{file} may be an input, or what an earlier run wrote to {path}: {advice}")))
        };
        if !path.template.has(Piece::Input) {
            let from = |folder: &Location| path.template.fill(&Words::of(&folder.join("_").shown()), "");
            let mut places = glob.folders.iter().map(from);
            let is_known = places
                .any(|place| place.file().is_some_and(|own| names.iter().any(|(name, _)| *name == own.canonical())));
            return if is_known || !path.template.by_record() && !path.template.has(Piece::Timestamp) {
                Ok(is_known)
            } else {
                unclear()
            };
        }
        let sources = matches.iter().filter_map(|(parts, _)| parts.get(1)).map(|source| source.as_str());
        let is_renamed = |source: &&str| !names.iter().any(|(name, _)| name.ends_with(&format!("/{source}")));
        let may_be_input = |source: &&str| self.input_names.iter().any(|name| name.matches(source.as_ref()));
        let sources: Vec<_> = sources.filter(is_renamed).filter(may_be_input).collect();
        if sources.is_empty() || sources.iter().any(|source| self.has_input(source, file, glob)) {
            return Ok(!sources.is_empty());
        }
        unclear()
    }

    /// Whether a file is a reject file with its reasons, or the reasons of one.
    fn is_paired(&self, file: &Location, is_reasons: bool) -> bool {
        let rejects = file.renamed(|name| name.strip_suffix(REASONS).unwrap_or(name).into());
        let exists = |file: Location| file.exists().unwrap_or(false);
        exists(reasons_of(file)) || is_reasons && exists(rejects)
    }

    /// Whether an input of this name lies where the glob looks, or in the archive.
    fn has_input(&self, name: &str, near: &Location, glob: &Glob) -> bool {
        let archive = self.archive.as_ref().map(|archive| archive.beside(near).pattern());
        let mut folders = [near.folder()]
            .into_iter()
            .chain(archive.and_then(|place| place.location().cloned()))
            .chain(glob.folders.iter().cloned());
        folders.any(|folder| folder.join(name).exists().unwrap_or(false))
    }
}
