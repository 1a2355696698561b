add_library(OwnCodeOnly MODULE OwnCodeOnly.cpp)
target_precompile_headers(OwnCodeOnly REUSE_FROM ClangHeaders)
target_link_libraries(OwnCodeOnly PRIVATE clang-cpp LLVM)
