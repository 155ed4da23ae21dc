"""A verb on pairs, rankings or best-worst choices."""

import functools
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any, TypeVar

from ..errors import InputError
from ..ratings import Ratings

Verb = TypeVar("Verb", bound=Callable[..., Any])


def on_items(version: str) -> Callable[[Verb], Verb]:
    """Hand such ratings to `version`, a function in `preferences/`, which is loaded only then.

    An option that it lacks is refused. So are the ratings, by `require_ratings`, in any verb without this.
    """

    def decorate(verb: Any) -> Any:
        signature = inspect.signature(verb)

        @functools.wraps(verb)
        def call(ratings: Any, *values: Any, **named: Any) -> Any:
            if not isinstance(ratings, Ratings) or not ratings.scale.has_items or ratings.criterion:
                return verb(ratings, *values, **named)
            own = pkgutil.resolve_name(f"{__package__}.preferences.{version}")
            taken, given = inspect.signature(own).parameters, signature.bind(ratings, *values, **named)
            for name, value in given.arguments.items():
                default = signature.parameters[name].default
                unset = value is default or (isinstance(value, str | tuple) and value in (default, ()))
                if name not in taken and not unset:
                    raise InputError(
                        f"The option {name!r} does not apply to {ratings.scale.noun}. Leave it out.", name
                    )
            given.apply_defaults()
            return own(**{name: value for name, value in given.arguments.items() if name in taken})

        return call

    return decorate
