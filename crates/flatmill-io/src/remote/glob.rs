//! Which files a remote path names.

use std::io;

use flatmill_core::problem::show::Quoted;

use super::session::{Found, Session};
use super::upload::is_temporary;
use super::{Remote, cancel, file_size};
use crate::file::{Wildcard, is_glob};

impl Remote {
    /// The files that this path or glob names, sorted, each with its size if the server tells it.
    /// The rules are those of [`crate::file::matches`], but a missing file is an error.
    pub fn matches(&self) -> io::Result<Vec<(Remote, Option<u64>)>> {
        self.server.with(|session| {
            let literal = session.find(&self.on_server())?;
            if literal.is_some() || !is_glob(self.path.as_ref()) {
                return Ok(vec![(self.clone(), file_size(literal)?)]);
            }
            let mut found = vec![self.at(if self.path.starts_with('/') { "/" } else { "" })];
            for part in self.path.split('/').filter(|part| !part.is_empty()) {
                let inside: io::Result<Vec<_>> = found.iter().map(|folder| children(session, folder, part)).collect();
                found = inside?.concat();
            }
            let mut files = Vec::new();
            for path in found {
                cancel::check()?;
                match session.find(&path.on_server())? {
                    Some(Found::File(size)) => files.push((path, size)),
                    None if is_glob(self.name().as_ref()) => {
                        return Err(io::Error::other(format!("{} is listed, but cannot be read", Quoted(&path.path))));
                    }
                    _ => {}
                }
            }
            Ok(files)
        })
    }
}

fn children(session: &mut dyn Session, folder: &Remote, part: &str) -> io::Result<Vec<Remote>> {
    if part == "**" {
        return Err(io::Error::other("`**` is not supported on a server: write `*/` for each level of folders"));
    }
    if !is_glob(part.as_ref()) {
        return Ok(vec![folder.join(part)]);
    }
    cancel::check()?;
    let names = chosen(&Wildcard::new(part)?, session.list(&folder.on_server())?)?;
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// A name that could lead out of its folder, or into a command, is an error: to pass over it would lose an input.
fn chosen(wildcard: &Wildcard, mut names: Vec<String>) -> io::Result<Vec<String>> {
    names.retain(|name| wildcard.matches(name) && !matches!(&**name, "" | "." | "..") && !is_temporary(name));
    names.sort();
    names.dedup();
    match names.iter().find(|name| name.contains(|c: char| c.is_control() || c == '/' || c == '\\')) {
        None => Ok(names),
        Some(name) => Err(io::Error::other(format!(
            "the listed name {} holds a slash or a control character: rename it on the server",
            Quoted(name)
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_gives_only_plain_names() {
        let choose = |part, names: &[&str]| chosen(&Wildcard::new(part)?, names.iter().map(|&n| n.into()).collect());
        assert_eq!(choose("*", &["b", "", ".a", "a/../../c", "a", "b"]).unwrap(), ["a", "b"]);
        assert_eq!(choose(".*", &[".", "..", ".a", ".flatmill-1.tmp"]).unwrap(), [".a"]);
        for name in ["a/b", "/a", "a\\..\\..\\b", "a\rb"] {
            assert!(choose("*", &[name]).unwrap_err().to_string().contains("rename it"));
        }
    }
}
