"""`eventdet convert`"""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal

import spacy
from spacy.tokens import Doc
from typer import Argument, Option

from ..data.codec import EVENTS_KEY, details_key, from_doc
from ..data.limits import MAX_LENGTH
from ..errors import EventDetError
from ..formats import Account, check_has_triggers, docbin, read_labelled
from ..formats.annotations.split import read_split
from ..formats.files import replacing, suffix, walk
from ..formats.writers import brat, jsonl
from . import options as shared
from .tables import print_table

Target = Literal["docbin", "jsonl", "brat"]
ENDINGS: dict[Target, str] = {"docbin": ".spacy", "jsonl": ".jsonl", "brat": ""}


def convert(
    source: shared.Labelled,
    output: Annotated[
        Path, Argument(help="A .spacy or .jsonl file; with --to brat or --split, a folder.")
    ],
    to: Annotated[
        Target | None, Option(help="The format to write. [default: from the name, else docbin]")
    ] = None,
    format_: shared.LabelledFormat = None,
    types: shared.TriggerTypes = None,
    empty: shared.EmptyDocuments = None,
    skip_bad: shared.SkipBad = False,
    offsets: shared.OffsetCounting = None,
    tag_names: shared.TagNames = None,
    split: Annotated[
        Path | None, Option(help="Lines like 'train,NAME'. Writes each part on its own.")
    ] = None,
    spans_key: Annotated[str, Option(help="The span group to read from a DocBin.")] = EVENTS_KEY,
    text_field: shared.TextField = "text",
    encoding: shared.Encoding = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a JSONL file.")] = False,
) -> None:
    """Convert annotations to a DocBin, JSONL or brat, and account for each of them."""
    to = to or ("jsonl" if suffix(output) == ".jsonl" else "docbin")
    ending = suffix(output) if suffix(output) in ENDINGS.values() else ""
    if ending != ("" if split else ENDINGS[to]):
        raise EventDetError(
            f"{output}: name a file ending in .spacy for a DocBin or .jsonl for JSONL or, with "
            "--to brat or --split, a folder."
        )
    parts = read_split(split) if split else None
    nlp, account = spacy.blank("en"), Account()
    nlp.max_length = MAX_LENGTH
    options = shared.read_options(
        format_,
        types,
        empty,
        text_field,
        encoding,
        skip_bad=skip_bad,
        offsets=offsets,
        tag_names=tag_names,
    )
    docs = list(read_labelled(source, nlp, spans_key=spans_key, options=options, account=account))
    check_has_triggers(source, account)
    for doc in docs:
        for old, new in (spans_key, EVENTS_KEY), (details_key(spans_key), details_key(EVENTS_KEY)):
            if old in doc.spans:
                doc.spans[new] = doc.spans.pop(old)
                doc.spans[new].name = new
    outputs = {output: docs}
    if parts is not None:
        by_part = _split(docs, parts, account)
        outputs = {output / f"{name}{ENDINGS[to]}": part for name, part in by_part.items()}
    for path in outputs:
        shared.check_not_input(path, walk(source))
        _check_free(path, to, overwrite)
    _print_account(account)
    for path, part in outputs.items():
        _write(part, path, to)
        print(f"Wrote {len(part):,} documents to {path}")


def _check_free(path: Path, to: Target, overwrite: bool) -> None:
    """People correct JSONL and brat files by hand, so what is there may be the only copy."""
    if to == "brat":
        if path.is_file() or any(path.glob("*")):
            raise EventDetError(f"{path} is in use. Give a new or empty folder for brat.")
    elif path.is_dir():
        raise EventDetError(f"{path} is a folder. Choose another name for the output.")
    elif to == "jsonl" and path.exists() and not overwrite:
        raise EventDetError(f"{path} exists. Choose another name, or give --overwrite.")


def _write(docs: list[Doc], path: Path, to: Target) -> None:
    if to == "docbin":
        docbin.write(docs, path)
        return
    documents = map(from_doc, docs)
    with replacing(path) as draft:
        if to == "jsonl":
            draft.write_bytes(jsonl.dump(map(jsonl.to_record, documents)))
        else:
            brat.write(documents, draft)


def _split(docs: list[Doc], parts: dict[str, str], account: Account) -> dict[str, list[Doc]]:
    outputs = defaultdict(list)
    names = [str(doc.user_data.get("doc_id", doc.user_data["id"])) for doc in docs]
    for name, doc in zip(names, docs, strict=True):
        if name in parts:
            outputs[parts[name]].append(doc)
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
    tables = {"Trigger type": account.triggers, "Entity type": account.entities}
    for heading, counts in {**tables, "Role": account.arguments}.items():
        if counts:
            print_table((heading, "Count"), counts.most_common(), aligns="lr")
    print(*account.summary(), sep="\n")
