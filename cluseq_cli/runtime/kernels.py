"""The decorator that declares compiled kernels and owns their cache."""

import atexit
import functools
import hashlib
import logging
import os
import pickle
import re
import shutil
import stat
import tempfile
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import llvmlite.binding as llvm
import numba
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import nrt

from cluseq_cli import __version__
from cluseq_cli.runtime.compiling import Callee, WholeKernel

Result = TypeVar("Result")
_PACKAGE = Path(__file__).parents[1]
# No fastmath: reordered sums would make results vary between machines.
_FLAGS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_CALLEE_FLAGS: dict[str, Any] = _FLAGS | {"no_cpython_wrapper": True}
# Without numba's runtime, no references to arrays are counted, which would cost more than the work.
_INNER_FLAGS: dict[str, Any] = _CALLEE_FLAGS | {"forceinline": True, "_nrt": False}
_SETTING_UP = threading.Lock()
_CHECKSUM_BYTES = 4
_IMPORT = re.compile(rf" {_PACKAGE.name}([\w.]*)(?: import (\([^)]*|.*))?")
_is_file = functools.cache(os.path.isfile)
log = logging.getLogger(__name__)


def kernel(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile `function` on first use and cache it. It runs serially, without the interpreter's lock."""
    return Kernel(function, _CALLEE_FLAGS)


def inner(function: Callable[..., Result]) -> Callable[..., Result]:
    """Declare a small function that only kernels call, and that makes no array. It is compiled into them."""
    return Kernel(function, _INNER_FLAGS)


class Kernel:
    """Python calls one version of it, and other kernels another. Neither is set up before it is needed."""

    def __init__(self, function: Callable[..., Any], callee_flags: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self._callee_flags = function, callee_flags

    def __call__(self, *arguments: Any) -> Any:
        return self.entry(*arguments)

    def __reduce__(self) -> str:
        """It goes by name, which lets another machine use its own cache."""
        return self.py_func.__qualname__

    @functools.cached_property
    def entry(self) -> Any:
        compiled = numba.njit(pipeline_class=WholeKernel, **_FLAGS)(self.py_func)
        vars(compiled)["_cache"] = _QuickCache(self.py_func)
        return compiled

    @functools.cached_property
    def _numba_type_(self) -> Any:
        self._callee = Callee(self.py_func, targetoptions={"nopython": True, **self._callee_flags})
        return numba.types.Dispatcher(self._callee)


class _QuickCache(FunctionCache):
    """Loads machine code without setting up the compiler, which takes longer than a small run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        with _SETTING_UP:  # numba looks for a folder that it can write to
            users_folder = getattr(numba.config, "CACHE_DIR", "")
            vars(numba.config)["CACHE_DIR"] = str(cache_folder())
            try:
                super().__init__(function)
            finally:
                vars(numba.config)["CACHE_DIR"] = users_folder
        self._cache_file = _FilesByKey(function)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        saved = self._cache_file.load(self._index_key(sig, target_context.codegen()))
        if saved is None:
            return None
        _declare_allocator()
        return self._impl.rebuild(target_context, saved)

    def save_overload(self, sig: Any, data: Any) -> None:
        """A home over its quota costs time, but not the run."""
        try:
            super().save_overload(sig, data)
        except OSError as error:
            _warn_once(f"cannot keep compiled code in {cache_folder()}: {error.strerror}")


@functools.cache
def _declare_allocator() -> None:
    """Name the C functions of numba's runtime. Each kernel has its own copy of the others."""
    for name, address in vars(nrt)["_nrt"].c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class _FilesByKey(IndexDataCacheFile):
    """Names each file after its sources, its argument types and the processor.

    numba numbers them in an index, so two runs that compile at once can take the same number, and leave one's
    code under the other's types for good. Each file ends with a checksum, as damaged machine code would abort
    the process.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(str(cache_folder()), f"{function.__module__}.{function.__name__}", source_stamp=None)
        self._source = function.__code__.co_filename

    def load(self, key: Any) -> Any:
        try:
            content = Path(self._data_path(self._name_of(key))).read_bytes()
        except OSError:  # not there yet
            return None
        pickled = content[:-_CHECKSUM_BYTES]
        return pickle.loads(pickled) if pickled and content.endswith(_checksum(pickled)) else None

    def save(self, key: Any, data: Any) -> None:
        """Leave out the bitcode and the callees' Python globals, which would take long to load."""
        (name, kind, (machine_code, _)), function, *rest, _ = data
        entry = llvm.parse_assembly(f'@"{function.llvm_cpython_wrapper_name}" = global i8 0').as_bitcode()
        self._save_data(self._name_of(key), ((name, kind, (machine_code, entry)), function, *rest, ()))

    def _dump(self, obj: Any) -> bytes:
        pickled = super()._dump(obj)
        return pickled + _checksum(pickled)

    def _name_of(self, key: Any) -> str:
        digest = hashlib.sha256(_digest_of_sources(self._source) + repr(key).encode())
        return self._data_name(int.from_bytes(digest.digest()[:8]))


@functools.cache
def _digest_of_sources(file: str) -> bytes:
    """Hash a file and all of the package that it imports, however indirectly.

    numba freezes constants and callees into the code, but notices a change in the kernel's own file alone.
    """
    sources, waiting = dict[str, bytes](), [file]
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path], imported = _read_module(path)
            waiting += imported
    return hashlib.sha256(b"".join(sorted(sources.values()))).digest()


@functools.cache
def _read_module(path: str) -> tuple[bytes, list[str]]:
    """Return a file's digest, and the files that its imports name. Strings are quicker than paths."""
    source, imported = Path(path).read_bytes(), []
    for module, names in _IMPORT.findall(source.decode()):
        base = f"{_PACKAGE}{module.replace('.', os.sep)}"
        if _is_file(f"{base}.py"):
            imported.append(f"{base}.py")
        else:
            imported += [f"{base}{os.sep}{name}.py" for name in ("__init__", *re.findall(r"\w+", names))]
    return hashlib.sha256(source).digest(), list(filter(_is_file, imported))


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


@functools.cache
def _warn_once(message: str) -> None:
    log.warning("%s; NUMBA_CACHE_DIR names another place", message)


@functools.cache
def cache_folder() -> Path:
    for find_root in (_users_cache, _private_temporary_folder):
        try:
            folder = find_root() / f"{__version__}-numba-{numba.__version__}"
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except (OSError, RuntimeError):
            continue
        return folder
    throwaway = tempfile.mkdtemp(prefix="cluseq-")
    atexit.register(shutil.rmtree, throwaway, ignore_errors=True)
    return Path(throwaway)


def _users_cache() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(chosen or Path.home() / ".cache") / "cluseq"


def _private_temporary_folder() -> Path:
    """Cached code gets run, so a folder that anyone else could write to will not do."""
    if not hasattr(os, "getuid"):
        raise PermissionError
    folder = Path(tempfile.gettempdir()) / f"cluseq-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(folder)
    return folder


class _CompileNotice(event.Listener):
    """Explains the wait, once."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith(_PACKAGE.name):
            self.given = True
            log.info("compiling for this machine; later runs start at once")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
