//! Recognises the files that a job writes, in this run or an earlier one, so that no glob takes one for an input.
//!
//! To pass over a sender's file would be worse than to read one of the job's own. So where both kinds may lie in one
//! folder, it is not enough that a file's name fits an output's template.

use std::collections::HashSet;
use std::sync::LazyLock;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::PathToken;
use flatmill_io::file::{Identity, standard_identities};
use flatmill_io::store::{Glob, Location, Wildcard};
use regex::Regex;

use crate::endpoint::{Endpoint, InputWords, Template};
use crate::output::{is_manifest, lake_of};
use crate::rejects::{is_sheet, reasons_beside, reasons_of, rejects_of};

/// What stands for each word while a path is made canonical. No path in a job holds a control character.
const INPUT: &str = "\u{1}";
const FOLDER: &str = "\u{2}";
const RECORD: &str = "\u{3}";
const TIMESTAMP: &str = "\u{4}";

/// What SQLite adds to a database's name for the files beside it.
const JOURNALS: [&str; 3] = ["-journal", "-wal", "-shm"];

/// A path with something that a run adds before the first dot of a name: a number, a time or `resubmitted`.
static SUFFIXED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.*/[^/.]+)-(\d+|\d{8}[Tt]\d{6}[Zz]|resubmitted)((?:\.[^/]*)?)$").expect("the pattern is valid")
});

#[derive(Default)]
pub(crate) struct OwnFiles {
    /// The job, the report, the repairs, and what standard output and standard error lead to.
    files: HashSet<Identity>,
    outputs: Vec<OwnPath>,
    rejects: Vec<OwnPath>,
    sheets: Vec<OwnPath>,
    archive: Option<Template>,
    /// Whether the run is there to read reject files.
    pub resubmits: bool,
    /// Whether even an output with one fixed name gets a number, as it does under `once`.
    pub numbers_outputs: bool,
    /// The last part of each input's path, which says what an input may be called.
    input_names: Vec<Wildcard>,
    /// The names of the files that those paths match, and of their folders.
    found_names: HashSet<String>,
    found_folders: HashSet<String>,
}

/// The canonical paths that a template can give.
struct OwnPath {
    template: Template,
    /// The parts of the path before its name, with the words marked.
    folders: Vec<String>,
    /// It captures what `{input}` stands for or, in a path without that, `{folder}`.
    pattern: Regex,
}

/// A path that a file may have had before a run added to its name.
struct UnsuffixedPath {
    path: String,
    /// Whether what was added last is a bare number, as a sender may add too.
    is_numbered: bool,
}

impl OwnPath {
    /// `records` are what `{record}` may stand for.
    fn new(template: Template, records: &[&str]) -> Option<OwnPath> {
        let words = InputWords { input: INPUT.into(), folder: FOLDER.into() };
        let marked = template.fill_all(&words, RECORD, TIMESTAMP).location()?.canonical();
        let records: Vec<_> = records.iter().map(|name| regex::escape(name)).collect();
        let pattern = regex::escape(&marked)
            .replace(INPUT, "([^/]+)")
            .replace(FOLDER, if template.has(PathToken::Input) { "[^/]+" } else { "([^/]+)" })
            .replace(RECORD, &format!("(?:{})", records.join("|")))
            .replace(TIMESTAMP, r"\d{8}T\d{9}Z");
        // There, canonical paths are in lower case.
        let flags = if cfg!(any(windows, target_os = "macos")) { "(?i)" } else { "" };
        let mut folders: Vec<_> = marked.split('/').map(String::from).collect();
        folders.pop();
        Some(OwnPath { template, folders, pattern: Regex::new(&format!("{flags}^{pattern}$")).ok()? })
    }

    fn fits(&self, plain: &UnsuffixedPath) -> bool {
        self.pattern.is_match(&plain.path)
    }

    /// Whether it leads to a folder of its own under the one where `glob` starts.
    fn has_own_folder(&self, glob: &Glob) -> bool {
        let depth = glob.start.canonical().split('/').count();
        self.folders.iter().skip(depth).any(|part| !part.contains(INPUT) && !part.contains(FOLDER))
    }

    /// What `{input}` or `{folder}` may have stood for in one of `names`. The file's own name does not count.
    fn sources<'p>(&self, names: &'p [UnsuffixedPath]) -> Vec<&'p str> {
        let is_own_name = |word: &&str| names.iter().any(|plain| plain.path.rsplit('/').next() == Some(word));
        let words = names.iter().filter_map(|plain| Some(self.pattern.captures(&plain.path)?.get(1)?.as_str()));
        // The command for a resubmission adds this behind the word.
        let words =
            words.filter(|word| !is_own_name(word)).map(|word| word.split("-resubmitted").next().unwrap_or(word));
        words.collect()
    }
}

/// The suffixes that a run may have added to a name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Suffixes {
    /// A number or `resubmitted`.
    OfOutputs,
    /// Those, or the time under which an older reject file is set aside.
    OfRejects,
}

/// `path`, followed by what is left of it as its suffixes are removed one by one.
fn plain_names(path: &str, suffixes: Suffixes) -> Vec<UnsuffixedPath> {
    let shorter = |plain: &UnsuffixedPath| {
        let parts = SUFFIXED.captures(&plain.path)?;
        let is_numbered = parts[2].bytes().all(|byte| byte.is_ascii_digit());
        let is_time = !is_numbered && &parts[2] != "resubmitted";
        (suffixes == Suffixes::OfRejects || !is_time)
            .then(|| UnsuffixedPath { path: format!("{}{}", &parts[1], &parts[3]), is_numbered })
    };
    std::iter::successors(Some(UnsuffixedPath { path: path.into(), is_numbered: false }), shorter).collect()
}

fn exists(file: &Location) -> bool {
    file.exists().unwrap_or(false)
}

impl OwnFiles {
    pub(crate) fn new(archive: Option<Template>) -> OwnFiles {
        OwnFiles { files: [1, 2].into_iter().flat_map(standard_identities).collect(), archive, ..OwnFiles::default() }
    }

    pub(crate) fn add_file(&mut self, endpoint: &Endpoint) {
        self.files.extend(endpoint.file().into_iter().flat_map(Location::identities));
    }

    pub(crate) fn add_output(&mut self, template: Template, records: &[&str]) {
        self.outputs.extend(OwnPath::new(template, records));
    }

    pub(crate) fn add_rejects(&mut self, template: Template, records: &[&str]) {
        self.rejects.extend(OwnPath::new(template, records));
    }

    pub(crate) fn add_sheet(&mut self, template: Template, records: &[&str]) {
        self.sheets.extend(OwnPath::new(template, records));
    }

    /// Takes note of one of the run's paths, and of the files that it matches.
    pub(super) fn add_found<'f>(&mut self, glob: &Glob, files: impl Iterator<Item = &'f Location>) {
        self.input_names.push(glob.last.clone());
        for InputWords { input, folder } in files.map(|file| InputWords::of(&file.shown())) {
            self.found_names.insert(input);
            self.found_folders.insert(folder);
        }
    }

    /// Whether a file that `glob` matches is one of them. It is an error if that cannot be told.
    pub(super) fn has(&self, file: &Location, glob: &Glob) -> Result<bool> {
        if file.identities().iter().any(|identity| self.files.contains(identity)) || self.is_archived(file, glob) {
            return Ok(true);
        }
        let canonical = file.canonical();
        let is_own_lake = |lake| self.outputs.iter().any(|path| path.pattern.is_match(lake));
        if is_manifest(file) || lake_of(&canonical).is_some_and(is_own_lake) {
            return Ok(true);
        }
        if self.is_reasons_file(file, glob) {
            return Ok(true);
        }
        // A resubmission is there to read reject files.
        if self.resubmits && exists(&reasons_beside(file)) {
            return Ok(false);
        }
        Ok(self.is_reject_sheet(file, &canonical, glob)?
            || !self.resubmits && self.is_reject_file(file, &canonical, glob)?
            || self.is_output(file, &canonical, glob)?)
    }

    fn is_reasons_file(&self, file: &Location, glob: &Glob) -> bool {
        let Some(beside) = rejects_of(file) else { return false };
        let is_paired = exists(&beside);
        let names = plain_names(&beside.canonical(), Suffixes::OfRejects);
        let comes_from = |path: &OwnPath| {
            names.iter().any(|plain| path.fits(plain))
                && (is_paired || !path.template.by_input() || path.has_own_folder(glob))
        };
        self.resubmits && is_paired || self.rejects.iter().any(comes_from)
    }

    fn is_reject_file(&self, file: &Location, canonical: &str, glob: &Glob) -> Result<bool> {
        let names = plain_names(canonical, Suffixes::OfRejects);
        for path in self.rejects.iter().filter(|path| names.iter().any(|plain| path.fits(plain))) {
            if exists(&reasons_of(file)) || self.was_written(path, &names, file, glob)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A sheet has no reasons beside it. So where its name leaves a doubt, its contents decide.
    fn is_reject_sheet(&self, file: &Location, canonical: &str, glob: &Glob) -> Result<bool> {
        let names = plain_names(canonical, Suffixes::OfRejects);
        for path in self.sheets.iter().filter(|path| names.iter().any(|plain| path.fits(plain))) {
            let was_written = self.was_written(path, &names, file, glob);
            let is_numbered = names.iter().any(|plain| plain.is_numbered && path.fits(plain));
            let is_in_doubt = was_written.as_ref().map_or(true, |&was_written| !was_written && is_numbered);
            if is_in_doubt && is_sheet(file) || was_written? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_output(&self, file: &Location, canonical: &str, glob: &Glob) -> Result<bool> {
        let database = JOURNALS.iter().find_map(|ending| canonical.strip_suffix(ending));
        let names = plain_names(database.unwrap_or(canonical), Suffixes::OfOutputs);
        for path in self.outputs.iter().filter(|path| names.iter().any(|plain| path.fits(plain))) {
            let is_for_outputs =
                if path.template.by_input() { path.has_own_folder(glob) } else { self.numbers_outputs };
            if is_for_outputs || self.was_written(path, &names, file, glob)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a run wrote `file` through `path`, given that one of the file's `names` fits that.
    fn was_written(&self, path: &OwnPath, names: &[UnsuffixedPath], file: &Location, glob: &Glob) -> Result<bool> {
        if !path.template.by_input() {
            return Ok(names.iter().any(|plain| path.fits(plain) && !plain.is_numbered));
        }
        let sources = path.sources(names);
        let has_own_folder = path.has_own_folder(glob);
        if !path.template.has(PathToken::Input) {
            return Ok(has_own_folder || sources.iter().any(|folder| self.found_folders.contains(*folder)));
        }
        let may_be_input = |name: &&&str| self.input_names.iter().any(|wildcard| wildcard.matches(name.as_ref()));
        let inputs: Vec<_> = sources.iter().filter(may_be_input).collect();
        if inputs.is_empty() {
            return Ok(has_own_folder && sources.is_empty());
        } else if has_own_folder || inputs.iter().any(|name| self.has_input(name, file)) {
            return Ok(true);
        }
        let path = path.template.pattern();
        let advice = "write to a folder of its own, or narrow the glob";
        Err(Error::stopped(format!("{file} may be an input, or what an earlier run wrote to {path}: {advice}")))
    }

    /// Whether an input of this name is among those found, or in the archive.
    fn has_input(&self, name: &str, near: &Location) -> bool {
        let archive = self.archive.as_ref().map(|archive| archive.beside(near).pattern());
        self.found_names.contains(name)
            || archive.as_ref().and_then(Endpoint::location).is_some_and(|folder| exists(&folder.join(name)))
    }

    /// Whether a file is in the archive or in a folder under it, other than those that `glob` starts in.
    pub(super) fn is_archived(&self, file: &Location, glob: &Glob) -> bool {
        let Some(archive) = &self.archive else { return false };
        let marked = archive.beside(file).fill_all(&InputWords::default(), "", TIMESTAMP);
        let Some(archive) = marked.location().map(Location::canonical) else { return false };
        let is_archive = |folder: &str| with_times_marked(folder) == archive || folder == archive;
        let folder = file.folder().canonical();
        let start = glob.start.canonical() + "/";
        let above = folder.rmatch_indices('/').map(|(at, _)| &folder[..at]);
        is_archive(&folder) || above.take_while(|above| !start.starts_with(&format!("{above}/"))).any(is_archive)
    }
}

fn with_times_marked(path: &str) -> String {
    static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d{8}[Tt]\d{9}[Zz]").expect("the pattern is valid"));
    TIME.replace_all(path, TIMESTAMP).into_owned()
}
