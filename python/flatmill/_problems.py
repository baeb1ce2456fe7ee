"""A run's problems as a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


def table(lines: bytes) -> pa.Table:
    """Takes the JSON Lines that the engine gives."""
    import pyarrow as pa
    import pyarrow.json

    names = ["file", "line", "record", "field", "error", "value", "message"]
    fields = [(name, pa.int64() if name == "line" else pa.string()) for name in names]
    others = pa.field("others", pa.list_(pa.struct(fields)))
    schema = pa.schema([*fields, others])
    if not lines:
        return schema.empty_table()
    # No line may be longer than a block.
    reading = pyarrow.json.ReadOptions(block_size=min(len(lines), 1 << 30))
    # The other keys serve only `resubmit`.
    parsing = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore")
    found = pyarrow.json.read_json(pa.BufferReader(lines), reading, parsing)
    return found.set_column(len(fields), others, found["others"].fill_null(pa.scalar([], others.type)))
