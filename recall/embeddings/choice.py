"""Which embedding provider is in use. Every search asks, so this imports none of them."""

import os
from pathlib import Path

from recall.config import Config
from recall.system.files import PROGRAM_SUFFIX

# The built-in model's files: our name for each, and its path in the model's repository.
BUILTIN_FILES = {"tokenizer.json": "tokenizer.json", "model.onnx": "onnx/model_quantized.onnx"}


def builtin_folder(config: Config) -> Path:
    return config.data_directory / "models" / "all-MiniLM-L6-v2"


def is_downloaded(config: Config) -> bool:
    return all((builtin_folder(config) / name).is_file() for name in BUILTIN_FILES)


def is_requested(config: Config) -> bool:
    """The user asked for embeddings, as opposed to merely having Ollama on PATH."""
    configured = any(config.origins[key] != "default" for key in ("embedding.url", "embedding.model"))
    return config.embedding_provider != "auto" or configured or is_downloaded(config)


def chosen_provider(config: Config) -> str:
    """`builtin`, `ollama` or `none`."""
    if config.embedding_provider != "auto":
        return config.embedding_provider
    if is_downloaded(config):
        return "builtin"
    folders = filter(None, config.environment.get("PATH", "").split(os.pathsep))
    on_path = any(os.access(f"{folder}/ollama{PROGRAM_SUFFIX}", os.X_OK) for folder in folders)
    return "ollama" if is_requested(config) or on_path else "none"
