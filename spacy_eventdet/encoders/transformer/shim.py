"""spacy-transformers' shim, with word-by-word pieces, bfloat16 and a fused optimizer step."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from safetensors import SafetensorError
from spacy_transformers.data_classes import HFObjects
from spacy_transformers.layers.hf_shim import HFShim
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from thinc.api import Adam, Optimizer

from ...errors import EventDetError
from ..words import BEGIN_MARKER, CACHED_WORDS, END_MARKER, MASK

MAX_PIECES_PER_WORD = 12
# The markers are not in the model's vocabulary. These index their own table from its end.
_MARKER_PIECES = {BEGIN_MARKER: (-2,), END_MARKER: (-1,)}


class TransformerShim(HFShim):
    _pieces: dict[str, tuple[int, ...]]
    _adam: tuple[Optimizer, torch.optim.AdamW] | None

    def __init__(self, learn_rate_scale: float) -> None:
        super().__init__(HFObjects(None, None, None))
        self.learn_rate_scale = learn_rate_scale
        self._prepare()

    @property
    def transformer(self) -> Any:
        return self._model

    @property
    def tokenizer(self) -> Any:
        return self._hfmodel.tokenizer

    def load(self, name: str, transformer_config: dict[str, Any]) -> None:
        try:
            self._hfmodel = huggingface_from_pretrained(name, {}, dict(transformer_config))
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise EventDetError(
                f"Cannot load the transformer {name!r}: give a model's hub name or its folder. "
                f"({str(error).splitlines()[0]})"
            ) from error
        # Half-precision weights are too coarse for small steps. `mixed_precision` is for speed.
        self._model = self._hfmodel.transformer.float()
        self._model.config.dtype = torch.float32
        self._prepare()

    def from_bytes(self, bytes_data: bytes) -> "TransformerShim":
        super().from_bytes(bytes_data)
        self._prepare()
        return self

    def pieces(self, form: str, spaced: bool) -> tuple[int, ...]:
        """At least one piece, and at most `MAX_PIECES_PER_WORD`."""
        if form in _MARKER_PIECES:
            return _MARKER_PIECES[form]
        if form == MASK:
            return (self.tokenizer.mask_token_id,)
        text = f" {form}" if spaced else form
        if (pieces := self._pieces.get(text)) is None:
            if len(self._pieces) >= CACHED_WORDS:
                self._pieces = {}
            ids = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
            pieces = tuple(ids[:MAX_PIECES_PER_WORD] or [self.tokenizer.unk_token_id])
            self._pieces[text] = pieces
        return pieces

    def has_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Gradients pass through the transformer to the markers, and leave it as it is."""
        self._model.requires_grad_(False)
        try:
            yield
        finally:
            self._model.requires_grad_(True)

    def finish_update(self, optimizer: Optimizer) -> None:
        """Take the thinc optimizer's settings, but step with torch's Adam: one pass, not eight."""
        if all(parameter.grad is None for parameter in self._model.parameters()):
            return
        if not isinstance(optimizer, Optimizer):  # `nlp.rehearse` gives a function with its rate
            optimizer = self._adam[0] if self._adam else Adam(optimizer.learn_rate)
        if self._adam is None or self._adam[0] is not optimizer:
            self._adam = optimizer, torch.optim.AdamW(self._model.parameters(), fused=True)
        adam = self._adam[1]
        adam.param_groups[0].update(
            lr=optimizer.learn_rate * self.learn_rate_scale,
            betas=(optimizer.b1, optimizer.b2),
            eps=optimizer.eps,
            weight_decay=optimizer.L2,
        )
        if optimizer.grad_clip:
            gradients = [p.grad for p in self._model.parameters() if p.grad is not None]
            norm = torch.nn.utils.get_total_norm(gradients)
            if norm > optimizer.grad_clip:
                torch.nn.utils.clip_grads_with_norm_(
                    self._model.parameters(), optimizer.grad_clip, norm
                )
        adam.step()
        adam.zero_grad()

    def _prepare(self) -> None:
        if self._model is not None and self.device.type == "cpu":
            # On sentences, the fused kernel's gradient is several times slower than plain products.
            self._model.set_attn_implementation("eager")
        self._pieces = {}
        self._adam = None
