"""`affect-eval run`."""

from typing import Any

import click

from harness import commands
from harness.base.console import say
from harness.base.errors import HarnessError
from harness.commands import PATH, flag


@click.command()
@flag("-M", "--model", multiple=True, metavar="SPEC", help="plugin:name[,key=value...]. Repeat it for more models.")
@flag("--judge", multiple=True, metavar="SPEC", help="A model, evaluator or appraiser. Repeat it for more judges.")
@flag("-t", "--tasks", multiple=True, metavar="A,B", help="Tasks, groups, tags or task files.")
@flag("-L", "--limit", type=int, help="Exactly this many samples per task; a larger limit extends a smaller one.")
@flag("-o", "--output_path", type=PATH, help="The folder for the store and results.  [default: results/runs]")
@flag("-a", "--model_args", metavar="K=V,...", help="Options for every --model.")
@flag("--gen_kwargs", metavar="K=V,...", help="temperature, max_gen_toks, top_p or until, for the tested model.")
@flag("--stage_from", multiple=True, metavar="STAGE=SPEC", help="Another model or a source, for a stage or a role.")
@flag("--seed", type=int, help="For the order of samples, sampling and donors.  [default: 0]")
@flag("--repeats", type=int, help="Generate each sample this many times.")
@flag("--num_fewshot", type=int, help="Solved examples before each prompt that is scored against gold.")
@commands.device
@flag("-b", "--batch_size", metavar="N", help="The most rows that a local model works on at once.")
@flag("--workers", type=int, help="Spread a local model over this many Ray actors.")
@flag("--ray_address", help="The Ray cluster to use.")
@flag("--dry_run", is_flag=True, help="Print the calls, tokens and price still to come, and call nothing.")
@flag("--until_settled", is_flag=True, help="Stop each model as soon as its place among the others is clear.")
@flag("--max_cost", type=float, help="Stop, resumably, before this run spends more dollars than this.")
@flag("--batch", is_flag=True, help="Use the OpenAI and Anthropic batch APIs, at half price.")
@commands.data_dir
@commands.include_path
@flag("-C", "--config", type=PATH, help="A YAML file of these options; flags win over it.")
@flag("--apply_chat_template", "--log_samples", is_flag=True, expose_value=False, help="As in lm-eval, but always on.")
@commands.as_json
def run(as_json: bool, stage_from: tuple[str, ...], **flags: Any) -> int:
    """Evaluate models on tasks; alone, a small demo."""
    from harness.evaluation import evaluate

    if any("=" not in each.partition(":")[0] for each in stage_from):
        raise HarnessError("--stage_from takes STAGE=SPEC or STAGE=SOURCE; `affect-eval ls sources` lists the sources")
    given = {name: value for name, value in flags.items() if value is not False and value != ()}
    results = evaluate(stage_from=dict(each.split("=", 1) for each in stage_from) or None, **given)
    if as_json:
        commands.print_json(results.estimate or results.rows)
    elif not results.problems or any(len(each) for each in results.scores.records if each.series.role == "model"):
        click.echo(repr(results))
    for problem in results.problems:
        say(f"Error: {problem}")
    if results.problems:
        say("What finished is stored; the same command makes only the calls that are left.")
    return int(bool(results.problems))
