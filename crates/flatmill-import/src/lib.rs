//! Writes jobs from other tools' layouts. This crate is internal and may change in any release.

pub mod draft;
mod kind;
pub mod layout;

use flatmill_core::error::{Error, Result};
use flatmill_core::plan;

use draft::Draft;
pub use kind::Kind;
use layout::Layout;

/// A job that loads, and what its user should know about it. The warnings are comments in the job too.
#[derive(Clone, Debug)]
pub struct Imported {
    pub job: String,
    pub warnings: Vec<String>,
}

/// Translates the layout in `bytes`, which messages call `name`. `encoding` is that of the data, not of the layout.
pub fn import(name: &str, bytes: &[u8], kind: Option<Kind>, encoding: Option<&str>) -> Result<Imported> {
    encoding.map(plan::encoding).transpose().map_err(Error::invalid)?;
    let layout = Layout::new(name, bytes)?;
    let kind = kind.map_or_else(|| Kind::of(&layout), Ok)?;
    let mut draft = translate(&layout, kind, encoding)?;
    draft.title(format!("Imported from {name}, {}.", kind.described()));
    if let Some(encoding) = encoding {
        draft.input().set("encoding", encoding);
    }
    draft.finish(name)
}

fn translate(layout: &Layout, kind: Kind, _encoding: Option<&str>) -> Result<Draft> {
    Err(layout.refusal(None, format!("this flatmill cannot import {}", kind.described())))
}
