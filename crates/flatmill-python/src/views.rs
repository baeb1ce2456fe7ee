//! Text columns as string views. Polars holds no others, and would convert them on one thread.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray, StringViewArray};
use arrow_schema::{DataType, Field};

/// A view holds a text of up to this many bytes itself.
const INLINE: usize = 12;

/// For each length up to [`INLINE`], the bits of that many bytes.
const MASKS: [u128; INLINE + 1] = {
    let mut masks = [0; INLINE + 1];
    let mut len = 1;
    while len <= INLINE {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

pub(crate) fn field(field: &Field) -> Field {
    match field.data_type() {
        DataType::Utf8 => field.clone().with_data_type(DataType::Utf8View),
        _ => field.clone(),
    }
}

pub(crate) fn column(column: &ArrayRef) -> ArrayRef {
    column.as_string_opt().map_or_else(|| column.clone(), |texts| Arc::new(views(texts)))
}

/// Long texts stay where they are. Unlike Arrow's conversion, this has no branch on a text's length, and lets go of
/// the bytes where all are short.
fn views(texts: &StringArray) -> StringViewArray {
    let bytes = texts.value_data();
    let offsets = texts.value_offsets();
    let mut longest = 0;
    let mut view = |(&start, &end): (&i32, &i32)| {
        let rest = &bytes[start as usize..];
        let len = (end - start) as usize;
        let window = u128::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));
        longest = longest.max(len);
        let (kept, offset) = std::hint::select_unpredictable(len <= INLINE, (len, 0), (4, start as u32));
        len as u128 | (window & MASKS[kept]) << 32 | u128::from(offset) << 96
    };
    let views: Vec<u128> = match texts.nulls().filter(|nulls| 2 * nulls.null_count() > nulls.len()) {
        Some(sparse) => {
            let mut views = vec![0; texts.len()];
            sparse.valid_indices().for_each(|row| views[row] = view((&offsets[row], &offsets[row + 1])));
            views
        }
        None => offsets.iter().zip(&offsets[1..]).map(view).collect(),
    };
    let buffers = Vec::from_iter((longest > INLINE).then(|| texts.values().clone()));
    // SAFETY: each view holds, or points in buffer 0 to, exactly one text of a valid string array, and is padded with
    // zeros. Checking would read every text again.
    unsafe { StringViewArray::new_unchecked(views.into(), buffers.into(), texts.nulls().cloned()) }
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; 16] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}
