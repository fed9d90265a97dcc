"""The workflows of project.yml, with training cut short."""

import shlex
import shutil
import subprocess
import sys
from functools import partial

import pytest
import srsly

APF = """<source_file><document><event TYPE="Conflict" SUBTYPE="Attack"><event_mention ID="V1">
<anchor><charseq START="7" END="14">attacked</charseq></anchor>
</event_mention></event></document></source_file>"""


@pytest.fixture
def run(root, tmp_path, monkeypatch, capsys, run_module):
    for name in "assets", "configs":
        shutil.copytree(root / name, tmp_path / name)
    shutil.copy(root / "project.yml", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("spacy_eventdet.training.config.files", lambda _: tmp_path / "configs")
    monkeypatch.setattr("weasel.cli.run.run_command", lambda line, **_: run_module(*line[2:]))

    def run(workflow, config, changes, *variables):
        file = tmp_path / "configs" / config
        for old, new in changes.items():
            assert old in file.read_text()
            file.write_text(file.read_text().replace(old, new))
        run_module("spacy", "project", "run", workflow, ".", *variables)
        return capsys.readouterr().out

    return run


def test_train_as_windows_splits_its_commands(run, tmp_path, monkeypatch):
    monkeypatch.setattr("weasel.cli.run.split_command", partial(shlex.split, posix=False))
    shutil.copy("assets/company_news/train.jsonl", "my data.jsonl")
    changes = {"max_steps = 800": "max_steps = 60", "eval_frequency = 100": "eval_frequency = 60"}
    assert "Look-up F1" in run("train", "fast.cfg", changes, "--vars.train", "my data.jsonl")
    scores = srsly.read_json(tmp_path / "metrics" / "dev.json")
    assert scores["f"] > scores["lookup"]["f"]


def test_ace_on_invented_files(run, tmp_path, tiny_bert):
    (tmp_path / "ace").mkdir()
    parts = "train", "dev", "test"
    for part in parts:
        (tmp_path / "ace" / f"{part}.sgm").write_text("<DOC>Troops attacked the town.</DOC>")
        (tmp_path / "ace" / f"{part}.apf.xml").write_text(APF)
    (tmp_path / "split.csv").write_text("".join(f"{part},nw/{part}\n" for part in parts))
    changes = {
        "max_steps = 5000": "max_steps = 40",
        "eval_frequency = 250": "eval_frequency = 40",
        "marker_warmup_steps = 500": "marker_warmup_steps = 2",
        "learn_rate = 0.00003": "learn_rate = 0.01",
    }
    variables = ["--vars.ace", "ace", "--vars.ace_split", "split.csv"]
    variables += ["--vars.ace_transformer", tiny_bert, "--vars.ace_unlabelled", "assets/sample.txt"]
    run("ace", "paper.cfg", changes, *variables)
    for name in "supervised", "ekd":
        scores = srsly.read_json(tmp_path / "metrics" / f"ace-{name}.json")
        assert scores["per_type"]["Conflict:Attack"]["r"] == 1


def test_the_commands_start_from_a_clones_source_folder():
    """There the package shadows the installed one, and lacks the `configs` that setup.cfg maps."""
    script = "import sys; sys.modules['spacy_eventdet.configs'] = None; import spacy_eventdet.cli"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_mlee_on_invented_files(run, root, tmp_path, english):
    pytest.importorskip("gensim")
    shutil.copytree(root / "benchmarks", tmp_path / "benchmarks")
    for part in "train", "devel", "test":
        (folder := tmp_path / "corpora" / "mlee" / part).mkdir(parents=True)
        (folder / "a.txt").write_text("VEGF induces growth.")
        (folder / "a.a1").write_text("T1\tGene 0 4\tVEGF\n")
        (folder / "a.a2").write_text("T2\tGrowth 13 19\tgrowth\nE1\tGrowth:T2\n")
    (tmp_path / "raw.txt").write_text("".join(f"Drug{n % 4} acts.\n\n" for n in range(24)))
    for step in "convert-mlee", "train-vectors", "train-topics":
        run(step, "wang.cfg", {}, "--vars.pubmed", "raw.txt")
    rows = "mlee.py --rows 'Look|distance' training"
    project = (tmp_path / "project.yml").read_text().replace("mlee.py training", rows)
    (tmp_path / "project.yml").write_text(project)
    (tmp_path / "training" / "cg-teacher" / "model-last").mkdir(parents=True)
    table = run("compare-mlee", "wang.cfg", {"max_steps = 1000": "max_steps = 45"})
    assert "| Look-up | 100.0 | 100.0 | 100.0 |" in table
    assert "Wang et al.'s model | 100.0 ± 0.0 | 100.0 ± 0.0 | 100.0 ± 0.0 |" in table
