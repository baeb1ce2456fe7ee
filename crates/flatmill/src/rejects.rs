//! The rejected path: names the reject files and their reasons, and publishes them.

use std::io::{self, Write};

use flatmill_core::error::{Error, Result};
use flatmill_core::sink::{Copies, CopyFile, Settled};
use flatmill_io::file::{Compression, Compressor};

use crate::place::{Place, Target, Used, numbered};

pub struct Rejects {
    place: Place,
    /// Whether the next file takes exactly that name, and replaces an older one. If not, it takes the next free name.
    exact: bool,
    file: CopyFile<Compressor<Target>>,
    reasons: Option<Target>,
    /// Where files have been published.
    pub published: Vec<Place>,
}

pub fn reasons_of(place: &Place) -> Option<Place> {
    (!place.is_stream()).then(|| place.renamed(|name| format!("{name}.jsonl")))
}

impl Rejects {
    pub fn new(context: bool) -> Rejects {
        let file = CopyFile::new(Copies::Rejects { context });
        Rejects { place: Place::Standard, exact: false, file, reasons: None, published: Vec::new() }
    }

    /// Publishes what has been rejected so far, and sends what follows to `place`.
    pub fn turn_to(&mut self, place: Place, exact: bool, used: &mut Used) -> Result<()> {
        self.publish(used)?;
        (self.place, self.exact) = (place, exact);
        Ok(())
    }

    pub fn write(&mut self, settled: &Settled, used: &mut Used) -> Result<()> {
        if !settled.rejects.is_empty() && !self.file.suits(&settled.origin) {
            self.publish(used)?;
        }
        self.append(settled).map_err(|error| {
            // A file with a hole in it must never be published.
            (self.file, self.reasons) = (CopyFile::new(Copies::Rejects { context: false }), None);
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
    pub fn publish(&mut self, used: &mut Used) -> Result<()> {
        self.try_publish(used).map_err(|error| self.failure(error))
    }

    fn try_publish(&mut self, used: &mut Used) -> io::Result<()> {
        let Some(file) = self.file.close()? else { return Ok(()) };
        let mut file = file.finish()?;
        let Some(mut reasons) = self.reasons.take() else {
            self.published.push(self.place.clone());
            return file.publish();
        };
        reasons.sync()?;
        if std::mem::take(&mut self.exact) {
            file.publish()?;
            self.published.push(self.place.clone());
            return reasons.publish();
        }
        for number in 1.. {
            let place = self.place.renamed(|name| numbered(name, number));
            let Some(beside) = reasons_of(&place) else { continue };
            if used.is_free(&place) && used.is_free(&beside) && file.publish_as_new(&place)? {
                used.note("a reject file", &place);
                used.note("a reasons file", &beside);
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
