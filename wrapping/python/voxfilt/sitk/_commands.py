"""SimpleITK's commands, progress and Abort, for a run in which no ITK filter takes part."""

import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import SimpleITK

_Action = Callable[[], object]
_Result = TypeVar("_Result")


def _weakly(command: Any) -> _Action:
    """SimpleITK lets go of a Command object when its owner does."""
    reference = weakref.ref(command)
    return lambda: (alive := reference()) and alive.Execute()


class Commands(SimpleITK.ImageFilter):  # type: ignore[misc]
    """Each call also reaches the stock class, which serves the runs that are left to it."""

    _commands: tuple[tuple[int, _Action], ...] = ()
    # None where the stock class knows it.
    _progress: float | None = None
    _is_aborted = False

    def AddCommand(self, event: int, command: Any) -> int:
        """Calls a function, or a Command, on each such event."""
        tag: int = super().AddCommand(event, command)
        action = _weakly(command) if isinstance(command, SimpleITK.Command) else command
        self._commands = (*self._commands, (event, action))
        return tag

    def RemoveAllCommands(self) -> None:
        super().RemoveAllCommands()
        self._commands = ()

    def GetProgress(self) -> float:
        """From 0 to 1, in the present run or at the end of the last."""
        return super().GetProgress() if self._progress is None else self._progress

    def Abort(self) -> None:
        """Ends the present run with a RuntimeError."""
        super().Abort()
        self._is_aborted = True

    def _announce(self, event: int) -> None:
        for wanted, action in self._commands:
            if wanted in (event, SimpleITK.sitkAnyEvent):
                try:
                    action()
                except Exception as error:
                    raise RuntimeError(
                        f"a command of {self.GetName()} raised {error!r}"
                    ) from error

    def _advance(self, fraction: float) -> None:
        self._progress = fraction
        self._announce(SimpleITK.sitkProgressEvent)
        if self._is_aborted:
            self._announce(SimpleITK.sitkAbortEvent)
            raise RuntimeError(f"{self.GetName()} was aborted")

    def _announced(self, work: Callable[[], _Result]) -> _Result:
        self._progress = 0.0
        self._is_aborted = False
        try:
            self._announce(SimpleITK.sitkStartEvent)
            result = work()
            self._progress = 1.0
            self._announce(SimpleITK.sitkEndEvent)
            return result
        finally:
            self._announce(SimpleITK.sitkDeleteEvent)
