#include "frontend/Importer.h"

#include "frontend/Language.h"

using namespace clang;

namespace stencil::frontend {

Operand Importer::evaluate(const Expr *expression) {
  At at(*this, expression);
  llvm::SaveAndRestore deeper(expressionDepth, expressionDepth + 1);
  if (expressionDepth > kMaxExpressionDepth)
    refuse("expressions nest more than " + Twine(kMaxExpressionDepth) +
               " deep here, which is the limit",
           "split the expression into several statements");
  if (++expressionCount > kMaxExpressions)
    refuse("the region has more than " + Twine(kMaxExpressions) +
               " expressions after inlining, which is the limit",
           "split it into several regions");
  if (!roundsToNearest(expression, ast.getLangOpts()))
    refuse("the device rounds only to the nearest number",
           "remove '#pragma STDC FENV_ROUND'");
  if (StringRef fault = unreportedFaultOf(expression, ast.getLangOpts());
      !fault.empty())
    noteOmission(fault);
  // These make the deepest trees, so they stay clear of a large stack frame.
  if (std::optional<BinaryForm> binary = asBinary(expression))
    return evaluateBinary(expression, *binary);
  return evaluateNode(expression);
}

/// The expression that a node merely wraps.
static const Expr *wrapped(const Expr *expression) {
  if (const Expr *inner = expression->IgnoreParens(); inner != expression)
    return inner;
  return llvm::TypeSwitch<const Expr *, const Expr *>(expression)
      .Case<ExprWithCleanups, CXXBindTemporaryExpr>(
          [](auto *wrapper) { return wrapper->getSubExpr(); })
      .Case<CXXDefaultArgExpr, CXXDefaultInitExpr>(
          [](auto *use) { return use->getExpr(); })
      .Case([](const SubstNonTypeTemplateParmExpr *parameter) {
        return parameter->getReplacement();
      })
      .Case([](const CXXRewrittenBinaryOperator *rewritten) {
        return rewritten->getSemanticForm();
      })
      .Case([](const InitListExpr *list) {
        return list->isTransparent() ? list->getInit(0) : nullptr;
      })
      .Default(nullptr);
}

Operand Importer::evaluateNode(const Expr *expression) {
  if (const Expr *inner = wrapped(expression))
    return evaluate(inner);
  if (std::optional<Operand> complex = evaluateComplex(expression))
    return *complex;
  if (std::optional<IncrementForm> increment = asIncrement(expression))
    return evaluateIncrement(expression, *increment);
  if (const auto *cast = dyn_cast<CastExpr>(expression))
    return evaluateCast(cast);
  if (const auto *name = dyn_cast<DeclRefExpr>(expression);
      name && !isa<EnumConstantDecl>(name->getDecl()))
    return variable(name->getDecl());
  if (const auto *access = dyn_cast<ArraySubscriptExpr>(expression))
    return evaluateSubscript(access, /*mayBeEnd=*/false);
  if (const auto *access = dyn_cast<MemberExpr>(expression);
      access && !isa<EnumConstantDecl>(access->getMemberDecl()))
    return evaluateMember(access);
  if (const auto *unary = dyn_cast<UnaryOperator>(expression))
    return evaluateUnary(unary);
  if (const auto *choice = dyn_cast<ConditionalOperator>(expression))
    return evaluateConditional(choice, /*wantsValue=*/false);
  if (const auto *call = dyn_cast<CallExpr>(expression))
    return evaluateCall(call);
  if (isa<CXXThisExpr>(expression))
    return self();
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr>(expression))
    return Address();
  if (const auto *allocation = dyn_cast<CXXNewExpr>(expression))
    return evaluateNew(allocation);
  if (const auto *deletion = dyn_cast<CXXDeleteExpr>(expression)) {
    release(pointer(deletion->getArgument()));
    return {};
  }

  QualType type = expression->getType();
  if (const auto *held = dyn_cast<MaterializeTemporaryExpr>(expression))
    return temporary(type, held, evaluate(held->getSubExpr()));
  if (const auto *literal = dyn_cast<CompoundLiteralExpr>(expression)) {
    Operand value = evaluate(literal->getInitializer());
    return literal->isGLValue() ? temporary(type, literal, value) : value;
  }
  if (isa<CXXConstructExpr, InitListExpr, CXXParenListInitExpr, LambdaExpr,
          CXXStdInitializerListExpr, ImplicitValueInitExpr,
          CXXScalarValueInitExpr>(expression)) {
    Address object = construct(expression);
    bool isValue =
        shapeOf(type) == Shape::Scalar || shapeOf(type) == Shape::Pointer;
    return isValue ? load(object, type) : object;
  }
  if (const auto *block = dyn_cast<StmtExpr>(expression)) {
    ArrayRef<Stmt *> body(block->getSubStmt()->body_begin(),
                          block->getSubStmt()->size());
    if (leavesLoop(block) || continuesLoop(block))
      refuse("a jump out of an expression is not supported in a region",
             "move the statements into a function");
    if (!type->isVoidType() && llvm::any_of(body, [](const Stmt *statement) {
          return !cleanedUpIn(statement).empty();
        }))
      refuse("a variable with a 'cleanup' attribute cannot be declared here",
             "move the statements into a function");
    importSequence(body.drop_back(!type->isVoidType()));
    return type->isVoidType() ? Operand()
                              : evaluate(cast<Expr>(passLabels(body.back())));
  }
  if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(expression);
      size && size->getKind() == UETT_SizeOf &&
      size->getTypeOfArgument()->isVariableArrayType()) {
    if (size->isArgumentType())
      evaluateExtents(size->getArgumentType());
    else
      place(size->getArgumentExpr());
    return fromIndex(evaluateSize(size->getTypeOfArgument()), type);
  }
  if (std::optional<Operand> constant = evaluateConstant(expression))
    return *constant;
  if (const auto *folded = dyn_cast<ConstantExpr>(expression))
    return evaluate(folded->getSubExpr());
  refuseExpression(expression);
}

std::optional<Operand> Importer::evaluateConstant(const Expr *expression) {
  Expr::EvalResult result;
  if (shapeOf(expression->getType()) != Shape::Scalar ||
      expression->isGLValue() || !expression->EvaluateAsRValue(result, ast) ||
      result.HasSideEffects || !(result.Val.isInt() || result.Val.isFloat()))
    return std::nullopt;
  return arith::ConstantOp::create(
             b, convertConstant(result.Val, expression->getType()))
      .getResult();
}

void Importer::refuseExpression(const Expr *expression) {
  if (isa<CXXThrowExpr>(expression))
    refuse("an exception cannot be thrown from a region",
           "set a flag instead, and throw after the region");
  if (isa<StringLiteral, PredefinedExpr>(expression))
    refuse("text is not supported in a region", "move it out of the region");
  if (!expression->getType()->isVoidType() &&
      shapeOf(expression->getType()) == Shape::Opaque)
    refuseType(expression->getType());
  refuse("this kind of expression is not supported in a region",
         "compute its value before the region");
}

/// Whether a part of an assert's test may change something.
static bool isEffect(const Stmt *part) {
  const auto *expression = dyn_cast<Expr>(part);
  if (!expression)
    return false;
  std::optional<BinaryForm> binary = asBinary(expression);
  if (asIncrement(expression) ||
      (binary && BinaryOperator::isAssignmentOp(binary->kind)))
    return true;
  const auto *call = dyn_cast<CallExpr>(part);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(callee);
  return callee && callee->hasBody() &&
         !(method && method->isConst() && !method->getParent()->isLambda()) &&
         !callee->getASTContext().getSourceManager().isInSystemHeader(
             callee->getLocation());
}

bool Importer::dropAssertion(const Expr *test, const Stmt *onFailure) {
  const auto *call = dyn_cast_or_null<CallExpr>(onFailure);
  if (!call || !libraryName(call->getDirectCallee()).starts_with("__assert"))
    return false;
  noteOmission("assertions are not checked on the device");
  if (contains(test, isEffect))
    condition(test);
  return true;
}

Operand Importer::valueOf(const Expr *expression) {
  Shape shape = shapeOf(expression->getType());
  if (!expression->isGLValue() || expression->getType()->isFunctionType() ||
      (shape != Shape::Scalar && shape != Shape::Pointer &&
       shape != Shape::Opaque))
    return evaluate(expression);
  const Expr *inner = expression->IgnoreParenNoopCasts(ast);
  At at(*this, expression);
  if (const auto *choice = dyn_cast<ConditionalOperator>(inner))
    return evaluateConditional(choice, /*wantsValue=*/true);
  if (Value extreme = evaluateExtremeElement(inner))
    return extreme;
  return load(place(expression), expression->getType());
}

Address Importer::place(const Expr *expression) {
  Operand result = evaluate(expression);
  return expression->isGLValue() || expression->getType()->isFunctionType()
             ? result.address
             : temporary(expression->getType(), expression, result);
}

Value Importer::condition(const Expr *expression) {
  // As in `assert(test && "why")`.
  if (isa<StringLiteral>(bare(expression)))
    return boolean(true);
  if (isComplex(expression->getType()))
    return isNonZeroComplex(expression);
  Operand value = valueOf(expression);
  At at(*this, expression);
  if (shapeOf(expression->getType()) == Shape::Opaque)
    refuseType(expression->getType());
  return value.scalar ? convert(value.scalar, expression->getType(), ast.BoolTy)
                      : isNonNull(value.address);
}

Value Importer::indexOf(const Expr *expression) {
  return toIndex(scalar(expression), expression->getType());
}

void Importer::discard(const Expr *expression) {
  // Clang does not count a jump or a cleanup as an effect.
  if (expression->HasSideEffects(ast) ||
      contains(expression, llvm::IsaPred<StmtExpr>))
    evaluate(expression);
}

Address Importer::temporary(QualType type, const void *origin,
                            const Operand &value) {
  if (shapeOf(type) != Shape::Scalar && shapeOf(type) != Shape::Pointer)
    return value.address;
  Address address = addressOf(makeLocal(type, origin));
  initialise(address, type, value);
  return address;
}

Address Importer::snapshot(QualType type, const void *origin, Value value,
                           size_t firstRead) {
  Address address = temporary(type, origin, value);
  markAsSnapshot(*address.objects[0], firstRead);
  return address;
}

void Importer::markAsSnapshot(Object &copy, size_t firstRead) {
  Object::Snapshot taken{.firstWrite = writes.size()};
  for (Object *read : llvm::drop_begin(reads, firstRead)) {
    taken.sources.insert(read);
    if (read->snapshot)
      taken.sources.insert_range(read->snapshot->sources);
  }
  copy.snapshot = std::move(taken);
}

void Importer::checkSnapshot(const Object &copy) {
  if (!copy.snapshot || isInPrologue)
    return;
  for (Object *written : llvm::drop_begin(writes, copy.snapshot->firstWrite))
    if (copy.snapshot->sources.contains(written)) {
      // The device cannot hold a reference that chooses among arrays' elements.
      if (llvm::none_of(copy.snapshot->sources, [](const Object *source) {
            return source->shape == Shape::Array;
          }))
        identify(copy);
      refuse("a reference to one of several values is read after '" +
                 written->name + "' has changed",
             "copy the value to a variable first, or pass it by value");
    }
}

void Importer::identify(const Object &object) {
  if (object.snapshot && facts.identified.insert(object.key).second)
    retry();
}

bool Importer::needsIdentity(const void *origin) const {
  return facts.identified.contains(llvm::formatv("{0}", origin).str());
}

Value Importer::evaluateSize(QualType type) {
  if (!type->isVariableArrayType())
    return index(ast.getTypeSizeInChars(type).getQuantity());
  return multiply(lengthOf(type), evaluateSize(elementOf(type)));
}

Operand Importer::evaluateCast(const CastExpr *cast) {
  const Expr *operand = cast->getSubExpr();
  QualType from = operand->getType(), to = cast->getType();
  if (isa<ExplicitCastExpr>(cast))
    evaluateExtents(to);
  auto classOf = [](QualType type) {
    return type->isPointerType() ? type->getPointeeType() : type;
  };
  switch (cast->getCastKind()) {
  case CK_LValueToRValue:
    return valueOf(operand);
  case CK_NoOp:
  case CK_FunctionToPointerDecay:
  case CK_BuiltinFnToFnPtr:
  case CK_ConstructorConversion:
  case CK_UserDefinedConversion:
    return evaluate(operand);
  case CK_ToVoid:
    discard(operand);
    return {};
  case CK_ArrayToPointerDecay:
    return decay(place(operand));
  case CK_NullToPointer:
    discard(operand);
    return Address();
  case CK_BitCast:
  case CK_LValueBitCast:
    if (std::optional<Address> fresh = evaluateMalloc(operand, classOf(to)))
      return *fresh;
    return castPointer(evaluate(operand).address, classOf(from), classOf(to));
  case CK_IntegralCast:
  case CK_IntegralToBoolean:
  case CK_IntegralToFloating:
  case CK_FloatingCast:
  case CK_FloatingToBoolean:
  case CK_FloatingToIntegral:
    if (shapeOf(from) == Shape::Opaque)
      if (std::optional<Operand> constant = evaluateConstant(cast))
        return *constant;
    return convert(scalar(operand), from, to);
  case CK_PointerToBoolean:
    return isNonNull(pointer(operand));
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase: {
    Address address = evaluate(operand).address;
    QualType type = classOf(from);
    if (shapeOf(type) != Shape::Container)
      for (const CXXBaseSpecifier *base : cast->path()) {
        address = member(address, type, base->getType()->getAsCXXRecordDecl());
        type = base->getType();
      }
    return address;
  }
  case CK_BaseToDerived: {
    Address address = evaluate(operand).address;
    SmallVector<const CXXBaseSpecifier *> path(cast->path());
    for (size_t step = path.size(); step-- > 0;)
      address = derived(address, path[step]->getType(),
                        step ? path[step - 1]->getType() : classOf(to));
    return address;
  }
  default:
    refuse("a conversion from " + quote(from) + " to " + quote(to) +
               " is not supported in a region",
           "convert the value before the region");
  }
}

Operand Importer::evaluateUnary(const UnaryOperator *unary) {
  const Expr *operand = unary->getSubExpr();
  QualType type = unary->getType();
  switch (unary->getOpcode()) {
  case UO_Deref:
    return pointer(operand);
  case UO_AddrOf:
    if (const auto *access =
            dyn_cast<ArraySubscriptExpr>(operand->IgnoreParens()))
      return evaluateSubscript(access, /*mayBeEnd=*/true);
    if (type->isMemberPointerType())
      refuseType(type);
    return place(operand);
  case UO_Plus:
    return valueOf(operand);
  case UO_Minus:
    if (type->isFloatingType())
      return b.createOrFold<arith::NegFOp>(scalar(operand));
    return arithmetic(BO_Sub, zeroOf(type), scalar(operand), type);
  case UO_Not:
    return arithmetic(BO_Xor, scalar(operand), integer(-1, convertType(type)),
                      type);
  case UO_LNot:
    return convert(negate(condition(operand)), ast.BoolTy, type);
  default:
    refuseExpression(unary);
  }
}

Operand Importer::evaluateBinary(const Expr *expression,
                                 const BinaryForm &binary) {
  auto [kind, left, right] = binary;
  QualType type = expression->getType();
  if (kind == BO_Comma) {
    discard(left);
    return evaluate(right);
  }
  if (kind != BO_Assign && !BinaryOperator::isLogicalOp(kind) &&
      (isComplex(left->getType()) || isComplex(right->getType())))
    return evaluateComplexBinary(cast<BinaryOperator>(expression));
  if (BinaryOperator::isAssignmentOp(kind))
    return evaluateAssignment(expression, binary);
  if (BinaryOperator::isLogicalOp(kind)) {
    auto second = [&] { return condition(right); };
    auto settled = [&] { return boolean(kind == BO_LOr); };
    Value first = condition(left);
    return convert(kind == BO_LOr
                       ? emitChoice(first, b.getI1Type(), settled, second)
                       : emitChoice(first, b.getI1Type(), second, settled),
                   ast.BoolTy, type);
  }
  if (kind == BO_Cmp || BinaryOperator::isPtrMemOp(kind))
    refuseExpression(expression);
  if (shapeOf(left->getType()) == Shape::Pointer ||
      shapeOf(right->getType()) == Shape::Pointer)
    return evaluateOnPointers(expression, binary);
  if (type->isFloat16Type())
    return convert(evaluateInFloat(expression), ast.FloatTy, type);

  Value first = scalar(left);
  Value second = scalar(right);
  if (BinaryOperator::isComparisonOp(kind))
    return convert(compare(kind, first, second, isSigned(left->getType())),
                   ast.BoolTy, type);
  return arithmetic(kind, first, convert(second, right->getType(), type), type);
}

Operand Importer::evaluateOnPointers(const Expr *expression,
                                     const BinaryForm &binary) {
  auto [kind, left, right] = binary;
  QualType type = expression->getType();
  if (shapeOf(left->getType()) != Shape::Pointer)
    std::swap(left, right);
  Address first = pointer(left);
  if (BinaryOperator::isComparisonOp(kind))
    return convert(comparePointers(kind, first, pointer(right)), ast.BoolTy,
                   type);
  QualType pointee = elementOf(left->getType());
  if (shapeOf(right->getType()) == Shape::Pointer)
    return fromIndex(countBetween(pointer(right), first, pointee), type);
  Value count = indexOf(right);
  return advance(first, pointee,
                 kind == BO_Add ? count : subtract(index(0), count));
}

/// Refuses to leave in the host's pointer a place that the data chose.
void Importer::checkEscape(const Address &place, const Expr *value) {
  const auto *unary = dyn_cast<UnaryOperator>(bare(value));
  bool isComputed = (unary && unary->getOpcode() == UO_AddrOf) ||
                    asBinary(bare(value)).has_value();
  if (!underDataCondition || !isComputed)
    return;
  for (const Object *object : place.objects)
    if (object->host &&
        (object->isIndirect || uses.isLiveAfter(object->variable)))
      refuse("the address of an element that the data chooses escapes from the "
             "region in the pointer '" +
                 object->name + "'",
             "record a flag in an array, and search that after the region");
}

Operand Importer::evaluateAssignment(const Expr *expression,
                                     const BinaryForm &binary) {
  auto [kind, left, right] = binary;
  QualType type = left->getType();
  const auto *compound = dyn_cast<CompoundAssignOperator>(expression);
  bool inFloat = compound && right->getType()->isFloat16Type() &&
                 compound->getComputationResultType().UseExcessPrecision(ast);
  Operand value = inFloat ? evaluateInFloat(right) : valueOf(right);
  Address target = place(left);
  At at(*this, left);
  Shape shape = shapeOf(type);
  if (shape != Shape::Scalar && shape != Shape::Pointer) {
    transfer(target, value.address, type, Transfer::CopyAssign);
    return target;
  }

  if (kind == BO_Assign) {
    if (shape == Shape::Pointer)
      checkEscape(target, right);
  } else if (shape == Shape::Pointer) {
    Value count = toIndex(value.scalar, right->getType());
    value = advance(inBuffer(load(target, type).address), elementOf(type),
                    kind == BO_AddAssign ? count : subtract(index(0), count));
  } else {
    QualType common =
        inFloat ? ast.FloatTy : compound->getComputationResultType();
    Value operand = inFloat ? value.scalar
                            : convert(value.scalar, right->getType(), common);
    Value old = convert(load(target, type).scalar, type, common);
    value = convert(arithmetic(BinaryOperator::getOpForCompoundAssignment(kind),
                               old, operand, common),
                    common, type);
  }
  store(target, type, value);
  return expression->isGLValue() ? target : value;
}

Operand Importer::evaluateIncrement(const Expr *expression,
                                    const IncrementForm &form) {
  QualType type = form.operand->getType();
  Address target = place(form.operand);
  Operand old = load(target, type), next;
  if (shapeOf(type) == Shape::Pointer) {
    next = advance(inBuffer(old.address), elementOf(type), index(form.amount));
  } else {
    QualType common = ast.isPromotableIntegerType(type)
                          ? ast.getPromotedIntegerType(type)
                          : type;
    Value one = convert(integer(1, b.getI32Type()), ast.IntTy, common);
    next = convert(arithmetic(form.amount > 0 ? BO_Add : BO_Sub,
                              convert(old.scalar, type, common), one, common),
                   common, type);
  }
  store(target, type, next);
  if (expression->isGLValue())
    return target;
  return form.isPrefix ? next : old;
}

Operand Importer::evaluateConditional(const ConditionalOperator *choice,
                                      bool wantsValue) {
  const Expr *ifTrue = choice->getTrueExpr(), *ifFalse = choice->getFalseExpr();
  QualType type = choice->getType();
  if (!ifTrue->HasSideEffects(ast) && dropAssertion(choice->getCond(), ifFalse))
    return {};
  auto branch = [&](const Expr *taken) {
    return wantsValue ? valueOf(taken) : evaluate(taken);
  };
  size_t firstRead = reads.size();
  Value test = condition(choice->getCond());
  if (std::optional<int64_t> known = constantOf(test))
    return branch(*known ? ifTrue : ifFalse);
  if (type->isVoidType()) {
    emitIf(test, [&] { discard(ifTrue); }, [&] { discard(ifFalse); });
    return {};
  }

  bool isPlace = choice->isGLValue() && !wantsValue;
  if (shapeOf(type) == Shape::Scalar &&
      (!isPlace || (type.isConstQualified() && !needsIdentity(choice)))) {
    Value value = emitChoice(
        test, convertType(type), [&] { return scalar(ifTrue); },
        [&] { return scalar(ifFalse); });
    return isPlace ? Operand(snapshot(type, choice, value, firstRead)) : value;
  }

  QualType held = isPlace ? ast.getPointerType(type) : type;
  bool isPointer = shapeOf(held) == Shape::Pointer;
  Address result = addressOf(makeLocal(held, choice));
  auto assign = [&](const Expr *taken) {
    Operand value = branch(taken);
    if (isPointer)
      store(result, held, value);
    else
      transfer(result, value.address, held, Transfer::CopyAssign);
  };
  emitIf(test, [&] { assign(ifTrue); }, [&] { assign(ifFalse); });
  return isPointer ? load(result, held) : result;
}

Address Importer::evaluateSubscript(const ArraySubscriptExpr *access,
                                    bool mayBeEnd) {
  const Expr *base = access->getBase();
  if (!base->getType()->isPointerType())
    refuseType(base->getType());
  const auto *decayed = dyn_cast<ImplicitCastExpr>(base->IgnoreParens());
  if (!decayed || decayed->getCastKind() != CK_ArrayToPointerDecay) {
    Address start = pointer(base);
    return advance(start, access->getType(), indexOf(access->getIdx()));
  }
  QualType type = decayed->getSubExpr()->getType();
  Address array = place(decayed->getSubExpr());
  Value position = indexOf(access->getIdx());
  if (mayBeEnd && constantOf(position) && !type->isIncompleteArrayType() &&
      constantOf(position) == constantOf(lengthOf(type)))
    return advance(decay(array), access->getType(), position);
  return subscript(array, type, position);
}

Address Importer::evaluateMember(const MemberExpr *access) {
  const Expr *base = access->getBase();
  const ValueDecl *declaration = access->getMemberDecl();
  if (!isa<FieldDecl>(declaration)) {
    discard(base);
    return variable(declaration);
  }
  if (access->isArrow())
    return member(pointer(base), base->getType()->getPointeeType(),
                  declaration);
  return member(place(base), base->getType(), declaration);
}

} // namespace stencil::frontend
