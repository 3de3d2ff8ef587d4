"""How numba is made to compile less."""

from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class WholeKernel(Compiler):
    """Optimises a kernel and all that it calls in one go, where numba would do so anew at every level."""

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = codegen.create_library(function.__qualname__)
        self.state.library.enable_object_caching()
        codegen._library_class = _ForLinking  # numba's lock keeps out all other compiling
        try:
            return super().compile_extra(function)
        finally:
            del codegen._library_class


class _ForLinking(JITCodeLibrary):
    """Holds code for its callers. Only the globals that numba goes on to set become machine code."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        names = [it.name for it in self._get_module_for_linking().global_variables if "NumbaEnv" in it.name]
        self._final_module = llvm.parse_assembly(
            "\n".join(f'@"{name}" = common global i64 0' for name in names)
        )
        super()._finalize_final_module()


class Callee(CPUDispatcher):
    """Is compiled once for an integer, and not again for each constant that it is given."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)
