"""The built-in embedder: all-MiniLM-L6-v2 under ONNX Runtime, from the `semantic` extra."""

import os
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

from recall.config import Config
from recall.embeddings.choice import BUILTIN_FILES, builtin_folder, is_downloaded
from recall.errors import ModelError, RecallError
from recall.system.files import write_atomically
from recall.system.folders import absolute_path, xdg_folder

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_TOKENS = 256
_NEEDS_EXTRA = "the built-in model needs the `semantic` extra: run `recall setup meaning`"


def download(config: Config) -> None:
    """The only download that recall ever makes, and only for `setup meaning` or `index --download-models`."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise RecallError("missing_extra", _NEEDS_EXTRA) from error
    try:
        fetched = {name: Path(hf_hub_download(_REPOSITORY, source)) for name, source in BUILTIN_FILES.items()}
    except Exception as error:  # the hub client has no common base for its network errors
        raise RecallError("download_failed", f"cannot download {_REPOSITORY}: {error}") from error
    for name, path in fetched.items():
        write_atomically(builtin_folder(config) / name, path.read_bytes())


def _model_files(config: Config) -> list[Path]:
    """Ours, else a copy that is already in Hugging Face's cache."""
    if is_downloaded(config):
        return [builtin_folder(config) / name for name in BUILTIN_FILES]
    environment = config.environment
    home = environment.get("HF_HOME") or xdg_folder(environment, "XDG_CACHE_HOME", ".cache") / "huggingface"
    cache = Path(absolute_path(environment.get("HF_HUB_CACHE") or f"{home}/hub", environment))
    for snapshot in sorted(cache.glob(f"models--{_REPOSITORY.replace('/', '--')}/snapshots/*")):
        if all((snapshot / source).is_file() for source in BUILTIN_FILES.values()):
            return [snapshot / source for source in BUILTIN_FILES.values()]
    raise ModelError("the built-in model is not downloaded: run `recall setup meaning`")


class BuiltinEmbedder:
    def __init__(self, config: Config) -> None:
        tokenizer, model = _model_files(config)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # only works before the import
        try:
            import onnxruntime
            import tokenizers
        except ImportError as error:
            raise ModelError(_NEEDS_EXTRA) from error
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            weights = model.read_bytes()
            with ThreadPoolExecutor(1) as beside:  # a search waits for both
                loading = beside.submit(lambda: tokenizers.Tokenizer.from_file(str(tokenizer)).compile())
                self._network = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer = loading.result()
        except Exception as error:  # both libraries raise bare exceptions for a damaged file
            message = f"the built-in model cannot be loaded: run `recall index --download-models` ({error})"
            raise ModelError(message) from error
        self._truncation = tokenizers.Truncation(_TOKENS)
        self.identity = f"builtin:{_REPOSITORY}:{sha256(weights[::64]).hexdigest()[:12]}"

    def embed(self, texts: list[str], *, query: bool = False) -> list[list[float]]:
        """One at a time: padding wastes more than a batch saves, and with int8 a vector would depend on its batch."""
        return [self._embed_one(text) for text in texts]

    def _embed_one(self, text: str) -> list[float]:
        import numpy as np  # not at the top: without the extra, this module must still say what is missing

        encoding = self._tokenizer.encode(text[: _TOKENS * 20], padding=None, truncation=self._truncation)
        fields = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        states = self._network.run(None, {name: np.array([values], np.int64) for name, values in fields.items()})[0]
        return list(states[0].mean(axis=0).tolist())
