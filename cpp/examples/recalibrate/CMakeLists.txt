cmake_minimum_required(VERSION 3.18...4.1)
project(recalibrate LANGUAGES CXX)

set(LATENTFIT_SOURCE "" CACHE PATH "A checkout of latentfit, to use instead of an installed one")
if(LATENTFIT_SOURCE)
  add_subdirectory(${LATENTFIT_SOURCE} latentfit)
else()
  find_package(latentfit CONFIG REQUIRED)
endif()

add_executable(recalibrate recalibrate.cpp)
target_link_libraries(recalibrate PRIVATE latentfit::latentfit)
