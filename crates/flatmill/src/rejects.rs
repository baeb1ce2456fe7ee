//! The rejected path: names the reject files and their reasons, and publishes them.

use std::io::{self, Write};

use flatmill_core::error::{Error, Result};
use flatmill_core::sink::{RejectFile, Settled};
use flatmill_io::file::{Compression, Compressor};

use crate::place::{Place, Target};

pub struct Rejects {
    place: Place,
    /// Whether the job or the caller chose the name. Only then is an older file of that name replaced.
    named: bool,
    /// The run's other files, whose names are not free even before they exist.
    taken: Vec<Place>,
    file: RejectFile<Compressor<Target>>,
    reasons: Option<Target>,
    /// Where files have been published.
    pub published: Vec<Place>,
}

pub fn reasons_of(place: &Place) -> Option<Place> {
    (!place.is_stream()).then(|| place.renamed(|name| format!("{name}.jsonl")))
}

impl Rejects {
    pub fn new(named: Option<Place>, context: bool, taken: Vec<Place>) -> Rejects {
        let place = named.clone().unwrap_or_else(|| Place::File("rejected.txt".into()));
        Rejects {
            place,
            named: named.is_some(),
            taken,
            file: RejectFile::new(context),
            reasons: None,
            published: Vec::new(),
        }
    }

    pub fn write(&mut self, settled: &Settled) -> Result<()> {
        if !settled.rejects.is_empty() && !self.file.suits(&settled.origin) {
            self.publish()?;
        }
        self.append(settled).map_err(|error| {
            // A file with a hole in it must never be published.
            (self.file, self.reasons) = (RejectFile::new(false), None);
            self.failure(error)
        })
    }

    fn append(&mut self, settled: &Settled) -> io::Result<()> {
        let (place, reasons) = (&self.place, &mut self.reasons);
        self.file.write(settled, || {
            *reasons = reasons_of(place).map(|place| place.create()).transpose()?;
            Compressor::new(place.create()?, Compression::of(place.path()))
        })?;
        self.reasons.as_mut().map_or(Ok(()), |reasons| reasons.write_all(&settled.reasons))
    }

    /// Publishes what has been rejected so far, if anything.
    pub fn publish(&mut self) -> Result<()> {
        self.try_publish().map_err(|error| self.failure(error))
    }

    fn try_publish(&mut self) -> io::Result<()> {
        let Some(file) = self.file.close()? else { return Ok(()) };
        let mut file = file.finish()?;
        let Some(mut reasons) = self.reasons.take() else {
            self.published.push(self.place.clone());
            return file.publish();
        };
        reasons.sync()?;
        if self.named && self.published.is_empty() {
            file.publish()?;
            self.published.push(self.place.clone());
            return reasons.publish();
        }
        for number in 1.. {
            let place =
                if number == 1 { self.place.clone() } else { self.place.renamed(|name| numbered(name, number)) };
            let Some(beside) = reasons_of(&place) else { continue };
            let is_taken = |place: &Place| place.path().exists() || self.taken.iter().any(|other| other.is(place));
            if !is_taken(&place) && !is_taken(&beside) && file.publish_as_new(&place)? {
                self.published.push(place);
                if !reasons.publish_as_new(&beside)? {
                    return Err(io::Error::other(format!("{beside} was just taken by another program")));
                }
                break;
            }
        }
        Ok(())
    }

    /// Even a closed pipe stops the run here, since rejects would be lost.
    fn failure(&self, cause: io::Error) -> Error {
        Error::stopped(format!("cannot write the rejects to {}", self.place)).because(cause)
    }
}

/// `rejected.txt` as `rejected-2.txt`.
fn numbered(name: &str, number: u64) -> String {
    let (stem, extensions) = name.split_at(name.find('.').filter(|&dot| dot > 0).unwrap_or(name.len()));
    format!("{stem}-{number}{extensions}")
}
