"""Adapt a transformer to a domain's raw text, by more masked language modelling."""

from itertools import chain
from pathlib import Path

import numpy
import typer
from spacy.util import minibatch
from thinc.api import fix_random_seed

from ..errors import require
from .schedule import rise_and_fall
from .unlabelled import sample_passages

_PIECES_PER_BLOCK = 126
_BLOCKS_PER_STEP = 128
# More than BERT's 15%, which learns less from each pass over a small text.
_MASK_RATE = 0.25
_WARMUP_SHARE = 0.06


def main(
    name: str,
    raw: list[Path],
    output: Path,
    epochs: int = 15,
    learn_rate: float = 2e-4,
    max_words: int = 20_000_000,
    gpu_id: int = -1,
) -> None:
    torch = require("torch", extra="transformers")
    transformers = require("transformers", extra="transformers")
    fix_random_seed(0)
    device = torch.device("cuda", gpu_id) if gpu_id >= 0 else torch.device("cpu")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForMaskedLM.from_pretrained(name, dtype=torch.float32)
    model.to(device).train()
    passages = sample_passages(raw, max_words=max_words, seed=0)
    encoded = tokenizer([f" {text}" for text in passages], add_special_tokens=False)["input_ids"]
    pieces = numpy.fromiter(chain.from_iterable(encoded), dtype="int64")
    n_blocks = len(pieces) // _PIECES_PER_BLOCK
    n_steps = epochs * -(-n_blocks // _BLOCKS_PER_STEP)
    rates = iter(rise_and_fall(learn_rate, 1 + int(_WARMUP_SHARE * n_steps), n_steps + 1))
    masker = transformers.DataCollatorForLanguageModeling(tokenizer, mlm_probability=_MASK_RATE)
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), fused=True)
    special = torch.tensor(tokenizer.all_special_ids)

    for epoch in range(1, epochs + 1):
        # Blocks start somewhere else in each epoch.
        shifted = numpy.roll(pieces, numpy.random.randint(_PIECES_PER_BLOCK))
        blocks = shifted[: n_blocks * _PIECES_PER_BLOCK].reshape(n_blocks, -1)
        ends = (0, 0), (tokenizer.cls_token_id, tokenizer.sep_token_id)
        blocks = numpy.pad(blocks, [(0, 0), (1, 1)], constant_values=ends)
        losses = []
        for rows in minibatch(numpy.random.permutation(n_blocks), _BLOCKS_PER_STEP):
            ids = torch.as_tensor(blocks[rows])
            ids, labels = masker.torch_mask_tokens(ids, torch.isin(ids, special))
            with torch.autocast(device.type, torch.bfloat16, enabled=gpu_id >= 0):
                loss = model(input_ids=ids.to(device), labels=labels.to(device)).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.param_groups[0]["lr"] = next(rates)
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.detach())
        print(f"Epoch {epoch} of {epochs}: loss {torch.stack(losses).mean():.3f}", flush=True)
    model.save_pretrained(output)
    tokenizer.save_pretrained(output)


if __name__ == "__main__":
    typer.run(main)
