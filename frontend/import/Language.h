// The compiler's flags and pragmas that change what a program means.
//
// Most need nothing here:
//  - Those that set a type or a layout (-funsigned-char, -fshort-enums,
//    -fpack-struct, -m32) show in the AST's types.
//  - -ffp-eval-method and single-precision constants show as its casts and
//    literals, and the extensions as nodes that are refused.
//  - -ffast-math and its parts, -ffp-contract, -fcx-limited-range and
//    -fstrict-enums only allow more answers. -fno-strict-aliasing and
//    -fwrapv-pointer define casts and addresses that are refused anyway.
//  - Under -fno-builtin a function of the library is still known by its header,
//    and one that the program defines is inlined.
//  - -frounding-math lets a program change the rounding mode. A region cannot,
//    and the launch checks the mode that it finds.
#ifndef STENCIL_FRONTEND_IMPORT_LANGUAGE_H
#define STENCIL_FRONTEND_IMPORT_LANGUAGE_H

#include "clang/AST/Expr.h"

namespace stencil::frontend {

/// Whether the operators are those of C and C++, and the code is the host's.
bool isPlainLanguage(const clang::LangOptions &language);

/// Whether overflow in this type is undefined, and so may be taken not to
/// occur.
bool neverOverflows(clang::QualType type, const clang::LangOptions &language);

/// False under `#pragma STDC FENV_ROUND` for any other direction.
bool roundsToNearest(const clang::Expr *operation,
                     const clang::LangOptions &language);

/// What the program asked to be told about this operation, and will not be;
/// empty if nothing. The values that it computes are right.
llvm::StringRef unreportedFaultOf(const clang::Expr *operation,
                                  const clang::LangOptions &language);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_LANGUAGE_H
