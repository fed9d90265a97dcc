"""`eventdet teach`"""

import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from spacy.cli._util import parse_config_overrides
from typer import Context, Option

from ..formats import ReadOptions
from ..formats.files import walk
from ..keywords import read_schema
from ..suggesting.archive import Archive
from ..suggesting.models import Trainer
from ..teaching.jobs import Output
from ..teaching.session import Session
from ..teaching.store import open_store
from ..teaching.worker import Worker
from . import options as shared


def teach(
    context: Context,
    schema: shared.SchemaFile,
    raw: shared.RawText,
    labels: Annotated[
        Path, Option(help="The .jsonl file for your answers. If it exists, you go on with it.")
    ],
    output: shared.ModelOutput,
    base: shared.Base = "general",
    port: Annotated[int, Option(min=0, max=65535, help="With 0, any that is free.")] = 0,
    browser: Annotated[bool, Option(help="Open the page, if run from a terminal.")] = True,
    seed: int = 0,
    overwrite: shared.Overwrite = False,
    input_format: shared.RawFormat = None,
    text_field: shared.TextField = "text",
    encoding: shared.Encoding = None,
) -> None:
    """Label sentences in your browser while a model learns from them and chooses the next."""
    from ..teaching.server import Server  # the other commands need not wait for Flask

    trainer = Trainer(base, {"system.seed": seed, **parse_config_overrides(context.args)})
    trainer.check()
    keywords = read_schema(schema)
    shared.check_not_input(labels, [schema, *walk(raw)])
    target = Output(output, labels, overwrite)
    target.check()
    options = ReadOptions(format=input_format, text_field=text_field, encoding=encoding)
    with open_store(labels, keywords) as store:
        archive = Archive.read(raw, store.schema, options, seed=seed)
        with Worker(archive, trainer, seed) as worker:
            session = Session(store, archive, worker.run, target, seed)
            server = Server(session, port)
            print(f"Open {server.url}\nAnswers go to {labels}. Ctrl-C stops.", flush=True)
            if browser and sys.stdout.isatty():
                threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
            with suppress(KeyboardInterrupt):
                server.run()
    if session.is_finished:
        print(f"Saved to {output}. To use it: {target.command}")
    else:
        print(f"\nYour answers are in {labels}. Run the same command to go on.")
