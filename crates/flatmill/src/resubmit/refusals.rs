//! Why a reject file cannot go in, and what to do about it.

use std::fmt::Display;

use flatmill_core::error::Error;
use flatmill_core::problem::show::Escaped;

fn refuse(name: &str, why: &str) -> Error {
    Error::invalid(format!("{} {why}", Escaped(name)))
}

/// `newer` names the reject files of the run that delivered it.
pub(super) fn repeated(name: &str, newer: &str) -> Error {
    match newer {
        "" => refuse(name, "was resubmitted already, and nothing of it is left"),
        _ => refuse(name, &format!("was resubmitted already, and what is still wrong is in {}", Escaped(newer))),
    }
}

pub(super) fn as_first_input(name: &str) -> Error {
    refuse(name, "is a reject file: add `--resubmit`, so that no delivered row is doubled or replaced")
}

pub(super) fn with_its_twin(name: &str, other: &str) -> Error {
    refuse(name, &format!("holds the same rejects as {}: resubmit only one of the two", Escaped(other)))
}

pub(super) fn of_stopped_run(name: &str) -> Error {
    refuse(name, "is from a run that stopped and delivered nothing: run its input again, corrected if need be")
}

pub(super) fn of_replaced_load(name: &str) -> Error {
    refuse(name, "is from a load that a later run has replaced: resubmit that run's rejects, if it has any")
}

pub(super) fn of_cut_run(name: &str) -> Error {
    refuse(
        name,
        "is from a run that was cut off while it delivered: if the output has that run's rows, change \"delivering\" \
         to \"delivered\" at the end of the reasons, and if not, run its input again",
    )
}

pub(super) fn after_cut_resubmission(name: &str) -> Error {
    refuse(
        name,
        "was resubmitted by a run that was cut off while it delivered: if the output lacks that run's rows, change \
         \"delivering\" to \"stopped\" at the end of the reasons",
    )
}

pub(super) fn with_records_left_out(name: &str, table: &str) -> Error {
    refuse(name, &format!("goes in only once, and its `{table}` records would be left out: deliver that type too"))
}

pub(super) fn without_its_totals(name: &str) -> Error {
    refuse(
        name,
        "was rejected whole, and lacks a header line that its totals need: run the input itself again, corrected or, \
         under `once`, with its entry in _flatmill_files or the manifest deleted",
    )
}

pub(super) fn beside_its_original(name: &str, original: &dyn Display) -> Error {
    refuse(
        name,
        &format!("is not under the name that its reasons go with: encrypt it as {original}, and resubmit that"),
    )
}

pub(super) fn with_encrypted_reasons(name: &str, reasons: &dyn Display) -> Error {
    refuse(name, &format!("needs its reasons, and the job has no `secret_key`: decrypt {reasons} beside it too"))
}
