"""Events, flags, barriers and mutexes."""

from ._constants import Pipe
from ._scalars import Integer
from ._trace import Handled, Named, only_simulated, record

__tracebackhide__ = True


class _Event(Handled):
    _kind: str

    def __init__(
        self, src_pipe: Pipe, dst_pipe: Pipe, preset: bool = False, name: str = ""
    ) -> None:
        self._adopt(record(self._kind, src_pipe, dst_pipe, preset))

    def set(self) -> None:
        record("event.set", self)

    def wait(self) -> None:
        record("event.wait", self)

    def setall(self) -> None:
        record("event.setall", self)

    def release(self) -> None:
        """Waits for each flag that is set."""
        record("event.release", self)


class SEvent(_Event):
    """One flag between two pipes of a core."""

    _kind = "SEvent"


class DEvent(_Event):
    """Two flags, used in turn."""

    _kind = "DEvent"


class TEvent(_Event):
    _kind = "TEvent"


class QEvent(_Event):
    _kind = "QEvent"


def setflag(src: Pipe, dst: Pipe, event_id: Integer) -> None:
    record("setflag", src, dst, event_id)


def waitflag(src: Pipe, dst: Pipe, event_id: Integer) -> None:
    record("waitflag", src, dst, event_id)


class _Barrier(Named):
    def __call__(self) -> None:
        record("barrier", self._operation.removeprefix("bar_").upper())


bar_all, bar_v, bar_m, bar_fix = map(_Barrier, ("bar_all", "bar_v", "bar_m", "bar_fix"))
bar_mte1, bar_mte2, bar_mte3 = map(_Barrier, ("bar_mte1", "bar_mte2", "bar_mte3"))


def barrier(pipe: Pipe) -> None:
    record("barrier", pipe)


class _Cross(Named):
    def __init__(self, operation: str, pipe: Pipe = Pipe.S) -> None:
        super().__init__(operation)
        self._pipe = pipe

    def __call__(self, flag_id: int = 0, pipe: Pipe | None = None) -> None:
        record(self._operation, flag_id, pipe or self._pipe)


cube_ready, wait_cube = _Cross("cube_ready", Pipe.FIX), _Cross("wait_cube")
vec_ready, wait_vec = _Cross("vec_ready", Pipe.MTE3), _Cross("wait_vec")
allcube_ready, allcube_wait = _Cross("allcube_ready", Pipe.FIX), _Cross("allcube_wait")
allvec_ready, allvec_wait = _Cross("allvec_ready", Pipe.MTE3), _Cross("allvec_wait")
intracore_allvec_ready = _Cross("intracore_allvec_ready", Pipe.MTE3)
intracore_allvec_wait = _Cross("intracore_allvec_wait")


class _Mutex(Handled):
    def lock(self) -> None:
        """The producer waits for an empty slot."""
        record("mutex.lock", self)

    def ready(self) -> None:
        """The producer has filled it."""
        record("mutex.ready", self)

    def wait(self) -> None:
        """The consumer waits for a full slot."""
        record("mutex.wait", self)

    def free(self) -> None:
        """The consumer is done with it."""
        record("mutex.free", self)


class CvMutex(_Mutex):
    """Lends `depth` slots from the cube to both vector cores."""

    def __init__(
        self,
        flag_id: int,
        depth: int = 2,
        src_start_pipe: Pipe = Pipe.S,
        dst_start_pipe: Pipe = Pipe.S,
        src_end_pipe: Pipe = Pipe.FIX,
        dst_end_pipe: Pipe | None = None,
    ) -> None:
        pipes = src_start_pipe, dst_start_pipe, src_end_pipe, dst_end_pipe
        self._adopt(record("CvMutex", flag_id, depth, *pipes))


class VcMutex(_Mutex):
    """Lends `depth` slots from both vector cores to the cube."""

    def __init__(
        self,
        flag_id: int,
        depth: int = 2,
        src_start_pipe: Pipe = Pipe.S,
        dst_start_pipe: Pipe = Pipe.S,
        src_end_pipe: Pipe = Pipe.MTE3,
        dst_end_pipe: Pipe = Pipe.FIX,
    ) -> None:
        pipes = src_start_pipe, dst_start_pipe, src_end_pipe, dst_end_pipe
        self._adopt(record("VcMutex", flag_id, depth, *pipes))


def inline(code: str) -> None:
    """C++ for the generated kernel. A simulator does not run it."""
    only_simulated("inline")


def clean_dcache(*arguments: object, **keywords: object) -> None:
    """Cleans and invalidates the core's whole scalar cache, whatever the arguments name."""
    record("clean_dcache")
