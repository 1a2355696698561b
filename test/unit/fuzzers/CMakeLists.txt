# Every build compiles the fuzzers, so that they keep up with what they call.

function(stencil_fuzzer name)
  stencil_library(${name}-objects OBJECT ${ARGN})
  if(STENCIL_SANITIZE)
    add_executable(${name})
    target_link_libraries(${name} PRIVATE ${name}-objects)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

stencil_fuzzer(fuzz-csl SOURCES CslFuzzer.cpp LINK CslSimulator)
stencil_fuzzer(fuzz-dialects SOURCES DialectFuzzer.cpp LINK StencilLowering)
stencil_fuzzer(fuzz-pragma CLANG SOURCES PragmaFuzzer.cpp LINK StencilFrontend)

# The runtime's library exports only its C interface.
set(manifest_sources HostType.cpp Manifest.cpp Support.cpp)
list(TRANSFORM manifest_sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
stencil_fuzzer(fuzz-manifest SOURCES ManifestFuzzer.cpp ${manifest_sources})
