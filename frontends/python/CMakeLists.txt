# The package goes where `cubevec run` looks for it, or in a wheel to the top.
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "the wheel needs Python 3.10 or later, with its headers")
  endif()
  message(WARNING "no headers for Python 3.10 or later were found, so .py kernels will not run")
  return()
endif()

set(folder ${CMAKE_INSTALL_LIBDIR}/cubevec/python)
file(GLOB_RECURSE package RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.py *.pyi py.typed cubevec/*.h)
foreach(file ${package})
  configure_file(${file} ${PROJECT_BINARY_DIR}/${folder}/${file} COPYONLY)
endforeach()

file(GLOB bridge CONFIGURE_DEPENDS bridge/*.c)
add_library(python_module MODULE ${bridge})
target_link_libraries(python_module PRIVATE cubevec Python::Module Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(python_module PRIVATE ${PROJECT_SOURCE_DIR}/src)
file(RELATIVE_PATH bin_from_lib /prefix/${CMAKE_INSTALL_LIBDIR} /prefix/bin)
target_compile_definitions(python_module PRIVATE Py_LIMITED_API=0x030A0000
                                                 CUBEVEC_BIN_FROM_LIB="${bin_from_lib}")
set_target_properties(python_module PROPERTIES PREFIX "" OUTPUT_NAME _engine SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/cubevec
  INSTALL_RPATH "$ORIGIN/$<IF:$<BOOL:${SKBUILD}>,_prefix/${CMAKE_INSTALL_LIBDIR},../../..>"
  BUILD_WITH_INSTALL_RPATH ON)

install(FILES easyasc.py sitecustomize.py DESTINATION ${folder})
if(SKBUILD)
  install(TARGETS python_module DESTINATION ${SKBUILD_PLATLIB_DIR}/cubevec)
else()
  install(TARGETS python_module DESTINATION ${folder}/cubevec)
  install(DIRECTORY cubevec DESTINATION ${folder} PATTERN __pycache__ EXCLUDE)
endif()
