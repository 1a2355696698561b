# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where stencil-translate is installed>
cmake_minimum_required(VERSION 3.21)
project(membrane LANGUAGES CXX)

find_package(Stencil REQUIRED)

add_executable(membrane main.cpp membrane.cpp)
target_compile_features(membrane PRIVATE cxx_std_20)
stencil_offload(membrane SOURCES membrane.cpp OPTIONS --bind-at-launch --fabric=8x8)
