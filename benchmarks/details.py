"""The shipped `event_details` on gold triggers, beside rules with and without a parser."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import parser_rules
import spacy
import typer
from spacy.scorer import PRFScore

from spacy_eventdet.data.codec import get_records, to_doc
from spacy_eventdet.data.document import ArgumentRecord, Document, EventRecord
from spacy_eventdet.formats import read_gold
from spacy_eventdet.scoring.details import pair_events, score_arguments, score_factuality
from spacy_eventdet.scoring.rules import DetailRules

# Each document's gold triggers, with predicted details.
System = Callable[[list[Document]], list[list[EventRecord]]]

M2E2_ROLES = {
    "Conflict:Attack": {"Attacker": "agent", "Target": "patient", "Place": "place"},
    "Life:Die": {"Agent": "agent", "Victim": "patient", "Place": "place"},
    "Justice:Arrest-Jail": {"Agent": "agent", "Person": "patient", "Place": "place"},
    "Conflict:Demonstrate": {"Entity": "agent", "Place": "place"},
}
# M2E2 marks only the head of a phrase. Ours may have this many words more.
_EXTRA_WORDS = 5


def triggers(document: Document) -> list[EventRecord]:
    return [EventRecord(*event.trigger) for event in document.events if not event.has_gap]


def ours(name: str) -> System:
    """A shipped name, or a pipeline whose last component is `event_details`."""
    nlp = spacy.load(name) if Path(name).exists() else spacy.blank("en")
    if not nlp.pipeline:
        nlp.add_pipe("event_details", config={"pretrained": name})

    def describe(documents: list[Document]) -> list[list[EventRecord]]:
        docs = (to_doc(replace(d, events=triggers(d)), nlp, "events") for d in documents)
        return list(map(get_records, nlp.pipeline[-1][1].pipe(docs)))

    return describe


def nearest_phrases(documents: list[Document]) -> list[list[EventRecord]]:
    rules, nlp = DetailRules.for_events(e for d in documents for e in d.events), spacy.blank("en")
    return [rules.describe(nlp(d.text), triggers(d)) for d in documents]


def parsed(documents: list[Document]) -> list[list[EventRecord]]:
    docs = spacy.load("en_core_web_sm").pipe(document.text for document in documents)
    return [
        [parser_rules.describe(doc, event) for event in triggers(document)]
        for doc, document in zip(docs, documents, strict=True)
    ]


def read_m2e2(file: Path) -> Iterator[Document]:
    for document in read_gold(file):
        events = [
            event._replace(
                arguments=tuple(
                    a._replace(role=roles[a.role]) for a in event.arguments or () if a.role in roles
                )
            )
            for event in document.events
            if (roles := M2E2_ROLES.get(event.label))
        ]
        if events:
            yield replace(document, events=events)


def score_m2e2(documents: list[Document], system: System) -> str:
    """A right phrase has the role and the head's end, but not the trigger, and is short."""
    score = PRFScore()
    for document, gold, found, _ in pair_events(documents, system(documents)):

        def n_words(argument: ArgumentRecord, text: str = document.text) -> int:
            return len(text[argument.start : argument.end].split())

        left = list(gold.arguments)
        for phrase in (a for a in found.arguments if a.role in M2E2_ROLES[gold.label].values()):
            fitting = (
                head
                for head in left
                if head.role == phrase.role
                and phrase.start < head.end <= phrase.end
                and not phrase.start <= gold.start < phrase.end
                and n_words(phrase) <= n_words(head) + _EXTRA_WORDS
            )
            if head := next(fitting, None):
                left.remove(head)
            score.tp, score.fp = score.tp + bool(head), score.fp + (not head)
        score.fn += len(left)
    return f"{100 * score.fscore:.1f} (P {100 * score.precision:.0f}, R {100 * score.recall:.0f})"


def score(documents: list[Document], system: System) -> list[str]:
    pairs = pair_events(documents, system(documents))
    arguments, factuality = score_arguments(pairs), score_factuality(pairs)
    values = factuality["per_value"] if factuality else {}
    return [
        *(f"{100 * arguments[key]:.1f}" if arguments else "" for key in ("overlap_f", "f")),
        *(
            f"{100 * values[value]['f']:.1f}" if values.get(value, {}).get("gold") else ""
            for value in ("negated", "possible", "planned")
        ),
    ]


def main(
    corpora: Path,
    news: Path,
    general: str = "general",
    biomedical: str = "biomedical",
    split: str = "test",
    peers: bool = True,
) -> None:
    """NEWS is the folder that `spacy project run join-news` writes."""
    sets = {
        f"News, {split}": (news / f"{split}.jsonl", general),
        "Other events, dev": (news / "other-dev.jsonl", general),
        f"UDS, {split}": (corpora / f"factuality/uds-ih2/{split}.jsonl.gz", general),
        "MEANTIME": (corpora / "factuality/meantime/dev.jsonl.gz", general),
        "Cancer Genetics, devel": (corpora / "cancer-genetics/devel", biomedical),
    }
    print("| | | Arguments | Exact | Negated | Possible | Planned |\n" + "|---" * 7 + "|")
    for title, (path, model) in sets.items():
        if model:
            documents = [document for document in read_gold(path) if document.events]
            systems = {f"`{model}`": ours(model), **({"rules": nearest_phrases} if peers else {})}
            for name, system in systems.items():
                print(f"| {' | '.join([title, name, *score(documents, system)])} |", flush=True)
    if split == "test":
        documents = list(read_m2e2(corpora / "news-tests/m2e2.jsonl.gz"))
        for name, system in (f"`{general}`", ours(general)), ("rules on a parse", parsed):
            print(f"M2E2, {name}: {score_m2e2(documents, system)}")


if __name__ == "__main__":
    typer.run(main)
