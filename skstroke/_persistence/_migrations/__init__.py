"""Bring the records of an old model file up to the current format, one format at a time.

To change a released format, write `_from_N.py`, where N is the current format, and append its
`migrate` to `MIGRATIONS`. That raises `FORMAT`. docs/saving.md gives the steps.

`migrate` is called with each record of the file, wherever it is nested, the innermost first. It
returns what stands for that record in format N + 1: the same record with other state, or any
composition of new records. A record whose class is gone is left for the one that holds it to
consume. A migration spells out its own constants, since today's classes will change again.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from skstroke._persistence._graph import substitute
from skstroke._persistence._migrations import _from_1
from skstroke._persistence._records import Record

Migration = Callable[[Record], Any]

MIGRATIONS: list[Migration] = [_from_1.migrate]
FORMAT = len(MIGRATIONS) + 1


def upgrade(model: Any, version: int) -> Any:
    """Return `model`, whose records have the format `version`, with those of the current one."""
    for migrate in MIGRATIONS[version - 1 :]:
        model = substitute(model, partial(_apply, migrate))
    return model


def _apply(migrate: Migration, value: Any) -> Any:
    return migrate(value) if isinstance(value, Record) else value
