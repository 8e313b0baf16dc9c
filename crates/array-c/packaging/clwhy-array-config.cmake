# Defines the targets clwhy::array and clwhy::array_static.
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)

if(NOT TARGET clwhy::array)
  get_filename_component(_clwhy_lib "${CMAKE_CURRENT_LIST_DIR}/../.." REALPATH)
  get_filename_component(_clwhy_include "${_clwhy_lib}/@TO_PREFIX@/include" ABSOLUTE)

  add_library(clwhy::array SHARED IMPORTED)
  set_target_properties(clwhy::array PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_clwhy_include}"
    INTERFACE_LINK_LIBRARIES OpenCL::OpenCL)
  if(WIN32)
    set_target_properties(clwhy::array PROPERTIES
      IMPORTED_LOCATION "${_clwhy_lib}/@TO_PREFIX@/bin/clwhy_array.dll"
      IMPORTED_IMPLIB "${_clwhy_lib}/clwhy_array.lib")
  else()
    set_target_properties(clwhy::array PROPERTIES
      IMPORTED_LOCATION "${_clwhy_lib}/libclwhy_array.so.0"
      IMPORTED_SONAME libclwhy_array.so.0)
  endif()

  add_library(clwhy::array_static STATIC IMPORTED)
  set_target_properties(clwhy::array_static PROPERTIES
    IMPORTED_LOCATION "${_clwhy_lib}/libclwhy_array.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_clwhy_include}"
    INTERFACE_LINK_LIBRARIES "OpenCL::OpenCL;@SYSTEM_LIBS@")

  unset(_clwhy_lib)
  unset(_clwhy_include)
endif()
