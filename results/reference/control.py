"""A positive control: a model that is given a known share of the real replies."""

from functools import cache

from harness import Files, Model, Registry, Reply, Request, Sample, hookimpl, load_corpus, seeded


@cache
def _turns(corpus: str) -> tuple[dict[str, Sample], list[Sample]]:
    dialogues = load_corpus(corpus, "", Files(None)).dialogues
    turns = [Sample(each, index) for each in dialogues for index in range(len(each.turns))]
    return {each.id: each for each in turns}, turns


class Informed(Model):
    """`informed:0.25` says the real next turn on a quarter of the samples, and otherwise a turn of another dialogue."""

    reads_place = True

    async def generate(self, request: Request) -> Reply:
        corpus, name = request.place.task.partition("_")[0], request.place.sample_id
        by_id, turns = _turns(corpus)
        real = by_id[name]
        if seeded("informed", corpus, name) % 1000 < 1000 * float(self.name):
            return Reply(real.turn.text)
        draws = (turns[seeded("other", name, attempt) % len(turns)] for attempt in range(len(turns)))
        return Reply(next(each for each in draws if each.dialogue is not real.dialogue).turn.text)


@hookimpl
def register(registry: Registry) -> None:
    registry.add("model", "informed", Informed)
