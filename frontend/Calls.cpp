// Inlines calls from the AST.
#include "frontend/Importer.h"

#include "frontend/Attributes.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;

namespace stencil::frontend {

Operand Importer::evaluateCall(const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  if (!callee && call->getCallee()->getType()->isPointerType())
    callee = pointer(call->getCallee()).function;
  if (!callee)
    refuse("the function that is called must be known when translating",
           "call it by its name, or pass it as a template argument");
  refuseIf(unmodelledAttributeOf(callee));
  if (const auto *method = dyn_cast<CXXMethodDecl>(callee))
    return callMethod(call, method);
  if (StringRef name = libraryName(callee); !name.empty())
    if (std::optional<Operand> result = callLibrary(call, callee, name))
      return *result;
  return callFunction(call, callee, std::nullopt,
                      {call->getArgs(), call->getNumArgs()});
}

static std::string nameOf(const CXXMethodDecl *method) {
  if (method->isOverloadedOperator())
    return getOperatorSpelling(method->getOverloadedOperator());
  return method->getNameAsString();
}

/// The method that a virtual call runs, if the whole object is in sight. Moves
/// `object` to the class of that method.
const CXXMethodDecl *Importer::devirtualise(const CXXMethodDecl *method,
                                            Address &object) {
  auto isBase = [](const Object *part) {
    return part->parent && part->parent->shape == Shape::Record &&
           part->link ==
               reinterpret_cast<intptr_t>(part->type->getAsCXXRecordDecl());
  };
  SmallVector<Object *> classes;
  if (object.objects.size() == 1)
    for (classes = {object.objects[0]}; isBase(classes.back());)
      classes.push_back(classes.back()->parent);
  const Object *whole = classes.empty() ? nullptr : classes.back();
  // What a pointer or a reference leads to may be the base of anything.
  bool isComplete = whole && (!whole->isIndirect ||
                              (whole->parent && !whole->parent->type.isNull()));
  // A constructor runs before the derived classes exist.
  for (const Frame *caller = frame; caller; caller = caller->caller)
    isComplete &= !isa<CXXConstructorDecl>(caller->function);
  if (isComplete) {
    const CXXMethodDecl *overrider = method->getCorrespondingMethodInClass(
        whole->type->getAsCXXRecordDecl());
    for (Object *part : classes)
      if (overrider &&
          declaresSameEntity(part->type->getAsCXXRecordDecl(),
                             overrider->getParent()) &&
          ast.hasSameType(overrider->getReturnType(),
                          method->getReturnType())) {
        object = addressOf(*part);
        return overrider;
      }
  }
  refuse("the target of this virtual call is not known when translating",
         "mark '" + method->getNameAsString() +
             "' or its class 'final', and call it through that class");
}

Operand Importer::callMethod(const CallExpr *call,
                             const CXXMethodDecl *method) {
  ArrayRef<const Expr *> arguments(call->getArgs(), call->getNumArgs());
  const Expr *object = nullptr;
  if (const auto *memberCall = dyn_cast<CXXMemberCallExpr>(call))
    object = memberCall->getImplicitObjectArgument();
  else if (isa<CXXOperatorCallExpr>(call) &&
           !method->isExplicitObjectMemberFunction())
    object = arguments.consume_front();
  if (object && !method->isInstance())
    discard(object);
  if (!object || !method->isInstance())
    return callFunction(call, method, std::nullopt, arguments);

  bool isArrow = object->getType()->isPointerType();
  QualType type = object->IgnoreParenBaseCasts()->getType();
  type = isArrow && type->isPointerType() ? type->getPointeeType() : type;
  QualType own = method->getFunctionObjectParameterType();
  if (shapeOf(own) == Shape::Opaque)
    refuseCallOn(own);
  if (isa<CXXConversionDecl>(method) && method->getParent()->isLambda())
    return Address{.function = method->getParent()->getLambdaCallOperator()};

  Address address = isArrow ? pointer(object) : place(object);
  const auto *access = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParens());
  if (method->isVirtual() && !(access && access->hasQualifier()) &&
      method->getDevirtualizedMethod(object, false) != method)
    method = devirtualise(method, address);
  if (shapeOf(own) != Shape::Record)
    return callContainer(call, nameOf(method), address,
                         shapeOf(type) == shapeOf(own) ? type : own, arguments);
  if ((method->isCopyAssignmentOperator() ||
       method->isMoveAssignmentOperator()) &&
      isMemberwise(own) && !runsOwnCode(method)) {
    transfer(address, place(arguments[0]), own,
             method->isMoveAssignmentOperator() ? Transfer::MoveAssign
                                                : Transfer::CopyAssign);
    return address;
  }
  if (method->isTrivial() && nameOf(method) == "=") {
    transfer(address, place(arguments[0]), own, Transfer::CopyAssign);
    return address;
  }
  return callFunction(call, method, address, arguments);
}

static bool isInputOrOutput(const FunctionDecl *function) {
  std::string name = function->getNameAsString();
  const SourceManager &sources = function->getASTContext().getSourceManager();
  if (!sources.isInSystemHeader(function->getLocation()))
    return false;
  return StringRef(name).contains("printf") ||
         StringRef(name).contains("scanf") ||
         llvm::is_contained<StringRef>({"puts", "putchar", "fputs", "fputc",
                                        "fwrite", "fread", "fflush", "fopen",
                                        "perror", "print", "println",
                                        "operator<<", "operator>>"},
                                       name);
}

void Importer::refuseCallOn(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (record && record->isInStdNamespace() &&
      record->getName().contains("stream"))
    refuse("I/O on a stream cannot run on the device",
           "move it out of the region, or end the region before it");
  refuseType(type);
}

Operand Importer::callFunction(const CallExpr *call, const FunctionDecl *callee,
                               std::optional<Address> object,
                               ArrayRef<const Expr *> arguments) {
  std::string name = "'" + callee->getNameAsString() + "'";
  if (isInputOrOutput(callee))
    refuse(name + " is I/O, which cannot run on the device",
           "move it out of the region, or end the region before it");
  if (!callee->hasBody() || callee->isConsteval())
    if (std::optional<Operand> constant = evaluateConstant(call))
      return *constant;
  if (!callee->hasBody() && !libraryName(callee).empty())
    refuse("the library function " + name + " is not available on the device",
           "call it before or after the region");
  return inlineCall(callee, std::move(object), arguments);
}

Operand Importer::inlineCall(const FunctionDecl *callee,
                             std::optional<Address> object,
                             ArrayRef<const Expr *> arguments) {
  std::string name = "'" + callee->getNameAsString() + "'";
  const FunctionDecl *definition = nullptr;
  const Stmt *body = callee->getBody(definition);
  if (!body || definition->isWeak())
    refuse("the definition of " + name +
               " is not in this file, so the call cannot be inlined",
           "define " + name + " in this file, or in a header that it includes");
  refuseIf(unmodelledAttributeOf(definition));
  if (definition->isVariadic() || arguments.size() != definition->param_size())
    refuse(name + " takes a variable number of arguments",
           "give it a prototype with a fixed list of parameters");
  unsigned depth = 0;
  for (const Frame *caller = frame; caller; caller = caller->caller)
    ++depth;
  if (depth > kMaxInlineDepth)
    refuse("calls nest more than " + Twine(kMaxInlineDepth) +
               " deep here, which is the limit",
           "if " + name + " is recursive, write it as a loop");

  Frame inlined{definition, frame, point, b.getLoc(), std::move(object)};
  inlined.firstRead = reads.size();
  for (auto [parameter, argument] :
       llvm::zip(definition->parameters(), arguments))
    tolerate([&] { bind(inlined, parameter, argument); });
  llvm::SaveAndRestore inFrame(frame, &inlined);
  for (const ParmVarDecl *parameter : definition->parameters())
    evaluateExtents(parameter->getType());

  const auto *constructor = dyn_cast<CXXConstructorDecl>(definition);
  if (constructor)
    initialiseMembers(constructor);
  if (constructor && isModelling && !leavesLoop(body))
    for (const Stmt *statement : partsOf(body))
      tolerate([&] { importStatement(statement); });
  else
    importBody(body);
  return resultOf(inlined);
}

void Importer::importBody(ArrayRef<const Stmt *> statements) {
  if (!frame->caller && region.kind != SourceRegion::Kind::Function)
    importSequence(statements);
  else
    importInScope({JumpScope::Kind::Function, b.getBlock()},
                  [&] { importSequence(statements); });
}

/// What holds a function's result: a reference is held as a pointer, or as a
/// copy if it is to a constant number.
static QualType heldTypeOf(const FunctionDecl *function, bool needsIdentity) {
  QualType type = function->getReturnType();
  if (!type->isReferenceType())
    return type;
  type = type->getPointeeType();
  return type.isConstQualified() && shapeOf(type) == Shape::Scalar &&
                 !needsIdentity
             ? type
             : function->getASTContext().getPointerType(type);
}

void Importer::importReturn(const Expr *value) {
  QualType type = frame->function->getReturnType();
  if (type->isVoidType())
    return discard(value);
  const JumpScope &scope = *frame->scopes.front();
  if (b.getBlock() == scope.home && scope.jumps == 0 &&
      frame->scopes.size() == 1) {
    frame->returned = type->isReferenceType() ? place(value) : valueOf(value);
    return;
  }

  QualType held = heldTypeOf(frame->function, needsIdentity(frame->function));
  Operand result = type->isReferenceType() && held->isPointerType()
                       ? place(value)
                       : valueOf(value);
  if (!frame->result) {
    frame->result = &makeLocal(held, frame->function, "result");
    frame->result->home = scope.home;
  }
  Address target = addressOf(*frame->result);
  if (shapeOf(held) == Shape::Scalar || shapeOf(held) == Shape::Pointer)
    store(target, held, result);
  else
    transfer(target, result.address, held, Transfer::CopyAssign);
}

Operand Importer::resultOf(Frame &callee) {
  QualType type = callee.function->getReturnType();
  if (callee.returned)
    return *callee.returned;
  if (type->isVoidType())
    return {};
  if (!callee.result)
    refuse("'" + callee.function->getNameAsString() + "' returns no value",
           "add a return statement, or declare it void");
  QualType held = callee.result->type;
  Address address = addressOf(*callee.result);
  if (shapeOf(held) == Shape::Scalar && type->isReferenceType()) {
    markAsSnapshot(*callee.result, callee.firstRead);
    return address;
  }
  if (shapeOf(held) == Shape::Scalar || shapeOf(held) == Shape::Pointer)
    return load(address, held);
  return address;
}

} // namespace stencil::frontend
