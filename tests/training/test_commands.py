"""`eventdet train` and `eventdet distill`."""

import shutil

import pytest
import spacy
import srsly
from thinc.api import Adam

from spacy_eventdet.data.document import Document, Extent
from spacy_eventdet.scoring.calibration import Tuning
from spacy_eventdet.scoring.comparison import Comparison
from spacy_eventdet.training import splits, validation
from spacy_eventdet.training.distill import run as distill
from spacy_eventdet.training.distill.teacher_cache import CachedTeacher

QUICK = ["--training.max_steps", "59", "--training.eval_frequency", "30"]


def found(folder, text="The army attacked at dawn and the guards fled."):
    return [(event.trigger.text, event.type) for event in spacy.load(folder)(text)._.events]


def tag_probabilities(folder):
    """Those of "attacked"."""
    nlp = spacy.load(folder)
    tagger = nlp.get_pipe("event_detector").model
    return tagger.ops.softmax(tagger.predict([nlp.make_doc("Troops attacked the town.")]))[1]


def weights(folder):
    return (folder / "event_detector" / "model").read_bytes()


@pytest.fixture(scope="module")
def teacher(eventdet, files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    assert eventdet("train", files[0], "--dev", files[0], "-o", folder, *QUICK) == 0
    return folder


def test_train_cross_validates_small_data_and_refits_on_all(
    eventdet, files, tmp_path, capsys, caplog
):
    assert eventdet("train", files[0], "-o", tmp_path, *QUICK) == 0
    output, log = capsys.readouterr()
    assert "\x1b" not in output + log and "replaces its head" not in log + caplog.text
    assert "Look-up F1" in output and "95% interval" in output and "4-fold" in output
    assert len(spacy.load(tmp_path).get_pipe("event_detector").trigger_counts) == 5
    config = spacy.load(tmp_path).config["training"]
    assert (config["eval_frequency"], config["optimizer"]["learn_rate"]["total_steps"]) == (30, 59)
    assert found(tmp_path) == [("attacked", "Attack"), ("fled", "Escape")]


def test_a_large_corpus_is_held_out_once_and_then_learnt_whole(eventdet, tmp_path, monkeypatch):
    records = [
        {"doc_id": i % 20, "text": f"fled {i}", "spans": [{"start": 0, "end": 4, "label": "E"}]}
        for i in range(200)
    ]
    monkeypatch.setattr(splits, "_WORDS_IN_ALL_FOLDS", 500)
    srsly.write_jsonl(tmp_path / "data.jsonl", records)
    parts, fit = [], validation.fit

    def spy(config, docs, dev, *rest):
        parts.append({doc.user_data["doc_id"] for doc in docs})
        return fit(config, docs, dev, *rest)

    monkeypatch.setattr(validation, "fit", spy)
    steps = ["--training.max_steps", "1", "--no-negatives"]
    assert eventdet("train", tmp_path / "data.jsonl", "-o", tmp_path / "model", *steps) == 0
    assert [len(part) for part in parts] == [15, 20]


def test_copies_of_a_text_are_held_out_together(make_examples):
    stories = [f"{n % 10} [fled|Escape]{'!' * (n // 10)}" for n in range(40)]
    docs = [eg.y for eg in make_examples(spacy.blank("en"), stories)]
    for training, held_out in splits.plan_validation(docs, None, 0).splits:
        assert {doc[0].text for doc in training}.isdisjoint(doc[0].text for doc in held_out)


def test_a_fold_is_scored_with_the_threshold_of_the_others():
    def fold(probability, is_right):
        trigger = Extent(0, 1, "A")
        gold = {trigger if is_right else Extent(1, 2, "A")}
        return [Comparison(Document("ab"), gold, set(), {trigger: probability})] * 50

    detector = spacy.blank("en").add_pipe("event_detector", config={"pretrained": None})
    # On its own labels, the first fold would lift these weak candidates over the threshold.
    reported = validation._tuned_on_the_rest(detector, [fold(0.1, True), fold(0.1, False)])
    assert [len(own.predicted) for own in reported] == [0] * 50 + [1] * 50


def test_overwriting_keeps_the_users_files(eventdet, files, teacher, tmp_path, capsys):
    shutil.copytree(teacher, model := tmp_path / "model")
    shutil.copy(files[0], labels := model / "labels.jsonl")
    (model / "event_detector" / "notes.txt").write_text("mine")
    (tmp_path / "link").symlink_to(model)
    options = ["--dev", labels, "--overwrite", "--training.max_steps", 1]
    assert eventdet("train", labels, "-o", tmp_path / "link", *options) == 0
    assert labels.read_text() == files[0].read_text() and weights(model) != weights(teacher)
    assert (model / "event_detector" / "notes.txt").read_text() == "mine"
    assert not list(model.glob(".*")) and "Saved pipeline" not in capsys.readouterr().err


def test_the_output_can_be_the_current_folder(eventdet, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert eventdet("train", files[0], "--dev", files[0], "-o", ".", "--training.max_steps", 1) == 0
    assert spacy.load(tmp_path).get_pipe("event_detector").labels == ("Attack", "Escape")


def test_an_unusable_output_is_refused_before_training(eventdet, files, capsys, monkeypatch):
    monkeypatch.setattr(validation, "fit", None)
    assert eventdet("train", files[0], "-o", files[1] / "model") == 1
    assert "Cannot write to" in capsys.readouterr().err


def test_a_damaged_cache_is_made_again(eventdet, files, teacher, tmp_path):
    command = ["distill", teacher, files[1], "--epochs", 1, "--cache", tmp_path / "cache"]
    assert eventdet(*command, "-o", tmp_path / "a") == 0
    for file in (tmp_path / "cache").iterdir():
        file.write_bytes(file.read_bytes()[:20])
    assert eventdet(*command, "-o", tmp_path / "b") == 0
    assert weights(tmp_path / "a") == weights(tmp_path / "b")


def test_a_student_with_no_dev_data_is_calibrated_to_its_teachers_scores(
    eventdet, teacher, tmp_path
):
    doubtful = spacy.load(teacher)
    doubtful.get_pipe("event_detector").tuning = Tuning((0.0, 0.0), 0.1)  # every score is 0.5
    doubtful.to_disk(tmp_path / "doubtful")
    (tmp_path / "raw.txt").write_text("".join(f"{n} troops attacked.\n\n" for n in range(400)))
    command = ["distill", tmp_path / "doubtful", tmp_path / "raw.txt", "-o", tmp_path / "out"]
    assert eventdet(*command) == 0
    student = spacy.load(tmp_path / "out")
    assert student.get_pipe("event_detector").tuning.calibration != (0.0, 0.0)
    assert student("9 troops attacked.")._.events[0].score == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("options", [["--keep-types"], ["--base", "general"]])
def test_types_can_be_added_to_the_base(eventdet, tmp_path, options):
    record = {"text": "It went bankrupt.", "spans": [{"start": 8, "end": 16, "label": "Bust"}]}
    partial = {"complete_for": ["Bust"]} if "--base" in options else {}
    srsly.write_jsonl(data := tmp_path / "data.jsonl", [record | partial])
    steps = ["--training.max_steps", 25, "--training.optimizer.learn_rate.warmup_steps", 2]
    assert eventdet("train", data, "--dev", data, "-o", tmp_path / "m", *options, *steps) == 0
    text = "Police arrested him when it went bankrupt."
    assert found(tmp_path / "m", text) == [("arrested", "Arrest"), ("bankrupt", "Bust")]


def test_no_type_is_lost_to_the_dev_part(make_examples, monkeypatch):
    stories = ["[a|Rare]", "[b|Common]", *["[c|Common]"] * 12]
    monkeypatch.setattr(splits, "_shuffled_groups", lambda docs, seed: [[doc] for doc in docs])
    docs = [eg.y for eg in make_examples(spacy.blank("en"), stories)]
    docs, dev = splits.split_once(docs, 0.15, seed=0)
    assert ([doc.text for doc in dev], docs[-1].text) == (["b"], "a")


def test_the_last_step_counts_and_the_text_field_reaches_raw_text(eventdet, files, tmp_path):
    data = tmp_path / "data.jsonl"
    data.write_text(files[0].read_text().replace('"text"', '"body"'))
    options = ["--text-field", "body", "--training.max_steps", "34", "--training.dropout", "0"]
    assert (
        eventdet("train", data, "--dev", data, "--unlabelled", data, "-o", tmp_path / "m", *options)
        == 0
    )
    assert found(tmp_path / "m") == [("attacked", "Attack"), ("fled", "Escape")]


def test_a_transformer_can_be_a_base_and_a_teacher(eventdet, files, tiny_bert, tmp_path):
    common = [files[0], "--dev", files[0], "--training.max_steps", "2"]
    slow = ["--config", "transformer", "--paths.transformer", tiny_bert]
    assert eventdet("train", *common, *slow, "-o", tmp_path / "a") == 0
    assert eventdet("train", *common, "--base", tmp_path / "a", "-o", tmp_path / "b") == 0
    assert spacy.load(tmp_path / "b").get_pipe("event_detector").model.layers[0].get_dim("nO") == 32
    for _ in range(2):
        assert (
            eventdet("distill", tmp_path / "a", files[1], "-o", tmp_path / "c", "--overwrite") == 0
        )
    assert len(list((tmp_path / "c-cache").glob("*.npz"))) == 1


@pytest.mark.parametrize("helps", [False, True])
def test_unlabelled_text_is_kept_only_if_it_helps(
    eventdet, files, tmp_path, monkeypatch, capsys, helps
):
    fit = validation.fit

    def fit_one_variant_badly(config, *rest):
        config = config.copy()
        if bool(config["paths"]["unlabelled"]) != helps:
            config["training"]["optimizer"]["learn_rate"]["peak"] = 0.0
        return fit(config, *rest)

    monkeypatch.setattr(validation, "fit", fit_one_variant_badly)
    options = ["--dev", files[0], "--unlabelled", files[1], *QUICK]
    options += [
        "--training.before_update.labels_first",
        str(helps).lower(),
    ]  # or EKD would lose nothing
    assert eventdet("train", files[0], "-o", tmp_path, *options) == 0
    assert f"trained {'with' if helps else 'without'} it is kept" in capsys.readouterr().out
    assert bool(spacy.load(tmp_path).config["paths"]["unlabelled"]) == helps
    assert found(tmp_path) == [("attacked", "Attack"), ("fled", "Escape")]


@pytest.mark.parametrize(("n_words", "n_folds"), [(100, 4), (2000, 2), (6000, 1)])
def test_a_large_corpus_gets_fewer_folds(make_examples, n_words, n_folds):
    stories = [f"{n} [fled|Escape]" + " far" * n_words for n in range(20)]
    examples = make_examples(spacy.blank("en"), stories)
    plan = splits.plan_validation([eg.y for eg in examples], None, 0)
    assert [(len(docs), len(dev)) for docs, dev in plan.splits] == [(15, 5)] * n_folds


def test_a_trigger_that_is_part_of_a_word_is_learnt(eventdet, tmp_path):
    def record(text, start):
        return {"text": text, "spans": [{"start": start, "end": start + 10, "label": "Vessels"}]}

    records = [record("An antiangiogenic drug.", 7)] * 2 + [record("A proangiogenic drug.", 5)]
    srsly.write_jsonl(data := tmp_path / "data.jsonl", records)
    assert eventdet("train", data, "--dev", data, "-o", tmp_path / "m", *QUICK) == 0
    assert found(tmp_path / "m", "An antiangiogenic drug.") == [("angiogenic", "Vessels")]
    tokens = spacy.load(tmp_path / "m").make_doc("Antiangiogenic, proangiogenic")
    assert [token.text for token in tokens] == ["Anti", "angiogenic", ",", "proangiogenic"]

    srsly.write_jsonl(data, [record("An antiangiogenic drug.", 7)])
    options = ["--base", tmp_path / "m", "--training.max_steps", 1]
    assert eventdet("train", data, "--dev", data, "-o", tmp_path / "n", *options) == 0
    assert len(spacy.load(tmp_path / "n").make_doc("antiangiogenic")) == 2


def test_a_trained_pipeline_trains_on_without_its_data(eventdet, files, make_examples, tmp_path):
    (data := tmp_path / "data.jsonl").write_text(files[0].read_text())
    assert eventdet("train", data, "--dev", data, "-o", tmp_path / "m", *QUICK) == 0
    data.unlink()
    nlp, optimizer = spacy.load(tmp_path / "m"), Adam(0.01)
    for story in "They [zorped|Zorp].", "They [blipped|Blip].":
        examples = make_examples(nlp, [story])
        nlp.initialize(examples.copy, sgd=optimizer)
        for _ in range(30):
            nlp.update(examples, sgd=optimizer)
    assert [event.type for event in nlp("They blipped.")._.events] == ["Blip"]


def test_words_with_the_same_first_and_last_pieces_are_told_apart(eventdet, tmp_path):
    words = {"untreated": "A", "unmethylated": "B"}
    records = [
        {"text": w, "spans": [{"start": 0, "end": len(w), "label": t}]} for w, t in words.items()
    ]
    srsly.write_jsonl(data := tmp_path / "data.jsonl", records)
    steps = ["--training.max_steps", "150"]
    assert (
        eventdet("train", data, "--dev", data, "-o", tmp_path / "m", "--no-negatives", *steps) == 0
    )
    assert [found(tmp_path / "m", word) for word in words] == [[pair] for pair in words.items()]


def test_the_same_seed_gives_the_same_model(eventdet, files, tmp_path):
    (tmp_path / "words.txt").write_text("zorp\r\n\r\n")
    common = ["train", files[0], "--dev", files[0], "--unlabelled", files[1]]
    common += ["--training.max_steps", 6, "--training.eval_frequency", 6]
    common += ["--trigger-words", tmp_path / "words.txt"]
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        assert eventdet(*common, "-o", tmp_path / name, "--seed", seed) == 0
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")
    assert spacy.load(tmp_path / "a").get_pipe("trigger_knowledge").settings["add"] == ["zorp"]


@pytest.mark.parametrize("from_teacher", [True, False])
def test_base(eventdet, files, teacher, tmp_path, from_teacher):
    options = ["--base", teacher if from_teacher else "none", "--training.max_steps", "1"]
    assert eventdet("train", files[0], "--dev", files[0], "-o", tmp_path, *options) == 0
    assert found(tmp_path) == (found(teacher) if from_teacher else [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--config", "fats"], "no config 'fats'"),
        (["--unlabelled", "gone.txt"], "gone.txt: no such file"),
        (["--config", "teacher", "--unlabelled", __file__], "does not use EKD"),
        (["--trigger-words", __file__], "give --unlabelled too"),
        (["--keywords", __file__], "--keywords needs raw text"),
        (["--teacher"], "--teacher needs raw text"),
        (["--teacher", "--keep-types", "--unlabelled", __file__], "leave out --keep-types"),
        (["--components.event_detector.spans_key", "mine"], "set it on loading"),
        (["--config", "wang", "--paths.parser", "gone"], "not installed"),
        (["--base", "gone"], "no model 'gone'"),
    ],
)
def test_bad_options(eventdet, files, tmp_path, capsys, options, message):
    assert eventdet("train", files[0], "-o", tmp_path, *options) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_there_must_be_something_to_learn_from(eventdet, files, tmp_path, capsys):
    assert eventdet("train", "--unlabelled", files[1], "-o", tmp_path) == 1
    assert "Give labelled DATA, or --keywords" in capsys.readouterr().err


def test_nothing_is_overwritten_unasked(eventdet, files, teacher, tmp_path, capsys):
    before = weights(teacher)
    assert eventdet("train", files[0], "-o", teacher) == 1
    assert eventdet("distill", "general", files[1], "-o", teacher) == 1
    (tmp_path / "notes.txt").write_text("mine")
    assert eventdet("train", files[0], "-o", tmp_path, "--overwrite") == 1
    assert "is no pipeline" in capsys.readouterr().err
    assert weights(teacher) == before and (tmp_path / "notes.txt").read_text() == "mine"


def test_the_student_learns_the_teachers_types_from_raw_text(eventdet, teacher, tmp_path, capsys):
    (tmp_path / "raw.txt").write_text("The army attacked at dawn and the guards fled.")
    student = tmp_path / "student"
    assert eventdet("distill", teacher, tmp_path / "raw.txt", "-o", student, "--epochs", 40) == 0
    assert "Expect about" in capsys.readouterr().err
    assert found(student) == found(teacher) == [("attacked", "Attack"), ("fled", "Escape")]


def test_an_interrupted_distillation_resumes(eventdet, files, teacher, tmp_path, monkeypatch):
    monkeypatch.setattr(distill, "_SENTENCES_PER_PART", 3)
    monkeypatch.setattr(distill, "_PROBE_SENTENCES", 1)
    parts, label = [], CachedTeacher.label

    def fail_once(self, texts):
        parts.extend([texts] if len(texts) > 1 else [])
        if len(parts) == 2 and len(texts) > 1:
            raise OSError("Interrupted")
        return label(self, texts)

    monkeypatch.setattr(CachedTeacher, "label", fail_once)
    command = ["distill", teacher, files[1], "--gold", files[0], "--dev", files[0], "--epochs", 2]
    assert eventdet(*command, "-o", tmp_path / "a") == 1
    assert not (tmp_path / "a").exists()
    assert eventdet(*command, "-o", tmp_path / "a") == 0
    assert len(parts) == 4 and parts[1] == parts[2]
    assert eventdet(*command, "-o", tmp_path / "b") == 0
    assert weights(tmp_path / "a") == weights(tmp_path / "b")


def test_teachers_are_averaged_by_type_name(eventdet, teacher, tmp_path):
    # The same weights, with the two types' names the other way round.
    swapped = spacy.load(teacher)
    swapped.get_pipe("event_detector").cfg["labels"].reverse()
    swapped.to_disk(tmp_path / "swapped")
    (tmp_path / "raw.txt").write_text("Troops attacked the town.")
    command = ["distill", teacher, tmp_path / "raw.txt", "--epochs", 80, "-o", tmp_path / "out"]
    assert eventdet(*command, "--average-with", tmp_path / "swapped") == 0
    assert tag_probabilities(tmp_path / "out")[[1, 3]] == pytest.approx([0.5, 0.5], abs=0.1)


def test_a_boost_multiplies_the_teachers_odds(eventdet, teacher, tmp_path):
    unsure = spacy.load(teacher)
    head = unsure.get_pipe("event_detector").model.get_ref("head")
    head.get_param("W").fill(0)
    head.get_param("b")[:] = [0, 0, -30, 0, -30]
    unsure.to_disk(tmp_path / "unsure")
    (tmp_path / "raw.txt").write_text("Troops attacked the town.")
    command = ["distill", tmp_path / "unsure", tmp_path / "raw.txt", "--epochs", 80]
    assert eventdet(*command, "--boost", "Escape=3", "-o", tmp_path / "out") == 0
    assert tag_probabilities(tmp_path / "out")[[0, 1, 3]] == pytest.approx([0.2, 0.2, 0.6], abs=0.1)
    for bad in "Escape", "Escape=0", "Escpe=2":
        assert eventdet(*command, "--boost", bad, "-o", tmp_path / "bad") == 1


def test_teachers_must_share_their_types(eventdet, files, teacher, tmp_path, capsys):
    assert eventdet("distill", teacher, files[1], "--average-with", "general", "-o", tmp_path) == 1
    assert "the same event types" in capsys.readouterr().err


def test_a_student_never_meets_the_dev_text(eventdet, files, teacher, tmp_path, monkeypatch):
    labelled, label = [], CachedTeacher.label
    monkeypatch.setattr(
        CachedTeacher, "label", lambda t, texts: labelled.extend(texts) or label(t, texts)
    )
    options = ["--dev", files[0], "--epochs", 1, "-o", tmp_path / "student"]
    assert eventdet("distill", teacher, files[0], files[1], *options) == 0
    assert set(labelled) == {"Rebels are attacking the port.", "Zorp came.", "The crew flees."}
    assert eventdet("distill", teacher, files[0], *options, "--overwrite") == 1


def test_a_partial_label_overrules_the_teacher(eventdet, teacher, tmp_path):
    record = {"text": "Troops attacked the town.", "spans": [], "complete_for": ["Attack"]}
    fled = {"text": "They fled.", "spans": [{"start": 5, "end": 9, "label": "Escape"}]}
    srsly.write_jsonl(tmp_path / "gold.jsonl", [record, fled])
    (tmp_path / "raw.txt").write_text("The town has a bridge.")
    options = ["--gold", tmp_path / "gold.jsonl", "-o", tmp_path / "out", "--epochs", 40]
    assert eventdet("distill", teacher, tmp_path / "raw.txt", *options) == 0
    assert tag_probabilities(teacher)[1] > 0.5 > 10 * tag_probabilities(tmp_path / "out")[1]
