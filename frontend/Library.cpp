// The free functions of the library that are known by name, and the conditions
// under which each is. Any other call is inlined like one of the user's own.
#include "frontend/Importer.h"

using namespace clang;

namespace stencil::frontend {

/// Whether an expression assigns or increments anything.
static bool assigns(const Expr *expression) {
  return contains(expression, [](const Stmt *part) {
    const auto *inner = dyn_cast<Expr>(part);
    std::optional<BinaryForm> binary = inner ? asBinary(inner) : std::nullopt;
    return (inner && asIncrement(inner)) ||
           (binary && BinaryOperator::isAssignmentOp(binary->kind));
  });
}

/// The compiler's hints, which do nothing but evaluate their arguments.
std::optional<Operand> Importer::callHint(const CallExpr *call,
                                          StringRef name) {
  const Expr *first = call->getArg(0);
  if (name == "assume")
    return Operand();
  // As without optimisation, only a constant expression counts.
  if (name == "constant_p")
    return integer(first->getType()->isArithmeticType() &&
                       first->isEvaluatable(ast),
                   convertType(call->getType()));
  if (name == "prefetch") {
    if (assigns(first))
      discard(first->IgnoreParenCasts());
    return Operand();
  }
  if (name != "expect" && name != "expect_with_probability" &&
      name != "assume_aligned")
    return std::nullopt;
  Operand value = valueOf(first);
  for (const Expr *other : llvm::drop_begin(call->arguments()))
    discard(other);
  return value;
}

/// The functions of namespace std.
std::optional<Operand> Importer::callUtility(const CallExpr *call,
                                             const FunctionDecl *callee,
                                             StringRef name) {
  unsigned count = call->getNumArgs();
  const Expr *first = call->getArg(0);
  QualType type = first->getType();
  auto isOneOf = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };

  if (count == 1 &&
      isOneOf({"move", "forward", "as_const", "addressof", "__addressof"}))
    return place(first);
  if (name == "swap" && count == 2 && first->isGLValue()) {
    // Containers exchange their memory, whatever their elements are.
    bool isArray = shapeOf(type) == Shape::Array;
    if (shapeOf(type) != Shape::Container && !isArray &&
        (!isMemberwise(type) || runsOwnCode(callee)))
      return std::nullopt;
    Address left = place(first), right = place(call->getArg(1));
    if (isArray)
      applyToElements(callee, ElementOperation::Swap, {left, right}, type,
                      index(1));
    else
      exchange(left, right, type);
    return Operand();
  }
  if (name == "get" && shapeOf(type) == Shape::Array) {
    const TemplateArgument &position =
        callee->getTemplateSpecializationArgs()->get(0);
    return subscript(place(first), type,
                     index(position.getAsIntegral().getExtValue()));
  }
  bool isList = containerKindOf(type) == ContainerKind::List;
  if (shapeOf(call->getType()) == Shape::Scalar &&
      ((isOneOf({"min", "max"}) && count == (isList ? 1 : 2)) ||
       (name == "clamp" && count == 3))) {
    // An enum may have its own `<`.
    if (runsOwnCode(callee) || needsIdentity(call) ||
        llvm::any_of(call->arguments(), [&](const Expr *argument) {
          return needsIdentity(argument);
        }))
      return std::nullopt;
    return callMinMax(call, name);
  }
  if (isOneOf({"make_unique", "make_unique_for_overwrite"}))
    return evaluateMakeUnique(call, callee);
  if (name == "make_shared")
    refuseAllocation();
  return callAlgorithm(call, callee, name);
}

std::optional<Operand> Importer::callLibrary(const CallExpr *call,
                                             const FunctionDecl *callee,
                                             StringRef name) {
  unsigned count = call->getNumArgs();
  if (count == 0)
    return std::nullopt;
  auto isOneOf = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };

  // Another C library may have a `move`, a `fill` or an `expect`.
  bool isCxx =
      callee->isInStdNamespace() || callee->getName().starts_with("__builtin_");
  std::optional<Operand> result;
  if (isComplex(call->getArg(0)->getType()) || isComplex(call->getType()))
    result = callComplex(call, name);
  if (!result && isCxx)
    result = callHint(call, name);
  if (!result && isCxx)
    result = callUtility(call, callee, name);
  if (result)
    return result;

  if (isOneOf({"memcpy", "memmove", "memset"}) && count == 3)
    return callMemory(call, name);
  if (name == "free") {
    release(pointer(call->getArg(0)));
    return Operand();
  }
  if (isOneOf({"malloc", "calloc", "realloc", "aligned_alloc", "alloca"}))
    refuseAllocation();
  if (isOneOf({"exit", "abort"}))
    refuse("a kernel cannot end the program",
           "set a flag instead, and test it after the region");
  return callMath(call, name);
}

} // namespace stencil::frontend
