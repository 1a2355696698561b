// A switch becomes a chain of branches, each of which runs the statements from
// one label to the first jump.
#include "frontend/import/StatementImporter.h"

#include "frontend/host/HostSites.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/VariableImporter.h"

using namespace clang;

namespace stencil::frontend {

namespace {

/// A place where a switch's body can be entered.
struct SwitchEntry {
  SmallVector<const SwitchCase *, 1> labels;
  /// The variables that are in scope there, their initialisers skipped.
  SmallVector<const VarDecl *, 0> skipped;
  /// What runs from there, out to the end of the body.
  const Stmt *onward = nullptr;
};

class EntryFinder {
public:
  explicit EntryFinder(const ASTContext &ast) : ast(ast) {}

  std::vector<SwitchEntry> entries;
  /// A label whose way onward is not a sequence of statements.
  const Stmt *strayLabel = nullptr;

  void search(const Stmt *statement) {
    if (isa<SwitchStmt, LambdaExpr>(statement))
      return;
    if (isa<SwitchCase>(statement))
      return addEntry(statement);
    if (const auto *group = dyn_cast<DeclStmt>(statement))
      llvm::append_range(
          declared, llvm::map_range(llvm::make_filter_range(
                                        group->decls(), llvm::IsaPred<VarDecl>),
                                    llvm::CastTo<VarDecl>));
    SmallVector<const Stmt *> parts = partsOf(statement);
    if (isa<LabelStmt, AttributedStmt>(statement))
      return search(parts[0]);
    size_t outer = declared.size(), known = entries.size();
    rests.emplace_back();
    for (auto [position, part] : llvm::enumerate(parts)) {
      if (isa<CompoundStmt>(statement))
        rests.back() = ArrayRef(parts).drop_front(position + 1);
      search(part);
    }
    rests.pop_back();
    declared.truncate(outer);
    if (entries.size() > known && !isa<CompoundStmt, IfStmt>(statement))
      strayLabel = entries[known].labels.front();
  }

private:
  void addEntry(const Stmt *statement) {
    SwitchEntry &entry = entries.emplace_back();
    while (const auto *label = dyn_cast<SwitchCase>(statement)) {
      entry.labels.push_back(label);
      statement = label->getSubStmt();
    }
    entry.skipped.assign(declared);
    entry.onward = statement;
    for (ArrayRef<const Stmt *> rest : llvm::reverse(rests)) {
      SmallVector<Stmt *> block = {const_cast<Stmt *>(entry.onward)};
      while (!rest.empty() && !alwaysJumps(block.back()))
        block.push_back(const_cast<Stmt *>(rest.consume_front()));
      entry.onward = CompoundStmt::Create(ast, block, {}, {}, {});
    }
    search(statement);
  }

  const ASTContext &ast;
  SmallVector<const VarDecl *> declared;
  /// What follows in each enclosing block, outermost first.
  SmallVector<ArrayRef<const Stmt *>> rests;
};

} // namespace

void StatementImporter::importSwitch(const SwitchStmt *choice) {
  import(choice->getInit());
  import(choice->getConditionVariableDeclStmt());
  QualType type = choice->getCond()->getType();
  Value value = sites.number(choice->getCond());

  EntryFinder finder(ast);
  finder.search(choice->getBody());
  if (finder.strayLabel) {
    At at(ir, finder.strayLabel);
    context.refuse("a switch cannot jump into the middle of a loop in a region",
                   "write the loop plainly, without unrolling it");
  }

  SmallVector<std::pair<Value, const SwitchEntry *>> cases;
  const SwitchEntry *fallback = nullptr;
  for (const SwitchEntry &entry : finder.entries) {
    Value matches;
    for (const SwitchCase *label : entry.labels) {
      const auto *option = dyn_cast<CaseStmt>(label);
      if (!option) {
        fallback = &entry;
        continue;
      }
      auto test = [&](BinaryOperatorKind kind, const Expr *limit) {
        return ir.compare(
            kind, value,
            ir.convert(expressions.scalar(limit), limit->getType(), type),
            isSigned(type));
      };
      Value match = test(option->getRHS() ? BO_GE : BO_EQ, option->getLHS());
      if (option->getRHS())
        match =
            ir.arithmetic(BO_And, match, test(BO_LE, option->getRHS()), type);
      matches = matches ? ir.arithmetic(BO_Or, matches, match, type) : match;
    }
    if (matches)
      cases.emplace_back(matches, &entry);
  }

  auto enter = [&](const SwitchEntry *entry) {
    if (!entry)
      return;
    for (const VarDecl *variable : entry->skipped)
      variables.declare(variable, /*isSkipped=*/true);
    import(entry->onward);
  };
  auto importFrom = [&](auto &recurse, size_t position) -> void {
    if (position == cases.size())
      return enter(fallback);
    ir.emitIf(
        cases[position].first, [&] { enter(cases[position].second); },
        [&] { recurse(recurse, position + 1); });
  };
  importInScope({JumpScope::Kind::Switch, ir.getBlock()},
                [&] { importFrom(importFrom, 0); });
}

} // namespace stencil::frontend
