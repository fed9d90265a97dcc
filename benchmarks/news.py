"""Models with the types of `news` on its test set, on the sense probes, and on people's labels."""

from dataclasses import replace
from pathlib import Path

import srsly
import typer
from spacy.language import Language
from spacy.tokens import Doc

from spacy_eventdet.data.codec import get_triggers, to_doc
from spacy_eventdet.data.document import Extent
from spacy_eventdet.formats import read_gold
from spacy_eventdet.loading import get_detector, load_pipeline
from spacy_eventdet.report.evaluation import Evaluation
from spacy_eventdet.scoring.comparison import Comparison
from spacy_eventdet.scoring.scores import score_triggers

PROBES = Path(__file__).parents[1] / "assets" / "news" / "probes.jsonl"
MIN_EXAMPLES = 10
# For each corpus: how its types start, and ours that they stand for.
MAPPINGS = {
    "m2e2": {
        "Conflict:Attack": ["Attack"],
        "Life:Die": ["Death", "Execution"],
        "Justice:Arrest-Jail": ["Arrest"],
        "Conflict:Demonstrate": ["Protest", "Strike"],
        "Contact:Meet": ["Meeting"],
        "Contact:Phone-Write": ["Correspondence"],
        "Movement:Transport": ["Travel", "Evacuation"],
        "Transaction:Transfer-Money": ["Payment"],
    },
    "wikievents": {
        "Conflict.Attack": ["Attack"],
        "Conflict.Demonstrate": ["Protest", "Strike"],
        "Life.Die": ["Death", "Execution"],
        "Life.Injure": ["Injury"],
        "Contact.Contact.Meet": ["Meeting"],
        "Contact.Contact.Correspondence": ["Correspondence"],
        "Movement.Transportation": ["Travel", "Evacuation"],
        "Transaction.ExchangeBuySell": ["Sale", "Payment"],
        "ArtifactExistence.DamageDestroyDisableDismantle": ["Damage"],
        "Disaster.DiseaseOutbreak": ["Outbreak"],
        "Disaster.Crash": ["Accident"],
        "Justice.ArrestJailDetain": ["Arrest"],
        "Justice.ChargeIndict": ["Charge"],
        "Justice.TrialHearing": ["Trial"],
        "Justice.Convict": ["Conviction"],
        "Justice.Sentence": ["Sentence"],
        "Justice.InvestigateCrime": ["Investigation"],
        "Justice.ReleaseParole": ["Release"],
        "Personnel.StartPosition": ["Appointment"],
        "Personnel.EndPosition": ["Departure"],
    },
}


def find(nlp: Language, doc: Doc, *, lookup: bool) -> set[Extent]:
    return get_detector(nlp).lookup.find(doc) if lookup else get_triggers(nlp(doc))


def score_mapped(nlp: Language, file: Path, mapping: dict[str, list[str]], lookup: bool) -> str:
    """Overlap F1 and recall. Types that are not in the mapping count on neither side."""
    theirs = {ours: name for name, types in mapping.items() for ours in types}
    comparisons = []
    for document in read_gold(file):
        events = [
            event._replace(label=name)
            for event in document.events
            for name in mapping
            if event.label.startswith(name)
        ]
        found = find(nlp, to_doc(document, nlp), lookup=lookup)
        predicted = {t._replace(label=theirs[t.label]): 1.0 for t in found if t.label in theirs}
        comparisons.append(Comparison.of(replace(document, events=events), predicted))
    scores = score_triggers(comparisons)
    return f"{100 * scores['overlap_f']:.1f} ({100 * scores['overlap_r']:.0f})"


def score_probes(nlp: Language, lookup: bool) -> str:
    """The share in which the word gets the right type, or rightly none."""
    right = []
    for probe in srsly.read_jsonl(PROBES):
        found = find(nlp, nlp.make_doc(probe["text"]), lookup=lookup)
        types = [t.label for t in found if t.start < probe["end"] and probe["start"] < t.end]
        right.append(next(iter(types), None) == probe["label"])
    return f"{100 * sum(right) / len(right):.1f}"


def main(test: Path, news_tests: Path, models: list[str]) -> None:
    """The look-up is that of the first model."""
    print("| | Test F1 | Weakest type | Probes right | M2E2 | WikiEvents |\n" + "|---" * 6 + "|")
    for model, lookup in [*((model, False) for model in models), (models[0], True)]:
        nlp = load_pipeline(model)
        scores = Evaluation(nlp, read_gold(test)).scores()
        scores = scores["lookup"] if lookup else scores
        by_type = scores["per_type"].items()
        f_score, label = min((own["f"], t) for t, own in by_type if own["gold"] >= MIN_EXAMPLES)
        cells = [
            *("Look-up" if lookup else model, f"{100 * scores['f']:.1f}"),
            *(f"{100 * f_score:.0f}, {label}", score_probes(nlp, lookup)),
            *(
                score_mapped(nlp, news_tests / f"{name}.jsonl.gz", mapping, lookup)
                for name, mapping in MAPPINGS.items()
            ),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
