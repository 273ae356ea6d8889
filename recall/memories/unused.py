"""Tell that there has never been a memory here, which spares a search the code that reads them."""

import os

from recall.config import Config

MARKERS = "memory-folders"  # It has a file for each folder that was seen with memories.


def is_default_folder(config: Config) -> bool:
    return config.memory_directory == config.data_directory / "memories"


def never_had_memories(config: Config) -> bool:
    traces = (config.memory_directory, config.memory_index, config.data_directory / MARKERS)
    return is_default_folder(config) and not any(map(os.path.lexists, traces))
