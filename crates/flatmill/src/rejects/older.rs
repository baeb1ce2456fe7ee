//! What becomes of a reject file from an earlier run that has the name which this one wants.

use std::io;
use std::time::SystemTime;

use flatmill_io::store::{Context, Location};
use jiff::Timestamp;

use super::hashing::sha256_of;
use super::reasons::{self, State, reasons_of};
use super::spool::Spool;
use super::{Finished, Source};
use crate::locks::turn_at;
use crate::place::{Used, suffixed};

/// An older reject file with the same bytes and the same reasons as a new one.
pub struct Equal {
    pub state: State,
    /// Whether the new one's inputs were there, as they are, when it was written.
    pub has_same_inputs: bool,
}

pub fn equal_at(location: &Location, new: &Finished, spool: &mut Spool, context: &Context<'_>) -> Option<Equal> {
    let reasons = reasons_of(location);
    let written = location.stamp().ok()??.modified;
    let is_equal = reasons.exists().ok()?
        && sha256_of(location.open(context).ok()?).ok()? == new.sha256
        && spool.is_in(&new.reasons, reasons.open(context).ok()?).ok()?;
    let last = is_equal.then(|| reasons::lines(reasons.open(context).ok()?).ok()?.map_while(Result::ok).last())??;
    let was_there = |(_, arrived): &Source| arrived.zip(written).is_some_and(|(arrived, written)| arrived < written);
    Some(Equal { state: last.run.unwrap_or_default().state, has_same_inputs: new.sources.iter().all(was_there) })
}

/// Moves a reject file and its reasons to a name with its time, and gives that. `None` if neither is there.
pub fn set_aside(location: &Location, used: &mut Used, context: &Context<'_>) -> io::Result<Option<Location>> {
    let reasons = reasons_of(location);
    let _turn = turn_at(&reasons);
    let (own_stamp, reasons_stamp) = (location.stamp()?, reasons.stamp()?);
    let Some(stamp) = own_stamp.or(reasons_stamp) else { return Ok(None) };
    let time = Timestamp::try_from(stamp.modified.unwrap_or_else(SystemTime::now)).unwrap_or_else(|_| Timestamp::now());
    let first = location.renamed(|name| suffixed(name, &time.strftime("%Y%m%dT%H%M%SZ").to_string()));
    let (aside, _) = used.next_free(&first, &["", reasons::REASONS])?;
    let is_moved = match (own_stamp, reasons_stamp) {
        // The reasons are copied, so that wherever a kill leaves the file, it has them.
        (Some(_), Some(_)) => {
            copy_as_new(&reasons, &reasons_of(&aside), context)?
                && location.move_to(&aside)?
                && reasons.remove().map(|()| true)?
        }
        (Some(_), None) => location.move_to(&aside)?,
        (None, _) => reasons.move_to(&reasons_of(&aside))?,
    };
    if is_moved { Ok(Some(aside)) } else { Err(io::Error::other(format!("{aside} was just taken by another program"))) }
}

fn copy_as_new(from: &Location, to: &Location, context: &Context<'_>) -> io::Result<bool> {
    let mut copy = to.stage()?;
    copy.restrict(from.access())?;
    io::copy(&mut from.open(context)?, &mut copy)?;
    copy.finish(context)?;
    copy.publish_as_new(to.path())
}
