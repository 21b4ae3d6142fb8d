"""LIBSVM's tools, and the procedure of its practical guide."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetry_workers.cli import _libsvm_sources
from facetry_workers.cli._classic import Output, read_file, warnings_said, write_file
from facetry_workers.cli._common import AsJson, Collection, print_json, print_table
from facetry_workers.cli._libsvm_options import searching, training
from facetry_workers.cli._libsvm_output import here, outputs, report

if TYPE_CHECKING:
    from facetry.classic.libsvm import Dataset, Found, Search, Settings

app = typer.Typer()
group = typer.Typer(help="LIBSVM's tools: scale, search, train, predict.", no_args_is_help=True)
group.add_typer(_libsvm_sources.group)
app.add_typer(group, name="libsvm")

Data = Annotated[Path, typer.Argument(help="A file in LIBSVM's format.")]
Test = Annotated[Path | None, typer.Argument(help="Test data in the same format.")]
Lower = Annotated[float, typer.Option("--lower", "-l", help="Use 0 to keep text sparse.")]
Upper = Annotated[float, typer.Option("--upper", "-u", help="The top of the scaled range.")]
Plot = Annotated[Path | None, typer.Option("--plot", "-png", help="An .svg, .png or .pdf file.")]


@group.callback()
def plain_warnings(context: typer.Context) -> None:
    context.with_resource(warnings_said())


@group.command()
@searching
def easy(
    search: "Search",
    data: Data,
    test: Test = None,
    lower: Lower = -1,
    upper: Upper = 1,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Scale, search C and gamma, train and predict. The files go to the current folder."""
    from facetry.classic import libsvm
    from facetry.classic.libsvm.plots import plot_grid

    rows, unseen = _read(data), _read(test) if test else None
    trained = libsvm.easy(rows, search, lower, upper)
    write_file(here(data, "range"), libsvm.format_ranges(trained.ranges))
    write_file(here(data, "scale"), libsvm.format_data(trained.prepare(rows)))
    write_file(here(data, "scale.out"), libsvm.format_points(trained.found))
    write_file(here(data, "model"), libsvm.format_model(trained.model))
    plot_grid(trained.found, here(data, "scale.svg"))
    figures = _winner(trained.found) | {"accuracy": None}
    if test and unseen:
        again = "t." * (here(test, "") == here(data, ""))
        scaled = trained.prepare(unseen, warn=search.select is None)
        predicted = trained.model.predict(scaled.rows)
        write_file(here(test, f"{again}scale"), libsvm.format_data(scaled))
        write_file(here(test, f"{again}predict"), libsvm.format_predictions(predicted))
        figures |= libsvm.measure("c_svc", predicted, scaled)
    report(figures, as_json)


@group.command()
def scale(
    data: Data,
    lower: Annotated[float | None, typer.Option("--lower", "-l", help="Default: -1.")] = None,
    upper: Annotated[float | None, typer.Option("--upper", "-u", help="Default: 1.")] = None,
    labels: Annotated[
        tuple[float, float] | None, typer.Option("--labels", "-y", help="Scale the labels too.")
    ] = None,
    save: Annotated[Path | None, typer.Option("--save", "-s", help="Write the ranges.")] = None,
    restore: Annotated[Path | None, typer.Option("--restore", "-r", help="Use these.")] = None,
    output: Output = None,
    collection: Collection = "default",
) -> None:
    """Scale each feature to a range. Scale test data with the training data's ranges."""
    from facetry.classic import libsvm

    if restore and any(option is not None for option in (lower, upper, labels, save)):
        raise typer.BadParameter("it excludes -l, -u, -y and -s.", param_hint="-r")
    rows = _read(data)
    target = -1 if lower is None else lower, 1 if upper is None else upper
    if restore:
        ranges = libsvm.parse_ranges(*read_file(restore))
    else:
        ranges = libsvm.find_ranges(rows, *target, labels)
    scaled = libsvm.scale(rows, ranges, warn=bool(restore))
    if save:
        write_file(save, libsvm.format_ranges(ranges))
    write_file(output, libsvm.format_data(scaled, libsvm.SCALED_DIGITS))


@group.command()
@searching
def grid(
    search: "Search",
    data: Data,
    out: Annotated[Path | None, typer.Option("--out", "-out", help="List every point.")] = None,
    plot: Plot = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Find C and gamma by cross-validation, on all cores. Scale the data first."""
    from facetry.classic import libsvm

    _check_picture(plot)
    found = libsvm.grid_search(_read(data), search)
    if out:
        write_file(out, libsvm.format_points(found))
    if plot:
        from facetry.classic.libsvm.plots import plot_grid

        plot_grid(found, plot)
    points = {"points": [point._asdict() for point in found.points]} if as_json else {}
    report(_winner(found) | points, as_json)


@group.command()
@training
def train(
    settings: "Settings",
    data: Data,
    model: Annotated[Path | None, typer.Argument(help="Default: DATA.model, here.")] = None,
    folds: Annotated[int | None, typer.Option("--folds", "-v", help="Cross-validate only.")] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print no summary.")] = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Train an SVM, and write a model file that svm-predict reads."""
    from facetry.classic import libsvm

    if folds is not None and model:
        raise typer.BadParameter("cross-validation writes no model.", param_hint="-v")
    rows = _read(data)
    if folds is not None:
        predicted = libsvm.cross_validate(rows, settings, folds)
        report(libsvm.measure(settings.svm_type, predicted, rows), as_json)
        return
    trained, model = libsvm.train(rows, settings), model or here(data, "model")
    write_file(model, libsvm.format_model(trained))
    if not quiet and str(model) != "-":
        report({"model": str(model), "support_vectors": len(trained.coefficients)}, as_json)


@group.command()
def predict(
    data: Data,
    model: Annotated[Path, typer.Argument(help="From train or easy, or from svm-train.")],
    output: Annotated[Path | None, typer.Argument(help="Default: DATA.predict, here.")] = None,
    probability: Annotated[int, typer.Option("--probability", "-b", min=0, max=1)] = 0,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print no summary.")] = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Write a prediction for each row, and print the accuracy."""
    from facetry.classic import libsvm

    rows, trained = _read(data), libsvm.parse_model(*read_file(model))
    chances = trained.probabilities(rows.rows) if probability else None
    predicted = trained.predict(rows.rows) if chances is None else trained.likeliest(chances)
    text = libsvm.format_predictions(predicted, trained.labels, chances)
    write_file(output or here(data, "predict"), text)
    if not quiet and str(output) != "-":
        report(libsvm.measure(trained.svm_type, predicted, rows), as_json)


@group.command()
def select(
    data: Data,
    count: Annotated[int, typer.Option("--count", "-k", help="How many features to keep.")],
    test: Test = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Keep the best features by chi-squared. Writes DATA.selected and TEST.selected, here."""
    from facetry.classic import libsvm

    files = outputs(data, test, "selected")
    sets = [*map(_read, files)]
    columns = libsvm.best_features(sets[0], count)
    for output, rows in zip(files.values(), sets, strict=True):
        write_file(output, libsvm.format_data(libsvm.keep_features(rows, columns)))
    report({"features": (columns + 1).tolist()}, as_json)


@group.command()
@searching
def sizes(
    search: "Search",
    data: Data,
    size: Annotated[
        list[int] | None, typer.Option(help="Training rows. May be repeated. Default: 40, 80, 100.")
    ] = None,
    test_size: int = 40,
    repeats: int = 10,
    balanced: Annotated[bool, typer.Option(help="Draw equally from each class.")] = False,
    lower: Lower = -1,
    plot: Plot = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Compare training and test accuracy over samples of several sizes."""
    from facetry.classic import libsvm

    _check_picture(plot)
    plan = size or (40, 80, 100), test_size, repeats, search
    results = libsvm.sample_sizes(_read(data), *plan, lower=lower, balanced=balanced)
    best = max(sorted(results), key=lambda result: result.test_accuracy).size
    if plot:
        from facetry.classic.libsvm.plots import plot_sizes

        plot_sizes(results, plot)
    if as_json:
        print_json({"best_size": best, "sizes": [result._asdict() for result in results]})
    else:
        header = "size", "training accuracy", "spread", "test accuracy", "spread"
        print_table(header, results, f"Best size: {best}")


def _read(path: Path) -> "Dataset":
    from facetry.classic.libsvm import parse_data

    return parse_data(*read_file(path))


def _check_picture(path: Path | None) -> None:
    if path and path.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise typer.BadParameter("name an .svg, .png or .pdf file.", param_hint="--plot")


def _winner(found: "Found") -> dict[str, object]:
    return {"c": found.settings.cost, "gamma": found.settings.gamma, "cv_accuracy": found.accuracy}
