"""Option groups that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

type Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def combine_options(*options: Decorator) -> Decorator:
    """Combine Click decorators into one. The help lists `options` in this order."""
    return lambda command: functools.reduce(lambda decorated, option: option(decorated), reversed(options), command)


def call_with_options[T](function: Callable[..., T], values: dict[str, Any]) -> T:
    """Call `function` with the `values` that its parameters name, and remove those from `values`."""
    return function(**{parameter: values.pop(parameter) for parameter in inspect.signature(function).parameters})


def group_options(name: str, factory: Callable[..., object], *options: Decorator) -> Decorator:
    """Pass the values of `options` to `factory`, and its result to the command as the parameter `name`."""

    def decorate_command(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def invoke_command(**values: Any) -> None:
            result = call_with_options(factory, values)
            command(**{name: result}, **values)

        return invoke_command

    return combine_options(*options, decorate_command)
