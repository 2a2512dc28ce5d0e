"""Puts an adapter beneath a framework's class, and beneath every subclass of it."""

from __future__ import annotations

import contextlib
import copy
import functools
import multiprocessing
from contextvars import ContextVar
from typing import Any, Callable, ClassVar, Iterator

_SMALL = (list, dict, set)
_adapting = ContextVar("adapting", default=True)


@contextlib.contextmanager
def stock() -> Iterator[None]:
    """Build the framework's own datasets in this block, whatever is installed."""
    token = _adapting.set(False)
    try:
        yield
    finally:
        _adapting.reset(token)


def is_adapting() -> bool:
    return _adapting.get()


class Adapter:
    """The first base of a class that stands in for the framework's class _stock."""

    _stock: ClassVar[type]
    # Methods that build or edit a list of all samples, which an adapter does not have.
    _cannot_serve: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _foreign_classes(cls) -> list[type]:
        adapter = next(base for base in cls.__mro__ if "_stock" in vars(base))
        return [base for base in cls.__mro__ if base not in adapter.__mro__]

    @classmethod
    def _overrides(cls, *names: str) -> bool:
        return any(name in vars(base) for base in cls._foreign_classes() for name in names)

    def _frozen(self) -> Any:
        """Return a copy to parse with: upstream parses at the start, blind to later changes."""
        frozen = copy.copy(self)
        vars(frozen).update({k: copy.copy(v) for k, v in vars(self).items() if type(v) in _SMALL})
        return frozen

    @classmethod
    def _refuse_bypassed_methods(cls) -> None:
        for base in cls._foreign_classes():
            before = cls.__mro__[: cls.__mro__.index(base)]
            ours = [vars(b) for b in before if b.__module__.startswith(f"{__package__}.")]
            shadowed = {name for names in ours for name in names if not name.startswith("__")}
            for name in sorted({*cls._cannot_serve, *shadowed} & set(vars(base))):
                raise TypeError(
                    f"{base.__name__} overrides {name}, which reading from a pack would bypass; "
                    "docs/trainers.md says what may be overridden, and how to keep a dataset stock"
                )


@functools.lru_cache(maxsize=None)
def _beneath(subclass: Any, adapter: Any) -> Any:
    """Return a class in which the subclass's methods win, and their super() is the adapter."""
    members: dict[str, Any] = {"__module__": subclass.__module__}
    # __class__ can be assigned only if the first base has the layout of the old class.
    is_stock = subclass is adapter._stock
    first = type(subclass.__name__, (subclass,), members) if is_stock else subclass

    def reduce(self: Any, protocol: int) -> tuple[Any, ...]:
        _, _, *state = super(combined, self).__reduce_ex__(protocol)
        return (_new, (subclass, adapter), *state)

    combined: Any = type(subclass.__name__, (first, adapter), {**members, "__reduce_ex__": reduce})
    return combined


def _new(subclass: Any, adapter: Any) -> object:
    return object.__new__(_beneath(subclass, adapter))


@functools.lru_cache(maxsize=None)
def install(adapter: Any) -> None:
    """Make every instance of the stock class one of the adapter, as it is initialized.

    Rebinding names would miss recipes, earlier imports and users' subclasses.
    """
    original: Any = adapter._stock
    is_inherited, stock_init = "__init__" not in vars(original), original.__init__

    @functools.wraps(stock_init)
    def initialize(self: Any, *arguments: Any, **keywords: Any) -> None:
        if is_adapting() and not isinstance(self, Adapter):
            self.__class__ = _beneath(self.__class__, adapter)
            adapter.__init__(self, *arguments, **keywords)
        elif is_inherited:
            super(original, self).__init__(*arguments, **keywords)
        else:
            stock_init(self, *arguments, **keywords)

    original.__init__ = initialize


class _CallWhenUnpickled:
    def __init__(self, function: Callable[[], None]) -> None:
        self._function = function

    def __reduce__(self) -> tuple[Any, ...]:
        return _call, (self._function,)


def _call(function: Callable[[], None]) -> _CallWhenUnpickled:
    function()
    return _CallWhenUnpickled(function)


def repeat_in_spawned_processes(function: Callable[[], None]) -> None:
    """Reach ranks that are spawned, even from under `if __name__ == "__main__"`."""
    # multiprocessing hands this dict down to every child, as it does the authentication key.
    inherited = getattr(multiprocessing.current_process(), "_config", {})
    inherited[function.__module__] = _CallWhenUnpickled(function)


@contextlib.contextmanager
def swapped(module: Any, **values: Any) -> Iterator[None]:
    """Let a framework's own code run with some of its module's names rebound."""
    originals = {name: getattr(module, name) for name in values}
    vars(module).update(values)
    try:
        yield
    finally:
        vars(module).update(originals)
