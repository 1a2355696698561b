stencil_library(StencilTool CLANG SOURCES Tool.cpp LINK StencilDriver)

add_executable(stencil-translate StencilTranslate.cpp)
target_link_libraries(stencil-translate
                      PRIVATE StencilTool StencilFrontend)
install(TARGETS stencil-translate)
