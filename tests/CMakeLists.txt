add_subdirectory(unit)
add_subdirectory(isa)
add_subdirectory(checks)
add_subdirectory(api)
