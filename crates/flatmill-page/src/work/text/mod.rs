//! A file's text, as the page shows it.

mod indexed;
mod line;
mod split;
mod stage;
mod window;

pub(crate) use indexed::{IndexedTexts, SomeLines, TextSource};
pub(crate) use line::{LINE_CHARS, span};
pub(crate) use stage::{LINES, Stage};
pub(crate) use window::{Text, Window};
