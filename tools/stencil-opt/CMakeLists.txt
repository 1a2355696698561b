add_executable(stencil-opt StencilOpt.cpp)
target_link_libraries(stencil-opt PRIVATE StencilLowering)
install(TARGETS stencil-opt)
