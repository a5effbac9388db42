add_executable(isa_driver driver.c steps.c)
target_link_libraries(isa_driver PRIVATE engine)

add_executable(test_a5_kernel a5_kernel.c)
target_link_libraries(test_a5_kernel PRIVATE cubevec)
add_test(NAME a5_kernel COMMAND test_a5_kernel)
