pybind11_add_module(_native module.cc)
install(TARGETS _native DESTINATION "${RFCLASS_PACKAGE_DIR}")
