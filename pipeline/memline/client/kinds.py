"""Holding callers to the methods' annotations, so that a wrong kind of value is refused by name."""

from collections.abc import Callable, Iterable
from functools import wraps
from numbers import Integral, Real
from types import FunctionType, UnionType
from typing import IO, Any, TypeVar, Union, get_args, get_origin

from memline.errors import InvalidInputError

Class = TypeVar("Class", bound=type)

# NumPy's numbers will do, and any value counts as true or false.
_STANDS_FOR: dict[object, type] = {int: Integral, float: Real, bool: object, Any: object}


def kinds_checked(cls: Class) -> Class:
    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(cls, name, _checked(member))
    return cls


def _checked(method: FunctionType) -> Callable[..., object]:
    positional = method.__code__.co_varnames[: method.__code__.co_argcount]

    @wraps(method)
    def call(*args: object, **kwargs: object) -> object:
        for name, value in (*zip(positional, args, strict=False), *kwargs.items()):
            if not _fits(value, method.__annotations__.get(name, Any)):
                raise InvalidInputError(
                    f"{name}: this {type(value).__name__} is not the kind of value that it takes"
                )
        return method(*args, **kwargs)

    return call


def _fits(value: object, annotation: object) -> bool:
    kind = get_origin(annotation) or annotation
    if kind in (Union, UnionType):
        return any(_fits(value, each) for each in get_args(annotation))
    if kind is IO:
        return hasattr(value, "read") or hasattr(value, "write")
    if kind is Iterable and isinstance(value, list | tuple | set):
        return all(_fits(each, get_args(annotation)[0]) for each in value)
    # An annotation in quotes names a class that is not imported.
    return not isinstance(kind, type) or isinstance(value, _STANDS_FOR.get(kind, kind))
