"""A model's turn: the rows that one request takes to think and then answer, and the reply that they make."""

import re
from collections.abc import Callable, Generator
from functools import lru_cache

from harness import Reply, Request
from harness_hf.chat import Transcript
from harness_hf.choices import Choices, spellings
from harness_hf.codec import Codec
from harness_hf.draft import Draft, most_tokens
from harness_hf.marks import Marks, Notation
from harness_hf.rows import Row, Tokens

Turn = Generator[Row, None, Reply]
"""Yields a row, and goes on once an engine has finished it. It may raise `TooLong` or `Unanswerable` at any point."""
_PLAIN_REPLY_TOKENS = 96
_BREAK = re.compile(r"[\n:：.。]\Z")  # where it is worth asking whether an answer is complete


class Turns:
    def __init__(self, codec: Codec, chat: Transcript, marks: Marks, allowance: int) -> None:
        self._codec, self._chat, self._marks, self._allowance = codec, chat, marks, allowance
        self._choices = lru_cache(64)(self._encode_choices)
        self._thinks_unasked = self._may_think_unmarked = False

    def probe(self, request: Request) -> Turn:
        """See if and how the model thinks by itself. A fixed request decides, so no reply depends on earlier ones."""
        draft = self._draft(request)
        self._thinks_unasked = bool((yield from draft.opening()))
        if not self._thinks_unasked and not draft.prompt.opened:
            self._may_think_unmarked = not (yield from draft.ends_plainly(_PLAIN_REPLY_TOKENS))
        return Reply()

    def take(self, request: Request) -> Turn:
        draft = self._draft(request)
        opened = draft.prompt.opened
        if self._thinks_unasked and not opened:
            opened = yield from draft.opening()
        reply = yield from (self._choose if request.choices else self._write)(draft, opened)
        reply.usage, reply.finish_reason = draft.usage, "length" if reply.cut else "stop"
        reply.reasoning = reply.reasoning or "\n".join(draft.reasoning).strip()
        reply.deviations = deviations = list(draft.prompt.deviations)
        if reply.reasoning:
            deviations.append(f"it thinks before it answers, with {self._allowance:,} more tokens")
        if draft.forced:
            deviations.append("its reasoning was closed for it; thinking_tokens sets how long it may think")
        return reply

    def _draft(self, request: Request) -> Draft:
        return Draft(request, self._chat.prompt(request), self._codec, self._marks, self._allowance)

    def _write(self, draft: Draft, opened: Notation | None) -> Turn:
        """Whatever comes before a mark is not yet the answer, which then starts afresh with its whole limit."""
        limit, decode, unopened = draft.request.settings.max_gen_toks, self._codec.decode, ""
        while True:
            if opened:
                yield from draft.think(opened, limit)
            row = yield from draft.generate(limit, self._ends_answer(draft))
            marked, cut = draft.spill + decode(row.output), not row.ended
            if not (mark := self._marks.pattern.search(marked)):
                text = draft.spill + decode(row.output, marks=False)
                break
            text, opened = marked[: mark.start()], self._marks.opened_by.get(mark[0])
            if draft.closed and not draft.allowance:  # it could write marks for ever
                cut = not text.strip()
                break
            draft.allowance = max(0, draft.allowance - len(row.output))
            if opened:
                draft.reasoning.append(text + marked[mark.end() :])
                continue
            if draft.closed:
                draft.reasoning.append(text)
            else:
                unopened = text.strip()
            draft.closed, draft.spill = self._marks.closed_by[mark[0]], marked[mark.end() :]
        text = text.lstrip() if draft.closed else text
        if unopened:  # left in the text, from which the core learns that the model thinks from its first word
            return Reply(f"{unopened}</think>{text}", cut=cut)
        text, reasoning = self._codec.parse(draft.ids, draft.written) or (text, "")
        return Reply(text, cut=cut, reasoning=reasoning)

    def _ends_answer(self, draft: Draft) -> Callable[[list[int]], bool]:
        marks, stops = self._marks, draft.request.settings.until
        window = max([marks.longest, *map(most_tokens, stops)])
        complete = draft.request.complete if draft.closed or not self._may_think_unmarked else None

        def ends(output: list[int]) -> bool:
            tail = self._codec.decode(output[-window:])
            if marks.pattern.search(tail):
                return True
            if complete and _BREAK.search(tail) and complete(draft.spill + self._codec.decode(output, marks=False)):
                return True
            # A stop string is neither part of a mark nor the blank line that follows reasoning.
            if not stops or (tail.strip() and len(output) < window and marks.undecided(tail)):
                return False
            return any(stop in (tail.lstrip() if draft.closed else tail) for stop in stops)

        return ends

    def _choose(self, draft: Draft, opened: Notation | None) -> Turn:
        names, cue, space, header = draft.request.choices, draft.prompt.cue, draft.prompt.space, self._chat.header
        if opened:
            yield from draft.think(opened, most_tokens(cue + space) + max(map(most_tokens, names)))
            header = opened.after.removeprefix(draft.spill)
        if not cue and header.endswith(" "):  # a space belongs to the token of the word after it
            header, space = header[:-1], " "
        draft.say(header + cue)
        choices = self._choices(draft.context, space, names)
        draft.need(choices.longest)
        found: dict[Tokens, float] = {}
        for block in choices.blocks:
            found |= yield from draft.score(block)
        return Reply(scores=choices.scores(found))

    def _encode_choices(self, before: Tokens, space: str, names: tuple[str, ...]) -> Choices:
        forms = [spelling for name in names for spelling in spellings(name)]
        ids = self._codec.following(before, tuple(space + self._chat.as_text(form) for form in forms))
        return Choices(names, dict(zip(forms, ids, strict=True)))
