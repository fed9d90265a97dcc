"""Rendering self-contained HTML. Values are escaped unless a template says `safe`."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


class Html(str):
    """A string of HTML that a notebook displays."""

    def _repr_html_(self) -> str:
        return str(self)


def write_page(template: str, path: Path, **values: Any) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(_environment().get_template(template).generate(values))


def render_fragment(template: str, **values: Any) -> Html:
    return Html(_environment().get_template(template).render(values))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment
