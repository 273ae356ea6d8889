"""YAML files that are one mapping of plain values."""

from recall.system.files import read_regular


def read_flat_yaml(path: str) -> dict[str, str]:
    """Each value as it was spelt, so that `1.10` and `no` stay text. Empty if the file is missing.

    Raises ValueError, with a cause of one line, if it is damaged or cannot be read.
    """
    import yaml  # It is slow to import, and an idle search has no use for it.

    try:
        mapping = yaml.compose(read_regular(path).decode(errors="replace"), yaml.SafeLoader)
    except FileNotFoundError:
        return {}
    except (OSError, yaml.YAMLError, OverflowError, RecursionError) as error:
        raise ValueError(getattr(error, "problem", None) or str(error).partition("\n")[0]) from error
    if mapping is None:
        return {}
    if not isinstance(mapping, yaml.MappingNode):
        raise ValueError("not a mapping")
    return {
        str(key.value): _with_whole_characters(value.value)
        for key, value in mapping.value
        if isinstance(value, yaml.ScalarNode) and not value.tag.endswith(":null")
    }


def _with_whole_characters(text: str) -> str:
    """Escapes can spell the halves of a surrogate pair."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
