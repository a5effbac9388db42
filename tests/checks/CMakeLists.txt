# Programs that the pytest files beside this one run.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB fault_sources CONFIGURE_DEPENDS faults/*.c)
add_executable(fault_cases ${fault_sources})
target_compile_definitions(fault_cases PRIVATE _GNU_SOURCE)
add_executable(determinism determinism.c)
add_executable(random_programs random_programs.c)
add_executable(scattered scattered.c)
foreach(program fault_cases determinism random_programs scattered)
  target_link_libraries(${program} PRIVATE cubevec_static m)
endforeach()
add_executable(every_order every_order.c)

add_subdirectory(mutation)
