# Debian's Python looks here when the prefix is /usr.
set(folder lib/python3/dist-packages)
foreach(file stencil_devito.py stencil_devito.h)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${folder}/${file} COPYONLY)
  install(FILES ${file} DESTINATION ${folder})
endforeach()
