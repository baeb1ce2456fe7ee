//! The rejected path: gathers a run's rejects into files, each with its reasons.

mod hashing;
mod older;
mod publish;
pub mod reasons;
mod spool;

use std::borrow::Cow;
use std::io::{self, Read};

use flatmill_core::cleanse::write_reason;
use flatmill_core::error::{Error, Result};
use flatmill_core::plan::Plan;
use flatmill_core::problem::Problem;
use flatmill_core::problem::show::Escaped;
use flatmill_core::sink::{Copies, CopyFile, Settled};
use flatmill_io::file::{Access, Compression, Compressor};
use flatmill_io::store::{Context, Staging, Stamp};

use crate::place::{Naming, Place, Target};
use crate::receipts::digest;
use hashing::Hashing;
pub use hashing::sha256_of;
pub use publish::Publishing;
use reasons::{Holds, RunNote};
pub use reasons::{REASONS, reasons_of};
use spool::{Part, Spool};

/// This many finished files stay open, and so nameless. The rest are closed, so that any number can wait.
const KEPT_OPEN: usize = 16;

/// Where some inputs' rejects go.
#[derive(Clone)]
pub struct Route {
    pub place: Place,
    pub naming: Naming,
    /// Who may read those inputs.
    pub access: Access,
}

/// What the reasons must say, or not say, of the input that is being read.
#[derive(Clone, Default)]
pub struct About {
    pub name: String,
    /// Where deliveries add up: a digest that tells the input from one with equal bytes from another night.
    pub source: Option<String>,
    /// The tables that have it already.
    pub loaded: Vec<String>,
}

pub struct Rejects<'r> {
    context: &'r Context<'r>,
    route: Route,
    file: CopyFile<Compressor<Hashing<Target>>>,
    /// Whether each input that is rejected whole gets a file of its own, so that its totals can be checked again.
    separates_whole: bool,
    about: About,
    /// That of the file that is open, and whether that has records of the input that is being read.
    note: Option<RunNote>,
    has_own: bool,
    spool: Spool,
    finished: Vec<Finished>,
    /// The paths that hold this run's rejects or nothing.
    named: Vec<Place>,
}

/// A whole reject file.
struct Finished {
    route: Route,
    target: Target,
    sha256: String,
    note: RunNote,
    reasons: Part,
    published: Option<Place>,
    /// That of its reasons as they were published.
    stamp: Option<Stamp>,
}

impl<'r> Rejects<'r> {
    pub fn new(plan: &Plan, context: &'r Context<'r>) -> Rejects<'r> {
        Rejects {
            context,
            route: Route { place: Place::Standard, naming: Naming::Exact, access: Access::default() },
            file: CopyFile::new(Copies::Rejects { context: plan.cleanser.context }),
            separates_whole: plan.cleanser.reckons_files(),
            about: About::default(),
            note: None,
            has_own: false,
            spool: Spool::new(&plan.cleanser),
            finished: Vec::new(),
            named: Vec::new(),
        }
    }

    /// Finishes what has been rejected so far, and sends what follows to `route`.
    pub fn turn_to(&mut self, route: Route) -> Result<()> {
        self.finish()?;
        self.named.extend((route.naming == Naming::Exact).then(|| route.place.clone()));
        self.route = route;
        Ok(())
    }

    pub fn begin_text(&mut self, about: About) {
        (self.about, self.has_own) = (about, false);
    }

    pub fn write(&mut self, settled: &Settled) -> Result<()> {
        if !settled.rejects.is_empty() && !std::mem::replace(&mut self.has_own, true) {
            let holds = (settled.rejects_all && self.separates_whole).then_some(Holds::AllRecords);
            let can_share = |note: &RunNote| note.holds.or(holds).is_none() && note.loaded == self.about.loaded;
            if !self.route.place.is_stream() && !self.note.as_ref().is_none_or(can_share)
                || !self.file.suits(&settled.origin)
            {
                self.finish()?;
            }
            self.add_source(holds);
        }
        self.append(settled).map_err(|error| {
            // A file with a hole in it must never be published.
            (self.file, self.note) = (CopyFile::new(Copies::Rejects { context: false }), None);
            failure(&self.route.place, error)
        })
    }

    /// Gives an input that cannot be read a reject file of its own. With `is_packed`, its bytes are left as they are.
    pub fn write_whole(&mut self, input: &mut dyn Read, is_packed: bool, problem: &Problem) -> Result<()> {
        self.finish()?;
        let compression = if is_packed { Compression::None } else { Compression::of(self.route.place.path()) };
        let mut reason = Vec::new();
        write_reason(&mut reason, problem, true);
        let copied = create(&self.route, compression).and_then(|mut file| io::copy(input, &mut file).map(|_| file));
        let file = copied.map_err(|error| failure(&self.route.place, error))?;
        self.add_source(Some(Holds::Input));
        let added = self.spool.add(&self.without_login(&reason), &[]);
        added.and_then(|()| self.keep(file)).map_err(|error| failure(&self.route.place, error))
    }

    /// Notes that the open file, or a new one, has records of the input that is being read.
    fn add_source(&mut self, holds: Option<Holds>) {
        let loaded = &self.about.loaded;
        let note = self.note.get_or_insert_with(|| RunNote { holds, loaded: loaded.clone(), ..RunNote::default() });
        let so_far = note.source.take().unwrap_or_default();
        note.source = self.about.source.as_ref().map(|source| digest(&[&so_far, source]));
    }

    fn append(&mut self, settled: &Settled) -> io::Result<()> {
        let entries = self.file.write(settled, || create(&self.route, Compression::of(self.route.place.path())))?;
        if settled.reasons.is_empty() && entries.is_empty() || self.route.place.is_stream() {
            return Ok(());
        }
        self.spool.add(&self.without_login(&settled.reasons), &entries)
    }

    fn without_login<'l>(&self, lines: &'l [u8]) -> Cow<'l, [u8]> {
        let name = &self.about.name;
        let bare = without_login(name);
        if bare == *name {
            return lines.into();
        }
        let json = |text: &str| serde_json::Value::from(text).to_string().trim_matches('"').to_owned();
        let lines = String::from_utf8_lossy(lines).replace(&json(name), &json(&bare));
        lines.replace(&json(&Escaped(name).to_string()), &json(&bare)).into_bytes().into()
    }

    /// Completes the file that is open, if any.
    pub fn finish(&mut self) -> Result<()> {
        let closed = self.file.close().and_then(|file| file.map_or(Ok(()), |file| self.keep(file)));
        closed.map_err(|error| failure(&self.route.place, error))
    }

    fn keep(&mut self, file: Compressor<Hashing<Target>>) -> io::Result<()> {
        let (note, reasons) = (self.note.take().unwrap_or_default(), self.spool.end_part());
        let (mut target, sha256) = file.finish()?.finish();
        target.finish(self.context)?;
        if self.finished.len() >= KEPT_OPEN {
            target.close()?;
        }
        self.finished.push(Finished {
            route: self.route.clone(),
            target,
            sha256,
            note,
            reasons,
            published: None,
            stamp: None,
        });
        // Only one file can have the very name.
        self.route.naming = Naming::NextFree;
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.finished.len()
    }

    pub fn published(&self) -> Vec<Place> {
        self.finished.iter().filter_map(|file| file.published.clone()).collect()
    }
}

/// A file's name for reasons. They may go back to a partner, who has no need of the name that was logged in with.
pub fn without_login(name: &str) -> String {
    let Some((scheme, rest)) = name.split_once("://") else { return name.into() };
    let server = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[server.rfind('@').map_or(0, |at| at + 1)..])
}

fn create(route: &Route, compression: Compression) -> io::Result<Compressor<Hashing<Target>>> {
    Compressor::new(Hashing::new(route.place.create()?.restricted(route.access)?), compression)
}

/// Even a closed pipe stops the run here, since rejects would be lost.
fn failure(place: &Place, cause: io::Error) -> Error {
    Error::stopped(format!("cannot write the rejects to {place}")).because(cause)
}
