# The CMake package that users find, and the Debian package that CPack makes.
include(CMakePackageConfigHelpers)

set(package_dir ${PROJECT_BINARY_DIR}/lib/cmake/Stencil)
configure_file(cmake/StencilConfig.cmake ${package_dir}/StencilConfig.cmake COPYONLY)
# A project that asks for an earlier release works with this one.
write_basic_package_version_file(${package_dir}/StencilConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${package_dir} DESTINATION lib/cmake)
install(DIRECTORY docs examples DESTINATION share/doc/${PROJECT_NAME})
install(FILES README.md DESTINATION share/doc/${PROJECT_NAME})
install(FILES LICENSE DESTINATION share/doc/${PROJECT_NAME} RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The stencil-translate developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runs C and C++ stencil loops on Cerebras wafers")
set(CPACK_PACKAGE_DESCRIPTION
    "A Clang tool and plugin that translate marked loop nests into CSL, with a
runtime and a simulator of the WSE-2 and WSE-3.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
# Beside the shared libraries: Clang's headers, and the Python release that the
# stand-in for the SDK was compiled for.
math(EXPR next_python "${Python3_VERSION_MINOR} + 1")
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "clang-${LLVM_VERSION_MAJOR}, pkg-config, python3-numpy, python3 (>= 3.${Python3_VERSION_MINOR}), python3 (<< 3.${next_python})")
include(CPack)
