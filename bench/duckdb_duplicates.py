"""Find the lines whose key an earlier line has, with DuckDB. Usage: duckdb_duplicates.py INPUT OUTPUT

It finds the keys that repeat, and then only their lines. That is quicker than a window over all rows.
"""

import sys

import duckdb

source, output = sys.argv[1:]
with duckdb.connect() as database:
    database.execute("CREATE TABLE lines AS FROM read_csv(?, header = false, columns = {key: BIGINT})", [source])
    database.sql("""
        SELECT lines.rowid + 1 AS line, first + 1 AS first_line
        FROM lines JOIN (SELECT key, min(rowid) AS first FROM lines GROUP BY key HAVING count(*) > 1) USING (key)
        WHERE lines.rowid > first ORDER BY line
    """).write_csv(output)
