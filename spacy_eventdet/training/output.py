"""Saving a trained pipeline without losing what was there."""

import shutil
from pathlib import Path

from spacy.language import Language

from ..errors import EventDetError
from ..formats.files import replacing


def check_output(folder: Path, *, overwrite: bool) -> None:
    """Call this before the work, too: a refusal should not come an hour late."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not all((folder / name).exists() for name in ("config.cfg", "meta.json", "vocab")):
        raise EventDetError(f"{folder} exists and is no pipeline: choose another --output.")
    if not overwrite:
        raise EventDetError(f"{folder} holds a pipeline: choose another --output, or --overwrite.")


def save_pipeline(nlp: Language, folder: Path, *, overwrite: bool) -> None:
    """The old pipeline goes only once the new one is written whole."""
    check_output(folder, overwrite=overwrite)
    with replacing(folder) as draft:
        nlp.to_disk(draft)
        if folder.exists():
            shutil.rmtree(folder)
