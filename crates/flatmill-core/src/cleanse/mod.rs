//! From cells to verdicts: typing, error actions and routing, once for every format.

mod field;
mod kernel;
mod policy;
mod route;
mod settle;

use std::sync::Arc;

use arrow_schema::SchemaRef;

pub use field::Field;
pub use policy::{Policies, Policy};

/// All that a worker needs to reach final verdicts on a block.
pub struct Cleanser {
    /// One for each record type.
    pub tables: Vec<Table>,
    pub policies: Policies,
}

pub struct Table {
    pub name: Arc<str>,
    pub fields: Vec<Field>,
    pub schema: SchemaRef,
}
