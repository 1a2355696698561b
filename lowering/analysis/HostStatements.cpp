#include "lowering/analysis/HostStatements.h"

#include "lowering/analysis/Aliases.h"

using namespace mlir;
using namespace stencil;

SmallVector<HostOp> stencil::hostStatementsIn(Operation *root) {
  SmallVector<HostOp> statements;
  root->walk([&](HostOp statement) { statements.push_back(statement); });
  return statements;
}

bool stencil::stopsIn(Operation *root) {
  return llvm::any_of(hostStatementsIn(root),
                      [](HostOp statement) { return !statement.getLogged(); });
}

bool stencil::hostMayWrite(Operation *root, Value buffer) {
  return llvm::any_of(hostStatementsIn(root), [&](HostOp statement) {
    return llvm::any_of(statement.getWrites(), [&](Value written) {
      return shareRoot(written, buffer);
    });
  });
}
