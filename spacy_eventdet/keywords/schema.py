"""Reading a schema: a YAML or JSON file that gives each event type its keywords."""

import json
import re
from pathlib import Path
from typing import Any, TypeAlias

import srsly

from ..errors import EventDetError
from ..formats.files import name_of, read_verbatim, suffix
from ..formats.gold.labels import normalise
from ..formats.options import ReadOptions

# Each type's words and phrases. One that starts with STRUCK_OUT is never a trigger of that type.
Schema: TypeAlias = dict[str, list[str]]

STRUCK_OUT = "-"
_EXAMPLE = "Layoff: [lay off, job cuts, redundancy]"


def read_schema(path: Path | str) -> Schema:
    place = name_of(Path(path))
    content = _parse(Path(path))
    if not isinstance(content, dict) or not content:
        raise EventDetError(f"{place} names no types. Give each a line such as {_EXAMPLE!r}.")
    _refuse_repeats([(str(name).strip(), None) for name in content], place)
    schema = {}
    for name, keywords in content.items():
        if not isinstance(name, str) or not name.strip():
            raise EventDetError(f"{place}: {name!r} is no name for a type. Use text, in quotes.")
        schema[normalise(name.strip())] = _check_keywords(keywords, f"{place}, type {name}")
    return schema


def _parse(path: Path) -> Any:
    place, text = name_of(path), read_verbatim(path, ReadOptions())
    if suffix(path) == ".json":
        try:
            return json.loads(text, object_pairs_hook=lambda pairs: _refuse_repeats(pairs, place))
        except json.JSONDecodeError as error:
            raise EventDetError(
                f"{place}:{error.lineno}: this is not JSON ({error.msg}). Write it as "
                '{"Layoff": ["lay off", "job cuts"]}.'
            ) from error
    try:
        return srsly.yaml_loads(text)
    except ValueError as error:
        mark = getattr(error.__context__, "problem_mark", None)
        problem = getattr(error.__context__, "problem", None) or error
        raise EventDetError(
            f"{place}{f':{mark.line + 1}' if mark else ''}: this is not YAML "
            f"({' '.join(str(problem).split())}). Give each type one line, such as {_EXAMPLE!r}."
        ) from error


def _refuse_repeats(pairs: list[tuple[str, Any]], place: str) -> dict[str, Any]:
    seen = set()
    for name, _ in pairs:
        if (key := normalise(name).casefold()) in seen:
            raise EventDetError(f"{place} has the type {name} twice. Join the two lists.")
        seen.add(key)
    return dict(pairs)


def _check_keywords(keywords: Any, place: str) -> list[str]:
    if isinstance(keywords, str):
        keywords = [part for part in keywords.split(",") if part.strip()]
    if not isinstance(keywords, list | None):
        raise EventDetError(f"{place}: {keywords!r} is no list. Write it as {_EXAMPLE!r}.")
    for keyword in keywords or ():
        if not isinstance(keyword, str) or not re.search(r"\w", keyword):
            raise EventDetError(
                f"{place}: {keyword!r} is no word or phrase. Put it in quotes, or take it out."
            )
    tidied = list(dict.fromkeys(" ".join(keyword.split()) for keyword in keywords or ()))
    if all(keyword.startswith(STRUCK_OUT) for keyword in tidied):
        raise EventDetError(f"{place} has no keyword. Give it some, as in {_EXAMPLE!r}.")
    return tidied
