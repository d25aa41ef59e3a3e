cmake_minimum_required(VERSION 3.18...4.1)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(latentfit VERSION ${version} LANGUAGES CXX)

option(LATENTFIT_PYTHON "Build the Python extension modules" OFF)
option(LATENTFIT_THREADS "Let the kernels start threads" ON)
option(LATENTFIT_WERROR "Treat warnings in the extension modules as errors" OFF)

# The suffix finds the Eigen that pip installs for the build, ahead of any on the system.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
endif()

add_library(latentfit INTERFACE)
add_library(latentfit::latentfit ALIAS latentfit)
target_compile_features(latentfit INTERFACE cxx_std_17)
target_include_directories(latentfit INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/runtime>
  $<INSTALL_INTERFACE:include>)
target_link_libraries(latentfit INTERFACE Eigen3::Eigen)
if(LATENTFIT_THREADS)
  find_package(Threads REQUIRED)
  target_link_libraries(latentfit INTERFACE Threads::Threads)
else()
  target_compile_definitions(latentfit INTERFACE LATENTFIT_NO_THREADS)
endif()

if(LATENTFIT_PYTHON)
  add_subdirectory(cpp/bindings)
  install(DIRECTORY cpp/include/ cpp/runtime/ DESTINATION latentfit/include)
else()
  include(CMakePackageConfigHelpers)
  set(package share/cmake/latentfit)
  configure_package_config_file(cpp/latentfitConfig.cmake.in latentfitConfig.cmake
    INSTALL_DESTINATION ${package})
  write_basic_package_version_file(latentfitConfigVersion.cmake
    COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
  install(DIRECTORY cpp/include/ cpp/runtime/ DESTINATION include)
  install(TARGETS latentfit EXPORT latentfitTargets)
  install(EXPORT latentfitTargets NAMESPACE latentfit:: DESTINATION ${package})
  install(FILES ${PROJECT_BINARY_DIR}/latentfitConfig.cmake
    ${PROJECT_BINARY_DIR}/latentfitConfigVersion.cmake DESTINATION ${package})
endif()
