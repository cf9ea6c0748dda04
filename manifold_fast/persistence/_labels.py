"""Class labels that are neither numbers nor strings, as lists of plain values.

pandas is imported only to load a label of its own.
"""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from importlib import import_module
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np


class _Kind(NamedTuple):
    parts: Callable[[Any], list[Any]]
    rebuild: Callable[..., Any]


def _pandas() -> Any:
    return import_module("pandas")


def _zone_name(moment: dt.datetime) -> str | None:
    """The name from zoneinfo or pytz. Any other zone is kept as its offset."""
    return getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)


def _in_zone(moment: dt.datetime, zone: str | None) -> dt.datetime:
    return moment if zone is None else moment.astimezone(ZoneInfo(zone))


_KINDS = {
    "builtins.bytes": _Kind(lambda text: [text.hex()], bytes.fromhex),
    "decimal.Decimal": _Kind(lambda number: [str(number)], Decimal),
    "datetime.date": _Kind(lambda day: [day.isoformat()], dt.date.fromisoformat),
    "datetime.time": _Kind(lambda time: [time.isoformat()], dt.time.fromisoformat),
    "datetime.datetime": _Kind(
        lambda moment: [moment.isoformat(), _zone_name(moment)],
        lambda text, zone: _in_zone(dt.datetime.fromisoformat(text), zone),
    ),
    "datetime.timedelta": _Kind(
        lambda span: [span.days, span.seconds, span.microseconds], dt.timedelta
    ),
    "pandas.Timestamp": _Kind(
        lambda moment: [moment.isoformat(), moment.unit, _zone_name(moment)],
        lambda text, unit, zone: _in_zone(_pandas().Timestamp(text).as_unit(unit), zone),
    ),
    "pandas.Timedelta": _Kind(
        lambda span: [int(span.asm8.astype(np.int64)), span.unit],
        lambda count, unit: _pandas().Timedelta(np.timedelta64(count, unit)),
    ),
    "pandas.Period": _Kind(
        lambda period: [period.ordinal, period.freqstr],
        lambda ordinal, frequency: _pandas().Period(ordinal=ordinal, freq=frequency),
    ),
    "pandas.Interval": _Kind(
        lambda interval: [interval.left, interval.right, interval.closed],
        lambda left, right, closed: _pandas().Interval(left, right, closed),
    ),
}


def label_parts(value: Any) -> list[Any] | None:
    """The name of a label's class and then its parts, or None if it is no such label."""
    name = f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
    return [name, *_KINDS[name].parts(value)] if name in _KINDS else None


def label_from(name: str, *parts: Any) -> Any:
    return _KINDS[name].rebuild(*parts)
