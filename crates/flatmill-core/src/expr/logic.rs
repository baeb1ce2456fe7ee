//! Three-valued logic and choices. What follows is computed only for the rows that are still undecided.

use std::sync::Arc;

use arrow_array::{ArrayRef, new_null_array};
use arrow_buffer::BooleanBuffer;

use super::cast::unify;
use super::columns::booleans;
use super::machine::{Choice, Machine, Step};
use super::node::{Node, Typed};
use crate::value::Type;

pub fn not(a: Node) -> Typed {
    Ok(Node::apply(Type::Boolean, [a.expect(Type::Boolean, "the value after NOT")?], |machine, [a]| {
        booleans(machine.rows_that_are(a, false), machine.valid(a))
    }))
}

pub fn is_null(a: Node) -> Node {
    Node::apply(Type::Boolean, [a], |machine, [a]| booleans(!&machine.valid(a), machine.active.clone()))
}

pub fn is(a: Node, truth: bool) -> Typed {
    let a = a.expect(Type::Boolean, "the value before IS TRUE or IS FALSE")?;
    Ok(Node::apply(Type::Boolean, [a], move |machine, [a]| {
        booleans(machine.rows_that_are(a, truth), machine.active.clone())
    }))
}

pub fn and(a: Node, b: Node) -> Typed {
    connect(a, b, false, "each side of AND")
}

pub fn or(a: Node, b: Node) -> Typed {
    connect(a, b, true, "each side of OR")
}

/// A side that is `decisive` makes the result so.
fn connect(a: Node, b: Node, decisive: bool, what: &str) -> Typed {
    let (mut a, b) = (a.expect(Type::Boolean, what)?, b.expect(Type::Boolean, what)?);
    a.steps.push(Arc::new(move |machine| {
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

/// `parts` holds each branch's `WHEN` and `THEN`, and last the `ELSE`. `test` makes a condition of a `WHEN`.
pub fn case(parts: Vec<Node>, test: impl Fn(Node) -> Typed) -> Typed {
    let (mut tests, mut results, last) = (Vec::new(), Vec::new(), parts.len() - 1);
    for (place, part) in parts.into_iter().enumerate() {
        if place % 2 == 0 && place < last {
            tests.push(test(part)?.expect(Type::Boolean, "the condition after WHEN")?);
        } else {
            results.push(part);
        }
    }
    let (kind, results) = unify(results, "the results of CASE")?;
    let (mut steps, mut tests) = (Vec::<Step>::new(), tests.into_iter());
    for result in results {
        match tests.next() {
            Some(test) => {
                steps.extend(test.steps);
                steps.push(Arc::new(|machine| {
                    let test = machine.pop();
                    machine.narrow(&machine.rows_that_are(&test, true));
                }));
            }
            None => steps.push(Arc::new(|machine| machine.narrow(&machine.active.clone()))),
        }
        steps.extend(result.steps);
        steps.push(Arc::new(|machine| {
            let (result, rows) = (machine.pop(), machine.widen());
            decide(machine, result, &rows);
        }));
    }
    Ok(choice(kind, steps))
}

pub fn coalesce(nodes: Vec<Node>) -> Typed {
    let (kind, nodes) = unify(nodes, "`coalesce`")?;
    let take: Step = Arc::new(|machine| {
        let column = machine.pop();
        let rows = &machine.active & &machine.valid(&column);
        decide(machine, column, &rows);
    });
    Ok(choice(kind, nodes.into_iter().flat_map(|node| node.steps.into_iter().chain([take.clone()])).collect()))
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
fn choice(kind: Option<Type>, branches: Vec<Step>) -> Node {
    let Some(kind) = kind else { return Node::null() };
    let null = new_null_array(&kind.arrow(), 1);
    let open: Step = Arc::new(move |machine| {
        machine.narrow(&machine.active.clone());
        machine.choices.push(Choice { columns: vec![null.clone()], picks: vec![0; machine.rows] });
    });
    let close: Step = Arc::new(|machine| {
        machine.widen();
        let choice = machine.choices.pop().expect("a choice is open");
        let column = machine.gather(&choice);
        machine.stack.push(column);
    });
    Node::new(kind, [open].into_iter().chain(branches).chain([close]).collect())
}
