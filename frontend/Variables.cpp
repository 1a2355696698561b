// Declares the region's variables, and brings in those of the host.
#include "frontend/Importer.h"

#include "frontend/Attributes.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/DeclOpenMP.h"

using namespace clang;

namespace stencil::frontend {

/// A longer constant array is passed like any other, and spread over the PEs.
constexpr uint64_t kMaxConstantBytes = 16384;

/// The field in which the lambda of an inlined call holds a variable, or `this`
/// if `variable` is null.
static const FieldDecl *captureOf(const Frame &frame,
                                  const ValueDecl *variable) {
  if (!frame.caller || !frame.self || !isLambdaCallOperator(frame.function))
    return nullptr;
  llvm::DenseMap<const ValueDecl *, FieldDecl *> fields;
  FieldDecl *self = nullptr;
  cast<CXXMethodDecl>(frame.function)
      ->getParent()
      ->getCaptureFields(fields, self);
  return variable ? fields.lookup(variable) : self;
}

Address Importer::variable(const ValueDecl *declaration) {
  if (const auto *function = dyn_cast<FunctionDecl>(declaration))
    return {.function = function};
  if (auto found = frame->variables.find(declaration);
      found != frame->variables.end())
    return found->second;
  // Clang's own name for a member or a value in an OpenMP directive.
  if (const auto *held = dyn_cast<OMPCapturedExprDecl>(declaration))
    return place(held->getInit());
  if (const auto *argument = dyn_cast<TemplateParamObjectDecl>(declaration);
      argument && isPlain(argument->getType()))
    return constantObject(argument, argument->getValue());
  if (const FieldDecl *field = captureOf(*frame, declaration))
    return member(*frame->self, ast.getCanonicalTagType(field->getParent()),
                  field);
  return hostVariable(declaration);
}

Address Importer::self() {
  if (frame->initialising)
    return *frame->initialising;
  if (const FieldDecl *field = captureOf(*frame, nullptr)) {
    Address held = member(*frame->self,
                          ast.getCanonicalTagType(field->getParent()), field);
    return field->getType()->isPointerType()
               ? load(held, field->getType()).address
               : held;
  }
  if (frame->self)
    return *frame->self;
  if (!hostVariables.contains(nullptr)) {
    const DeclContext *context = instance.function;
    while (isLambdaCallOperator(context))
      context = context->getParent()->getParent();
    const auto *method = dyn_cast<CXXMethodDecl>(context);
    if (!method || !method->isInstance())
      refuse("'this' cannot be reached from the region", "pass it by name");
    Object &object =
        makeObject(method->getFunctionObjectParameterType(), "this", "this");
    object.host = HostPlace::named("(*this)", ast);
    object.isIndirect = true;
    hostVariables[nullptr] = addressOf(object);
  }
  return hostVariables[nullptr];
}

std::optional<Address> Importer::constantVariable(const VarDecl *variable) {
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
  else if (variable->isStaticLocal() && !uses.isNeverModified(variable))
    return std::nullopt;
  return constantObject(definition, *value, variable);
}

void Importer::checkTable(const VarDecl *table, const APValue &value) {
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
  addCheck(
      table->getNameAsString(),
      llvm::formatv("__builtin_memcmp({0}, \"{1}\", {2})",
                    HostPlace::of(table).address(), bytes,
                    ast.getTypeSizeInChars(table->getType()).getQuantity()),
      0,
      "'" + table->getNameAsString() +
          "' was changed through a pointer or a reference to const, so "
          "the kernel has its old values; pass it without 'const'");
}

Address Importer::constantObject(const ValueDecl *declaration,
                                 const APValue &value, const VarDecl *table) {
  Object &object =
      makeObject(declaration->getType(),
                 llvm::formatv("{0}", static_cast<const void *>(declaration)),
                 declaration->getNameAsString());
  object.constant = &value;
  object.table = table;
  return addressOf(object);
}

Address Importer::hostVariable(const ValueDecl *declaration) {
  const Decl *canonical = declaration->getCanonicalDecl();
  if (auto found = hostVariables.find(canonical); found != hostVariables.end())
    return found->second;
  const auto *variable = dyn_cast<VarDecl>(declaration);
  std::string name = declaration->getNameAsString();

  refuseIf(unmodelledAttributeOf(declaration));
  std::optional<Address> address;
  inPrologue([&] {
    if (const auto *part = dyn_cast<BindingDecl>(declaration))
      address = followBinding(part);
    else if (variable)
      address = variable->getType()->isReferenceType()
                    ? followReference(variable)
                    : constantVariable(variable);
  });
  if (address)
    return hostVariables[canonical] = *address;

  if (variable ? !uses.isVisible(variable) : !isa<BindingDecl>(declaration))
    refuse("'" + name + "' cannot be named where the region starts",
           "declare it before the region, and hide it with no other '" + name +
               "'");
  QualType type = declaration->getType().getNonReferenceType();
  if (type.isVolatileQualified())
    refuse("'" + name + "' is volatile, and a kernel cannot watch it change",
           "copy it to a plain variable before the region");
  if (variable)
    checkExtents(variable);
  Object &object = makeObject(
      type, llvm::formatv("{0}", static_cast<const void *>(canonical)), name);
  object.host = HostPlace::of(declaration);
  object.variable = variable;
  object.isIndirect = !variable || variable->getType()->isReferenceType();
  inPrologue([&] { address = addressOf(object); });
  return hostVariables[canonical] = *address;
}

/// The extents of a variable-length array were fixed where it was declared. The
/// kernel works them out again, so the launch checks that they still hold.
void Importer::checkExtents(const VarDecl *variable) {
  std::string object = variable->getNameAsString();
  for (QualType type = variable->getType().getNonReferenceType();
       type->isVariablyModifiedType();
       type = elementOf(type), object += "[0]") {
    const VariableArrayType *array = ast.getAsVariableArrayType(type);
    if (!array || !array->getSizeExpr() ||
        isStableInteger(array->getSizeExpr()))
      continue;
    checkedExtents.insert(array->getSizeExpr());
    std::string size;
    llvm::raw_string_ostream stream(size);
    array->getSizeExpr()->printPretty(stream, nullptr, ast.getPrintingPolicy());
    addCheck(
        llvm::formatv("(length of {0} == {1})", object, size),
        llvm::formatv("sizeof({0}) == sizeof({0}[0]) * ({1})", object, size),
        1);
  }
}

void Importer::evaluateExtents(QualType type) {
  // A typedef has its own declaration, and `auto` copies another's type.
  for (; type->isVariablyModifiedType() && !type->getAs<TypedefType>() &&
         !isa<AutoType, TypeOfExprType, DecltypeType>(type);
       type = elementOf(type))
    if (const VariableArrayType *array = ast.getAsVariableArrayType(type);
        array && array->getSizeExpr()) {
      Value extent = indexOf(array->getSizeExpr());
      extents[array->getSizeExpr()] = extent;
    }
}

void Importer::declare(const VarDecl *variable, bool isSkipped) {
  At at(*this, variable->getLocation(), SourceRange());
  if (variable->hasExternalStorage())
    return;
  refuseIf(unmodelledAttributeOf(variable));
  if (std::optional<Address> constant = constantVariable(variable)) {
    frame->variables[variable] = *constant;
    return;
  }
  if (variable->isStaticLocal())
    refuse("the static variable '" + variable->getName() +
               "' keeps its value between runs of the region",
           "declare it before the region, or make it constexpr");
  evaluateExtents(variable->getType());
  bind(*frame, variable, isSkipped ? nullptr : variable->getInit());
  if (const auto *whole = dyn_cast<DecompositionDecl>(variable))
    for (const BindingDecl *part : whole->bindings()) {
      if (const VarDecl *holder = part->getHoldingVar())
        declare(holder);
      Address address = place(part->getBinding());
      frame->variables[part] = address;
    }
}

/// Whether destroying an object of this type runs any of the user's code.
static bool hasOwnDestructor(QualType type) {
  type = innermostOf(type);
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (!record || record->hasTrivialDestructor())
    return false;
  if (shapeOf(type) != Shape::Record)
    return shapeOf(type) == Shape::Opaque && !record->isInStdNamespace();
  const CXXDestructorDecl *destructor = record->getDestructor();
  const auto *body = dyn_cast_or_null<CompoundStmt>(
      destructor ? destructor->getBody() : nullptr);
  return (destructor && destructor->isUserProvided() &&
          !(body && body->body_empty())) ||
         llvm::any_of(membersOf(type), [](const Member &member) {
           return hasOwnDestructor(member.type);
         });
}

void Importer::checkDestructor(QualType type) {
  if (!isModelling && hasOwnDestructor(type))
    refuse("an object of type " + quote(type) +
               " has a destructor, so it cannot be created in a region",
           "create it before the region, and pass it by reference");
}

/// Gives a variable of `owner` its storage. `init` belongs to the current
/// frame.
void Importer::bind(Frame &owner, const VarDecl *variable, const Expr *init) {
  refuseIf(unmodelledAttributeOf(variable));
  QualType type = variable->getType();
  Address address;
  if (type->isReferenceType()) {
    address = place(init);
  } else {
    if (shapeOf(type) == Shape::Opaque)
      refuseType(type);
    checkDestructor(type);
    Object &object = makeLocal(type, variable, variable->getName());
    if (!uses.isNeverModified(variable) &&
        !ast.getSourceManager().isInSystemHeader(variable->getLocation()))
      facts.assigned.insert(object.key);
    owner.variables[variable] = address = addressOf(object);
    if (init)
      initialiseFrom(address, type, init);
  }
  owner.variables[variable] = address;
}

Value Importer::addArgument(Object &object, mlir::Type type, unsigned strand) {
  arguments.emplace_back(&object, strand);
  Frame outside{instance.function};
  llvm::SaveAndRestore inFrame(frame, &outside);
  return kernel.front().addArgument(type, convertLocation(object.firstUse));
}

/// The function that a pointer variable is given once and for all.
static const FunctionDecl *functionIn(const Object &pointer, const Uses &uses) {
  const VarDecl *variable = pointer.parent ? nullptr : pointer.variable;
  if (!variable || isa<ParmVarDecl>(variable) || !variable->getInit() ||
      !pointer.type->isFunctionPointerType() || !uses.isNeverModified(variable))
    return nullptr;
  const APValue *value = variable->evaluateValue();
  return value && value->isLValue()
             ? dyn_cast_or_null<FunctionDecl>(
                   value->getLValueBase().dyn_cast<const ValueDecl *>())
             : nullptr;
}

/// Gives a scalar or a pointer the value that it has when the region starts.
void Importer::open(Object &object) {
  if ((!object.host && !object.constant) || object.isOpen)
    return;
  // The prologue reads what the region's text does not mention.
  if (!isInPrologue && object.variable && !object.parent &&
      !object.isIndirect && !facts.bound.contains(object.key) &&
      (!object.slots.empty() || !uses.isLiveAtEntry(object.variable)))
    return;
  object.isOpen = true;

  inPrologue([&] {
    Operand value;
    if (object.constant) {
      value = arith::ConstantOp::create(
                  b, convertConstant(*object.constant, object.type))
                  .getResult();
    } else if (object.shape == Shape::Scalar) {
      mlir::Type type = convertType(object.type);
      object.assumed = sizeOf(object);
      value = object.assumed ? integer(*object.assumed, type)
                             : addArgument(object, type);
    } else if (std::optional<Address> original = followPointer(object)) {
      value = *original;
    } else if (const FunctionDecl *function = functionIn(object, uses);
               function && !isa<CXXMethodDecl>(function)) {
      value = Address{.function = function};
    } else {
      if (object.type->isNullPtrType() || object.type->isFunctionPointerType())
        refuse("the function that '" + object.name +
                   "' points at is not known when translating",
               "call it by its name, or pass it as a template argument");
      value = decay(addressOf(pointeeOf(object)));
    }
    llvm::SaveAndRestore forReal(isModelling, false);
    llvm::SaveAndRestore ownWrites(writes, {});
    llvm::SaveAndRestore unwritten(object.isWritten);
    initialise({.objects = {&object}}, object.type, value);
  });
}

mlir::TypedAttr Importer::convertConstant(const APValue &value, QualType type) {
  mlir::Type converted = convertType(type);
  if (value.isFloat())
    return b.getFloatAttr(converted, value.getFloat());
  if (value.isInt())
    return b.getIntegerAttr(converted, value.getInt().extOrTrunc(
                                           converted.getIntOrFloatBitWidth()));
  return b.getZeroAttr(converted);
}

void Importer::emitConstantTable(Object &array) {
  SmallVector<Strand> strands = strandsOf(array.element);
  SmallVector<SmallVector<mlir::Attribute>> values(strands.size());
  auto flatten = [&](auto &recurse, const APValue &value, QualType type,
                     size_t strand) -> void {
    if (shapeOf(type) == Shape::Scalar) {
      values[strand].push_back(convertConstant(value, type));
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
              b.getZeroAttr(convertType(own[0].scalar)));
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

  mlir::OpBuilder::InsertionGuard guard(b);
  for (auto [strand, elements] : llvm::zip(strands, values)) {
    auto size = static_cast<int64_t>(elements.size());
    mlir::Type element = convertType(strand.scalar);
    auto type = mlir::MemRefType::get({size}, element);
    b.clearInsertionPoint();
    auto global = memref::GlobalOp::create(
        b, array.name + strand.suffix, b.getStringAttr("private"), type,
        mlir::DenseElementsAttr::get(
            mlir::RankedTensorType::get({size}, element), elements),
        /*constant=*/true, /*alignment=*/nullptr);
    // This renames it if the name is taken.
    mlir::SymbolTable(*module).insert(global, kernel->getIterator());
    b.setInsertionPoint(models);
    array.buffers.push_back(
        memref::GetGlobalOp::create(b, type, global.getSymName()));
  }
}

} // namespace stencil::frontend
