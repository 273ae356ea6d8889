"""`ask` and `summarize`. Each docstring is the command's help."""

from typing import Annotated

from typer import Argument, Option

from recall.api import Recall
from recall.cli.commands.search import tell_how_to_search
from recall.cli.parsing.parameters import Filters, JsonFlag
from recall.cli.render.output import report, say
from recall.cli.render.style import heading_of, styled
from recall.reports.labels import project_label
from recall.search.ask import Answer
from recall.text.dates import local_time
from recall.text.terminal import counted, one_line

_STOPS = {"limit": "--limit was reached", "budget": "the time budget ran out", "failures": "the model kept failing"}


def _print_answer(found: Answer) -> None:
    if memory := found.memory:
        say(memory.text + "\n")
        print(styled(f"Memory {memory.id}", "bold"))
        place = one_line(memory.project_key) or "global"
        print(styled(f"{memory.updated_at[:10]} · {place} · confidence {memory.confidence:.2f}", "dim"))
        if not found.answer:
            return
        print()
    if passage := found.answer:
        session = passage.session
        judged = f", chosen by {found.judge}" if found.judge else ""
        say(passage.text + "\n")
        print(heading_of(session))
        path = f"session {session.ref} → turn {passage.path.turn} → entry {passage.path.entry} ({passage.kind})"
        print(styled(f"{local_time(session.updated_at)} · {project_label(session)} · {path}", "dim"))
        print(styled(f"confidence {found.confidence:.2f}{judged} · recall show {passage.cite}", "dim"))
    elif found.judge:
        say(f"Found no answer: {found.judge} rejected every candidate. `recall search` lists partial matches.")
    else:
        say(f"Found no answer: the best confidence was {found.confidence:.2f}. `recall search` lists partial matches.")


def ask(
    recall: Recall,
    filters: Filters,
    question: Annotated[list[str], Argument(metavar="QUESTION...", help="A question about earlier work.")],
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=0.1, max=3600, help="Time limit of the judge, if llm.model is set.")
    ] = 20,
    as_json: JsonFlag = False,
) -> None:
    """Quote the passage of a past session or a memory that answers a question."""
    report(recall.ask(" ".join(question), timeout=timeout, **filters), as_json, _print_answer)
    if not as_json:
        tell_how_to_search("ask", question, "Asked")


def summarize(
    recall: Recall,
    filters: Filters,
    ref: Annotated[str | None, Argument(metavar="[REF]", help="Only this session and its subagents.")] = None,
    limit: Annotated[int, Option(metavar="N", help="Sessions at most in this run.")] = 50,
    budget: Annotated[float, Option(metavar="SECONDS", help="Start no new summary after this long.")] = 600,
    timeout: Annotated[float, Option(metavar="SECONDS", max=3600, help="Time limit of each prompt.")] = 60,
    as_json: JsonFlag = False,
) -> int:
    """Have llm.model, in the local Ollama, write a short summary of each new or changed session."""
    if ref:
        filters["within"] = [ref, *filters.get("within", ())]
    done = recall.summarize(limit=limit, budget=budget, timeout=timeout, **filters)
    counts = f"{done.unchanged:,} unchanged, {done.failed:,} failed, {done.remaining:,} to go"
    stop = f"\nStopped early, because {_STOPS[done.stopped]}." if done.stopped else ""
    report(done, as_json, f"Summarized {counted(len(done.summarized), 'session')} ({counts}).{stop}")
    return int(done.stopped == "failures" or (done.failed > 0 and not done.summarized))
