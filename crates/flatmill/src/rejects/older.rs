//! What becomes of a reject file from an earlier run that has the name which this one wants.

use std::io;
use std::time::SystemTime;

use flatmill_io::store::{Context, Location};
use jiff::Timestamp;

use super::Finished;
use super::hashing::sha256_of;
use super::reasons::{self, State, reasons_of};
use super::spool::Spool;
use crate::place::{Used, suffixed};

/// How far its run came, if the file at `location` is the same thing as `new`: the same rejects of the same inputs.
pub fn same_as(location: &Location, new: &Finished, spool: &mut Spool, context: &Context<'_>) -> Option<State> {
    let reasons = reasons_of(location);
    if !location.exists().ok()? || !reasons.exists().ok()? {
        return None;
    }
    let last = reasons::lines(reasons.open(context).ok()?).ok()?.map_while(Result::ok).last()?;
    let note = last.run.unwrap_or_default();
    let is_same = note.source == new.note.source
        && sha256_of(location.open(context).ok()?).ok()? == new.sha256
        && spool.is_in(&new.reasons, reasons.open(context).ok()?).ok()?;
    is_same.then_some(note.state)
}

/// Moves a reject file and its reasons to a name with its time, and gives that. `None` if neither is there.
pub fn set_aside(location: &Location, used: &mut Used) -> io::Result<Option<Location>> {
    let reasons = reasons_of(location);
    let (own_stamp, reasons_stamp) = (location.stamp()?, reasons.stamp()?);
    let Some(stamp) = own_stamp.or(reasons_stamp) else { return Ok(None) };
    let time = Timestamp::try_from(stamp.modified.unwrap_or_else(SystemTime::now)).unwrap_or_else(|_| Timestamp::now());
    let first = location.renamed(|name| suffixed(name, &time.strftime("%Y%m%dT%H%M%SZ").to_string()));
    // The reasons go first. If a kill comes between the two, the next run puts the file beside them.
    let endings: &[&str] = if reasons_stamp.is_some() { &["", reasons::REASONS] } else { &[""] };
    let (aside, _) = used.next_free(&first, endings)?;
    let is_moved = (reasons_stamp.is_none() || reasons.move_to(&reasons_of(&aside))?)
        && (own_stamp.is_none() || location.move_to(&aside)?);
    if is_moved { Ok(Some(aside)) } else { Err(io::Error::other(format!("{aside} was just taken by another program"))) }
}
