"""What only the JavaScript of an `exec` call shows: patches that were not applied, and the to-do list."""

import re

from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.proposals import edits_in_patch
from recall.harnesses.kit.records import decode_any, string

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_PATCH = re.compile(r'(?="\*\*\* Begin Patch)(' + _STRING + r")|`(\*\*\* Begin Patch(?:[^`\\]|\\.)*+)`")
_STEP = re.compile(rf'\bstep"?\s*:\s*({_STRING})\s*,\s*"?status"?\s*:\s*"(\w+)"')


def _literal(quoted: str) -> str:
    return string(decode_any(quoted.encode()))


def edits_in_code(code: str) -> list[Edit]:
    """Of the patches that are written out. One that the script computes shows only once it is applied."""
    if "apply_patch" not in code:
        return []
    patches = [_literal(quoted) if quoted else template for quoted, template in _PATCH.findall(code)]
    return [edit for patch in patches for edit in edits_in_patch(patch) if "${" not in edit.path]


def todos_in_code(code: str) -> list[tuple[str, str]]:
    _, found, last_call = code.rpartition("tools.update_plan(")
    return [(_literal(step), status) for step, status in _STEP.findall(last_call)] if found else []
