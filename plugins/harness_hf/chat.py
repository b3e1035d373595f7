"""Writes a conversation as the text of a prompt, with the model's chat template if it has one."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from harness import HarnessError, Request, describe
from harness.model import Messages
from harness_hf.marks import Marks, Notation
from harness_hf.rows import Unanswerable

_TODAY = datetime(2026, 1, 1)  # the date is not in a call's key, so it must not change the prompt
_PLAIN_CUE = "Answer:"
_SYSTEM, _USER, _ASSISTANT = (
    {"role": role, "content": f"Sample {role} text"} for role in ("system", "user", "assistant")
)


@dataclass(frozen=True)
class Prompt:
    text: str
    cue: str
    """What the model's turn begins with, where choices are scored."""
    space: str
    """And what comes between that and a choice."""
    opened: Notation | None = None
    """The block of reasoning that the template has opened."""
    deviations: tuple[str, ...] = ()


class Transcript:
    """For a model with no chat template: the turns one after another, with a cue before each answer."""

    header = ""
    """What a template writes between the prompt and an answer."""

    def __init__(self, tokenizer: Any, encoder_decoder: bool) -> None:
        self._tokenizer, self._encoder_decoder = tokenizer, encoder_decoder
        added = (each.content for each in tokenizer.added_tokens_decoder.values() if each.special)
        special = {*tokenizer.all_special_tokens, *added}
        self._special = re.compile("|".join(re.escape(token) for token in special if len(token) > 1) or "(?!)")

    def as_text(self, text: str) -> str:
        """Text that spells a control token must stay text, so it gets a space after its first character."""
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise Unanswerable(f"the input holds {text[error.start]!a}, which is half of a character") from None
        return self._special.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)

    def prompt(self, request: Request) -> Prompt:
        messages = [{**each, "content": self.as_text(each["content"])} for each in request.messages]
        return self._write(messages, self.as_text(request.cue).strip(" ") if request.choices else "")

    def _write(self, messages: Messages, cue: str) -> Prompt:
        lead = cue or _PLAIN_CUE
        parts = [
            f"\n{lead}{_space_after(lead)}{each['content']}"
            if each["role"] == "assistant"
            else "\n\n" * bool(at) + each["content"]
            for at, each in enumerate(messages)
        ]
        if self._encoder_decoder:
            # Such a decoder learnt bare answers, and gives the choices little probability after a cue of its own.
            return Prompt("".join(parts) + f"\n{cue}" * bool(cue), "", "")
        return Prompt("".join(parts) + f"\n{lead}", "", _space_after(lead))


class Chat(Transcript):
    """The chat template, whose habits are learnt from a sample conversation."""

    def __init__(self, tokenizer: Any, encoder_decoder: bool, marks: Marks, thinking: bool) -> None:
        super().__init__(tokenizer, encoder_decoder)
        self._marks, self._thinking = marks, thinking
        self._template = _with_fixed_date(tokenizer.get_chat_template())
        # Some templates reject a system message, and some leave it out without a word.
        self._takes_system = _SYSTEM["content"] in self._tried([_SYSTEM, _USER])
        self.opening = [_SYSTEM] if self._takes_system and not self._tried([_USER]) else []
        """The messages that a conversation must begin with."""
        try:
            asked = self._render([*self.opening, _USER])
        except Unanswerable as error:
            raise HarnessError(f"even with a single question, {error}") from None
        before, found, _ = self._tried([*self.opening, _USER, _ASSISTANT], False).partition(_ASSISTANT["content"])
        self.header = before[len(asked) :] if found and before.startswith(asked) and not encoder_decoder else ""

    def _write(self, messages: Messages, cue: str) -> Prompt:
        deviations: tuple[str, ...] = ()
        if not self._takes_system and any(each["role"] == "system" for each in messages):
            messages = _without_system(messages)
            deviations = ("its chat template takes no system message, so that begins the user's turn",)
        text = self._render(messages)
        opened = self._marks.left_open(text)
        # The mark may be the last word of a message, and not the template's.
        if opened and any(opened.opens in each["content"] for each in messages):
            unmarked = [{**each, "content": each["content"].replace(opened.opens, "x")} for each in messages]
            opened = self._marks.left_open(self._render(unmarked))
        return Prompt(text, cue, _space_after(cue), opened, deviations)

    def _render(self, messages: Messages, unanswered: bool = True) -> str:
        settings = {"chat_template": self._template, "enable_thinking": self._thinking, "tokenize": False}
        try:
            text = self._tokenizer.apply_chat_template(messages, add_generation_prompt=unanswered, **settings)
        except Exception as error:  # a template is a program, and can fail in any way
            raise Unanswerable(f"the chat template rejects the conversation: {describe(error)}") from None
        return str(text)

    def _tried(self, messages: Messages, unanswered: bool = True) -> str:
        try:
            return self._render(messages, unanswered)
        except Unanswerable:
            return ""


def _space_after(cue: str) -> str:
    """What parts a cue from its answer: a space, unless the cue opens a quote or its script has no spaces."""
    quoting = any(cue.endswith(mark) and cue.count(mark) % 2 for mark in ('"', "`", "**"))
    return "" if quoting or re.search(r"(?:\A|[\s(\[{<“‘\u3000-\u9fff\uff00-\uffef]|\W')\Z", cue) else " "


def _with_fixed_date(template: str) -> str:
    """A template can be given data but no function, so a macro takes the place of the library's clock."""
    if "strftime_now" not in template:
        return template
    values = {f"%{code}": _TODAY.strftime(f"%{code}") for code in "aAbBcdDeFGhHIjmMpRSTuUVwWxXyYzZ"}
    values |= {f"%-{code}": str(int(values[f"%{code}"])) for code in "deHIjmMS"}
    filled = "".join(f" | replace({code!r}, {value!r})" for code, value in values.items())
    return "{% macro strftime_now(format) %}{{ format" + filled + " }}{% endmacro %}\n" + template


def _without_system(messages: Messages) -> Messages:
    system = [each["content"] for each in messages if each["role"] == "system"]
    rest = [each for each in messages if each["role"] != "system"]
    first = [rest.pop(0)["content"]] if rest and rest[0]["role"] == "user" else []
    return [{"role": "user", "content": "\n\n".join([*system, *first])}, *rest]
