configure_file(stencil-self-test ${PROJECT_BINARY_DIR}/bin/stencil-self-test COPYONLY)
configure_file(self_test.c ${PROJECT_BINARY_DIR}/share/stencil-translate/self_test.c COPYONLY)
install(PROGRAMS stencil-self-test DESTINATION bin)
install(FILES self_test.c DESTINATION share/stencil-translate)
