"""Each contest prepares its inputs, and gives two processes to time."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from rig import Contest, Rig

from . import checks, cleansing, edi, json_lines, lake, mainframe, pgp, postgres, preparing, s3, workbook, writing, xml

CONTESTS: dict[str, Callable[[Rig], AbstractContextManager[Contest]]] = {
    "slice": preparing.sliced,
    "four-rules": preparing.four_rules,
    "filter": preparing.filtered,
    "headers": preparing.headers,
    "sqlite": preparing.sqlite,
    "postgres": postgres.copy,
    "upsert": postgres.upsert,
    "s3": s3.bucket_to_bucket,
    "pgp": pgp.both_ways,
    "restrictions": cleansing.restrictions,
    "bad-rows": cleansing.bad_rows,
    "iban": checks.iban,
    "luhn": checks.luhn,
    "lookup": checks.lookup,
    "lookup-value": checks.lookup_value,
    "unique": checks.unique,
    "nacha": cleansing.nacha,
    "csv": cleansing.csv,
    "xml": xml.elements,
    "ebcdic": mainframe.ebcdic,
    "json": json_lines.payments,
    "x12": edi.x12,
    "workbook": workbook.million_rows,
    "lake": lake.ten_thousand_partitions,
    "write": writing.payments,
    "write-nacha": writing.nacha,
}
