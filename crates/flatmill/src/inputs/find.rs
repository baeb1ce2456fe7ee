//! Finds the inputs that paths and globs name.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::IfNone;
use flatmill_core::problem::show::counted;
use flatmill_io::store::{Context, Found, Glob, Location};

use super::input::{GivenInput, Input, Source};
use super::moving::split_taken;
use super::own::OwnFiles;
use crate::endpoint::Endpoint;

/// What a run does about the inputs that an earlier one, which was cut off, left under a taken name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LeftBehind {
    /// A run that moves its inputs reads or moves those too.
    TakeUp,
    Ignore,
}

pub(crate) struct Search<'s> {
    /// What paths are relative to.
    pub folder: &'s Path,
    pub if_none: IfNone,
    pub left_behind: LeftBehind,
    /// Works out which files are the job's own, and so no inputs. It is called only if a path has a wildcard.
    pub own: &'s dyn Fn() -> OwnFiles,
    pub context: &'s Context<'s>,
}

type SizedFiles = Vec<(Location, Option<u64>)>;

/// A given input, once its path is resolved and any glob in it has been matched.
enum ResolvedInput<'a> {
    Input(Input<'a>),
    /// With the files that its wildcards match, and their sizes.
    Glob(Endpoint, Glob, SizedFiles),
}

/// The inputs that `given` names, each once.
pub(crate) fn find<'a>(given: Vec<GivenInput<'a>>, search: &Search<'_>) -> Result<Vec<Input<'a>>> {
    if given.is_empty() {
        return Err(Error::invalid("no input: name a file, give `-` for standard input, or set `path` in [input]"));
    }
    let resolved = given.into_iter().map(|given| resolve(given, search)).collect::<Result<Vec<_>>>()?;
    let has_wildcard =
        resolved.iter().any(|one| matches!(one, ResolvedInput::Glob(_, glob, _) if glob.literal.is_none()));
    let mut own = has_wildcard.then(search.own);
    for one in &resolved {
        if let (Some(own), ResolvedInput::Glob(_, glob, files)) = (&mut own, one) {
            own.add_found(glob, files.iter().map(|(file, _)| file).chain(&glob.literal));
        }
    }
    let mut finder = Finder { search, own, has_one_path: resolved.len() == 1, taken_names: HashMap::new() };
    let mut inputs = Vec::new();
    for one in resolved {
        match one {
            ResolvedInput::Input(input) => inputs.push(input),
            ResolvedInput::Glob(endpoint, glob, files) => inputs.extend(finder.inputs(&endpoint, &glob, files)?),
        }
    }
    Ok(without_repeats(inputs))
}

fn resolve<'a>(given: GivenInput<'a>, search: &Search<'_>) -> Result<ResolvedInput<'a>> {
    let input = match given {
        GivenInput::Reader(name, reader) => Input { name, source: Source::Reader(reader) },
        GivenInput::Batches(name, batches) => Input { name, source: Source::Batches(batches) },
        GivenInput::Found(input) => input,
        GivenInput::Alias(name, path) => {
            let size = path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
            Input { name, ..Input::of_file(Location::local(path), size) }
        }
        GivenInput::Path(written) => {
            let (base, path) = Endpoint::split(search.folder, &written, search.context)?;
            match (base.join(&path), base) {
                (Endpoint::Postgres(url), _) => Input { name: url.to_string(), source: Source::Postgres(url) },
                (endpoint @ Endpoint::File(_), Endpoint::File(base)) => {
                    let failed = |error| Error::reading(&endpoint, error);
                    let glob = Glob::new(&base, &path, search.context).map_err(failed)?;
                    if search.left_behind == LeftBehind::TakeUp {
                        glob.folders.iter().try_for_each(Location::settle_moves).map_err(failed)?;
                    }
                    let files =
                        if glob.literal.is_some() { Vec::new() } else { glob.files(search.context).map_err(failed)? };
                    return Ok(ResolvedInput::Glob(endpoint, glob, files));
                }
                _ => Input { name: "-".into(), source: Source::Reader(Box::new(io::stdin())) },
            }
        }
    };
    Ok(ResolvedInput::Input(input))
}

struct Finder<'s> {
    search: &'s Search<'s>,
    own: Option<OwnFiles>,
    has_one_path: bool,
    /// The taken names in each folder that has been listed for them.
    taken_names: HashMap<String, Vec<OsString>>,
}

impl Finder<'_> {
    /// `endpoint` is the glob as messages show it.
    fn inputs<'a>(&mut self, endpoint: &Endpoint, glob: &Glob, files: SizedFiles) -> Result<Vec<Input<'a>>> {
        let failed = |error| Error::reading(endpoint, error);
        let mut inputs = match self.search.left_behind {
            LeftBehind::TakeUp => self.left_behind(glob).map_err(failed)?,
            LeftBehind::Ignore => Vec::new(),
        };
        // A file that is missing is found now, before any output is begun.
        if let Some(file) = &glob.literal {
            match file.find().map_err(failed)? {
                Some(Found::File(size)) => inputs.push(self.named(file.clone(), size)),
                Some(Found::Other) => inputs.push(self.named(file.clone(), None)),
                Some(Found::Folder) => {
                    return Err(failed(io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a file")));
                }
                None if inputs.is_empty() => return Err(failed(missing(file))),
                None => {}
            }
            return Ok(inputs);
        }
        let mut passed_over = 0;
        for (file, size) in files {
            match &self.own {
                _ if split_taken(file.name()).is_some() => {}
                Some(own) if own.has(&file, glob)? => passed_over += 1,
                _ => inputs.push(Input::of_file(file, size)),
            }
        }
        // If the only glob looks nowhere but in the `move_to` folder, no run would ever find an input. That is a stop
        // whatever `if_none` says.
        let searches_only_archive = |own: &OwnFiles| self.has_one_path && own.is_archived(&glob.start.join("_"), glob);
        let searches_only_archive = passed_over > 0 && self.own.as_ref().is_some_and(searches_only_archive);
        if inputs.is_empty() && (self.search.if_none == IfNone::Stop || searches_only_archive) {
            let own = format!(", but for {} of the job's own, which no glob takes", counted(passed_over, "file"));
            return Err(Error::stopped(format!(
                "no file matches {endpoint}{}",
                if passed_over > 0 { &own } else { "" }
            )));
        }
        Ok(inputs)
    }

    /// The input for a file, whose name may say that an earlier run had taken it.
    fn named<'a>(&self, file: Location, size: Option<u64>) -> Input<'a> {
        let Some((name, run)) = split_taken(file.name()).filter(|_| self.search.left_behind == LeftBehind::TakeUp)
        else {
            return Input::of_file(file, size);
        };
        let mut input = Input::of_file(file.folder().join(name), size);
        input.file_mut().into_iter().for_each(|file| file.taken_by = Some(run.into()));
        input
    }

    /// The files that a glob would match, had an earlier run not taken them.
    fn left_behind<'a>(&mut self, glob: &Glob) -> io::Result<Vec<Input<'a>>> {
        let mut left = Vec::new();
        for folder in &glob.folders {
            let names = match self.taken_names.entry(folder.shown()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(taken_names_in(folder, self.search.context)?),
            };
            let matching =
                names.iter().filter(|name| split_taken(name).is_some_and(|(own, _)| glob.last.matches(own.as_ref())));
            left.extend(matching.map(|name| folder.join(name)));
        }
        Ok(left.into_iter().map(|file| self.named(file, None)).collect())
    }
}

fn taken_names_in(folder: &Location, context: &Context<'_>) -> io::Result<Vec<OsString>> {
    // A failure is passed over, since a file can be named in a folder that cannot be listed. For a glob, the listing of
    // its matches has reported it already. Neither holds in a bucket, where that listing may be a shorter one.
    let listed =
        folder.search("", context).or_else(|error| if folder.is_bucket() { Err(error) } else { Ok(Vec::new()) })?;
    let mut names: Vec<_> = listed.into_iter().map(|listed| listed.name).collect();
    names.retain(|name| split_taken(name).is_some());
    names.sort();
    Ok(names)
}

fn missing(file: &Location) -> io::Error {
    let by_system = file.is_local().then(|| file.path().metadata().err()).flatten();
    let why = if file.is_bucket() { "the bucket has no such object" } else { "the server has no such file" };
    by_system.unwrap_or_else(|| io::Error::new(ErrorKind::NotFound, why))
}

/// Keeps each file where it was first named, under its own name rather than a link's.
fn without_repeats(inputs: Vec<Input<'_>>) -> Vec<Input<'_>> {
    let mut kept = Vec::<Input<'_>>::new();
    let mut indexes = HashMap::new();
    for input in inputs {
        let Some(stored) = input.file().map(|file| file.stored()).filter(|stored| !stored.is_stream()) else {
            kept.push(input);
            continue;
        };
        // Names that are not UTF-8 may share their canonical text.
        let key = (stored.canonical(), stored.path().to_str().is_none().then(|| stored.path().to_owned()));
        let index = *indexes.entry(key).or_insert(kept.len());
        match kept.get_mut(index) {
            None => kept.push(input),
            Some(first)
                if first.file().is_some_and(|file| file.location.is_local() && file.location.path().is_symlink()) =>
            {
                *first = input
            }
            Some(_) => {}
        }
    }
    kept
}
