"""A whole run."""

import json
from collections.abc import Sequence

from . import _given, _native
from ._errors import Report


def run(
    job: _given.Job,
    inputs: _given.Sources | None = None,
    output: _given.Path | None = None,
    *,
    format: str | None = None,
    record: str | Sequence[str] | None = None,
    rejects: _given.Path | None = None,
    report: _given.Path | None = None,
    repairs: _given.Path | None = None,
    threads: int | None = None,
) -> Report:
    """Does what `flatmill run` does, and returns the report. `format` is the command's `--to`.

    Rejected records raise nothing: the report's `status` is then "rejected". Ctrl-C delivers nothing.
    """
    settings = dict(output=output, format=format, rejects=rejects, report=report, repairs=repairs, threads=threads)
    outcome: Report = json.loads(_native.run(_given.job(job, record), _given.sources(inputs), settings))
    return outcome
