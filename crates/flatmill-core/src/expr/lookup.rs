//! `lookup('list', key, 'column')`.

use std::hint::black_box;

use arrow_array::Array;
use arrow_buffer::BooleanBuffer;

use super::columns::row_mask;
use super::name::Scope;
use super::node::{Node, NodeResult};
use crate::value::{KeyBytes, Type, Value};

/// The text in a column of the list's row that has the key, or null if no row has it or its cell is empty.
pub(super) fn lookup(arguments: Vec<Node>, scope: &mut dyn Scope) -> NodeResult {
    let form = "`lookup` takes a list's name in single quotes, a key, and a heading in single quotes";
    let [list, key, heading] = <[Node; 3]>::try_from(arguments).map_err(|_| form)?;
    let (Some(Value::Text(list)), Some(Value::Text(heading))) = (list.value(), heading.value()) else {
        return Err(form.into());
    };
    let (index, texts) = scope.list(&list, key.kind.unwrap_or(Type::Text), &heading)?;
    Ok(Node::apply(Type::Text, [key.or_type(Type::Text)], move |machine, operands @ [keys]| {
        let found = index.rows_of(&KeyBytes::of(keys), keys.len());
        // A large list is not in the processor's cache. So each of these loops makes one fetch for a row, and those of
        // many rows overlap.
        let listed = |row: &Option<u32>| row.map_or("", |row| texts.value(row as usize));
        let values: Vec<&str> = found.iter().map(listed).collect();
        black_box(values.iter().fold(0, |all, text| all ^ text.bytes().next().unwrap_or(0)));
        let row_mask = row_mask(keys);
        let has_value = BooleanBuffer::collect_bool(machine.rows, |row| !values[row & row_mask].is_empty());
        machine.texts(&(&has_value & &machine.live(operands)), |row, out| {
            out.push_str(values[row & row_mask]);
            Ok(())
        })
    }))
}
