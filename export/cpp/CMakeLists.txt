# Alone, this builds the plugin. Under add_subdirectory, link against
# @NAME@Passes.

cmake_minimum_required(VERSION 3.20)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(@NAME@Passes LANGUAGES C CXX)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  set(is_alone TRUE)
endif()
if(NOT MLIR_INCLUDE_DIRS AND NOT TARGET MLIRIR)
  find_package(MLIR REQUIRED CONFIG)
endif()

add_library(@NAME@Passes OBJECT
  @SOURCES@
)
target_compile_features(@NAME@Passes PUBLIC cxx_std_17)
target_include_directories(@NAME@Passes INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_include_directories(@NAME@Passes SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
set_target_properties(@NAME@Passes PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(DEFINED LLVM_ENABLE_RTTI AND NOT LLVM_ENABLE_RTTI AND NOT MSVC)
  target_compile_options(@NAME@Passes PUBLIC -fno-rtti)
endif()

# The tool that loads the plugin has MLIR's symbols.
add_library(@NAME@Plugin MODULE @PLUGIN_SOURCES@)
target_link_libraries(@NAME@Plugin PRIVATE @NAME@Passes)
set_target_properties(@NAME@Plugin PROPERTIES PREFIX "")
if(NOT is_alone)
  set_target_properties(@NAME@Plugin PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
if(APPLE)
  target_link_options(@NAME@Plugin PRIVATE -undefined dynamic_lookup)
endif()
