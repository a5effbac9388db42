# Every installed file finds the others by relative paths, so the prefix can be moved.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cubevec)

install(TARGETS command DESTINATION bin)
install(TARGETS cubevec cubevec_static EXPORT cubevec-targets DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/cubevec DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT cubevec-targets NAMESPACE cubevec:: DESTINATION ${package_dir})

write_basic_package_version_file(cubevec-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/cubevec-config.cmake ${PROJECT_BINARY_DIR}/cubevec-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH prefix_from_pkgconfig /prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig /prefix)
configure_file(cmake/cubevec.pc.in cubevec.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cubevec.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
