"""The look. It keeps the terminal's own foreground and background, so it suits a light one and a dark one."""

from dataclasses import replace

from textual.theme import BUILTIN_THEMES

_BASE = BUILTIN_THEMES["ansi-dark"]
_OWN_COLOURS = {"ansi-foreground": "ansi_default", "ansi-background": "ansi_default"}
THEME = replace(_BASE, name="terminal", variables=_BASE.variables | _OWN_COLOURS)

CSS = """
#query, #filters, #keys { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
#prompt { width: 2; color: ansi_cyan; text-style: bold; }
#query Input { width: 1fr; }
TextField > .input--cursor { color: ansi_default; background: ansi_default; text-style: reverse; }
OptionList > .option-list--option-highlighted {
    color: ansi_cyan; background: ansi_default; text-style: bold underline;
}
#progress { width: auto; }
#messages { height: auto; max-height: 5; }
#panes { height: 1fr; border-top: solid ansi_bright_black; }
.-stacked ResultList { height: 1fr; }
.-stacked Preview { height: 1fr; border-top: solid ansi_bright_black; }
.-wide #panes { layout: horizontal; }
.-wide ResultList { width: 1fr; height: 100%; padding-right: 1; }
.-wide Preview { width: 1fr; padding-left: 1; border-left: solid ansi_bright_black; }
ModalScreen { align: center middle; }
.dialog {
    width: 72; max-width: 100%; height: auto; max-height: 90%; padding: 0 1;
    border: round ansi_cyan; background: ansi_default; scrollbar-size: 1 1;
}
.dialog OptionList { height: 12; scrollbar-size: 1 1; text-wrap: nowrap; text-overflow: ellipsis; }
"""
