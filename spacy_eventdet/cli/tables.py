"""Plain tables, one line a row whatever the terminal's width, so that grep works on them."""

from collections.abc import Sequence
from typing import Any

import wasabi


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]], aligns: str) -> None:
    table = wasabi.table(rows, header=header, divider=True, aligns=list(aligns), max_col=160)  # type: ignore[arg-type]
    print(*(line.rstrip() for line in table.strip("\n").split("\n")), "", sep="\n")
