#include "frontend/import/VariableImporter.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/HostView.h"
#include "frontend/import/Attributes.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/InitialiserImporter.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/regions/Uses.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/DeclOpenMP.h"

using namespace clang;

namespace stencil::frontend {

/// The field in which the lambda of an inlined call holds a variable, or `this`
/// if `variable` is null.
static const FieldDecl *captureOf(const Frame &frame,
                                  const ValueDecl *variable) {
  if (!frame.caller || !frame.self || frame.sharesVariables ||
      !isLambdaCallOperator(frame.function))
    return nullptr;
  llvm::DenseMap<const ValueDecl *, FieldDecl *> fields;
  FieldDecl *self = nullptr;
  cast<CXXMethodDecl>(frame.function)
      ->getParent()
      ->getCaptureFields(fields, self);
  return variable ? fields.lookup(variable) : self;
}

Address VariableImporter::lookUp(const ValueDecl *declaration) {
  if (const auto *function = dyn_cast<FunctionDecl>(declaration))
    return {.function = function};
  sites.checkOwner(declaration);
  if (auto found = context.frame->variables.find(declaration);
      found != context.frame->variables.end())
    return found->second;
  // Clang's own name for a member or a value in an OpenMP directive.
  if (const auto *held = dyn_cast<OMPCapturedExprDecl>(declaration))
    return expressions.place(held->getInit());
  if (const auto *argument = dyn_cast<TemplateParamObjectDecl>(declaration);
      argument && isPlain(argument->getType()))
    return host.constantObject(argument, argument->getValue());
  if (const FieldDecl *field = captureOf(*context.frame, declaration))
    return storage.member(*context.frame->self,
                          ast.getCanonicalTagType(field->getParent()), field);
  return host.variable(declaration);
}

Address VariableImporter::self() {
  if (context.frame->initialising)
    return *context.frame->initialising;
  if (const FieldDecl *field = captureOf(*context.frame, nullptr)) {
    Address held =
        storage.member(*context.frame->self,
                       ast.getCanonicalTagType(field->getParent()), field);
    return field->getType()->isPointerType()
               ? storage.load(held, field->getType()).address
               : held;
  }
  return context.frame->self ? *context.frame->self : host.self();
}

void VariableImporter::declare(const VarDecl *variable, bool isSkipped) {
  At at(ir, variable->getLocation(), SourceRange());
  if (variable->hasExternalStorage())
    return;
  context.refuseIf(unmodelledAttributeOf(variable));
  sites.checkOwner(variable);
  if (std::optional<Address> constant = host.constantVariable(variable)) {
    context.frame->variables[variable] = *constant;
    return;
  }
  if (variable->isStaticLocal())
    context.needHost("the static variable '" + variable->getName() +
                         "' keeps its value between runs of the region",
                     "declare it outside the function, or make it constexpr");
  extents.evaluate(variable->getType());
  bind(*context.frame, variable, isSkipped ? nullptr : variable->getInit());
  if (const auto *whole = dyn_cast<DecompositionDecl>(variable))
    for (const BindingDecl *part : whole->bindings()) {
      if (const VarDecl *holder = part->getHoldingVar())
        declare(holder);
      Address address = expressions.place(part->getBinding());
      context.frame->variables[part] = address;
    }
}

void VariableImporter::bind(Frame &owner, const VarDecl *variable,
                            const Expr *init) {
  context.refuseIf(unmodelledAttributeOf(variable));
  QualType type = variable->getType();
  Address address;
  if (type->isReferenceType()) {
    address = expressions.place(init);
  } else {
    if (shapeOf(type) == Shape::Opaque)
      context.refuseType(type);
    checkDestructor(type);
    Object &object = tree.makeLocal(type, variable, variable->getName());
    // A parameter's only store may be under a test that its value decides.
    if (!uses.isNeverModified(variable) &&
        !(isa<ParmVarDecl>(variable) && type->isIntegralOrEnumerationType()) &&
        !ast.getSourceManager().isInSystemHeader(variable->getLocation()))
      facts.assigned.insert(object.key);
    owner.variables[variable] = address = tree.addressOf(object);
    if (init)
      initialisers.initialiseFrom(address, type, init);
  }
  owner.variables[variable] = address;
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

void VariableImporter::checkDestructor(QualType type) {
  if (!context.isModelling && hasOwnDestructor(type))
    context.needHost(
        "an object of type " + context.quote(type) +
            " has a destructor, so it cannot be created in a region",
        "create it before the region, and pass it by reference");
}

} // namespace stencil::frontend
