// Makes the sites, and keeps the path by which the host gets to each.
#include "frontend/host/HostSites.h"

#include "frontend/host/EffectFinder.h"
#include "frontend/host/HostLinks.h"
#include "frontend/host/Skeleton.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/program/OtherFiles.h"
#include "frontend/regions/Liveness.h"
#include "frontend/regions/Markers.h"
#include "frontend/regions/Uses.h"
#include "frontend/stdlib/StandardCode.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;

namespace stencil::frontend {

using Kind = HostSite::Kind;

HostSite &HostSites::open(Kind kind, ArrayRef<const Stmt *> code,
                          const HostNeed &reason) {
  if (!canEnterHere())
    throw HostNeed(reason);
  SourceLocation location = context.point;
  if (!code.empty() && kind != Kind::ScopeEnd)
    location = code.front()->getBeginLoc();
  // What the device supplies comes first, and so holds no site.
  return sites.emplace_back(HostSite{.kind = kind,
                                     .id = static_cast<unsigned>(sites.size()),
                                     .function = context.frame->function,
                                     .code = SmallVector<const Stmt *>(code),
                                     .path = path,
                                     .reason = reason,
                                     .location = location});
}

SmallVector<const Expr *> operandsOf(const Stmt *statement) {
  SmallVector<const Expr *> operands;
  const auto *binary = dyn_cast<BinaryOperator>(statement);
  const auto *group = dyn_cast<DeclStmt>(statement);
  if (binary  ? binary->isLogicalOp() || binary->isCommaOp()
      : group ? !group->isSingleDecl()
              : !isa<CallExpr, CastExpr, ParenExpr, FullExpr, MemberExpr,
                     MaterializeTemporaryExpr, CXXBindTemporaryExpr,
                     CXXConstructExpr, UnaryOperator, ReturnStmt>(statement))
    return operands;
  for (const Stmt *part : partsOf(statement)) {
    if (const auto *operand = dyn_cast<Expr>(part))
      operands.push_back(operand);
    llvm::append_range(operands, operandsOf(part));
  }
  return operands;
}

static bool leadsToLoop(const FunctionDecl *function, OtherFiles &files,
                        unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 6;
  if (!function || depth > kMaxDepth)
    return false;
  const FunctionDecl *definition = files.definitionOf(function);
  return definition && contains(definition->getBody(), [&](const Stmt *part) {
           const auto *call = dyn_cast<CallExpr>(part);
           const FunctionDecl *callee =
               call ? call->getDirectCallee() : nullptr;
           return isLoop(part) || (callee && !isStandard(callee) &&
                                   leadsToLoop(callee, files, depth + 1));
         });
}

/// The numbers in a host statement that the device is better placed to compute.
static SmallVector<const Expr *> suppliedIn(const Stmt *statement,
                                            const ImportParts &parts) {
  SmallVector<const Expr *> supplied;
  for (const Expr *operand : operandsOf(statement)) {
    const auto *call = dyn_cast<CallExpr>(operand);
    if (operand->isPRValue() && shapeOf(operand->getType()) == Shape::Scalar &&
        parts.facts.supplied.lookup_or(
            operand,
            call && leadsToLoop(call->getDirectCallee(), parts.files)) &&
        llvm::none_of(supplied, [&](const Expr *outer) {
          return contains(outer,
                          [&](const Stmt *part) { return part == operand; });
        }))
      supplied.push_back(operand);
  }
  return supplied;
}

void HostSites::supply(HostSite &site, const Stmt *statement) {
  for (const Expr *operand : suppliedIn(statement, parts)) {
    Mark start = mark();
    Value value;
    try {
      llvm::SaveAndRestore alone(context.frame->isSupplying, true);
      value = expressions.scalar(operand);
    } catch (const Refusal &) {
      value = nullptr;
    }
    // An operator may have used a variable before the operand changes it.
    bool isLate =
        contains(statement, llvm::IsaPred<CXXOperatorCallExpr>) &&
        llvm::any_of(storage.writesSince(start.moment), [&](Object *written) {
          return written->birth < start.moment.firstId;
        });
    if (!value || isLate ||
        (!facts.supplied.contains(operand) && !holdsSweep(start))) {
      facts.supplied[operand] = false;
      context.retry();
    }
    Object &number = tree.makeLocal(operand->getType(), operand, "operand");
    number.fixed = value;
    site.supplied.emplace_back(operand, &number);
  }
}

Object &HostSites::pointerTo(const Address &address) {
  Object &pointer = tree.makeLocal(ast.VoidPtrTy, &path);
  pointer.fixed = address;
  return pointer;
}

namespace {

struct NameFinder : ConstDynamicRecursiveASTVisitor {
  bool TraverseStmt(const Stmt *code) override {
    return skipped.contains(code) ||
           ConstDynamicRecursiveASTVisitor::TraverseStmt(code);
  }
  bool VisitDeclRefExpr(const DeclRefExpr *name) override {
    // The extents of an array are declared before it.
    QualType type = name->getDecl()->getType();
    for (; type->isVariablyModifiedType(); type = elementOf(type))
      if (const auto *array =
              dyn_cast_or_null<VariableArrayType>(type->getAsArrayTypeUnsafe()))
        contains(array->getSizeExpr(), [&](const Stmt *part) {
          if (const auto *size = dyn_cast<DeclRefExpr>(part))
            found.insert(size->getDecl()), extents.insert(size->getDecl());
          return false;
        });
    found.insert(name->getDecl());
    return true;
  }

  llvm::SmallPtrSet<const Stmt *, 2> skipped;
  llvm::SetVector<const ValueDecl *> found, extents;
};

} // namespace

void HostSites::nameLocals(const Stmt *code, const HostSite *site,
                           SmallVector<NamedLocal> &names) {
  NameFinder finder;
  if (site)
    finder.skipped.insert_range(llvm::make_first_range(site->supplied));
  finder.TraverseStmt(code);
  for (const ValueDecl *declaration : finder.found) {
    auto found = context.frame->variables.find(declaration);
    auto isSame = [&](const NamedLocal &name) {
      return name.declaration == declaration;
    };
    if (found == context.frame->variables.end() ||
        llvm::any_of(names, isSame) ||
        facts.heldByHost.contains(keyOf(declaration)) ||
        llvm::is_contained(path, PathStep{.declaration = declaration}) ||
        (site && llvm::any_of(site->code, [&](const Stmt *own) {
           return declares(own, declaration);
         })))
      continue;
    const Address &address = found->second;
    const auto *variable = dyn_cast<VarDecl>(declaration);
    QualType type = declaration->getType();
    bool isReference = !variable || type->isReferenceType();
    if (!variable)
      variable =
          cast<VarDecl>(cast<BindingDecl>(declaration)->getDecomposedDecl());
    bool isLocalArray = llvm::any_of(
        address.arrays, [](const Object *array) { return !array->host; });
    // The host copies the bytes of a variable, and must be able to declare it.
    if (site &&
        (isLocalArray || (!isReference && !type.isTriviallyCopyableType(ast))))
      handOver(variable);
    if (!isSpellable(type) ||
        (finder.extents.contains(declaration) &&
         uses.mayModify(context.frame->function->getBody(), variable)))
      handOver(variable);
    names.push_back({declaration,
                     isReference || address.objects.empty()
                         ? &pointerTo(address)
                         : address.objects[0],
                     isReference});
  }
}

void HostSites::complete(HostSite &site,
                         function_ref<void(EffectFinder &)> find) {
  At at(ir, site.location, SourceRange());
  if (site.kind != Kind::ScopeEnd)
    for (const Stmt *code : site.code)
      nameLocals(code, &site, site.names);
  auto marker = scf::ExecuteRegionOp::create(ir, mlir::TypeRange());
  site.marker = marker;
  marker->setAttr(kSiteAttribute, ir.getIndexAttr(site.id));
  {
    mlir::OpBuilder::InsertionGuard guard(ir);
    ir.setInsertionPointToEnd(&marker.getRegion().emplaceBlock());
    auto supplied = llvm::to_vector(llvm::make_first_range(site.supplied));
    EffectFinder finder(parts, marker, supplied);
    find(finder);
    site.effects = finder.finish();
  }
  marker.getRegion().front().clear();

  for (const HostReach &reached : site.effects.objects) {
    const Object &object = *reached.object;
    const auto *named = llvm::find_if(site.names, [&](const NamedLocal &name) {
      return name.object == &object;
    });
    const VarDecl *variable = named != site.names.end()
                                  ? cast<VarDecl>(named->declaration)
                                  : object.variable;
    if (variable && !object.parent && reached.access == HostAccess::Write &&
        site.kind == Kind::Statements && uses.isOnlyNamed(variable) &&
        !site.effects.mayLeave &&
        firstAccess(site.code, variable) == FirstAccess::Overwrites)
      site.overwritten.insert(&object);
  }
  auto written = facts.hostWrites.find(site.key());
  for (Object &object : tree.all()) {
    if (object.fixed && facts.assigned.contains(object.key))
      site.pinned.emplace_back(&object, *object.fixed);
    if (written != facts.hostWrites.end() &&
        written->second.contains(object.key) &&
        (object.host ||
         llvm::any_of(site.effects.objects, [&](const HostReach &reached) {
           return reached.object == &object;
         })))
      storage.noteWrite(object);
  }
}

void HostSites::declareIn(HostSite &site, const DeclStmt *group) {
  for (const Decl *declaration : group->decls()) {
    const auto *variable = dyn_cast<VarDecl>(declaration);
    if (!variable || variable->hasExternalStorage()) {
      site.isOpener = true;
      continue;
    }
    if (shapeOf(variable->getType()) != Shape::Scalar ||
        variable->hasAttr<CleanupAttr>() || variable->isStaticLocal())
      facts.heldByHost.insert(keyOf(variable));
    if (facts.heldByHost.contains(keyOf(variable))) {
      if (const auto *whole = dyn_cast<DecompositionDecl>(variable))
        for (const BindingDecl *part : whole->bindings())
          facts.heldByHost.insert(keyOf(part));
      site.isOpener = true;
      continue;
    }
    Object &number =
        tree.makeLocal(variable->getType(), variable, variable->getName());
    context.frame->variables[variable] = tree.addressOf(number);
    site.declared.push_back({variable, &number, false});
    site.overwritten.insert(&number);
  }
}

const Stmt *HostSites::importRun(ArrayRef<const Stmt *> &statements) {
  const Stmt *first = withoutLabels(statements.consume_front());
  std::optional<HostPragma> pragma = asHostPragma(first);
  SmallVector<const Stmt *> code = {pragma ? pragma->marker->getElse() : first};
  At at(ir, code.front());
  HostNeed reason =
      pragma ? context.describeNeed(
                   "the host cannot run this statement here",
                   "mark the statement that calls this function, and let no "
                   "jump leave a host statement")
             : facts.hostStatements.lookup(first);
  if (!canRun(code.front()))
    throw HostNeed(reason);
  while (!pragma && !statements.empty() && !isa<ReturnStmt>(code.back()) &&
         facts.hostStatements.contains(statements.front()) &&
         suppliedIn(statements.front(), parts).empty())
    code.push_back(statements.consume_front());

  HostSite &site = open(Kind::Statements, code, reason);
  site.isInHeader =
      contains(context.frame->function->getBody(), [&](const Stmt *outer) {
        if (const auto *loop = dyn_cast<ForStmt>(outer))
          return first == loop->getInit() || first == loop->getInc();
        const auto *branch = dyn_cast<IfStmt>(outer);
        return branch && (first == branch->getInit() ||
                          first == branch->getConditionVariableDeclStmt());
      });
  if (pragma)
    site.pragma = pragma->marker;
  else
    supply(site, first);
  for (const Stmt *statement : code)
    if (const auto *group = dyn_cast<DeclStmt>(statement))
      declareIn(site, group);
  complete(site, [&](EffectFinder &finder) {
    for (const Stmt *statement : code) {
      const auto *group = dyn_cast<DeclStmt>(statement);
      if (!group) {
        finder.statement(statement);
        continue;
      }
      for (const Decl *declaration : group->decls())
        if (const auto *variable = dyn_cast<VarDecl>(declaration);
            variable && !variable->hasExternalStorage())
          finder.declaration(variable);
    }
    if (pragma && pragma->hasLists)
      finder.listArrays(pragma->reads, pragma->writes);
  });
  if (site.isOpener)
    path.push_back({.opener = &site});
  return dyn_cast<ReturnStmt>(code.back());
}

void HostSites::noteDeclaration(const Decl *declaration) {
  if (!isActive())
    return;
  const auto *variable = dyn_cast<VarDecl>(declaration);
  const auto *alias = dyn_cast<TypedefNameDecl>(declaration);
  if (variable && !variable->hasExternalStorage()) {
    const Address &address = context.frame->variables[variable];
    if (variable->getType()->isReferenceType() ||
        llvm::none_of(
            llvm::concat<Object *const>(address.objects, address.arrays),
            [](const Object *object) { return object->constant; }))
      return;
  }
  if (!declaration->isImplicit() && !isa<LabelDecl, EmptyDecl>(declaration) &&
      !(alias && alias->getUnderlyingType()->isVariablyModifiedType()))
    path.push_back({.declaration = declaration});
}

void HostSites::closeScope(const Mark &start) {
  for (; path.size() > start.depth; path.pop_back()) {
    const HostSite *opener = path.back().opener;
    SmallVector<const VarDecl *> ending;
    for (const Stmt *statement :
         opener ? ArrayRef(opener->code) : ArrayRef<const Stmt *>())
      if (const auto *group = dyn_cast<DeclStmt>(statement))
        for (const Decl *declaration : group->decls())
          if (const auto *variable = dyn_cast<VarDecl>(declaration);
              variable && hasVisibleEnd(variable))
            ending.push_back(variable);
    if (ending.empty())
      continue;
    At at(ir, ending.front()->getLocation(), SourceRange());
    complete(open(Kind::ScopeEnd, opener->code, opener->reason),
             [&](EffectFinder &finder) {
               for (const VarDecl *variable : ending)
                 finder.endOfLife(variable);
             });
  }
}

HostSites::Callee::Callee(HostSites &sites, const CallExpr *expression,
                          Frame &frame, ArrayRef<const Expr *> arguments)
    : sites(sites), frame(frame), depth(sites.path.size()) {
  if (!expression || !sites.isActive() || frame.caller->isSupplying ||
      !sites.canEnterHere() ||
      !canSteer(expression, frame.function, arguments, sites.parts))
    return;
  call = &sites.calls.emplace_back(
      SteeredCall{static_cast<unsigned>(sites.calls.size()), expression,
                  frame.function, SmallVector<const Expr *>(arguments)});
  frame.isSteered = true;
}

void HostSites::Callee::bind(const ParmVarDecl *parameter,
                             const Expr *argument) {
  VariableImporter &variables = sites.parts.variables;
  QualType type = parameter->getType();
  if (!call)
    return variables.bind(frame, parameter, argument);
  if (sites.facts.heldByHost.contains(keyOf(parameter))) {
    call->evaluated.insert(argument);
    return;
  }
  auto bindTo = [&](const Expr *value) {
    return variables.bind(frame, parameter, value), Operand();
  };
  bool isNumber = shapeOf(type) == Shape::Scalar && argument->isPRValue() &&
                  shapeOf(argument->getType()) == Shape::Scalar;
  if (isNumber && sites.facts.hostStatements.contains(argument)) {
    sites.expressions.withValue(argument, sites.number(argument), bindTo);
    return;
  }
  try {
    bindTo(argument);
  } catch (const HostNeed &need) {
    if (isNumber && need.number.empty() && sites.canRun(argument))
      sites.learn(argument, need);
    sites.handOver(parameter);
  }
}

void HostSites::Callee::enter() {
  if (!call)
    return;
  if (frame.self && !isLambdaCallOperator(frame.function))
    call->self = &sites.pointerTo(*frame.self);
  SmallVector<const Stmt *> code;
  for (const Expr *argument : call->arguments)
    if (call->evaluated.contains(argument) &&
        !isa<StringLiteral, PredefinedExpr>(bare(argument)))
      code.push_back(argument);
  // Only the type of a closure matters, but its text must compile.
  for (const Expr *argument : call->arguments)
    if (!call->evaluated.contains(argument) &&
        !isSpellable(argument->getType()))
      call->closures.push_back(argument);
  for (const Expr *closure : call->closures)
    sites.nameLocals(closure, nullptr, call->names);

  if (!code.empty()) {
    HostSite &site = sites.open(
        Kind::Arguments, code,
        sites.context.describeNeed("only the host can evaluate this argument",
                                   "compute it before the region"));
    site.call = call;
    call->site = &site;
    sites.complete(site, [&](EffectFinder &finder) {
      for (auto [parameter, argument] :
           llvm::zip(frame.function->parameters(), call->arguments))
        if (call->evaluated.contains(argument))
          finder.parameter(parameter, argument);
    });
  }
  sites.path.push_back({.call = call});
}

void HostSites::Callee::leave() { sites.path.resize(depth); }

} // namespace stencil::frontend
