"""Arrow tables as pandas frames.

The frames have pandas' own types. With `pandas.ArrowDtype`, the mean of decimals is rounded to their scale, an integer
column cuts the fraction off whatever fills its nulls, and no date equals its ISO text, all without an error.
"""

from __future__ import annotations

import math

import pandas as pd
import pyarrow as pa

# pandas has no type of its own for a time of day.
_TYPES = {
    pa.int64(): pd.Int64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
    pa.time64("us"): pd.ArrowDtype(pa.time64("us")),
}


def with_integers(table: pa.Table) -> pa.Table:
    """Makes integers of each column of whole decimals that fit 64 bits."""
    for index, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type) and field.type.scale == 0:
            try:
                integers = table.column(index).cast(pa.int64())
            except pa.ArrowInvalid:
                continue
            table = table.set_column(index, field.name, integers)
    return table


def frame(table: pa.Table) -> pd.DataFrame:
    """Any decimals become `decimal.Decimal` objects."""
    result: pd.DataFrame = table.to_pandas(types_mapper=_TYPES.get, date_as_object=False)
    for field in table.schema:
        if pa.types.is_decimal(field.type):
            # pandas rounds a column that has NaN for its nulls, but not one that has None.
            decimals = result[field.name]
            result[field.name] = decimals.where(decimals.notna(), math.nan)
    return result
