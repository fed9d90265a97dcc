import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pytest

from spacy_eventdet import EventDetError
from spacy_eventdet.data.limits import check_tokenisable
from spacy_eventdet.formats import ReadOptions, read_texts
from spacy_eventdet.formats.items import stop_at_error
from spacy_eventdet.formats.raw.text import MAX_PARAGRAPH
from spacy_eventdet.formats.reading import read_documents

TEXTS = ["The café exploded, twice.", 'He said "run".']
SAMPLES = {
    "a.csv": 'id,text\n1,"The café exploded, twice."\n2,"He said ""run""."\n',
    "a.jsonl": '{"text": "The café exploded, twice."}\n\n{"text": "He said \\"run\\"."}\n',
    "a.json": '[\n {"text": "The café exploded, twice."},\n {"text": "He said \\"run\\"."}\n]',
    "a.txt": 'The café exploded, twice.\n\nHe said "run".\n',
}
SAMPLES |= {"records": SAMPLES["a.jsonl"], "array": SAMPLES["a.json"], "prose": SAMPLES["a.txt"]}


def documents(path, **options):
    return list(stop_at_error(read_documents(path, ReadOptions(**options))))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_unicode_files_read_alike(write, name, encoding, line_end):
    data = SAMPLES[name].replace("\n", line_end).encode(encoding)
    assert list(read_texts(write(name, data))) == TEXTS
    assert list(read_texts(write(f"{name}.gz", gzip.compress(data)))) == TEXTS


@pytest.mark.parametrize("name", SAMPLES)
def test_a_code_page_has_to_be_named(write, name):
    path = write(name, SAMPLES[name].encode("cp1252"))
    with pytest.raises(EventDetError, match=r"The caf.*--encoding cp1252"):
        list(read_texts(path))
    assert list(read_texts(path, ReadOptions(encoding="cp1252"))) == TEXTS


@pytest.mark.parametrize(
    "content",
    [
        'ID;Text\n1;The café exploded, twice.\n;\n2;"He said ""run""."\n',
        'sep=;\nid;text\n1;The café exploded, twice.\n2;He said "run".\n',
        'Cuttings,\n\nid, text\n1, "The café exploded, twice."\n2, He said "run".\n',
        'text\tid\t\nThe café exploded, twice.\t1\t\nHe said "run".\n',
        'text\nThe café exploded, twice.\nHe said "run".\n',
        'Cuttings, March\nurl,text\n1,"The café exploded, twice."\n2,He said "run".\n',
        'Source,Reuters,UK\nid,text\n1,"The café exploded, twice."\n2,He said "run".\n',
        'News, text, March\nurl,text\n1,"The café exploded, twice."\n2,He said "run".\n',
        'Cuttings, March\ntext\nThe café exploded, twice.\nHe said "run".\n',
    ],
)
def test_tables_as_spreadsheets_save_them(write, content):
    assert list(read_texts(write("a.csv", content))) == TEXTS


@pytest.mark.parametrize(
    "texts",
    [
        ['"We attacked," he said.', "Two died.", '"Run."'],
        ['"We attacked', "Two died.", 'It was 5"'],
        ['"We attacked', "Two died."],
    ],
)
@pytest.mark.parametrize("row", ["{n}\t{text}\n", "{text}\t{n}\r\n", "{n}\t{text}\tx\n"])
def test_a_quote_in_plain_tsv_is_text(write, texts, row):
    rows = [row.format(n=n, text=text) for n, text in enumerate(["text", *texts])]
    found = documents(write("a.tsv", "".join(rows)))
    assert [(d.text, d.place[-1]) for d in found] == list(zip(texts, "234", strict=False))


def test_a_quote_far_down_a_plain_tsv_or_in_its_only_column_is_text(write):
    texts = ["Calm."] * 300 + ['"We attacked," he said.', '"Run', "Two died."]
    assert list(read_texts(write("a.tsv", "\n".join(["text", *texts])))) == texts
    assert list(read_texts(write("b.tsv", "\n1\t".join(["id\ttext", *texts])))) == texts


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("columns", [["text"], ["id", "text"], ["text", "id"], ["id", "text", "n"]])
def test_a_spreadsheets_tsv_is_unquoted(write, quoting, columns):
    texts = [
        '"We attacked," he said.',
        "One.\nTwo.",
        "One.\n\nTwo.",
        "a\tb",
        "One.\n\tTwo.",
        '"Run."',
        "Calm.",
    ]
    writer = csv.DictWriter(table := io.StringIO(), columns, delimiter="\t", quoting=quoting)
    writer.writeheader()
    writer.writerows({"text": text} | ({"id": 1} if "id" in columns else {}) for text in texts)
    assert list(read_texts(write("a.tsv", table.getvalue()))) == texts


def zipped(data):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/workbook.xml", data)
    return archive.getvalue()


@pytest.mark.parametrize("pack", [zipped, bz2.compress, lzma.compress, gzip.compress])
@pytest.mark.parametrize("name", ["a.xlsx", "a.csv", "a.jsonl", "a.txt"])
@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_a_binary_file_is_not_blamed_on_its_encoding(write, pack, name, encoding):
    with pytest.raises(EventDetError, match=r"not plain text.*Excel.*unpack") as error:
        documents(write(name, pack(SAMPLES["a.csv"].encode())), encoding=encoding)
    assert "--encoding" not in str(error.value)


def test_the_advised_field_is_read_however_deep(write):
    record = {"meta": {"key": "k1"}, "Data": {"body": {"text": "Two died."}, "n": 1}, "tags": ["a"]}
    path = write("a.jsonl", [record, {"meta": {"key": "k2"}, "Data": None}])
    with pytest.raises(EventDetError, match=r"such as --text-field Data\.body\.text\.$"):
        documents(path)
    with pytest.raises(EventDetError, match=r"must be a string.*--text-field data\.body\.text\.$"):
        documents(path, text_field="data")
    first, second = documents(path, text_field="data.body.text", id_field="meta.key")
    assert (first.id, first.text, second.text) == ("k1", "Two died.", "")
    assert first.fields == {"Data": {"n": 1}, "tags": ["a"]}


def test_a_name_with_a_dot_comes_before_a_path(write):
    path = write("a.jsonl", [{"a": {"b": "Nested."}, "a.b": "Flat."}])
    assert documents(path, text_field="a.b")[0].text == "Flat."


@pytest.mark.parametrize("field", ["text", "parts"])
@pytest.mark.parametrize("parts", [["Two"], [["Two"]], [{"text": "Two died"}], {"a": ["Two"]}])
def test_no_field_is_advised_where_none_would_work(write, field, parts):
    with pytest.raises(EventDetError, match=r"in the list 'parts.*join") as error:
        documents(write("a.jsonl", [{"id": "n1", "parts": parts}]), text_field=field)
    assert "--text-field" not in str(error.value)


def test_a_cell_is_read_exactly_and_repeated_columns_are_kept(write):
    (document,) = documents(write("a.csv", 'tag,text,tag,note\r\na,"One.\r\nTwo.",b, c\r\n'))
    assert document.text == "One.\r\nTwo."
    assert document.fields == {"tag_1": "a", "tag_3": "b", "note": " c"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,kind,body\n1,text,One.\n2,text,Two.\n", "no 'text' field.*'body'"),
        ("a.csv", 'id,text\n1,"One.\nTwo."\n2,Three, four.\n', r"a.csv:4: the row has 3 cells"),
        ("a.csv", 'id,text\n1,"One.\n2,Two.\n', "a.csv:2: not valid CSV"),
        ("a.jsonl", '{"text": "One."}\n\n{"text": \n', "a.jsonl:3: not valid JSON"),
        ("a.jsonl", '{"text": 5}\n', "a.jsonl:1: 'text' must be a string"),
        ("a.jsonl", '"One."\n', "a.jsonl:1: 'One.' is not a record"),
        ("a.json", '[\n{"text": "One."},\n]', "a.json:3: not valid JSON"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "One."}\n' * 99)[:-9], "cut short"),
        ("a.spacy", "One.", "not a DocBin"),
        ("a.docx", b"PK\x03\x04\x14\x00\x00\x00", "not plain text"),
    ],
)
def test_bad_input_is_named(write, name, content, message):
    with pytest.raises(EventDetError, match=message):
        documents(write(name, content))


def test_null_text_is_empty_and_half_an_emoji_keeps_its_place(write):
    path = write("a.jsonl", [{"text": None}, {"text": "a \ud83d b 😀"}])
    assert [document.text for document in documents(path)] == ["", "a \ufffd b 😀"]


def test_a_folder_is_read_in_order_and_other_files_are_reported(write, tmp_path, caplog):
    for name in ("b/c.txt", "a.txt", ".hidden.txt", "d.pdf"):
        write(name, name)
    assert list(read_texts(tmp_path)) == ["a.txt", "b/c.txt"]
    assert "d.pdf" in caplog.text


def test_a_folder_with_nothing_to_read_is_an_error(write):
    with pytest.raises(EventDetError, match=r"has no \.txt"):
        documents(write("papers/a.pdf", "").parent)


@pytest.mark.parametrize("separator", ["\n", ". ", " ", ""])
def test_a_huge_paragraph_is_cut_and_nothing_is_lost(write, separator):
    text = separator.join(f"w{n}" for n in range(30_000))
    pieces = list(read_texts(write("a.txt", text)))
    assert max(map(len, pieces)) <= 2 * MAX_PARAGRAPH < len(text)
    assert (" " if separator else "").join(pieces).split() == text.split()


@pytest.mark.parametrize(
    "text",
    ["!" * 6000, "😀" * 10**6, "a" + "'s" * 9000, "a:" * 10**5, ("?" * 3000 + " ") * 9],
    ids=["marks", "emoji", "suffixes", "colons", "several runs"],
)
def test_text_that_would_stall_the_tokeniser_is_refused(blank, text):
    with pytest.raises(EventDetError, match=r"a\.txt: too much punctuation"):
        check_tokenisable(blank, text, "a.txt")


@pytest.mark.parametrize(
    "text", ["a" * 50_000 + ".", "-" * 50_000, "=" * 300, "a," * 9000], ids=len
)
def test_long_words_that_the_tokeniser_can_take_are_read(write, load, text):
    (doc,) = load(write("a.jsonl", [{"text": text, "spans": []}]))
    assert doc.text == text
