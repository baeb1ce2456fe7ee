"""A job as the driver sends it to other processes, which then read neither its file nor its lists."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from .. import _given, _native


@dataclass
class ShippedJob:
    text: str
    # Where the files of its PGP keys are sought, on every machine.
    folder: str
    record: str | None
    values: dict[str, str]
    is_strict: bool
    # An Arrow stream for each list.
    lists: list[bytes] = field(repr=False)
    # `current_date`, in days since 1970.
    today: int

    @staticmethod
    def load(name: str, record: str | None, values: Mapping[str, str], is_strict: bool, writes: bool) -> ShippedJob:
        """Reads the job, its lists and the date."""
        job = _given.job(name, record)
        # Spark gives the names of options in lower case.
        params = {f"{prefix}{param}".lower(): param for param in job.param_names() for prefix in ("", "params.")}
        values = {params.get(key, key): text for key, text in values.items()}
        lists, today = _given.with_choices(job, values, is_strict).outside_values(writes)
        return ShippedJob(job.text, os.path.abspath(job.folder), record, values, is_strict, lists, today)

    def job(self) -> _native.Job:
        job = _native.Job.parse(self.text).in_folder(self.folder)
        job = job if self.record is None else job.with_records([self.record])
        return _given.with_choices(job, self.values, self.is_strict).with_shipped(self.lists, self.today)
