"""A model's turn while it is being written: what it holds so far, and the room that is left."""

from collections.abc import Callable, Generator

from harness import Request, Usage
from harness.model import TooLong
from harness_hf.chat import Prompt
from harness_hf.codec import CONTEXT, Codec
from harness_hf.marks import Marks, Notation
from harness_hf.rows import Row, Stems, Tokens


class Draft:
    """The methods that need the model yield a row, and go on once an engine has finished it."""

    def __init__(self, request: Request, prompt: Prompt, codec: Codec, marks: Marks, allowance: int) -> None:
        self.request, self.prompt, self._codec, self._marks = request, prompt, codec, marks
        self.ids = codec.encode(prompt.text)
        self.allowance = allowance
        """The tokens that are left for reasoning."""
        self.written: list[int] = []
        """The turn so far, with what was said on the model's behalf."""
        self.reasoning: list[str] = []
        self.closed: Notation | None = None
        """The last block to be closed."""
        self.spill = ""
        """What has come after its closing mark already."""
        self.forced = False
        self._generated = 0

    @property
    def usage(self) -> Usage:
        return Usage(len(self.ids) + len(self.written) - self._generated, self._generated)

    @property
    def context(self) -> Tokens:
        """The last tokens before whatever comes next."""
        return (*([] if self._codec.encoder_decoder else self.ids[-CONTEXT:]), *self.written)[-CONTEXT:]

    def say(self, text: str) -> None:
        if text:
            self.written += self._codec.following(self.context, (text,))[0]

    def need(self, tokens: int) -> None:
        fits = self._codec.max_length - (0 if self._codec.encoder_decoder else len(self.written) + tokens)
        if len(self.ids) > fits:
            raise TooLong(fits / len(self.ids))

    def score(self, stems: Stems) -> Generator[Row, None, dict[Tokens, float]]:
        yield (row := Row(self.request, self.ids, self.written, stems=stems))
        return row.scores

    def generate(self, limit: int, ends: Callable[[list[int]], bool]) -> Generator[Row, None, Row]:
        self.need(limit)
        yield (row := Row(self.request, self.ids, self.written, limit, self._codec.end_tokens, ends))
        self.written = [*self.written, *row.output]
        self._generated += len(row.output)
        return row

    def opening(self) -> Generator[Row, None, Notation | None]:
        """The block that the model opens as it begins. If it opens none, the draft is left as it was."""
        marks, decode = self._marks, self._codec.decode
        limit = max(1, min(marks.longest, self._room))
        row = yield from self.generate(limit, lambda output: not marks.undecided(decode(output)))
        mark = marks.pattern.match(decode(row.output).lstrip())
        if not (notation := marks.opened_by.get(mark[0] if mark else "")):
            self.written, self._generated = [], 0
        return notation

    def ends_plainly(self, limit: int) -> Generator[Row, None, bool]:
        """Whether the model ends its turn within the limit, and with no mark of reasoning."""
        pattern, decode = self._marks.pattern, self._codec.decode
        row = yield from self.generate(max(1, min(limit, self._room)), lambda output: False)
        return row.ended and not pattern.search(decode(row.output))

    def think(self, notation: Notation, reserve: int) -> Generator[Row, None, None]:
        """Go on to the end of an open block, or close it in time to leave `reserve` tokens for the answer."""
        mark, decode = notation.closes, self._codec.decode
        closing, window, text = notation.before + mark + notation.after, most_tokens(mark), ""
        if (limit := min(self.allowance, self._room - reserve - most_tokens(closing))) > 0:
            row = yield from self.generate(limit, lambda output: mark in decode(output[-window:]))
            self.allowance -= len(row.output)
            text = decode(row.output)
        thought, found, self.spill = text.partition(mark)
        self.reasoning.append(thought.removesuffix(notation.before))
        self.closed = notation
        if not found:
            self.say(closing)
            self.allowance, self.forced, self.spill = 0, True, notation.after

    @property
    def _room(self) -> int:
        return self._codec.max_length - len(self.written) - (0 if self._codec.encoder_decoder else len(self.ids))


def most_tokens(text: str) -> int:
    """No token is shorter than a byte, but a tokenizer may add a space."""
    return len(text.encode(errors="replace")) + 1
