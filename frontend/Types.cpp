#include "frontend/Types.h"

#include "clang/AST/RecordLayout.h"

using namespace clang;

namespace stencil::frontend {

static const ClassTemplateSpecializationDecl *specialisationOf(QualType type) {
  return dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      type->getAsCXXRecordDecl());
}

/// Empty for a class of the library that the program has specialised.
static StringRef standardName(QualType type) {
  const auto *record = specialisationOf(type);
  if (!record || !record->isInStdNamespace())
    return "";
  const CXXRecordDecl *pattern = record->getTemplateInstantiationPattern();
  if (!pattern && !record->isExplicitSpecialization())
    return record->getName();
  return record->getASTContext().getSourceManager().isInSystemHeader(
             (pattern ? pattern : record)->getLocation())
             ? record->getName()
             : "";
}

static const TemplateArgument &argumentOf(QualType type, unsigned position) {
  return specialisationOf(type)->getTemplateArgs()[position];
}

bool isIterator(QualType type) {
  const auto *record = specialisationOf(type);
  return record &&
         (record->getName() == "__normal_iterator" ||
          record->getName() == "__wrap_iter") &&
         argumentOf(type, 0).getAsType()->isPointerType();
}

ContainerKind containerKindOf(QualType type) {
  StringRef name = standardName(type);
  // std::vector<bool> packs its bits.
  if (name == "vector" && !argumentOf(type, 0).getAsType()->isBooleanType())
    return ContainerKind::Vector;
  return llvm::StringSwitch<ContainerKind>(name)
      .Case("span", ContainerKind::Span)
      .Case("initializer_list", ContainerKind::List)
      .Case("unique_ptr", ContainerKind::UniquePtr)
      .Cases({"shared_ptr", "__shared_ptr", "__shared_ptr_access"},
             ContainerKind::SharedPtr)
      .Default(ContainerKind::None);
}

bool isOwner(QualType type) {
  return llvm::is_contained({ContainerKind::Vector, ContainerKind::UniquePtr,
                             ContainerKind::SharedPtr},
                            containerKindOf(type));
}

bool hasSize(QualType container) {
  return llvm::is_contained(
      {ContainerKind::Vector, ContainerKind::Span, ContainerKind::List},
      containerKindOf(container));
}

bool isSigned(QualType type) {
  return type->isSignedIntegerOrEnumerationType();
}

static bool isScalar(QualType type) {
  if (type->isIntegralOrEnumerationType())
    return !type->isBitIntType() &&
           !type->isSpecificBuiltinType(BuiltinType::Int128) &&
           !type->isSpecificBuiltinType(BuiltinType::UInt128);
  return type->isFloat16Type() || type->isHalfType() ||
         type->isSpecificBuiltinType(BuiltinType::Float) ||
         type->isSpecificBuiltinType(BuiltinType::Double);
}

bool isComplex(QualType type) {
  const auto *complex = type->getAs<ComplexType>();
  return complex && (complex->getElementType()->isSpecificBuiltinType(
                         BuiltinType::Float) ||
                     complex->getElementType()->isDoubleType());
}

Shape shapeOf(QualType type) {
  if (isScalar(type))
    return Shape::Scalar;
  if (type->isPointerType() || type->isReferenceType() ||
      type->isNullPtrType() || isIterator(type))
    return Shape::Pointer;
  if (type->isArrayType() || standardName(type) == "array" || isComplex(type))
    return Shape::Array;
  if (containerKindOf(type) != ContainerKind::None)
    return Shape::Container;
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record || !(record = record->getDefinition()) || record->isUnion() ||
      llvm::is_contained<StringRef>({"basic_string", "vector", "function",
                                     "map", "unordered_map", "list", "deque",
                                     "valarray", "atomic"},
                                    standardName(type)))
    return Shape::Opaque;
  const auto *cxxRecord = dyn_cast<CXXRecordDecl>(record);
  return cxxRecord && cxxRecord->getNumVBases() ? Shape::Opaque : Shape::Record;
}

QualType elementOf(QualType type) {
  if (const ArrayType *array = type->getAsArrayTypeUnsafe())
    return array->getElementType();
  if (const auto *complex = type->getAs<ComplexType>())
    return complex->getElementType();
  if (!specialisationOf(type))
    return type->getPointeeType();
  QualType argument = argumentOf(type, 0).getAsType();
  if (isIterator(type))
    return argument->getPointeeType();
  return argument->isIncompleteArrayType() ? elementOf(argument) : argument;
}

std::optional<int64_t> extentOf(QualType array) {
  if (isComplex(array))
    return 2;
  if (standardName(array) == "array")
    return argumentOf(array, 1).getAsIntegral().getExtValue();
  if (const auto *constant =
          dyn_cast_or_null<ConstantArrayType>(array->getAsArrayTypeUnsafe()))
    return constant->getSExtSize();
  return std::nullopt;
}

std::optional<uint64_t> staticLengthOf(QualType container) {
  if (containerKindOf(container) != ContainerKind::Span ||
      argumentOf(container, 1).getAsIntegral().isMaxValue())
    return std::nullopt;
  return argumentOf(container, 1).getAsIntegral().getZExtValue();
}

const APValue *constantElement(const APValue &array, int64_t position,
                               const ASTContext &ast) {
  if (array.isComplexFloat())
    return new (ast) APValue(position ? array.getComplexFloatImag()
                                      : array.getComplexFloatReal());
  const APValue &all = array.isStruct() ? array.getStructField(0) : array;
  if (position < all.getArrayInitializedElts())
    return &all.getArrayInitializedElt(position);
  return all.hasArrayFiller() ? &all.getArrayFiller() : nullptr;
}

QualType innermostOf(QualType type) {
  return shapeOf(type) == Shape::Array ? innermostOf(elementOf(type)) : type;
}

SmallVector<Member> membersOf(QualType record) {
  const RecordDecl *definition = record->getAsRecordDecl()->getDefinition();
  ASTContext &ast = definition->getASTContext();
  const ASTRecordLayout &layout = ast.getASTRecordLayout(definition);
  SmallVector<Member> members;
  if (const auto *cxxRecord = dyn_cast<CXXRecordDecl>(definition))
    for (const CXXBaseSpecifier &base : cxxRecord->bases()) {
      const CXXRecordDecl *declaration = base.getType()->getAsCXXRecordDecl();
      CharUnits offset = base.isVirtual()
                             ? layout.getVBaseClassOffset(declaration)
                             : layout.getBaseClassOffset(declaration);
      members.push_back({declaration, base.getType(), offset.getQuantity()});
    }
  for (const FieldDecl *field : definition->fields())
    if (!field->isUnnamedBitField())
      members.push_back({field, field->getType(),
                         ast.toCharUnitsFromBits(
                                layout.getFieldOffset(field->getFieldIndex()))
                             .getQuantity()});
  return members;
}

Member memberOf(QualType record, const Decl *declaration) {
  return *llvm::find_if(membersOf(record), [&](const Member &member) {
    return declaresSameEntity(member.declaration, declaration);
  });
}

static SmallVector<Strand> strandsOfRecord(QualType record) {
  ASTContext &ast = record->getAsRecordDecl()->getASTContext();
  auto bytesOf = [&](QualType type) {
    return ast.getTypeSizeInChars(type).getQuantity();
  };
  SmallVector<Strand> strands;
  for (const Member &member : membersOf(record)) {
    SmallVector<Strand> inner = strandsOf(member.type);
    const auto *field = dyn_cast<FieldDecl>(member.declaration);
    if (inner.empty() || (field && field->isBitField()) ||
        (inner.size() > 1 && shapeOf(member.type) == Shape::Array))
      return {};
    if (inner.size() == 1)
      inner[0].run = bytesOf(member.type) / bytesOf(inner[0].scalar);
    for (Strand &strand : inner) {
      strand.byteOffset += member.byteOffset;
      if (field)
        strand.suffix = "." + field->getNameAsString() + strand.suffix;
      strands.push_back(std::move(strand));
    }
  }
  if (llvm::any_of(strands, [&](const Strand &strand) {
        return !ast.hasSameUnqualifiedType(strand.scalar, strands[0].scalar);
      }))
    return strands;
  if (strands.empty())
    return {};
  return {Strand{strands[0].scalar}};
}

SmallVector<Strand> strandsOf(QualType type) {
  type = innermostOf(type);
  if (shapeOf(type) == Shape::Scalar)
    return {Strand{type}};
  if (shapeOf(type) != Shape::Record)
    return {};
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (record && (record->isDynamicClass() || record->isLambda()))
    return {};
  return strandsOfRecord(type);
}

std::optional<TableShape> tableShapeOf(QualType element) {
  TableShape table{.data = element};
  while (!isPlain(table.data)) {
    Shape shape = shapeOf(table.data);
    if ((shape != Shape::Pointer && shape != Shape::Container) ||
        table.data->isNullPtrType())
      return std::nullopt;
    table.levels.push_back(table.data);
    table.data = elementOf(table.data);
  }
  if (!table.levels.empty() && strandsOf(table.data).size() > 1)
    return std::nullopt;
  return table;
}

mlir::Type convertScalar(QualType type, const ASTContext &ast,
                         mlir::MLIRContext *context) {
  if (type->isIntegralOrEnumerationType())
    return mlir::IntegerType::get(context, ast.getIntWidth(type));
  switch (ast.getTypeSize(type)) {
  case 16:
    return mlir::Float16Type::get(context);
  case 32:
    return mlir::Float32Type::get(context);
  default:
    return mlir::Float64Type::get(context);
  }
}

std::string hostTypeOf(QualType type, const ASTContext &ast) {
  if (type->hasBooleanRepresentation())
    return "bool";
  const char *kind = type->isFloatingType() ? "f" : isSigned(type) ? "i" : "u";
  return kind + std::to_string(ast.getTypeSize(type));
}

} // namespace stencil::frontend
