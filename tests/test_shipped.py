"""The wheel, and the accuracy of the models in it."""

import os
import re
import shutil
import subprocess
import sys

import spacy
import srsly

from spacy_eventdet.cli.types import types
from spacy_eventdet.data.codec import from_doc, get_triggers
from spacy_eventdet.formats import read_gold
from spacy_eventdet.loading import get_detector, load_pipeline
from spacy_eventdet.report.evaluation import Evaluation

# Model-written and model-labelled, in the types of Cancer Genetics.
ABSTRACT = [
    "Hypoxia [induced|Positive_regulation] the [expression|Gene_expression] of VEGF in tumours.",
    "The drug [inhibited|Negative_regulation] cell [proliferation|Cell_proliferation].",
    "Cyclin D1 [binds|Binding] CDK4 and [promotes|Positive_regulation] tumour [growth|Growth].",
    "Mice were [treated|Planned_process] with cisplatin for two weeks.",
    "These cells resist [apoptosis|Cell_death] after p53 [mutation|Mutation].",
    "Endothelial [migration|Localization] drives [angiogenesis|Blood_vessel_development].",
    "Src [regulates|Regulation] the [phosphorylation|Phosphorylation] of cortactin.",
    "Lung [metastasis|Metastasis] was [reduced|Negative_regulation] in these animals.",
    "The promoter shows [methylation|DNA_methylation] in gastric cancer.",
    "Keratinocyte [differentiation|Cell_differentiation] was [blocked|Negative_regulation].",
    "Forty patients took part in this study.",
    "MMP-2 causes the [degradation|Catabolism] of collagen.",
]


def test_general_keeps_its_accuracy(root):
    dev = read_gold(root / "assets" / "news_style" / "dev.jsonl")
    scores = Evaluation(load_pipeline("general"), dev).scores()
    assert scores["f"] > max(0.83, scores["lookup"]["f"])


def test_biomedical_keeps_its_accuracy(make_examples):
    gold = [from_doc(example.y) for example in make_examples(spacy.blank("en"), ABSTRACT)]
    assert Evaluation(load_pipeline("biomedical"), gold).scores()["f"] > 0.85


def test_news_tells_the_senses_of_a_word_apart(root):
    probes, nlp = list(srsly.read_jsonl(root / "assets/news/probes.jsonl")), load_pipeline("news")
    n_right = 0
    for probe, doc in zip(probes, nlp.pipe(probe["text"] for probe in probes), strict=True):
        types = [t.label for t in get_triggers(doc) if t.start <= probe["start"] < t.end]
        n_right += next(iter(types), None) == probe["label"]
    assert n_right / len(probes) > 0.85


def test_general_knows_that_a_dismissal_is_no_shooting():
    nlp = load_pipeline("general")
    assert [event.type for event in nlp("The soldiers fired at the crowd.")._.events] == [
        "Use_firearm"
    ]
    assert "Use_firearm" not in [event.type for event in nlp("The CEO was fired.")._.events]


def test_the_types_of_news_have_groups_that_select_them(capsys):
    detector = get_detector(nlp := load_pipeline("news", types=["Justice", "Protest"]))
    assert set(detector.definitions) == set(detector.labels)
    doc = nlp("Police arrested protesters who had attacked a bank during the protest.")
    assert [event.type for event in doc._.events] == ["Arrest", "Protest"]
    types("news")
    assert re.search(r"Conflict +Strike +Workers stop work", capsys.readouterr().out)


def test_biomedical_details_have_their_corpus_roles():
    doc = load_pipeline("biomedical", details=True)("VEGF did not induce phosphorylation of Akt.")
    found = [(e.factuality, [(a.role, a.span.text) for a in e.arguments]) for e in doc._.events]
    assert found == [
        ("negated", [("Cause", "VEGF"), ("Theme", "phosphorylation")]),
        ("actual", [("Theme", "Akt")]),
    ]


def test_the_wheel_works_outside_the_checkout(root, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in "spacy_eventdet", "configs":
        shutil.copytree(root / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "setup.cfg", "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(root / name, source)
    wanted = {path.relative_to(source) for path in source.glob("spacy_eventdet/**/*.*")}
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run(
        [*pip, "--no-compile", "--target", site, source], check=True, capture_output=True
    )
    assert wanted <= {path.relative_to(site) for path in site.rglob("*")}

    script = (
        "import spacy, spacy_eventdet; from spacy_eventdet.training.config import find_config;"
        "nlp = spacy.blank('en'); nlp.add_pipe('event_detector', config={'other_events': True});"
        "print(spacy_eventdet.__file__, find_config('fast'));"
        "print(nlp('He was arrested')._.events[0].type)"
    )
    environment = {**os.environ, "PYTHONPATH": str(site)}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=site, env=environment, text=True
    )
    assert printed.count(str(site)) == 2 and printed.endswith("Arrest\n")
