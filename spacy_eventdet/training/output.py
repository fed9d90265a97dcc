"""Saving a trained pipeline without losing what was there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import cast

import srsly
from spacy.language import Language

from ..data.document import Record
from ..errors import EventDetError
from ..formats.files import remove

_PIPELINE_FILES = ("config.cfg", "meta.json", "vocab")


def check_output(folder: Path, *, overwrite: bool) -> None:
    """Call this before the work, too: a refusal should not come an hour late."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        if not all((folder / name).exists() for name in _PIPELINE_FILES):
            raise EventDetError(f"{folder} exists and is no pipeline: choose another --output.")
        if not overwrite:
            raise EventDetError(
                f"{folder} holds a pipeline: choose another --output, or --overwrite."
            )
    with _workspace(folder):
        pass


def save_pipeline(nlp: Language, folder: Path) -> None:
    """An old pipeline's files go only once the new one is written whole. Other files stay."""
    with _workspace(folder) as workspace:
        new, old, folder = workspace / "new", workspace / "old", workspace.parent
        nlp.to_disk(new)
        written = sorted(file.relative_to(new) for file in new.rglob("*") if file.is_file())
        # Of a component that the new pipeline lacks, everything goes.
        gone = [Path(name) for name in _components(folder) if not (new / name).exists()]
        moves = [(folder / n, old / n) for n in (*gone, *written) if (folder / n).exists()]
        _move_all([*moves, *((new / name, folder / name) for name in written)])


def _components(folder: Path) -> list[str]:
    with suppress(ValueError):  # no meta, or a damaged one
        names = cast(Record, srsly.read_json(folder / "meta.json")).get("components", ())
        return [entry.name for entry in folder.iterdir() if entry.name in names]
    return []


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """All of them or, after an error or Ctrl-C, none."""
    try:
        for done, (source, target) in enumerate(moves):  # noqa: B007
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves[:done]):
            target.replace(source)
        raise


@contextmanager
def _workspace(folder: Path) -> Iterator[Path]:
    """A new folder inside `folder`. Both are removed again, unless something was put there."""
    try:
        folder = folder.resolve()
        created = [path for path in (folder, *folder.parents) if not path.exists()]
        (workspace := folder / f".eventdet-{token_hex(6)}").mkdir(parents=True)
    except (OSError, RuntimeError) as error:
        raise EventDetError(
            f"Cannot write to {folder} ({error}): choose another --output."
        ) from None
    try:
        yield workspace
    finally:
        remove(workspace)
        for path in created:
            with suppress(OSError):
                path.rmdir()
