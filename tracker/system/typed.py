"""Checking data from outside against its declared type, and saying which key is at fault."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

_T = TypeVar("_T")


class Invalid(Exception):
    """`keys` lead to the fault. `expected` is None for a key that is none of the `known` ones."""

    def __init__(
        self, keys: tuple[str, ...], expected: str | None, known: tuple[str, ...] = ()
    ) -> None:
        self.keys, self.expected, self.known = keys, expected, known


def checked(data: object, kind: type[_T]) -> _T:
    """The data as a `kind`. Raises `Invalid`, in the words of each type's `description`."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError:
        raise _fault(data, kind, ()) from None


def _fault(data: object, kind: Any, keys: tuple[str, ...]) -> Invalid:
    """The innermost part of the data that does not fit."""
    if isinstance(data, Mapping) and (members := _members(kind, data)):
        for key, value in data.items():
            if key not in members:
                return Invalid((*keys, key), None, tuple(members))
            try:
                msgspec.convert(value, members[key])
            except msgspec.ValidationError:
                return _fault(value, members[key], (*keys, key))
        missing = [key for key in members if key not in data]
        return Invalid((*keys, *missing[:1]), "given")
    return Invalid(keys, _description(inspect.type_info(kind)))


def _members(kind: Any, data: Mapping[str, object]) -> dict[str, Any]:
    """The type of each key that a table of this kind may have. Empty if it is no table."""
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
    if getattr(kind, "__origin__", None) is dict:
        return dict.fromkeys(data, kind.__args__[1])
    for choice in getattr(kind, "__args__", ()):
        if members := _members(choice, data):
            return members
    return {}


def _description(kind: inspect.Type) -> str:
    match kind:
        case inspect.Metadata(extra_json_schema={"description": str(words)}):
            return words
        case inspect.UnionType(types=choices):
            given = (it for it in choices if not isinstance(it, inspect.NoneType))
            return " or ".join(map(_description, given))
        case inspect.LiteralType(values=values):
            return f"one of {', '.join(map(str, values))}"
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType():
            return "a whole number"
        case inspect.StrType():
            return "a string"
        case inspect.StructType() | inspect.DictType():
            return "a table"
        case _:
            return "a list"
