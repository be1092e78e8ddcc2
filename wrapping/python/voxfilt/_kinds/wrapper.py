"""What a library puts around an array: a class of its own, and metadata."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from .placement import Placement

if TYPE_CHECKING:
    from .operand import Operand, Result


class Wrapper(ABC):
    value: Any
    # What it holds, uncopied. That may be wrapped too.
    array: Any

    @abstractmethod
    def __init__(self, value: Any, name: str) -> None: ...

    def describe(self, operand: "Operand") -> None:  # noqa: B027
        """Tells the operand of its array what only the wrapper knows."""

    def placement(self) -> Placement | None:
        return None

    @abstractmethod
    def wrap(self, array: Any, result: "Result") -> Any:
        """An object like this one round the result's array."""

    def check_out(self, out: Any) -> None:  # noqa: B027
        """Refuses an `out` of this class that `relabel` could not serve."""

    @abstractmethod
    def relabel(self, out: Any, made: Any) -> None:
        """Gives an `out` of this class the metadata of what `wrap` made."""
