stencil_library(StencilPluginAction CLANG OBJECT SOURCES Plugin.cpp LINK StencilDriver)

add_library(stencil-clang MODULE)
target_link_libraries(stencil-clang PRIVATE StencilPluginAction StencilFrontend)

configure_file(Libraries.h.in Libraries.h)
add_library(StencilPlugin MODULE PluginLoader.cpp)
target_link_libraries(StencilPlugin PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(StencilPlugin PROPERTIES PREFIX "")
add_dependencies(StencilPlugin stencil-clang)

install(TARGETS StencilPlugin stencil-clang DESTINATION lib)
