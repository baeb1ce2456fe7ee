//! SQL expressions, typed and bound once, then evaluated a column at a time.

mod arithmetic;
mod bind;
mod calendar;
mod cast;
mod columns;
mod compare;
mod decimal;
mod failure;
mod function;
mod in_list;
mod like;
mod logic;
mod lookup;
mod machine;
mod name;
mod node;
mod origin;
mod regexp;
mod round;
mod syntax;
#[cfg(test)]
mod tests;
mod text;
mod tokens;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

use crate::value::Type;
pub use failure::ExprFailure;
use machine::Machine;
use name::Resolve;
pub use name::{Name, Scope};
use node::Node;
pub use origin::{MadeDatetime, Origin};

#[derive(Clone)]
pub struct Expr(Node);

impl Expr {
    pub fn compile(text: &str, mut resolve: &mut Resolve<'_>) -> Result<Expr, String> {
        Expr::compile_in(text, &mut resolve)
    }

    pub fn compile_in(text: &str, scope: &mut dyn Scope) -> Result<Expr, String> {
        bind::bind(syntax::parse(text)?, scope).map(Expr)
    }

    /// The type of the result. A bare `NULL` is text.
    pub fn kind(&self) -> Type {
        self.0.kind.unwrap_or(Type::Text)
    }

    /// Whether it has no operation. It is then one name or one constant.
    pub fn is_bare(&self) -> bool {
        self.0.instructions.len() == 1
    }

    /// Converts the result as `CAST` does.
    pub fn cast(self, to: Type) -> Result<Expr, String> {
        cast::cast(self.0, to).map(Expr)
    }

    /// Refuses an expression that is not a condition.
    pub fn into_test(self) -> Result<Expr, String> {
        self.0.expect(Type::Boolean, "a condition").map(Expr)
    }

    /// The datetimes that it makes, as opposed to those that it takes from its inputs.
    pub fn made_datetimes(&self, inputs: &[ArrayRef], rows: usize) -> Vec<MadeDatetime> {
        Machine::new(inputs, BooleanBuffer::new_set(rows)).find_made(&self.0.instructions)
    }

    /// The result for each of `rows` rows, and the rows that fail, in rising order. A row that fails is null, and so is
    /// one that is not `active`, which never fails. Each input that the expression names has `rows` rows.
    pub fn evaluate(
        &self,
        inputs: &[ArrayRef],
        rows: usize,
        active: Option<&BooleanBuffer>,
    ) -> (ArrayRef, Vec<(usize, ExprFailure)>) {
        Machine::new(inputs, active.cloned().unwrap_or_else(|| BooleanBuffer::new_set(rows))).run(&self.0.instructions)
    }
}
