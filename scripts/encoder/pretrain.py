"""Pretrain the fast encoder on grammar, senses and a transformer's states, all at once."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy
import typer
from tasks import Tasks, read_tasks
from thinc.api import Adam, Linear, Model, Optimizer, fix_random_seed, set_dropout_rate, zero_init

from spacy_eventdet.encoders.fast.embed import FormEmbed
from spacy_eventdet.encoders.fast.encoder import build_fast_encoder
from spacy_eventdet.encoders.fast.pieces import PieceTable
from spacy_eventdet.encoders.layers import find_layers, use_numpy_blas
from spacy_eventdet.encoders.types import Array
from spacy_eventdet.encoders.words import MASK, Words, ranges
from spacy_eventdet.heads.losses import kl_divergence
from spacy_eventdet.training.schedule import rise_and_fall

# Each is for one word that has the task. Few words have a frame or a sense.
_WEIGHTS = {
    "tag": 0.7,
    "relation": 1.0,
    "head_tag": 0.4,
    "head_relation": 0.4,
    "distance": 0.7,
    "dependants": 1.0,
    "frame": 8.0,
    "sense": 2.0,
    "states": 12.0,
}
_WORDS_PER_BATCH = 2000
_SENTENCES_PER_SORT = 5000
_HELD_OUT_SENTENCES = 2500
_PEAK_RATE = 0.004
_DROPOUT = 0.1
# Hidden words teach it to read the context, and what EKD's mask means.
_MASK_RATE = 0.03


class Pretraining:
    def __init__(self, tasks: Tasks, encoder: Model) -> None:
        self.tasks, self.network = tasks, encoder.layers[0]
        sizes = {task: int(classes.max()) + 1 for task, classes in tasks.classes.items()}
        self.heads = {
            task: use_numpy_blas(Linear(size, encoder.get_dim("nO"), init_W=zero_init)).initialize()
            for task, size in {**sizes, "states": tasks.states.shape[1]}.items()
        }
        self._starts = tasks.words.lengths.cumsum() - tasks.words.lengths
        self._next_batches = self._for_ever(numpy.arange(_HELD_OUT_SENTENCES, len(self._starts)))

    def run(self, n_steps: int, n_reports: int = 10) -> None:
        rate = rise_and_fall(peak=_PEAK_RATE, warmup_steps=n_steps // 30, total_steps=n_steps)
        optimizer = Adam(rate, L2=0.02, use_averages=False)
        set_dropout_rate(self.network, _DROPOUT)
        for report in range(1, n_reports + 1):
            for _ in range(n_steps // n_reports):
                self.learn(optimizer)
                self.network.finish_update(optimizer)
                optimizer.step_schedules()
            scores = self._score(numpy.arange(_HELD_OUT_SENTENCES))
            print(report, *(f"{task} {100 * x:.1f}" for task, x in scores.items()), flush=True)

    def learn(self, optimizer: Optimizer, weight: float = 1.0) -> None:
        """Train the heads on one more batch, and add `weight` times its gradient to the encoder."""
        rows, words = self._read(next(self._next_batches))
        words.ids[numpy.random.random(len(rows)) < _MASK_RATE] = len(words.forms)
        words.forms.append(MASK)
        vectors, backprop = self.network.begin_update(words)
        d_vectors = numpy.zeros_like(vectors)
        for task, known, answers in self._answers(rows):
            guesses, backprop_head = self.heads[task].begin_update(vectors[known])
            if task == "states":
                d_guesses = (guesses - answers) / answers.size
            else:
                targets = numpy.zeros_like(guesses)
                targets[numpy.arange(len(answers)), answers] = 1
                d_guesses = kl_divergence(self.network, targets, guesses)[1]
            d_guesses *= _WEIGHTS[task] * len(known) / _WORDS_PER_BATCH
            d_vectors[known] += backprop_head(d_guesses)
            self.heads[task].finish_update(optimizer)
        backprop(weight * d_vectors)

    def _score(self, sentences: Array) -> dict[str, float]:
        """Each task's accuracy or, for the states, the share of their variance that is matched."""
        right, total = Counter[str](), Counter[str]()
        for batch in self._batches(sentences):
            rows, words = self._read(batch)
            vectors = self.network.predict(words)
            for task, known, answers in self._answers(rows):
                guesses = self.heads[task].predict(vectors[known])
                if task == "states":
                    right[task] += (1 - ((guesses - answers) ** 2).mean(axis=1)).sum()
                else:
                    right[task] += (guesses.argmax(axis=1) == answers).sum()
                total[task] += len(known)
        return {task: right[task] / total[task] for task in total}

    def _read(self, batch: Array) -> tuple[Array, Words]:
        lengths = self.tasks.words.lengths[batch]
        rows = ranges(self._starts[batch], lengths)
        return rows, self.tasks.words.select(rows, lengths)

    def _answers(self, rows: Array) -> Iterator[tuple[str, Array, Array]]:
        """Each task, which of the words have it, and their answers."""
        for task, classes in self.tasks.classes.items():
            if len(known := numpy.flatnonzero(classes[rows] >= 0)):
                yield task, known, classes[rows[known]]
        if len(known := numpy.flatnonzero(rows < len(self.tasks.states))):
            yield "states", known, self.tasks.states[rows[known]].astype("float32")

    def _for_ever(self, sentences: Array) -> Iterator[Array]:
        while True:
            shuffled = numpy.random.permutation(sentences)
            for start in range(0, len(shuffled), _SENTENCES_PER_SORT):
                batches = self._batches(shuffled[start : start + _SENTENCES_PER_SORT])
                yield from (batches[i] for i in numpy.random.permutation(len(batches)))

    def _batches(self, sentences: Array) -> list[Array]:
        """Sentences of like length go together, which makes for few recurrent steps."""
        sentences = sentences[self.tasks.words.lengths[sentences].argsort(kind="stable")]
        numbers = self.tasks.words.lengths[sentences].cumsum() // _WORDS_PER_BATCH
        return numpy.split(sentences, numpy.flatnonzero(numpy.diff(numbers)) + 1)


def main(folder: Path, semcor: Path, output: Path, steps: int = 20_000) -> None:
    fix_random_seed(0)
    encoder = build_fast_encoder().initialize()
    Pretraining(read_tasks(folder, semcor), encoder).run(steps)
    for layer in find_layers(encoder, FormEmbed):
        layer.attrs["table"] = PieceTable()  # shipped models share one copy
    encoder.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
