"""Spark's time of day is off by default, so a time is text, spelt as in a CSV output."""

import pyarrow as pa


def schema(ours: pa.Schema) -> pa.Schema:
    return pa.schema(field.with_type(pa.string()) if pa.types.is_time(field.type) else field for field in ours)


def batch(ours: pa.RecordBatch) -> pa.RecordBatch:
    columns = [_text(column) if pa.types.is_time(column.type) else column for column in ours.columns]
    return pa.record_batch(columns, names=ours.schema.names)


def _text(times: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    return pc.replace_substring_regex(times.cast(pa.string()), r"\.000000$|(\.\d{3})000$", r"\1")
