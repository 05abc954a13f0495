"""What the Python API and the commands declare: their names, parameters and results."""

import inspect
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

import click

import tracker
from tracker_cli.main import tracker as root


def python():
    return {name: _name(getattr(tracker, name)) for name in tracker.__all__}


def commands(command=root, path="tracker"):
    """Every command that the help lists. A flag has an entry for each of its spellings."""
    context = click.Context(command, **command.context_settings)
    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    # An argument's name is only for the help, so it goes by its place.
    found = {f"argument {at}": _option(argument) for at, argument in enumerate(arguments, 1)}
    for option in command.get_params(context):
        if isinstance(option, click.Option):
            found |= dict.fromkeys([*option.opts, *option.secondary_opts], _option(option))
    below = {}
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        if not (inner := command.get_command(context, name)).hidden:
            below |= commands(inner, f"{path} {name}")
    return {path: found} | below


def _option(option):
    return {
        "values": 0 if getattr(option, "is_flag", False) else option.nargs,
        "multiple": option.multiple,
        "required": option.required,
        "choices": list(getattr(option.type, "choices", ())) or None,
    }


def _name(value):
    if inspect.isfunction(value):
        result = get_type_hints(value)["return"]
        return {"parameters": _parameters(value), "result": sorted(set(_fields(result)))}
    if issubclass(value, Exception):
        error = value("code", "message", "hint")
        return {
            "parameters": _parameters(value),
            "fields": [name for name in vars(error) if not name.startswith("_")],
            "bases": [base.__name__ for base in value.__mro__[1:]],
        }
    if value is tracker.Project:
        return {"parameters": _parameters(value)}
    # Programs read results and do not make them, so these may gain any field.
    return {"fields": sorted(set(_fields(value)))}


def _parameters(function):
    found = {}
    for at, p in enumerate(inspect.signature(function).parameters.values()):
        found[p.name] = {"required": p.default is p.empty and "VAR" not in p.kind.name}
        found[p.name] |= {} if p.default is p.empty else {"default": repr(p.default)}
        found[p.name] |= {"kind": ["keyword"] if p.kind >= p.POSITIONAL_OR_KEYWORD else []}
        if p.kind <= p.VAR_POSITIONAL:
            found[p.name]["kind"].append(f"position {at}")
    return found


def _fields(hint, path=""):
    """A line for each field of a typed result, at any depth, and for each type that it can have."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        for member in arguments:
            yield from _fields(member, path)
    elif origin is Literal:
        yield from (f"{path}: {type(word).__name__}" for word in arguments)
    elif origin and issubclass(origin, Mapping):
        yield from _fields(arguments[1], f"{path}[key]")
    elif origin:
        yield from _fields(arguments[0], f"{path}[]")
    elif hint.__module__.startswith("tracker"):
        for name, field in get_type_hints(hint).items():
            yield from _fields(field, f"{path}.{name}")
    elif hint is not NoneType:
        yield f"{path}: {hint.__name__}"
