import shlex

from recall.cli.app import build
from recall.cli.parsing.table import COMMANDS
from recall.cli.parsing.topics import EXAMPLES
from recall.cli.render.excerpts import wrapped
from recall.harnesses.kit.own_calls import without_own_output


def test_help_has_every_command_and_its_examples_parse():
    group = build(COMMANDS)
    assert set(group.commands) == set(COMMANDS)
    for name, example in EXAMPLES.items():
        assert group.commands[name].make_context(name, shlex.split(example)[2:]).args == []


def test_excerpts_wrap_around_their_terms_and_keep_code():
    lines = wrapped("word " * 60 + "needle", [(300, 306)], 40, is_prose=True)
    assert len(lines) == 3
    assert "needle" in lines[-1]
    assert wrapped("語" * 15, [], 22, is_prose=True) == ["語" * 10, "語" * 5]
    assert wrapped("**Fix** __init__ a*b `**x**`", [], 80, is_prose=True) == ["Fix __init__ a*b `**x**`"]


def test_both_shapes_of_an_empty_section_are_recognised():
    for joint in ("\n", ": "):
        output = f"built\nMEMORIES{joint}No matches.\n\nSESSIONS{joint}No matches in 2 sessions."
        assert without_own_output("make; recall pool", output) == "built"
