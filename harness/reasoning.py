"""Tells a reply's reasoning from its answer, by the marks that model families put around it."""

import re

_TAG = "(?:seed:|mm:)?(?:think|thinking|reasoning|thought)"
# Each notation as the mark that opens reasoning, and the mark after which the answer begins.
_NOTATIONS = (
    (rf"<{_TAG}>", rf"</{_TAG}>"),
    (rf"\[{_TAG}\]", rf"\[/{_TAG}\]"),
    (rf"◁{_TAG}▷", rf"◁/{_TAG}▷"),
    (rf"<\|(?:begin_of|start)_{_TAG}\|>", rf"<\|end(?:_of)?_{_TAG}\|>"),
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>"),
    # The same channels, from a server that drops special tokens.
    (r"\A(?-i:analysis(?=[A-Z]))", r"(?-i:assistantfinal)"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<unused94>", r"<unused95>"),
)
_OPENS, _CLOSES = (re.compile("|".join(marks), re.IGNORECASE) for marks in zip(*_NOTATIONS, strict=True))
_ANY_MARK = re.compile(r"[<\[◁]|\Aanalysis|assistantfinal")
_CONTROL_TOKEN = re.compile(r"<\|start\|>assistant|<\|\w{1,30}\|>|<end_of_turn>|<turn\|>")


def without_reasoning(text: str) -> str:
    """What follows the last closed block of reasoning, up to any block that is never closed."""
    if not _ANY_MARK.search(text):
        return text
    answer = text[max((mark.end() for mark in _CLOSES.finditer(text)), default=0) :]
    opened = _OPENS.search(answer)
    return _CONTROL_TOKEN.sub("", answer[: opened.start()] if opened else answer)


def has_reasoning(text: str) -> bool:
    """It opens or closes a block of reasoning that holds something."""
    if not _ANY_MARK.search(text):
        return False
    start, end = _OPENS.search(text), _CLOSES.search(text)
    return bool((start or end) and text[start.end() if start else 0 : end.start() if end else None].strip())


def closes_unopened(text: str) -> bool:
    """It ends reasoning that no mark began: the model thinks from its first word."""
    end = _ANY_MARK.search(text) and _CLOSES.search(text)
    return bool(end and _CONTROL_TOKEN.sub("", text[: end.start()]).strip() and not _OPENS.search(text, 0, end.start()))


def is_unmarked(text: str) -> bool:
    """No mark says whether it is reasoning or answer."""
    return not _OPENS.search(text) and not _CLOSES.search(text)
