//! What becomes of a reject file from an earlier run that has the name which this one wants.

use std::io;
use std::time::SystemTime;

use flatmill_io::store::{Context, Location};
use jiff::Timestamp;

use super::hashing::sha256_of;
use super::reasons::{self, Origin, RunNote, State, reasons_of};
use super::spool::Spool;
use super::{Finished, Publishing, Source};
use crate::locks::turn_at;
use crate::place::{Used, suffixed};

/// An older reject file with the same bytes and the same reasons as a new one.
pub struct Equal {
    pub note: RunNote,
    written: Option<SystemTime>,
    /// When its run last wrote its reasons, unless a resubmission has since.
    concluded: Option<SystemTime>,
}

/// Where a run sends its clean output.
pub enum Destination {
    Database {
        origin: Origin,
        replaces: bool,
    },
    /// With the time at which the newest file that it replaces was published, if it replaces any.
    Files {
        replaced: Option<SystemTime>,
    },
    Stream,
}

impl Equal {
    /// Whether it holds the very records that `new` does, and not those of another night or output that look alike.
    pub fn is_same(&self, new: &Finished, how: &Publishing<'_>) -> bool {
        let older = &self.note;
        if older.state == State::Stopped {
            return true;
        }
        if how.moves || (&older.tables, &older.left_out) != (&new.note.tables, &new.note.left_out) {
            return false;
        }
        let was_there = |(_, arrived): &Source| arrived.zip(self.written).is_some_and(|(came, written)| came < written);
        let has_same_inputs = new.sources.iter().all(was_there);
        match &how.destination {
            // A run that stops leaves a delivered file as it is, but would write over the reasons of any other.
            _ if how.state == State::Stopped => older.state == State::Delivered && has_same_inputs,
            Destination::Database { origin, replaces } => older.origin.as_ref().is_some_and(|older| {
                older.tables == origin.tables && (*replaces || older.inputs == origin.inputs && has_same_inputs)
            }),
            _ if older.origin.is_some() => false,
            _ if older.state == State::Delivering => has_same_inputs,
            Destination::Files { replaced } => replaced.is_some_and(|output| self.was_delivering_at(output)),
            Destination::Stream => has_same_inputs,
        }
    }

    /// A run writes its rejects, gives its outputs their names, and then says so in the reasons.
    fn was_delivering_at(&self, time: SystemTime) -> bool {
        self.written.zip(self.concluded).is_some_and(|(written, concluded)| (written..=concluded).contains(&time))
    }
}

pub fn equal_at(location: &Location, new: &Finished, spool: &mut Spool, context: &Context<'_>) -> Option<Equal> {
    let reasons = reasons_of(location);
    let written = location.stamp().ok()??.modified;
    let is_equal = reasons.exists().ok()?
        && sha256_of(location.open(context).ok()?).ok()? == new.sha256
        && spool.is_in(&new.reasons, reasons.open(context).ok()?).ok()?;
    let last = is_equal.then(|| reasons::lines(reasons.open(context).ok()?).ok()?.map_while(Result::ok).last())??;
    let concluded = reasons.stamp().ok()??.modified.filter(|_| last.resubmitted.is_none());
    Some(Equal { note: last.run.unwrap_or_default(), written, concluded })
}

/// Moves a reject file and its reasons to a name with its time, and gives that. `None` if neither is there.
///
/// Neither is copied, since the time of the reasons may be the file's identity.
pub fn set_aside(location: &Location, used: &mut Used) -> io::Result<Option<Location>> {
    let reasons = reasons_of(location);
    let _turn = turn_at(&reasons);
    let (own_stamp, reasons_stamp) = (location.stamp()?, reasons.stamp()?);
    let Some(stamp) = own_stamp.or(reasons_stamp) else { return Ok(None) };
    let time = Timestamp::try_from(stamp.modified.unwrap_or_else(SystemTime::now)).unwrap_or_else(|_| Timestamp::now());
    let first = location.renamed(|name| suffixed(name, &time.strftime("%Y%m%dT%H%M%SZ").to_string()));
    let (aside, _) = used.next_free(&first, if reasons_stamp.is_some() { &["", reasons::REASONS] } else { &[""] })?;
    let is_moved = match (own_stamp, reasons_stamp) {
        // With a second name for the reasons, the file has them wherever a kill leaves it.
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
