"""The `labels` output."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from harness import Answer, Output, Question, Sample, Settings
from harness_outputs.claims import IN_PASSING, claims, is_aside, tidied
from harness_outputs.labels import gold_label, label_name
from harness_outputs.objects import objects_in, unfenced
from harness_outputs.picking import Picker, plain

_SEPARATOR = re.compile(r"[,;|/、+&]|\band\b|和")
_NOTHING = {"none", "no emotion", "no emotions", "nothing", "n/a", "无"}
_FLAGS = dict.fromkeys(("yes", "true", "present", "1"), True) | dict.fromkeys(("no", "false", "absent", "0"), False)


class Labels(Output):
    settings = Settings(temperature=0.0, max_gen_toks=128)
    closed = True
    reads_sample = False

    def questions(self, sample: Sample) -> Sequence[Question]:
        names = {"type": "array", "items": {"type": "string", "enum": list(self.terms.labels)}}
        schema = {
            "type": "object",
            "properties": {"labels": names},
            "required": ["labels"],
            "additionalProperties": False,
        }
        return [Question(schema=schema)]

    def read(self, text: str, sample: Sample) -> list[str] | None:
        """From JSON; the whole reply; what is marked as the answer; or the one paragraph that lists labels."""
        text = tidied(text)
        if found := objects_in(text) or objects_in(text, "["):
            return self._of_json(found[-1])
        marked = [
            self._listed(each.text)
            for each in claims(text)
            # A claim is one line long, so it would give only the start of a list.
            if each.rank < IN_PASSING and not self._picker.leading(text[each.end :].lstrip().partition("\n")[0])
        ]
        paragraphs = [self._listed(each) for each in re.split(r"\n\r?\n|(?<=\.)\n", text)]
        for readings in ([self._listed(unfenced(text))], paragraphs + marked, marked):
            if len(distinct := {tuple(each) for each in readings if each is not None}) == 1:
                return list(distinct.pop())
        return None

    def gold(self, sample: Sample) -> Answer:
        named = {gold_label(each, self.terms.labels) for each in _parts(sample.gold)}
        return self.of([label for label in self.terms.labels if label in named])

    def example(self, sample: Sample, question: Question) -> str:
        return ", ".join(self.gold(sample).value) or "none"

    def worst(self, sample: Sample) -> list[str]:
        return [label for label in self.terms.labels if label not in self.gold(sample).value]

    @classmethod
    def labels_in(cls, gold: Any) -> Sequence[str]:
        return list(map(label_name, _parts(gold)))

    def _of_json(self, found: Any) -> list[str] | None:
        if isinstance(found, list):
            return self._listed("\n".join(map(str, found))) if found else []
        if flags := [f"{key}: {value}" for key, value in found.items() if self._picker.bare(key)]:
            return self._listed("\n".join(flags))
        values = [value for key, value in found.items() if isinstance(value, list | str) and not is_aside(key)]
        lists = [each for each in values if isinstance(each, list)] or [[each] for each in values]
        return self._of_json(lists[0]) if len(lists) == 1 else None

    def _listed(self, text: str) -> list[str] | None:
        """After any heading, each line must be labels, or one label with a yes, a no or a reason."""
        heading, _, rest = text.partition(":")
        if rest.strip() and "\n" not in heading and not is_aside(heading) and not self._picker.bare(heading):
            text = rest
        lines, found = [line for line in text.splitlines() if re.search(r"\w", line)], list[str | None]()
        for line in lines:
            name, _, remark = line.partition(":")
            if (label := self._picker.bare(name)) and remark.strip():
                flag = _FLAGS.get(plain(re.split(r"[,(]| - ", remark)[0]))
                is_reason = flag is None and not re.match(r"\W*(?:\d|no)", remark.lower())
                found += [] if flag is False else [label if flag or is_reason else None]
            elif len(lines) > 1 or self._picker.bare(line) or plain(line) not in _NOTHING:
                found += [self._picker.bare(each) for each in _SEPARATOR.split(line) if re.search(r"\w", each)]
        return [label for label in self.terms.labels if label in found] if lines and all(found) else None

    @cached_property
    def _picker(self) -> Picker:
        return Picker({label: label for label in self.terms.labels})


def _parts(gold: Any) -> list[Any]:
    """A list of labels, a text with commas between them, or an object that marks each label as present or not."""
    if isinstance(gold, dict):
        return [
            label for label, present in gold.items() if str(present).lower() not in ("0", "0.0", "false", "none", "")
        ]
    parts = gold if isinstance(gold, list) else re.split("[,;|]", str(gold or ""))
    return [each for each in parts if str(each).strip()]
