"""`eventdet convert`"""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import spacy
from spacy.tokens import Doc
from typer import Argument, Option

from ..data.codec import EVENTS_KEY, details_key
from ..data.limits import MAX_LENGTH
from ..errors import EventDetError
from ..formats import Account, docbin, read_labelled
from ..formats.files import suffix, walk
from ..formats.split import read_split
from . import options as shared
from .tables import print_table


def convert(
    source: shared.Labelled,
    output: Annotated[Path, Argument(help="The DocBin to write; with --split, a folder.")],
    format_: shared.LabelledFormat = None,
    types: shared.TriggerTypes = None,
    empty: shared.EmptyDocuments = None,
    split: Annotated[
        Path | None, Option(help="Lines like 'train,NAME'. Writes one DocBin for each part.")
    ] = None,
    spans_key: Annotated[str, Option(help="The span group to read from a DocBin.")] = EVENTS_KEY,
    text_field: shared.TextField = "text",
    encoding: shared.Encoding = None,
) -> None:
    """Convert annotations to a DocBin, and account for every trigger."""
    if (suffix(output) == ".spacy") == bool(split):
        raise EventDetError(f"{output}: name a file ending in .spacy or, with --split, a folder.")
    parts = read_split(split) if split else None
    nlp, account = spacy.blank("en"), Account()
    nlp.max_length = MAX_LENGTH
    options = shared.read_options(format_, types, empty, text_field, encoding)
    docs = list(read_labelled(source, nlp, spans_key=spans_key, options=options, account=account))
    for doc in docs:
        for old, new in (spans_key, EVENTS_KEY), (details_key(spans_key), details_key(EVENTS_KEY)):
            if old in doc.spans:
                doc.spans[new] = doc.spans.pop(old)
                doc.spans[new].name = new
    outputs = {output: docs} if parts is None else _split(docs, parts, output, account)
    for path in outputs:
        shared.check_not_input(path, walk(source))
    _print_account(account)
    for path, part in outputs.items():
        docbin.write(part, path)
        print(f"Wrote {len(part):,} documents to {path}")


def _split(
    docs: list[Doc], parts: dict[str, str], folder: Path, account: Account
) -> dict[Path, list[Doc]]:
    outputs = defaultdict(list)
    names = [str(doc.user_data.get("doc_id", doc.user_data["id"])) for doc in docs]
    for name, doc in zip(names, docs, strict=True):
        if name in parts:
            outputs[folder / f"{parts[name]}.spacy"].append(doc)
        else:
            account.remarks["documents left out (not in --split)"].append(name)
    if not outputs:
        raise EventDetError(f"--split lists none of the documents, such as {names[0]}. Check it.")
    for name in sorted(parts.keys() - set(names)):
        account.remarks["documents in --split that are not in the data"].append(name)
    return outputs


def _print_account(account: Account) -> None:
    for what, places in account.remarks.items():
        print(f"{what[0].upper()}{what[1:]}:", *places, sep="\n  ", end="\n\n")
    for kind, counts in (("Trigger", account.triggers), ("Entity", account.entities)):
        if counts:
            print_table((f"{kind} type", "Count"), counts.most_common(), aligns="lr")
    print(*account.summary(), sep="\n")
