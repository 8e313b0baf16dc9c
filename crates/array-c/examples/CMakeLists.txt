cmake_minimum_required(VERSION 3.16)
project(clwhy_array_examples C)

find_package(clwhy-array 0.1 REQUIRED)

add_executable(large_array large_array.c)
target_link_libraries(large_array PRIVATE clwhy::array)

add_executable(stream stream.c)
target_link_libraries(stream PRIVATE clwhy::array_static)
