"""Other people's Markdown: shown without losing a character that matters, and kept from swallowing what follows."""

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.markdown import Markdown

# These rules would drop or rewrite text: `<T>`, `&lt;`, `\.`, `[1]: note`, `![x](y)` and the underline of a heading.
_LOSSY_RULES = ["html_block", "html_inline", "autolink", "entity", "escape", "reference", "image", "link", "lheading"]
_TERMINAL = MarkdownIt("commonmark", {"maxNesting": 100}).disable(_LOSSY_RULES)
_STANDARD = MarkdownIt("commonmark").disable("inline")


def for_terminal(text: str) -> Markdown:
    rendered = Markdown("", code_theme="ansi_dark")
    rendered.parsed = _TERMINAL.parse(text)
    for block in rendered.parsed:
        _keep_as_written(block.children or [])
    return rendered


def _keep_as_written(tokens: list[Token]) -> None:
    """Lines stay apart, and the marks of `__init__`, `a*b*c` and `src/*.py lib/*.js` are not emphasis."""
    opened: list[bool] = []
    before = ""
    for token in tokens:
        if token.type == "softbreak":
            token.type = "hardbreak"
        if token.nesting == 1:
            opened.append(token.markup.startswith("_") or before not in " ([\"'")
        if token.nesting and (opened[-1] if token.nesting == 1 else opened.pop()):
            token.type = "text"
            token.content = token.markup
            token.tag = ""
            token.nesting = 0
        before = token.content[-1:]


def self_contained(text: str) -> str | None:
    """The text, with a code block that it leaves open closed. None if it leaves open something else, like `<!--`."""
    last = _STANDARD.parse(f"{text}\n\n# next")[-1]
    if last.type == "heading_close":
        return text
    return f"{text}\n{last.markup}" if last.type == "fence" else None
