find_package(LLVM 22.1 REQUIRED CONFIG)
find_package(MLIR REQUIRED CONFIG)
find_package(Clang REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR} ${MLIR_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# A pyenv interpreter earlier on PATH would lack Debian's NumPy.
set(Python3_EXECUTABLE /usr/bin/python3 CACHE FILEPATH "Python interpreter")
find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
