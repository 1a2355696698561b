// What the standard library's own definition of a function would run.
//
// The importer knows some of the library by name. Such a model is exact only
// while the definition calls nothing of the program's, such as an `operator=`
// or a `swap`. Clang has instantiated the definition and resolved its calls, so
// these functions read the answer from there.
#ifndef STENCIL_FRONTEND_STDLIB_STANDARDCODE_H
#define STENCIL_FRONTEND_STDLIB_STANDARDCODE_H

#include "clang/AST/DeclCXX.h"

namespace stencil::frontend {

/// Whether the C or C++ library, or the compiler, defines this function. One
/// that the program specialises, or that another library names alike, is not.
bool isStandard(const clang::FunctionDecl *function);

/// Whether `function` is, or leads to, code that the program's author wrote.
/// An allocator that does no more than allocate does not count.
bool runsOwnCode(const clang::FunctionDecl *function);

/// A function of an allocator or a deleter that `function` leads to, and that
/// does more than manage memory; null if there is none.
const clang::FunctionDecl *
findActiveAllocator(const clang::FunctionDecl *function);

enum class ElementOperation { DefaultConstruct, Construct, Assign, Swap };

/// The function by which `library` does this to an object of type `element`,
/// with another of that type; null if it calls none.
const clang::FunctionDecl *findOperation(const clang::FunctionDecl *library,
                                         ElementOperation operation,
                                         clang::QualType element);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_STDLIB_STANDARDCODE_H
