"""Write a Parquet table as a lake with a folder for each branch, with DuckDB. Usage: duckdb_lake.py TABLE FOLDER"""

import sys

import duckdb

table, folder = sys.argv[1:]
duckdb.read_parquet(table).write_parquet(folder, partition_by=["branch"])
