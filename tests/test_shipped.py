"""The wheel, and the accuracy of the models in it."""

import os
import shutil
import subprocess
import sys

import spacy

from spacy_eventdet.data.codec import from_doc
from spacy_eventdet.formats import read_gold
from spacy_eventdet.loading import load_pipeline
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
    assert scores["f"] > max(0.99, scores["lookup"]["f"])


def test_biomedical_keeps_its_accuracy(make_examples):
    gold = [from_doc(example.y) for example in make_examples(spacy.blank("en"), ABSTRACT)]
    assert Evaluation(load_pipeline("biomedical"), gold).scores()["f"] > 0.99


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
