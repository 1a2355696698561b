# find_package(Stencil) gives the target Stencil::runtime and this function:
#
#   stencil_offload(<target> [SOURCES <file>...] [OPTIONS <option>...])
#
# It offloads the regions of the target's C and C++ sources, or of those named.
# They are one program, so a region may call what another of them defines.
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
  list(APPEND options "out=${out}" "p=${CMAKE_BINARY_DIR}")
  list(TRANSFORM options PREPEND "-fplugin-arg-stencil-")
  # Another target may compile the same file as it is.
  foreach(flag IN ITEMS "-fplugin=${prefix}/lib/StencilPlugin.so" ${options})
    set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_OPTIONS
                 "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,${target}>:${flag}>")
  endforeach()
  set_property(SOURCE "${source}" APPEND PROPERTY OBJECT_DEPENDS
               "${prefix}/lib/libstencil-clang.so")
endfunction()

# One command translates all the sources, since they are one program.
function(_stencil_use_tool target sources prefix out options)
  set(out "${out}/sources")
  file(MAKE_DIRECTORY "${out}")
  set(inputs "")
  set(hosts "")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM LAST_ONLY stem)
    cmake_path(GET source EXTENSION LAST_ONLY extension)
    set(input "${source}")
    # Sources in different folders may share a name.
    if("${out}/${stem}.host${extension}" IN_LIST hosts)
      string(MD5 folder "${source}")
      string(SUBSTRING ${folder} 0 8 folder)
      set(stem "${stem}-${folder}")
      set(input "${out}/${stem}${extension}")
      file(CONFIGURE OUTPUT "${input}" CONTENT "#include \"@source@\"\n" @ONLY)
    endif()
    set(host "${out}/${stem}.host${extension}")
    list(APPEND inputs "${input}")
    list(APPEND hosts "${host}")
    foreach(name COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
      get_property(value SOURCE "${source}" PROPERTY ${name})
      set_property(SOURCE "${host}" PROPERTY ${name} ${value})
    endforeach()
  endforeach()
  list(GET hosts 0 first)
  add_custom_command(OUTPUT ${hosts}
    COMMAND "${prefix}/bin/stencil-translate" ${inputs} -o "${out}" ${options}
            -p "${CMAKE_BINARY_DIR}" -- -MD -MF "${first}.d" -MQ "${first}"
    DEPENDS ${sources} "${prefix}/bin/stencil-translate"
            "${CMAKE_BINARY_DIR}/compile_commands.json"
    DEPFILE "${first}.d"
    COMMENT "Translating the sources of ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE ${hosts})
endfunction()

# Lists in compile_commands.json the sources of a target, and of the project's
# libraries that it links, so that a region can call into those.
function(_stencil_export_libraries target)
  set(waiting ${target})
  set(seen "")
  while(waiting)
    list(POP_FRONT waiting library)
    string(REGEX REPLACE "^\\$<(LINK_ONLY|BUILD_INTERFACE):(.*)>$" "\\2" library "${library}")
    if(NOT TARGET "${library}" OR library IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${library})
    get_property(original TARGET ${library} PROPERTY ALIASED_TARGET)
    if(original)
      set(library ${original})
    endif()
    set_property(TARGET ${library} PROPERTY EXPORT_COMPILE_COMMANDS ON)
    foreach(name LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
      get_property(linked TARGET ${library} PROPERTY ${name})
      list(APPEND waiting ${linked})
    endforeach()
  endwhile()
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
  set(offloaded "")
  set(others "")
  foreach(entry IN LISTS entries)
    cmake_path(ABSOLUTE_PATH entry NORMALIZE OUTPUT_VARIABLE source)
    if(entry MATCHES "\\.(c|cc|cpp|cxx|C)$" AND (NOT named OR source IN_LIST named))
      list(APPEND offloaded "${source}")
    else()
      list(APPEND others "${entry}")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES offloaded)

  if(NOT offloaded)
    message(FATAL_ERROR "stencil_offload: '${target}' has no such C or C++ source yet")
  endif()
  list(REMOVE_ITEM named ${offloaded})
  if(named)
    message(FATAL_ERROR "stencil_offload: '${named}' is not a C or C++ source of '${target}'")
  endif()

  # The translator takes each file's flags from compile_commands.json, and looks
  # there for definitions. Libraries may yet be added, so this waits for the end.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
                            CALL _stencil_export_libraries [[${target}]])")
  list(LENGTH offloaded count)
  set(language CXX)
  if(offloaded MATCHES "\\.c$")
    set(language C)
  endif()
  # Under the plugin, each compile would parse the others' sources again.
  if(count EQUAL 1 AND "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}"
                       MATCHES "^Clang 22\\.")
    _stencil_use_plugin(${target} "${offloaded}" "${prefix}" "${out}" "${arg_OPTIONS}")
  else()
    set_property(TARGET ${target} PROPERTY SOURCES "${others}")
    _stencil_use_tool(${target} "${offloaded}" "${prefix}" "${out}" "${arg_OPTIONS}")
  endif()
  # As a property, this suits both signatures of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Stencil::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
               $<LINK_ONLY:Stencil::runtime>)
endfunction()
