# Gives the targets cubevec::cubevec (shared) and cubevec::cubevec_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/cubevec-targets.cmake)
