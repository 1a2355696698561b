# Compile settings, precompiled headers and helpers that every folder shares.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib" ${LLVM_LIBRARY_DIR})

# Debian's LLVM has no assertions, so the default build keeps ours.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  # libstdc++ 12's own stable_sort calls a function that it deprecates.
  add_compile_options(-Wno-deprecated-declarations)
  add_link_options(--ld-path=${LLVM_PREFIX}/bin/ld.lld)
endif()

include_directories(${PROJECT_SOURCE_DIR})
# As system headers, LLVM's and the generated ones are not linted.
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})

function(stencil_precompile name)
  set(source ${PROJECT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(${name} OBJECT ${source})
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

set(mlir_headers
    <llvm/ADT/MapVector.h> <llvm/ADT/SetVector.h> <llvm/ADT/StringSet.h>
    <llvm/ADT/TypeSwitch.h> <llvm/Support/FormatVariadic.h>
    <llvm/Support/JSON.h> <map> <set>
    <mlir/Analysis/Presburger/PresburgerRelation.h>
    <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Func/IR/FuncOps.h>
    <mlir/Dialect/Math/IR/Math.h> <mlir/Dialect/MemRef/IR/MemRef.h>
    <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/DialectImplementation.h>
    <mlir/IR/Dominance.h> <mlir/IR/IRMapping.h> <mlir/IR/Matchers.h>
    <mlir/IR/PatternMatch.h> <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h>
    <mlir/Transforms/GreedyPatternRewriteDriver.h>)
stencil_precompile(MlirHeaders ${mlir_headers})
stencil_precompile(ClangHeaders ${mlir_headers}
    <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/DeclTemplate.h>
    <clang/AST/DynamicRecursiveASTVisitor.h> <clang/AST/ExprCXX.h>
    <clang/AST/StmtVisitor.h> <clang/Frontend/CompilerInstance.h>
    <clang/Frontend/FrontendAction.h> <clang/Lex/Preprocessor.h>
    <clang/Rewrite/Core/Rewriter.h> <clang/Sema/Sema.h>)

# stencil_library(NAME [CLANG] [OBJECT] SOURCES ... [LINK ...])
# A part of the compiler. CLANG adds Clang's headers and library.
function(stencil_library name)
  cmake_parse_arguments(arg "CLANG;OBJECT" "" "SOURCES;LINK" ${ARGN})
  if(arg_OBJECT)
    add_library(${name} OBJECT ${arg_SOURCES})
  else()
    add_library(${name} STATIC ${arg_SOURCES})
  endif()
  if(arg_CLANG)
    target_precompile_headers(${name} REUSE_FROM ClangHeaders)
    target_link_libraries(${name} PUBLIC clang-cpp)
  else()
    target_precompile_headers(${name} REUSE_FROM MlirHeaders)
  endif()
  target_link_libraries(${name} PUBLIC ${arg_LINK} MLIR LLVM)
  add_dependencies(${name} stencil-generated)
endfunction()

add_custom_target(stencil-generated)

# stencil_dialect(STEM DIALECT): generates STEM{Dialect,Ops,...}.{h,cpp}.inc
# from STEM.td.
function(stencil_dialect stem dialect)
  set(LLVM_TARGET_DEFINITIONS ${stem}.td)
  mlir_tablegen(${stem}Dialect.h.inc -gen-dialect-decls -dialect=${dialect})
  mlir_tablegen(${stem}Dialect.cpp.inc -gen-dialect-defs -dialect=${dialect})
  mlir_tablegen(${stem}Ops.h.inc -gen-op-decls)
  mlir_tablegen(${stem}Ops.cpp.inc -gen-op-defs)
  mlir_tablegen(${stem}Enums.h.inc -gen-enum-decls)
  mlir_tablegen(${stem}Enums.cpp.inc -gen-enum-defs)
  mlir_tablegen(${stem}Attrs.h.inc -gen-attrdef-decls -attrdefs-dialect=${dialect})
  mlir_tablegen(${stem}Attrs.cpp.inc -gen-attrdef-defs -attrdefs-dialect=${dialect})
  mlir_tablegen(${stem}Types.h.inc -gen-typedef-decls -typedefs-dialect=${dialect})
  mlir_tablegen(${stem}Types.cpp.inc -gen-typedef-defs -typedefs-dialect=${dialect})
  add_public_tablegen_target(${stem}Generated)
  add_dependencies(stencil-generated ${stem}Generated)
endfunction()

# stencil_passes(GROUP): generates GROUPPasses.h.inc, with registerGROUPPasses(),
# from GROUPPasses.td.
function(stencil_passes group)
  set(LLVM_TARGET_DEFINITIONS ${group}Passes.td)
  mlir_tablegen(${group}Passes.h.inc -gen-pass-decls -name ${group})
  add_public_tablegen_target(${group}PassesGenerated)
  add_dependencies(stencil-generated ${group}PassesGenerated)
endfunction()
