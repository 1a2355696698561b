#include "frontend/import/ImportContext.h"

using namespace clang;

namespace stencil::frontend {

HostNeed ImportContext::describeNeed(const Twine &message,
                                     const Twine &remedy) {
  constexpr size_t kMaxNotes = 10;
  HostNeed refusal{{point, message.str(), remedy.str(), range}};
  for (const Frame *call = frame; call->caller; call = call->caller)
    if (refusal.notes.size() < kMaxNotes &&
        !ast.getSourceManager().isInSystemHeader(call->function->getLocation()))
      refusal.notes.push_back(
          {call->callSite, "inlined from this call to '" +
                               call->function->getNameAsString() + "'"});
  return refusal;
}

void ImportContext::refuse(const Twine &message, const Twine &remedy) {
  if (isStale)
    retry();
  throw Refusal(describeNeed(message, remedy));
}

void ImportContext::needHost(const Twine &message, const Twine &remedy) {
  if (isStale)
    retry();
  throw describeNeed(message, remedy);
}

void ImportContext::refuseType(QualType type) {
  if (const auto *record = type->getAsCXXRecordDecl();
      record && record->isInStdNamespace() && record->getName() == "vector")
    needHost(
        "std::vector<bool> packs its bits, so it cannot be used in a region",
        "use std::vector<unsigned char>");
  needHost(
      "the type " + quote(type) + " is not supported in a region",
      "use numbers, pointers, arrays, plain classes, or std::vector, array, "
      "span or unique_ptr");
}

void ImportContext::refuseIf(const std::optional<Refusal> &found) {
  if (!found)
    return;
  llvm::SaveAndRestore atPoint(point, found->location);
  llvm::SaveAndRestore atRange(range, found->range);
  refuse(found->message, found->remedy);
}

void ImportContext::refuseIf(const Attr *unmodelled) {
  if (!unmodelled)
    return;
  // The user cannot remove an attribute that is written in the library.
  SourceLocation written = unmodelled->getLocation();
  bool isOwn =
      written.isValid() && !ast.getSourceManager().isInSystemHeader(
                               ast.getSourceManager().getExpansionLoc(written));
  llvm::SaveAndRestore atPoint(point, isOwn ? written : point);
  llvm::SaveAndRestore atRange(range, SourceRange());
  refuse("the attribute '" + StringRef(unmodelled->getSpelling()) +
             "' is not supported in a region",
         "remove it, or give the region a copy that does not have it");
}

void ImportContext::retry() { throw Retry(); }

void ImportContext::tolerate(function_ref<void()> body) {
  try {
    body();
  } catch (const Refusal &) {
    if (!isModelling)
      throw;
  }
}

std::string ImportContext::quote(QualType type) const {
  return "'" + type.getUnqualifiedType().getAsString(ast.getPrintingPolicy()) +
         "'";
}

llvm::SaveAndRestore<const Expr *>
ImportContext::enterDefault(const Expr *use) {
  bool isOutermost =
      !frame->defaultUse && isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(use);
  return {frame->defaultUse, isOutermost ? use : frame->defaultUse};
}

void ImportContext::noteOmission(StringRef message) {
  if (!isModelling && !probe)
    omissions.try_emplace(message, ast.getSourceManager().getFileLoc(point));
}

void ImportContext::noteRemark(SourceLocation location, std::string message) {
  remarks.emplace(ast.getSourceManager().getFileLoc(location),
                  std::move(message));
}

void ImportContext::reportOmissions() const {
  for (const auto &[location, message] : remarks)
    remark(ast.getDiagnostics(), location, message);
  for (auto [message, location] : omissions)
    warn(ast.getDiagnostics(), location, message);
}

} // namespace stencil::frontend
