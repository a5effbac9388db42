cmake_minimum_required(VERSION 3.18)

file(STRINGS include/cubevec/cubevec.h version_line REGEX "#define CUBEVEC_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(cubevec VERSION ${version} LANGUAGES C)

option(CUBEVEC_WERROR "Make warnings errors" OFF)
option(CUBEVEC_DEVELOP "Build the tests and benchmarks" OFF)
set(CUBEVEC_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
include(GNUInstallDirs)

# The build folder has the shape of an installation, so its command works where it is.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
file(GLOB public_headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS include/cubevec/*.h)
foreach(header ${public_headers})
  configure_file(include/${header} ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR}/${header} COPYONLY)
endforeach()

# Results must be the same bits on every host, so the compiler may not fuse or reorder arithmetic.
# Nothing reads errno or the exception flags, and keeping them would stop loops being vectorised.
add_compile_options(-ffp-contract=off -fno-fast-math -fno-math-errno -fno-trapping-math -Wall -Wextra
                    -Wshadow -Wstrict-prototypes $<$<BOOL:${CUBEVEC_WERROR}>:-Werror>)
set(sanitize_flags "")
if(CUBEVEC_SANITIZE)
  set(sanitize_flags -fsanitize=${CUBEVEC_SANITIZE} -fno-sanitize-recover=all)
  add_compile_options(${sanitize_flags} -g1) # lines are enough, and build much sooner
  add_link_options(${sanitize_flags})
endif()

# ---- The engine ----

set(layers base numeric compute compute/portable chip report state isa registers machine check timing timing/page runtime simt ir easyasc interpret emit device api)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  # With its generic tuning GCC clears every struct with `rep stos`, which stalls what reads it.
  add_compile_options($<$<C_COMPILER_ID:GNU>:-mtune=skylake>)
  list(APPEND layers compute/avx2)
  file(GLOB avx2_sources CONFIGURE_DEPENDS src/compute/avx2/*.c)
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
  add_compile_definitions(CUBEVEC_AVX2)
  list(APPEND layers compute/avx512)
  file(GLOB avx512_sources CONFIGURE_DEPENDS src/compute/avx512/*.c)
  set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS
                              "-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl;-mfma;-mf16c")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND layers compute/neon)
  add_compile_definitions(CUBEVEC_NEON)
endif()
# Pairing neighbouring scalars into vectors stalls these on every call: the loads span two stores.
file(GLOB scalar_sources src/isa/*.c src/registers/*.c src/machine/*.c src/check/*.c
                         src/interpret/run_function.c src/api/register*.c src/api/kernel.c src/api/simt.c)
set_source_files_properties(${scalar_sources} PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
# A loop over a register or a mask has a few laps, and GCC's -O2 would spend half its time counting.
file(GLOB short_loops CONFIGURE_DEPENDS src/registers/*.c src/api/register*.c src/compute/*/register*.c)
set_property(SOURCE ${short_loops} APPEND PROPERTY COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-fpeel-loops>)

# Do not add -mtls-dialect=gnu2 for the calls in api/: before glibc 2.40 its slow path, which any
# dlopen can bring on, spoils the vector registers that hold their arguments.

list(TRANSFORM layers REPLACE "(.+)" "src/\\1/*.c")
file(GLOB engine_sources CONFIGURE_DEPENDS ${layers})

include(cmake/page.cmake)
embed_page(${PROJECT_BINARY_DIR}/page_opening.c)

add_library(engine OBJECT ${engine_sources} ${PROJECT_BINARY_DIR}/page_opening.c)
target_include_directories(engine PUBLIC include src)
target_compile_definitions(engine PUBLIC _GNU_SOURCE)
target_compile_options(engine PRIVATE -fno-semantic-interposition -ftree-vectorize)
target_link_libraries(engine PUBLIC Threads::Threads m)

# It has one name: a wheel holds no symlinks, so a second name would be a second engine. The version
# is on its symbols, so that the loader refuses a program that was built for another.
add_library(cubevec SHARED $<TARGET_OBJECTS:engine>)
file(CONFIGURE OUTPUT cubevec.map CONTENT "CUBEVEC_${PROJECT_VERSION} { global: cv_*; };\n")
target_link_options(cubevec PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/cubevec.map
                                    LINKER:-z,nodelete) # its signal handlers stay installed

# An archive ignores visibility. One object with its hidden symbols made local keeps the engine's
# inner names from clashing with a program's.
add_custom_command(
  OUTPUT cubevec.o
  COMMAND ${CMAKE_LINKER} -r -o cubevec.o $<TARGET_OBJECTS:engine>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden cubevec.o
  DEPENDS engine $<TARGET_OBJECTS:engine>
  COMMAND_EXPAND_LISTS)
add_library(cubevec_static STATIC cubevec.o)
set_target_properties(cubevec_static PROPERTIES OUTPUT_NAME cubevec LINKER_LANGUAGE C)

foreach(library cubevec cubevec_static)
  target_link_libraries(${library} PRIVATE Threads::Threads m)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  add_library(cubevec::${library} ALIAS ${library})
endforeach()

# ---- The command ----

file(GLOB cli_sources CONFIGURE_DEPENDS src/cc/*.c src/cli/*.c)
add_executable(command ${cli_sources})
set_target_properties(command PROPERTIES OUTPUT_NAME cubevec)
target_link_libraries(command PRIVATE engine ${CMAKE_DL_LIBS})
add_dependencies(command cubevec cubevec_static)
string(REPLACE ";" " " sanitize_words "${sanitize_flags}")
target_compile_definitions(command PRIVATE
  CUBEVEC_INCLUDE_FROM_BIN="../${CMAKE_INSTALL_INCLUDEDIR}"
  CUBEVEC_LIB_FROM_BIN="../${CMAKE_INSTALL_LIBDIR}"
  CUBEVEC_BUILD_FLAGS="${sanitize_words}")

include(cmake/install.cmake)
include(cmake/ascendcl.cmake)
add_subdirectory(frontends/ascendc)
add_subdirectory(frontends/python)

if(CUBEVEC_DEVELOP)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
