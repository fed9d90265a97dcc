"""The `eventdet` command."""

import io
import os
import sys

import typer
import wasabi

from ..errors import EventDetError
from .convert import convert
from .detect import detect
from .distill import distill
from .evaluate import evaluate
from .suggest import suggest
from .teach import teach
from .train import TrainCommand, train
from .types import types
from .word_tables import topics, vectors

app = typer.Typer(
    help="Find events in text, and train and evaluate models that do.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(detect)
app.command()(types)
app.command()(convert)
app.command(cls=TrainCommand)(train)
_WITH_OVERRIDES = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(context_settings=_WITH_OVERRIDES)(teach)
app.command(context_settings=_WITH_OVERRIDES)(suggest)
app.command()(distill)
app.command()(evaluate)
app.command()(vectors)
app.command()(topics)


def main(args: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a code page may lack a user's letters
    if not sys.stdout.isatty():
        # For spaCy's messages about a config, which are in colour whatever they are written to.
        wasabi.msg.show_color, os.environ["ANSI_COLORS_DISABLED"] = False, "1"
    try:
        app(args, prog_name="eventdet")
    except (EventDetError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        print("Error:", *message.splitlines(), file=sys.stderr)
        sys.exit(1)
