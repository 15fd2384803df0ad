# Sets RFCLASS_PACKAGE_DIR, RFCLASS_DATA_DIR and RFCLASS_BIN_DIR, and finds pybind11.

function(ask_python result code)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "${code}" OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

ask_python(pybind11_hint "import pybind11; print(pybind11.get_cmake_dir())")
find_package(pybind11 CONFIG REQUIRED HINTS "${pybind11_hint}")

if(SKBUILD)
  set(RFCLASS_PACKAGE_DIR gnuradio/rfclass)
  set(RFCLASS_DATA_DIR "${SKBUILD_DATA_DIR}/share")
  set(RFCLASS_BIN_DIR "${SKBUILD_SCRIPTS_DIR}")
  return()
endif()

# By default install where this Python looks, so that the blocks import as well as show in GRC.
ask_python(python_prefix "import sysconfig; print(sysconfig.get_path('data'))")
ask_python(python_packages "import os, sysconfig as s
print(os.path.relpath(s.get_path('platlib'), s.get_path('data')))")
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  set(CMAKE_INSTALL_PREFIX "${python_prefix}" CACHE PATH "Install prefix" FORCE)
endif()
set(GR_PYTHON_DIR "${python_packages}" CACHE STRING "Python packages, relative to the prefix")
set(RFCLASS_PACKAGE_DIR "${GR_PYTHON_DIR}/gnuradio/rfclass")
set(RFCLASS_DATA_DIR share)
set(RFCLASS_BIN_DIR bin)
message(STATUS "Installing for ${Python_EXECUTABLE} into ${CMAKE_INSTALL_PREFIX}")
