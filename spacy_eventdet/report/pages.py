"""Rendering a self-contained page. Values are escaped unless a template says `safe`."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def write_page(template: str, path: Path, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(environment.get_template(template).generate(values))
