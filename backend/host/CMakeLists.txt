stencil_library(StencilLaunchText SOURCES LaunchText.cpp)
