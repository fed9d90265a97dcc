"""`eventdet train --teacher`."""

import pytest
import spacy

from spacy_eventdet.loading import get_detector
from spacy_eventdet.training import recipe, teacher

STEPS = ["--training.max_steps", 2, "--training.before_update.marker_warmup_steps", 1]


@pytest.fixture
def command(files, monkeypatch):
    """Given the steps of the fast model that the student is compared with."""
    monkeypatch.setattr(teacher, "_MAX_EPOCHS", 2)
    make_config = recipe.make_config

    def with_steps(n_steps):
        def shortened(name, overrides, **settings):
            quick = {"training.max_steps": n_steps, "training.optimizer.learn_rate.warmup_steps": 3}
            return make_config(name, quick | overrides, **settings)

        monkeypatch.setattr(recipe, "make_config", shortened)
        return ["train", files[0], "--unlabelled", files[1], *STEPS]

    return with_steps


def test_a_stopped_run_resumes_and_gives_a_fast_model(
    command, eventdet, files, tiny_bert, tmp_path, monkeypatch, capsys
):
    stages, fit = [], teacher.fit

    def stop_once(config, *rest):
        stages.append(bool(config["paths"]["unlabelled"]))
        if len(stages) == 2:
            raise OSError("Stopped")
        return fit(config, *rest)

    monkeypatch.setattr(teacher, "fit", stop_once)
    monkeypatch.setattr(recipe, "_better", lambda student, *_: student)
    arguments = [*command(1), "--dev", files[0], "--teacher", tiny_bert, "-o", tmp_path / "m"]
    assert eventdet(*arguments) == 1
    assert "min to train the teacher" in capsys.readouterr().err
    assert eventdet(*arguments) == 0
    assert stages == [False, True, True]
    assert "The teacher's F1" in capsys.readouterr().out
    detector = get_detector(spacy.load(tmp_path / "m"))
    assert detector.labels == ("Attack", "Escape")
    assert not any(node.shims for node in detector.model.walk())

    assert eventdet(*arguments, "--overwrite", "--seed", 1) == 0
    assert stages[3:] == [False, True]


def test_a_student_that_is_worse_than_the_labels_alone_is_not_kept(
    command, eventdet, files, tiny_bert, tmp_path, capsys
):
    options = ["--dev", files[0], "--paths.transformer", tiny_bert, "--teacher"]
    assert eventdet(*command(30), *options, "-o", tmp_path / "m") == 0
    assert "the teacher and 100.0 without, so the model trained without" in capsys.readouterr().out
    assert spacy.load(tmp_path / "m")("Rebels bombed a bridge.")._.events[0].type == "Attack"


def test_without_dev_data_some_is_held_out(command, eventdet, tiny_bert, tmp_path, monkeypatch):
    runs = []

    def stop(self):
        runs.append(self)
        raise OSError("Stopped")

    monkeypatch.setattr(teacher.Teaching, "run", stop)
    assert eventdet(*command(1), "--teacher", tiny_bert, "--seed", 1, "-o", tmp_path) == 1
    docs, dev = ({doc.text for doc in part} for part in (runs[0].docs, runs[0].dev))
    assert (len(docs), len(dev)) == (5, 1) and docs.isdisjoint(dev)


def test_a_wide_transformer_takes_smaller_steps(tiny_bert, monkeypatch):
    assert list(teacher.transformer_overrides(tiny_bert).values()) == [tiny_bert]
    monkeypatch.setattr(teacher, "_SMALL_WIDTH", 16)
    assert list(teacher.transformer_overrides(tiny_bert).values()) == [tiny_bert, 0.008]
