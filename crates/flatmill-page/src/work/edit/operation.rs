//! One change that the page asks for.

use serde::Deserialize;

use crate::work::tree::{PathSegment, Tree};

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Operation {
    Set {
        path: Vec<PathSegment>,
        value: Tree,
    },
    /// With a `default`, a key that the text has stays there, and gets that value.
    Remove {
        path: Vec<PathSegment>,
        default: Option<Tree>,
    },
    Insert {
        path: Vec<PathSegment>,
        value: Tree,
    },
    Move {
        path: Vec<PathSegment>,
        to: usize,
    },
}
