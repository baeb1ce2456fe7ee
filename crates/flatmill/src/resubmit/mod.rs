//! Lets each reject file go in once.
//!
//! A run that delivers one says so in its reasons, which stay with the file. Into a database it also writes a receipt
//! for the file's identity, which holds for copies of the file too.

pub mod command;
mod earlier;

use std::io;
use std::sync::Arc;

use flatmill_core::cleanse::Cleanser;
use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_core::resubmit::Earlier;
use flatmill_io::store::{Context, Location, Stamp};

use crate::inputs::Input;
use crate::place::{Place, listed};
use crate::receipts::{Receipts, digest, random_id};
use crate::rejects::reasons::{Holds, Mark, RunNote, State, copy_with_mark};
use crate::rejects::{reasons_of, sha256_of, without_login};
use earlier::Recalled;

/// A reject file that is being resubmitted.
pub struct Resubmitted {
    name: String,
    pub earlier: Arc<Earlier>,
    notes: Vec<RunNote>,
    /// Its reasons and then those of its twins, each with its last mark. None if it has no reasons.
    reasons: Vec<(Location, Option<Mark>)>,
    /// That of the last of those files, which is the one to mark.
    stamp: Option<Stamp>,
    /// More than one for files that were joined. None for a stream.
    identities: Vec<String>,
}

/// What a resubmission did, for the marks and receipts of its inputs.
pub struct Outcome<'o> {
    pub run_id: &'o str,
    pub newer: &'o [Place],
    /// Whether it delivered no row of its one input, so that the one newer file has the same identity.
    pub has_twin: bool,
}

impl Resubmitted {
    /// Reads an input's reasons, and refuses it if they say that it must not go in.
    pub fn admit(input: &Input<'_>, cleanser: &Cleanser, context: &Context<'_>) -> Result<Resubmitted> {
        let file = input.file().map(|file| &file.location).filter(|file| !file.is_stream());
        let reasons = file.map(reasons_of).filter(|reasons| reasons.exists().unwrap_or(true));
        let recalled = match &reasons {
            Some(reasons) => recall(reasons, cleanser, context)?,
            None => Recalled::nothing(cleanser),
        };
        let mut identities: Vec<_> = recalled.notes.iter().filter_map(|note| note.id.clone()).collect();
        identities.extend(recalled.marks.iter().map(|mark| mark.id.clone()));
        identities.sort();
        identities.dedup();
        if let Some(known_by) = reasons.as_ref().or(file).filter(|_| identities.is_empty()) {
            identities.push(identity_of(known_by, context).map_err(|error| Error::reading(known_by, error))?);
        }
        let Recalled { earlier, notes, marks } = recalled;
        let name = Escaped(&input.name).to_string();
        let mut resubmitted =
            Resubmitted { name, earlier: Arc::new(earlier), notes, reasons: Vec::new(), stamp: None, identities };
        if resubmitted.notes.iter().any(|note| note.state == State::Stopped) {
            return Err(resubmitted.of_stopped_run());
        }
        let mut next = reasons.map(|reasons| (reasons, marks));
        while let Some((reasons, mut marks)) = next {
            next = resubmitted.twin(&reasons, &marks, cleanser, context)?;
            resubmitted.stamp = reasons.stamp().map_err(|error| Error::reading(&reasons, error))?;
            resubmitted.reasons.push((reasons, marks.pop()));
        }
        Ok(resubmitted)
    }

    /// The reasons and the marks of the file that took over from these with no row delivered, if there is one.
    fn twin(
        &self,
        reasons: &Location,
        marks: &[Mark],
        cleanser: &Cleanser,
        context: &Context<'_>,
    ) -> Result<Option<(Location, Vec<Mark>)>> {
        let Some(mark) = marks.iter().find(|mark| mark.state == State::Delivered) else { return Ok(None) };
        let twin = mark.twin.as_ref().map(|name| reasons_of(&reasons.folder().join(name)));
        let is_new = |twin: &Location| twin != reasons && self.reasons.iter().all(|(known, _)| known != twin);
        let found = twin.filter(is_new).and_then(|twin| Some((recall(&twin, cleanser, context).ok()?, twin)));
        match found.filter(|(recalled, _)| recalled.notes.iter().any(|note| note.id.as_ref() == Some(&mark.id))) {
            Some((recalled, twin)) => Ok(Some((twin, recalled.marks))),
            None => Err(self.repeated(&mark.newer)),
        }
    }

    /// Refuses it if the database has it already, or if a run that was cut off leaves that in doubt.
    pub fn confirm(&self, receipts: &mut Receipts<'_>) -> Result<()> {
        for identity in &self.identities {
            if let Some(newer) = receipts.find(&receipt_id(identity))? {
                return Err(self.repeated(&newer));
            }
        }
        for note in self.notes.iter().filter(|note| note.state == State::Delivering) {
            match receipts.was_delivered(note.by.as_deref().unwrap_or_default())? {
                Some(true) => {}
                Some(false) => return Err(self.of_stopped_run()),
                None => return Err(self.in_doubt("wrote", "if it has, change \"delivering\" to \"delivered\" at the end of the reasons; if not, delete the reject file and run its input again")),
            }
        }
        for mark in
            self.reasons.iter().filter_map(|(_, mark)| mark.as_ref()).filter(|mark| mark.state == State::Delivering)
        {
            match receipts.was_delivered(&mark.by)? {
                Some(false) => {}
                Some(true) => return Err(self.repeated(&mark.newer)),
                None => {
                    return Err(self.in_doubt(
                        "resubmitted",
                        "if not, change \"delivering\" to \"stopped\" at the end of the reasons",
                    ));
                }
            }
        }
        Ok(())
    }

    fn repeated(&self, newer: &str) -> Error {
        let rest = if newer.is_empty() {
            "nothing of it is left".into()
        } else {
            format!("what is still wrong is in {}", Escaped(newer))
        };
        Error::invalid(format!("{} was resubmitted already, and {rest}", self.name))
    }

    fn of_stopped_run(&self) -> Error {
        let advice = "run its input again, corrected if need be, and delete this file";
        Error::invalid(format!("{} is from a run that stopped and delivered nothing: {advice}", self.name))
    }

    fn in_doubt(&self, verb: &str, advice: &str) -> Error {
        let what = format!("the run that {verb} {} was cut off while it delivered", self.name);
        Error::invalid(format!("{what}: look whether the output has that run's rows; {advice}"))
    }

    pub fn has_reasons(&self) -> bool {
        !self.reasons.is_empty()
    }

    /// Whether it is an input that could not be read, and so has not been pre-processed.
    pub fn is_unread(&self) -> bool {
        self.notes.iter().any(|note| note.holds == Some(Holds::Input))
    }

    /// The tables that had its input before that was read.
    pub fn loaded(&self) -> Vec<String> {
        self.notes.first().map(|note| note.loaded.clone()).unwrap_or_default()
    }

    /// The identity that a twin of it gets.
    pub fn identity(&self) -> Option<&String> {
        if let [only] = &self.identities[..] { Some(only) } else { None }
    }

    /// The name of the one newer file, if that stands beside this one and has all its records.
    fn twin_in(&self, outcome: &Outcome<'_>) -> Option<String> {
        let ([newer], Some((own, _))) = (outcome.newer, self.reasons.first()) else { return None };
        let newer =
            newer.file().filter(|newer| outcome.has_twin && newer.folder().canonical() == own.folder().canonical())?;
        newer.name().to_str().map(String::from)
    }

    /// Writes the receipts for it, unless nothing of it was delivered and the newer file has its identity.
    pub fn add_receipts(&self, outcome: &Outcome<'_>, receipts: &mut Receipts<'_>) -> Result<()> {
        let mut identities = self.identities.iter().filter(|_| !outcome.has_twin);
        identities.try_for_each(|identity| receipts.add(&receipt_id(identity), &newer_names(outcome.newer)))
    }

    /// Says how far the run has come in its reasons or, if it has twins, in those of the last, to which all lead.
    pub fn mark(&mut self, state: State, outcome: &Outcome<'_>, context: &Context<'_>) -> Result<()> {
        let (Some(identity), Some((reasons, _))) = (self.identities.first(), self.reasons.last()) else {
            return Ok(());
        };
        let (by, newer, twin) = (outcome.run_id.into(), newer_names(outcome.newer), self.twin_in(outcome));
        let new = Mark { state, by, id: identity.clone(), newer, twin };
        let write = || -> io::Result<Option<Stamp>> {
            if reasons.stamp()? != self.stamp {
                return Err(io::Error::other("another program has just changed it"));
            }
            let mut target = Place::File(reasons.clone()).create()?;
            copy_with_mark(reasons.open(context)?, &new, &mut target)?;
            target.deliver(context)?;
            reasons.stamp()
        };
        let failed = |error| Error::stopped(format!("cannot note in {reasons} that it is resubmitted")).because(error);
        self.stamp = write().map_err(failed)?;
        Ok(())
    }
}

fn recall(reasons: &Location, cleanser: &Cleanser, context: &Context<'_>) -> Result<Recalled> {
    let advice = "which says what was delivered and what was rejected; restore it, and correct only the reject file";
    let recalled = reasons.open(context).and_then(|file| Recalled::read(file, cleanser));
    recalled.map_err(|error| Error::reading(format_args!("{reasons}, {advice}"), error))
}

/// The identity of a file that names none. Its time tells it from one with equal bytes from another night.
fn identity_of(file: &Location, context: &Context<'_>) -> io::Result<String> {
    let modified = file.stamp()?.and_then(|stamp| stamp.modified);
    let modified = modified.and_then(|time| jiff::Timestamp::try_from(time).ok()).map(|time| time.to_string());
    Ok(digest(&[&sha256_of(file.open(context)?)?, &modified.unwrap_or_else(random_id)]))
}

fn receipt_id(identity: &str) -> String {
    format!("rejects-{identity}")
}

/// The newer reject files for a later message. They are stored, so they name no login.
fn newer_names(newer: &[Place]) -> String {
    let names: Vec<_> = newer.iter().map(|place| without_login(&place.to_string())).collect();
    listed(&names)
}
