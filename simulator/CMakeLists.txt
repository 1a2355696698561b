add_library(CslSimulator INTERFACE)
target_link_libraries(CslSimulator INTERFACE LLVM)
