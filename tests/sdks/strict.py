"""Checks JSON against an SDK's type annotations, with nothing left over and nothing converted.

The SDKs cannot do this themselves: their request types are for type checkers, their response models keep unknown
fields, and pydantic validates an `Iterable` only when it is consumed.
"""

import collections.abc
import enum
import functools
import re
import types
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import pydantic
from typing_extensions import get_type_hints, is_typeddict


class Mismatch(Exception):
    def __init__(self, path, problem):
        super().__init__(f"{path}: {problem}")
        self.depth = len(re.findall(r"[.\[]", path))


def check(value, kind, path="body"):
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (Any, object):
        return
    if hasattr(kind, "__value__"):
        check(value, kind.__value__, path)
    elif origin in (Annotated, Required, NotRequired):
        check(value, arguments[0], path)
    elif origin in (Union, types.UnionType):
        check_union(value, arguments, path)
    elif origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        check(value, list, path)
        for index, item in enumerate(value):
            check(item, arguments[0], f"{path}[{index}]")
    elif origin in (dict, collections.abc.Mapping):
        check(value, dict, path)
        for key, item in value.items():
            check(item, arguments[1], f"{path}.{key}")
    elif is_typeddict(kind) or (isinstance(kind, type) and issubclass(kind, pydantic.BaseModel)):
        check_object(value, *fields_of(kind), path)
    elif not is_scalar(value, kind):
        raise Mismatch(path, f"{value!r:.60} is not {kind}")


def is_scalar(value, kind):
    if get_origin(kind) is Literal:
        return any(type(value) is type(option) and value == option for option in get_args(kind))
    if isinstance(kind, enum.EnumMeta):
        return any(value == member.value for member in kind)
    if kind is bytes:
        return isinstance(value, str) and re.fullmatch(r"[\w+/-]*={0,2}", value, re.ASCII)
    return type(value) is kind or (kind is float and type(value) is int)


def check_union(value, options, path):
    mismatches = []
    for option in options:
        try:
            return check(value, option, path)
        except Mismatch as mismatch:
            mismatches.append(mismatch)
    # The option that got furthest is most likely the one that was meant.
    raise max(mismatches, key=lambda mismatch: mismatch.depth)


def check_object(value, fields, required, path="body"):
    check(value, dict, path)
    # An object of another kind fails on its tag, before any field can make it look like a near miss.
    for tag in ("type", "role"):
        if tag in value and tag in fields:
            check(value[tag], fields[tag], path)
    if missing := required - value.keys():
        raise Mismatch(path, f"lacks {sorted(missing)}")
    for name, item in value.items():
        if name not in fields:
            raise Mismatch(f"{path}.{name}", "unknown field")
        check(item, fields[name], f"{path}.{name}")


@functools.cache
def fields_of(kind):
    """The type of each field, by its name on the wire, and the names that must be there."""
    if is_typeddict(kind):
        # With postponed annotations, `__required_keys__` does not see `Required`.
        hints = get_type_hints(kind, include_extras=True)
        return hints, {name for name, hint in hints.items() if get_origin(hint) is Required}
    if not kind.__pydantic_fields_complete__:
        kind.model_rebuild()
    fields = {field.alias or name: field for name, field in kind.model_fields.items()}
    required = {name for name, field in fields.items() if field.is_required()}
    return {name: field.annotation for name, field in fields.items()}, required
