"""Writing without a job, as the counterpart of `read_fwf`."""

import itertools
import os
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _frames, _given, _native
from ._errors import JobError
from ._fwf import Span, stated_spans
from ._write import Target, write_sources

Side: TypeAlias = Literal["left", "right"]

_USUAL_LINE = 65_536


class _Column(NamedTuple):
    name: str
    type: str
    scale: int | None
    widest: int


def write_fwf(
    frame: _frames.Frame,
    path: Target,
    *,
    widths: Sequence[int] | None = None,
    colspecs: Sequence[Span] | None = None,
    header: bool = True,
    align: Side | Mapping[str, Side] | None = None,
    na_rep: str = "",
    date_format: str | None = None,
    datetime_format: str | None = None,
    encoding: str | None = None,
    line_separator: str | None = None,
    max_rejects: int | str | None = None,
    rejects: _given.Path | None = None,
    reject_sheet: _given.Path | None = None,
    threads: int | None = None,
) -> list[tuple[int, int]]:
    """Writes a frame as fixed-width text, and returns the `colspecs` with which `read_fwf` reads it.

    With neither `widths` nor `colspecs`, each column is as wide as its heading and its values need, and a space stands
    between columns. Text stands left and numbers right, unless `align` says otherwise, for all columns or by name.
    The formats are patterns such as "yyyyMMdd". Nothing is cut or rounded: if a value does not fit, nothing is written.
    `max_rejects`, `rejects` and `reject_sheet` are those of `write`.
    """
    if not _frames.is_frame(frame):
        raise TypeError(f"`frame` is a data frame or an Arrow stream, not {type(frame).__name__}")
    if not isinstance(header, bool):
        raise JobError("`header` is True or False; to have other headings, rename the frame's columns")
    stated = stated_spans(colspecs, widths)
    finds_widths = stated is None or any(end is None for _, end in stated)
    name, rows = _frames.name(frame), _frames.stream(frame)
    with tempfile.TemporaryDirectory() as folder:
        # A stream or a query may not give the same rows again, so they wait in a file while they are measured.
        copy = None if _frames.is_held(frame) else os.path.join(folder, "rows")
        measured = _native.measure(name, rows, copy, finds_widths, date_format, datetime_format)
        columns = [_Column(*each) for each in measured]
        if not columns:
            raise JobError("the frame has no columns")
        needed = [max(column.widest, len(column.name) * header, len(na_rep), 1) for column in columns]
        spans = _found_spans(needed) if stated is None else _checked_spans(stated, needed)
        fields = [_field(*each) for each in zip(columns, spans, _sides(align, columns), strict=True)]
        keys: dict[str, Any] = {
            "input": {"encoding": encoding, "max_line_length": max(_USUAL_LINE, *(end for _, end in spans))},
            "output": {"line_separator": line_separator},
            "defaults": {"null": na_rep or None, "date_format": date_format, "datetime_format": datetime_format},
            "record": [{"fields": fields}],
        }
        if header:
            keys["input"]["header_lines"] = 1
            keys["header"] = [_headings(fields)]
        job = _given.job(keys) if max_rejects is None else _given.job(keys).with_max_rejects(str(max_rejects))
        source = _native.Source.frame(name, rows if copy is None else _copied_rows(copy), True)
        write_sources(job, [source], path, {"rejects": rejects, "reject_sheet": reject_sheet, "threads": threads})
    return spans


def _copied_rows(path: str) -> _frames.Stream:
    import pyarrow as pa

    return _frames.Renewed(lambda: pa.ipc.open_stream(pa.OSFile(path)))


def _found_spans(needed: list[int]) -> list[tuple[int, int]]:
    starts = itertools.accumulate((width + 1 for width in needed), initial=0)
    return [(start, start + width) for start, width in zip(starts, needed, strict=False)]


def _checked_spans(stated: list[Span], needed: list[int]) -> list[tuple[int, int]]:
    """A span with no end is as wide as its column needs."""
    if len(stated) != len(needed):
        raise JobError(f"give a width or a pair for each column: the frame has {len(needed)}, not {len(stated)}")
    spans = [(a or 0, (a or 0) + width if b is None else b) for (a, b), width in zip(stated, needed, strict=True)]
    for start, end in spans:
        if end <= start:
            raise JobError(f"the column ({start}, {end}) has no width")
    for first, second in itertools.pairwise(sorted(spans)):
        if second[0] < first[1]:
            raise JobError(f"the columns {first} and {second} overlap")
    return spans


def _sides(align: Side | Mapping[str, Side] | None, columns: list[_Column]) -> list[str]:
    names = [column.name for column in columns]
    given = {str(name): side for name, side in align.items()} if isinstance(align, Mapping) else {}
    if align is not None and not isinstance(align, Mapping):
        given = dict.fromkeys(names, align)
    for name, side in given.items():
        if name not in names:
            raise JobError(f"`align` names {name!r}, which is no column")
        if side not in ("left", "right"):
            raise JobError(f'`align` takes "left" or "right", not {side!r}')
    numbers = ("integer", "decimal", "float")
    return [given.get(column.name, "right" if column.type in numbers else "left") for column in columns]


def _field(column: _Column, span: tuple[int, int], side: str) -> dict[str, Any]:
    start, end = span
    return dict(name=column.name, start=start + 1, width=end - start, align=side, type=column.type, scale=column.scale)


def _headings(fields: list[dict[str, Any]]) -> dict[str, Any]:
    """A `[[header]]` that puts each field's name above it."""
    headings = []
    for number, field in enumerate(fields, 1):
        name, width = field["name"], field["width"]
        if len(name) > width:
            advice = "widen or rename the column, or give `header=False`"
            raise JobError(f"the heading {name!r} takes {len(name)} characters, and its column has {width}: {advice}")
        place = {key: field[key] for key in ("start", "width", "align")}
        text = "'" + name.strip().replace("'", "''") + "'"
        headings.append({"name": f"heading_{number}", "line": 1, **place, "write": text, "null": []})
    # A column with the full name of a heading would be written in its place.
    own = "header"
    while any(f"{own}." in field["name"].lower() for field in fields):
        own += "x"
    return {"name": own, "fields": headings}
