"""A whole run."""

import json
from collections.abc import Mapping, Sequence

from . import _given, _native
from ._errors import Report


def run(
    job: _given.Job,
    inputs: _given.Sources | None = None,
    output: _given.Path | None = None,
    *,
    format: str | None = None,
    record: str | Sequence[str] | None = None,
    set: Mapping[str, object] | None = None,
    strict: bool = False,
    rejects: _given.Path | None = None,
    reject_sheet: _given.Path | None = None,
    report: _given.Path | None = None,
    repairs: _given.Path | None = None,
    threads: int | None = None,
    resubmit: bool = False,
) -> Report:
    """Does what `flatmill run` does, and returns the report. `format` is the command's `--to`.

    `set` gives values to the job's `[params]`, and to the fields of the `layout` in its `[output]`, as in `write`.
    Rejected records raise nothing: the report's `status` is then "rejected". Ctrl-C delivers nothing,
    unless delivery has begun: that is finished first, and the `KeyboardInterrupt` says so.
    """
    paths = dict(output=output, rejects=rejects, reject_sheet=reject_sheet, report=report, repairs=repairs)
    settings = {**paths, "format": format, "threads": threads, "resubmit": resubmit}
    with _given.reporting_refusal(report):
        loaded = _given.with_choices(_given.job(job, record, inputs), set, strict)
    outcome: Report = json.loads(_native.run(loaded, _given.sources(inputs), settings))
    return outcome
