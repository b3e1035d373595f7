"""What a board shows, in a few plain sentences. The terminal, the notebook and the report all say these."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import ceil

from harness.base.errors import listed
from harness.present.notes import warnings
from harness.present.tables import Table
from harness.scoring.comparison import Comparison, between_conditions, between_models, with_holm
from harness.scoring.profile import scorer_for
from harness.scoring.ranking import Board, Standing
from harness.scoring.scorer import Scorer
from harness.scoring.statistics import MIN_CLUSTERS
from harness.scoring.verdicts import verdicts
from harness.scoring.votes import CORRECTED

_AGREEMENT = {0.6: "substantial", 0.4: "moderate", 0.2: "only fair", 0.1: "slight"}
_WEAK_JUDGE = 0.4


def summary_table(scorer: Scorer, board: Board) -> Table:
    return Table(f"In short, on {board.group.title}", notes=conclusions(scorer, board))


def conclusions(scorer: Scorer, board: Board) -> list[str]:
    models = [each for each in board.standings if each.is_model]
    ranked = [each for each in models if each.rank]
    unranked = [f"{each.model} is unranked: {each.unranked}." for each in models if not each.rank]
    if not ranked:
        return [*unranked, *_cues(scorer, board), *_judges(scorer, board)]
    first, own = ranked[0], scorer_for(scorer, board.group)
    tests = [between_models(own, board.group, [first.model, each.model], (), board.metric) for each in ranked[1:2]]
    score = f"{board.metric} {first.score.shown(board.group.digits)}"
    lead = f"{first.model} {'leads with' if tests else 'has'} {score}" + ", where lower is better" * (
        own.higher_is_better(board.metric) is False
    )
    sentences = [f"{lead}." + "".join(f" {_against_next(first, ranked[1], test)}" for test in tests)]
    open_tests = tests if first.tied_with else []
    if board.group.profile:
        sentences += _abilities(first)
    elif baseline := _against_baseline(scorer, board, first):
        sentences.append(_baseline_sentence(scorer, first, baseline))
        open_tests += [baseline] * (not baseline.sign)
    return [
        *sentences,
        *unranked,
        *warnings(scorer, board.group),
        *_cues(scorer, board),
        *_judges(scorer, board),
        *_next_step(board, ranked, open_tests),
    ]


def _against_next(first: Standing, second: Standing, test: Comparison) -> str:
    if test.p is None:
        return f"There are too few samples to test that against {second.model}."
    if second.model not in first.tied_with:
        return f"It is clearly ahead of the next, {second.model}: the difference is {test.gap}."
    others = [name for name in first.tied_with if name != second.model]
    more = f", nor from {listed(others, 3)}" * bool(others)
    return f"It cannot be told from the next, {second.model} (difference {test.gap}){more}."


def _abilities(first: Standing) -> list[str]:
    sides: dict[str, list[str]] = defaultdict(list)
    for name, score in first.by_ability.items():
        if score.low is not None and score.high is not None:
            sides["above" if score.low > 0 else "below" if score.high < 0 else "not told from"].append(name)
    found = [
        f"{side} chance in {', '.join(sides[side])}" for side in ("above", "not told from", "below") if sides[side]
    ]
    return [f"It is {'; '.join(found)}."] * bool(found)


def _against_baseline(scorer: Scorer, board: Board, first: Standing) -> Comparison | None:
    """The best of those that know no more than a model does."""
    fair = (each for each in board.standings if not each.is_model and not each.own[0].gold_history)
    if not (best := next((each for each in fair if each.score.value is not None), None)):
        return None
    test = between_models(scorer, board.group, [first.model, best.model], (), board.metric)
    test.p_holm = test.p
    return test


def _baseline_sentence(scorer: Scorer, first: Standing, test: Comparison) -> str:
    better = test.sign * (-1 if scorer.higher_is_better(test.metric) is False else 1)
    verb = {1: "beats", 0: "cannot be told from", -1: "does worse than"}[better]
    return f"It {verb} the best baseline, {test.second.partition(':')[2]} (difference {test.gap})."


def _cues(scorer: Scorer, board: Board) -> Iterator[str]:
    """By the tasks' hypotheses; or, where they state none, each condition against the first."""
    group = board.group
    outcomes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for each in verdicts(scorer, [group]) if not group.profile else ():
        outcomes[each.hypothesis, each.claim][each.headline] += 1
    alike: dict[str, list[str]] = defaultdict(list)
    for (name, claim), counts in outcomes.items():
        found = ", ".join(f"{outcome} in {count}" for outcome, count in counts.most_common())
        alike[f"{found} of {counts.total()} runs" if counts.total() > 1 else next(iter(counts))].append(
            f"{name}, that {claim}"
        )
    for found, claims in alike.items():
        yield f"{found.capitalize()}: {'; '.join(claims)}."
    base, *others = group.conditions
    if others and not any(task.hypotheses or list(task.conditions) != group.conditions for task in group.tasks):
        model = board.standings[0].model if board.standings[0].is_model else group.models[0]
        tests = [between_conditions(scorer, "", group.entrants[model], [name, base], board.metric) for name in others]
        for test in with_holm(tests):
            yield f"For {model}, {test.verdict()}."


def _judges(scorer: Scorer, board: Board) -> Iterator[str]:
    group = board.group
    if CORRECTED in group.judges:
        yield "The scores are corrected by raters' labels, so their intervals cover the judge's errors too."
    for judge in (each for each in group.judges if each != CORRECTED):
        known = [each for each in group.references if each.series.judge == judge and each.task.judge_metrics]
        metric = known[0].task.judge_metrics[0] if known else ""
        score = scorer.average(known, metric)
        if score.value is None:
            yield f"Nothing here checks the judge {judge} against gold, so these scores are its opinion."
            continue
        is_chance = score.low is not None and score.low <= 0
        level = next((word for least, word in _AGREEMENT.items() if score.value >= least and not is_chance), None)
        advice = " Check with a stronger one, given with --judge." * (score.value < _WEAK_JUDGE or is_chance)
        yield (
            f"On the real utterances, the judge {judge} has {level or 'no clear'} agreement with gold "
            f"({metric} {score}), and its errors blur the differences between models.{advice}"
        )


def _next_step(board: Board, ranked: Sequence[Standing], open_tests: Sequence[Comparison]) -> Iterator[str]:
    tasks = board.group.tasks
    size, most = max(len(task.scored) for task in tasks), max(task.available for task in tasks)
    if ranked[0].score.low is None and size < most:
        yield f"Intervals and tests need {MIN_CLUSTERS} dialogues or clusters in each task: raise -L."
    elif open_tests and CORRECTED in board.group.judges:
        yield "More labels narrow the intervals: export a larger sheet, which holds the same replies and more."
    elif open_tests and (found := open_tests[0].difference) and found.detectable:
        # Holm's correction may be what leaves it open, so the advice is always for at least twice the samples.
        wanted = ceil(size * max(2, (found.detectable / max(abs(found.value), 1e-9)) ** 2) / 10) * 10
        rival, unseen = open_tests[0].second, found.detectable * (size / max(most, size)) ** 0.5
        gap = f"{unseen:.{board.group.digits}f}"
        if size >= most:
            yield f"These are all the samples, and a difference from {rival} under {gap} could go unseen."
        elif wanted < most:
            yield f"To settle it against {rival}, run again with -L {wanted}, enough to show a gap of this size."
        else:
            yield f"To settle it against {rival}, run again without -L, which would show a gap of about {gap}."
    elif len(board.group.models) == 1:
        yield "To compare, add another model with -M; stored calls are not made again."
