stencil_library(StencilTool CLANG SOURCES CompileCommand.cpp Tool.cpp LINK StencilDriver)
set(clang ${LLVM_TOOLS_BINARY_DIR}/clang)
execute_process(COMMAND ${clang} -print-resource-dir OUTPUT_VARIABLE resources
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
configure_file(Installation.h.in Installation.h)

add_executable(stencil-translate StencilTranslate.cpp)
target_link_libraries(stencil-translate
                      PRIVATE StencilTool StencilFrontend)
install(TARGETS stencil-translate)
