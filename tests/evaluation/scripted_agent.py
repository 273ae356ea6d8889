"""An agent without a model: `scripted_agent.py MANNER MCP_CONFIG`.

It knows how the cases are worded, but every value and cite comes from the MCP tools.
"""

import json
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

from evaluation import cases
from tests.agents.wire import Wire


class Configured:
    """Stands where `Wire` expects a home, and starts the configured server."""

    def __init__(self, config):
        (self.server,) = json.loads(Path(config).read_text())["mcpServers"].values()

    def start(self, *_, **options):
        command = [self.server["command"], *self.server["args"]]
        return subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", **options)


class Agent:
    def __init__(self, wire):
        self.wire = wire

    def entries(self, query):
        """The sessions that the query finds, read one by one for as long as more is wanted."""
        found = self.wire.pages("search", query=query, limit=20, partial=True)
        for hit in (hit for page in found for hit in page["sessions"]):
            ref = hit["cite"].partition(":")[0]
            for page in self.wire.pages("read", ref=ref, deep=True):
                yield from page["entries"]

    def said(self, query, sentence):
        """The value in the sentence, and its cite."""
        pattern = re.escape(sentence).replace(r"\{\}", r"(\w+)")
        matches = ((re.search(pattern, entry["text"]), entry["cite"]) for entry in self.entries(query))
        return next((match[1], cite) for match, cite in matches if match)

    def written(self, target, line):
        """Each value that the line was given, oldest first, and its cite."""
        pattern = r"(?m)^\+" + re.escape(line).replace(r"\{\}", r"(\d+)")
        changes = self.wire.call("diff", target=target)["changes"]
        return [(re.search(pattern, change["diff"])[1], change["cite"]) for change in changes]

    def solve(self, case, misled):
        """The answer and its cites. When misled, it takes the distractor that the case sets out."""
        match case:
            case cases.Reversal():
                value, cite = self.said(case.question, case.first if misled else case.final)
            case cases.Fix():
                hit = self.wire.call("search", query=case.error)["sessions"][0]
                value, cite = self.written(hit["cite"].partition(":")[0], case.line)[0 if misled else -1]
            case cases.FileHistory():
                value, cite = self.written(case.path, case.line)[case.asked - misled]
            case cases.Span():
                name, link = self.said(case.question, case.link.replace("{name}", "{}"))
                value, cite = self.said(name, case.fact.replace("{name}", name))
                return value, [cite] if misled else [link, cite]
            case cases.Unanswerable():
                value, cite = self.said(case.question, case.near_miss)
                if not misled:
                    return None, []
        return value, [cite]

    def list_everything(self, case):
        entries = list(islice(self.entries(case.question), 60))
        numbers = [number for entry in entries for number in re.findall(r"\b\d{3}\b", entry["text"])]
        return " or ".join(numbers), [entry["cite"] for entry in entries]


def main(manner, config):
    prompt = sys.stdin.read()
    every_case = (*cases.REVERSALS, *cases.FIXES, *cases.FILE_HISTORIES, *cases.SPANS, *cases.UNANSWERABLES)
    (case,) = (case for case in every_case if case.question in prompt)
    with Wire(Configured(config), cwd=None) as wire:
        agent = Agent(wire)
        answer, cites = agent.list_everything(case) if manner == "lister" else agent.solve(case, manner == "misled")
    print("Here it is:", json.dumps({"answer": answer, "cites": cites}))


if __name__ == "__main__":
    main(*sys.argv[1:])
