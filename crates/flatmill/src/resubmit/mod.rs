//! Lets each reject file go in once.
//!
//! A run that delivers one says so in its reasons, which stay with the file. Into a database or a manifest it also writes a receipt
//! for the file's identity, which holds for copies of the file too.
//!
//! If the run delivers no row, the new reject file is the old one's *successor*: it has the same identity, and either
//! may still go in. The mark is then made in the last successor, to which all the others lead.

mod earlier;
mod refusals;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use flatmill_core::error::{Error, Result};
use flatmill_core::plan::Plan;
use flatmill_core::problem::show::Escaped;
use flatmill_core::resubmit::EarlierRun;
use flatmill_io::pgp::Audience;
use flatmill_io::store::{Context, Location, Stamp};

use crate::endpoint::{Endpoint, listed};
use crate::hashing::{digest, sha256_of};
use crate::inputs::Input;
use crate::locks::lock_reasons;
use crate::pgp::open_own;
use crate::receipts::{Load, Receipts, random_id};
use crate::rejects::reasons::{Holds, ResubmissionMark, RunNote, RunState, copy_with_mark, last_mark};
use crate::rejects::{encrypted_namesake, reasons_beside, reasons_of};
use earlier::RecalledReasons;

/// A reject file that is being resubmitted.
pub(crate) struct Resubmitted {
    name: String,
    pub earlier: Arc<EarlierRun>,
    notes: Vec<RunNote>,
    /// Its reasons file, even if that is missing, and then those of its successors. A stream has none.
    chain: Vec<Reasons>,
    /// More than one for files that were joined. None for a stream.
    identities: Vec<String>,
}

/// A reasons file as it was found.
struct Reasons {
    location: Location,
    /// `None` if it is missing.
    stamp: Option<Stamp>,
    marks: Vec<ResubmissionMark>,
}

/// What a resubmission did, for the marks and receipts of its inputs.
pub(crate) struct Resubmission<'o> {
    pub run_id: &'o str,
    /// The new reject files of each input, by its name.
    pub newer: &'o HashMap<String, Vec<String>>,
    /// The successor of each input that has one, by its name.
    pub successors: &'o HashMap<String, Endpoint>,
}

impl Reasons {
    fn read(location: Location, plan: &Plan, context: &Context<'_>) -> Result<(Reasons, RecalledReasons)> {
        let _lock = lock_reasons(&location);
        let read = || -> io::Result<_> {
            let stamp = location.stamp()?;
            let recalled =
                stamp.map(|_| RecalledReasons::read(open_own(&location, context)?, &plan.cleanser)).transpose()?;
            Ok((stamp, recalled.unwrap_or_else(|| RecalledReasons::nothing(&plan.cleanser))))
        };
        let advice =
            "which says what was delivered and what was rejected; restore it, and correct only the reject file";
        let (stamp, mut recalled) =
            read().map_err(|error| Error::reading(format_args!("{location}, {advice}"), error))?;
        Ok((Reasons { location, stamp, marks: std::mem::take(&mut recalled.marks) }, recalled))
    }

    fn delivered(&self) -> Option<&ResubmissionMark> {
        self.marks.iter().find(|mark| mark.state == RunState::Delivered)
    }
}

/// Refuses a local reject file that is given without `--resubmit`, if it has been resubmitted already, or if the output
/// is a database or a lake, and the file is from a run that delivered.
pub(crate) fn refuse_as_first_input(
    input: &Input<'_>,
    plan: &Plan,
    holds_tables: bool,
    context: &Context<'_>,
) -> Result<()> {
    let file = input.file().map(|file| &file.location).filter(|file| file.is_local());
    let reasons = file.map(reasons_beside).filter(|reasons| reasons.stamp().is_ok_and(|stamp| stamp.is_some()));
    let open = || open_own(reasons.as_ref()?, context).ok();
    if let Some(mark) = open().and_then(last_mark)
        && mark.state == RunState::Delivered
        && mark.successor.is_none()
    {
        return Err(refusals::repeated(&input.name, &mark.newer));
    }
    let recalled = open().filter(|_| holds_tables).and_then(|file| RecalledReasons::read(file, &plan.cleanser).ok());
    match recalled.is_some_and(|recalled| recalled.needs_resubmit()) {
        true => Err(refusals::as_first_input(&input.name)),
        false => Ok(()),
    }
}

/// Refuses two files of one identity, such as a file and its copy or its successor.
pub(crate) fn refuse_twins(files: &[Resubmitted]) -> Result<()> {
    let mut names = HashMap::new();
    for file in files {
        if let Some(other) = file.identities.iter().find_map(|identity| names.insert(identity, &file.name)) {
            return Err(refusals::with_its_twin(&file.name, other));
        }
    }
    Ok(())
}

impl Resubmitted {
    /// Reads an input's reasons, and refuses it if they say that it must not go in.
    pub(crate) fn admit(input: &Input<'_>, plan: &Plan, context: &Context<'_>) -> Result<Resubmitted> {
        let name = input.name.clone();
        let Some(file) = input.file().map(|file| &file.location).filter(|file| !file.is_stream()) else {
            let earlier = Arc::new(RecalledReasons::nothing(&plan.cleanser).earlier);
            return Ok(Resubmitted { name, earlier, notes: Vec::new(), chain: Vec::new(), identities: Vec::new() });
        };
        // Only the encrypted pair is marked and set aside, so a copy beside it could go in again, or with newer reasons.
        if let Some(original) = plan.job.pgp.can_encrypt().then(|| encrypted_namesake(file)).flatten() {
            if plan.job.pgp.secret_key.is_some() {
                return Err(refusals::beside_its_original(&name, &original));
            } else if !reasons_of(file).exists().unwrap_or(true) {
                return Err(refusals::with_encrypted_reasons(&name, &reasons_of(&original)));
            }
        }
        // A run that was cut off while it set the file aside may have left it under two names.
        file.folder().settle_moves().map_err(|error| Error::reading(file, error))?;
        let (reasons, recalled) = Reasons::read(reasons_beside(file), plan, context)?;
        if recalled.notes.iter().any(|note| note.state == RunState::Stopped) {
            return Err(refusals::of_stopped_run(&name));
        }
        if let Some(table) = recalled.rejected_but_not_asked_for(plan) {
            return Err(refusals::with_records_left_out(&name, table));
        }
        let mut identities: Vec<_> = recalled.notes.iter().filter_map(|note| note.id.clone()).collect();
        identities.extend(reasons.marks.iter().map(|mark| mark.id.clone()));
        identities.sort();
        identities.dedup();
        if identities.is_empty() {
            let has_text = reasons.stamp.is_some_and(|stamp| stamp.size != Some(0));
            let known_by = if has_text { &reasons.location } else { file };
            identities.push(identity_of(known_by, context).map_err(|error| Error::reading(known_by, error))?);
        }
        let RecalledReasons { earlier, notes, .. } = recalled;
        let mut resubmitted = Resubmitted { name, earlier: Arc::new(earlier), notes, chain: vec![reasons], identities };
        resubmitted.follow_successors(plan, context)?;
        Ok(resubmitted)
    }

    /// Adds to the chain until it ends in a file that has not gone in, or whose successor is gone.
    fn follow_successors(&mut self, plan: &Plan, context: &Context<'_>) -> Result<()> {
        while let Some(last) = self.chain.last()
            && let Some(mark) = last.delivered()
        {
            let Some(name) = &mark.successor else { return Err(refusals::repeated(&self.name, &mark.newer)) };
            let location = reasons_of(&last.location.folder().join(name));
            let is_new = self.chain.iter().all(|known| known.location != location);
            let (next, recalled) = Reasons::read(location, plan, context)?;
            if !is_new || recalled.notes.iter().all(|note| note.id.as_ref() != Some(&mark.id)) {
                break;
            }
            self.chain.push(next);
        }
        Ok(())
    }

    /// Refuses it if the output has it already, or if what became of an earlier run leaves that in doubt.
    pub(crate) fn confirm(&self, receipts: &mut Receipts<'_>) -> Result<()> {
        let name = &self.name;
        for identity in &self.identities {
            if let Some(newer) = receipts.find(&receipt_id(identity))? {
                return Err(refusals::repeated(name, &newer));
            }
        }
        // A successor that is gone may have been delivered first.
        if let Some(mark) = self.chain.last().and_then(Reasons::delivered).filter(|_| receipts.ledger.is_none()) {
            return Err(refusals::repeated(name, &mark.newer));
        }
        for note in self.notes.iter().filter(|note| note.state == RunState::Delivering) {
            match receipts.was_delivered(note.by.as_deref().unwrap_or_default())? {
                Some(true) => {}
                Some(false) => return Err(refusals::of_stopped_run(name)),
                None => return Err(refusals::of_cut_run(name)),
            }
        }
        if self.load().is_some() {
            let counts = receipts.replacements()?;
            let mut tables = self.notes.iter().flat_map(|note| &note.load);
            if tables.any(|(table, number)| counts.get(table).is_some_and(|count| count > number)) {
                return Err(refusals::of_replaced_load(name));
            }
        }
        for mark in
            self.chain.iter().flat_map(|reasons| &reasons.marks).filter(|mark| mark.state == RunState::Delivering)
        {
            match receipts.was_delivered(&mark.by)? {
                Some(false) => {}
                Some(true) => return Err(refusals::repeated(name, &mark.newer)),
                None => return Err(refusals::after_cut_resubmission(name)),
            }
        }
        Ok(())
    }

    /// Refuses a file that was rejected whole, if a resubmission's `plan` cannot check all the totals that `first_plan`
    /// does.
    pub(crate) fn check_totals(&self, plan: &Plan, first_plan: &Plan) -> Result<()> {
        match self.earlier.is_whole && plan.cleanser.totals.len() < first_plan.cleanser.totals.len() {
            true => Err(refusals::without_its_totals(&self.name)),
            false => Ok(()),
        }
    }

    /// Once the file is open: makes sure that no other run has put new rejects in its place.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let Some(Reasons { location, stamp, .. }) = self.chain.first() else { return Ok(()) };
        match location.stamp().map_err(|error| Error::reading(location, error))? == *stamp {
            true => Ok(()),
            false => Err(Error::stopped(format!(
                "{} has just been set aside or changed by another run",
                Escaped(&self.name)
            ))),
        }
    }

    pub(crate) fn has_reasons(&self) -> bool {
        self.chain.first().is_some_and(|reasons| reasons.stamp.is_some())
    }

    /// Whether it is an input that could not be read, and so has not been pre-processed.
    pub(crate) fn is_unread(&self) -> bool {
        self.notes.iter().any(|note| note.holds == Some(Holds::Input))
    }

    /// The record types that the run which wrote it left to another.
    pub(crate) fn left_out(&self) -> &[String] {
        self.notes.first().map_or(&[], |note| &note.left_out)
    }

    /// See [`RunNote::load`].
    pub(crate) fn load(&self) -> Option<&Load> {
        self.notes.iter().map(|note| &note.load).find(|load| !load.is_empty())
    }

    /// Its name, and the identity that a successor gets.
    pub(crate) fn inheritance(&self) -> Option<(String, String)> {
        if let [only] = &self.identities[..] { Some((self.name.clone(), only.clone())) } else { None }
    }

    fn newer(&self, resubmission: &Resubmission<'_>) -> String {
        resubmission.newer.get(&self.name).map(|names| listed(names)).unwrap_or_default()
    }

    /// Writes the receipts for it, unless it has a successor.
    pub(crate) fn add_receipts(&self, resubmission: &Resubmission<'_>, receipts: &mut Receipts<'_>) -> Result<()> {
        let mut identities = self.identities.iter().filter(|_| !resubmission.successors.contains_key(&self.name));
        identities.try_for_each(|identity| receipts.add(&receipt_id(identity), &self.newer(resubmission)))
    }

    /// Says in the reasons how far the run has come.
    pub(crate) fn mark(
        &mut self,
        state: RunState,
        resubmission: &Resubmission<'_>,
        context: &Context<'_>,
    ) -> Result<()> {
        let newer = self.newer(resubmission);
        let Some(Reasons { location, stamp, .. }) = self.chain.last_mut().filter(|last| last.stamp.is_some()) else {
            return Ok(());
        };
        let is_beside = |file: &&Location| file.folder().canonical() == location.folder().canonical();
        let successor = resubmission.successors.get(&self.name).and_then(Endpoint::file).filter(is_beside);
        let successor = successor.and_then(|file| file.name().to_str()).map(String::from);
        let mark = ResubmissionMark {
            state,
            by: resubmission.run_id.into(),
            id: self.identities[0].clone(),
            newer,
            successor,
        };
        let write = || -> io::Result<Option<Stamp>> {
            let _lock = lock_reasons(location);
            if location.stamp()? != *stamp {
                return Err(io::Error::other("another program has just changed it"));
            }
            let mut target = Endpoint::File(location.clone()).create(Audience::RecipientsAndSelf, context)?;
            copy_with_mark(open_own(location, context)?, &mark, &mut target)?;
            target.deliver(context)?;
            location.stamp()
        };
        let failed =
            format!("cannot note in {location} that it is resubmitted (the two files must be where the run may write)");
        *stamp = write().map_err(|error| Error::stopped(failed).because(error))?;
        Ok(())
    }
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
