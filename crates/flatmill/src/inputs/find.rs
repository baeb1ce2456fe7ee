//! Finds the inputs that paths and globs name.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::IfNone;
use flatmill_core::problem::show::counted;
use flatmill_io::store::{Context, Found, Glob, Location};

use super::moving::split_taken;
use super::{Given, Input, OwnFiles, Source};
use crate::place::Place;

pub struct Search<'s> {
    /// What paths are relative to.
    pub folder: &'s Path,
    pub if_none: IfNone,
    /// Whether the run moves its inputs, and so takes up those that an earlier one left under a taken name.
    pub moves: bool,
    /// Finds what globs pass over, which is done only if there is one.
    pub own: &'s dyn Fn() -> OwnFiles,
    pub context: &'s Context<'s>,
}

type Files = Vec<(Location, Option<u64>)>;

/// A given input, with its path followed as far as the last part.
enum Followed<'a> {
    Input(Input<'a>),
    /// With the files that its wildcards match, and their sizes.
    Glob(Place, Glob, Files),
}

/// The inputs that `given` names, each once.
pub fn find<'a>(given: Vec<Given<'a>>, search: &Search<'_>) -> Result<Vec<Input<'a>>> {
    if given.is_empty() {
        return Err(Error::invalid("no input: name a file, give `-` for standard input, or set `path` in [input]"));
    }
    let followed = given.into_iter().map(|given| follow(given, search)).collect::<Result<Vec<_>>>()?;
    let has_wildcard = followed.iter().any(|one| matches!(one, Followed::Glob(_, glob, _) if glob.literal.is_none()));
    let mut own = has_wildcard.then(search.own);
    for one in &followed {
        if let (Some(own), Followed::Glob(_, glob, files)) = (&mut own, one) {
            own.add_found(glob, files.iter().map(|(file, _)| file).chain(&glob.literal));
        }
    }
    let mut finder = Finder { search, own, has_one_path: followed.len() == 1, taken_names: HashMap::new() };
    let mut inputs = Vec::new();
    for one in followed {
        match one {
            Followed::Input(input) => inputs.push(input),
            Followed::Glob(place, glob, files) => inputs.extend(finder.inputs(&place, &glob, files)?),
        }
    }
    Ok(without_repeats(inputs))
}

fn follow<'a>(given: Given<'a>, search: &Search<'_>) -> Result<Followed<'a>> {
    let input = match given {
        Given::Reader(name, reader) => Input { name, source: Source::Reader(reader) },
        Given::Alias(name, path) => {
            let size = path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
            Input { name, ..Input::of_file(Location::local(path), size) }
        }
        Given::Path(written) => {
            let (base, path) = Place::split(search.folder, &written, search.context)?;
            match (base.join(&path), base) {
                (Place::Postgres(url), _) => Input { name: url.to_string(), source: Source::Postgres(url) },
                (place @ Place::File(_), Place::File(base)) => {
                    let failed = |error| Error::reading(&place, error);
                    let glob = Glob::new(&base, &path, search.context).map_err(failed)?;
                    let files =
                        if glob.literal.is_some() { Vec::new() } else { glob.files(search.context).map_err(failed)? };
                    return Ok(Followed::Glob(place, glob, files));
                }
                _ => Input { name: "-".into(), source: Source::Reader(Box::new(io::stdin())) },
            }
        }
    };
    Ok(Followed::Input(input))
}

struct Finder<'s> {
    search: &'s Search<'s>,
    own: Option<OwnFiles>,
    has_one_path: bool,
    /// The taken names in each folder that has been listed for them.
    taken_names: HashMap<String, Vec<OsString>>,
}

impl Finder<'_> {
    /// `place` is the glob as messages show it.
    fn inputs<'a>(&mut self, place: &Place, glob: &Glob, files: Files) -> Result<Vec<Input<'a>>> {
        let failed = |error| Error::reading(place, error);
        let mut inputs = if self.search.moves { self.left_behind(glob) } else { Vec::new() };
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
        // A run that looks nowhere but in the archive would find nothing, night after night.
        let is_in_vain = |own: &OwnFiles| self.has_one_path && own.is_archived(&glob.start.join("_"), glob);
        let is_in_vain = passed_over > 0 && self.own.as_ref().is_some_and(is_in_vain);
        if inputs.is_empty() && (self.search.if_none == IfNone::Stop || is_in_vain) {
            let own = format!(", but for {} of the job's own, which no glob takes", counted(passed_over, "file"));
            return Err(Error::stopped(format!("no file matches {place}{}", if passed_over > 0 { &own } else { "" })));
        }
        Ok(inputs)
    }

    /// The input for a file, whose name may say that an earlier run had taken it.
    fn named<'a>(&self, file: Location, size: Option<u64>) -> Input<'a> {
        let Some((name, run)) = split_taken(file.name()).filter(|_| self.search.moves) else {
            return Input::of_file(file, size);
        };
        let mut input = Input::of_file(file.folder().join(name), size);
        input.file_mut().into_iter().for_each(|file| file.taken_by = Some(run.into()));
        input
    }

    /// The files that a glob would match, had an earlier run not taken them.
    fn left_behind<'a>(&mut self, glob: &Glob) -> Vec<Input<'a>> {
        let mut left = Vec::new();
        for folder in &glob.folders {
            let names = self.taken_names.entry(folder.shown()).or_insert_with(|| {
                // One file may be named in a folder that cannot be listed. A glob's own listing tells of a failure.
                let mut names = folder.list().unwrap_or_default();
                names.retain(|name| split_taken(name).is_some());
                names.sort();
                names
            });
            let matching =
                names.iter().filter(|name| split_taken(name).is_some_and(|(own, _)| glob.last.matches(own.as_ref())));
            left.extend(matching.map(|name| folder.join(name)));
        }
        left.into_iter().map(|file| self.named(file, None)).collect()
    }
}

fn missing(file: &Location) -> io::Error {
    let by_system = file.is_local().then(|| file.path().metadata().err()).flatten();
    by_system.unwrap_or_else(|| io::Error::new(ErrorKind::NotFound, "the server has no such file"))
}

/// Keeps each file where it was first named, under its own name rather than a link's.
fn without_repeats(inputs: Vec<Input<'_>>) -> Vec<Input<'_>> {
    let (mut kept, mut places) = (Vec::<Input<'_>>::new(), HashMap::new());
    for input in inputs {
        let Some(stored) = input.file().map(|file| file.stored()).filter(|stored| !stored.is_stream()) else {
            kept.push(input);
            continue;
        };
        // Names that are not UTF-8 may share their canonical text.
        let key = (stored.canonical(), stored.path().to_str().is_none().then(|| stored.path().to_owned()));
        let place = *places.entry(key).or_insert(kept.len());
        match kept.get_mut(place) {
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
