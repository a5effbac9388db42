# A library that bench.py loads, so that cubevec and PyTorch are timed in one process.
add_library(workloads MODULE attention.c calls.c mmad.c races.c vectors.c)
target_link_libraries(workloads PRIVATE cubevec_static m)
set_target_properties(workloads PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

# A program, as a user's C kernel is: in a library that is loaded later, every register call would
# take longer to find its thread's variables.
add_executable(register_calls register_calls.c)
target_link_libraries(register_calls PRIVATE cubevec)
set_target_properties(register_calls PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(tiny tiny.c vectors.c)
target_link_libraries(tiny PRIVATE cubevec)
set_target_properties(tiny PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

# The kernels that chips/accuracy.py compares with the times of real chips.
add_executable(chips chips/main.c chips/add.c chips/banks.c chips/copy.c chips/gelu.c
                     chips/grouped.c chips/matmul.c chips/product.c)
target_link_libraries(chips PRIVATE cubevec_static m)
