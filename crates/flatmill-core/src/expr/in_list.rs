//! `IN` with a list.

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

use super::cast::{cast, common, literal};
use super::columns::{Native, NumberColumn, TextColumn, booleans};
use super::compare::{Comparison, compare, short_key};
use super::logic;
use super::node::{Node, NodeResult};
use crate::value::{Type, Value};

/// Constants are looked up in a sorted list, and other items are compared one by one.
pub(super) fn is_in(subject: Node, items: Vec<Node>) -> NodeResult {
    subject.shared(|subject| {
        let mut listed = Vec::new();
        let mut tests = Vec::new();
        for item in items {
            match as_listed(&subject, &item)? {
                Some(value) => listed.push(value),
                None => tests.push(compare(Comparison::Equal, subject.clone(), item)?),
            }
        }
        tests.into_iter().try_fold(look_up(subject, &listed), logic::or)
    })
}

/// Converts an item of the list to the subject's type, if it is a constant that loses nothing by that.
fn as_listed(subject: &Node, item: &Node) -> Result<Option<Value<'static>>, String> {
    let (Some(kind), Some(_)) = (subject.kind, item.value()) else { return Ok(None) };
    let shared = common(&[subject.clone(), item.clone()], "IN")?;
    let subject_changes = shared != Some(kind) && (shared == Some(Type::Float) || kind == Type::Text);
    if kind == Type::Boolean || subject_changes {
        return Ok(None);
    }
    let converted = cast(literal(item.clone(), kind)?, kind)?;
    let is_exact = compare(Comparison::Equal, converted.clone(), item.clone())?.value() == Some(Value::Boolean(true));
    Ok(converted.value().filter(|_| is_exact).map(Value::into_owned))
}

/// Tests whether the subject is one of some constants.
fn look_up(subject: Node, listed: &[Value<'static>]) -> Node {
    let list = SortedList::new(listed);
    Node::apply(Type::Boolean, [subject], move |machine, operands @ [column]| {
        booleans(list.rows_found(column, machine.rows), machine.live(operands))
    })
}

/// The constants of an `IN`, ready to be searched.
#[derive(Default)]
struct SortedList {
    /// NumberColumn, dates and times, with each float as its [`float_key`].
    numbers: Vec<i128>,
    /// Each is a [`short_key`].
    short_texts: Vec<u64>,
    long_texts: Vec<String>,
}

impl SortedList {
    fn new(values: &[Value<'static>]) -> SortedList {
        let mut list = SortedList::default();
        for value in values {
            match *value {
                Value::Text(ref text) => match short_key(text) {
                    Some(key) => list.short_texts.push(key),
                    None => list.long_texts.push(text.to_string()),
                },
                Value::Integer(n) | Value::Time(n) | Value::DateTime(n) => list.numbers.push(n.into()),
                Value::Date(days) => list.numbers.push(days.into()),
                Value::Decimal(digits, _) => list.numbers.push(digits),
                Value::Float(x) => list.numbers.push(float_key(x)),
                Value::Null | Value::Boolean(_) => unreachable!("{value:?} is compared, not listed"),
            }
        }
        list.numbers.sort_unstable();
        list.short_texts.sort_unstable();
        list.long_texts.sort_unstable();
        list
    }

    /// The rows of `column` whose values are in the list.
    fn rows_found(&self, column: &ArrayRef, rows: usize) -> BooleanBuffer {
        match Type::of(column.data_type()) {
            Type::Date => self.numbers_found::<i32>(column, rows, i128::from),
            Type::Integer | Type::Time | Type::DateTime => self.numbers_found::<i64>(column, rows, i128::from),
            Type::Decimal { .. } => self.numbers_found::<i128>(column, rows, i128::from),
            Type::Float => self.numbers_found(column, rows, float_key),
            Type::Boolean => BooleanBuffer::new_unset(rows),
            Type::Text => self.texts_found(column, rows),
        }
    }

    fn numbers_found<T: Native>(&self, column: &ArrayRef, rows: usize, key: impl Fn(T) -> i128) -> BooleanBuffer {
        let values = NumberColumn::of(column);
        let listed = self.numbers.as_slice();
        BooleanBuffer::collect_bool(rows, |row| is_listed(listed, key(values.at(row))))
    }

    fn texts_found(&self, column: &ArrayRef, rows: usize) -> BooleanBuffer {
        let texts = TextColumn::of(column);
        BooleanBuffer::collect_bool(rows, |row| match short_key(texts.at(row)) {
            Some(key) => is_listed(&self.short_texts, key),
            None => self.long_texts.binary_search_by(|text| text.as_str().cmp(texts.at(row))).is_ok(),
        })
    }
}

/// A short list is searched whole, which needs no branch.
#[inline(always)]
fn is_listed<T: Ord + Copy>(sorted: &[T], key: T) -> bool {
    match sorted.len() {
        ..=8 => sorted.iter().fold(false, |found, &other| found | (other == key)),
        _ => sorted.binary_search(&key).is_ok(),
    }
}

/// The bits of a float. Adding zero turns -0.0 into 0.0, so that the two are equal.
fn float_key(x: f64) -> i128 {
    (x + 0.0).to_bits().into()
}
