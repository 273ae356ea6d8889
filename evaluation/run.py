"""Ask an agent about a made-up history through recall's MCP tools, and score it. See docs/evaluation.md."""

import argparse
import os
import random
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import msgspec

from evaluation.agent import Attempt, put_question
from evaluation.history import Question
from evaluation.scoring import Mark, last_reply, mark
from evaluation.world import World, temporary_world


@dataclass(frozen=True)
class Result:
    question: Question
    attempt: Attempt
    mark: Mark


def _agent_command(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    if "{mcp_config}" not in text and "{mcp_server}" not in text:
        raise argparse.ArgumentTypeError("give a command with {mcp_config} or {mcp_server}: see docs/evaluation.md")
    program = shutil.which(words[0])
    if program is None:
        raise argparse.ArgumentTypeError(f"no such program: {words[0]}")
    return [os.path.abspath(program), *words[1:]]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m evaluation.run", description=__doc__)
    parser.add_argument("--agent", required=True, type=_agent_command, help="its command line, run without a shell")
    parser.add_argument("--questions", type=positive, help="ask only this many")
    parser.add_argument("--timeout", type=positive, default=300, help="seconds for each question (default: 300)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="repeat an earlier run's history")
    parser.add_argument("--report", type=Path, help="also write every reply and mark to this JSON file")
    options = parser.parse_args()
    if options.report and not options.report.parent.is_dir():
        parser.error(f"no such folder: {options.report.parent}")
    return options


def _examine(world: World, question: Question, command: Sequence[str], timeout: int) -> Result:
    attempt = put_question(command, question.text, world.start_server, timeout)
    if attempt.failure:
        return Result(question, attempt, Mark(False, attempt.failure))
    evidence = [world.cites(one) for one in question.evidence]
    return Result(question, attempt, mark(last_reply(attempt.output), question.answer, evidence, attempt.calls))


def _row(label: str, results: Sequence[Result]) -> str:
    answers = f"{sum(result.mark.answer_right for result in results)}/{len(results)}"
    cited = f"{sum(result.mark.fault is None for result in results)}/{len(results)}"
    calls = mean(result.attempt.calls for result in results)
    characters = mean(result.attempt.characters for result in results)
    return f"{label:<18}{answers:>8}{cited:>17}{calls:>12.1f}{characters:>17,.0f}"


def _print_summary(results: Sequence[Result], seed: int) -> None:
    print(f"\n{'Kind':<18}{'Answer':>8}{'Answer and cite':>17}{'Mean calls':>12}{'Mean characters':>17}")
    for kind in dict.fromkeys(result.question.kind for result in results):
        print(_row(kind, [result for result in results if result.question.kind == kind]))
    print(_row("all", results))
    print(f"\nSeed: {seed}")


def main() -> None:
    options = _options()
    results = []
    with temporary_world(options.seed) as world:
        for question in world.questions[: options.questions]:
            result = _examine(world, question, options.agent, options.timeout)
            results.append(result)
            fault = result.mark.fault
            print(f"wrong  {question.text}\n       {fault}" if fault else f"right  {question.text}", flush=True)
    _print_summary(results, options.seed)
    if options.report:
        report = msgspec.json.encode({"seed": options.seed, "results": results})
        options.report.write_bytes(msgspec.json.format(report))
    if failures := sum(result.attempt.failure is not None for result in results):
        sys.exit(f"The agent's command failed on {failures} of {len(results)} questions, which count as wrong.")


if __name__ == "__main__":
    main()
