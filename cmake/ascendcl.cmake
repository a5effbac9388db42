# libascendcl, and the toolkit's other library names, which all lead to it and to the engine.
set(ascend_home ${CMAKE_INSTALL_LIBDIR}/cubevec/ascend)

file(GLOB acl_sources CONFIGURE_DEPENDS src/acl/*.c)
# The engine hides these parts, which keep no state, so the library takes a copy of them.
set(parts "src/(chip/[a-z0-9_]+|base/(system|text|vec))[.]c[.]o$")
add_library(ascendcl SHARED ${acl_sources} "$<FILTER:$<TARGET_OBJECTS:engine>,INCLUDE,${parts}>")
target_include_directories(ascendcl PRIVATE src frontends/ascendc/include)
target_compile_definitions(ascendcl PRIVATE _GNU_SOURCE)
target_link_libraries(ascendcl PRIVATE cubevec Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(ascendcl PRIVATE LINKER:-z,nodelete) # the engine calls back into it
set_target_properties(ascendcl PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ascend_home}/lib64
  INSTALL_RPATH "$ORIGIN/../../.." BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ascendcl DESTINATION ${ascend_home}/lib64)
add_dependencies(command ascendcl)

# Linker scripts. As archives, they are never what the dynamic loader finds for a real library.
foreach(name acl_rt ascend_dump ascendalog ascendc_runtime c_sec error_manager graph graph_base mmpa
             platform profapi register runtime tiling_api unified_dlog)
  set(script ${PROJECT_BINARY_DIR}/${ascend_home}/lib64/lib${name}.a)
  file(CONFIGURE OUTPUT ${script} CONTENT "INPUT(-lascendcl -l:../../../libcubevec.so)\n")
  install(FILES ${script} DESTINATION ${ascend_home}/lib64)
endforeach()

# So that the one folder of headers that build scripts know is enough.
foreach(header ${public_headers})
  configure_file(include/${header} ${PROJECT_BINARY_DIR}/${ascend_home}/include/${header} COPYONLY)
endforeach()
install(DIRECTORY include/cubevec DESTINATION ${ascend_home}/include)
