#include "frontend/import/CallImporter.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/HostView.h"
#include "frontend/host/LaunchChoices.h"
#include "frontend/import/Aggregates.h"
#include "frontend/import/Attributes.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/InitialiserImporter.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/StatementImporter.h"
#include "frontend/program/OtherFiles.h"
#include "frontend/program/SameType.h"
#include "frontend/stdlib/StandardCode.h"
#include "frontend/stdlib/StandardLibrary.h"

using namespace clang;

namespace stencil::frontend {

Operand CallImporter::evaluate(const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  if (!callee && call->getCallee()->getType()->isPointerType()) {
    Address target = expressions.pointer(call->getCallee());
    if (LaunchChoices::isHostsFunction(target))
      return choices.call(
          target, call->getCallReturnType(ast),
          [&](const FunctionDecl *chosen) { return callKnown(call, chosen); });
    callee = target.function;
  }
  if (!callee)
    context.needHost(
        "the function that is called must be known when translating",
        "call it by its name, or pass it as a template argument");
  return callKnown(call, callee);
}

static bool managesLock(const FunctionDecl *callee) {
  StringRef name = callee->getIdentifier() ? callee->getName() : "";
  return callee->isExternC() && !callee->hasBody() &&
         callee->getNumParams() == 1 && name.consume_front("omp_") &&
         (name.consume_back("_nest_lock") || name.consume_back("_lock")) &&
         llvm::is_contained({"init", "set", "unset", "destroy"}, name);
}

Operand CallImporter::callKnown(const CallExpr *call,
                                const FunctionDecl *callee) {
  context.refuseIf(unmodelledAttributeOf(callee));
  // A region runs as one thread, so a lock that it declares is always free.
  if (managesLock(callee) && call->getNumArgs() == 1) {
    Address lock = expressions.pointer(call->getArg(0));
    if (!lock.isNull() &&
        llvm::none_of(llvm::concat<Object *>(lock.objects, lock.arrays),
                      [](const Object *object) { return object->isHosts(); }))
      return Operand();
  }
  auto callWith = [&](ArrayRef<const Expr *> arguments) {
    if (const auto *method = dyn_cast<CXXMethodDecl>(callee))
      return callMethod(call, method, arguments);
    if (StringRef name = libraryName(callee); !name.empty())
      if (std::optional<Operand> result = library.call(call, callee, name))
        return *result;
    return callFunction(call, callee, std::nullopt, arguments);
  };
  // Even as a function, an assignment evaluates its right side first.
  if (const auto *assignment = dyn_cast<CXXOperatorCallExpr>(call);
      assignment && assignment->isAssignmentOp() &&
      !isa<DeclRefExpr>(bare(call->getArg(0))))
    return expressions.evaluateFirst(call->getArg(1), [&](const Expr *right) {
      return callWith({call->getArg(0), right});
    });
  return callWith({call->getArgs(), call->getNumArgs()});
}

static std::string nameOf(const CXXMethodDecl *method) {
  if (method->isOverloadedOperator())
    return getOperatorSpelling(method->getOverloadedOperator());
  return method->getNameAsString();
}

/// The method that a virtual call runs, if the whole object is in sight. Moves
/// `object` to the class of that method.
const CXXMethodDecl *CallImporter::devirtualise(const CXXMethodDecl *method,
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
  for (const Frame *caller = context.frame; caller; caller = caller->caller)
    isComplete &= !isa<CXXConstructorDecl>(caller->function);
  if (isComplete) {
    method = counterpartIn(classes.front()->type, method);
    const CXXMethodDecl *overrider = method->getCorrespondingMethodInClass(
        whole->type->getAsCXXRecordDecl());
    for (Object *part : classes)
      if (overrider &&
          declaresSameEntity(part->type->getAsCXXRecordDecl(),
                             overrider->getParent()) &&
          ast.hasSameType(overrider->getReturnType(),
                          method->getReturnType())) {
        object = tree.addressOf(*part);
        return overrider;
      }
  }
  context.needHost(
      "the target of this virtual call is not known when translating",
      "mark '" + method->getNameAsString() +
          "' or its class 'final', and call it through that class");
}

Operand CallImporter::callMethod(const CallExpr *call,
                                 const CXXMethodDecl *method,
                                 ArrayRef<const Expr *> arguments) {
  const Expr *object = nullptr;
  if (const auto *memberCall = dyn_cast<CXXMemberCallExpr>(call))
    object = memberCall->getImplicitObjectArgument();
  else if (isa<CXXOperatorCallExpr>(call) &&
           !method->isExplicitObjectMemberFunction())
    object = arguments.consume_front();
  const auto *access =
      dyn_cast<MemberExpr>(call->getCallee()->IgnoreParenImpCasts());
  if (!method->isInstance() && (object || access))
    expressions.discard(object ? object : access->getBase());
  if (!object || !method->isInstance())
    return callFunction(call, method, std::nullopt, arguments);

  bool isArrow = object->getType()->isPointerType();
  QualType type = object->IgnoreParenBaseCasts()->getType();
  type = isArrow && type->isPointerType() ? type->getPointeeType() : type;
  QualType own = method->getFunctionObjectParameterType();
  if (shapeOf(own) == Shape::Opaque)
    refuseCallOn(own);
  if (isa<CXXConversionDecl>(method) && method->getParent()->isLambda()) {
    expressions.discard(object);
    return Address{.function = method->getParent()->getLambdaCallOperator()};
  }

  Address address =
      isArrow ? expressions.pointer(object) : expressions.place(object);
  if (method->isVirtual() && !(access && access->hasQualifier()) &&
      method->getDevirtualizedMethod(object, false) != method)
    method = devirtualise(method, address);
  if (shapeOf(own) != Shape::Record)
    return library.callContainer(call, nameOf(method), address,
                                 shapeOf(type) == shapeOf(own) ? type : own,
                                 arguments);
  if ((method->isCopyAssignmentOperator() ||
       method->isMoveAssignmentOperator()) &&
      isMemberwise(own) && !runsOwnCode(method)) {
    aggregates.transfer(address, expressions.place(arguments[0]), own,
                        method->isMoveAssignmentOperator()
                            ? CopyKind::MoveAssign
                            : CopyKind::CopyAssign);
    return address;
  }
  if (method->isTrivial() && nameOf(method) == "=") {
    aggregates.transfer(address, expressions.place(arguments[0]), own,
                        CopyKind::CopyAssign);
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

void CallImporter::refuseCallOn(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (record && record->isInStdNamespace() &&
      record->getName().contains("stream"))
    context.needHost("I/O on a stream cannot run on the device",
                     "move it out of the region, or end the region before it");
  context.refuseType(type);
}

Operand CallImporter::callFunction(const CallExpr *call,
                                   const FunctionDecl *callee,
                                   std::optional<Address> object,
                                   ArrayRef<const Expr *> arguments) {
  std::string name = "'" + callee->getNameAsString() + "'";
  if (isInputOrOutput(callee))
    context.needHost(name + " is I/O, which cannot run on the device",
                     "move it out of the region, or end the region before it");
  if (!callee->hasBody() || callee->isConsteval())
    if (std::optional<Operand> constant = expressions.evaluateConstant(call))
      return *constant;
  if (!files.definitionOf(callee) && !libraryName(callee).empty())
    context.needHost("the library function " + name +
                         " is not available on the device",
                     "call it before or after the region");
  return inlineCall(callee, std::move(object), arguments, call);
}

/// An argument of the kernel that is compared with constants in at least
/// `count` different ways, as in `levels == 1`, `levels == 2` or `n / 2 < 3`.
static mlir::BlockArgument oftenTestedArgument(mlir::func::FuncOp kernel,
                                               size_t count) {
  llvm::MapVector<Value, std::set<std::vector<int64_t>>> tests;
  kernel.walk([&](arith::CmpIOp test) {
    std::vector<int64_t> constants;
    Value value = test;
    while (mlir::Operation *op = value.getDefiningOp()) {
      SmallVector<Value> unknowns;
      for (Value operand : op->getOperands())
        if (std::optional<int64_t> known = constantOf(operand))
          constants.push_back(*known);
        else
          unknowns.push_back(operand);
      if (unknowns.size() != 1 || !isa<arith::ArithDialect>(op->getDialect()))
        return;
      value = unknowns.front();
    }
    if (value.getParentBlock() == &kernel.front() &&
        value.getType().isInteger())
      tests[value].insert(constants);
  });
  for (const auto &[argument, ways] : tests)
    if (ways.size() >= count)
      return cast<mlir::BlockArgument>(argument);
  return {};
}

void CallImporter::checkDepth(const FunctionDecl *callee) {
  llvm::MapVector<const FunctionDecl *, unsigned> calls;
  unsigned depth = 0;
  for (const Frame *caller = context.frame; caller; caller = caller->caller) {
    ++calls[caller->function];
    ++depth;
  }
  // Inlining a whole V-cycle up to the limit would take a minute, so look
  // sooner for a size that each level tests.
  constexpr unsigned kSuspectRecursion = 16;
  if (calls.lookup(callee) == kSuspectRecursion)
    if (mlir::BlockArgument size =
            oftenTestedArgument(ir.getKernel(), kSuspectRecursion - 1)) {
      const std::string &name = host.objectOf(size).name;
      context.needHost("the depth to which '" + callee->getNameAsString() +
                           "' calls itself depends on '" + name +
                           "', which is not known when translating",
                       "pass --bind '" + name +
                           "=N'; --bind-at-launch cannot fix a depth of calls");
    }
  if (depth <= kMaxInlineDepth)
    return;
  const FunctionDecl *commonest =
      llvm::max_element(calls, llvm::less_second())->first;
  context.needHost("calls nest more than " + Twine(kMaxInlineDepth) +
                       " deep here, which is the limit",
                   "if '" + commonest->getNameAsString() +
                       "' is recursive, write it as a loop");
}

Operand CallImporter::inlineCall(const FunctionDecl *callee,
                                 std::optional<Address> object,
                                 ArrayRef<const Expr *> arguments,
                                 const CallExpr *call) {
  std::string name = "'" + callee->getNameAsString() + "'";
  const FunctionDecl *definition = files.definitionOf(callee);
  const Stmt *body = definition ? definition->getBody() : nullptr;
  if (!body || definition->isWeak())
    context.needHost("the definition of " + name +
                         " is not in this file, so the call cannot be inlined",
                     "define " + name +
                         " in this file, or translate its file together with "
                         "this one");
  context.refuseIf(unmodelledAttributeOf(definition));
  if (definition->isVariadic() || arguments.size() != definition->param_size())
    context.needHost(name + " takes a variable number of arguments",
                     "give it a prototype with a fixed list of parameters");
  checkDepth(definition);

  Frame inlined{definition, context.frame, context.point, ir.getLoc(),
                std::move(object)};
  inlined.start = storage.now();
  HostSites::Callee onHost(sites, call, inlined, arguments);
  for (auto [parameter, argument] :
       llvm::zip(definition->parameters(), arguments))
    context.tolerate([&] { onHost.bind(parameter, argument); });
  onHost.enter();
  llvm::SaveAndRestore inFrame(context.frame, &inlined);
  for (const ParmVarDecl *parameter : definition->parameters())
    extents.evaluate(parameter->getType());

  const auto *constructor = dyn_cast<CXXConstructorDecl>(definition);
  if (constructor)
    initialisers.initialiseMembers(constructor);
  if (constructor && context.isModelling && !leavesLoop(body))
    for (const Stmt *statement : partsOf(body))
      context.tolerate([&] { statements.import(statement); });
  else
    statements.importBody(body);
  onHost.leave();
  return resultOf(inlined);
}

void CallImporter::callOn(const FunctionDecl *function,
                          ArrayRef<Address> operands) {
  std::optional<Address> object;
  if (isa<CXXMethodDecl>(function))
    object = operands.consume_front();
  // Here the name of each parameter stands for its operand.
  llvm::SaveAndRestore outer(context.frame->variables);
  SmallVector<const Expr *> arguments;
  for (ParmVarDecl *parameter : function->parameters()) {
    if (operands.empty()) {
      arguments.push_back(parameter->getDefaultArg());
      continue;
    }
    QualType type = parameter->getType();
    if (!type->isReferenceType() &&
        !(isPlain(type) && type.isTriviallyCopyConstructibleType(ast)))
      context.refuse("elements of type " + context.quote(type) +
                         " cannot be copied at once",
                     "write the copy as a loop");
    context.frame->variables[parameter] = operands.consume_front();
    arguments.push_back(new (ast) DeclRefExpr(ast, parameter, false,
                                              type.getNonReferenceType(),
                                              VK_LValue, context.point));
  }
  inlineCall(function, std::move(object), arguments);
}

void CallImporter::cleanUp(const VarDecl *variable) {
  const auto *attribute = variable->getAttr<CleanupAttr>();
  SourceLocation location = attribute->getLocation();
  At at(ir, location, SourceRange());
  QualType type = variable->getType();
  Expr *name = DeclRefExpr::Create(ast, {}, {}, const_cast<VarDecl *>(variable),
                                   false, location, type, VK_LValue);
  const Expr *address =
      UnaryOperator::Create(ast, name, UO_AddrOf, ast.getPointerType(type),
                            VK_PRValue, OK_Ordinary, location, false, {});
  inlineCall(attribute->getFunctionDecl(), std::nullopt, address);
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

Operand CallImporter::valueReturned(const Expr *value) {
  // A 64-bit integer may be a clock's count of ticks, which the device cannot
  // hold. So if the host must compute it, the host must run the caller too.
  QualType type = value->getType();
  return shapeOf(type) == Shape::Scalar && value->isPRValue() &&
                 (type->isRealFloatingType() || ast.getIntWidth(type) <= 32)
             ? sites.number(value)
             : expressions.valueOf(value);
}

void CallImporter::importReturn(const Expr *value) {
  QualType type = context.frame->function->getReturnType();
  if (type->isVoidType())
    return sites.discard(value);
  const JumpScope &scope = *context.frame->scopes.front();
  if (ir.getBlock() == scope.home && scope.jumps == 0 &&
      context.frame->scopes.size() == 1) {
    context.frame->returned = type->isReferenceType() ? expressions.place(value)
                                                      : valueReturned(value);
    return;
  }

  QualType held = heldTypeOf(context.frame->function,
                             tree.needsIdentity(context.frame->function));
  Operand result = type->isReferenceType() && held->isPointerType()
                       ? expressions.place(value)
                       : valueReturned(value);
  if (!context.frame->result) {
    context.frame->result =
        &tree.makeLocal(held, context.frame->function, "result");
    context.frame->result->home = scope.home;
  }
  Address target = tree.addressOf(*context.frame->result);
  if (shapeOf(held) == Shape::Scalar || shapeOf(held) == Shape::Pointer)
    storage.store(target, held, result);
  else
    aggregates.transfer(target, result.address, held, CopyKind::CopyAssign);
}

Operand CallImporter::resultOf(Frame &callee) {
  QualType type = callee.function->getReturnType();
  if (callee.returned)
    return *callee.returned;
  if (type->isVoidType())
    return {};
  if (!callee.result)
    context.refuse("'" + callee.function->getNameAsString() +
                       "' returns no value",
                   "add a return statement, or declare it void");
  QualType held = callee.result->type;
  Address address = tree.addressOf(*callee.result);
  if (shapeOf(held) == Shape::Scalar && type->isReferenceType()) {
    storage.markAsSnapshot(*callee.result, callee.start);
    return address;
  }
  if (shapeOf(held) == Shape::Scalar || shapeOf(held) == Shape::Pointer)
    return storage.load(address, held);
  return address;
}

} // namespace stencil::frontend
