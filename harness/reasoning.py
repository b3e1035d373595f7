"""Tells a reply's reasoning from its answer, by the marks that model families put around it."""

import re

_TAG = "(?:seed:|mm:)?(?:think|thinking|thought)"
# Each notation as the mark that opens reasoning, and the mark after which the answer begins.
_NOTATIONS = (
    (rf"<{_TAG}>", rf"</{_TAG}>"),
    (r"<(?:reasoning|scratchpad)>", r"</(?:reasoning|scratchpad)>"),
    # In lower case, [thinking] is a stage direction.
    (r"\[(?:think|(?-i:THINKING|THOUGHT)|reasoning)\]", rf"\[/(?:{_TAG}|reasoning)\]"),
    (rf"◁{_TAG}▷", rf"◁/{_TAG}▷"),
    (rf"<\|(?:begin_of|start)_{_TAG}\|>", rf"<\|end(?:_of)?_{_TAG}\|>"),
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>"),
    # The same channels, from a server that drops special tokens.
    (r"\A(?-i:analysis(?=[A-Z]))", r"(?-i:assistantfinal)"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<unused94>", r"<unused95>"),
    (r"<\|think\|>", r"<\|content\|>"),
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
)
_OPENS, _CLOSES = (
    re.compile(rf"(?=[<\[◁a])(?:{'|'.join(f'({mark})' for mark in marks)})", re.IGNORECASE)
    for marks in zip(*_NOTATIONS, strict=True)
)
_ANY_MARK = re.compile(r"[<\[◁]|\Aanalysis|assistantfinal")
_END_OF_TURN = re.compile(r"<\|(?:im_end|eot_id|endoftext|return)\|>|<end_of_turn>|<turn\|>|</s>|<.end▁of▁sentence.>")
_CONTROL_TOKEN = re.compile(r"<\|(?:im_)?(?:start|begin)\|>assistant|<\|\w{1,30}\|>")


def without_reasoning(text: str) -> str:
    """The last thing said outside a block of reasoning. Before a lone closing mark, all is reasoning."""
    if not _ANY_MARK.search(text):
        return text
    outside, start, notation = list[str](), 0, None
    for mark in sorted([*_OPENS.finditer(text), *_CLOSES.finditer(text)], key=re.Match.start):
        if mark.re is _OPENS and notation is None:
            outside.append(text[start : mark.start()])
            notation = mark.lastindex
        elif mark.re is _CLOSES and notation in (None, mark.lastindex):
            outside, start, notation = outside if notation else [], mark.end(), None
    outside += [text[start:]] * (notation is None)
    said = (_CONTROL_TOKEN.sub("", _END_OF_TURN.split(each, maxsplit=1)[0]) for each in reversed(outside))
    return next((each for each in said if each.strip()), "")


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
