//! The names of fields in an expression, and how the caller looks them up.

use crate::value::Type;

/// `company` or `batch.company`, without quotes and in the case that was typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub qualifier: Option<String>,
    pub name: String,
}

/// Gives the index of a name's column among the inputs and its type, or a message for the job's author.
pub(super) type Resolve<'a> = dyn FnMut(&Name) -> Result<(usize, Type), String> + 'a;
