"""One face for both embedding providers."""

import re
from typing import Protocol

from recall.config import Config
from recall.embeddings.choice import chosen_provider
from recall.errors import ModelError

_SHORTEST_CUT = 20


class Embedder(Protocol):
    identity: str  # provider, model and digest: vectors are comparable only under one

    def embed(self, texts: list[str], *, query: bool = False) -> list[list[float]]:
        """A vector for each text. Raises ModelError."""


class OllamaEmbedder:
    def __init__(self, config: Config, seconds: float) -> None:
        from recall.embeddings.ollama import Ollama

        self._server = Ollama(config.embedding_url)
        self._model = config.embedding_model
        self._seconds = seconds
        self.identity = f"ollama:{self._model}:{self._server.digest(self._model, seconds)[:19]}"

    def embed(self, texts: list[str], *, query: bool = False) -> list[list[float]]:
        if "embeddinggemma" in self._model.lower():  # it was trained with these prefixes
            texts = [("task: search result | query: " if query else "title: none | text: ") + text for text in texts]
        elif "minilm" in self._model.lower():  # Ollama's tokenizer does not split at these, as the model expects
            texts = [re.sub(r"([$+<=>^`|~])", r" \1 ", text) for text in texts]
        return self._embed(texts)

    def _embed(self, texts: list[str]) -> list[list[float]]:
        """Ollama fails a whole batch over one text that it cannot truncate: find that text, and halve it."""
        try:
            return self._server.embed(self._model, texts, self._seconds)
        except ModelError as error:
            if error.status != 400 or (len(texts) == 1 and len(texts[0]) < _SHORTEST_CUT):
                raise
        if len(texts) == 1:
            return self._embed([texts[0][: len(texts[0]) // 2]])
        return self._embed(texts[: len(texts) // 2]) + self._embed(texts[len(texts) // 2 :])


_loaded: dict[object, Embedder] = {}


def open_embedder(config: Config, seconds: float) -> Embedder:
    """`seconds` bounds each request to a server."""
    provider = chosen_provider(config)
    if provider == "ollama":
        return OllamaEmbedder(config, seconds)
    if provider == "none":
        raise ModelError("no embedding model is set up: run `recall setup meaning`, or install Ollama")
    from recall.embeddings.builtin import BuiltinEmbedder

    if config.data_directory not in _loaded:  # a server or a UI loads it once
        _loaded[config.data_directory] = BuiltinEmbedder(config)
    return _loaded[config.data_directory]
