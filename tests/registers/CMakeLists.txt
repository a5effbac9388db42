add_executable(register_driver driver.c)
target_link_libraries(register_driver PRIVATE engine)
