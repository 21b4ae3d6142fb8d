"""Giving several commands the same options. Typer reads them from a function's signature."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any


def swap_parameter(wrapper: Callable[..., Any], name: str, options: Mapping[str, Any]) -> None:
    """Let a command's wrapper take these options, by their annotations, in place of `name`."""
    own = inspect.signature(wrapper).parameters.values()
    added = [
        inspect.Parameter(option, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for option, kind in options.items()
    ]
    declare(wrapper, [*(parameter for parameter in own if parameter.name != name), *added])


def declare(command: Callable[..., Any], parameters: list[inspect.Parameter]) -> None:
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
