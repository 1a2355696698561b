stencil_embed(appliance.py relay.sh worker.py __stencil_launch.h)

add_library(StencilLaunch STATIC
            Cache.cpp CallerState.cpp Check.cpp Dialogue.cpp Environment.cpp
            EvaluateFormulas.cpp HostArray.cpp HostLink.cpp HostType.cpp
            KernelStore.cpp Launch.cpp LaunchStatements.cpp Manifest.cpp
            Overlap.cpp Owners.cpp PairRange.cpp Parcels.cpp Process.cpp
            Request.cpp SdkDevice.cpp SimDevice.cpp Support.cpp Tables.cpp
            Touches.cpp Windows.cpp)
target_link_libraries(StencilLaunch PUBLIC CslSimulator LLVM ${CMAKE_DL_LIBS})

add_library(stencil-runtime SHARED
            Interface.cpp MessageBuffers.cpp Steering.cpp TableFacts.cpp
            BoundEntries.cpp
            Team.cpp)
target_link_libraries(stencil-runtime PRIVATE StencilLaunch)
target_link_options(stencil-runtime PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(stencil-runtime PROPERTIES SOVERSION 1)

# The build folder has the shape of an installation, so tests can use it as one.
set(headers __stencil_launch.h stencil_runtime.h)
foreach(header IN LISTS headers)
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/${header} COPYONLY)
endforeach()
set(pkg_config_file ${PROJECT_BINARY_DIR}/lib/pkgconfig/stencil-runtime.pc)
configure_file(stencil-runtime.pc.in ${pkg_config_file} @ONLY)

install(TARGETS stencil-runtime DESTINATION lib)
install(FILES ${headers} DESTINATION include)
install(FILES ${pkg_config_file} DESTINATION lib/pkgconfig)
