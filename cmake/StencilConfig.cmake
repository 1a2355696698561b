# find_package(Stencil) gives the target Stencil::runtime and this function:
#
#   stencil_offload(<target> [SOURCES <file>...] [OPTIONS <option>...])
#
# It offloads the regions of the target's C and C++ sources, or of those named.
# Options are written as for stencil-translate, each as one word. Call it in the
# folder that adds the target.
if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "The Stencil package needs CMake 3.21 or newer")
endif()
cmake_policy(VERSION 3.21)

if(NOT TARGET Stencil::runtime)
  get_filename_component(_stencil_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
  add_library(Stencil::runtime SHARED IMPORTED)
  set_target_properties(Stencil::runtime PROPERTIES
    IMPORTED_LOCATION "${_stencil_prefix}/lib/libstencil-runtime.so.1"
    INTERFACE_INCLUDE_DIRECTORIES "${_stencil_prefix}/include"
    STENCIL_PREFIX "${_stencil_prefix}")
  unset(_stencil_prefix)
endif()

function(_stencil_use_plugin target source prefix out options)
  list(TRANSFORM options REPLACE "^-+" "")
  list(APPEND options "out=${out}")
  list(TRANSFORM options PREPEND "-fplugin-arg-stencil-")
  # Another target may compile the same file as it is.
  foreach(flag IN ITEMS "-fplugin=${prefix}/lib/StencilPlugin.so" ${options})
    set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_OPTIONS
                 "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,${target}>:${flag}>")
  endforeach()
  set_property(SOURCE "${source}" APPEND PROPERTY OBJECT_DEPENDS
               "${prefix}/lib/libstencil-clang.so")
endfunction()

function(_stencil_use_tool target source prefix out options)
  cmake_path(GET source STEM LAST_ONLY stem)
  cmake_path(GET source EXTENSION LAST_ONLY extension)
  # Sources in different folders may share a name.
  string(MD5 folder "${source}")
  string(SUBSTRING ${folder} 0 8 folder)
  set(out "${out}/${stem}-${folder}")
  set(host "${out}/${stem}.host${extension}")
  # The tool finds the very flags that will compile the host source.
  set_property(TARGET ${target} PROPERTY EXPORT_COMPILE_COMMANDS ON)
  file(MAKE_DIRECTORY "${out}")
  add_custom_command(OUTPUT "${host}"
    COMMAND "${prefix}/bin/stencil-translate" "${source}" -o "${out}" ${options}
            -p "${CMAKE_BINARY_DIR}" -- -MD -MF "${host}.d" -MQ "${host}"
    DEPENDS "${source}" "${prefix}/bin/stencil-translate"
            "${CMAKE_BINARY_DIR}/compile_commands.json"
    DEPFILE "${host}.d"
    COMMENT "Translating ${stem}${extension}"
    VERBATIM)
  foreach(name COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    get_property(value SOURCE "${source}" PROPERTY ${name})
    set_property(SOURCE "${host}" PROPERTY ${name} ${value})
  endforeach()
  target_sources(${target} PRIVATE "${host}")
endfunction()

function(stencil_offload target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "stencil_offload: put '${arg_UNPARSED_ARGUMENTS}' after SOURCES or OPTIONS")
  endif()
  get_target_property(home ${target} SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "stencil_offload: call it in '${home}', which adds '${target}'")
  endif()
  set(named "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND named "${source}")
  endforeach()

  get_target_property(prefix Stencil::runtime STENCIL_PREFIX)
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}.stencil")
  get_property(entries TARGET ${target} PROPERTY SOURCES)
  set_property(TARGET ${target} PROPERTY SOURCES "")
  set(offloaded "")
  foreach(entry IN LISTS entries)
    cmake_path(ABSOLUTE_PATH entry NORMALIZE OUTPUT_VARIABLE source)
    if(entry MATCHES "\\.(c|cc|cpp|cxx|C)$" AND (NOT named OR source IN_LIST named))
      list(APPEND offloaded "${source}")
      set(language CXX)
      if(entry MATCHES "\\.c$")
        set(language C)
      endif()
      if(NOT "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}"
         MATCHES "^Clang 22\\.")
        _stencil_use_tool(${target} "${source}" "${prefix}" "${out}" "${arg_OPTIONS}")
        continue()
      endif()
      _stencil_use_plugin(${target} "${source}" "${prefix}" "${out}" "${arg_OPTIONS}")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY SOURCES "${entry}")
  endforeach()

  if(NOT offloaded)
    message(FATAL_ERROR "stencil_offload: '${target}' has no such C or C++ source yet")
  endif()
  list(REMOVE_ITEM named ${offloaded})
  if(named)
    message(FATAL_ERROR "stencil_offload: '${named}' is not a C or C++ source of '${target}'")
  endif()
  # As a property, this suits both signatures of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Stencil::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
               $<LINK_ONLY:Stencil::runtime>)
endfunction()
