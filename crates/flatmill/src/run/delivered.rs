//! Finds which ancestors in a reject file were delivered by the run that wrote it.

use std::collections::HashSet;
use std::io::{self, BufReader};

use flatmill_core::error::{Error, Result};
use flatmill_core::format::Delivered;
use serde::Deserialize;

use crate::inputs::Input;
use crate::place::Place;
use crate::rejects::reasons_of;

/// A line of a reasons file.
#[derive(Deserialize)]
struct Reason {
    file: String,
    #[serde(default)]
    context: Vec<Ancestor>,
}

#[derive(Deserialize)]
struct Ancestor {
    line: u64,
    text: String,
    before: Option<u64>,
}

/// The reasons file beside a reject file, if it is there.
pub fn reasons(input: &Input<'_>) -> Option<Place> {
    reasons_of(&input.place()?).filter(Place::may_exist)
}

pub fn delivered(reasons: &Place) -> Result<Delivered> {
    let advice = "which says what was delivered already; restore it, and correct only the reject file";
    read(reasons).map_err(|error| Error::reading(format_args!("{reasons}, {advice}"), error))
}

fn read(reasons: &Place) -> io::Result<Delivered> {
    let (mut delivered, mut seen) = (Delivered::new(), HashSet::new());
    for reason in serde_json::Deserializer::from_reader(BufReader::new(reasons.open()?)).into_iter() {
        let Reason { file, context } = reason?;
        for Ancestor { line, text, before } in context {
            if seen.insert((file.clone(), line, before)) {
                *delivered.entry(text).or_default() += 1;
            }
        }
    }
    Ok(delivered)
}
