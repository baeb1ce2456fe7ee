//! Moves delivered inputs to the `move_to` folder.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_io::file::Staged;
use flatmill_io::remote::Remote;

use super::Input;
use crate::place::{Place, Used, listed, numbered};

pub struct MoveTo {
    pub folder: Place,
    /// The path as written, if it is a relative one. On a server it starts at each input's folder.
    pub relative: Option<String>,
}

impl MoveTo {
    fn folder_of(&self, input: &Place) -> Place {
        match (input, &self.relative) {
            (Place::Remote(input), Some(path)) => Place::Remote(input.folder().join(path)),
            _ => self.folder.clone(),
        }
    }
}

/// Refuses a move that would cross from one machine or account to another.
pub fn check_move(inputs: &[Input<'_>], to: &MoveTo) -> Result<()> {
    let is_near = |input: &Place| match (input, &to.folder_of(input)) {
        (Place::Remote(input), Place::Remote(folder)) => input.shares_account(folder),
        (Place::Remote(_), _) | (_, Place::Remote(_)) => input.is_stream(),
        _ => true,
    };
    let Some(input) = inputs.iter().filter_map(Input::place).find(|input| !is_near(input)) else { return Ok(()) };
    let rule = "`move_to` is a local folder for local inputs, and for remote ones a relative path, or a URL with the same server and user";
    Err(Error::invalid(format!("{input} cannot be moved to {}: {rule}", to.folder)))
}

/// Moves every input that it can. Streams stay, and a name that is taken gets a number.
pub fn move_all(inputs: &[Input<'_>], to: &MoveTo, used: &Used) -> Result<()> {
    let (mut left, mut cause) = (Vec::new(), None);
    // An input that was named twice is gone the second time.
    for place in inputs.iter().filter_map(Input::place).filter(|place| !place.is_stream() && place.may_exist()) {
        if let Err(error) = move_one(&place, &to.folder_of(&place), used) {
            left.push(place);
            cause.get_or_insert(error);
        }
    }
    let Some(cause) = cause else { return Ok(()) };
    let folder = to.folder_of(&left[0]);
    let (left, advice) = (listed(&left), "move by hand before a retry, or the records are delivered twice");
    let message = format!("the output was delivered, but {left} cannot be moved to {folder} ({advice})");
    Err(Error::new(ErrorKind::Unconfirmed, message).because(cause))
}

fn move_one(input: &Place, folder: &Place, used: &Used) -> io::Result<()> {
    if let (Place::Remote(input), Place::Remote(folder)) = (input, folder) {
        return move_on_server(input, folder, used);
    }
    let from = input.path();
    let first = Place::File(folder.path().join(from.file_name().unwrap_or_default()));
    fs::create_dir_all(folder.path())?;
    if from.with_file_name(".").canonicalize()? == folder.path().canonicalize()? {
        return Ok(());
    }
    let others = (2..).map(|number| first.renamed(|name| numbered(name, number)));
    for to in [first.clone()].into_iter().chain(others).filter(|to| used.is_free(to)) {
        if link_or_copy(from, to.path())? {
            break;
        }
    }
    fs::remove_file(from)
}

fn move_on_server(input: &Remote, folder: &Remote, used: &Used) -> io::Result<()> {
    for to in (1..).map(|number| folder.join(&numbered(input.name(), number))) {
        if to == *input || used.role(&Place::Remote(to.clone())).is_none() && input.move_to(&to)? {
            break;
        }
    }
    Ok(())
}

/// False if `to` has just been taken, in which case a rename would replace it.
fn link_or_copy(from: &Path, to: &Path) -> io::Result<bool> {
    if !from.is_symlink() && fs::hard_link(from, to).is_ok() {
        return Ok(true);
    }
    let (mut original, mut copy) = (File::open(from)?, Staged::create(to)?);
    io::copy(&mut original, &mut copy)?;
    let is_new = copy.publish_as_new(to)?;
    if is_new {
        fs::set_permissions(to, original.metadata()?.permissions())?;
    }
    Ok(is_new)
}
