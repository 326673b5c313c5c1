"""What to tell of a file that is refused, or that is read with something left out."""

import re
from collections.abc import Sequence

from mining.logs import samples
from mining.logs.engine import MESSAGE, Parsed
from mining.logs.formats import mapped
from mining.logs.sources import Source
from mining.spreadsheets import label_key

EMPTY = "is empty"
FREE_REJECTED = 250_000
REJECTED_PER_REQUEST = 20
"""So many more lines may be rejected for each request. Past that, the input is no access log."""


def cause(source: Source, parsed: Parsed, format: str | None, head: list[str]) -> str:
    """Why a file in whose first block no line has a known shape is no access log."""
    if source.kind:
        return f"is no access log, but {source.kind}"
    if parsed.rejected.is_empty():
        return EMPTY
    lines = parsed.rejected["text"].head(100)
    line, reason, sample = parsed.rejected.row(0)
    if "limit" in reason:
        return f"line {line} is {reason}"
    if lines.str.contains(MESSAGE).sum() * 2 > len(lines):
        return "is a server's error log, not its access log"
    if lines.str.contains(r"[\x01-\x08\x0e-\x1a]").sum() * 2 > len(lines):
        return "is no access log, but binary data"
    if re.match(r"\s*<[!?A-Za-z]", sample):
        return "is no access log, but HTML or XML"
    if re.fullmatch(r"\s*(\[?\s*\{?|\[\s*\{.*)\s*", sample):
        return "is one JSON document; a log has one JSON object a line"
    if format and not mapped.is_mapping(format):
        return f"no line fits the format given; line {line} is {sample[:120]!r}"
    if (rows := samples.sample_of(head).rows).width >= len(mapped.REQUIRED):
        given = mapped.choices_in(format or "")
        known = set(map(label_key, rows.columns))
        absent = [given[f] for f in mapped.REQUIRED if given and label_key(given[f]) not in known]
        lack = f"no column {absent[0]!r}, but" if absent else "the columns"
        choices = dict.fromkeys(mapped.REQUIRED, "COLUMN") | mapped.proposed(rows)
        return (
            f"no line is in a known access log format; it has {lack} "
            f"{', '.join(rows.columns)[:300]}. If it is an access log, map them under “Try a "
            f"format”, or give a format such as: {mapped.as_text(choices)[:600]}"
        )
    return (
        f"no line is in a known access log format; line {line} is {sample[:120]!r}. "
        "If it is an access log, give the server's LogFormat or log_format as the format"
    )


def unquoted(message: str) -> str:
    """Without the line that `cause` quotes, which may name a visitor."""
    return re.sub(r"""; line \d+ is (['"])(?:\\.|(?!\1).)*\1""", "", message)


def nothing(paths: Sequence[object], passed_over: list[str]) -> str:
    if len(passed_over) == 1:
        return passed_over[0]
    names = ", ".join(map(str, paths[:3])) + (", …" if len(paths) > 3 else "")
    example = f" ({passed_over[0]})" if passed_over else ""
    return f"{names}: holds no access log{example}" if paths else "no log file was given"


def unused(parsed: Parsed, head: list[str]) -> list[str]:
    """Of fields that look like an agent or a referrer, where no request has got one."""
    requests = parsed.requests
    columns = {name: parsed.words.get(name, requests[name]) for name in ("agent", "referrer")}
    lacking = [name for name, values in columns.items() if values.null_count() == len(values)]
    if not lacking or "event" in requests:
        return []
    rows = samples.sample_of(head).rows
    return [
        f"the field {found[:100]!r} looks like the {name}, but was not read as such; "
        "map the columns to use it"
        for name in lacking
        if (found := samples.lookalike(rows, name))
    ]


def mostly_rejected(parsed: Parsed) -> str:
    line, reason, _ = parsed.rejected.row(0)
    return (
        f"too many lines are no requests: the limit is {FREE_REJECTED:,}, and "
        f"{REJECTED_PER_REQUEST} more for each request (line {line}: {reason}). "
        "Take the other lines out, or give the format"
    )
