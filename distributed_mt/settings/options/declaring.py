"""How an option is declared, checked and documented.

An option is a field of a frozen dataclass, made by `option`. The class attribute of that name is
its default, which the public signature shows. Constructing the dataclass checks every value.
"""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from typing import Any, TypeVar

from ... import checks

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

Check = Callable[[str, Any], Any]
"""Takes an option's name and value. Returns the value in its plain type, or raises InputError."""


@dataclass(frozen=True, kw_only=True)
class Option:
    """The declaration of one option.

    Attributes:
        help: What it means, in ASCII, with the names of other options in backquotes.
        when_left_out: What a default of None comes to, in words.
        flag_help: Replaces `description` on the command line, where the meaning differs.
        metavar: What the command line calls the value, if its type does not say enough.
        types: The alternatives of its annotation, such as ("int", "None").
    """

    default: Any
    check: Check
    help: str
    when_left_out: object = None
    flag_help: str | None = None
    metavar: str | None = None
    has_flag: bool = True
    types: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        """The help, followed by the default."""
        default = self.when_left_out if self.default is None else self.default
        return f"{self.help}." if default is None else f"{self.help} (default: {default})."

    def checked(self, name: str, value: Any) -> Any:
        """`value` in its plain type. None passes only if the annotation allows it."""
        return None if value is None and "None" in self.types else self.check(name, value)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The base of every group of options."""

    def __post_init__(self) -> None:
        own_class: type = type(self)
        for name, declaration in declared(own_class).items():
            object.__setattr__(self, name, declaration.checked(name, getattr(self, name)))

    def values_of(self, group: type) -> dict[str, Any]:
        """The values of those options that belong to `group`, which is one of the base classes."""
        return {name: getattr(self, name) for name in declared(group)}


def option(
    default: T,
    check: Check,
    help: str,
    *,
    when_left_out: object = None,
    flag_help: str | None = None,
    metavar: str | None = None,
    has_flag: bool = True,
) -> T:
    """Declare an option. Give None as the default of one whose value a resolver chooses."""
    declaration = Option(
        default=default, check=check, help=help, when_left_out=when_left_out,
        flag_help=flag_help, metavar=metavar, has_flag=has_flag,
    )  # fmt: skip
    return field(default=default, metadata={"option": declaration})


def same_as(group: type, name: str, **changes: Any) -> Any:
    """Reuse the declaration of an option of `group`, perhaps with another default or help."""
    declaration = replace(declared(group)[name], **changes)
    return field(default=declaration.default, metadata={"option": declaration})


@cache
def declared(group: type) -> dict[str, Option]:
    """The options of `group` by name, with those that it inherits."""
    return {
        entry.name: replace(entry.metadata["option"], types=tuple(str(entry.type).split(" | ")))
        for entry in fields(group)
        if "option" in entry.metadata
    }


def documented(group: type) -> Callable[[Function], Function]:
    """Replace the line `{options}` of a docstring with the help of the function's options."""

    def document(function: Function) -> Function:
        options = declared(group)
        entries = [
            textwrap.fill(
                f"{name}: {options[name].description}", 96, initial_indent=" " * 4,
                subsequent_indent=" " * 8, break_on_hyphens=False,
            )
            for name in inspect.signature(function).parameters
            if name in options
        ]  # fmt: skip
        if function.__doc__:  # `python -OO` strips docstrings
            text = inspect.cleandoc(function.__doc__)
            function.__doc__ = text.replace("    {options}", "\n".join(entries))
        return function

    return document


def whole(*, least: int = 1, most: int | None = None) -> Check:
    """The check of an integer from `least` to `most`."""
    return partial(checks.whole_number, least=least, most=most)


def real(*, below: float = float("inf"), positive: bool = False) -> Check:
    """The check of a number in [0, `below`), or in (0, `below`) if `positive`."""
    return partial(checks.number, below=below, positive=positive)


def one_of(choices: Collection[str]) -> Check:
    """The check of a string that must be among `choices`."""
    return partial(checks.choice, options=choices)


def checked_when_read(_: str, value: T) -> T:
    """Stands for a check that needs the file or the model, and is made by whatever opens it."""
    return value
