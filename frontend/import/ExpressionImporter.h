// Evaluates expressions. One of a kind that is not known here is an error.
#ifndef STENCIL_FRONTEND_IMPORT_EXPRESSIONIMPORTER_H
#define STENCIL_FRONTEND_IMPORT_EXPRESSIONIMPORTER_H

#include "frontend/import/ImportParts.h"

namespace stencil::frontend {

constexpr unsigned kMaxExpressionDepth = 1000;
/// Counted after inlining.
constexpr unsigned kMaxExpressions = 300'000;

class ExpressionImporter {
public:
  explicit ExpressionImporter(const ImportParts &parts)
      : ast(parts.ast), uses(parts.uses), context(parts.context), ir(parts.ir),
        extents(parts.extents), tree(parts.tree), pointers(parts.pointers),
        storage(parts.storage), aggregates(parts.aggregates),
        variables(parts.variables), complexes(parts.complexes),
        initialisers(parts.initialisers), calls(parts.calls),
        statements(parts.statements), library(parts.library),
        sites(parts.sites) {}

  std::optional<Operand> evaluateConstant(const Expr *expression);
  [[noreturn]] void refuse(const Expr *expression);
  /// Keeps only the effects of an assert's test.
  void dropAssertion(const Expr *test);
  /// The scalar or pointer that an expression of either category holds.
  Operand valueOf(const Expr *expression);
  Value scalar(const Expr *expression) { return valueOf(expression).scalar; }
  Address pointer(const Expr *expression) {
    return valueOf(expression).address;
  }
  /// Where it is; a value is put in a temporary.
  Address place(const Expr *expression);
  Value condition(const Expr *expression);
  Value indexOf(const Expr *expression);
  void discard(const Expr *expression);
  /// Evaluates an operand now, and gives `use` an expression for its result.
  Operand evaluateFirst(const Expr *operand,
                        function_ref<Operand(const Expr *)> use);
  /// The same, with a value from elsewhere.
  Operand withValue(const Expr *operand, Operand value,
                    function_ref<Operand(const Expr *)> use);

private:
  /// Counts one more level of an expression against the limits.
  llvm::SaveAndRestore<unsigned> descend();
  Operand evaluateWith(const clang::OpaqueValueExpr *standIn,
                       const Expr *operand, function_ref<Operand()> use);
  /// A scalar or a pointer, or else where the object is.
  Operand evaluate(const Expr *expression);
  Operand evaluateNode(const Expr *expression);
  Operand evaluateCast(const clang::CastExpr *cast);
  Address evaluateSubscript(const clang::ArraySubscriptExpr *access,
                            bool mayBeEnd);
  Address evaluateMember(const clang::MemberExpr *access);
  Operand evaluateUnary(const clang::UnaryOperator *unary);
  Operand evaluateBinary(const Expr *expression, const BinaryForm &binary);
  Operand evaluateOnPointers(const Expr *expression, const BinaryForm &binary);
  void checkEscape(const Address &place, const Expr *value);
  Operand evaluateAssignment(const Expr *expression, const BinaryForm &binary);
  Operand evaluateIncrement(const Expr *expression, const IncrementForm &form);
  Operand evaluateConditional(const clang::AbstractConditionalOperator *choice,
                              bool wantsValue);
  /// Half-precision arithmetic as the host does it: in float, rounded once.
  Value evaluateInFloat(const Expr *expression);

  clang::ASTContext &ast;
  const Uses &uses;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  Aggregates &aggregates;
  VariableImporter &variables;
  ComplexImporter &complexes;
  InitialiserImporter &initialisers;
  CallImporter &calls;
  StatementImporter &statements;
  StandardLibrary &library;
  HostSites &sites;

  llvm::SmallDenseMap<const Expr *, Operand> standIns;
  unsigned expressionCount = 0, expressionDepth = 0;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORT_EXPRESSIONIMPORTER_H
