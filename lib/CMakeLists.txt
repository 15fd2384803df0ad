find_package(Threads REQUIRED)

add_library(rfclass STATIC
  thread_pool.cc dispatch.cc engine.cc filter_methods.cc resample.cc snapshot_method.cc spectra.cc)
target_include_directories(rfclass PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(rfclass PUBLIC Threads::Threads)
set_target_properties(rfclass PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
# Fused multiply-adds would make its result depend on the processor.
set_source_files_properties(resample.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

file(GLOB dsp_sources CONFIGURE_DEPENDS dsp/*.cc)
target_sources(rfclass PRIVATE ${dsp_sources})
set_source_files_properties(${dsp_sources} PROPERTIES COMPILE_OPTIONS
  "-O3;-ffp-contract=fast;-fno-math-errno;-fno-trapping-math;-Wno-psabi")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set_property(SOURCE ${dsp_sources} APPEND PROPERTY COMPILE_OPTIONS -mtune=skylake)
endif()

# Builds simd/ for one instruction set. Further arguments are its compiler flags.
function(add_kernels name lanes registers)
  set(target rfclass_${name})
  add_library(${target} OBJECT simd/kernels.cc)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(${target} PRIVATE
    RFCLASS_ISA=${name} RFCLASS_LANES=${lanes} RFCLASS_REGISTERS=${registers})
  target_compile_options(${target} PRIVATE -O3 -ffp-contract=fast -fno-math-errno ${ARGN})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_sources(rfclass PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  # The tuning is explicit because conda's own flags would have unaligned loads split in two.
  add_kernels(avx512 16 32 -mavx512f -mavx512dq -mfma -mtune=skylake-avx512
              -mprefer-vector-width=512)
  add_kernels(avx2 8 16 -mavx2 -mfma -mtune=skylake)
  add_kernels(portable 4 16)
  target_compile_definitions(rfclass PRIVATE RFCLASS_X86_KERNELS)
else()
  add_kernels(portable 4 32)  # NEON, on aarch64
endif()
