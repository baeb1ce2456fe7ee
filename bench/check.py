"""Check that converted files hold the same values. Usage: check.py WORKLOAD FILE FILE..."""

import sys

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from workloads import WORKLOADS, Column


def arrow_type(c: Column) -> pa.DataType:
    simple = {
        "text": pa.string(),
        "integer": pa.int32(),
        "date": pa.date32(),
        "boolean": pa.bool_(),
    }
    return pa.decimal128(c.width, c.scale) if c.type == "decimal" else simple[c.type]


def load(path: str, schema: pa.Schema) -> pa.Table:
    if path.endswith(".parquet"):
        return pyarrow.parquet.read_table(path).cast(schema)
    options = pyarrow.csv.ConvertOptions(
        column_types=schema,
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    return pyarrow.csv.read_csv(path, convert_options=options)


def main() -> None:
    workload, first, *others = sys.argv[1:]
    schema = pa.schema((c.name, arrow_type(c)) for c in WORKLOADS[workload].columns)
    expected = load(first, schema)
    failed = False
    for path in others:
        actual = load(path, schema)
        wrong = [name for name in schema.names if not actual[name].equals(expected[name])]
        print(path, f"{actual.num_rows} rows,", f"DIFFERS in {wrong}" if wrong else "same")
        failed |= bool(wrong)
    sys.exit(failed)


if __name__ == "__main__":
    main()
