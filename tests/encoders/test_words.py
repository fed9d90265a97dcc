import numpy
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_eventdet.encoders.reading import read_words
from spacy_eventdet.encoders.windows import plan_windows


def sentences(*texts):
    words = read_words(list(spacy.blank("en").pipe(texts))).words
    forms = iter(words.forms[i] for i in words.ids)
    return [" ".join(next(forms) for _ in range(length)) for length in words.lengths]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["One fell. Two ran!"], ["One fell .", "Two ran !"]),
        (["He said “stop.” “Why?” she said"], ['He said " stop . "', '" Why ? "', "she said"]),
        (["Mr. U.S. troops\nleft"], ["Mr. U.S. troops left"]),
        (["Headline\r\n \r\nText"], ["Headline", "Text"]),
        (["Headline" + " " * 99 + "\n\nText"], ["Headline", "Text"]),
        (["", "  one", " ", "two", ""], ["one", "two"]),
        (["", "\n"], []),
        (["Sgt. Doe was No. 3. No. He fled"], ["Sgt . Doe was No . 3 .", "No .", "He fled"]),
        (["Six died.[3][4] Two,[a] ran[5]."], ["Six died .", "Two , ran ."]),
        (["It fall[s] [a] lot"], ["It fall[s ] [ a ] lot"]),
        (["It fell.[citation needed] U.S.[1] men"], ["It fell .", "U.S. men"]),
        (["Six died [1, 2]. It fell.² A m² [sic]"], ["Six died .", "It fell", "A m² [ sic ]"]),
        (["• One fell\n•Two ran\n - six\n3. Ten"], ["One fell", "Two ran", "six", "Ten"]),
        (["Aged\n12. he fled\n— and hid"], ["Aged 12 .", "he fled — and hid"]),
    ],
)
def test_sentences(texts, expected):
    assert sentences(*texts) == expected


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.lists(st.lists(st.integers(1, 12), min_size=1, max_size=60), max_size=4), st.integers(12, 64)
)
def test_windows_own_each_word_once_and_fit(per_sentence, limit):
    sizes = numpy.array([size for sentence in per_sentence for size in sentence], dtype=int)
    lengths = numpy.array([len(sentence) for sentence in per_sentence], dtype=int)
    sentence_of = numpy.repeat(numpy.arange(len(lengths)), lengths)
    owned = []
    for start, end, own_start, own_end in zip(
        *vars(plan_windows(lengths, sizes, limit)).values(), strict=True
    ):
        assert start <= own_start < own_end <= end
        assert sizes[start:end].sum() <= limit
        assert sentence_of[start] == sentence_of[end - 1]
        owned += range(own_start, own_end)
    assert sorted(owned) == list(range(len(sizes)))
