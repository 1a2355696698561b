// Source text that reaches the host's objects from where the region starts.
#ifndef STENCIL_FRONTEND_HOST_HOSTPLACE_H
#define STENCIL_FRONTEND_HOST_HOSTPLACE_H

#include "frontend/Types.h"

#include <string>

namespace stencil::frontend {

/// A type as it can be written anywhere after its declaration.
std::string spellType(clang::QualType type, const clang::ASTContext &ast);

/// An object of the host program. It is named where the language allows, and
/// otherwise reached by its address.
class HostPlace {
public:
  static HostPlace named(std::string expression, const clang::ASTContext &ast) {
    return {std::move(expression), true, ast};
  }
  static HostPlace of(const clang::ValueDecl *variable);
  /// The object that an expression points at.
  static HostPlace at(llvm::StringRef address, clang::QualType type,
                      const clang::ASTContext &ast);

  /// A place of the given type, `bytes` on from this one.
  HostPlace atOffset(int64_t bytes, clang::QualType type) const;
  /// `user` is the function whose access rights apply.
  HostPlace member(const Member &member, const clang::FunctionDecl *user) const;
  HostPlace element(int64_t position, clang::QualType type) const;
  /// The array that this pointer, reference or iterator points into.
  HostPlace pointee(clang::QualType pointer) const;
  /// The result of calling a member function.
  HostPlace call(llvm::StringRef method) const;
  /// The parts of a container. One that has no name must have the usual layout.
  HostPlace dataOf(clang::QualType container) const;
  HostPlace sizeOf(clang::QualType container) const;
  static bool hasUsualLayout(clang::QualType container);
  /// A statement that exchanges the elements of two containers.
  std::string swapWith(const HostPlace &other, clang::QualType owner) const;

  /// As a `void *`.
  std::string address() const;
  /// As a `void *`: where the first element of this array is.
  std::string start() const;
  /// As an lvalue, if it is a scalar, a pointer or a container.
  std::string value(clang::QualType type) const;
  /// A statement that sets a scalar, or sets a pointer to a `void *`.
  std::string assign(clang::QualType type, llvm::StringRef from) const;

  bool isNamed() const { return hasName; }
  const std::string &getText() const { return text; }

private:
  HostPlace(std::string text, bool hasName, const clang::ASTContext &ast)
      : text(std::move(text)), hasName(hasName), ast(&ast) {}

  /// A postfix expression: the object, or else its address as a `char *`.
  std::string text;
  bool hasName;
  const clang::ASTContext *ast;
};

/// The member function that gives a container's pointer.
llvm::StringRef dataMethodOf(clang::QualType container);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_HOSTPLACE_H
