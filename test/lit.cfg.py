# lit defines `config` before it runs this file.
# ruff: noqa: F821
import os

import lit.formats

config.name = "stencil-translate"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".c", ".cpp", ".csl", ".test"]
config.excludes = ["Inputs", "programs", "unit"]
# `scripts/test --quick` leaves out the folders that run many whole programs or
# need packages from PyPI, and any test that says `UNSUPPORTED: quick`.
if "quick" in lit_config.params:
    config.available_features.add("quick")
    config.excludes += ["devito", "end-to-end", "generator", "interop", "manual"]
    config.excludes += ["package", "speed"]
config.test_source_root = os.path.join(config.project_source_dir, "test")
config.test_exec_root = os.path.join(config.project_binary_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.project_binary_dir, "bin"),
        config.llvm_tools_dir,
        config.environment["PATH"],
    ]
)
config.environment["PKG_CONFIG_PATH"] = os.path.join(
    config.project_binary_dir, "lib", "pkgconfig"
)
# Only the preset `sanitize` makes this folder.
wrappers = os.path.join(config.project_binary_dir, "with-asan")
if os.path.isdir(wrappers):
    config.environment["PATH"] = wrappers + os.pathsep + config.environment["PATH"]
    config.environment["CSL_SIM_PYTHON"] = os.path.join(wrappers, "sdk-python")
    leaks = os.path.join(config.test_source_root, "leaks.txt")
    config.environment["LSAN_OPTIONS"] = f"print_suppressions=0:suppressions='{leaks}'"

compare = os.path.join(config.test_source_root, "end-to-end", "compare.py")
config.substitutions += [
    ("%compare", f"{config.python} {compare} --build %build"),
    ("%programs", os.path.join(config.test_source_root, "programs")),
    ("%python", config.python),
    ("%build", config.project_binary_dir),
    ("%root", config.project_source_dir),
]
