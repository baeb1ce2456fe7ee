//! The rejected path: gathers a run's rejects into files, each with its reasons.

mod hashing;
mod older;
mod publish;
pub mod reasons;
mod spool;

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Read};
use std::time::SystemTime;

use flatmill_core::cleanse::write_reason;
use flatmill_core::error::{Error, Result};
use flatmill_core::plan::Plan;
use flatmill_core::problem::Problem;
use flatmill_core::problem::show::Escaped;
use flatmill_core::sink::{Copies, CopyFile, Settled};
use flatmill_io::file::{Access, Compression, Compressor};
use flatmill_io::store::{Context, Location, Staging, Stamp};

use crate::place::{Naming, Place, Target};
use hashing::Hashing;
pub use hashing::sha256_of;
pub use older::Destination;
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
    /// Its name in the reasons, if that is another.
    pub name_without_login: Option<String>,
    /// A time by which it had come to be as it is, if that is known.
    pub arrived: Option<SystemTime>,
    /// See [`RunNote::tables`].
    pub tables: Vec<String>,
    pub left_out: Vec<String>,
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
    sources: Vec<Source>,
    spool: Spool,
    finished: Vec<Finished>,
    /// The paths that hold this run's rejects or nothing.
    named: Vec<Place>,
}

/// The name of an input, and its [`About::arrived`].
type Source = (String, Option<SystemTime>);

/// A whole reject file.
struct Finished {
    route: Route,
    target: Target,
    sha256: String,
    note: RunNote,
    reasons: Part,
    sources: Vec<Source>,
    /// The name of the resubmitted file whose identity it has.
    succeeds: Option<String>,
    /// Whether an earlier run delivered the very same, whose files stay until this one has too.
    is_waiting: bool,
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
            sources: Vec::new(),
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
            let can_share = |note: &RunNote| note.holds.or(holds).is_none() && note.left_out == self.about.left_out;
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
        let About { tables, left_out, .. } = self.about.clone();
        self.note.get_or_insert(RunNote { holds, tables, left_out, ..RunNote::default() });
        self.sources.push((self.about.name.clone(), self.about.arrived));
    }

    fn append(&mut self, settled: &Settled) -> io::Result<()> {
        let entries = self.file.write(settled, || create(&self.route, Compression::of(self.route.place.path())))?;
        if settled.reasons.is_empty() && entries.is_empty() || self.route.place.is_stream() {
            return Ok(());
        }
        self.spool.add(&self.without_login(&settled.reasons), &entries)
    }

    /// Reasons may go back to a partner, who has no need of the name that was logged in with.
    fn without_login<'l>(&self, lines: &'l [u8]) -> Cow<'l, [u8]> {
        let About { name, name_without_login: Some(bare), .. } = &self.about else { return lines.into() };
        let json = |text: &str| serde_json::Value::from(text).to_string().trim_matches('"').to_owned();
        let lines = String::from_utf8_lossy(lines).replace(&json(name), &json(bare));
        lines.replace(&json(&Escaped(name).to_string()), &json(bare)).into_bytes().into()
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
            sources: std::mem::take(&mut self.sources),
            succeeds: None,
            is_waiting: false,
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

    /// For each input's name, the published file that has taken over its identity.
    pub fn successors(&self) -> HashMap<String, Place> {
        let named = |file: &Finished| Some((file.succeeds.clone()?, file.published.clone()?));
        self.finished.iter().filter_map(named).collect()
    }

    /// For each input's name, the published files that hold its rejects, as a partner may see them.
    pub fn published_by_input(&self) -> HashMap<String, Vec<String>> {
        let mut by_input = HashMap::<_, Vec<_>>::new();
        for file in &self.finished {
            let Some(place) = &file.published else { continue };
            let name = place.location().map_or_else(|| place.to_string(), Location::shown_without_login);
            for (input, _) in &file.sources {
                let names = by_input.entry(input.clone()).or_default();
                names.extend((names.last() != Some(&name)).then(|| name.clone()));
            }
        }
        by_input
    }

    pub fn published(&self) -> Vec<Place> {
        self.finished.iter().filter_map(|file| file.published.clone()).collect()
    }
}

fn create(route: &Route, compression: Compression) -> io::Result<Compressor<Hashing<Target>>> {
    let target = route.place.create()?.restricted(route.access)?;
    Ok(Compressor::new(Hashing::new(target), compression))
}

/// Even a closed pipe stops the run here, since rejects would be lost.
fn failure(place: &Place, cause: io::Error) -> Error {
    Error::stopped(format!("cannot write the rejects to {place}")).because(cause)
}
