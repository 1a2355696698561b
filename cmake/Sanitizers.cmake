# What the preset `sanitize` changes. See docs/internals/testing.md.
option(STENCIL_SANITIZE "Build under ASan and UBSan, and link the fuzzers" OFF)
if(NOT STENCIL_SANITIZE)
  return()
endif()

# The suite runs the same objects as the fuzzers, so coverage only counts edges.
add_compile_options(-gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS
                    -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
                    -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)

# Our libraries are loaded by programs that are not instrumented: users', Clang
# and Python. So the sanitizers' runtime is a shared library too.
execute_process(COMMAND ${CMAKE_CXX_COMPILER}
                        -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
                OUTPUT_VARIABLE asan_library OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET asan_library PARENT_PATH asan_folder)
add_link_options(-fsanitize=address,undefined -shared-libasan LINKER:-rpath,${asan_folder})

# It must be the first library that a process loads, so the tests find the
# compilers and Python through these wrappers.
function(stencil_wrap name program)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/with-asan.sh.in
                 ${PROJECT_BINARY_DIR}/with-asan/${name} @ONLY)
endfunction()
foreach(name cc c++ gcc g++)
  stencil_wrap(${name} /usr/bin/${name})
endforeach()
foreach(name clang clang++)
  stencil_wrap(${name} ${LLVM_TOOLS_BINARY_DIR}/${name})
  stencil_wrap(${name}-${LLVM_VERSION_MAJOR} ${LLVM_TOOLS_BINARY_DIR}/${name})
endforeach()
stencil_wrap(sdk-python ${Python3_EXECUTABLE})
stencil_wrap(devito-python ${PROJECT_BINARY_DIR}/devito-venv/bin/python)
