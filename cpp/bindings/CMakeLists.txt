find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# Eigen fixes its instruction set when it is compiled, so each gets a module of its own. In one
# binary, the linker could hand a shared std:: function compiled for AVX to the baseline.
function(add_kernels instruction_set)
  set(module _kernels_${instruction_set})
  pybind11_add_module(${module} MODULE NO_EXTRAS module.cpp)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${module} PRIVATE latentfit::latentfit)
  target_compile_options(${module} PRIVATE ${ARGN})
  target_compile_definitions(${module} PRIVATE
    LATENTFIT_MODULE=${module}
    LATENTFIT_INSTRUCTION_SET="${instruction_set}"
    LATENTFIT_VERSION="${PROJECT_VERSION}"
    LATENTFIT_EIGEN_VERSION="${Eigen3_VERSION}"
    LATENTFIT_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
  if(MSVC)
    target_compile_options(${module} PRIVATE /bigobj /utf-8)
  else()
    target_compile_options(${module} PRIVATE -Wall -Wextra $<$<BOOL:${LATENTFIT_WERROR}>:-Werror>)
  endif()
  install(TARGETS ${module} DESTINATION latentfit)
endfunction()

add_kernels(baseline)

include(CheckCXXSourceCompiles)
check_cxx_source_compiles("int main() { return __x86_64__ && __GNUC__; }" LATENTFIT_X86_64)
if(LATENTFIT_X86_64)
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl -mprefer-vector-width=512)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # It warns of the undefined vectors inside its own AVX-512 header.
    target_compile_options(_kernels_avx512 PRIVATE -Wno-maybe-uninitialized -Wno-uninitialized)
  endif()
endif()
