//! The names in an expression, and how the caller looks them up.

use std::sync::Arc;

use arrow_array::StringArray;

use crate::lookup::ListIndex;
use crate::value::{Type, Value};

/// `company` or `batch.company`, without quotes and in the case that was typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub qualifier: Option<String>,
    pub name: String,
}

/// What names stand for. Each error is a message for the job's author.
pub trait Scope {
    /// The index of a name's column among the inputs, and its type.
    fn input(&mut self, name: &Name) -> Result<(usize, Type), String>;

    /// The value of a name that has the same one throughout a run, and so is no input. A datetime is given as its text,
    /// since only that shows whether it states an offset from UTC.
    fn constant(&mut self, _name: &Name) -> Result<Option<(Type, Value<'static>)>, String> {
        Ok(None)
    }

    /// A reference list's keys as values of a type, and its column with a heading.
    fn list(&mut self, _name: &str, _key: Type, _heading: &str) -> Result<(Arc<ListIndex>, StringArray), String> {
        Err("there are no lists".into())
    }
}

/// Gives the index of a name's column among the inputs and its type.
pub(super) type Resolve<'a> = dyn FnMut(&Name) -> Result<(usize, Type), String> + 'a;

/// A scope that has nothing but inputs.
impl Scope for &mut Resolve<'_> {
    fn input(&mut self, name: &Name) -> Result<(usize, Type), String> {
        self(name)
    }
}
