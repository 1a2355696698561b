// Each file has its own copy of every type. These match them up.
#ifndef STENCIL_FRONTEND_PROGRAM_SAMETYPE_H
#define STENCIL_FRONTEND_PROGRAM_SAMETYPE_H

#include "frontend/Types.h"

namespace stencil::frontend {

/// Whether two types, perhaps of two files, differ in no more than qualifiers.
/// A struct that a file only declares goes by its name.
bool isSameType(clang::QualType left, clang::QualType right);

/// Whether a call that was checked against `declared` suits `defined`.
bool isPassedAlike(clang::QualType declared, clang::QualType defined);

/// The member of `record` that stands for `member`, which belongs to the same
/// struct as another file sees it.
Member counterpartIn(clang::QualType record, const Member &member);
const clang::CXXMethodDecl *counterpartIn(clang::QualType record,
                                          const clang::CXXMethodDecl *method);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_PROGRAM_SAMETYPE_H
