"""A scripted model behind an OpenAI-compatible Chat Completions endpoint."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from footnoted_evals.loopback.server import LoopbackServer, Request, Response
from footnoted_tools.ranking.tokens import count_words, key_terms, terms
from footnoted_tools.reading.sentences import sentence_spans

_PASSAGE = re.compile(r'<passage id="(E\d+)"[^>]*>(.*?)</passage>', re.S)


@dataclass(frozen=True)
class Exchange:
    """One request, as a script sees it."""

    body: dict[str, Any]

    @property
    def prompt(self) -> str:
        return "\n".join(
            message["content"] for message in self.body["messages"] if isinstance(message.get("content"), str)
        )

    @property
    def passages(self) -> dict[str, str]:
        return dict(_PASSAGE.findall(self.prompt))

    @property
    def topic(self) -> str:
        return str(re.findall(r"^Topic: (.*)$", self.prompt, re.M)[-1])

    @property
    def step(self) -> Literal["plan", "write", "repair", "judge"]:
        if self.prompt.startswith("You judge"):
            return "judge"
        return "repair" if "\nSentences to correct:" in self.prompt else "write" if self.passages else "plan"

    def reply(
        self, output: dict[str, Any] | str, *, finish_reason: str | None = None, prompt_tokens: int | None = None
    ) -> Response:
        """An object goes out as a call of the output tool, if one is offered; a string goes out as text."""
        text = output if isinstance(output, str) else json.dumps(output)
        message: dict[str, Any] = {"role": "assistant", "content": text}
        if isinstance(output, dict) and self.body.get("tools"):
            function = {"name": self.body["tools"][0]["function"]["name"], "arguments": text}
            message |= {"content": None, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
        used = {"prompt_tokens": prompt_tokens or len(self.prompt) // 4, "completion_tokens": len(text) // 4}
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": finish_reason or ("tool_calls" if "tool_calls" in message else "stop"),
        }
        usage = used | {"total_tokens": sum(used.values())}
        return Response.json(
            {
                "id": "scripted",
                "object": "chat.completion",
                "created": 1,
                "model": self.body["model"],
                "choices": [choice],
                "usage": usage,
            }
        )


Script = Callable[[Exchange], Response]


class ScriptedModel(LoopbackServer):
    def __init__(self, script: Script) -> None:
        super().__init__(self._answer)
        self.base_url = f"{self.url}/v1"
        self.exchanges: list[Exchange] = []
        self._script = script

    def _answer(self, request: Request) -> Response:
        exchange = Exchange(json.loads(request.body))
        self.exchanges.append(exchange)
        return self._script(exchange)


def copied_sentences(exchange: Exchange, most: int = 6) -> list[dict[str, Any]]:
    """From each of the first passages, the sentence that shares most with the topic."""
    wanted, copied = set(key_terms(exchange.topic)), []
    for label, text in exchange.passages.items():
        sentences = [" ".join(text[start:end].split()) for start, end in sentence_spans(text)]
        whole = [sentence for sentence in sentences if count_words(sentence) >= 4 and sentence[-1] in ".。"]
        if whole:
            best = max(whole, key=lambda sentence: len(wanted.intersection(terms(sentence))))
            copied.append({"text": best, "evidence": [label]})
    return copied[:most]


def honest(exchange: Exchange) -> Response:
    """Plans the topic as it is, and writes by copying."""
    if exchange.step == "plan":
        return exchange.reply({"questions": [{"question": exchange.topic, "queries": [exchange.topic]}]})
    if exchange.step == "repair":
        return exchange.reply({"sentences": []})
    return exchange.reply({"sections": [{"heading": "", "sentences": copied_sentences(exchange)}]})
