cmake_minimum_required(VERSION 3.18)
project(gr-rfclass LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
include(cmake/InstallLocations.cmake)

add_subdirectory(lib)
add_subdirectory(python/rfclass/bindings)

install(DIRECTORY grc/ DESTINATION "${RFCLASS_DATA_DIR}/gnuradio/grc/blocks")
install(DIRECTORY examples/ DESTINATION "${RFCLASS_DATA_DIR}/gnuradio/examples/rfclass")
install(PROGRAMS apps/train_from_capture.py DESTINATION "${RFCLASS_BIN_DIR}")

# A wheel gets the Python package and the command from pyproject.toml.
if(NOT SKBUILD)
  install(DIRECTORY python/rfclass/ DESTINATION "${RFCLASS_PACKAGE_DIR}"
          PATTERN bindings EXCLUDE PATTERN __pycache__ EXCLUDE)
  configure_file(cmake/rfclass.in rfclass @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/rfclass" DESTINATION "${RFCLASS_BIN_DIR}")
endif()
