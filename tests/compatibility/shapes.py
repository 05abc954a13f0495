"""The shape of a JSON reply, without its values."""

TYPES = {dict: "object", list: "list", str: "string", bool: "boolean", type(None): "null"}


def shape(reply):
    """The reply's error code, and a line for each field at any depth, with its type."""
    error = {"error": reply["error"]["code"]} if "error" in reply else {}
    return error | {"fields": sorted(set(_fields(reply, "")))}


def _fields(value, path):
    if path:
        yield f"{path}: {TYPES.get(type(value), 'number')}"
    if isinstance(value, list):
        for item in value:
            yield from _fields(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, f"{path}.{key}")
