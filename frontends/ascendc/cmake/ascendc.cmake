# ascendc_library and its kin. A library of kernels is an ordinary C++ target whose compiler is
# started through `cubevec cc`, so the project needs no other language.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")
include(GNUInstallDirs)

function(cubevec_kernel_target target type)
  cubevec_check_soc_version(architecture)
  if(NOT ARGN)
    message(FATAL_ERROR "cubevec: the kernel library ${target} has no source files")
  endif()
  add_library(${target} ${type} ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  # The vendor builds kernels as a project apart, which the folder's options do not reach.
  set_target_properties(${target} PROPERTIES
    CXX_COMPILER_LAUNCHER "sh;${CUBEVEC_ASCEND_HOME}/cmake/compile.sh;${CUBEVEC_COMMAND}"
    COMPILE_OPTIONS "--chip=${SOC_VERSION};--aclrtlaunch;-Wno-error"
    CXX_STANDARD 17
    POSITION_INDEPENDENT_CODE ON
    LINK_OPTIONS "LINKER:-Bsymbolic-functions" # as `cubevec cc -shared` links
    LINK_LIBRARIES host_intf_pub
    INTERFACE_LINK_LIBRARIES host_intf_pub)
endfunction()

# A step of its own, because Ninja compiles a program while its libraries are still being compiled.
function(cubevec_launch_headers target folder)
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" configuration)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${configuration}}")
  set(index 0)
  foreach(source ${ARGN})
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME)
    math(EXPR index "${index} + 1")
    set(stamp "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/launchers-${index}.ii")
    set(depfile_flags "")
    set(depfile "")
    if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.20)
      set(depfile_flags -MD -MQ "${stamp}" -MF "${stamp}.d")
      set(depfile DEPFILE "${stamp}.d")
    endif()
    add_custom_command(
      OUTPUT "${stamp}"
      COMMAND sh "${CUBEVEC_ASCEND_HOME}/cmake/compile.sh" "${CUBEVEC_COMMAND}" "${CMAKE_CXX_COMPILER}"
              ${flags} -std=gnu++17
              "$<$<NOT:$<STREQUAL:${definitions},>>:-D$<JOIN:${definitions},;-D>>"
              "$<$<NOT:$<STREQUAL:${includes},>>:-I$<JOIN:${includes},;-I>>"
              "$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>" "--aclrtlaunch=${folder}"
              ${depfile_flags} -E "${source}" -o "${stamp}"
      DEPENDS "${source}"
      ${depfile}
      COMMENT "Writing the aclrtlaunch headers of ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    set_source_files_properties("${stamp}" PROPERTIES HEADER_FILE_ONLY ON)
    target_sources(${target} PRIVATE "${stamp}")
  endforeach()
endfunction()

function(ascendc_library target)
  set(sources ${ARGN})
  set(type STATIC)
  if(ARGC GREATER 1 AND ARGV1 MATCHES "^(STATIC|SHARED)$")
    list(POP_FRONT sources type)
  endif()
  cubevec_kernel_target(${target} ${type} ${sources})
  set(folder "${CMAKE_BINARY_DIR}/include/${target}")
  file(MAKE_DIRECTORY "${folder}")
  cubevec_launch_headers(${target} "${folder}" ${sources})
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  if(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY AND NOT CMAKE_ARCHIVE_OUTPUT_DIRECTORY)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib"
                                               ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
  endif()
  install(TARGETS ${target} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}"
                            ARCHIVE DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  install(DIRECTORY "${folder}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endfunction()

# The file has the vendor's name, but it is a shared library, for aclrtBinaryLoadFromFile.
function(ascendc_fatbin_library target)
  cubevec_kernel_target(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX .o
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/fatbin/${target}")
  install(TARGETS ${target} LIBRARY DESTINATION "fatbin/${target}")
endfunction()

# In these three the word PRIVATE may be left out; a second scope word after it does no harm.
function(ascendc_compile_definitions target)
  target_compile_definitions(${target} PRIVATE ${ARGN})
endfunction()

function(ascendc_include_directories target)
  target_include_directories(${target} PRIVATE ${ARGN})
endfunction()

# One compiler does both the host's part and the kernel's.
function(ascendc_compile_options target)
  set(options ${ARGN})
  list(FILTER options EXCLUDE REGEX "^-forward-options-to-host-compiler$")
  target_compile_options(${target} PRIVATE ${options})
endfunction()
