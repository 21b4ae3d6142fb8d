"""The kept models."""

from typing import Annotated

import typer

from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    print_table,
    say,
)

app = typer.Typer()
group = typer.Typer(help="List the models, go back to one, or pin one.", no_args_is_help=True)
app.add_typer(group, name="models")

Version = Annotated[int | None, typer.Argument(metavar="[VERSION]", show_default=False)]

_PINNED = "Model {} is live, and stays so until `facetry models unpin`."


@group.command("list")
def list_models(collection: Collection = "default", as_json: AsJson = False) -> None:
    """Show the kept models with their out-of-fold scores, newest first."""
    from facetry.service.quality.models import listed

    models = listed(open_runtime(), collection)
    if as_json:
        print_json({"models": models})
        return
    rows = [
        (
            model.version,
            "pinned" if model.pinned else "live" if model.live else "",
            f"{model.created_at:%Y-%m-%d %H:%M:%S}",
            "full" if model.full_fit else "step",
            model.labelled,
            "\n".join(
                f"{facet}: {scores['micro_f1']:.3f} / {scores['macro_f1']:.3f}"
                for facet, scores in model.facets.items()
            ),
        )
        for model in models
    ]
    print_table(("model", "state", "made (UTC)", "fit", "labelled", "micro / macro F1"), rows)


@group.command()
def rollback(version: Version = None, collection: Collection = "default") -> None:
    """Go back to the model before the live one, or to VERSION, and pin it."""
    from facetry.service.quality.models import roll_back

    say(_PINNED.format(roll_back(open_runtime(), collection, local_actor(), version)))


@group.command()
def pin(version: Version = None, collection: Collection = "default") -> None:
    """Keep the live model, or VERSION, answering while learning goes on."""
    from facetry.service.quality.models import pin

    say(_PINNED.format(pin(open_runtime(), collection, local_actor(), version)))


@group.command()
def unpin(collection: Collection = "default") -> None:
    """Let the newest model answer again."""
    from facetry.service.quality.models import unpin

    version = unpin(open_runtime(), collection, local_actor())
    say(f"Model {version} is live." if version else "There is no model yet.")
