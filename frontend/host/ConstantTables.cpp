#include "frontend/host/ConstantTables.h"

#include "frontend/host/HostView.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/regions/Uses.h"

using namespace clang;

namespace stencil::frontend {

/// A longer constant array is passed like any other, and spread over the PEs.
constexpr uint64_t kMaxConstantBytes = 16384;

std::optional<Address>
ConstantTables::constantVariable(const VarDecl *variable) {
  QualType type = variable->getType();
  const VarDecl *definition = nullptr;
  if (isa<ParmVarDecl>(variable) || variable->isWeak() || !isPlain(type) ||
      type->isVariablyModifiedType() ||
      !variable->getAnyInitializer(definition) ||
      definition->getInit()->isValueDependent() ||
      !uses.seemsUnmodified(variable) || facts.changedTables.contains(variable))
    return std::nullopt;
  // Coefficients that are not const stay run-time values.
  bool isIntegerTable = shapeOf(type) == Shape::Array &&
                        innermostOf(type)->isIntegralOrEnumerationType();
  if (!type.isConstant(ast) && !isIntegerTable)
    return std::nullopt;
  if (ast.getTypeSize(definition->getType()) / 8 > kMaxConstantBytes &&
      uses.isVisible(variable))
    return std::nullopt;
  const APValue *value = definition->evaluateValue();
  if (!value || !value->hasValue())
    return std::nullopt;
  if (type.isConstant(ast))
    return constantObject(definition, *value);
  // What is lent as const may still be changed, in this file or another.
  if (uses.isLent(variable) && uses.isVisible(variable))
    checkTable(definition, *value);
  else if ((variable->isStaticLocal() || &variable->getASTContext() != &ast) &&
           !uses.isNeverModified(variable))
    return std::nullopt;
  return constantObject(definition, *value, variable);
}

void ConstantTables::checkTable(const VarDecl *table, const APValue &value) {
  std::string bytes;
  auto append = [&](auto &recurse, const APValue &part, QualType type) -> void {
    if (shapeOf(type) == Shape::Array) {
      for (int64_t i = 0; i < *extentOf(type); ++i)
        recurse(recurse, *constantElement(part, i, ast), elementOf(type));
      return;
    }
    std::string number(ast.getTypeSizeInChars(type).getQuantity(), '\0');
    if (part.isInt())
      llvm::StoreIntToMemory(part.getInt().extOrTrunc(8 * number.size()),
                             reinterpret_cast<uint8_t *>(number.data()),
                             number.size());
    for (unsigned char byte : number)
      bytes += llvm::formatv("\\x{0:x-}", unsigned(byte));
  };
  append(append, value, table->getType());
  host.addCheck(
      table->getNameAsString(),
      llvm::formatv("__builtin_memcmp({0}, \"{1}\", {2})",
                    HostPlace::of(table).address(), bytes,
                    ast.getTypeSizeInChars(table->getType()).getQuantity()),
      0,
      "'" + table->getNameAsString() +
          "' was changed through a pointer or a reference to const, so "
          "the kernel has its old values; pass it without 'const'");
}

Address ConstantTables::constantObject(const ValueDecl *declaration,
                                       const APValue &value,
                                       const VarDecl *table) {
  Object &object = tree.makeObject(
      declaration->getType(),
      llvm::formatv("{0}", static_cast<const void *>(declaration)),
      declaration->getNameAsString());
  object.constant = &value;
  object.table = table;
  return tree.addressOf(object);
}

void ConstantTables::emitTable(Object &array) {
  SmallVector<Strand> strands = strandsOf(array.element);
  SmallVector<SmallVector<mlir::Attribute>> values(strands.size());
  auto flatten = [&](auto &recurse, const APValue &value, QualType type,
                     size_t strand) -> void {
    if (shapeOf(type) == Shape::Scalar) {
      values[strand].push_back(ir.convertConstant(value, type));
    } else if (shapeOf(type) == Shape::Array) {
      for (int64_t i = 0; i < *extentOf(type); ++i)
        recurse(recurse, *constantElement(value, i, ast), elementOf(type),
                strand);
    } else {
      SmallVector<Strand> own = strandsOf(type);
      bool isMixed = own.size() > 1;
      // In a struct of one kind of number, offsets count the padding too.
      auto padTo = [&, start = values[strand].size()](int64_t bytes) {
        if (!isMixed)
          values[strand].resize(
              start +
                  bytes / ast.getTypeSizeInChars(own[0].scalar).getQuantity(),
              ir.getZeroAttr(ir.convertType(own[0].scalar)));
      };
      for (auto [i, member] : llvm::enumerate(membersOf(type))) {
        padTo(member.byteOffset);
        size_t bases = value.getStructNumBases();
        recurse(recurse,
                i < bases ? value.getStructBase(i)
                          : value.getStructField(i - bases),
                member.type, strand);
        strand += isMixed ? strandsOf(member.type).size() : 0;
      }
      padTo(ast.getTypeSizeInChars(type).getQuantity());
    }
  };
  flatten(flatten, *array.constant, array.type, 0);

  for (auto [strand, elements] : llvm::zip(strands, values))
    array.buffers.push_back(ir.addTable(
        array.name + strand.suffix, ir.convertType(strand.scalar), elements));
}

} // namespace stencil::frontend
