"""`detect` loses no file."""

import os
import sys
from pathlib import Path

import pytest
import spacy

from spacy_eventdet.cli import main, workers
from spacy_eventdet.formats.writers.journal import Journal

pytestmark = pytest.mark.usefixtures("fixed_model")

TEXT = "Rebels attacked. Two died."


@pytest.mark.parametrize("name", ["o.jsonl", "o.jsonl.gz", "o.csv", "o.parquet", "o.spacy"])
def test_only_its_own_untouched_output_is_replaced(eventdet, name):
    output = Path(name)
    output.touch()
    assert eventdet(f"detect -o {name}", "Calm.").code == 0
    assert eventdet(f"detect -o {name}", TEXT).code == 0
    ours, status = output.read_bytes(), output.stat()

    output.write_bytes(corrected := ours[:-1] + b"~")
    os.utime(output, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "give --overwrite" in eventdet(f"detect -o {name}", TEXT).err
    assert "give --overwrite" in eventdet(f"detect -o {name} --resume", TEXT).err
    assert output.read_bytes() == corrected

    assert eventdet(f"detect -o {name} --overwrite", TEXT).code == 0
    assert output.read_bytes() != corrected
    assert os.listdir() == [name]


@pytest.mark.parametrize("name", ["o.jsonl", "o.csv"])
def test_a_correction_made_during_the_run_is_kept(eventdet, monkeypatch, name):
    run = workers.Job.run

    def correct_meanwhile(job, batch):
        Path(name).write_text("Corrected.")
        return run(job, batch)

    with monkeypatch.context() as patch:
        patch.setattr(workers.Job, "run", correct_meanwhile)
        assert "--resume --overwrite" in eventdet(f"detect -o {name}", TEXT).err
    assert Path(name).read_text() == "Corrected."
    assert eventdet(f"detect -o {name} --resume --overwrite", TEXT).code == 0
    assert "attacked" in Path(name).read_text("utf-8")


def test_a_second_run_is_refused_under_any_name(eventdet):
    Path("link.csv").symlink_to("o.csv")
    with Journal(Path("o.csv").resolve(), {}).claim():
        for name in ("o.csv", "link.csv --overwrite", "o.csv --resume"):
            assert "Another run is writing" in eventdet(f"detect -o {name}", TEXT).err
    assert eventdet("detect -o link.csv", TEXT).code == 0
    assert Path("link.csv").is_symlink()
    assert sorted(os.listdir()) == ["link.csv", "o.csv"]


@pytest.mark.parametrize(
    ("arguments", "redirected"),
    [
        ("-o a.jsonl --overwrite", "stdin"),
        ("-o hard.jsonl --overwrite", "stdin"),
        ("a.jsonl", "stdout"),
        (". -o /dev/stdout", "stdout"),
        ("b.jsonl.partial -o b.jsonl", "stdin"),
    ],
)
def test_an_input_is_never_written(save, tmp_path, monkeypatch, capsys, arguments, redirected):
    monkeypatch.chdir(tmp_path)
    save("a.jsonl", '{"text": "Two died."}')
    os.link("a.jsonl", "hard.jsonl")
    os.link("a.jsonl", "b.jsonl.partial")
    with open("a.jsonl", "a+") as file, monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(sys, redirected, file)
        main(["detect", *arguments.split()])
    assert "is also an input" in capsys.readouterr().err
    assert Path("a.jsonl").read_text() == '{"text": "Two died."}'


@pytest.mark.parametrize("name", ["loop.csv", "loop.csv/o.csv", "a.txt/o.csv", "o" * 300 + ".csv"])
def test_an_unusable_output_is_found_before_the_model_loads(eventdet, save, monkeypatch, name):
    monkeypatch.delattr(workers, "load_pipeline")
    save("a.txt", TEXT)
    Path("loop.csv").symlink_to("loop.csv")
    run = eventdet(f"detect a.txt -o {name}")
    assert (run.code, run.err.count("\n")) == (1, 1)
    assert name in run.err


@pytest.mark.parametrize(
    "content",
    [
        *(b"", b"{", b"\0\0\0\0", b"\xff", b"null", b"[]", b'{"settings": {}}'),
        b'{"settings": null, "items": 0, "skipped": 0, "checksum": 0, "size": 0}',
    ],
)
def test_a_damaged_checkpoint_is_named(eventdet, save, content):
    save("o.csv.partial", "left over")
    Path("o.csv.checkpoint").write_bytes(content)
    assert "checkpoint is damaged" in eventdet("detect -o o.csv --resume", TEXT).err
    assert eventdet("detect -o o.csv", TEXT).code == 0
    assert os.listdir() == ["o.csv"]


@pytest.mark.parametrize("model", ["general", "installed"])
def test_new_weights_under_the_old_name_are_noticed(save, tmp_path, monkeypatch, model):
    monkeypatch.setattr(workers, "FOLDER", tmp_path)
    monkeypatch.setattr(spacy.util, "is_package", lambda name: True)
    monkeypatch.setattr(spacy.util, "get_package_path", lambda name: tmp_path)
    save("general/config.cfg", "[nlp]", 'pipeline = ["weights"]')
    checksums = []
    for weights in ("old", "new", "old"):
        save("general/weights", weights)
        checksums.append(workers.Job(model, {}, None, False).model_checksum())
    assert checksums[0] == checksums[2] != checksums[1]
