#include "frontend/import/Objects.h"

#include "llvm/Support/FormatVariadic.h"

namespace stencil::frontend {

std::string Object::reachability() const {
  if (!parent || !parent->host)
    return "";
  std::string test = parent->reachability();
  bool isPointedAt =
      parent->type.isNull() && !parent->parent->type->isReferenceType();
  auto require = [&](const std::string &more) {
    test += (test.empty() ? "" : " && ") + more;
  };
  if (isPointedAt)
    require(parent->host->start() + " != 0");
  if (!guard.empty())
    require("(" + guard + ")");
  return test;
}

std::string Object::ifReachable(llvm::StringRef expression,
                                llvm::StringRef otherwise) const {
  std::string test = reachability();
  if (test.empty() || expression.empty())
    return expression.str();
  return llvm::formatv("({0} ? {1} : {2})", test, expression, otherwise);
}

} // namespace stencil::frontend
