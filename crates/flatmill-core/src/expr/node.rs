//! A typed subexpression, and the instructions that compute it.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

use super::columns::{Native, NumberColumn};
use super::failure::{ExprFailure, with_article};
use super::machine::{Instruction, Machine};
use super::origin::{MadeDatetime, Origin};
use crate::value::column::{Column, value_at};
use crate::value::{Type, Value};

/// A node, or a message for the job's author.
pub(super) type NodeResult = Result<Node, String>;

#[derive(Clone)]
pub(super) struct Node {
    /// `None` for a `NULL` that has no type yet.
    pub kind: Option<Type>,
    /// Together they leave one more column on the machine's stack.
    pub instructions: Vec<Instruction>,
    /// The one value of a node that names no field and does not fail.
    constant: Option<ArrayRef>,
}

impl Node {
    pub(super) fn new(kind: Type, instructions: Vec<Instruction>) -> Node {
        Node { kind: Some(kind), instructions, constant: None }
    }

    pub(super) fn input(slot: usize, kind: Type) -> Node {
        Node::new(kind, vec![Arc::new(move |machine| machine.stack.push(machine.inputs[slot].clone()))])
    }

    pub(super) fn constant(kind: Type, value: Value<'_>) -> Node {
        let mut column = Column::nulls(kind, 1);
        column.patch([(0, value)].into_iter());
        Node::of_constant_column(column.finish(), Vec::new())
    }

    pub(super) fn null() -> Node {
        Node { kind: None, ..Node::constant(Type::Text, Value::Null) }
    }

    pub(super) fn text(text: &str) -> Node {
        Node::constant(Type::Text, Value::Text(text.into()))
    }

    pub(super) fn integer(n: i64) -> Node {
        Node::constant(Type::Integer, Value::Integer(n))
    }

    /// `made` has the datetimes that were made on the way to it.
    fn of_constant_column(array: ArrayRef, mut made: Vec<MadeDatetime>) -> Node {
        let kind = Type::of(array.data_type());
        let constant = Some(array.clone());
        if made.iter().all(|one| one.origin != Origin::Zoned) {
            made.iter_mut().for_each(|one| one.origin = Origin::Local);
        }
        let push: Instruction = Arc::new(move |machine| {
            machine.stack.push(array.clone());
            if let Some(all) = &mut machine.made {
                for &one in &made {
                    all.extend(machine.active.set_indices().map(|row| MadeDatetime { row, ..one }));
                }
            }
        });
        Node { constant, ..Node::new(kind, vec![push]) }
    }

    /// The result of `kernel` on the operands' columns, worked out now if they are constants.
    pub(super) fn apply<const N: usize>(
        kind: Type,
        operands: [Node; N],
        kernel: impl Fn(&mut Machine<'_>, &[ArrayRef; N]) -> ArrayRef + Send + Sync + 'static,
    ) -> Node {
        let is_constant = operands.iter().all(|operand| operand.constant.is_some());
        let instructions = operands.into_iter().map(|operand| operand.instructions).reduce(|mut instructions, more| {
            instructions.extend(more);
            instructions
        });
        let mut node = Node::new(kind, instructions.unwrap_or_default());
        node.instructions.push(Arc::new(move |machine| {
            let mut columns = std::array::from_fn(|_| machine.pop());
            columns.reverse();
            let result = kernel(machine, &columns);
            machine.stack.push(result);
        }));
        let machine = || Machine::new(&[], BooleanBuffer::new_set(1));
        match is_constant.then(|| machine().run(&node.instructions)) {
            Some((value, failures)) if failures.is_empty() => {
                Node::of_constant_column(value, machine().find_made(&node.instructions))
            }
            _ => node,
        }
    }

    /// Lets `body` use this node many times, though it is computed once.
    pub(super) fn shared(mut self, body: impl FnOnce(Node) -> NodeResult) -> NodeResult {
        let (Some(kind), None) = (self.kind, &self.constant) else { return body(self) };
        let recall: Instruction = Arc::new(|machine| machine.stack.extend(machine.held.last().cloned()));
        let body = body(Node::new(kind, vec![recall]))?;
        self.instructions.push(Arc::new(|machine| machine.held.extend(machine.stack.pop())));
        self.instructions.extend(body.instructions);
        self.instructions.push(Arc::new(|machine| drop(machine.held.pop())));
        Ok(Node { kind: body.kind, ..self })
    }

    /// The value of a constant, or `None` for any other node.
    pub(super) fn value(&self) -> Option<Value<'_>> {
        self.constant.as_ref().map(|array| value_at(array, 0))
    }

    /// Gives a bare `NULL` a type.
    pub(super) fn or_type(self, kind: Type) -> Node {
        if self.kind.is_some() { self } else { Node::constant(kind, Value::Null) }
    }

    /// Refuses a node of another type. `what` names it in the message.
    pub(super) fn expect(self, kind: Type, what: &str) -> NodeResult {
        match self.kind {
            Some(found) if found != kind => {
                Err(format!("{what} must be {}, but is {}", with_article(kind), with_article(found)))
            }
            _ => Ok(self.or_type(kind)),
        }
    }

    /// Refuses a node that is not a number. `what` names it in the message.
    pub(super) fn number(self, what: &str) -> NodeResult {
        match self.kind {
            Some(found) if !found.is_number() => Err(format!(
                "{what} must be a number, but is {}; give the field a `type`, or use CAST",
                with_article(found)
            )),
            _ => Ok(self.or_type(Type::Integer)),
        }
    }

    /// The most digits that an integer or a decimal has before its separator, and how many follow it.
    pub(super) fn digits(&self) -> (u8, u8) {
        match (self.kind, self.value()) {
            (Some(Type::Decimal { precision, scale }), _) => (precision - scale, scale),
            (_, Some(Value::Integer(n))) => (n.unsigned_abs().max(1).ilog10() as u8 + 1, 0),
            (_, Some(Value::Null)) => (1, 0),
            _ => (19, 0),
        }
    }
}

/// Applies `value` to each number of one operand. A row for which it returns `None` fails as out of range.
pub(super) fn map_numbers<A: Native, T: Native>(
    kind: Type,
    operand: Node,
    value: impl Fn(A) -> Option<T> + Send + Sync + 'static,
) -> Node {
    Node::apply(kind, [operand], move |machine, operands @ [column]| {
        let numbers = NumberColumn::of(column);
        machine.map(kind, operands, |row| value(numbers.at(row)), |_| ExprFailure::OutOfRange)
    })
}

/// The decimal type with `whole` digits before its separator and `scale` after it, or with 38 in all if that is fewer.
pub(super) fn decimal(whole: u8, scale: u8) -> Type {
    Type::Decimal { precision: (whole + scale).clamp(1, 38), scale }
}
