//! What becomes of a reject file from an earlier run that has the name which this one wants.

use std::io;
use std::time::SystemTime;

use flatmill_io::store::{Context, Location};
use jiff::Timestamp;

use super::finished::{FinishedRejects, RejectedInput};
use super::publishing::{Destination, Publishing};
use super::reasons::{self, RunNote, RunState, reasons_of};
use super::spool::ReasonSpool;
use crate::endpoint::{FileRoles, suffixed};
use crate::hashing::sha256_of;
use crate::locks::lock_reasons;
use crate::pgp::open_own;

/// An older reject file with the same bytes and the same reasons as a new one.
pub(super) struct EqualOlderFile {
    pub note: RunNote,
    /// When the reject file was written.
    written: Option<SystemTime>,
    /// When its run last wrote its reasons, unless a resubmission has since.
    concluded: Option<SystemTime>,
}

impl EqualOlderFile {
    /// Whether it holds the very records that `new` does, and not those of another night or output that look alike.
    pub(super) fn is_same(&self, new: &FinishedRejects, how: &Publishing<'_>) -> bool {
        let older = &self.note;
        if older.state == RunState::Stopped {
            return true;
        }
        if how.moves || (&older.tables, &older.left_out) != (&new.note.tables, &new.note.left_out) {
            return false;
        }
        let was_there =
            |input: &RejectedInput| input.arrived.zip(self.written).is_some_and(|(came, written)| came < written);
        let has_same_inputs = new.sources.iter().all(was_there);
        match &how.destination {
            // A run that stops leaves a delivered file as it is, but would write over the reasons of any other.
            _ if how.state == RunState::Stopped => older.state == RunState::Delivered && has_same_inputs,
            Destination::Tables { origin, replaces } => older.origin.as_ref().is_some_and(|older| {
                older.tables == origin.tables && (*replaces || older.inputs == origin.inputs && has_same_inputs)
            }),
            _ if older.origin.is_some() => false,
            _ if older.state == RunState::Delivering => has_same_inputs,
            Destination::Files { replaced } => replaced.is_some_and(|output| self.was_delivering_at(output)),
            Destination::Stream => has_same_inputs,
        }
    }

    /// Whether an output that was published at `time` is from this file's run. A run publishes its outputs after it
    /// writes its rejects, and before it last writes their reasons.
    fn was_delivering_at(&self, time: SystemTime) -> bool {
        self.written.zip(self.concluded).is_some_and(|(written, concluded)| (written..=concluded).contains(&time))
    }
}

/// The older reject file at `location`, if it and its reasons are equal to `new` and its reasons.
pub(super) fn equal_at(
    location: &Location,
    new: &FinishedRejects,
    spool: &mut ReasonSpool,
    context: &Context<'_>,
) -> Option<EqualOlderFile> {
    let reasons = reasons_of(location);
    let written = location.stamp().ok()??.modified;
    let is_equal = reasons.exists().ok()?
        && sha256_of(open_own(location, context).ok()?).ok()? == new.sha256
        && spool.is_in(&new.reasons, open_own(&reasons, context).ok()?).ok()?;
    let last =
        is_equal.then(|| reasons::lines(open_own(&reasons, context).ok()?).ok()?.map_while(Result::ok).last())??;
    let concluded = reasons.stamp().ok()??.modified.filter(|_| last.resubmitted.is_none());
    Some(EqualOlderFile { note: last.run.unwrap_or_default(), written, concluded })
}

/// Sets aside whatever is at `location`, and says in `warnings` where that went.
pub(super) fn clear_path(location: &Location, roles: &mut FileRoles, warnings: &mut Vec<String>) -> io::Result<()> {
    warnings.extend(set_aside(location, roles)?.map(|aside| format!("the older {location} is now {aside}")));
    Ok(())
}

/// Moves a reject file and its reasons to a name that holds its time, and gives that name. `None` if neither is there.
///
/// Neither is copied, since the time of the reasons may be the file's identity.
fn set_aside(location: &Location, roles: &mut FileRoles) -> io::Result<Option<Location>> {
    let reasons = reasons_of(location);
    let _lock = lock_reasons(&reasons);
    location.folder().settle_moves()?;
    let own_stamp = location.stamp()?;
    let reasons_stamp = reasons.stamp()?;
    let Some(stamp) = own_stamp.or(reasons_stamp) else { return Ok(None) };
    let time = Timestamp::try_from(stamp.modified.unwrap_or_else(SystemTime::now)).unwrap_or_else(|_| Timestamp::now());
    let first = location.renamed(|name| suffixed(name, &time.strftime("%Y%m%dT%H%M%SZ").to_string()));
    let (aside, _) = roles.next_free(&first, reasons_stamp.map(|_| reasons_of as _))?;
    let is_moved = match (own_stamp, reasons_stamp) {
        // The reasons have both names while the reject file moves, so a kill never leaves it without them.
        (Some(_), Some(_)) if reasons.link(&reasons_of(&aside)) => {
            location.move_to(&aside)? && reasons.remove().map(|()| true)?
        }
        // If this is cut off halfway, the next run gives the file the same name, beside its reasons.
        (Some(_), Some(_)) => reasons.move_to(&reasons_of(&aside))? && location.move_to(&aside)?,
        (Some(_), None) => location.move_to(&aside)?,
        (None, _) => reasons.move_to(&reasons_of(&aside))?,
    };
    if is_moved { Ok(Some(aside)) } else { Err(io::Error::other(format!("{aside} was just taken by another program"))) }
}
