"""Whether one recording offers all that an earlier one did."""


def breaches(then, now, where=()):
    """An object may gain keys, unless they are required. A list is a set, and may gain members."""
    place = " > ".join(where)
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then:
            if key in now:
                yield from breaches(then[key], now[key], (*where, key))
            else:
                yield f"{place}: `{key}` is gone"
        for key in now:
            if key not in then and isinstance(now[key], dict) and now[key].get("required"):
                yield f"{place}: `{key}` is new, and required"
    elif isinstance(then, list) and isinstance(now, list):
        yield from (f"{place}: `{item}` is gone" for item in then if item not in now)
    elif then != now and not _is_looser(where[-1], then, now):
        yield f"{place}: was {then!r}, is {now!r}"


def _is_looser(key, then, now):
    """An argument of -1 values takes any number of them."""
    is_optional = (key, then, now) == ("required", True, False)
    return is_optional or (key, now) in (("choices", None), ("values", -1))
