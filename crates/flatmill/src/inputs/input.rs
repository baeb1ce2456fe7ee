//! One input of a run.

use std::io::Read;
use std::path::PathBuf;

use arrow_array::RecordBatchReader;
use flatmill_io::file::{Access, Packing};
use flatmill_io::postgres;
use flatmill_io::store::Location;

use super::version::FileVersion;
use crate::endpoint::Endpoint;

/// An input as the caller gave it.
pub(crate) enum GivenInput<'a> {
    Path(PathBuf),
    /// A local file that goes by another name, such as that of what it is a copy of.
    Alias(String, PathBuf),
    Reader(String, Box<dyn Read + 'a>),
    Batches(String, Box<dyn RecordBatchReader + 'a>),
    /// One that has been found already.
    Found(Input<'a>),
}

pub(crate) struct Input<'a> {
    /// Its name in messages and reports.
    pub name: String,
    pub source: Source<'a>,
}

pub(crate) enum Source<'a> {
    File(InputFile),
    Postgres(postgres::Url),
    Reader(Box<dyn Read + 'a>),
    Batches(Box<dyn RecordBatchReader + 'a>),
}

pub(crate) struct InputFile {
    /// Where its sender put it.
    pub location: Location,
    /// The mark that a run has added to its name, if one has taken it for delivery. See `moving.rs`.
    pub taken_by: Option<String>,
    /// Its size as stored, if that is known.
    pub size: Option<u64>,
    /// What was read, once it has been opened. A pipe has none.
    pub version: Option<FileVersion>,
    /// Whether another file has taken its name since.
    pub is_replaced: bool,
}

impl<'a> Input<'a> {
    pub(crate) fn of_file(location: Location, size: Option<u64>) -> Input<'a> {
        let name = location.shown();
        Input {
            name,
            source: Source::File(InputFile { location, taken_by: None, size, version: None, is_replaced: false }),
        }
    }

    pub(crate) fn file(&self) -> Option<&InputFile> {
        if let Source::File(file) = &self.source { Some(file) } else { None }
    }

    pub(crate) fn file_mut(&mut self) -> Option<&mut InputFile> {
        if let Source::File(file) = &mut self.source { Some(file) } else { None }
    }

    /// Its rows, if the caller gave it as Arrow batches.
    pub(crate) fn batches(&mut self) -> Option<&mut (dyn RecordBatchReader + 'a)> {
        if let Source::Batches(batches) = &mut self.source { Some(&mut **batches) } else { None }
    }

    pub(crate) fn endpoint(&self) -> Option<Endpoint> {
        self.file().map(|file| Endpoint::File(file.location.clone()))
    }

    pub(crate) fn size(&self) -> Option<u64> {
        self.file()?.size
    }

    /// Who may read it.
    pub(crate) fn access(&self) -> Access {
        match self.file() {
            Some(file) => file.stored().access(),
            // Standard input may be a file too.
            None if self.name == "-" => Location::local("/dev/stdin").access(),
            None => Access::default(),
        }
    }

    /// Whether it holds texts with names of their own.
    pub(crate) fn is_archive(&self) -> bool {
        self.file().is_some_and(|file| Packing::of(file.location.path()) == Packing::Archive)
    }
}

/// Who may read all of them.
pub(crate) fn shared_access(inputs: &[Input<'_>]) -> Access {
    inputs.iter().map(Input::access).fold(Access::default(), Access::and)
}
