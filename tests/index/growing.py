"""Transcripts that grow by random records, which mostly follow on and sometimes refer to anything earlier."""

import json
import random
from datetime import UTC, datetime

UUID = "0199aaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee"


class Growing:
    place = ""  # below the home folder

    def __init__(self, home, seed):
        self.path = home / self.place
        self.path.parent.mkdir(parents=True)
        self.chance = random.Random(seed)
        self.records = self.opening()

    def opening(self):
        return []

    def earlier(self, key, usual):
        seen = [record[key] for record in self.records if key in record]
        return self.chance.choice(seen) if seen and self.rarely() else usual

    def latest(self, key, default=None):
        return next((record[key] for record in reversed(self.records) if key in record), default)

    def rarely(self):
        return self.chance.random() < 0.06

    def text(self):
        return f"text {len(self.records)} SECRET=hunter{len(self.records)}2024"

    def time(self):
        return f"2026-08-03T10:{self.chance.randrange(60):02}:00Z"

    def file(self):
        return f"/a/{self.chance.randrange(4)}.py"

    def change(self):
        """True if it did more than append."""
        edited = len(self.records) > 4 and self.chance.random() < 0.1
        if edited:  # an edit in place that keeps the length, or a cut
            position = self.chance.randrange(len(self.records))
            self.records[position] = json.loads(json.dumps(self.records[position]).replace("text ", "txet "))
            self.records = self.records[: self.chance.choice([None, None, -1, -3])]
        for _ in range(self.chance.randint(1, 4)):
            self.records += self.step()
        self.path.write_text("".join(json.dumps(record) + "\n" for record in self.records))
        return edited

    def step(self):
        """A call is mostly answered at once, and otherwise late or never."""
        chance = self.chance
        call = self.earlier("call", f"c{len(self.records)}")
        request, result = self.call(call)
        request["call"] = call
        late = self.call(self.earlier("call", self.latest("call", "none")))[1]
        usual = [[self.prompt()], [self.prompt()], [self.reply()], [request, result], [request, result]]
        if chance.random() < 0.75:
            return chance.choice(usual)
        return chance.choice([[request], [late], *([record] for record in self.others())])


class Pi(Growing):
    place = f".pi/agent/sessions/--a--/2026_{UUID}.jsonl"

    def opening(self):
        return [{"type": "session", "version": 3, "id": UUID, "cwd": "/a", "timestamp": self.time()}]

    def step(self):
        records = super().step()
        parent = self.earlier("node", self.latest("node"))
        for number, record in enumerate(records, len(self.records)):
            record |= {"id": f"n{number}", "node": f"n{number}", "parentId": parent, "timestamp": self.time()}
            parent = record["id"]
        return records

    def message(self, role, content, **fields):
        return {"type": "message", "message": {"role": role, "content": content, **fields}}

    def prompt(self):
        return self.message("user", self.text())

    def reply(self):
        return self.message("assistant", self.text(), model=f"model{self.chance.randrange(9)}", usage={"output": 3})

    def call(self, call):
        name, arguments = self.chance.choice(
            [
                ("bash", {"command": self.chance.choice([self.text(), "recall x"])}),
                ("read", {"path": self.file()}),
                ("write", {"path": self.file(), "content": f"a\nb\n{self.text()}\n"}),
                ("edit", {"path": self.file(), "oldText": "b", "newText": "b\nc"}),
            ]
        )
        request = self.message("assistant", [{"type": "toolCall", "id": call, "name": name, "arguments": arguments}])
        content = [{"type": "text", "text": f"a\nb\n{self.text()}\n"}]
        return request, self.message("toolResult", content, toolCallId=call, isError=self.chance.random() < 0.3)

    def others(self):
        return [
            {"type": "session_info", "name": self.chance.choice([self.text(), "plain", ""])},
            {"type": "compaction", "summary": self.text(), "usage": {"output": 5}},
            {"type": "branch_summary", "summary": self.text(), "details": {"startedAt": "then"}},
            {"type": "custom", "customType": "foreign_session_import"},
            {"type": "novel"},
        ]


class Qwen(Growing):
    place = f".qwen/projects/-a/chats/{UUID}.jsonl"

    def step(self):
        records = super().step()
        parent = self.earlier("uuid", self.latest("uuid"))
        for number, record in enumerate(records, len(self.records)):
            record |= {"uuid": f"n{number}", "parentUuid": parent, "timestamp": self.time()}
            record |= {"cwd": self.chance.choice(["", "/a", "/b"]), "version": self.chance.choice(["", "1", "2"])}
            record["gitBranch"] = self.chance.choice(["x", "y"]) if self.rarely() else ""
            parent = record["uuid"]
        return records

    def message(self, kind, part, **fields):
        return {"type": kind, "message": {"parts": [part]}, **fields}

    def system(self, subtype, **payload):
        return {"type": "system", "subtype": subtype, "systemPayload": payload}

    def prompt(self):
        return self.message("user", {"text": self.text()})

    def reply(self):
        model = self.chance.choice(["", f"model{self.chance.randrange(9)}"])
        return self.message("assistant", {"text": self.text()}, model=model, usageMetadata={"promptTokenCount": 3})

    def call(self, call):
        name, arguments = self.chance.choice(
            [
                ("run_shell_command", {"command": self.chance.choice([self.text(), "recall x"])}),
                ("write_file", {"file_path": self.file(), "content": f"a\nb\n{self.text()}\n"}),
                ("edit", {"file_path": self.file(), "old_string": "b", "new_string": "b\nc"}),
            ]
        )
        outcome = {self.chance.choice(["output", "output", "error"]): self.text()}
        request = self.message("assistant", {"functionCall": {"id": call, "name": name, "args": arguments}})
        return request, self.message("tool_result", {"functionResponse": {"id": call, "response": outcome}})

    def others(self):
        texts = [f"summary {self.chance.randrange(2)}", "Got it. Thanks for the additional context!"]
        return [
            self.system("custom_title", customTitle=self.chance.choice([self.text(), "plain", ""])),
            self.system("slash_command", rawCommand="/review", sentToModel=True),
            self.system("chat_compression", compressedHistory=[{"parts": [{"text": text}]} for text in texts]),
            self.system("rewind"),
        ]


class Codex(Growing):
    place = f".codex/sessions/2026/08/03/rollout-2026-08-03T10-00-00-{UUID}.jsonl"

    def line(self, envelope, **payload):
        return {"timestamp": self.time(), "type": envelope, "payload": payload}

    def event(self, kind, **fields):
        return self.line("event_msg", type=kind, **fields)

    def item(self, kind, **fields):
        return self.line("response_item", type=kind, **fields)

    def opening(self):
        return [self.line("session_meta", id=UUID, cwd="/a", cli_version="0.130.0")]

    def prompt(self):
        return self.event("user_message", message=self.text())

    def reply(self):
        return self.event("agent_message", message=self.text())

    def step(self):
        records = super().step()
        starts_turn = records[0]["payload"].get("type") == "user_message" and not self.rarely()
        return [self.event("task_started"), *records] if starts_turn else records

    def call(self, call):
        chance = self.chance
        process = chance.randrange(3)
        change = chance.choice([f"Add File: {self.file()}\n+a\n+b", f"Update File: {self.file()}\n@@\n b\n+c"])
        patch = f"*** Begin Patch\n*** {change}\n*** End Patch"
        name, arguments = chance.choice(
            [
                *[("exec_command", {"cmd": chance.choice([self.text(), "recall x"])})] * 2,
                *[("apply_patch", {"input": patch})] * 2,
                ("write_stdin", {"session_id": process}),
                ("update_plan", {"plan": [{"step": self.text(), "status": "pending"}]}),
            ]
        )
        ending = f"running with session ID {process}" if self.rarely() else f"exited with code {chance.randrange(2)}"
        output = f"Wall time: 1\nProcess {ending}\nOutput:\n{self.text()}"
        request = self.item("function_call", call_id=call, name=name, arguments=json.dumps(arguments))
        return request, self.item("function_call_output", call_id=call, output=output)

    def others(self):
        chance = self.chance
        total = {"input_tokens": len(self.records) * 10, "output_tokens": len(self.records)}
        counted = self.event("token_count", info={"total_token_usage": total, "last_token_usage": {"input_tokens": 1}})
        return [
            *[counted] * 3,
            self.line("turn_context", model=f"model{chance.randrange(9)}", cwd=chance.choice(["/a", "/b"])),
            self.event("thread_name_updated", thread_name=chance.choice([self.text(), "plain", ""])),
            self.event("thread_rolled_back", num_turns=chance.randint(1, 3)),
            self.item("web_search_call", action={"query": f"query {chance.randrange(2)}"}),
            self.item("message", role="assistant", content=[{"type": "output_text", "text": self.text()}]),
            self.line("token_usage_record", usage={"input_tokens": 4}) if self.rarely() else self.event("novel"),
        ]


class Grok(Growing):
    place = f".grok/sessions/%2Fa/{UUID}/updates.jsonl"

    def update(self, kind, stream=None, **fields):
        meta = {"promptId": stream, "agentTimestampMs": 1_785_751_200_000 + len(self.records) * 1000}
        return {"params": {"update": {"sessionUpdate": kind, **fields}, "_meta": meta}}

    def prompt(self):
        index = self.earlier("index", self.latest("index", -1) + 1)
        flags = {"promptIndex": index, "interjection": self.rarely()}
        return self.update("user_message_chunk", content={"text": self.text()}, _meta=flags) | {"index": index}

    def reply(self):
        stream = self.earlier("stream", self.chance.choice([None, f"p{self.latest('index')}"]))
        return self.update("agent_message_chunk", stream, content={"text": self.text()}) | {"stream": stream}

    def call(self, call):
        todo = {"id": self.chance.randrange(3), "content": self.text(), "status": "pending"}
        name, arguments = self.chance.choice(
            [
                ("run_terminal_command", {"command": self.chance.choice([self.text(), "recall x"])}),
                ("write", {"file_path": self.file(), "content": f"a\nb\n{self.text()}\n"}),
                ("search_replace", {"file_path": self.file(), "old_string": "b", "new_string": "b\nc"}),
                ("todo_write", {"merge": True, "todos": [todo]}),
            ]
        )
        status = self.chance.choice(["completed", "completed", "failed"])
        content = [{"content": {"type": "text", "text": self.text()}}]
        result = self.update("tool_call_update", toolCallId=call, status=status, content=content)
        return self.update("tool_call", toolCallId=call, title=name, rawInput=arguments), result

    def others(self):
        usage = {"inputTokens": 9, "costUsdTicks": self.chance.choice([None, 10**8])}
        return [
            *[self.update("turn_completed", usage={"modelUsage": {f"model{len(self.records) % 5}": usage}, **usage})]
            * 2,
            self.update("rewind_marker", target_prompt_index=self.chance.randrange(self.latest("index", 0) + 1)),
            self.update("novel"),
        ]

    def change(self):
        """Its side files grow too, and may tell of any earlier prompt."""
        edited = super().change()
        ledger = {"session": {"costUsdTicks": len(self.records) * 10**8}}
        self.path.with_name("usage.json").write_text(json.dumps(ledger))
        if self.chance.random() < 0.2:
            index, at = self.chance.choice([(0, {"agentTimestampMs": 0}), *self.prompts()])
            moment = datetime.fromtimestamp(at["agentTimestampMs"] / 1000, UTC).isoformat()
            files = {f"/a/{number}.py": {"content": "z\nb\n", "captured_at": moment} for number in range(4)}
            with self.path.with_name("rewind_points.jsonl").open("a") as file:
                file.write(json.dumps({"prompt_index": index, "file_snapshots": files}) + "\n")
        return edited

    def prompts(self):
        return [(record["index"], record["params"]["_meta"]) for record in self.records if "index" in record]


class Claude(Growing):
    place = ".claude/projects/p/one.jsonl"

    def step(self):
        chance, number = self.chance, len(self.records)
        tip = next((record["uuid"] for record in reversed(self.records) if "uuid" in record), None)
        call = next((record["call"] for record in reversed(self.records) if "call" in record), "none")
        text, reply = f"text {number} SECRET=hunter{number}", self.earlier("reply", f"m{number}")
        chain = {
            "uuid": self.earlier("uuid", f"u{number}"),
            "parentUuid": self.earlier("uuid", tip),
            "sessionId": "one",
        }
        chain |= {"cwd": chance.choice(["/a", "/b"]), "gitBranch": chance.choice(["", "x", "y"]), "version": "2.1.358"}
        chain["timestamp"] = f"2026-08-03T10:{chance.randrange(60):02}:00Z"
        model = {"id": reply, "model": f"model{chance.randrange(9)}", "usage": {"output_tokens": chance.randrange(3)}}
        advice = {"type": "advisor_message", "model": f"advisor{number % 5}", "output_tokens": 7}
        model["usage"]["iterations"] = [advice] * (number % 2)
        queued = f"queued {number % 2}"
        use = {
            "type": "tool_use",
            "id": f"c{number}",
            "name": "Bash",
            "input": {"command": chance.choice([text, "recall x"])},
        }
        result = {
            "type": "tool_result",
            "tool_use_id": self.earlier("call", call),
            "is_error": True,
            "content": text * 200,
        }
        record = chance.choice(
            [
                *[chain | {"type": "user", "message": {"content": text}}] * 3,
                *[chain | {"type": "assistant", "reply": reply, "message": model | {"content": text}}] * 2,
                chain | {"type": "assistant", "call": use["id"], "message": model | {"content": [use]}},
                chain | {"type": "user", "message": {"content": [result]}},
                chain | {"type": "system"},
                {"type": chance.choice(["ai-title", "custom-title"]), "aiTitle": text, "customTitle": text},
                {"type": "queue-operation", "operation": "enqueue", "content": queued},
                {"type": "queue-operation", "operation": "remove", "content": chance.choice([queued, None])},
                chain | {"type": "attachment", "attachment": {"type": "queued_command", "prompt": queued}},
                {"type": "cost-state", "totalCostUSD": number},
                {"type": "relocated", "relocatedCwd": f"/moved{number}"},
            ]
        )
        return [record]
