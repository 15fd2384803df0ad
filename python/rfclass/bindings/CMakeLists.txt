file(GLOB sources CONFIGURE_DEPENDS *.cc)
pybind11_add_module(_native ${sources} NO_EXTRAS)
target_link_libraries(_native PRIVATE rfclass)
install(TARGETS _native DESTINATION "${RFCLASS_PACKAGE_DIR}")
