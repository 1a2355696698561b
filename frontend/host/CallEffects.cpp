// The effects of the calls in a host statement.
#include "frontend/host/EffectFinder.h"

#include "frontend/host/KnownCalls.h"
#include "frontend/host/Messages.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/OpenMpImporter.h"
#include "frontend/program/OtherFiles.h"
#include "frontend/stdlib/StandardCode.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;

namespace stencil::frontend {

using enum HostAccess;

void EffectFinder::walkCall(const CallExpr *expression, Level level) {
  ArrayRef<const Expr *> arguments(expression->getArgs(),
                                   expression->getNumArgs());
  const FunctionDecl *callee = expression->getDirectCallee();
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(callee);
  const Expr *object = nullptr;
  if (const auto *member = dyn_cast<CXXMemberCallExpr>(expression))
    object = member->getImplicitObjectArgument();
  else if (method && isa<CXXOperatorCallExpr>(expression) &&
           !method->isExplicitObjectMemberFunction())
    object = arguments.consume_front();

  if (!callee) {
    std::optional<Operand> pointer = attempt(expression->getCallee());
    callee = pointer ? pointer->address.function : nullptr;
    if (!callee)
      walk(expression->getCallee());
  } else if (method && object && method->isVirtual() && !isStandard(method)) {
    callee = method->getDevirtualizedMethod(object, false);
  }
  callee ? call(callee, object, arguments, level)
         : callUnknown(object, arguments);
}

void EffectFinder::call(const FunctionDecl *callee, const Expr *object,
                        ArrayRef<const Expr *> arguments, Level level) {
  CallKind kind = kindOfCall(callee);
  const FunctionDecl *definition = nullptr;
  if (kind == CallKind::SetsRounding)
    context.refuse("the device rounds only to the nearest number",
                   "change the rounding mode after the region");
  if (kind == CallKind::AsksTeam && parts.openMp.isInTeam())
    context.refuse("a region's team has no threads that '" + callee->getName() +
                       "' could tell of",
                   "call it before the region");
  if (callee->isTrivial()) {
    kind = CallKind::Quiet;
  } else if (kind == CallKind::Unknown) {
    if (!isStandard(callee) &&
        (definition = parts.files.definitionOf(callee)) &&
        !definition->isWeak())
      return callOwn(definition, object, arguments);
    return callUnknown(object, arguments);
  }
  effects.isQuiet &= kind == CallKind::Quiet;
  effects.mayLeave |= kind == CallKind::Leaves || kind == CallKind::Aborts;
  effects.mayAbort |= kind == CallKind::Aborts;
  if (kind == CallKind::Message)
    return callMessage(callee, arguments);
  callLibrary(callee, object, arguments, level);

  // A closure among the arguments has been walked. Other code is called back.
  bool takesClosure = llvm::any_of(arguments, [](const Expr *argument) {
    const CXXRecordDecl *record = argument->getType()->getAsCXXRecordDecl();
    return record && record->isLambda();
  });
  if (callee->hasBody() && isStandard(callee) && !takesClosure &&
      runsOwnCode(callee))
    callUnknown(nullptr, {});
  if (kind != CallKind::Clock)
    return;
  ++clocks;
  for (const Expr *argument : arguments)
    if (const auto *address = dyn_cast<UnaryOperator>(bare(argument));
        address && address->getOpcode() == UO_AddrOf)
      keepOnHost(address->getSubExpr());
}

void EffectFinder::callUnknown(const Expr *object,
                               ArrayRef<const Expr *> arguments) {
  if (object)
    escape(object);
  for (const Expr *argument : arguments)
    escape(argument);
  ++unknowns;
  effects.isQuiet = false;
  effects.callsUnknown = effects.reachesEscaped = effects.mayLeave = true;
}

/// Whether a member function leaves a container its memory.
static bool keepsMemory(const FunctionDecl *method) {
  return llvm::is_contained<StringRef>({"operator[]", "operator*", "operator->",
                                        "at", "data", "get", "begin", "end",
                                        "rbegin", "rend", "front", "back"},
                                       method->getNameAsString());
}

/// A pointer as it was before it became one to bytes.
static const Expr *beforeCasts(const Expr *pointer) {
  const auto *cast = dyn_cast<CastExpr>(pointer->IgnoreParens());
  return cast && (cast->getCastKind() == CK_BitCast ||
                  cast->getCastKind() == CK_NoOp)
             ? beforeCasts(cast->getSubExpr())
             : pointer;
}

void EffectFinder::callLibrary(const FunctionDecl *callee, const Expr *object,
                               ArrayRef<const Expr *> arguments, Level level) {
  if (object) {
    const auto *method = cast<CXXMethodDecl>(callee);
    bool givesElements = keepsMemory(method);
    HostAccess access = givesElements ? std::min(level.value_or(Read), Perhaps)
                        : method->isConst() ? Read
                                            : Write;
    walk(object, access);
    effects.keepsPointers |= !givesElements && !method->isConst() &&
                             llvm::any_of(arguments, [](const Expr *argument) {
                               return mayHoldPointers(argument->getType());
                             });
  }
  SmallVector<SizedArgument, 2> sized = sizedArgumentsOf(callee);
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    QualType type = argument->getType();
    bool isPointer = !argument->isGLValue() && type->isPointerType();
    QualType target = isPointer ? type->getPointeeType() : type;
    bool reads =
        onlyReads(callee, position) || innermostOf(target).isConstQualified();
    if (isPointer && target->isFunctionType()) {
      if (const auto *name = dyn_cast<DeclRefExpr>(bare(argument));
          !name || !isa<FunctionDecl>(name->getDecl()) ||
          !isStandard(cast<FunctionDecl>(name->getDecl())))
        callUnknown(nullptr, {});
      continue;
    }

    Value bytes;
    const auto *size = llvm::find_if(sized, [&](const SizedArgument &one) {
      return one.pointer == position;
    });
    if (size != sized.end()) {
      bytes = ir.index(1);
      for (unsigned factor : size->factors) {
        Value count = attemptIndex(arguments[factor]);
        bytes = bytes && count ? ir.multiply(bytes, count) : Value();
      }
    } else if (isPointer && position >= callee->getNumParams() &&
               target->isRealType() && !target->isCharType()) {
      // As in `scanf("%f", &u[i][j])`.
      bytes = ir.index(ast.getTypeSizeInChars(target).getQuantity());
    }
    std::optional<Operand> pointer =
        bytes ? attempt(beforeCasts(argument)) : std::nullopt;
    if (pointer && pointer->address.inBuffer())
      touch(pointer->address, reads ? Read : Perhaps, bytes);
    else if (reads)
      walk(argument, Read);
    else if (argument->isGLValue() && shapeOf(type) == Shape::Container)
      walk(argument, Write);
    else
      escape(argument);
  }
}

void EffectFinder::callMessage(const FunctionDecl *callee,
                               ArrayRef<const Expr *> arguments) {
  if (isUntraceable(callee))
    context.refuse("the buffer that '" + callee->getName() +
                       "' leaves with MPI cannot be traced",
                   "use MPI_Isend, MPI_Irecv and MPI_Waitall, or a blocking "
                   "call");
  std::optional<MessageCall> message = describeMessage(callee);
  if (!message)
    return callLibrary(callee, nullptr, arguments, {});
  effects.messages.insert(callee);
  effects.completesRequests |= message->completes.has_value();
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    const auto *buffer =
        llvm::find_if(message->buffers, [&](const MessageCall::Buffer &one) {
          return one.address == position;
        });
    if (buffer == message->buffers.end()) {
      escape(argument);
      continue;
    }
    // Elements that the address is computed from are read before the call.
    size_t firstSlice = effects.slices.size(),
           firstObject = effects.objects.size();
    walk(beforeCasts(argument), buffer->isReceived ? Perhaps : Read);
    if (message->starts && !effects.awaited)
      effects.awaited = std::make_shared<HostEffects>();
    for (HostSlice &slice : llvm::drop_begin(effects.slices, firstSlice))
      if (!slice.bytes) {
        slice.isMessage = true;
        if (message->starts && buffer->isReceived)
          effects.awaited->slices.push_back(slice);
      }
    if (message->starts)
      llvm::append_range(effects.awaited->objects,
                         llvm::drop_begin(effects.objects, firstObject));
  }
}

void EffectFinder::callOwn(const FunctionDecl *definition, const Expr *object,
                           ArrayRef<const Expr *> arguments) {
  // A deeper call has other arguments than those that were followed.
  if (active.contains(definition)) {
    if (object)
      escape(object);
    for (const Expr *argument : arguments)
      escape(argument);
    probe.isRecursive = true;
    return;
  }
  Frame callee{definition, context.frame, context.point, ir.getLoc(),
               Address()};
  std::optional<Operand> self = object ? attempt(object) : std::nullopt;
  if (self)
    callee.self = self->address;
  else if (object && isLambdaCallOperator(definition))
    walk(object);
  else if (object)
    escape(object);
  // A closure that the host holds refers to the variables round it.
  if (isLambdaCallOperator(definition) && !self) {
    const CXXRecordDecl *closure = cast<CXXMethodDecl>(definition)->getParent();
    const Frame *outer = context.frame;
    while (outer && closure->getDeclContext() != outer->function)
      outer = outer->caller;
    effects.reachesEscaped |= !outer && closure->capture_size();
    if (outer) {
      callee.variables = outer->variables;
      callee.self = outer->self;
      callee.sharesVariables = true;
    }
    for (const LambdaCapture &capture : closure->captures())
      if (const auto *copied = capture.capturesVariable() &&
                                       capture.getCaptureKind() == LCK_ByCopy
                                   ? dyn_cast<VarDecl>(capture.getCapturedVar())
                                   : nullptr;
          copied && shapeOf(copied->getType()) == Shape::Scalar)
        callee.variables[copied] = makeNumber(copied, Value());
  }

  for (auto [position, parameter] : llvm::enumerate(definition->parameters()))
    bind(callee, parameter,
         position < arguments.size() ? arguments[position] : nullptr);
  // An inherited constructor passes its arguments on without naming them.
  const auto *constructor = dyn_cast<CXXConstructorDecl>(definition);
  size_t named = constructor && constructor->isInheritingConstructor()
                     ? 0
                     : definition->param_size();
  for (const Expr *extra :
       arguments.drop_front(std::min(named, arguments.size())))
    escape(extra);

  active.insert(definition);
  effects.callees.insert(definition);
  llvm::SaveAndRestore inFrame(context.frame, &callee);
  if (constructor)
    for (const CXXCtorInitializer *init : constructor->inits())
      escape(init->getInit());
  statement(definition->getBody());
  active.erase(definition);
}

void EffectFinder::destroy(QualType type) {
  const CXXRecordDecl *record =
      type.isNull() ? nullptr : innermostOf(type)->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->hasTrivialDestructor() ||
      !record->getDestructor())
    return;
  const CXXDestructorDecl *destructor = record->getDestructor();
  if (isStandard(destructor)) {
    if (runsOwnCode(destructor))
      callUnknown(nullptr, {});
    return;
  }
  if (destructor->isUserProvided())
    call(destructor, nullptr, {});
  for (const FieldDecl *field : record->fields())
    destroy(field->getType());
  for (const CXXBaseSpecifier &base : record->bases())
    destroy(base.getType());
}

} // namespace stencil::frontend
