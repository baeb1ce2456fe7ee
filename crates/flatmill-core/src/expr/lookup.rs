//! `lookup('list', key, 'column')`.

use arrow_array::Array;
use arrow_buffer::BooleanBuffer;

use super::columns::row_mask;
use super::name::Scope;
use super::node::{Node, NodeResult};
use crate::value::{KeyBytes, Type, Value};

/// The text in a column of the list's row that has the key, or null if no row has it.
pub(super) fn lookup(arguments: Vec<Node>, scope: &mut dyn Scope) -> NodeResult {
    let form = "`lookup` takes a list's name in single quotes, a key, and a heading in single quotes";
    let [list, key, heading] = <[Node; 3]>::try_from(arguments).map_err(|_| form)?;
    let (Some(Value::Text(list)), Some(Value::Text(heading))) = (list.value(), heading.value()) else {
        return Err(form.into());
    };
    let (index, texts) = scope.list(&list, key.kind.unwrap_or(Type::Text), &heading)?;
    Ok(Node::apply(Type::Text, [key.or_type(Type::Text)], move |machine, operands @ [keys]| {
        let found = index.rows_of(&KeyBytes::of(keys), keys.len());
        let listed_row =
            |row: usize| found[row & row_mask(keys)].map(|it| it as usize).filter(|&it| texts.is_valid(it));
        let has_value = BooleanBuffer::collect_bool(machine.rows, |row| listed_row(row).is_some());
        machine.texts(&(&has_value & &machine.live(operands)), |row, out| {
            out.extend(listed_row(row).map(|listed| texts.value(listed)));
            Ok(())
        })
    }))
}
