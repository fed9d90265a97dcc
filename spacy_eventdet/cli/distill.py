"""`eventdet distill`"""

import re
import sys
from pathlib import Path
from typing import Annotated

import spacy
from typer import Argument, Option

from ..errors import EventDetError
from ..loading import load_pipeline
from ..training.distill.run import Distillation
from ..training.output import check_output, save_pipeline
from . import options as shared


def distill(
    teacher: Annotated[str, Argument(help="A trained detector: a name or a pipeline folder.")],
    raw: Annotated[list[Path], Argument(help="Raw text: files or folders, drawn on in turn.")],
    output: shared.ModelOutput,
    average_with: Annotated[
        list[str] | None, Option(help="A further teacher with the same types. Repeatable.")
    ] = None,
    gold: Annotated[list[Path] | None, Option(help="Labelled data to mix in. Repeatable.")] = None,
    dev: Annotated[
        Path | None, Option(help="Labelled data on which to tune the scores and the threshold.")
    ] = None,
    boost: Annotated[
        list[str] | None,
        Option(metavar="TYPE=FACTOR", help="Multiply the teachers' odds of a type. Repeatable."),
    ] = None,
    max_words: Annotated[
        int, Option(min=1, help="How much raw text the teachers label.")
    ] = Distillation.max_words,
    epochs: Annotated[int, Option(min=1)] = Distillation.epochs,
    base: Annotated[
        str, Option(help='What the student starts from: a shipped model, "encoder" or "none".')
    ] = "general",
    cache: Annotated[
        Path | None, Option(help="Where the teachers' output is kept. [default: OUTPUT-cache]")
    ] = None,
    seed: int = 0,
    gpu_id: shared.GpuId = -1,
    overwrite: shared.Overwrite = False,
    types: shared.TriggerTypes = None,
    empty: shared.EmptyDocuments = None,
    text_field: shared.TextField = "text",
    encoding: shared.Encoding = None,
    skip_bad: shared.SkipBad = False,
    offsets: shared.OffsetCounting = None,
    tag_names: shared.TagNames = None,
) -> None:
    """Make a fast model from a slow one. Run it again to resume."""
    check_output(output, overwrite=overwrite)
    if gpu_id >= 0:
        spacy.require_gpu(gpu_id)  # type: ignore[attr-defined]
    nlp = Distillation(
        teachers=[load_pipeline(name) for name in (teacher, *(average_with or ()))],
        raw=raw,
        cache=cache or Path(f"{output.resolve()}-cache"),
        gold=gold or [],
        dev=dev,
        boosts=dict(map(_parse_boost, boost or ())),
        options=shared.read_options(
            None,
            types,
            empty,
            text_field,
            encoding,
            skip_bad=skip_bad,
            offsets=offsets,
            tag_names=tag_names,
        ),
        base=None if base == "none" else base,
        max_words=max_words,
        epochs=epochs,
        seed=seed,
        gpu_id=gpu_id,
    ).run()
    save_pipeline(nlp, output)
    print(f"Saved to {output}. To score it: eventdet evaluate {output} DATA", file=sys.stderr)


def _parse_boost(value: str) -> tuple[str, float]:
    match = re.fullmatch(r"(.+)=(\d*\.?\d+)", value)
    if not match or not float(match[2]):
        raise EventDetError(f"--boost {value}: give a type and a factor above 0, as in Protest=5.")
    return match[1], float(match[2])
