"""`facetry meka`: MEKA's multi-label classifiers on ARFF files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from facetry_workers.cli._classic import opened, warnings_said, write_file
from facetry_workers.cli._common import AsJson, Collection, print_json, print_table, say, show

if TYPE_CHECKING:
    from facetry.classic.meka import Dataset, Evaluation

app = typer.Typer()
group = typer.Typer(help="MEKA's multi-label classifiers, on ARFF files.", no_args_is_help=True)
app.add_typer(group, name="meka")

_SUMMARIES = {
    "em": "Learn from unlabelled rows too, by EM over a chain or binary relevance.",
    "cc": "Train and test a classifier chain.",
    "br": "Train and test binary relevance.",
}
_OPTIONS = """\b
Files       -t TRAIN  -T TEST  -C LABELS  -predictions OUT.arff
Testing     -x [FOLDS]  -split-percentage P  -split-number N  -i  -R  -s SEED
            -threshold PCut1|PCutL|NUMBER
EM          -I ITERATIONS  -W CC|BR
CC, BR      -S SEED (CC only)  -W J48|sklearn.MODULE.CLASS
J48         -U -O -C CONFIDENCE -M WEIGHT -R -N FOLDS -Q SEED -B -S -L -A -J
            -doNotMakeSplitPointActualValue
Any level   -output-debug-info  -do-not-check-capabilities
            -num-decimal-places N  -batch-size N

\b
Each `--` starts the options of the next level:
  facetry meka em -t a.arff -T b.arff -I 5 -W CC -- -S 1 -W J48 -- -C 0.1
"""


class _KeepsMekaOptions(TyperCommand):
    """Typer would drop the first `--` and split `-split-number` into letters."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own, meka = [], []
        remaining = iter(args)
        for argument in remaining:
            if argument in ("-c", "--collection", "--encoding"):
                own += [argument, next(remaining, "")]
            elif argument.startswith("--") and argument != "--":
                own.append(argument)
            else:
                meka.append("--help" if argument == "-h" else argument)
        ctx.meta["meka"] = meka
        return super().parse_args(ctx, ["--help"] if not args or "--help" in meka else own)


def run(
    ctx: typer.Context,
    show_model: Annotated[bool, typer.Option("--show-model", help="Print the model.")] = False,
    encoding: Annotated[str | None, typer.Option(help="The files' encoding.")] = None,
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    from facetry.classic.meka import evaluate, parse_command
    from facetry.classic.meka.arff import arff_lines

    arguments = ctx.meta["meka"]
    with warnings_said():
        command = parse_command(str(ctx.info_name).upper(), arguments)
        data = _read(command.training_file, command.label_count, encoding)
        has_test = command.test_file is not None
        test = _read(str(command.test_file), command.label_count, encoding) if has_test else None
        result = evaluate(command.learner, data, test, command.protocol)
    if command.predictions_file:
        lines = arff_lines(result.test.with_labels(result.predicted))
        write_file(Path(command.predictions_file), "".join(lines))
        if command.predictions_file == "-":
            return
    elif not result.measures:
        say("The test rows have no labels to measure by. -predictions FILE saves the predictions.")
    # These two options show only in the printed model.
    shows_model = show_model or bool({"-num-decimal-places", "-L"} & set(arguments))
    model = "\n\n\n".join(model.describe() for model in result.models) if shows_model else None
    (_print_json if as_json else _print_text)(result, model)


for _name, _summary in _SUMMARIES.items():
    group.command(_name, cls=_KeepsMekaOptions, help=f"{_summary}\n\n{_OPTIONS}")(run)


def _read(name: str, label_count: int | None, encoding: str | None) -> "Dataset":
    from facetry.classic.meka import Dataset, parse_arff
    from facetry.formats.decoding import read_text
    from facetry.formats.options import ReadOptions

    with opened(name) as source:
        text = read_text(source, ReadOptions(encoding=encoding))
    return Dataset.from_arff(parse_arff(text, source.name), label_count)


def _print_json(result: "Evaluation", model: str | None) -> None:
    data: dict[str, object] = {
        **result.measures,
        "test_rows": len(result.test),
        "labels": result.test.label_names,
        "thresholds": [run.tolist() for run in result.thresholds],
    }
    if result.without_em:
        data["without_em"] = result.without_em.measures
    print_json(data if model is None else data | {"model": model})


def _print_text(result: "Evaluation", model: str | None) -> None:
    from facetry.classic.meka.measures import MEASURE_NAMES

    if model is not None:
        show(model + "\n")
    columns = {"Result": result.measures}
    if result.without_em:
        columns = {"With EM": result.measures, "With -I 0": result.without_em.measures}
    rows = [[MEASURE_NAMES[key], *(c[key] for c in columns.values())] for key in result.measures]
    if rows:
        title = f"{len(result.test)} test rows, {len(result.test.label_names)} labels"
        print_table(["Measure", *columns], rows, title)
