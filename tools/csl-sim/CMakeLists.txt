add_executable(csl-sim CslSim.cpp)
target_link_libraries(csl-sim PRIVATE CslSimulator)
target_compile_definitions(csl-sim PRIVATE
                           CSL_SIM_PYTHON="${Python3_EXECUTABLE}"
                           STENCIL_VERSION="${PROJECT_VERSION}")
install(TARGETS csl-sim)

# What `csl-sim exec` offers in place of the SDK lies in lib/csl-sim, laid out
# alike in the build tree and in an installation.
set(stand_ins ${PROJECT_BINARY_DIR}/lib/csl-sim)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     bin/* python/*.py python/*.pyi)
foreach(file IN LISTS files)
  configure_file(${file} ${stand_ins}/${file} COPYONLY)
endforeach()
install(DIRECTORY bin python DESTINATION lib/csl-sim USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE PATTERN .mypy_cache EXCLUDE)

find_package(pybind11 REQUIRED CONFIG)
pybind11_add_module(csl_sim MODULE NO_EXTRAS PythonModule.cpp)
target_link_libraries(csl_sim PRIVATE CslSimulator)
set_target_properties(csl_sim PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${stand_ins}/python)
add_dependencies(csl-sim csl_sim)
install(TARGETS csl_sim DESTINATION lib/csl-sim/python)
