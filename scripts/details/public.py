"""Put PropBank's roles and UDS's factuality into the terms of the labelling guide."""

from collections.abc import Iterator
from pathlib import Path

import spacy
import srsly
import typer
from spacy.tokens import Doc, Token

from spacy_eventdet.data.document import Record

PARSER = "en_core_web_md"

_BY_MODIFIER = {"ARGM-LOC": "place", "ARGM-TMP": "time", "ARGM-CAU": "reason"}
_BY_PREPOSITION = {"from": "source", "to": "destination", "into": "destination"}
_BY_FUNCTION = {"EXT": "amount", "LOC": "place", "CAU": "reason", "GOL": "destination"}
_NOUN_TAGS = ("NN", "PRP", "CD", "DT")
_FUTURE = frozenset(["will", "'ll", "’ll", "wo", "shall"])
_INTENDING = frozenset(
    ["going", "plan", "plans", "planning", "agreed", "scheduled", "about", "set"]
)


def main(corpora: Path, output: Path) -> None:
    nlp = spacy.load(PARSER, enable=["tok2vec", "tagger", "parser"])
    sources = {
        "propbank": (["roles/ewt", "roles/propbank-examples"], _with_our_roles),
        "uds": (["factuality/uds-ih2"], _with_planned),
    }
    output.mkdir(parents=True, exist_ok=True)
    for name, (folders, convert) in sources.items():
        files = (corpora / folder / "train.jsonl.gz" for folder in folders)
        records = [r for file in files for r in srsly.read_gzip_jsonl(file) if r["spans"]]
        docs = nlp.pipe((record["text"] for record in records), batch_size=64)
        converted = (
            {"text": doc.text, "spans": [e for span in record["spans"] for e in convert(doc, span)]}
            for doc, record in zip(docs, records, strict=True)
        )
        srsly.write_jsonl(output / f"{name}.jsonl", (own for own in converted if own["spans"]))


def _with_our_roles(doc: Doc, span: Record) -> Iterator[Record]:
    if span.get("pos") in ("AUX", "ADJ") or span["label"].startswith("be."):
        return
    arguments = []
    for argument in span["arguments"]:
        head, preposition = _root(doc, argument), None
        while objects := [child for child in head.rights if child.dep_ == "pobj"]:
            head, preposition = objects[0], head.lower_
        role = _role(argument, preposition)
        for noun in (head, *head.conjuncts) if role and head.tag_.startswith(_NOUN_TAGS) else ():
            start, end = _base_phrase(noun, argument["start"])
            if start < end <= argument["end"] and not start <= span["start"] < end:
                arguments.append({"start": start, "end": end, "role": role})
    yield {"start": span["start"], "end": span["end"], "label": "Event", "arguments": arguments}


def _role(argument: Record, preposition: str | None) -> str | None:
    name, function = argument["role"], argument.get("function") or argument["role"][-3:]
    if name in _BY_MODIFIER:
        return _BY_MODIFIER[name]
    if name == "ARG0" or (name[3:].isdigit() and function in ("PAG", "COM")):
        return "agent"
    if name == "ARG1" and preposition not in _BY_PREPOSITION:
        return "patient"
    if not name.startswith("ARG"):
        return None
    if function == "MNR" and preposition == "with":
        return "instrument"
    return _BY_PREPOSITION.get(preposition) or (
        _BY_FUNCTION.get(function) if name[3].isdigit() else None
    )


def _base_phrase(noun: Token, earliest: int) -> tuple[int, int]:
    words = [token for token in noun.doc[noun.left_edge.i : noun.i + 1] if token.idx >= earliest]
    first = next((token for token in words if not token.is_punct), noun)
    last = next((t for t in noun.rights if t.dep_ == "nummod" and t.i == noun.i + 1), noun)
    return max(first.idx, earliest), last.idx + len(last)


def _with_planned(doc: Doc, span: Record) -> Iterator[Record]:
    """UDS has no such value, so a possible event in the plain future gets it."""
    verb = _root(doc, span)
    # Its raters often took "did not charge" as a whole, and said that it happened.
    is_misrated = span["factuality"] == "actual" and any(c.dep_ == "neg" for c in verb.children)
    if (factuality := span["factuality"]) and not is_misrated:
        while verb.dep_ == "conj" and not any(child.dep_ == "aux" for child in verb.lefts):
            verb = verb.head
        is_future = any(child.lower_ in _FUTURE for child in verb.lefts)
        if factuality == "possible" and (
            is_future or (verb.dep_ == "xcomp" and verb.head.lower_ in _INTENDING)
        ):
            factuality = "planned"
        yield {**{k: span[k] for k in ("start", "end", "label")}, "factuality": factuality}


def _root(doc: Doc, extent: Record) -> Token:
    return doc.char_span(extent["start"], extent["end"], alignment_mode="expand").root


if __name__ == "__main__":
    typer.run(main)
