add_executable(isa_driver driver.c steps.c)
target_link_libraries(isa_driver PRIVATE engine)
