# Every build compiles the fuzzers, so that they keep up with what they call.
stencil_library(WordMutator OBJECT SOURCES WordMutator.cpp)

function(stencil_fuzzer name)
  cmake_parse_arguments(arg "CLANG" "" "SOURCES;LINK" ${ARGN})
  stencil_library(${name}-objects OBJECT ${ARGN})
  if(STENCIL_SANITIZE)
    add_executable(${name})
    # Clang would put libstdc++ before ASan's runtime, which must be loaded first.
    target_link_options(${name} PRIVATE -fsanitize=fuzzer -nostdlib++)
    target_link_libraries(${name} PRIVATE ${name}-objects WordMutator ${arg_LINK} stdc++)
  endif()
endfunction()

stencil_embed(../../simulator/Inputs/layout.csl ../../simulator/Inputs/support.csl)
stencil_fuzzer(fuzz-csl SOURCES CslFuzzer.cpp LINK CslSimulator)
stencil_fuzzer(fuzz-dialects SOURCES DialectFuzzer.cpp LINK StencilLowering)
stencil_fuzzer(fuzz-manifest SOURCES ManifestFuzzer.cpp LINK StencilLaunch)
stencil_fuzzer(fuzz-pragma CLANG SOURCES PragmaFuzzer.cpp LINK StencilFrontend)
