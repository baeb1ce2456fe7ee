//! Three-valued logic and choices. A later operand is computed only for the rows that the earlier ones left
//! undecided, so it cannot fail for the others.

use std::sync::Arc;

use arrow_array::{ArrayRef, new_null_array};
use arrow_buffer::BooleanBuffer;

use super::cast::unify;
use super::columns::booleans;
use super::machine::{Choice, Instruction, Machine};
use super::node::{Node, NodeResult};
use crate::value::Type;

pub(super) fn not(a: Node) -> NodeResult {
    Ok(Node::apply(Type::Boolean, [a.expect(Type::Boolean, "the value after NOT")?], |machine, [a]| {
        booleans(machine.rows_that_are(a, false), machine.valid(a))
    }))
}

pub(super) fn is_null(a: Node) -> Node {
    Node::apply(Type::Boolean, [a], |machine, [a]| booleans(!&machine.valid(a), machine.active.clone()))
}

pub(super) fn is(a: Node, truth: bool) -> NodeResult {
    let a = a.expect(Type::Boolean, "the value before IS TRUE or IS FALSE")?;
    Ok(Node::apply(Type::Boolean, [a], move |machine, [a]| {
        booleans(machine.rows_that_are(a, truth), machine.active.clone())
    }))
}

pub(super) fn and(a: Node, b: Node) -> NodeResult {
    connect(a, b, Connective { decisive: false, what: "each side of AND" })
}

pub(super) fn or(a: Node, b: Node) -> NodeResult {
    connect(a, b, Connective { decisive: true, what: "each side of OR" })
}

/// `AND` or `OR`.
struct Connective {
    /// If either side has this value, so has the result, even if the other side is null.
    decisive: bool,
    /// What a message calls the sides.
    what: &'static str,
}

fn connect(a: Node, b: Node, Connective { decisive, what }: Connective) -> NodeResult {
    let mut a = a.expect(Type::Boolean, what)?;
    let b = b.expect(Type::Boolean, what)?;
    a.instructions.push(Arc::new(move |machine| {
        let a = machine.pop();
        machine.narrow(&!&machine.rows_that_are(&a, decisive));
        machine.stack.push(a);
    }));
    Ok(Node::apply(Type::Boolean, [a, b], move |machine, [a, b]| {
        machine.widen();
        let decided = &machine.rows_that_are(a, decisive) | &machine.rows_that_are(b, decisive);
        let valid = &decided | &(&machine.valid(a) & &machine.valid(b));
        booleans(if decisive { decided } else { !&decided }, valid)
    }))
}

/// `operands` holds each branch's `WHEN` and `THEN`, and last the `ELSE`. `test` turns a `WHEN` into a condition.
pub(super) fn case(operands: Vec<Node>, test: impl Fn(Node) -> NodeResult) -> NodeResult {
    let mut tests = Vec::new();
    let mut results = Vec::new();
    let last = operands.len() - 1;
    for (index, operand) in operands.into_iter().enumerate() {
        if index % 2 == 0 && index < last {
            tests.push(test(operand)?.expect(Type::Boolean, "the condition after WHEN")?);
        } else {
            results.push(operand);
        }
    }
    let (kind, results) = unify(results, "the results of CASE")?;
    let mut instructions = Vec::<Instruction>::new();
    let mut tests = tests.into_iter();
    for result in results {
        match tests.next() {
            Some(test) => {
                instructions.extend(test.instructions);
                instructions.push(Arc::new(|machine| {
                    let test = machine.pop();
                    machine.narrow(&machine.rows_that_are(&test, true));
                }));
            }
            None => instructions.push(Arc::new(|machine| machine.narrow(&machine.active.clone()))),
        }
        instructions.extend(result.instructions);
        instructions.push(Arc::new(|machine| {
            let result = machine.pop();
            let rows = machine.widen();
            decide(machine, result, &rows);
        }));
    }
    Ok(choice(kind, instructions))
}

pub(super) fn coalesce(nodes: Vec<Node>) -> NodeResult {
    let (kind, nodes) = unify(nodes, "`coalesce`")?;
    let take: Instruction = Arc::new(|machine| {
        let column = machine.pop();
        let rows = &machine.active & &machine.valid(&column);
        decide(machine, column, &rows);
    });
    Ok(choice(kind, nodes.into_iter().flat_map(|node| node.instructions.into_iter().chain([take.clone()])).collect()))
}

/// Gives `rows` their values from `column`, and leaves them out of the rest of the choice.
fn decide(machine: &mut Machine<'_>, column: ArrayRef, rows: &BooleanBuffer) {
    if rows.count_set_bits() > 0 {
        let choice = machine.choices.last_mut().expect("a choice is open");
        rows.set_slices().for_each(|(start, end)| choice.picks[start..end].fill(choice.columns.len()));
        choice.columns.push(column);
        machine.active = &machine.active & &!rows;
    }
}

/// A node whose `branches` call [`decide`]. Rows that none decides are null.
fn choice(kind: Option<Type>, branches: Vec<Instruction>) -> Node {
    let Some(kind) = kind else { return Node::null() };
    let null = new_null_array(&kind.arrow(), 1);
    let open: Instruction = Arc::new(move |machine| {
        machine.narrow(&machine.active.clone());
        machine.choices.push(Choice { columns: vec![null.clone()], picks: vec![0; machine.rows] });
    });
    let close: Instruction = Arc::new(|machine| {
        machine.widen();
        let choice = machine.choices.pop().expect("a choice is open");
        let column = machine.gather(&choice);
        machine.stack.push(column);
    });
    Node::new(kind, [open].into_iter().chain(branches).chain([close]).collect())
}
