"""Draw sentences whose events are of other types than the news ones, to label their details.

The sheet lists triggers that `general` proposes. An answer gives each the type `Event`.
"""

import random
import re
from collections import Counter
from pathlib import Path

import spacy
import srsly
import typer
from sources import Sentence, read_sentences, split_of

_SOURCES = ("wikipedia", "maven-train-text", "wikinews-2004-2018", "wcep")
_DOUBT = re.compile(
    r"(?i)\b(not|no|never|neither|nor|none|nobody|nothing|without|cannot|unable|fail\w*|refus\w*|"
    r"den[iy]\w*|prevent\w*|avoid\w*|declined|if|unless|whether|may|might|could|would|will)\b|n[’']t"
)
_MAX_TRIGGERS = 3
# So that the labels reach many verbs and nouns, and not "said" again and again.
_MAX_USES = 4


def main(corpora: Path, news: Path, output: Path, n_batches: int = 8, size: int = 500) -> None:
    rng, nlp, uses = random.Random(0), spacy.blank("en"), _news_triggers(news)
    nlp.add_pipe("event_detector")
    pool: list[Sentence] = []
    for source in _SOURCES:
        own = [
            sentence
            for sentence in read_sentences(corpora, source)
            if 40 < len(sentence.text) < 220
            and sentence.text.endswith(".")
            and split_of(source, sentence.article) == "train"
        ]
        doubtful = [sentence for sentence in own if _DOUBT.search(sentence.text)]
        pool += dict.fromkeys(rng.sample(own, 3 * size) + rng.sample(doubtful, 3 * size))
    rng.shuffle(pool)
    chosen = []
    for sentence, doc in zip(pool, nlp.pipe(s.text for s in pool), strict=True):
        words = [event.trigger.text for event in doc._.events]
        fresh = [w for w in words if words.count(w) == 1 and uses[w] < _MAX_USES]
        if fresh := fresh[:_MAX_TRIGGERS]:
            uses.update(fresh)
            chosen.append((sentence, fresh))
    output.mkdir(parents=True, exist_ok=True)
    for number in range(n_batches):
        batch = chosen[number * size : (number + 1) * size]
        records = ({**s.place(), "text": s.text} for s, _ in batch)
        srsly.write_jsonl(output / f"{number}.jsonl", records)
        lines = (f"{i} {s.text} >> {' / '.join(own)}\n" for i, (s, own) in enumerate(batch, 1))
        (output / f"{number}.txt").write_text("".join(lines), "utf8")


def _news_triggers(file: Path) -> Counter[str]:
    records = srsly.read_jsonl(file)
    return Counter(r["text"][s["start"] : s["end"]] for r in records for s in r["spans"])


if __name__ == "__main__":
    typer.run(main)
