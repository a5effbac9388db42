# The engine with recorder.c between its callers and these functions of the machine.
set(wrapped machine_run core_set_flag core_wait_flag core_wait_queue_flag core_set_library_flag
    core_wait_library_flag core_fence core_barrier core_cross_set core_cross_wait core_cross_wait_on
    core_lock_buffer core_unlock_buffer core_post core_receive)
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_library(recorder MODULE recorder.c)
target_link_libraries(recorder PRIVATE engine)
target_link_options(recorder PRIVATE ${wrapped})

add_executable(replay replay.c)
target_link_libraries(replay PRIVATE engine)
set_target_properties(replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
