"""The `facetry` command. Each public module here adds its commands through its `app`."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module
from io import TextIOWrapper

import typer

from facetry.domain.errors import BadSettings, FacetryError
from facetry_workers.cli._common import say

QUICK = {
    "documents": ("import", "suggest", "export", "delete"),
    "learning": ("train", "reclassify", "status"),
    "operations": ("doctor", "overview", "dead"),
    "verdicts": ("verdict",),
}
"""Commands that scripts run often, by module. They start without loading the other modules."""


def build_app(command: str = "") -> typer.Typer:
    """With every command, or with at least the given one."""
    app = typer.Typer(
        name="facetry",
        help="File documents into facets, and learn from people's verdicts.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    quick = [module for module, commands in QUICK.items() if command in commands]
    for module in quick or [found.name for found in pkgutil.iter_modules(__path__)]:
        if not module.startswith("_"):
            app.add_typer(import_module(f"{__name__}.{module}").app)
    return app


def main() -> None:
    # Work is spread over processes; thread pools within each would only fight for the cores.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Celery puts these before its settings, and they are meant for the user's own workers.
    for variable in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[variable]
    # Looking for garbage among the imports, as they load and again on exit, would take up to half
    # of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app(*sys.argv[1:2])(prog_name="facetry")
    except (FacetryError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, BadSettings) else 1)
