// Picks the model for a free function, and checks the conditions under which it
// is exact.
#include "frontend/stdlib/StandardLibrary.h"

#include "frontend/import/Aggregates.h"
#include "frontend/import/ComplexImporter.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/stdlib/Algorithms.h"
#include "frontend/stdlib/Heap.h"
#include "frontend/stdlib/MathFunctions.h"
#include "frontend/stdlib/StandardCode.h"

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
std::optional<Operand> StandardLibrary::callHint(const CallExpr *call,
                                                 StringRef name) {
  const Expr *first = call->getArg(0);
  if (name == "assume")
    return Operand();
  // As without optimisation, only a constant expression counts.
  if (name == "constant_p")
    return ir.integer(first->getType()->isArithmeticType() &&
                          first->isEvaluatable(ast),
                      ir.convertType(call->getType()));
  if (name == "prefetch") {
    if (assigns(first))
      expressions.discard(first->IgnoreParenCasts());
    return Operand();
  }
  if (name != "expect" && name != "expect_with_probability" &&
      name != "assume_aligned")
    return std::nullopt;
  Operand value = expressions.valueOf(first);
  for (const Expr *other : llvm::drop_begin(call->arguments()))
    expressions.discard(other);
  return value;
}

/// The functions of namespace std.
std::optional<Operand> StandardLibrary::callUtility(const CallExpr *call,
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
    return expressions.place(first);
  if (name == "swap" && count == 2 && first->isGLValue()) {
    // Containers exchange their memory, whatever their elements are.
    bool isArray = shapeOf(type) == Shape::Array;
    if (shapeOf(type) != Shape::Container && !isArray &&
        (!isMemberwise(type) || runsOwnCode(callee)))
      return std::nullopt;
    Address left = expressions.place(first),
            right = expressions.place(call->getArg(1));
    if (isArray)
      algorithms.applyToElements(callee, ElementOperation::Swap, {left, right},
                                 type, ir.index(1));
    else
      aggregates.exchange(left, right, type);
    return Operand();
  }
  if (name == "get" && shapeOf(type) == Shape::Array) {
    const TemplateArgument &position =
        callee->getTemplateSpecializationArgs()->get(0);
    return pointers.subscript(expressions.place(first), type,
                              ir.index(position.getAsIntegral().getExtValue()));
  }
  bool isList = containerKindOf(type) == ContainerKind::List;
  if (shapeOf(call->getType()) == Shape::Scalar &&
      ((isOneOf({"min", "max"}) && count == (isList ? 1 : 2)) ||
       (name == "clamp" && count == 3))) {
    // An enum may have its own `<`.
    if (runsOwnCode(callee) || tree.needsIdentity(call) ||
        llvm::any_of(call->arguments(), [&](const Expr *argument) {
          return tree.needsIdentity(argument);
        }))
      return std::nullopt;
    return mathFunctions.callMinMax(call, name);
  }
  if (isOneOf({"make_unique", "make_unique_for_overwrite"}))
    return heap.evaluateMakeUnique(call, callee);
  if (name == "make_shared")
    heap.refuseAllocation();
  return algorithms.call(call, callee, name);
}

std::optional<Operand> StandardLibrary::call(const CallExpr *call,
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
    result = complexes.call(call, name);
  if (!result && isCxx)
    result = callHint(call, name);
  if (!result && isCxx)
    result = callUtility(call, callee, name);
  if (result)
    return result;

  if (isOneOf({"memcpy", "memmove", "memset"}) && count == 3)
    return algorithms.callMemory(call, name);
  if (name == "free") {
    heap.release(expressions.pointer(call->getArg(0)));
    return Operand();
  }
  if (isOneOf({"malloc", "calloc", "realloc", "aligned_alloc", "alloca"}))
    heap.refuseAllocation();
  if (isOneOf({"exit", "abort"}))
    context.needHost("a kernel cannot end the program",
                     "set a flag instead, and test it after the region");
  return mathFunctions.call(call, name);
}

} // namespace stencil::frontend
