"""How a function becomes machine code: `Deferring` if only kernels call it, and else `Emitting`.

numba optimises and emits every function together with all that it calls, so code that lies five
calls deep is emitted five times. Here only the outermost function is, and any that is long.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NativeLowering

from portfolio.jit import linking, runtime, versions
from portfolio.jit.borrowing import BorrowingLowering
from portfolio.jit.cache import Slot
from portfolio.jit.dependencies import KERNELS
from portfolio.jit.structs import METHODS, StructType

_WAY_IN_FROM_PYTHON = "_ZN7cpython"


class _Borrowing(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (BorrowingLowering if step is NativeLowering else step, about)
            for step, about in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


class Deferring(_Borrowing):
    """It is emitted, and saved, only if it is long."""

    def compile_extra(self, function: Any) -> Any:
        context, slot = self.state.targetctx, self._slot(function)
        if slot and (code := slot.load(context)):
            return code
        library = self.state.library = _Library(context.codegen(), function.__qualname__)
        library.is_emitted, library.may_be_long = False, slot is not None
        code = super().compile_extra(function)
        if slot:
            slot.keep(code)
            if library.is_emitted:
                slot.save(code)
        return code

    def _slot(self, function: Any) -> Slot | None:
        """A method's code is in its struct's type. A user's helper has no version of its own."""
        state, name = self.state, function.__qualname__
        facts = versions.Version(f"{name} {state.flags.get_mangle_string()}", None)
        if kernel := KERNELS.get(function):
            facts = versions.combined(facts, versions.version_of_kernel(kernel))
        elif not (state.args and isinstance(state.args[0], StructType) and function in METHODS):
            return None
        version = versions.version_of_call(facts, state.args)
        return Slot.of(function.__name__, version, state.targetctx)


class Emitting(_Borrowing):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    is_emitted = may_be_long = True

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.enable_object_caching()
        self.size = 0

    def add_ir_module(self, module: Any) -> None:
        """The first is the function's own, and any other is its way in from Python."""
        blocks = (block for function in module.functions for block in function.blocks)
        self.size = self.size or sum(len(block.instructions) for block in blocks)
        for function in module.functions:
            if function.name.startswith(_WAY_IN_FROM_PYTHON):  # Its time goes to Python's own code.
                function.attributes.update(["noinline", "optnone"])
        super().add_ir_module(module)

    def add_linking_library(self, library: Any) -> None:
        if not linking.is_long(library):
            super().add_linking_library(library)

    def finalize(self) -> None:
        self.size += sum(map(linking.size_of, set(self._linking_libraries)))
        self.is_emitted |= self.may_be_long and self.size > linking.WORTH_EMITTING
        super().finalize()

    def _optimize_functions(self, module: Any) -> None:
        """Not one by one, since the whole is optimised at the end."""
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if self.is_emitted:
            _optimise(self._final_module, self._codegen._tm)

    def _finalize_final_module(self) -> None:
        """If deferred, emit only the variables where numba stores each function's environment."""
        whole: Any = self._final_module  # type: ignore[has-type]
        if not self.is_emitted:
            variables = (v for v in whole.global_variables if v.linkage == binding.Linkage.common)
            self._final_module = binding.parse_assembly("\n".join(map(str, variables)))
            self._final_module.triple = whole.triple
        super()._finalize_final_module()
        self._final_module = whole


def _optimise(module: Any, machine: Any) -> None:
    """What it calls is made private, so that LLVM may inline it, or drop unused arguments.

    Code with a `prange` keeps numba's atomic reference counts.
    """
    if all(function.name != "numba_parallel_for" for function in module.functions):
        module.link_in(binding.parse_assembly(runtime.source()))
    for function in module.functions:
        is_runtime = function.name in runtime.NAMES and not function.is_declaration
        if is_runtime or function.linkage == binding.Linkage.linkonce_odr:
            function.linkage = binding.Linkage.internal
    tuning = binding.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    passes = binding.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
