"""The adapters, one for each coding agent whose sessions can be searched."""

from recall.harnesses.claude import Claude
from recall.harnesses.codex import Codex
from recall.harnesses.grok import Grok
from recall.harnesses.kit.base import Harness
from recall.harnesses.opencode import OpenCode
from recall.harnesses.pi import Pi

HARNESSES: dict[str, Harness] = {
    "claude": Claude(),
    "codex": Codex(),
    "opencode": OpenCode(),
    "pi": Pi(),
    "grok": Grok(),
}
