"""Each word's distribution over the topics of an LDA model."""

import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.language import Language

from ..encoders.wang.word_table import WordTable
from ..errors import EventDetError, require

# A word in more than this share of the passages belongs to no topic.
_MAX_SHARE = 0.3
_MAX_WORDS = 50_000
_LETTER = re.compile(r"[^\W\d_]")


def train_topics(
    nlp: Language, passages: Iterable[str], *, n_topics: int, epochs: int, min_count: int, seed: int
) -> WordTable:
    """The text is tokenised once, into a file of content words that each pass streams."""
    gensim = require("gensim", extra="knowledge")
    with TemporaryDirectory() as folder:
        words, counts = Path(folder, "words"), str(Path(folder, "counts"))
        with words.open("w", encoding="utf-8") as file:
            for doc in map(nlp.make_doc, passages):
                print(
                    *(t.lower_ for t in doc if not t.is_stop and _LETTER.search(t.text)), file=file
                )
        lines = gensim.models.word2vec.LineSentence(str(words))
        dictionary = gensim.corpora.Dictionary(lines)
        dictionary.filter_extremes(min_count, _MAX_SHARE, _MAX_WORDS)
        if not dictionary:
            raise EventDetError(
                f"No word is in {min_count} passages but not in most: give more text."
            )
        gensim.corpora.MmCorpus.serialize(counts, map(dictionary.doc2bow, lines))
        model = gensim.models.LdaModel(
            gensim.corpora.MmCorpus(counts),
            n_topics,
            dictionary,
            passes=epochs,
            eval_every=None,
            random_state=seed,
        )
    # How many of each word's uses each topic is expected to have.
    uses = model.state.get_lambda().T  # (words, topics)
    return WordTable([dictionary[i] for i in range(len(uses))], uses / uses.sum(1, keepdims=True))
